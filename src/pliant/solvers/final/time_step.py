"""Takes one island through one frame, retrying a failed step at half the length."""

import contextlib
import math
from collections.abc import Callable

import numpy as np

from pliant.arrays import Array
from pliant.contact.candidates import corners_of
from pliant.errors import SolveError
from pliant.model.overlap import place_name
from pliant.solvers.final.contact.multipliers import Multipliers
from pliant.solvers.final.island import Island
from pliant.solvers.final.newton import StepFailure, solve_step
from pliant.solvers.final.potential import Motion, Potential
from pliant.solvers.final.terms.dirichlet import Dirichlet
from pliant.solvers.step_record import StepRecord

_MOST_HALVINGS = 7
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
        return _substeps(island, motion, targets, frame, records, still=False)
    with contextlib.suppress(SolveError):
        return _substeps(island, motion, targets, frame, records, still=True)

    # Shorter steps bring a distant balance no nearer, so the bodies first fall toward it.
    for count in range(_MOST_SETTLING):
        motion = _substeps(island, motion, targets, frame, records, still=False, arrived=count > 0)
        if (abs(motion.v).max(axis=1) <= island.speed_tolerances()).all():
            break
        motion = motion._replace(v=_KEPT_SPEED * motion.v)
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
    substeps = scene.final_substeps
    pending = [(float(end), 0) for end in range(substeps, 0, -1)]  # Ends in substeps, and halvings.
    while pending:
        end, halvings = pending.pop()
        h = 0.5**halvings / (scene.fps * substeps)
        records.append(record := StepRecord(frame, h, names))
        with np.errstate(all="ignore"):  # A trial that overflows is caught as a failed step.
            drive = _drive(island, motion.x, driven, end, 0.5**halvings, substeps)
            island.elasticity.set_fibres(island.flesh.fibre_moduli(max(end / substeps, arrived)))
            rigs = places((end - 0.5**halvings) / substeps), places(end / substeps)
            potential = Potential(island, motion, h, drive, rigs, still)
            x = solve_step(potential, record)
        if isinstance(x, StepFailure):
            island.shifts[:] = 0
            if still or halvings == _MOST_HALVINGS:
                raise _failure(island, motion, x, frame, still)
            pending += [(end, halvings + 1), (end - 0.5 ** (halvings + 1), halvings + 1)]
            # Stiffened springs and their forces may be what failed, and suit a shorter step less.
            pairs = Multipliers.new(motion.pairs.keys) if halvings else motion.pairs
            motion = motion._replace(pairs=pairs, boost=np.maximum(1, motion.boost / 30))
            continue
        v, contacts = (x - motion.x) / h * (not still), potential.contacts
        acceleration = (v - potential.velocity) / h
        pace = potential.motors.pace if potential.motors else motion.pace
        motion = Motion(x, v, acceleration, contacts.lasting(), contacts.boost, pace)
        island.elasticity.evolve(x)
        if potential.constraints:
            island.constraint_forces = potential.constraints.forces(x)
        record.solved, record.contacts = True, int(np.count_nonzero(motion.pairs.push))
        lag = np.linalg.norm(x[island.driven] - driven(end / substeps), axis=1)
        for owner in np.unique(island.owner[island.driven][lag > scene.contact_distance]):
            record.yielded.append(names[owner])
    return motion


def _drive(
    island: Island,
    x: Array,
    targets: Callable[[float], Array],
    end: float,
    length: float,
    substeps: int,
) -> Dirichlet:
    """For a step of this `length` that ends at `end`, both in substeps.

    What has fallen behind is asked to make up only a little at a time, so that a shorter step is
    also an easier one.
    """
    whole = math.ceil(end)
    moves = targets(whole / substeps) - targets((whole - 1) / substeps)
    travel = np.linalg.norm(moves, axis=1).max(initial=0)
    lag = targets((end - length) / substeps) - x[island.driven]
    behind = np.linalg.norm(lag, axis=1).max(initial=0) + 1e-300
    made_up = length * max(island.scene.contact_distance, _CATCHING_UP * behind) / behind
    return Dirichlet(island, targets(end / substeps) - max(0, 1 - made_up) * lag, travel)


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
        f"Final could not solve frame {frame}, even in steps {2**_MOST_HALVINGS} times shorter. "
        f"{where} Ease the motion there, raise substeps or contact_distance, or allow more "
        "iterations."
    )
