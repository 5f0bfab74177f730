"""Every body's surface, and all else about contact that is settled before the first frame."""

from __future__ import annotations

from typing import NamedTuple

from pliant.arrays import Array, Int32Array
from pliant.contact.broad_phase.bvh import Tree
from pliant.contact.candidates import Rules
from pliant.contact.collision_mesh import Surface

# Columns of `traits`. The margin is searched around a moving body. Its depenetration is capped at
# the exit speed. Features of a cage that start closer than `APART` may share nodes.
# The slack is how far the elastic sweep may close a gap, as a share of the spacing.
MARGIN, SPACING, SIZE, EXIT_SPEED, APART, SLACK, INVERSE_MASS = range(7)
# Kinds of patch. A smooth one is a cage's. Spare probes do not touch cages.
SHARP, SMOOTH, SPARE = range(3)
# Columns of `fields`: where its values start, their shape, the first node's place in cells, cells
# along the collider's tet, a cell's size, and the depth in cells from which it acts.
START, SHAPE, CORNER, CELLS, CELL, DEPTH = 0, 1, 4, 7, 8, 9


class CollisionMesh(NamedTuple):
    surface: Surface
    rules: Rules
    tree: Tree
    embedding: Int32Array  # By vertex: nodes of the model, and their weights.
    weights: Array
    lenient: Array  # Whether a crossing there is only kept from deepening; see `starting`.
    ring_starts: Array  # Its neighbours; see `listed`.
    ring: Array
    fan_starts: Array  # Its triangles.
    fan: Array
    edge_facets: Array  # By edge: a triangle on each side, and its far corner; -1 for none.
    wings: Array
    normals: Array  # By facet, as of the last search.
    cones: Array  # By leaf: the axis and the half angle that hold its normals.
    kinds: Array
    rest_boxes: Array  # By node. Patches whose boxes meet may hold features that start close.
    adjoining_starts: Array
    adjoining: Array
    roots: Array  # By body, as is the rest: the first node of its tree, then the total.
    firsts: Array  # Its first node in the model.
    rigid: Array  # Its row among the rigid bodies, or -1.
    traits: Array
    sided: Array  # Whether the body of the row belongs outside that of the column.
    fields: Array
    field_values: Array
