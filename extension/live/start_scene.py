"""What Live plays of a scene: its live bodies and its colliders, in the order that a bake has."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import pliant
from pliant.arrays import Array
from pliant.bakes.colliders import BakedSurface
from pliant.errors import about

from ..export import baked_colliders, force_fields, members, mesh_faults, robot_parts, targets
from ..export.colliders import Surface, can_deform, read_pose
from ..export.scene_export import (
    describe_body,
    describe_collider,
    describe_scene,
    label,
    read_body,
    unglued,
)
from ..export.static_check import is_steady
from ..export.targets import Lead
from ..export.transforms import Pose, can_move
from ..playback import modifier_stack
from ..playback.baked_bodies import is_baked
from ..playback.helper_objects import Rig
from ..props import features, seams, setting_values, time_range
from .ties import Ties


def is_live(rig: Rig) -> bool:
    body = rig.obj.pliant
    return body.live and body.kind not in ("NONE", "COLLIDER")


def live_objects(scene: Any, rigs: list[Rig]) -> dict[int, Any]:
    """By key: a body's is its rig's, and a collider's or a baked body's is its `session_uid`."""
    if not (keys := {rig.obj: rig.key for rig in rigs if is_live(rig)}):
        return {}
    taking_part = (
        obj for obj in members.of(scene) if obj in keys or not members.is_body(obj) or is_baked(obj)
    )
    return {keys.get(obj, obj.session_uid): obj for obj in taking_part}


def is_animated(obj: Any) -> bool:
    """Whether its place, its surface or its fibres may differ from one frame to the next."""
    if not members.is_body(obj):
        return can_move(obj) or can_deform(obj)
    curve = features.fibre_curve(obj)
    is_bent = bool(curve) and (can_move(curve) or not is_steady(curve))
    is_reshaped = bool(above := modifier_stack.above(obj)) and not is_steady(obj, above)
    is_reshaped |= bool(modifier_stack.painters(obj))
    return can_move(obj) or is_bent or is_reshaped or features.is_rigged(obj)


@dataclass(frozen=True, eq=False)
class Stance:
    """A collider on one frame."""

    surface: Surface
    pose: pliant.Pose


Start = Pose | Stance | None  # Of a body, of a collider, and of a collider that has no faces.


def read_start(scene: Any, obj: Any, depsgraph: Any, metres: float) -> Start:
    if members.is_body(obj):
        return read_body(scene, obj, depsgraph)
    with about(label(obj), obj.name_full):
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
    led: dict[int, Lead] = field(default_factory=dict)  # Rigged and driven bodies, likewise.
    partners: dict[int, int | None] = field(default_factory=dict)  # Its glue's, or its scalp.
    seams: list[tuple[int, int, Array]] = field(default_factory=list)  # Two bodies, and stitches.
    baked: dict[int, BakedSurface] = field(default_factory=dict)  # Bodies that are colliders here.
    ties: Ties = field(default_factory=Ties)
    joints: dict[int, pliant.Constraint] = field(default_factory=dict)  # The ties that are played.
    untied: list[str] = field(default_factory=list)  # What to say of the others.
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
        joints: Mapping[int, pliant.Constraint] | None = None,
    ) -> Cast:
        """As `depsgraph` shows them, but for those whose `starts` or `joints` are given."""
        robot_parts.separate_copies(scene)
        cast = Cast(setting_values.metres_a_unit(scene), notes=members.misplaced(scene))
        for key, obj in objects.items():
            try:
                if is_baked(obj):
                    cast._add_baked(scene, key, obj)
                    continue
                is_known = key in starts
                start = starts[key] if is_known else read_start(scene, obj, depsgraph, cast.metres)
                cast._add(scene, key, obj, start, shears=key in shearing)
            except pliant.PliantError as error:
                if members.is_body(obj) and not is_baked(obj):
                    cast.errors[key] = mesh_faults.noted(error)
                else:
                    cast.notes.append(f"A collider is skipped: {mesh_faults.noted(error)}")
        keys = {obj: key for key, obj in objects.items()}
        glued = (key for key, body in cast.bodies.items() if body.partner or body.scalp)
        cast.partners = {
            key: keys.get(features.partner(objects[key]) or features.scalp(objects[key]))
            for key in glued
        }
        cast._sew(scene, keys)
        cast.ties = Ties.of(scene, keys, depsgraph, cast.metres, joints or {})
        cast.assemble(scene)
        return cast

    def _sew(self, scene: Any, keys: dict[Any, int]) -> None:
        """A seam that cannot be made is left out."""
        played = [obj for obj, key in keys.items() if key in self.bodies and key not in self.baked]
        for obj, link in seams.among(played):
            try:
                first, second, stitches = seams.stitched(obj, link)
                self.seams.append((keys[first], keys[second], stitches))
            except pliant.InputError as error:
                self.errors[keys[obj]] = self.errors[keys[link.other]] = mesh_faults.noted(error)
        for obj in played:
            self.notes += (
                f"{obj.name} is sewn to {other.name}, which Live is not playing. Prepare that too."
                for other in dict.fromkeys(link.other for link in seams.acting(obj))
                if other not in played and scene in other.users_scene
            )

    def _add(self, scene: Any, key: int, obj: Any, start: Start, *, shears: bool) -> None:
        self.starts[key] = start
        if start is None:
            self.notes.append(members.faceless(obj))
            return
        if isinstance(start, Pose):
            body = describe_body(obj, start, self.metres)
            self.notes += modifier_stack.notes(obj)
        else:
            body = describe_collider(obj, start.surface, start.pose, self.metres)
        pliant.estimate(describe_scene(scene, [unglued(body)]))
        if isinstance(start, Pose) and body.is_posed:
            self.led[key] = Lead.start(start, body)
            body = targets.keyed(body, [(0, self.led[key].pose)])
        if isinstance(start, Stance) and is_animated(obj):
            # The library takes poses only for a collider that has keys.
            shape = body.mesh.vertices if start.pose.vertices is None else start.pose.vertices
            bends = shears or start.pose.vertices is not None
            body = dataclasses.replace(
                body,
                location=pliant.Keys([(0, body.location)]),
                scale=pliant.Keys([(0, body.scale)]),
                deform=pliant.Keys([(0, shape)]) if bends else None,
            )
            self.moving[key] = start
        self.bodies[key] = body

    def _add_baked(self, scene: Any, key: int, obj: Any) -> None:
        surface, first = baked_colliders.surface_of(obj, self.metres), time_range.first(scene)
        frames = range(first, first + 1)
        self.bodies[key] = baked_colliders.describe(obj, surface, frames, self.metres)
        self.baked[key] = surface

    def _glue(self) -> None:
        """Names each partner as it is named here, and leaves out a body that lacks its own."""
        while lone := [key for key, other in self.partners.items() if other not in self.bodies]:
            for key in lone:
                body = self.bodies.pop(key)
                self.led.pop(key, None)
                del self.partners[key]
                self.errors[key] = (
                    f'{body.label}: its scalp "{body.scalp}" is no collider. Make it one.'
                    if body.scalp
                    else f'{body.label}: it is glued to "{body.partner}", which Live is not '
                    "playing. Prepare that and turn its Live on, or mend its error."
                )
        for key, other in self.partners.items():
            assert other is not None
            body, name = self.bodies[key], self.bodies[other].name
            named: dict[str, Any] = {"scalp" if body.scalp else "glue_to": name}
            self.bodies[key] = dataclasses.replace(body, **named)

    def assemble(self, scene: Any) -> None:
        """Makes the library's scene, if there is anything to simulate."""
        self._glue()
        bodies, self.scene = [*self.bodies.values()], None
        self.joints, self.untied = self.ties.among(self.bodies)
        if any(body.kind is not pliant.Kind.COLLIDER for body in bodies):
            try:
                self.fields = force_fields.at_rest(scene)
                world = describe_scene(scene, bodies)
                sewn = [
                    pliant.Seam(bodies=(self.bodies[a].name, self.bodies[b].name), stitches=rows)
                    for a, b, rows in self.seams
                    if a in self.bodies and b in self.bodies
                ]
                self.scene = dataclasses.replace(
                    world,
                    fields=[*self.fields.values()],
                    seams=sewn,
                    constraints=[*self.joints.values()],
                )
            except pliant.PliantError as error:
                self.errors[None] = str(error)
