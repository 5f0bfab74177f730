"""A robot: links on a tree of joints, and the bodies that stand for them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError, about
from pliant.geometry.measures import signed_volume
from pliant.scene.body import Body, Kind
from pliant.scene.joints import Joint, Mimic, leaders, tree
from pliant.scene.mesh import Mesh
from pliant.scene.robot_motion import checked_joints, moving_frames, placement, sampled
from pliant.scene.robot_settings import ARTICULATED, RobotSettings
from pliant.scene.settings import settings_of, suggestion

if TYPE_CHECKING:
    from pliant.scene.articulation import Articulation

_DENSITIES = (1e-3, 1e6)


@dataclass(frozen=True, eq=False)
class Link:
    name: str
    mesh: Mesh | None = None  # All its collision shapes, closed and outward, in its own frame.
    mass: float | None = None  # kg
    centre: Array | None = None  # Of that mass, in its own frame.
    inertia: Array | None = None  # (3, 3): about that centre, in its own axes.


@dataclass(frozen=True, eq=False)
class KinematicRobot:
    """A robot of a scene whose links are driven one by one."""

    name: str
    robot: Robot
    joints: Mapping[str, Any]  # Numbers or keys.
    settings: RobotSettings


class Robot:
    """`pliant.load_robot` reads one. Its links and joints list each parent before its children."""

    def __init__(
        self,
        name: str,
        links: Sequence[Link],
        joints: Sequence[Joint],
        messages: Sequence[str] = (),
    ) -> None:
        root, ordered = tree([link.name for link in links], joints)
        self._links = {link.name: link for link in links}
        self._leaders = leaders(ordered)
        self.name, self.joints, self.messages = name, tuple(ordered), tuple(messages)
        self.links = (self._links[root], *(self._links[joint.child] for joint in ordered))

    def __repr__(self) -> str:
        return f"Robot({self.name!r}, {len(self.links)} links, {len(self.joints)} joints)"

    def joint(self, name: str) -> Joint:
        """The joint of that name, which must take a value of its own."""
        found = next((joint for joint in self.joints if joint.name == name), None)
        if found is None:
            free = [joint.name for joint in self.joints if joint.is_free]
            hint = suggestion(str(name), free) if free else "It has none that move."
            raise InputError(f'the robot has no joint "{name}". {hint}')
        if found.mimic:
            leader = self._leaders[name].joint
            raise InputError(f'joint "{name}" mimics "{leader}". Give that one a value instead.')
        if not found.is_free:
            raise InputError(f'joint "{name}" is fixed, so it takes no value. Leave it out.')
        return found

    def joint_values(self, values: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Every joint's value, mimics included. One that is left out is as near 0 as it may be."""
        full: dict[str, Any] = {joint.name: joint.rest for joint in self.joints}
        for name, value in (values or {}).items():
            given = np.asarray(value)
            if given.dtype.kind not in "iuf" or not np.isfinite(given).all():
                raise InputError(f'joint "{name}" must be given a finite number, or an array.')
            full[self.joint(name).name] = given if given.ndim else float(given)
        for name, (leader, multiplier, offset) in self._leaders.items():
            full[name] = multiplier * full[leader] + offset
        return full

    def link_poses(self, values: Mapping[str, Any] | None = None) -> dict[str, Array]:
        """Each link's frame (4, 4) in the root's. Arrays of values give stacks of frames."""
        full, poses = self.joint_values(values), {self.links[0].name: np.eye(4)}
        for joint in self.joints:
            poses[joint.child] = poses[joint.parent] @ joint.transform(full[joint.name])
        return poses

    def link_settings(self, link: Link | str, **settings: Any) -> dict[str, Any]:
        """What a link's `Body` is given besides its name, kind, mesh, group and place."""
        link, own = self._links[link] if isinstance(link, str) else link, RobotSettings(**settings)
        given = {name: getattr(own, name) for name in settings_of(RobotSettings)}
        for name in ("location", "rotation", *ARTICULATED):
            del given[name]
        if own.density is None:
            given["density"] = settings_of(Body)["density"].default
            if link.mesh and link.mass:
                volume = signed_volume(link.mesh.vertices, link.mesh.triangles)
                given["density"] = float(np.clip(link.mass / max(volume, 1e-30), *_DENSITIES))
        return {"driven": True, **given}

    def bodies(
        self, name: str, joints: Mapping[str, Any] | None = None, **settings: Any
    ) -> list[Body]:
        """A driven rigid body "<name>/<link>" for each link that has a collision shape.

        `joints` holds numbers or `Keys`, and `settings` are those of a `[[robot]]`.
        """
        with about(_label(name)):
            own, values = _settings(settings), checked_joints(joints, self.joint)
            for key in (
                key for key in ARTICULATED if getattr(own, key) != getattr(RobotSettings, key)
            ):
                raise InputError(f"{key} counts only in an articulated robot. Make it one.")
            if not any(link.mesh for link in self.links):
                raise InputError("no link has a <collision> shape. Give one to each that touches.")
            frames = moving_frames([own.location, own.rotation, *values.values()])
            poses = self.link_poses({key: sampled(value, frames) for key, value in values.items()})
            root, whole = own.root_poses(frames), KinematicRobot(name, self, values, own)
            return [
                Body(
                    name=f"{name}/{link.name}",
                    kind=Kind.RIGID,
                    mesh=link.mesh,
                    contact_group=name,
                    robot=whole,
                    **placement(frames, root @ poses[link.name]),
                    **self.link_settings(link, **settings),
                )
                for link in self.links
                if link.mesh
            ]

    def articulated(
        self,
        name: str,
        joints: Mapping[str, Any] | None = None,
        *,
        targets: Mapping[str, Any] | None = None,
        frame_start: int = 1,
        **settings: Any,
    ) -> Articulation:
        """The links as bodies "<name>/<link>", and the joints as constraints "<name>/<joint>".

        It starts in the pose that `joints` has on the scene's `frame_start`. Motors that are not
        driven by position take their speeds or torques from `targets`.
        """
        from pliant.scene.articulation import articulation

        with about(_label(name)):
            own, values = _settings(settings), checked_joints(joints, self.joint)
            return articulation(self, name, own, values, targets, frame_start)

    def leader(self, joint: Joint) -> Mimic | None:
        """Of a mimic joint: its rule, in terms of a joint that mimics none."""
        return self._leaders.get(joint.name)


def _settings(given: Mapping[str, Any]) -> RobotSettings:
    for key in (key for key in given if key not in settings_of(RobotSettings)):
        raise InputError(
            f'there is no setting "{key}". {suggestion(key, settings_of(RobotSettings))}'
        )
    return RobotSettings(**given)


def _label(name: Any) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"A robot's name is {name!r}, but must be some text.")
    return f'robot "{name}"'
