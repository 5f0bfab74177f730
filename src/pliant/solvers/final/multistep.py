"""Park's three-step method (1975), the mean of BDF2 and BDF3, for steps of any lengths.

It is of second order and smothers what is too stiff to resolve, as BDF2 does. But a swing of
`theta` radians a step loses `theta^6 / 12` of itself in each, where BDF2 takes `theta^4 / 4` and
backward Euler `theta^2 / 2`.

The past is kept as two parabolas in time, through the last three positions and the last three
velocities. A step is then a backward Euler step from a point on them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array

_STEADY_GROWTH = 1.6  # The method is BDF2 for a step that is longer than the last by more.


class History(NamedTuple):
    x: Array
    slope: Array  # The first and second derivatives of the positions' parabola.
    curvature: Array
    v: Array
    acceleration: Array  # Those of the velocities'.
    jerk: Array
    lengths: tuple[float, float]  # Of the last step and of the one before.

    @staticmethod
    def begun(x: Array, v: Array, acceleration: Array, h: float) -> History:
        return History(x, v, acceleration, v, acceleration, np.zeros_like(x), (h, h))

    def kicked(self, change: Array) -> History:
        """After an impulse, as if it had always had this much more velocity."""
        return self._replace(slope=self.slope + change, v=self.v + change)

    def unloaded(self, acceleration: Array) -> History:
        """As if it had made its last move with this much less acceleration."""
        bent = self._replace(
            curvature=self.curvature - acceleration, acceleration=self.acceleration - acceleration
        )
        return bent.kicked(-0.5 * self.lengths[0] * acceleration)

    def stopped(self, nodes: Array, ways: Array, approaches: Array) -> History:
        """With nodes at rest against limits that they `approach`, along ways of unit length.

        A shorter way stops its node by the square of its length.
        """
        fields = {}
        for name in ("slope", "v", "curvature", "acceleration", "jerk"):
            fields[name] = own = getattr(self, name).copy()
            gone = own[nodes] - (self.v[nodes] - approaches) * (name in ("slope", "v"))
            own[nodes] -= np.einsum("nx,nx->n", gone, ways)[:, None] * ways
        return self._replace(**fields)


class Prediction:
    """The parabolas, carried on for a step of length `h`."""

    def __init__(self, history: History, h: float) -> None:
        self.history, self.h = history, h
        last, before = history.lengths
        self._slope = history.slope + h * history.curvature
        self._acceleration = history.acceleration + h * history.jerk
        self.x = history.x + 0.5 * h * (history.slope + self._slope)
        self._v = history.v + 0.5 * h * (history.acceleration + self._acceleration)
        # What a miss of the prediction adds to a parabola's slope, and to the method's own.
        self._gain = 1 / h + 1 / (h + last)
        third = 0.5 * (h <= _STEADY_GROWTH * last) / (h + last + before)
        self.span = 1 / (self._gain + third)

    def euler_start(self) -> tuple[Array, Array]:
        """The positions and velocities from which backward Euler goes on for `span`."""
        return self.x - self.span * self._slope, self._v - self.span * self._acceleration

    @property
    def unforced_miss(self) -> Array:
        """How far the step would miss `x` if every acceleration were as predicted."""
        return self.span * (self._v - self._slope)

    def acceleration_to(self, x: Array) -> Array:
        """Under which the step ends there."""
        return self._acceleration + (x - self.x - self.unforced_miss) / self.span**2

    def corrected(self, x: Array, impact: Array) -> History:
        """`impact` is the part of the miss that an impulse made. It has no past and no future."""
        miss, (last, _) = x - self.x - impact, self.history.lengths
        v, bend = self._slope + miss / self.span, 2 / (self.h * (self.h + last))
        change = v - self._v
        return History(
            x,
            self._slope + self._gain * miss,
            self.history.curvature + bend * miss,
            v,
            self._acceleration + self._gain * change,
            self.history.jerk + bend * change,
            (self.h, last),
        ).kicked(impact / self.h)
