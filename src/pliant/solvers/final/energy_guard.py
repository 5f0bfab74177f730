"""Takes back any energy that the integrator has made, beyond all that could have been supplied.

A multistep method can gain where a force sets in within a step, as when a rope snaps taut.
"""

from functools import partial

import numpy as np

from pliant.arrays import Array, inner, norms
from pliant.solvers.final.impacts import Outcome
from pliant.solvers.final.island import Island
from pliant.solvers.final.multistep import History
from pliant.solvers.final.potential import Potential

# Of the kinetic and elastic energy. A swing's energy wavers from step to step, so a little of what
# has been lost may come back.
_CREDIT = 0.01
_BYSTANDING = 0.01  # Of the greatest change in any body's velocity, gravity apart.
_GENEROUS = 3.0  # On the work of rigs, glue, gas and wind, known only at the end of a step.


def guarded(potential: Potential, outcome: Outcome, surplus: float) -> tuple[History, float]:
    """The history, and the energy that is still to be taken back, given that before the step."""
    after = outcome.history
    by_joints = _work_of_joints(potential)
    if by_joints == np.inf:
        return after, 0.0
    island, before = potential.island, potential.prediction.history
    # Both are under this step's materials, so the work of a muscle is already in the earlier one.
    stored = [
        island.kinetic_energy(each.v) + island.elasticity.value(each.x) for each in (after, before)
    ]
    work = inner(potential.weight, after.x - before.x)
    work += by_joints + _work_of_rims(potential, after.x)
    supplied = _GENEROUS * potential.gross_work(after.x) + outcome.jolt
    surplus += stored[0] - stored[1] - work - supplied
    if not len(outcome.rebounds.keys):  # What a bounce has taken, it gives back in the next step.
        surplus = max(surplus, -_CREDIT * stored[0] - supplied)
    if surplus <= 0:
        return after, surplus
    # Momentum is kept for as long as there is a wobble to take it from, then a spin, and then
    # motion of one body against another.
    is_engaged = _engaged(potential, after)
    for kept in (
        _rigid_motion,
        _travel,
        partial(_common_travel, is_engaged),
        partial(_flight, is_engaged),
    ):
        spare = (after.v - kept(island, after)) * island.free[:, None]
        energy = island.kinetic_energy(spare)
        taken = min(surplus, energy)
        if taken > 0:
            after = after.kicked((np.sqrt(1 - taken / energy) - 1) * spare)
        if (surplus := surplus - taken) <= 0:
            break
    return after, surplus


def _work_of_joints(potential: Potential) -> float:
    """Infinite for a mechanism that touches nothing. It makes none, and must keep its swing."""
    if not potential.joints:
        return 0.0
    touches = len(potential.motion.pairs.keys) or len(potential.contacts.holding.met)
    return potential.joints.most_work() if touches else np.inf


def _work_of_rims(potential: Potential, x: Array) -> float:
    """In raising a wheel that started on a facet onto its true rim."""
    island, contacts, planes = potential.island, potential.contacts, potential.contacts.planes
    if contacts.embedding is island.embedding:
        return 0.0
    pushes = contacts.pairs.push * island.rims.sagittas[island.surface.body[planes.corners]].any(1)
    first, last = (planes.gaps(contacts.points(at)) for at in (potential.prediction.history.x, x))
    # No more than a weight is raised. The rest is a blow, or a wedge.
    pushes *= min(norms(potential.weight).sum() / (pushes.sum() + 1e-30), 1)
    return inner(pushes, (np.minimum(last, planes.resting) - first).clip(0))


def _rigid_motion(island: Island, history: History) -> Array:
    return island.damper.rigid_velocities(history.x, history.v)


def _travel(island: Island, history: History) -> Array:
    means = np.add.reduceat(island.mass_shares[:, None] * history.v, island.firsts)
    return np.asarray(means[island.owner])


def _engaged(potential: Potential, after: History) -> Array:
    """By node, whether its body has been pushed in the step. One that flies on made no energy."""
    island, prediction = potential.island, potential.prediction
    masses = (island.masses * island.free)[:, None]
    impulses = masses * (after.v - prediction.history.v) - prediction.h * potential.weight
    kicks = norms(np.add.reduceat(impulses * island.free[:, None], island.firsts))
    kicks /= island.body_masses + 1e-300
    return np.asarray(kicks >= _BYSTANDING * kicks.max())[island.owner, None]


def _common_travel(is_engaged: Array, island: Island, history: History) -> Array:
    masses = (island.masses * island.free)[:, None] * is_engaged
    common = (masses * history.v).sum(axis=0) / (masses.sum() + 1e-300)
    return np.where(is_engaged, common, history.v)


def _flight(is_engaged: Array, _island: Island, history: History) -> Array:
    return np.where(is_engaged, 0.0, history.v)
