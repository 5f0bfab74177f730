"""All that Live's shaders are given."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Int32, Int64, arange
from pliant.compute.declared import (
    Atomic,
    Constant,
    Input,
    Output,
    Scratch,
)
from pliant.compute.gpu.heap import Roles
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.data import CollisionData
from pliant.solvers.live.collision.patch_bvh import PATCH
from pliant.solvers.live.gpu.colouring import CREW, WIDE, Colouring
from pliant.solvers.live.gpu.element_colours import ElementColours
from pliant.solvers.live.gpu.rigid_copies import Copies, new_copies
from pliant.solvers.live.gpu.schedule import Schedule, new_schedule, tiles_for

_MOST_SEARCHERS = 128 * WIDE
# Rows of contact that one workgroup takes alone. So few fill its threads in fewer steps than there
# are colours, and tiles could only add to the wait. Narrow workgroups take fewer.
FEW_ROWS, _ROWS_A_THREAD = 16 * CREW, 64
_GRID = 8.0  # Metres. A scene that lies near the origin is not moved at all.


class Sorting(NamedTuple):
    branches: Constant[Colouring]  # Of the trees that move, from the leaves up.
    places: Int32  # By facet of each leaf, the pairs that it finds; later, where they go.
    sums: Int32  # Two by thread of a crew.
    tally: Atomic[Int32]  # Of the pairs that are remembered.
    schedule: Schedule
    copies: Copies


class Buffers(NamedTuple):
    """Contact comes last, so that the rest is found in the same place without it."""

    gates: Output[Input[Int64]]
    group: Group
    plan: Constant[ElementColours]
    constraint_colours: Input[Colouring]  # By run of the constraint table.
    contacts: CollisionData
    sorting: Scratch[Sorting]


def searchers(c: CollisionData) -> int:
    return min(-(-PATCH * len(c.leaves) // WIDE) * WIDE, _MOST_SEARCHERS)


def with_scratch(c: CollisionData) -> CollisionData:
    """A thread searches for one facet at a time, and so needs less room than one of the CPU's."""
    return c._replace(
        facet_pairs=np.zeros((searchers(c), PATCH + 1, 2), np.int32),
        feature_keys=np.zeros((searchers(c), 15 * PATCH + 1), np.int64),
    )


def sorting_of(c: CollisionData, most_threads: int) -> Sorting:
    few, room = min(FEW_ROWS, _ROWS_A_THREAD * most_threads), len(c.pairs.keys)
    copies = new_copies(len(c.bodies.states), c.rows.links, tiles_for(room, few))
    skip = c.mesh.tree.hierarchy.skip
    nodes = arange(len(skip))
    branches = nodes[(skip > nodes + 1) & np.isin(c.mesh.tree.body, c.moving)]
    depths = np.cumsum(1 - np.bincount(skip, minlength=len(skip) + 1)[:-1])[branches]
    return Sorting(
        branches=Colouring.of(branches, 0 * branches, depths.max(initial=0) - depths, 1),
        places=np.zeros(PATCH * len(c.leaves) + 1, np.int32),
        sums=np.zeros((CREW, 2), np.int32),
        tally=np.zeros(1, np.int32),
        schedule=new_schedule(few, room, len(c.backing) + len(copies.originals)),
        copies=copies,
    )


def centre_of(points: Array) -> Array:
    """Contact is in float32 here, so world coordinates are measured from amid the moving nodes."""
    return _GRID * np.round(np.median(points, axis=0) / _GRID) if len(points) else np.zeros(3)


def roles_of(w: Buffers, centre: Array, is_guided: bool) -> Roles:
    """`is_guided` says whether anything follows an animation. If not, no line ever changes."""
    aliases = {"contacts.gates": "gates", "contacts.bodies": "group.bodies"}
    roles = Roles.declared_by(w, centre, aliases)
    stretched = tuple(path for path in roles.stretched if is_guided or not path.endswith("lines"))
    return replace(roles, stretched=stretched)
