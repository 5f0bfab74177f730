"""Takes one world through one frame, retrying a failed step at half the length."""

from collections.abc import Callable

import numpy as np

from pliant.arrays import Array
from pliant.errors import SolveError
from pliant.scene.scene import FINAL_SUBSTEPS
from pliant.solvers.final.admission import place_name
from pliant.solvers.final.newton import Trouble, solve_step
from pliant.solvers.final.potential import Motion, Potential
from pliant.solvers.final.world import World
from pliant.solvers.record import StepRecord

_MOST_HALVINGS = 7


def advance_frame(
    world: World,
    motion: Motion,
    targets: Callable[[float], Array],
    frame: int,
    records: list[StepRecord],
) -> Motion:
    """`targets` gives the driven nodes' places at a share of the frame."""
    scene, names = world.scene, [body.body.name for body in world.bodies]
    substeps = scene.substeps or FINAL_SUBSTEPS
    pending = [(float(end), 0) for end in range(substeps, 0, -1)]  # Ends in substeps, and halvings.
    while pending:
        end, halvings = pending.pop()
        h = 0.5**halvings / (scene.fps * substeps)
        records.append(record := StepRecord(frame, h, names))
        with np.errstate(all="ignore"):  # A trial that overflows is caught as a failed step.
            potential = Potential(world, motion, h, targets(end / substeps))
            x = solve_step(potential, record)
        if isinstance(x, Trouble):
            if halvings == _MOST_HALVINGS:
                raise _failure(world, x, frame)
            pending += [(end, halvings + 1), (end - 0.5 ** (halvings + 1), halvings + 1)]
            world.shifts[:] = 0
            continue
        v, contacts = (x - motion.x) / h * (not scene.quasistatic), potential.contacts
        motion = Motion(x, v, (v - potential.velocity) / h, contacts.lasting(), contacts.boost)
        record.solved, record.contacts = True, int(np.count_nonzero(motion.pairs.push))
        lag = np.linalg.norm(x[world.driven] - potential.targets, axis=1)
        for owner in np.unique(world.owner[world.driven][lag > scene.contact_distance]):
            record.yielded.append(names[owner])
    return motion


def _failure(world: World, trouble: Trouble, frame: int) -> SolveError:
    labels = dict.fromkeys(
        "the ground" if i < 0 else world.bodies[i].body.label for i in trouble.bodies
    )
    return SolveError(
        f"Final could not solve frame {frame}, even in steps {2**_MOST_HALVINGS} times shorter. "
        f"The trouble is with {' and '.join(labels)} near {place_name(trouble.place)}. Ease the "
        "motion there, raise substeps or contact_distance, or allow more iterations."
    )
