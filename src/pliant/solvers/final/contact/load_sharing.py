"""Spreads the load on a mechanism's links over their contacts, as their elasticity would.

Between rigid things, statics cannot say which of several contacts bears a load. The multipliers
would pass all of it to whichever is a micron closer, and a block in a hand's grip would then hang
from one corner and roll. So each gives way a little, by its share of what they all bear.
"""

import numpy as np

from pliant.arrays import Array
from pliant.solvers.final.contact.linearisation import Planes
from pliant.solvers.final.island import Island

_GIVE = 0.1  # Of the resting gap, under the whole load.


def gives_of(island: Island, planes: Planes, push: Array) -> Array:
    """By pair, in resting gaps for each newton. It is empty if there is no mechanism."""
    if not island.linkage:
        return np.zeros(0)
    sides = island.surface.body[planes.corners[:, [0, 3]]]
    is_hard = island.is_hard[sides].all(axis=1)
    own = is_hard & (island.is_jointed & island.is_rigid)[sides].any(axis=1)
    return np.asarray(own * (_GIVE / total if (total := push[own].sum()) else 0.0))
