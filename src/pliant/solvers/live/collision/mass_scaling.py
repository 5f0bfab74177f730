"""Lets a light body carry a heavy one where the ground or a collider lies right behind it.

Contacts are solved in turn, so a weight passes through a light node only as far as that node's own
mass can carry it in one sweep, and a crate would sink through a tablecloth. A node that is backed
has nowhere to go, so it is made to seem heavier, and its backing takes the rest of the load.
"""

from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import inlined
from pliant.compute.programs import Turn, stage
from pliant.geometry.vectors import Vector, dot, put, row, scale
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.data import LOOK, SLICED, CollisionData
from pliant.solvers.live.collision.pair_cache import slice_of
from pliant.solvers.live.constraints.rows import COUNT, ERROR, LAW, NORMAL, RIGID, TERMS
from pliant.solvers.live.uniforms import Step

_MOST_RATIO = 8.0  # Of the heavy side's mass to that of the backed nodes.
_GROUND = Step._fields.index("ground")


@stage(alone=True, gate=LOOK)
def back(group: Group, c: CollisionData, _turn: Turn) -> None:
    if len(c.moving) < 2:
        return
    for chunk in range(len(group.work.chunks)):
        first, last, _, body = group.work.chunks[chunk]
        for slot in range(first * LANES, last * LANES):
            mark_grounded(group, c, body, slot)
    for sweep in range(2):
        for part in range(c.control[SLICED]):
            for r in range(*slice_of(c.pairs, c.rows.counts, part)):
                if sweep:
                    stiffen(c, r)
                else:
                    mark(c, r)


@inlined
def mark_grounded(group: Group, c: CollisionData, body: int, slot: int) -> None:
    s, rules = group.layout, c.mesh.rules
    floor = s.steps[body, _GROUND] + rules.distance[0, -1] if rules.enabled[body, -1] else -1e300
    put(c.backing, slot, (0.0, 0.0, 1.0 * (s.places[slot, 2] < floor)))


@inlined
def mark(c: CollisionData, r: int) -> None:
    """Weights that do not cancel mean that the other side cannot be moved."""
    rows, side, normal = c.rows, 0.0, row(c.rows.terms, TERMS * r + NORMAL)
    if not dot(normal, row(rows.terms, TERMS * r + ERROR)) < c.mesh.rules.distance[0, -1]:
        return
    for k in range(rows.links[r, COUNT]):
        side += rows.shares[r, k, 0]
    if abs(side) > 0.9 and rows.links[r, RIGID] < 0:
        for k in range(rows.links[r, COUNT]):
            put(c.backing, rows.nodes[r, k], scale(side, normal))


@inlined
def _is_backed(c: CollisionData, r: int, k: int, normal: Vector) -> bool:
    against = dot(normal, row(c.backing, c.rows.nodes[r, k]))
    return against < -0.5 if c.rows.shares[r, k, 0] > 0 else against > 0.5


@inlined
def stiffen(c: CollisionData, r: int) -> None:
    rows, backed, normal = c.rows, 0.0, row(c.rows.terms, TERMS * r + NORMAL)
    for k in range(rows.links[r, COUNT]):
        backed += rows.shares[r, k, 0] * rows.shares[r, k, 1] * _is_backed(c, r, k, normal)
    friction, along, across = row(rows.terms, TERMS * r + LAW)
    if not backed * along > 0:
        return
    share = _MOST_RATIO * (1 / along - backed) / backed
    if not 1e-9 < share < 1:
        return
    for k in range(rows.links[r, COUNT]):
        rows.shares[r, k, 1] *= share if _is_backed(c, r, k, normal) else 1.0
    less = (1 - share) * backed
    put(rows.terms, TERMS * r + LAW, (friction, 1 / (1 / along - less), 1 / (1 / across - less)))
