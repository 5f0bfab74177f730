"""A hand that pulls on a body while Live runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pliant.errors import InputError, about
from pliant.scene.scene import Scene
from pliant.scene.settings import suggestion
from pliant.scene.values import Indices, Vector


@dataclass(frozen=True)
class Grab:
    """Draws a point of a body toward `target`, in world space, with a limited force.

    The point is the mean of some of the mesh's vertices, by `weights` if they are given.
    """

    body: str
    vertices: Sequence[int]
    target: Sequence[float]
    weights: Sequence[float] | None = None


def checked_grab(grab: Any, scene: Scene) -> Grab:
    """With weights that sum to one."""
    if not isinstance(grab, Grab):
        raise InputError("Inputs.grab must be a pliant.Grab.")
    if scene.exact:
        raise InputError('Only Live can be grabbed. Use solver = "live", or a hook.')
    counts = {body.name: len(body.mesh.vertices) for body in scene.bodies}
    if grab.body not in counts:
        raise InputError(f'There is no "{grab.body}" to grab. {suggestion(str(grab.body), counts)}')
    with about(f'the grab of body "{grab.body}"'):
        try:
            vertices, target = Indices().check(grab.vertices), Vector(1e9).check(grab.target)
            weights = np.array([1] * len(vertices) if grab.weights is None else grab.weights, float)
            sound = weights.shape == vertices.shape and 0 < weights.sum() < np.inf
        except (TypeError, ValueError):
            sound = False
        if not sound or weights.min() < 0 or vertices.max() >= counts[grab.body]:
            raise InputError(
                f"it needs vertices from 0 to {counts[grab.body] - 1}, a target of three numbers, "
                "and either no weights or one of 0 or more for each vertex."
            )
    shares = tuple(weights / weights.sum())
    return replace(grab, vertices=tuple(vertices), target=target, weights=shares)
