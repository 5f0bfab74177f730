"""Lets a light body carry a heavy one where the ground or a collider lies right behind it.

Contacts are solved in turn, so a weight passes through a light node only as far as that node's own
mass can carry it in one sweep, and a crate would sink through a tablecloth. A node that is backed
has nowhere to go, so it is made to seem heavier, and its backing takes the rest of the load.
Cloth that lies on it is backed in turn. A cage's nodes never are: they jostle when crushed, and
would hand their speed on to the load. Cloth seldom does, so a frame that has gained energy is done
again with the true masses.
"""

from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import inlined
from pliant.compute.programs import Turn, stage
from pliant.geometry.vectors import Vector, dot, put, row, scale
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.collision_mesh import APART
from pliant.solvers.live.collision.data import BACKS, LOOK, SLICED, CollisionData
from pliant.solvers.live.collision.pair_cache import REST, slice_of
from pliant.solvers.live.constraints.impulses import WARM_START
from pliant.solvers.live.constraints.rows import (
    COUNT,
    DRIFT,
    ERROR,
    IMPULSE,
    LAW,
    NORMAL,
    PAIR,
    RIGID,
    TERMS,
)
from pliant.solvers.live.uniforms import Step

_MOST_RATIO = 8.0  # Of the heavy side's mass to that of the backed nodes.
_GIVE, _MOST_EASING = 0.2, 64.0  # The first is a share of the resting distance.
LAYERS = 3  # Of cloth, through which backing is followed.
_WHOLE = 0.9  # A side whose free nodes have this much of its weight is free.
_GROUND = Step._fields.index("ground")


@stage(alone=True, gate=LOOK)
def back(group: Group, c: CollisionData, _turn: Turn) -> None:
    if len(c.moving) < 2:
        return
    for chunk in range(len(group.work.chunks)):
        first, last, _, body = group.work.chunks[chunk]
        for slot in range(first * LANES, last * LANES):
            mark_grounded(group, c, body, slot)
    for sweep in range(LAYERS + 1):
        for part in range(c.control[SLICED]):
            for r in range(*slice_of(c.pairs, c.rows.counts, part)):
                if sweep == LAYERS:
                    stiffen(c, r)
                else:
                    mark(c, r)


@inlined
def mark_grounded(group: Group, c: CollisionData, body: int, slot: int) -> None:
    s, rules = group.layout, c.mesh.rules
    floor = s.steps[body, _GROUND] + rules.distance[0, -1] if rules.enabled[body, -1] else -1e300
    is_backed = s.places[slot, 2] < floor and c.mesh.traits[body, APART] == 0
    put(c.backing, slot, (0.0, 0.0, 1.0 * is_backed))


@inlined
def _is_backed(c: CollisionData, r: int, k: int, normal: Vector) -> bool:
    """Against the push of a row with this normal."""
    against = dot(normal, row(c.backing, c.rows.nodes[r, k]))
    return against < -0.5 if c.rows.shares[r, k, 0] > 0 else against > 0.5


@inlined
def mark(c: CollisionData, r: int) -> None:
    """Where the weights of the nodes that can give way do not cancel, the other side cannot."""
    rows, side, normal = c.rows, 0.0, row(c.rows.terms, TERMS * r + NORMAL)
    is_near = dot(normal, row(rows.terms, TERMS * r + ERROR)) < c.mesh.rules.distance[0, -1]
    if not is_near or rows.links[r, RIGID] >= 0:
        return
    for k in range(rows.links[r, COUNT]):
        side += 0.0 if _is_backed(c, r, k, normal) else rows.shares[r, k, 0]
    body = c.mesh.surface.body[c.pairs.corners[rows.links[r, PAIR], 0 if side > 0 else 3]]
    is_held = abs(side) > _WHOLE and c.mesh.traits[body, APART] == 0
    for k in range(rows.links[r, COUNT] if is_held else 0):
        if side * rows.shares[r, k, 0] > 0 and not _is_backed(c, r, k, normal):
            put(c.backing, rows.nodes[r, k], scale(side, normal))


@inlined
def _easing(c: CollisionData, r: int, mobility: float) -> float:
    """A steady load is passed on as far as the nodes can carry it, since friction goes by it."""
    terms, normal = c.rows.terms, row(c.rows.terms, TERMS * r + NORMAL)
    give = _GIVE * c.pairs.state[c.rows.links[r, PAIR], REST]
    moved = mobility * dot(row(terms, TERMS * r + IMPULSE), normal) / WARM_START
    closing = -min(dot(row(terms, TERMS * r + DRIFT), normal), 0.0)
    if c.rows.links[r, RIGID] < 0 or not moved > 0 or closing > give:
        return 1.0
    return min(max(give / moved, 1.0), _MOST_EASING)


@inlined
def _stiffen_side(c: CollisionData, r: int, side: float) -> None:
    """A side is scaled whole. If some of its nodes were left light, they would be levered away."""
    rows, normal = c.rows, row(c.rows.terms, TERMS * r + NORMAL)
    mobility = backed = 0.0
    opposed = 1.0 * (rows.links[r, RIGID] >= 0)
    for k in range(rows.links[r, COUNT]):
        weight = side * rows.shares[r, k, 0]
        own = rows.shares[r, k, 0] * rows.shares[r, k, 1] * (weight > 0)
        backed += own * _is_backed(c, r, k, normal)
        mobility, opposed = mobility + own, opposed - min(weight, 0.0)
    friction, along, across = row(rows.terms, TERMS * r + LAW)
    if not (backed * along > 0.5 * mobility * along and opposed > _WHOLE):
        return
    share = _MOST_RATIO * (1 / along - mobility) / mobility
    share *= _easing(c, r, share * mobility)
    if not 1e-9 < share < 1:
        return
    for k in range(rows.links[r, COUNT]):
        rows.shares[r, k, 1] *= share if side * rows.shares[r, k, 0] > 0 else 1.0
    less = (1 - share) * mobility
    put(rows.terms, TERMS * r + LAW, (friction, 1 / (1 / along - less), 1 / (1 / across - less)))


@inlined
def stiffen(c: CollisionData, r: int) -> None:
    if c.control[BACKS]:
        _stiffen_side(c, r, 1.0)
        _stiffen_side(c, r, -1.0)
