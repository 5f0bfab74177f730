"""What material remembers in either solver: its waves, its tears, its knots and its shrinking."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.materials.failure import Failure, Tears
from pliant.materials.wave import WAVE_FIELDS, Clock, wave_of
from pliant.model.fibres import lay_fibres
from pliant.model.inputs import Inputs
from pliant.model.model import Model
from pliant.scene.body import Body, FibreLayout, Kind
from pliant.scene.keys import value_at
from pliant.scene.scene import Scene
from pliant.solvers.knots import Knots

_RELAXED = [0.0] * WAVE_FIELDS
_SHRINKING = 1.0  # The most that `shrink` changes in a second. Stiff cloth would snap otherwise.


def pitch_of(body: Body, values: Mapping[str, Any]) -> tuple[float, float]:
    """The cosine and the sine of the fibres' lean."""
    degrees = values["fibre_pitch"] if body.fibre_layout is FibreLayout.HELICAL else 45
    return math.cos(math.radians(degrees)), math.sin(math.radians(degrees))


def already_shrunk(scene: Scene, frame: int) -> dict[str, Array]:
    """The memory with which cloth that has a start state does not shrink all over again."""
    shrinks = [value_at(body.shrink, frame) * body.has_start_state for body in scene.bodies]
    return {"tissue/shrinks": np.array(shrinks, np.float64)}


class MaterialState:
    """Its tables are by body. Only `end_frame` changes what it remembers."""

    tears: dict[int, Tears]
    waves: dict[int, tuple[list[float], list[float]]]  # At the start and the end of the frame.
    shrinking: dict[int, tuple[float, float]]  # Likewise, for the cloths in which it changes.
    _shrinks: Array
    _muscles: dict[int, tuple[Clock, list[float]]]

    def __init__(self, model: Model) -> None:
        self._model, bodies = model, list(enumerate(model.bodies))
        self.fibres = {
            i: lay_fibres(b.at_start, b.discrete) for i, b in bodies if b.body.has_fibres
        }
        self._failures = {
            i: Failure(b.discrete.rest_shape, b.discrete.embedding, b.body.fail_stretch)
            for i, b in bodies
            if b.body.can_fail and not b.body.can_tear
        }
        self._knots = Knots(model)
        self.recall({}, model.scene.frame_start)

    def begin_frame(self, inputs: Inputs, positions: Array, frame: int) -> Inputs:
        """Returns the inputs by which to step on from these positions."""
        self._next, seconds = {}, inputs.pace / self._model.scene.fps
        for index, (clock, wave) in self._muscles.items():
            clock = clock.after(inputs.bodies[index], seconds)
            self._next[index] = clock, wave_of(inputs.bodies[index], clock)
            self.waves[index] = wave, self._next[index][1]
        return self._knots.loosened(self._eased(inputs), positions, frame)

    def _eased(self, inputs: Inputs) -> Inputs:
        scene, bodies, self.shrinking = self._model.scene, list(inputs.bodies), {}
        most = math.inf if scene.quasistatic else _SHRINKING * inputs.pace / scene.fps
        for index, before in enumerate(self._shrinks.tolist()):
            if (wanted := bodies[index]["shrink"]) != before and scene.bodies[
                index
            ].kind is Kind.CLOTH:
                after = min(max(wanted, before - most), before + most)
                self.shrinking[index] = before, after
                bodies[index] = {**bodies[index], "shrink": after}
        return replace(inputs, bodies=bodies) if self.shrinking else inputs

    def within_frame(
        self, index: int, values: Mapping[str, Any], share: float
    ) -> Mapping[str, Any]:
        """A body's inputs after this share of the frame."""
        before, after = self.shrinking.get(index, (values["shrink"],) * 2)
        return {**values, "shrink": after + (1 - share) * (before - after)}

    def end_frame(self, positions: Array, frame: int) -> None:
        self._muscles = self._next
        for index, (_, after) in self.shrinking.items():
            self._shrinks[index] = after
        self._knots.end_frame()
        for index, failure in self._failures.items():
            x = positions[self._model.bodies[index].nodes]
            self.tears[index] = failure.after(self.tears[index], x, frame)

    def fibred(self, index: int) -> Array:
        """By site, whether it still has its fibre."""
        sites = self.fibres[index].sites
        torn = self.tears[index].frames < np.inf if index in self.tears else 0 * sites
        return np.bincount(sites, torn) == 0

    def torn_frames(self, index: int) -> Array:
        if index not in self.tears:
            return np.full(len(self._model.bodies[index].embedding), np.inf)
        return self._failures[index].vertex_frames(self.tears[index])

    def memory(self) -> dict[str, Array]:
        waves = {f"tissue/{i}/wave": np.concatenate(own) for i, own in self._muscles.items()}
        tears = {f"tissue/{i}/tears": np.array(own) for i, own in self.tears.items()}
        shrinks = {"tissue/shrinks": self._shrinks.copy()} if self._shrinks.any() else {}
        return waves | tears | shrinks | self._knots.memory()

    def recall(self, memory: Mapping[str, Array], frame: int) -> None:
        """What does not fit this model is left out. An edited pose stays as torn as it was."""
        self.tears, self.waves, self._muscles = {}, {}, {}
        self._knots.recall(memory)
        self._shrinks, self.shrinking = np.zeros(len(self._model.bodies)), {}
        if np.shape(memory.get("tissue/shrinks", ())) == self._shrinks.shape:
            self._shrinks[:] = memory["tissue/shrinks"]
        for index in self._failures:
            fresh = Tears.none(len(self._model.bodies[index].discrete.tets))
            kept = np.array(memory.get(f"tissue/{index}/tears", ()), np.float64)
            self.tears[index] = Tears(*kept) if kept.shape == np.shape(fresh) else fresh
        for index in self.fibres:
            wave = [*map(float, memory.get(f"tissue/{index}/wave", ()))]
            known = len(wave) == 2 + WAVE_FIELDS
            self._muscles[index] = (Clock(*wave[:2]), wave[2:]) if known else self._at(index, frame)

    def _at(self, index: int, frame: int) -> tuple[Clock, list[float]]:
        """By the scene's own keys. A muscle is relaxed on the start frame."""
        scene, clock, wave = self._model.scene, Clock(), _RELAXED
        for each in range(scene.frame_start + 1, frame + 1):
            values = {
                k: value_at(v, each) for k, v in vars(scene.bodies[index]).items() if k != "deform"
            }
            clock = clock.after(values, value_at(scene.time_scale, each) / scene.fps)
            wave = wave_of(values, clock)
        return clock, wave
