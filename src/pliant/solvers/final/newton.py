"""One implicit step.

Two poses are kept. The trial follows Newton's method on the potential, in which contact is a set
of springs with multipliers, and it may pass through things. The safe pose moves toward the trial
only as far as continuous collision detection allows, and whatever stopped it joins the springs.
The step ends when the safe pose has reached a trial that is the minimum.

So, as in IPC (Li et al. 2020), the result is joined to the start by a path on which nothing
crosses. But Newton's steps are not cut short at each new contact, and no barrier's steepness
enters the linear system.
"""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.contact.candidates import corners_of
from pliant.solvers.final.line_search import line_search
from pliant.solvers.final.potential import Potential
from pliant.solvers.final.step_control import is_wrenched
from pliant.solvers.step_record import StepRecord

_MOST_CUT_STEPS = 3  # In a row, before the forces are updated anyway.
_MOST_RETRIES = 8
# A trial has run away if less than this share of the way to it is clear, this many times in a row,
# or once while it is this many typical moves off.
_STALLED, _MOST_STALLS, _RUNAWAY = 0.02, 10, 5


class StepFailure(NamedTuple):
    """Where a step could not be solved."""

    bodies: list[int]  # Of the island; -1 is the ground.
    place: Array


def solve_step(potential: Potential, record: StepRecord) -> Array | StepFailure:
    contacts, limits = potential.contacts, potential.island.tolerances
    safe, trial = potential.motion.history.x, potential.first_guess()
    if not (potential.island.is_dressed and len(contacts.pairs.keys)):
        # Where skin has changed its pace, most of what this finds would be gone after an iteration.
        contacts.look_ahead(safe, trial, np.inf, record)
    cuts, stalls, step, start = 0, 0, trial - safe, safe
    retries = _MOST_RETRIES if potential.island.scene.substeps and limits.lenient else 0
    while record.newton_iterations < limits.max_iterations and stalls <= _MOST_STALLS:
        record.newton_iterations += 1
        descent = potential.newton_step(trial, record)
        if descent is None:
            record.hit("not finite")
            return _step_failure(potential, safe, step)
        step = descent.step
        settled = potential.is_small(descent, trial, record.newton_iterations)
        with record.timing("line search"):
            trial, share = line_search(potential, trial, descent, record)
        cuts = cuts + 1 if share < 1 and not settled else 0
        if cuts % (_MOST_CUT_STEPS + 1):
            continue  # Forces are worth learning only near a minimum.

        if stalls and abs(trial - safe).max() > _RUNAWAY * potential.travel:
            stalls = _MOST_STALLS + 1
            break
        potential.learn(share)
        reach = contacts.look_ahead(safe, trial, share * descent.entries.max(), record)
        contacts.advance(reach)
        safe = trial if reach == 1 else safe + reach * (trial - safe)
        stalls = stalls + 1 if reach < _STALLED else 0
        if reach == 1 and record.newton_iterations >= limits.min_iterations:
            if settled and contacts.settled and potential.keeps_up(safe):
                # An even step is never taken again, so a loose result must be mended within it.
                if not (retries and is_wrenched(potential.island, start, safe)):
                    return safe
                retries -= 1
            if 0 < limits.early_exit <= record.newton_iterations:
                record.hit("early exit")
                return safe
    record.hit("stalled" if stalls > _MOST_STALLS else "iterations")
    return _step_failure(potential, safe, step)


def _step_failure(potential: Potential, safe: Array, step: Array) -> StepFailure:
    """The pair that blocks the way, or the one furthest from its gap, or the least settled node."""
    island, contacts = potential.island, potential.contacts
    if contacts.hits.reach < 1:
        key = contacts.hits.keys[[contacts.hits.times.argmin()]]
    elif contacts.errors.max(initial=0) > 1:
        key = contacts.pairs.keys[[contacts.errors.argmax()]]
    else:
        node = (abs(step).max(axis=1) / potential.tolerances).argmax()
        return StepFailure([island.owner[node]], safe[node])
    first, _, _, last = corners_of(island.surface, key)[0]
    bodies = [island.surface.body[first], -1 if first == last else island.surface.body[last]]
    return StepFailure(bodies, island.points(safe)[first])
