"""One implicit step.

Two poses are kept. The trial follows Newton's method on the potential, in which contact is a set
of springs with multipliers, and may pass through things. The safe pose moves toward the trial only
as far as continuous collision detection allows, and whatever stopped it joins the springs. The
step ends when the safe pose has reached a trial that is the minimum.

So, as in IPC (Li et al. 2020), the result is joined to the start by a path on which nothing
crosses. But Newton's steps are not cut short at each new contact, and no barrier's steepness
enters the linear system.
"""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.contact.detection import Hits, detect
from pliant.contact.pairs import corners_of
from pliant.solvers.final.contacts import GAP_TOLERANCE
from pliant.solvers.final.potential import Potential
from pliant.solvers.final.record import StepRecord
from pliant.solvers.final.turning import along_arcs

_MOST_CUT_STEPS = 3  # In a row, before the forces are updated anyway.
TRACE = False
BOLD = 0
EXACT = 1
STALL=10
GROW=.3
WARN=0
import collections
WHY=collections.Counter()
FULL = 1
REL = 0.02


class Trouble(NamedTuple):
    """Where a step could not be solved."""

    bodies: list[int]  # Of the world; -1 is the ground.
    place: Array


def solve_step(potential: Potential, record: StepRecord) -> Array | Trouble:
    world, contacts, limits = potential.world, potential.contacts, potential.world.tolerances
    safe = potential.motion.x
    start = world.carriers.apply(safe)
    contacts.renew(Hits(np.zeros(0, np.int64), np.zeros(0)), start, start)
    trial = potential.first_guess()
    hits, _ = _look_ahead(potential, safe, trial, record)
    stalls, cut, step = 0, 0, np.zeros_like(safe)
    while record.newton_iterations < limits.max_iterations:
        record.newton_iterations += 1
        value, step = potential.newton_step(trial, record)
        if not np.isfinite(step).all():
            record.hit("not finite")
            return _trouble(potential, safe, hits, np.nan_to_num(trial - safe))
        corr = np.maximum.reduceat(abs(trial - potential.coasting).max(axis=1) * world.free, np.flatnonzero(np.diff(world.owner, prepend=-1)))[world.owner]
        size = (abs(step).max(axis=1) / np.maximum(potential.tolerances, min(.25,REL*(1+GROW*record.newton_iterations)) * corr)).max()
        settled = size <= 1
        with record.timing("line search"):
            trial, share = _line_search(potential, trial, step, value, record, cut < BOLD)
        cut = cut + 1 if share < FULL and not settled else 0
        if cut % (_MOST_CUT_STEPS + 1):
            if TRACE: print(f"   cut {share} size {size:.2f} pcg {record.linear_iterations}")
            continue

        contacts.learn(share)
        hits, error = _look_ahead(potential, safe, trial, record)
        if TRACE: print(f"  {record.newton_iterations} ls {share} size {size:.2f} reach {hits.reach:.3f} hits {(hits.times<1).sum()} err {error:.2f} pairs {len(contacts.pairs.keys)} on {(contacts.pairs.push>0).sum()} pcg {record.linear_iterations} boost {contacts.boost.max():.0f} shift {world.shifts.max():.3f}")
        contacts.advance(hits.reach)
        safe = trial if hits.reach == 1 else safe + hits.reach * (trial - safe)
        stalls = stalls + 1 if hits.reach < 0.02 else 0
        if stalls > STALL:
            break
        if hits.reach == 1 and record.newton_iterations >= limits.min_iterations:
            if settled and error <= GAP_TOLERANCE:
                return safe
            if 0 < limits.early_exit <= record.newton_iterations:
                record.hit("early exit")
                return safe
    record.hit("iterations")
    return _trouble(potential, safe, hits, step)


