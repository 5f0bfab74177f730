"""What Live plays of a scene: its live bodies and its colliders, in the order that a bake has."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import pliant
from pliant.errors import about

from . import forces, members, properties
from .colliders import Surface, can_deform, read_pose
from .describing import describe_body, describe_collider, describe_scene, label
from .meshing import faults
from .poses import Pose, can_move
from .rigs import Rig


def is_live(rig: Rig) -> bool:
    return rig.obj.pliant.live and rig.obj.pliant.kind not in ("NONE", "COLLIDER")


def live_objects(scene: Any, rigs: list[Rig]) -> dict[int, Any]:
    """By key: a body's is its rig's, and a collider's is its `session_uid`."""
    if not (keys := {rig.obj: rig.key for rig in rigs if is_live(rig)}):
        return {}
    taking_part = (obj for obj in members.of(scene) if obj in keys or not members.is_body(obj))
    return {keys.get(obj, obj.session_uid): obj for obj in taking_part}


def is_animated(obj: Any) -> bool:
    """Whether its place, or a collider's surface, may differ from one frame to the next."""
    return can_move(obj) or (not members.is_body(obj) and can_deform(obj))


@dataclass(frozen=True, eq=False)
class Stance:
    """A collider on one frame."""

    surface: Surface
    pose: pliant.Pose


Start = Pose | Stance | None  # Of a body, of a collider, and of a collider that has no faces.


def read_start(obj: Any, depsgraph: Any, metres: float) -> Start:
    if members.is_body(obj):
        return Pose.of(obj, depsgraph)
    with about(label(obj)):
        surface = Surface.of(obj, depsgraph, metres)
        return Stance(surface, read_pose(obj, depsgraph, metres, surface)) if surface else None


@dataclass(eq=False)
class Cast:
    """It holds no Blender data. What cannot be simulated is left out, and the rest goes on."""

    metres: float
    bodies: dict[int, pliant.Body] = field(default_factory=dict)
    starts: dict[int, Start] = field(default_factory=dict)
    moving: dict[int, Stance] = field(default_factory=dict)  # Colliders to read on each frame.
    fields: dict[int, pliant.Field] = field(default_factory=dict)
    errors: dict[int | None, str] = field(default_factory=dict)  # By body; None is the scene.
    notes: list[str] = field(default_factory=list)
    scene: pliant.Scene | None = None

    @staticmethod
    def of(
        scene: Any,
        objects: dict[int, Any],
        depsgraph: Any,
        starts: dict[int, Start],
        shearing: Collection[int] = (),
    ) -> Cast:
        """As `depsgraph` shows them, but for those whose `starts` are given."""
        cast = Cast(properties.metres_a_unit(scene), notes=members.misplaced(scene))
        for key, obj in objects.items():
            try:
                start = starts[key] if key in starts else read_start(obj, depsgraph, cast.metres)
                cast._add(scene, key, obj, start, shears=key in shearing)
            except pliant.PliantError as error:
                if members.is_body(obj):
                    cast.errors[key] = faults.noted(error)
                else:
                    cast.notes.append(f"A collider is skipped: {error}")
        cast.assemble(scene)
        return cast

    def _add(self, scene: Any, key: int, obj: Any, start: Start, *, shears: bool) -> None:
        self.starts[key] = start
        if start is None:
            self.notes.append(members.faceless(obj))
            return
        if isinstance(start, Pose):
            body = describe_body(obj, start, self.metres)
        else:
            body = describe_collider(obj, start.surface, start.pose, self.metres)
        pliant.estimate(describe_scene(scene, [body]))
        if isinstance(start, Stance) and is_animated(obj):
            # The library takes poses only for a collider that has keys.
            shape = body.mesh.vertices if start.pose.vertices is None else start.pose.vertices
            bends = shears or start.pose.vertices is not None
            body = dataclasses.replace(
                body,
                location=pliant.Keys([(0, body.location)]),
                deform=pliant.Keys([(0, shape)]) if bends else None,
            )
            self.moving[key] = start
        self.bodies[key] = body

    def assemble(self, scene: Any) -> None:
        """Makes the library's scene, if there is anything to simulate."""
        bodies, self.scene = [*self.bodies.values()], None
        if any(body.kind is not pliant.Kind.COLLIDER for body in bodies):
            try:
                self.fields = forces.at_rest(scene)
                world = describe_scene(scene, bodies)
                self.scene = dataclasses.replace(world, fields=[*self.fields.values()])
            except pliant.PliantError as error:
                self.errors[None] = str(error)
