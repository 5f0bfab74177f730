"""Takes one island through one frame."""

import contextlib
import math
from collections.abc import Callable

import numpy as np

from pliant.arrays import Array, norms
from pliant.contact.candidates import corners_of
from pliant.errors import SolveError
from pliant.model.overlap import place_name
from pliant.solvers.final.contact.force_record import ForceRecord
from pliant.solvers.final.contact.multipliers import Multipliers
from pliant.solvers.final.contact.pinches import Pinches
from pliant.solvers.final.energy_guard import guarded
from pliant.solvers.final.impacts import accept
from pliant.solvers.final.island import Island
from pliant.solvers.final.multistep import History
from pliant.solvers.final.newton import StepFailure, solve_step
from pliant.solvers.final.potential import Motion, Potential
from pliant.solvers.final.schedule import MOST_HALVINGS, ROUNDING, Schedule
from pliant.solvers.final.step_control import judge
from pliant.solvers.final.terms.dirichlet import Dirichlet
from pliant.solvers.step_record import StepRecord

_MOST_SETTLING, _KEPT_SPEED = 240, 0.8  # In frames, and the share that each hands to the next.
_CATCHING_UP = 0.1  # The share of a driven body's lag that one substep makes up.


def advance_frame(
    island: Island,
    motion: Motion,
    targets: Callable[[float], Array],
    frame: int,
    records: list[StepRecord],
) -> Motion:
    """`targets` gives where animation wants the nodes at a share of the frame."""
    if not island.scene.quasistatic:
        if island.linkage:
            motion = motion._replace(history=island.linkage.resumed(motion.history))
        return _substeps(island, motion, targets, frame, records, still=False)
    with contextlib.suppress(SolveError):
        return _substeps(island, motion, targets, frame, records, still=True)

    # Shorter steps bring a distant balance no nearer, so the bodies first fall toward it.
    for count in range(_MOST_SETTLING):
        motion = _substeps(island, motion, targets, frame, records, still=False, arrived=count > 0)
        if (abs(motion.history.v).max(axis=1) <= island.speed_tolerances()).all():
            break
        x, v, h = motion.history.x, motion.history.v, motion.history.lengths[0]
        motion = motion._replace(history=History.begun(x, _KEPT_SPEED * v, 0 * v, h))
    return _substeps(island, motion, targets, frame, records, still=True, arrived=True)


def _substeps(
    island: Island,
    motion: Motion,
    targets: Callable[[float], Array],
    frame: int,
    records: list[StepRecord],
    still: bool,
    arrived: bool = False,
) -> Motion:
    """If `still`, they have no inertia. If `arrived`, the animation stays at the frame's end."""

    def places(share: float) -> Array:
        return targets(max(share, arrived))

    def driven(share: float) -> Array:
        return places(share)[island.driven]

    scene, names = island.scene, [body.body.name for body in island.bodies]
    schedule, pinches = Schedule(scene, island.rate, motion.length), Pinches(island)
    rejected: list[StepRecord] = []
    while step := schedule.next_step():
        (now, end), h = step, (step[1] - step[0]) / island.rate
        record = StepRecord(frame, h, names)
        records.append(record)
        with np.errstate(all="ignore"):  # A trial that overflows is caught as a failed step.
            drive = _drive(island, pinches, motion, driven, now, end)
            island.begin_step(max(end, arrived))
            rigs, shares = (places(now), places(end)), (max(now, arrived), max(end, arrived))
            potential = Potential(island, motion, h, drive, rigs, shares, still)
            x = solve_step(potential, record)
        if isinstance(x, StepFailure):
            if still or not schedule.halve():
                raise _failure(island, motion, x, frame, still)
            motion = _eased(island, motion, is_again=schedule.failures > 1)
        elif after := _concluded(potential, drive, x, schedule, record):
            motion = after
            _note(record, island, motion, driven(end))
        else:
            rejected.append(records.pop())
            continue
        while rejected:
            record.take_on(rejected.pop())
    return motion


