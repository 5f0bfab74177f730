"""Lets a tumbling body forget the knocks of its corners.

Each is over within a step. Remembered as a force, it would go on pushing the body in the air.
"""

import numpy as np

from pliant.arrays import norms
from pliant.solvers.final.contact.held_pairs import are_hard, held_sides
from pliant.solvers.final.multistep import History
from pliant.solvers.final.potential import Potential
from pliant.solvers.final.rigid_update import moving_rigidly, torques_of, turns_of

_TUMBLING = 0.1  # Radians a step.
_LASTING = 2.0  # In its weights: the most push that a wheel is taken to bear for good.


def without_knocks(potential: Potential, history: History) -> History:
    island, sides = potential.island, held_sides(potential)
    others = np.concatenate([sides[~are_hard(potential)], island.jointed])
    nodes = island.rigid[np.isin(island.owner[island.rigid[:, 0]], np.setdiff1d(sides, others))]
    if not len(nodes) or potential.constraints:
        return history
    x, v, a = history.x[nodes], history.v[nodes], history.acceleration[nodes]
    arms = x - x.mean(axis=1, keepdims=True)
    spins = turns_of(arms, v)
    own = potential.prediction.h * norms(spins) > _TUMBLING
    if not own.any():
        return history
    torques = torques_of(arms, spins, a)
    pulls = island.loads.at(history.x)[0][nodes].mean(axis=1)
    pushes = a.mean(axis=1) - pulls
    sizes = np.maximum(norms(pushes), norms(torques) * norms(arms[:, 0]) / 2) + 1e-300
    kept = (_LASTING * norms(pulls) / sizes)[:, None]
    own &= kept[:, 0] < 1
    given = nodes, v.mean(axis=1), spins, pulls + kept * pushes, kept * torques
    return moving_rigidly(history, *(each[own] for each in given))
