"""What changes a model's make-up within a shot: a body's late start, and weights painted anew."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.model.inputs import weights_at
from pliant.model.model import Model
from pliant.scene.scene import Scene

Tables = Mapping[str, Mapping[str, Array]]  # By the name of a body, and then of a setting.


@dataclass(frozen=True, eq=False)
class Cue:
    waiting: frozenset[str]  # The bodies that still keep to their animation.
    weights: Tables

    @staticmethod
    def after(scene: Scene, frame: int, weights: Tables) -> Cue:
        """For the step that starts on this frame. Tables that are the scene's own are left out."""
        late = (b for b in scene.bodies if b.is_posed and b.start_frame is not None and not b.fixed)
        late = (body for body in late if not body.has_start_state)
        changed = {
            body.name: own
            for body in scene.bodies
            if (own := _differing(weights.get(body.name, {}), vars(body)))
        }
        return Cue(
            frozenset(body.name for body in late if frame < (body.start_frame or 0)), changed
        )

    def is_like(self, other: Cue) -> bool:
        return self.waiting == other.waiting and not any(
            _differing(tables, second.weights.get(name, {}))
            for first, second in ((self, other), (other, self))
            for name, tables in first.weights.items()
        )

    def scene_of(self, scene: Scene) -> Scene:
        return replace(scene, bodies=[self._changed(body) for body in scene.bodies])

    def model_of(self, model: Model) -> Model:
        """Its nodes are the same. A body that waits is fixed, but for its animation."""
        if not (self.waiting or self.weights):
            return model
        bodies = tuple(replace(own, body=self._changed(own.body)) for own in model.bodies)
        cued = replace(model, scene=self.scene_of(model.scene), bodies=bodies).reformed({})
        modelled = model.as_modelled and self.model_of(model.as_modelled)
        return replace(cued, seams=model.seams, as_modelled=modelled)

    def _changed(self, body: Any) -> Any:
        changes: dict[str, Any] = dict(self.weights.get(body.name, {}))
        if body.name in self.waiting:
            changes["fixed"] = True
        return replace(body, **changes) if changes else body


def as_first_painted(scene: Scene) -> Scene:
    """With each keyed table of weights as it is on the start frame."""
    weights = weights_at(scene, scene.frame_start)
    return Cue(frozenset(), weights).scene_of(scene) if weights else scene


def _differing(tables: Mapping[str, Array], others: Mapping[str, Any]) -> dict[str, Array]:
    return {
        name: own for name, own in tables.items() if not np.array_equal(own, others.get(name, 0))
    }
