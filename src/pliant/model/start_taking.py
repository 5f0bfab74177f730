"""Takes a start state from a frame that has been simulated."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.geometry.embedding import Embedding
from pliant.scene.body import Body, Kind
from pliant.scene.scene import Scene
from pliant.scene.start_state import StartState


def is_simulated(body: Body, frame: int) -> bool:
    """Whether forces have had a say in where it is on this frame."""
    is_waiting = body.start_frame is not None and frame < body.start_frame
    is_free = body.kind is not Kind.COLLIDER and not body.fixed
    return body.has_start_state or (is_free and not is_waiting)


def check_whole(is_torn: Array) -> None:
    if is_torn.any():
        raise InputError(
            "it has torn, and a start state holds no tears. Take it on a frame before they begin."
        )


def state_of(kind: Kind, vertices: Embedding, nodes: Array, velocities: Array) -> StartState:
    has_ghosts = kind is Kind.ROD and len(np.unique(vertices.nodes)) < len(nodes)
    own = np.hstack([nodes, velocities]) if kind is Kind.SOLID or has_ghosts else np.zeros((0, 6))
    return StartState(vertices.apply(nodes), vertices.apply(velocities), own)


def velocities_on(
    frame: int, frames: range, nodes: Callable[[int], Array], seconds: Callable[[int], float]
) -> Array:
    """The slope of a parabola through three of the `frames`, which is exact in a free fall.

    `seconds` gives the length of the step that ends on a frame.
    """
    first = max(min(frame - 1, frames[-1] - 2), frames[0])
    near = range(first, min(first + 3, frames.stop))
    if len(near) < 2:
        return np.zeros_like(nodes(frame), np.float64)
    times = np.cumsum([0.0, *map(seconds, near[1:])])
    samples = np.array([*map(nodes, near)], np.float64)
    slopes = np.gradient(samples - samples[0], times, axis=0, edge_order=2 if near[2:] else 1)
    return np.asarray(slopes[frame - first])


def with_states(scene: Scene, frame: int, states: Mapping[str, StartState]) -> Scene:
    """They are of this frame. A body that follows its animation takes its own back along that."""
    bodies = [
        states[body.name].given_to(body, frame if body.has_target else scene.frame_start)
        if body.name in states
        else body
        for body in scene.bodies
    ]
    return replace(scene, bodies=bodies)