def _look_ahead(potential: Potential, safe: Array, trial: Array, record: StepRecord) -> tuple[Hits, float]:
    """What the way from the safe pose to the trial runs into, and the worst error in a gap."""
    world = potential.world
    before, after = world.carriers.apply(safe), world.carriers.apply(trial)
    with record.timing("collision detection"):
        hits = detect(world.tree, world.surface, world.rules, before, after, world.team)
    with record.timing("contacts"):
        return hits, potential.contacts.renew(hits, before, after)


def _line_search(potential: Potential, x: Array, step: Array, value: float, record: StepRecord, bold) -> tuple[Array, float]:
    """Halves the step until the potential falls. The last pose evaluated is the one returned."""
    world = potential.world
    lengths = np.linalg.norm(step, axis=1)
    share = min(1.0, 1 / ((lengths / world.sizes).max() + 1e-300)) if potential.still else 1.0
    negligible = 1e-3 / ((lengths / potential.tolerances).max() + 1e-300)  # Rounding rules there.
    c = potential.contacts
    p0 = c.response.push.copy()
    e0, f0, K0 = c.last, c.response.push[:, None] * c.planes.normal + c.response.grip, c.response.hessian.copy()
    if EXACT and len(p0):
        y, dy = world.carriers.apply(x), world.carriers.apply(step)
        dr = np.einsum("pc,pcx->px", c.planes.weights, dy[c.planes.corners])
        curv = np.einsum("pi,pij,pj->", dr, K0, dr)
        def slope(a):
            c.energy(y + a * dy)
            return potential.slope * (1 - a) - a * curv + np.vdot(f0 - c.response.push[:, None] * c.planes.normal - c.response.grip, dr)
        if slope(share) > -0.5 * potential.slope:
            c.pairs.recent[:] = np.maximum(c.pairs.recent, WARN * np.minimum(c.response.push, p0.max()))
            lo, hi = 0, share
            for _ in range(10):
                m = 0.5 * (lo + hi) if lo else hi / 3
                lo, hi = (lo, m) if slope(m) > 0 else (m, hi)
                if hi < 1.03 * lo: break
            share = hi
    for _ in range(world.tolerances.max_line_search):
        moved = along_arcs(x, share * step, world.rigid)
        now = potential.value(moved)
        if now <= value or share <= negligible:
            return moved, share
        if share == 1:
            dr = np.einsum("pc,pcx->px", c.planes.weights, world.carriers.apply(moved - x)[c.planes.corners])
            model = e0 - np.vdot(f0, dr) + 0.5 * np.einsum("pi,pij,pj->", dr, K0, dr)
            new = (0.5 * c.response.push**2 / c.springs.stiffness)[p0 == 0].sum()
            WHY['elastic' if now - c.last + model > value else 'normal' if now - new <= value else 'friction'] += 1
        if bold:
            dr = np.einsum("pc,pcx->px", c.planes.weights, world.carriers.apply(moved - x)[c.planes.corners])
            model = e0 - np.vdot(f0, dr) + 0.5 * np.einsum("pi,pij,pj->", dr, K0, dr)
            if now - c.last + model <= value:
                return moved, 0.99 * share
        share /= 2
    record.hit("line search")
    potential.value(x)
    return x, 0.0


def _trouble(potential: Potential, safe: Array, hits: Hits, step: Array) -> Trouble:
    """The pair that blocks the way, or the one furthest from its gap, or the least settled node."""
    world, contacts = potential.world, potential.contacts
    if hits.reach < 1:
        key = hits.keys[[hits.times.argmin()]]
    elif contacts.errors.max(initial=0) > GAP_TOLERANCE:
        key = contacts.pairs.keys[[contacts.errors.argmax()]]
    else:
        node = (abs(step).max(axis=1) / potential.tolerances).argmax()
        return Trouble([world.owner[node]], safe[node])
    first, _, _, last = corners_of(world.surface, key)[0]
    bodies = [world.surface.body[first], -1 if first == last else world.surface.body[last]]
    return Trouble(bodies, world.carriers.apply(safe)[first])
