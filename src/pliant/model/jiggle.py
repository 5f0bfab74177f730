"""A scene in which each body that jiggles is two: a pad of flesh, and a collider for the rest."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pliant.arrays import Array, matches
from pliant.errors import InputError
from pliant.geometry.measures import signed_volume
from pliant.geometry.pad import Pad
from pliant.model.constraints.grab import Grab
from pliant.model.inputs import Inputs
from pliant.model.pose import Pose
from pliant.scene.body import Body, Kind, Meshing
from pliant.scene.keys import Keys
from pliant.scene.mesh import Mesh
from pliant.scene.scene import Scene
from pliant.scene.start_state import SETTINGS as START_SETTINGS

_CELLS_DEEP, _MOST_CELLS = 3.5, 2000  # Of a pad whose resolution is automatic.
_TABLES = [f"{use}_weights" for use in ("pin", "attach", "distance", "stiffness", "friction")]
_OF_THE_REST = ("scale", "rotation", "location", "friction", "friction_weights",
                "collision_offset", "contact_material")  # fmt: skip


@dataclass(frozen=True, eq=False)
class Jiggle:
    """Pads keep their bodies' places in the `scene`, and the colliders follow all others."""

    scene: Scene
    pads: dict[int, Pad]
    rests: dict[int, int]  # The place of each one's collider, if anything could touch that.

    @staticmethod
    def of(scene: Scene) -> Jiggle:
        bodies, pads, rests = list(scene.bodies), {}, {}
        moving = sum(body.kind is not Kind.COLLIDER and not body.fixed for body in bodies)
        for index, body in enumerate(scene.bodies):
            if body.jiggles and not body.fixed:
                pads[index] = pad = _pad_of(body)
                bodies[index] = _flesh(body, pad)
                if moving > 1:
                    rests[index] = len(bodies)
                    bodies.append(_rest(body, pad, bodies[index].contact_group))
        return Jiggle(replace(scene, bodies=bodies) if pads else scene, pads, rests)

    def inputs(self, given: Inputs) -> Inputs:
        """From those of the scene that it was made of."""
        bodies, poses, grab = list(given.bodies), dict(given.poses), given.grab
        for index, pad in self.pads.items():
            body = self.scene.bodies[index]
            pose = given.poses[body.name]
            poses[body.name] = _mapped(pose, pad.posed)
            if index in self.rests:
                bodies.append(given.bodies[index])
                poses[self.scene.bodies[self.rests[index]].name] = _mapped(pose, pad.hollowed)
            if grab and grab.body == body.name:
                grab = _grab_on(pad, grab)
        return replace(given, bodies=bodies, poses=poses, grab=grab)


def _pad_of(body: Body) -> Pad:
    weights, mesh = body.painted(body.jiggle_weights), body.mesh
    if not weights[mesh.triangles].any():
        raise InputError(
            f"{body.label}: its jiggle_weights are on no face. Paint a part of its surface.",
            body=body.name,
            vertices=np.flatnonzero(weights),
        )
    return Pad(mesh.vertices, mesh.triangles, weights, body.jiggle_depth / _scale(body))


def _scale(body: Body) -> float:
    return float(np.cbrt(abs(np.prod(body.scale))))


def _deformed(body: Body, shape: Callable[[Array], Array]) -> Keys | None:
    return body.deform and Keys((frame, shape(x)) for frame, x in body.deform.keys)


def _flesh(body: Body, pad: Pad) -> Body:
    mesh = Mesh(pad.posed(body.mesh.vertices), pad.triangles)
    tables: dict[str, Any] = {
        name: np.column_stack([range(len(pad.sources)), body.painted(table)[pad.sources]])
        for name in _TABLES
        if len(table := getattr(body, name))
    }
    tables |= dict.fromkeys(START_SETTINGS, ())  # The solver of the whole body lays the pad out.
    depth = pad.depth * _scale(body)
    volume = abs(signed_volume(mesh.vertices, mesh.triangles)) * _scale(body) ** 3
    return replace(
        body,
        mesh=mesh,
        deform=_deformed(body, pad.posed),
        jiggle_weights=np.zeros((0, 2)),
        pins=np.union1d(pad.held, np.flatnonzero(np.isin(pad.sources, body.pins))),
        pins_follow=True,
        start_frame=None if body.has_start_state else body.start_frame,
        self_contact=bool(body.self_contact),  # Its front and its back meet all around.
        meshing=Meshing.CAGE,
        resolution=body.resolution or max(depth / _CELLS_DEEP, np.cbrt(volume / _MOST_CELLS)),
        contact_group=body.contact_group or f"{body.name} and its flesh",
        **tables,
    )


def _rest(body: Body, pad: Pad, group: str) -> Body:
    return Body(
        name=f"the rest of {body.name}",
        kind=Kind.COLLIDER,
        mesh=Mesh(pad.hollowed(body.mesh.vertices), body.mesh.triangles),
        deform=_deformed(body, pad.hollowed),
        contact_group=group,
        **{name: getattr(body, name) for name in _OF_THE_REST},
    )


def _mapped(pose: Pose, shape: Callable[[Array], Array]) -> Pose:
    return pose if pose.vertices is None else Pose(pose.transforms, shape(pose.vertices))


def _grab_on(pad: Pad, grab: Grab) -> Grab | None:
    own, given = matches(pad.front, np.array(grab.vertices, np.int64))[::-1]
    weights = np.array(grab.weights)[given]
    if not weights.any():
        return None
    return replace(grab, vertices=tuple(own), weights=tuple(weights / weights.sum()))
