"""Everything that the contact kernels are given."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Int32Array
from pliant.compute.jit import helper
from pliant.compute.programs import FIRST_GATE, Turn
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.collision_mesh import CollisionMesh
from pliant.solvers.live.collision.pair_cache import ConstraintRows, PairCache, WarmStart, new_rows
from pliant.solvers.live.collision.vertex_motion import Vertices

# Entries of `control`. First, the number of the last search and the slices that it fills.
SEARCH, SLICED = range(2)
STRAYED = 2  # Whether a node has left its course.
# In substeps: how far ahead the last search looked, the time since, how far the next should look,
# the least time between two, how long planes last, and the present.
AHEAD, SINCE, SPAN, LEAST, WINDOW, SUBSTEP = range(3, 9)
SWEEPS = 9  # The fewest over the contacts, before the elastic sweep and again after it.
CONTROLS = 10
# Gates: to search in this substep; to place new planes in it; and to begin it, unless it is being
# taken up again with more room.
DUE, LOOK, FRESH, GATES = range(FIRST_GATE, FIRST_GATE + 4)


class Held(NamedTuple):
    """What sticky colliders hold; see `contact.holding`."""

    nodes: Int32Array
    weights: Array
    offset: Array
    turn: Array  # What each substep adds to the offset.
    force: Array
    rows: ConstraintRows


def held_by(nodes: Array, weights: Array, offset: Array, turn: Array, force: Array) -> Held:
    return Held(nodes, weights, offset, turn, force, new_rows(len(nodes)))


NOTHING_HELD = held_by(np.zeros((0, 16), np.int32), np.zeros((0, 16)), *np.zeros((3, 0, 3)))


class CollisionData(NamedTuple):
    mesh: CollisionMesh
    vertices: Vertices
    pairs: PairCache
    rows: ConstraintRows
    memory: WarmStart
    held: Held
    rigids: Array
    backing: Array  # By slot: the normal of what lies immovably behind it, or zero.
    owners: Array  # The body of each node of the model.
    friction: Array  # By two bodies, with the ground last.
    leads: Array  # Whether the first's patches are to be tried against the second.
    control: Array
    gates: Array
    facet_pairs: Array  # Scratch, by thread.
    feature_keys: Array
    # Of the group that is being solved:
    members: Array
    moving: Array
    leaves: Array  # Those of the bodies that forces move.
    vertex_spans: Array  # First and end, of all that moves.
    node_spans: Array


@helper
def window(group: Group, c: CollisionData, turn: Turn) -> int:
    """The substeps, this one included, until new planes are placed."""
    whole = c.control[WINDOW]
    return int(min(whole - turn.round % whole, group.substeps - turn.round))
