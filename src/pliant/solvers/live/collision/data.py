"""Everything that the contact kernels are given."""

from typing import NamedTuple

from pliant.arrays import Bools, Float64, Int32, Int64
from pliant.compute.declared import Constant, Input, Keys64, Output, Scratch, State
from pliant.compute.jit import helper
from pliant.compute.programs import FIRST_GATE, Turn
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.collision_mesh import CollisionMesh
from pliant.solvers.live.collision.pair_cache import PairCache, WarmStart
from pliant.solvers.live.collision.vertex_motion import Vertices
from pliant.solvers.live.constraints.rows import ConstraintRows
from pliant.solvers.live.rigid_body import Bodies

# Entries of `control`. First, the number of the last search and the slices that it fills.
SEARCH, SLICED = range(2)
STRAYED = 2  # Whether a node has left its course.
# In substeps: how far ahead the last search looked, the time since, how far the next should look,
# the least time between two, how long planes last, and the present.
AHEAD, SINCE, SPAN, LEAST, WINDOW, SUBSTEP = range(3, 9)
SWEEPS = 9  # The fewest over the contacts, before the elastic sweep and again after it.
MOST_SWEEPS, ROW_VISITS = 10, 11  # Where masses differ widely: the most, and that over all rows.
SETTLES = 12  # Whether the last substep could take those sweeps.
BACKS, LOADS_CORES = 13, 14  # Whether backed nodes, and those of solids, may seem heavier.
CONTROLS = 15
# Gates: to search in this substep, to place new planes in it, and the laps of solving them.
DUE, LOOK, PUSHES, GATES = range(FIRST_GATE, FIRST_GATE + 4)
DOMAINS = 8


class PushLimits(NamedTuple):
    """By body; see `push_limits`."""

    recovery: Float64  # The greatest speed at which an error is corrected.
    pinch: Float64  # The most force with which skin pushes one of its points,
    untangling: Float64  # and with which one that has crossed is pushed back.
    parting: Float64  # The same between two solids, where the greater counts and 0 is none.
    ballast: Float64  # The most mass that a load may give one of its nodes.
    promptness: Float64  # The share of a change in its load that friction feels in a substep.
    traction: Float64  # The most friction at one of its points.


class CollisionData(NamedTuple):
    mesh: Constant[CollisionMesh]
    vertices: Scratch[Vertices]
    pairs: Scratch[PairCache]
    rows: Scratch[ConstraintRows]
    memory: State[WarmStart]
    bodies: Bodies  # The group's own.
    backing: Scratch[Float64]  # By slot: the normal of what lies immovably behind it, or zero.
    thin_masses: Constant[Float64]  # By slot: the unit of mass in cloth or a rod, or else zero.
    friction: Input[Float64]  # By two bodies, with the ground last.
    bounce: Input[Float64]  # Likewise.
    limits: Input[PushLimits]
    crossed: Output[Input[Int64]]  # By body: whether a search of this frame has found it crossed.
    leads: Input[Bools]  # Whether the first's patches are to be tried against the second.
    control: Output[Input[Int64]]
    gates: Input[Int64]
    owners: Scratch[Int32]  # By slot; see `domains`.
    domain_starts: Scratch[Int64]  # In `rows.order`: the domains, the border, and its end.
    facet_pairs: Scratch[Int64]  # By thread.
    feature_keys: Scratch[Keys64]
    # Of the group that is being solved:
    members: Constant[Int64]
    moving: Constant[Int64]
    leaves: Constant[Int64]  # Those of the bodies that forces move.
    vertex_spans: Constant[Int64]  # First and end, of all that moves.
    node_spans: Constant[Int64]


@helper
def window(group: Group, c: CollisionData, turn: Turn) -> int:
    """The substeps, this one included, until new planes are placed."""
    whole = c.control[WINDOW]
    return int(min(whole - turn.round % whole, group.substeps - turn.round))
