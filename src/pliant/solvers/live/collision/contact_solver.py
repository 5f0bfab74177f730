"""Solves contacts one after another by impulses, with Coulomb friction (projected Gauss-Seidel).

As with the ground, each contact is warm-started from a share of its last impulse, and keeps what it
has slipped, so that leftover error cannot add up.
"""

from typing import Any

import numpy as np

from pliant.compute.jit import helper, inlined
from pliant.compute.programs import Turn, portion, stage
from pliant.geometry.vectors import add, dot, norm, put, row, scale, subtract
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.accelerated_solver import accelerated_sweeps, solve_accelerated
from pliant.solvers.live.collision.contact_law import felt_push, mean_push, solve_row
from pliant.solvers.live.collision.data import (
    DOMAINS,
    LOOK,
    PUSHES,
    SETTLES,
    CollisionData,
    window,
)
from pliant.solvers.live.collision.domains import BORDER, sweeps_for
from pliant.solvers.live.collision.pair_cache import (
    ALLOWED,
    FORCE,
    LOAD,
    REBOUND,
    SLIP,
    set_vector,
)
from pliant.solvers.live.collision.restitution import reflect
from pliant.solvers.live.constraints.impulses import (
    WARM_START,
    error_of,
    rigid_drift,
)
from pliant.solvers.live.constraints.rows import (
    COUNT,
    DRIFT,
    ERROR,
    IMPULSE,
    LAW,
    MOST_PUSH,
    PAIR,
    RIGID,
    SHARES,
    TERMS,
)

_STRETCH = 2.0  # The most slip that is kept, in moves that the friction could make in a substep.
_BOLDEST = 2.0  # The most move that a new plane's first guess makes, in those of its recovery.
_ALERT = 0.15  # Of a row's recovery: it is solved while it is expected to come this near closing.
_SPENT = 0.999  # Of the most that a row can push with.


@inlined
def follow_rigids(c: CollisionData, r: int, h: float, sign: float) -> None:
    """Adds to a row the moves that its rigid bodies are predicted to make, or takes them out."""
    terms, move = c.rows.terms, scale(sign, rigid_drift(c.bodies, c.rows, r, h))
    put(terms, TERMS * r + DRIFT, add(row(terms, TERMS * r + DRIFT), move))
    put(terms, TERMS * r + ERROR, add(row(terms, TERMS * r + ERROR), move))


@inlined
def temper_guess(c: CollisionData, r: int) -> None:
    """The last impulse was for another plane and other masses, and could fling a light node."""
    guess = row(c.rows.terms, TERMS * r + IMPULSE)
    most = _BOLDEST * c.rows.recoveries[r] * c.rows.terms[r, LAW, 1]
    if c.rows.links[r, COUNT] > 0 and dot(guess, guess) > most * most:
        put(c.rows.terms, TERMS * r + IMPULSE, scale(most / norm(guess), guess))


@inlined
def renew_row(group: Group, c: CollisionData, r: int) -> None:
    """Before a substep's first sweep."""
    if c.gates[LOOK]:
        temper_guess(c, r)
    else:
        follow_rigids(c, r, group.h, 1.0)
    if c.rows.links[r, RIGID] >= 0:
        reflect(c, r, group.h)


@helper
def _sweep(group: Group, c: CollisionData, domain: Any, begins: bool, renews: bool) -> None:
    """One that `begins` a substep only applies the first guesses."""
    rows, moves = c.rows, group.layout.moves
    first, last = c.domain_starts[domain], c.domain_starts[domain + 1]
    for k in range(first, last if renews else first):
        renew_row(group, c, rows.order[0, k])
    for k in range(first, last):
        solve_row(c, moves, rows, rows.order[0, k], begins)