def _eased(island: Island, motion: Motion, is_again: bool) -> Motion:
    """Stiffened springs and their forces may be why a step failed, and suit a shorter one less."""
    island.shifts[:] = 0
    island.elasticity.forget_hessians()
    if is_again:  # So may what its past foretells.
        x, v, h = motion.history.x, motion.history.v, motion.history.lengths[0]
        pairs, history = Multipliers.new(motion.pairs.keys), History.begun(x, v, 0 * v, h)
        motion = motion._replace(pairs=pairs, history=history)
    return motion._replace(boost=np.maximum(1, motion.boost / 30))


def _concluded(
    potential: Potential, drive: Dirichlet, x: Array, schedule: Schedule, record: StepRecord
) -> Motion | None:
    """After a step that ends at `x`, unless it is to be taken again in shorter ones."""
    island, motion, contacts = potential.island, potential.motion, potential.contacts
    length, is_rejected = 2 * record.length, False
    if potential.still:
        history, rebounds = History.begun(x, 0 * x, 0 * x, record.length), motion.rebounds
        surplus = 0.0
    else:
        outcome = accept(potential, x, record)
        if schedule.is_chosen:
            given = potential.prediction, outcome, contacts.holding, record.newton_iterations
            length, is_rejected = judge(island, *given)
        if is_rejected:
            schedule.shorten(length)
            return None
        history, surplus = guarded(potential, outcome, motion.surplus)
        rebounds = outcome.rebounds
    schedule.advance(length)
    island.elasticity.evolve(x)
    if potential.constraints:
        island.constraint_forces = potential.constraints.forces(x)
    island.force_records.append(ForceRecord(potential, x, history.v))
    if potential.joints:
        potential.joints.conclude(history.v)
    pace = potential.motors.pace if potential.motors else motion.pace
    lasting = contacts.lasting(), rebounds, contacts.boost, drive.dents(x)
    return Motion(history, length, *lasting, surplus, pace)


def _note(record: StepRecord, island: Island, motion: Motion, targets: Array) -> None:
    record.solved, record.contacts = True, int(np.count_nonzero(motion.pairs.push))
    lags = norms(motion.history.x[island.driven] - targets)
    is_behind, is_dent = lags > island.gap, motion.dented[island.driven]
    record.yielded, record.dented = (
        [record.bodies[own] for own in np.unique(island.owner[island.driven][is_behind & which])]
        for which in (~is_dent, is_dent)
    )


def _drive(
    island: Island,
    pinches: Pinches,
    motion: Motion,
    targets: Callable[[float], Array],
    now: float,
    end: float,
) -> Dirichlet:
    """For a step between these shares of the frame.

    What has fallen behind is asked to make up only a little at a time, so that a shorter step is
    also an easier one.
    """
    substeps = island.scene.final_substeps
    whole = math.ceil(end * substeps - ROUNDING)
    moves = targets(whole / substeps) - targets((whole - 1) / substeps)
    travel = norms(moves).max(initial=0)
    lag = targets(now) - motion.history.x[island.driven]
    behind = norms(lag).max(initial=0) + 1e-300
    made_up = (end - now) * substeps * max(island.gap, _CATCHING_UP * behind) / behind
    forgiven = max(0, 1 - made_up) * lag
    least_volume = island.least_volume(motion.history.x) if island.driven.any() else 1.0
    return Dirichlet(island, targets(end), forgiven, travel, pinches, motion.dented, least_volume)


def _failure(
    island: Island, motion: Motion, failure: StepFailure, frame: int, still: bool
) -> SolveError:
    """Also names the animated bodies that were pressing on those in trouble."""
    sides = island.surface.body[corners_of(island.surface, motion.pairs.keys)[:, [0, 3]]]
    touching = sides[np.isin(sides, failure.bodies).any(axis=1)]
    bodies = [*failure.bodies, *np.intersect1d(touching, island.owner[island.driven])]
    labels = dict.fromkeys("the ground" if i < 0 else island.bodies[i].body.label for i in bodies)
    where = f"The trouble is with {' and '.join(labels)} near {place_name(failure.place)}."
    if still:
        return SolveError(
            f"Final found no balance of forces on frame {frame}. {where} Support it so that it "
            "cannot fall or slide for ever, allow more iterations, or turn quasistatic off."
        )
    return SolveError(
        f"Final could not solve frame {frame}, even in steps {2**MOST_HALVINGS} times shorter. "
        f"{where} Ease the motion there, raise substeps or contact_distance, or allow more "
        "iterations."
    )
