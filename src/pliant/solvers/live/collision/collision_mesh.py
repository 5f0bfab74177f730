"""Every body's surface, and all else about contact that is settled before the first frame."""

from __future__ import annotations

from typing import NamedTuple

from pliant.arrays import Bools, Float32, Float64, Int32, Int64
from pliant.compute.declared import Input, Scratch
from pliant.contact.broad_phase.bvh import Boxes, Tree
from pliant.contact.candidates import Rules
from pliant.contact.collision_mesh import Surface

# Columns of `traits`. The margin is searched around a moving body. Its depenetration is capped at
# the exit speed. Features of a cage that start closer than `APART` may share nodes.
# The slack is how far the elastic sweep may close a gap, as a share of the spacing.
# Skin is a collider that deforms. A solid that touches itself cannot be crushed below its core.
# A round body's facets lie up to its `SAGITTA` within it. `RADIUS` is the most of any vertex.
MARGIN, SPACING, SIZE, EXIT_SPEED, APART, SLACK, IS_SKIN, CORE, SAGITTA, RADIUS = range(10)
# Kinds of patch. A smooth one is a cage's. Spare probes do not touch their own.
SHARP, SMOOTH, SPARE = range(3)
# Columns of `fields`: where its values start, their shape, the first node's place in cells, cells
# along the collider's tet, a cell's size, and the depth in cells from which it acts.
START, SHAPE, CORNER, CELLS, CELL, DEPTH = 0, 1, 4, 7, 8, 9


class CollisionMesh(NamedTuple):
    surface: Surface
    rules: Rules
    tree: Tree
    embedding: Int32  # By vertex: nodes of the model, and their weights.
    weights: Float64
    lenient: Input[Bools]  # Where crossings only may not deepen; see `initial_intersections`.
    thicknesses: Float64  # Of its body behind it, if that is thin. Else it is infinite.
    ring_starts: Int64  # Its neighbours; see `listed`.
    ring: Int64
    fan_starts: Int64  # Its triangles.
    fan: Int64
    edge_facets: Int64  # By edge: a triangle on each side, and its far corner; -1 for none.
    wings: Int64
    normals: Scratch[Float64]  # By facet, as of the last search.
    cones: Scratch[Float64]  # By leaf: the axis and the half angle that hold its normals.
    kinds: Int64
    rest_boxes: Boxes  # By node. Patches whose boxes meet may hold features that start close.
    adjoining_starts: Int64
    adjoining: Int64
    corner_starts: Int64  # By leaf, its vertices.
    corners: Int64
    roots: Int64  # By body, as is the rest: the first node of its tree, then the total.
    traits: Float64
    sided: Bools  # Whether the body of the row belongs outside that of the column.
    fields: Float64
    field_values: Float32
