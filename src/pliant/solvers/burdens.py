"""The damping that a solid gives to the heavier bodies that lie on it.

`damping` is a rate for a body's own mass, so a light cushion would leave a stone on it bouncing.
The solid therefore also acts as a dashpot, which slows its burden's swing at that rate.
"""

import itertools
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.geometry.boxes import overlapping
from pliant.geometry.embedding import Embedding
from pliant.model.inputs import Inputs
from pliant.model.model import BodyModel, Model
from pliant.scene.body import Kind

_OUTWEIGHED = 1.2
_MOST_RATIO = 0.15  # Of critical damping. Foam and flesh are about that lossy, and no syrup.
_RAISED = 0.05  # Of a solid's size: a body whose foot is no higher than its own stands beside it.
_DIRECTIONS = np.array([*itertools.product((-1, 0, 1), repeat=3)], np.float64)
# Squashed at a speed v, a solid's own motion about its centre has a mean square of v² over this.
_SQUASHING = 12.0


class Dashpot(NamedTuple):
    """One dashpot, in two forms."""

    rate: float  # 1/s: as more `damping`.
    retardation: float  # s: as a viscosity, over the stiffness.


def _outline(body: BodyModel, positions: Array) -> Embedding:
    """Its outermost vertices, on the model's nodes."""
    vertices = body.embedding.apply(positions[body.nodes])
    own = body.embedding[(vertices @ _DIRECTIONS.T).argmax(axis=0)]
    return Embedding(own.nodes + body.nodes.start, own.weights)


class Burdens:
    def __init__(self, model: Model, enabled: Array) -> None:
        """`enabled` says which two bodies may touch."""
        kinds = np.array([body.body.kind for body in model.bodies], object)
        masses = np.array([model.masses[body.nodes].sum() for body in model.bodies])
        is_loose = np.array(
            [not (model.pins[b.nodes].any() or b.body.has_target) for b in model.bodies]
        )
        is_solid = (kinds == Kind.SOLID) & [not body.body.fixed for body in model.bodies]
        may_bear = is_solid[:, None] & is_loose & (is_solid | (kinds == Kind.RIGID))
        may_bear &= enabled[:-1, :-1] & (masses > _OUTWEIGHED * masses[:, None])
        self._bodies = own = np.flatnonzero(may_bear.any(axis=0) | may_bear.any(axis=1))
        self._may_bear, self._masses = may_bear[np.ix_(own, own)], masses[own]
        self._sizes = np.cbrt(self._masses / [model.bodies[index].density for index in own])
        self._gaps, self._fps = model.gaps[own], model.scene.fps
        if len(own):
            outlines = [_outline(model.bodies[index], model.positions) for index in own]
            self._outlines = Embedding.joined(*outlines)

    def dashpots(self, inputs: Inputs, positions: Array, speeds: Array) -> dict[int, Dashpot]:
        """By solid, for a frame that starts from these positions and speeds of the bodies."""
        down = np.array(inputs.scene["gravity"], np.float64)
        if not (len(self._bodies) and down.any()):
            return {}
        points = self._outlines.apply(positions).reshape(len(self._bodies), -1, 3)
        reach = (speeds[self._bodies] / self._fps + 2 * self._gaps)[:, None]
        boxes = np.stack([points.min(axis=1) - reach, points.max(axis=1) + reach], axis=1)
        heights = points @ (-down / np.linalg.norm(down))
        feet, middles = heights.min(axis=1), heights.mean(axis=1)
        is_above = (feet > (feet + _RAISED * self._sizes)[:, None]) & (middles > middles[:, None])
        bears = self._may_bear & is_above & overlapping(boxes)
        depths = np.maximum(np.ptp(heights, axis=1), _RAISED * self._sizes)
        sections, found = self._sizes**3 / depths, {}
        for own in np.flatnonzero(bears.any(axis=1)):
            values, mass = inputs.bodies[self._bodies[own]], self._masses[own]
            # What swings is the column under the burden, which the rest of the solid also holds up.
            area = min(sections[bears[own]].sum(), sections[own])
            stiffness = values["young"] * min(
                area / depths[own] + np.sqrt(area), sections[own] / depths[own]
            )
            burden = self._masses[bears[own]].sum() - _OUTWEIGHED * mass
            most = 2 * _MOST_RATIO * np.sqrt(stiffness * burden)
            if dashpot := min(values["damping"] * burden, most):
                rate = _SQUASHING * dashpot / mass * sections[own] / area
                found[int(self._bodies[own])] = Dashpot(rate, dashpot / stiffness)
        return found
