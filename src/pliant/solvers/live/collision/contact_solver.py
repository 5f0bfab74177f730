"""Solves contacts one after another by impulses, with Coulomb friction (projected Gauss-Seidel).

As with the ground, each contact is warm-started from a share of its last impulse, and keeps what it
has slipped, so that leftover error cannot add up.
"""

from pliant.arrays import Array
from pliant.compute.jit import helper, inlined
from pliant.compute.programs import Turn, stage
from pliant.contact.candidates import VERTEX_GROUND, pair_kind, pair_parts
from pliant.geometry.vectors import add, dot, norm, put, row, scale, subtract
from pliant.solvers.live import rigid_body
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.data import SLICED, SWEEPS, CollisionData, window
from pliant.solvers.live.collision.pair_cache import (
    FORCE,
    REBOUND,
    SLIP,
    VERTEX_FIELD,
    set_vector,
    slice_of,
)
from pliant.solvers.live.constraints.impulses import (
    WARM_START,
    apply_impulse,
    error_of,
)
from pliant.solvers.live.constraints.rows import (
    DRIFT,
    ERROR,
    IMPULSE,
    LAW,
    NO_BODY,
    NORMAL,
    PAIR,
    RIGID,
    TERMS,
    ConstraintRows,
)

_MOST_SWEEPS, _SPARE_ROWS = 4, 600  # Few contacts are swept more often.
_STRETCH = 2.0  # The most slip that is kept, in moves that the friction could make in a substep.
_SLOWEST_BOUNCE = 6.0  # In speeds that gravity gives in a substep. Anything slower is resting.


@inlined
def solve_row(c: CollisionData, moves: Array, rows: ConstraintRows, r: int, renew: bool) -> None:
    """With `renew`, it only applies the first guess."""
    terms = rows.terms
    change = before = row(terms, TERMS * r + IMPULSE)
    if not renew:
        normal, error = row(terms, TERMS * r + NORMAL), error_of(c.bodies, moves, rows, r)
        friction, along, across = row(terms, TERMS * r + LAW)
        impulse = subtract(before, scale(across, error))
        if dot(normal, normal) > 0:
            push = max(dot(before, normal) - along * dot(error, normal), 0.0)
            grip = subtract(impulse, scale(dot(impulse, normal), normal))
            share = min(1.0, friction * push / (norm(grip) + 1e-300)) if push else 0.0
            impulse = add(scale(push, normal), scale(share, grip))
        put(terms, TERMS * r + IMPULSE, impulse)
        change = subtract(impulse, before)
    if dot(change, change) > 0:
        apply_impulse(c.bodies, moves, rows, r, change, NO_BODY)


@helper
def _solve(
    c: CollisionData, moves: Array, rows: ConstraintRows, span: tuple[int, int], renew: bool
) -> None:
    for r in range(*span):
        solve_row(c, moves, rows, r, renew)


@inlined
def sweeps_for(c: CollisionData, rows: int) -> int:
    return int(max(c.control[SWEEPS], min(_SPARE_ROWS // (rows + 1), _MOST_SWEEPS)))


@stage(alone=True)
def push(group: Group, c: CollisionData, turn: Turn) -> None:
    count = 0
    for part in range(c.control[SLICED]):
        count += c.rows.counts[part]
    for sweep in range(turn.repeat, 1 + sweeps_for(c, count)):
        for part in range(c.control[SLICED]):
            span = slice_of(c.pairs, c.rows.counts, part)
            _solve(c, group.layout.moves, c.rows, span, sweep == 0)


@helper
def _rebound(c: CollisionData, r: int, h: float) -> float:
    """Newton's restitution, for a row with a rigid body that has pushed in this substep."""
    pair, owners = c.rows.links[r, PAIR], c.mesh.surface.body
    key, other = c.pairs.keys[pair], owners[c.pairs.corners[pair, 3]]
    if pair_kind(key) == VERTEX_GROUND:
        other = -1
    elif pair_kind(key) == VERTEX_FIELD:
        other = pair_parts(key)[1]
    own = rigid_body.FIELDS * c.bodies.rows[c.rows.links[r, RIGID]]
    fall = h * norm(row(c.bodies.states, own + rigid_body.GRAVITY))
    speed = -dot(row(c.rows.terms, TERMS * r + DRIFT), row(c.rows.terms, TERMS * r + NORMAL)) / h
    if speed <= _SLOWEST_BOUNCE * fall or c.pairs.state[pair, REBOUND] > 0:
        return 0.0
    # Half of this substep's fall came after the impact, and half of the next one's comes before.
    return float(max(c.bounce[owners[c.pairs.corners[pair, 0]], other] * (speed - fall), 0.0))


@inlined
def settle_row(group: Group, c: CollisionData, r: int, last: bool) -> None:
    """Carries its error into the next substep, and in the `last` hands it back to its pair."""
    rows, state, terms = c.rows, c.pairs.state, c.rows.terms
    normal, impulse = row(terms, TERMS * r), row(terms, TERMS * r + IMPULSE)
    push, error = dot(impulse, normal), error_of(c.bodies, group.layout.moves, rows, r)
    gap = scale(dot(error, normal), normal)
    # A spring that slides stays stretched. Letting it go slack would add up to creep.
    slip, most = subtract(error, gap), _STRETCH * terms[r, LAW, 0] * push
    if dot(slip, slip) * terms[r, LAW, 2] ** 2 >= most * most:
        slip = scale(most / (norm(slip) * terms[r, LAW, 2] + 1e-300), slip)
    error = add(gap, slip)
    put(terms, TERMS * r + ERROR, add(error, row(terms, TERMS * r + DRIFT)))
    put(terms, TERMS * r + IMPULSE, scale(WARM_START, impulse))
    if last:
        set_vector(state, rows.links[r, PAIR], FORCE, scale(group.h**-2, impulse))
        set_vector(state, rows.links[r, PAIR], SLIP, slip)
        has_struck = push > 0 and rows.links[r, RIGID] >= 0
        state[rows.links[r, PAIR], REBOUND] = _rebound(c, r, group.h) if has_struck else 0.0


@stage(alone=True)
def settle(group: Group, c: CollisionData, turn: Turn) -> None:
    last = window(group, c, turn) == 1
    for part in range(c.control[SLICED]):
        for r in range(*slice_of(c.pairs, c.rows.counts, part)):
            settle_row(group, c, r, last)
