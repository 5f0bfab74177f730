"""The frames before the start frame, in which rigs go from their rest pose into their first."""

from dataclasses import replace

import numpy as np

from pliant.arrays import Array
from pliant.geometry.node_fitting import rigid_motion
from pliant.geometry.rotations import axis_rotation, shortest_turn
from pliant.model.model import is_tailored
from pliant.scene.body import Body
from pliant.scene.keys import Keys, blend_at
from pliant.scene.scene import Scene

_SEWING = 1.25  # Seconds for which seams may take, if that is no more than half of the frames.
_EASING = 0.6  # Of the frames that are left. In the others, everything settles.


def easing(scene: Scene) -> Array:
    """By frame, up to the start frame: how far rigs have left their rest pose."""
    is_sewn = any(is_tailored(scene, body) and not body.can_tear for body in scene.bodies)
    wait = is_sewn * min(_SEWING * scene.fps, scene.pre_roll / 2)
    frames = np.linspace(0, scene.pre_roll, scene.pre_roll + 1)
    shares = np.clip((frames - wait) / (_EASING * (scene.pre_roll - wait)), 0, 1)
    return np.asarray(shares * shares * (3 - 2 * shares))


def rolled_back(scene: Scene) -> Scene:
    """The scene that starts where this one's pre-roll does.

    A start state stands in for the pre-roll. One frame is then left of it, for the rest poses.
    """
    if not scene.pre_roll:
        return scene
    bodies, first = [_eased_in(b, scene) for b in scene.bodies], scene.frame_start - scene.pre_roll
    if any(body.has_start_state for body in bodies):
        bodies = [_cut_short(body, first, scene.frame_start) for body in bodies]
        first = scene.frame_start - 1
    return replace(scene, bodies=bodies, frame_start=first, pre_roll=0)


def _cut_short(body: Body, first: int, start: int) -> Body:
    if not body.deform:
        return body
    ends = [(start - 1, blend_at(body.deform, first)), (start, blend_at(body.deform, start))]
    return replace(body, deform=Keys([*ends, *(key for key in body.deform.keys if key[0] > start)]))


def _eased_in(body: Body, scene: Scene) -> Body:
    """A `deform` that is keyed before the start frame has a way in of its own."""
    if not body.deform or (
        len(body.deform.keys) > 1 and body.deform.keys[0][0] < scene.frame_start
    ):
        return body
    rest, first, shares = (
        body.mesh.vertices,
        blend_at(body.deform, scene.frame_start),
        easing(scene),
    )
    moving = np.flatnonzero(shares < 1)[np.flatnonzero(shares > 0)[0] - 1 :]
    frames = (scene.frame_start - scene.pre_roll + moving).tolist()
    keys = [
        *zip(frames, _between(rest, first, shares[moving]), strict=True),
        (frames[-1] + 1, first),
    ]
    later = (key for key in body.deform.keys if key[0] > frames[-1] + 1)
    return replace(body, deform=Keys([*keys, *later]))


def _between(rest: Array, posed: Array, shares: Array) -> list[Array]:
    """The whole turns along an arc, so a figure that faces about stays whole."""
    start, end, turn = rest.mean(axis=0), posed.mean(axis=0), rigid_motion(rest, posed)[0]
    (axis, angle), change = shortest_turn(np.eye(3), turn), (posed - end) @ turn - (rest - start)
    return [
        (rest - start + share * change) @ axis_rotation(axis, share * angle).T
        + (start + share * (end - start))
        if share
        else rest
        for share in shares
    ]
