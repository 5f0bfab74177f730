"""Spreads the load on a mechanism's links over their contacts, as their elasticity would.

Between rigid things, statics cannot say which of several contacts bears a load. The multipliers
would pass all of it to whichever is a micron closer, and a block in a hand's grip would then hang
from one corner and roll. So each gives way a little, by its share of what they all bear.
"""

import numpy as np

from pliant.solvers.final.contact.augmented_lagrangian import Penalties
from pliant.solvers.final.contact.linearisation import Planes
from pliant.solvers.final.island import Island

_GIVE = 0.05  # Of the resting gap, under the whole load.


def share_loads(island: Island, planes: Planes, springs: Penalties) -> None:
    """Puts a compliance in series with their springs, which at most doubles those springs' own."""
    sides = island.surface.body[planes.corners[:, [0, 3]]]
    is_hard = (island.is_rigid | ~island.is_movable)[sides].all(axis=1)
    own = is_hard & (island.is_jointed & island.is_rigid)[sides].any(axis=1)
    if total := springs.push[own].sum():
        stiffness = springs.stiffness[own]
        compliance = np.minimum(_GIVE * planes.resting[own] / total, 1 / stiffness)
        springs.target[own] -= compliance * springs.push[own]
        springs.stiffness[own] = stiffness / (1 + stiffness * compliance)
