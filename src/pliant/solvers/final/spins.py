"""Keeps the spin of a rigid body that touches nothing and turns about its centre, as a flywheel.

Its nodes go round in circles, which the integrator damps as it does any swing. So its spin is
scaled to the energy that it had and the work that was done on it.
"""

import numpy as np

from pliant.arrays import Array, norms
from pliant.solvers.final.multistep import History
from pliant.solvers.final.potential import Potential
from pliant.solvers.final.rigid_update import turns_of

_SPINNING = 0.1  # Radians a step.
_CENTRED = 0.02  # Of its nodes' centripetal acceleration. A centre that has more is swinging.
_STEADY = 0.05  # Of its energy. The torque at a step's end would misjudge more work than this.
_STOPPED = 0.7  # Likewise. One that is left with less has met a limit.


def with_spins_kept(potential: Potential, history: History) -> History:
    island, prediction = potential.island, potential.prediction
    nodes = island.rigid[~np.isin(island.rigid_bodies, potential.contacts.holding.met)]
    if not len(nodes):
        return history
    spins, swings = _spinning(history, nodes)
    if not (own := prediction.h * spins > _SPINNING).any():
        return history
    nodes, spins, swings = nodes[own], spins[own], swings[own]
    earlier_spins, earlier = _spinning(prediction.history, nodes)
    accelerations = prediction.acceleration_to(history.x)[nodes]
    had, has, power = (
        (a * b).sum(axis=(1, 2))
        for a, b in ((earlier, earlier / 2), (swings, swings / 2), (swings, accelerations))
    )
    work = prediction.h * power * (earlier_spins + spins) / (2 * spins)
    pulls, falls = accelerations.mean(axis=1), island.loads.gravity[nodes[:, 0]]
    is_centred = np.minimum(norms(pulls), norms(pulls - falls)) < _CENTRED * spins * np.sqrt(
        has / 2
    )
    is_steady = is_centred & (abs(work) < _STEADY * had) & (has > _STOPPED * had)
    gains = np.sqrt(np.where(is_steady, (had + work) / has, 1)) - 1
    change = np.zeros_like(history.v)
    change[nodes] = gains[:, None, None] * swings
    return history.kicked(change)


def _spinning(history: History, nodes: Array) -> tuple[Array, Array]:
    """By body: its rate of spin, and the velocities that this gives its nodes."""
    arms = history.x[nodes] - history.x[nodes].mean(axis=1, keepdims=True)
    spins = turns_of(arms, history.v[nodes])
    return norms(spins), np.cross(spins[:, None], arms)
