"""The drive of a rigid body, as both solvers apply it.

It is a damped spring whose force levels off. For a lag `d` behind the target, with
`u = d + RETURN * d'`, it pulls with `force * u / sqrt(slack² + |u|²)`. One such spring acts on the
centre. Another acts on what is left of the lag, as a root mean square over the body's mass.

Besides that, it bears the body's weight and gives it each change of its target's speed. So the
spring has nothing to do until something is in the way.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pliant.compute.algebra import Scalar

RETURN = 0.05  # Seconds. A body that is set free glides back to its target, and does not snap.
_SLACK = 0.01  # Of the root of the cross-section.


class Motor(NamedTuple):
    force: float  # N
    turning: float  # N, at the radius of gyration.
    slack: float  # m: the lag at which either pulls with 71% of that.

    @staticmethod
    def of(section: float, values: Mapping[str, Any]) -> "Motor":
        strengths = values["drive_strength"], values["turn_strength"]
        return Motor(section * strengths[0], section * strengths[1], _SLACK * section**0.5)

    def stepped(self, h: float) -> tuple[float, float]:
        """An implicit step pulls toward this share of its first lag, and has this slack."""
        kept = RETURN / (RETURN + h)
        return kept, (1 - kept) * self.slack


def given_share(lack: Scalar, change: Scalar) -> Scalar:
    """How much of a change in its target's velocity a body gets: no more than it lacks.

    Both are inner products with that change. A finger that has stopped on an object is then not
    jerked back when its target stops too.
    """
    return np.minimum(np.maximum(lack / (change + 1e-300), 0.0), 1.0)
