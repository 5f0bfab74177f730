"""Eases cloth into its rest shape, where it starts far from that.

A real fabric would snap back within a millisecond, and wad itself up. So it starts as soft as lets
it creep there, and stiffens as it arrives.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pliant.materials.energy import Settings
from pliant.materials.membrane import MEMBRANE
from pliant.model.elements import settings_in
from pliant.model.fitting import scaled
from pliant.model.inputs import Inputs
from pliant.model.model import BodyModel, Model
from pliant.model.simulation_mesh import SimulationMesh
from pliant.scene.body import Kind

_FAR, _OF_THE_FACES = 1.1, 0.97  # A ratio of lengths, and the quantile that is held against it.
_SECONDS, _DAMPING = 0.75, 25.0
_FIRST_SWING = 8.0  # rad/s: of the whole cloth, as it starts.


class _Start(NamedTuple):
    ratio: float  # To its rest length, and so below 1 if it is squeezed.
    stiffness: float  # N/m.


class Prestretch:
    def __init__(self, model: Model) -> None:
        self._scene, self._starts = model.scene, dict[int, _Start]()
        for index, body in enumerate(model.bodies):
            is_eased = body.body.kind is Kind.CLOTH and not body.body.fixed
            is_eased &= not body.body.has_start_state
            if is_eased and not model.scene.quasistatic and (start := _start_of(model, body)):
                self._starts[index] = start

    @property
    def messages(self) -> list[str]:
        """Of the cloths whose own pattern is the cause."""
        return [
            f"{body.name} starts {'stretched' if ratio > 1 else 'squeezed'} to {ratio:.3g} times "
            "its rest length, and is eased into its rest shape. If that is not meant, check "
            + ("its rest shape's size" if len(body.rest_vertices) else "the proportions of its UVs")
            for index, (ratio, _) in self._starts.items()
            for body in [self._scene.bodies[index]]
            if len(body.rest_vertices) or body.rest_shape == "uv"
        ]

    def eased(self, inputs: Inputs) -> Inputs:
        if not self._starts or (left := 1 - inputs.seconds / _SECONDS) <= 0:
            return inputs
        bodies = list(inputs.bodies)
        for index, start in self._starts.items():
            settings = settings_in(self._scene.bodies[index], bodies[index])
            bodies[index] = {**bodies[index], **_easing(settings, start, left)}
        return replace(inputs, bodies=bodies)


def _start_of(model: Model, body: BodyModel) -> _Start | None:
    x = model.positions[body.nodes]
    logarithms = np.log(SimulationMesh.of(model, body).strain(x))
    ratio = np.exp(logarithms[np.argsort(abs(logarithms))[int(_OF_THE_FACES * len(logarithms))]])
    wave = 2 / np.pi * _FIRST_SWING * np.ptp(x, axis=0).max()
    start = _Start(float(ratio), float(body.density * body.body.thickness * wave * wave))
    return start if max(ratio, 1 / ratio) > _FAR else None


def _easing(settings: Settings, start: _Start, left: float) -> dict[str, Any]:
    share = min(start.stiffness / MEMBRANE.moduli(settings)[0], 1.0) ** left
    limit = settings["stretch_limit"]
    return scaled(settings, share) | {
        "stretch_stiffening": settings["stretch_stiffening"] * (1 - left) ** 4,
        "stretch_limit": limit and limit + 2 * left * max(start.ratio - 1, 0),
        "damping": settings["damping"] + _DAMPING * min(3 * left, 1),
    }
