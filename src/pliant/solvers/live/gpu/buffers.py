"""All that Live's shaders are given, and how each array of it travels."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.gpu.heap import Roles
from pliant.solvers.live import rigid_body
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.data import CollisionData
from pliant.solvers.live.collision.patch_bvh import PATCH
from pliant.solvers.live.gpu.colouring import CREW, WIDE, Colouring
from pliant.solvers.live.gpu.element_colours import ElementColours

_MOST_SEARCHERS = 128 * WIDE
_GRID = 8.0  # Metres. A scene that lies near the origin is not moved at all.


class Queue(NamedTuple):
    """Rows of contact, on their way into colours."""

    waiting: Array
    jobs: Array
    starts: Array
    sizes: Array  # How many colours there are, and how many rows.


def new_queue(room: int) -> Queue:
    return Queue(*(np.zeros(size, np.int32) for size in (room, room, room + 1, 2)))


class Sorting(NamedTuple):
    branches: Colouring  # Of the trees that move, from the leaves up.
    places: Array  # By facet of each leaf, the pairs that it finds; later, where they go.
    sums: Array  # By thread of a crew.
    tally: Array
    claims: Array  # By slot, and then by rigid body: the best ticket of the rows that wait for it.
    rows: Queue
    holds: Queue


class Buffers(NamedTuple):
    """Contact comes last, so that the rest is found in the same place without it."""

    gates: Array
    rigids: Array
    group: Group
    plan: ElementColours
    contacts: CollisionData
    sorting: Sorting


def searchers(c: CollisionData) -> int:
    return min(-(-PATCH * len(c.leaves) // WIDE) * WIDE, _MOST_SEARCHERS)


def with_scratch(c: CollisionData) -> CollisionData:
    """A thread searches for one facet at a time, and so needs less room than one of the CPU's."""
    return c._replace(
        facet_pairs=np.zeros((searchers(c), PATCH + 1, 2), np.int32),
        feature_keys=np.zeros((searchers(c), 15 * PATCH + 1), np.int64),
    )


def sorting_of(c: CollisionData) -> Sorting:
    skip = c.mesh.tree.hierarchy.skip
    nodes = arange(len(skip))
    branches = nodes[(skip > nodes + 1) & np.isin(c.mesh.tree.body, c.moving)]
    depths = np.cumsum(1 - np.bincount(skip, minlength=len(skip) + 1)[:-1])[branches]
    return Sorting(
        branches=Colouring.of(branches, 0 * branches, depths.max(initial=0) - depths, 1),
        places=np.zeros(PATCH * len(c.leaves) + 1, np.int32),
        sums=np.zeros(CREW, np.int32),
        tally=np.zeros(2, np.int32),
        claims=np.zeros(len(c.backing) + len(c.rigids), np.int32),
        rows=new_queue(len(c.pairs.keys)),
        holds=new_queue(0),
    )


def centre_of(points: Array) -> Array:
    """Contact is in float32 here, so world coordinates are measured from amid the moving nodes."""
    return _GRID * np.round(np.median(points, axis=0) / _GRID) if len(points) else np.zeros(3)


def _under(root: str, names: str) -> list[str]:
    return [f"{root}.{name}" for name in names.split()]


MEMORY = _under("contacts.memory", "sizes keys values")
# What each frame reads back; and with contact; and with sticky colliders.
RESULTS = ["gates", "rigids", *_under("group", "layout.places layout.motion motors")]
TOUCH_RESULTS = _under("contacts", "control pairs.counts")
STICKY_RESULTS = _under("contacts", "held.force rows.links pairs.keys pairs.corners")
STICKY_RESULTS += _under("contacts.pairs", "axes state")


def roles_of(centre: Array, is_guided: bool) -> Roles:
    """`is_guided` says whether anything follows an animation."""
    kept = [f"{kind}.kept" for kind in ("cells", "plates", "membranes", "bends", "stretches")]
    state = _under("group.layout", " ".join(["places forces motion fitted rigid touch", *kept]))
    inputs = _under("group", "layout.steps grip fields.rows fields.origins motors")
    inputs += _under("group.flesh", "uniforms fibres tears glue.springs")
    inputs += _under("contacts", "held friction leads control")
    inputs += _under("contacts.mesh", "traits lenient rules.ground")
    points = _under("contacts", "mesh.surface.start vertices.before vertices.after")
    boxes = _under("contacts.mesh.tree", "node_boxes facet_boxes edge_boxes vertex_boxes")
    return Roles(
        state=[*state, "group.flesh.tensions", *MEMORY],
        inputs=["gates", "rigids", "sorting.holds", *inputs],
        stretched=["group.flesh.tethers", *["group.layout.lines"] * is_guided],
        wide=_under("contacts", "pairs.keys memory.keys feature_keys"),
        atomic=["plan.near_counts", "contacts.memory.table", "sorting.tally", "sorting.claims"],
        aliases={"contacts.gates": "gates"}
        | dict.fromkeys(["contacts.rigids", "group.flesh.glue.rigids"], "rigids"),
        origins={
            **dict.fromkeys([*points, *_under("group", "layout.origins fields.origins")], centre),
            **dict.fromkeys([*boxes, "contacts.mesh.rest_boxes"], np.tile(centre, 4)),
            "group.layout.lines": np.outer([1, 0], centre),
            "rigids": np.outer(arange(rigid_body.FIELDS) == rigid_body.CENTRE, centre),
            "contacts.mesh.rules.ground": centre[2],
        },
    )