@stage(gate=PUSHES)
def push(group: Group, c: CollisionData, turn: Turn) -> None:
    """The domains and the border take turns, a lap each. With one lap, all is border."""
    laps = c.gates[PUSHES]
    is_first, lap = turn.repeat < laps, turn.repeat % laps
    renews = is_first and (c.gates[LOOK] != 0 or len(group.work.rigids) > 0)
    if laps > 1 and lap % 2 == 0:
        for domain in range(*portion(turn, DOMAINS if lap or is_first else 0)):
            _sweep(group, c, domain, lap == 0, renews and lap == 0)
    elif turn.task == 0:
        count = c.domain_starts[BORDER + 1]
        accelerated = accelerated_sweeps(c, count)
        c.control[SETTLES] = accelerated > 0
        sweeps = 1 if laps > 1 else 0 if accelerated else sweeps_for(c, count)
        for sweep in range(0 if is_first and lap <= 1 else 1, 1 + sweeps):
            _sweep(group, c, np.int64(BORDER), sweep == 0, renews and sweep == 0)
        solve_accelerated(c, group.layout.moves, accelerated)


@inlined
def settle_row(group: Group, c: CollisionData, r: int, last: bool) -> None:
    """Carries its error into the next substep, and in the `last` hands it back to its pair."""
    rows, state, terms = c.rows, c.pairs.state, c.rows.terms
    normal, impulse = row(terms, TERMS * r), row(terms, TERMS * r + IMPULSE)
    push, error = dot(impulse, normal), error_of(c.bodies, group.layout.moves, rows, r)
    pair = rows.links[r, PAIR]
    if rows.links[r, RIGID] >= 0 and state[pair, REBOUND] != 0:  # A blow is no lasting load.
        error, impulse = add(error, scale(state[pair, REBOUND], normal)), scale(0.0, impulse)
        state[pair, REBOUND] = 0.0
    gap = scale(dot(error, normal), normal)
    if push == 0 and not last and rows.links[r, RIGID] < 0 and dot(error, normal) > 0:
        drift = row(terms, TERMS * r + DRIFT)
        move = dot(add(subtract(error, row(terms, TERMS * r + ERROR)), drift), normal)
        rows.asleep[r] = 1 * (dot(error, normal) + 2 * move > _ALERT * rows.recoveries[r])
        put(terms, TERMS * r + ERROR, add(gap, drift))
        return
    rows.asleep[r] = 0
    # A spring that slides stays stretched. Letting it go slack would add up to creep.
    felt = felt_push(rows, r, push) if push > 0 else 0.0
    rows.loads[r, 0] = mean_push(rows, r, push) if push > 0 else rows.loads[r, 0]
    slip, most = subtract(error, gap), _STRETCH * terms[r, LAW, 0] * felt
    if dot(slip, slip) * terms[r, LAW, 2] ** 2 >= most * most:
        slip = scale(most / (norm(slip) * terms[r, LAW, 2] + 1e-300), slip)
    depth = -dot(error, normal)
    if depth > 0:  # A pinch gives way, and so does what cannot be corrected in good time.
        is_spent = push > _SPENT * terms[r, SHARES, MOST_PUSH]
        given = depth if is_spent else max(depth - rows.recoveries[r], 0.0)
        state[pair, ALLOWED], gap = state[pair, ALLOWED] + given, add(gap, scale(given, normal))
    error = add(gap, slip)
    put(terms, TERMS * r + ERROR, add(error, row(terms, TERMS * r + DRIFT)))
    put(terms, TERMS * r + IMPULSE, scale(WARM_START, impulse))
    if last:
        set_vector(state, pair, FORCE, scale(group.h**-2, impulse))
        set_vector(state, pair, SLIP, slip)
        state[pair, LOAD] = rows.loads[r, 0] * group.h**-2
    elif rows.links[r, RIGID] >= 0:
        follow_rigids(c, r, group.h, -1.0)


@stage()
def settle(group: Group, c: CollisionData, turn: Turn) -> None:
    """A task takes the domains that it has solved, and a share of the border."""
    starts, is_last = c.domain_starts, window(group, c, turn) == 1
    first, last = portion(turn, DOMAINS)
    low, high = portion(turn, starts[BORDER + 1] - starts[BORDER])
    for span in ((starts[first], starts[last]), (starts[BORDER] + low, starts[BORDER] + high)):
        for k in range(*span):
            settle_row(group, c, c.rows.order[0, k], is_last)
