"""A frame of a bake as the start of a scene."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from pliant.errors import InputError, about
from pliant.model.inputs import seconds_to
from pliant.model.start_taking import (
    check_whole,
    is_simulated,
    state_of,
    velocities_on,
    with_states,
)
from pliant.scene.scene import Scene

if TYPE_CHECKING:
    from pliant.bakes.reading import Bake


def scene_from(bake: Bake, scene: Scene, frame: int) -> Scene:
    """Bodies are matched by name. Velocities come from the frames around."""
    if not isinstance(scene, Scene):
        raise InputError("as_start needs a pliant.Scene, and then a frame of the bake.")
    states = {}
    for body in scene.bodies:
        if body.name not in bake.bodies or not is_simulated(body, frame):
            continue
        nodes = partial(bake.nodes, body.name)
        with about(body.label, body.name):
            check_whole(bake.torn(body.name, frame) & body.can_tear)
            vertices, count = bake.embedding(body.name), len(body.mesh.vertices)
        velocities = velocities_on(frame, bake.frames, nodes, partial(seconds_to, scene))
        vertices = vertices[:count] if body.can_tear else vertices
        states[body.name] = state_of(body.kind, vertices, nodes(frame), velocities)
    return with_states(scene, frame, states)
