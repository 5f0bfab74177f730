"""A robot as rigid bodies that constraints join."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.geometry import shapes
from pliant.geometry.measures import signed_volume
from pliant.scene.body import Body, Kind
from pliant.scene.constraint import Constraint, ConstraintKind, MotorMode
from pliant.scene.joints import Joint, JointKind
from pliant.scene.keys import Keys, value_at
from pliant.scene.mesh import Mesh
from pliant.scene.robot_motion import moving_frames, placement, rounded
from pliant.scene.robot_settings import RobotSettings
from pliant.scene.settings import settings_of

if TYPE_CHECKING:
    from pliant.scene.robot import Link, Robot

_KINDS = {JointKind.FIXED: ConstraintKind.FIXED, JointKind.PRISMATIC: ConstraintKind.SLIDER}
_STAND_IN = 0.01  # m: the side of the cube that shows a moving link with no shape.


class Articulation(NamedTuple):
    bodies: list[Body]
    constraints: list[Constraint]


def articulation(
    robot: Robot,
    name: str,
    settings: RobotSettings,
    values: Mapping[str, Any],
    targets: Any,
    frame: int,
) -> Articulation:
    """`values` are the joints' numbers or keys, and `frame` is the start frame."""
    targets = _targets(robot, settings, values, targets)
    starts = {key: value_at(value, frame) for key, value in values.items()}
    full, poses = robot.joint_values(starts), robot.link_poses(starts)
    root = settings.root_poses(np.array([frame]))[0]
    links, carriers = _welded(robot, poses)
    frames = moving_frames([settings.location, settings.rotation])
    if settings.free_base and len(frames) > 1:
        raise InputError("its base is free, but its location or rotation has keys. Remove those.")
    held = set() if settings.free_base else _fixed_to_root(robot)
    is_still = len(frames) == 1

    bodies = {}
    for link in links:
        if link.name not in held:
            place = placement(frames[:1], (root @ poses[link.name])[None])
            bodies[link.name] = _moving(robot, name, settings, link, place)
        elif link.mesh or not is_still:
            place = placement(frames, settings.root_poses(frames) @ poses[link.name])
            bodies[link.name] = _held(name, settings, link, place)

    constraints = []
    for joint in robot.joints:
        if joint.child in bodies and joint.child not in held:
            ends = [
                bodies[each].name
                for each in (joint.child, carriers[joint.parent])
                if each in bodies
            ]
            pose = root @ poses[joint.child]
            own = _motion(robot, name, settings, joint, full[joint.name], targets.get(joint.name))
            own |= {"axis": rounded(pose[:3, :3] @ joint.axis)} if own else {}
            constraints.append(
                Constraint(
                    name=f"{name}/{joint.name}",
                    kind=_KINDS.get(joint.kind, ConstraintKind.HINGE),
                    bodies=ends,
                    location=rounded(pose[:3, 3]),
                    **own,
                )
            )
    return Articulation([*bodies.values()], constraints)


def _targets(
    robot: Robot, settings: RobotSettings, values: Mapping[str, Any], targets: Any
) -> Mapping[str, Any]:
    if settings.motor is MotorMode.POSITION or settings.motor is MotorMode.OFF:
        if targets:
            raise InputError('it has targets, which need motor = "velocity" or "torque". Set that.')
        targets = values if settings.motor is MotorMode.POSITION else {}
    if settings.motor is not MotorMode.POSITION:
        for key in (key for key, value in values.items() if isinstance(value, Keys)):
            raise InputError(
                f'joint "{key}" has keys, but with motor = "{settings.motor}" it only gives the '
                "start. Give one number."
            )
    if not isinstance(targets, Mapping | None):
        raise InputError('targets must be given by name: targets = { "elbow" = 0.5 }.')
    declared = settings_of(Constraint)["target"]
    return {
        robot.joint(key).name: declared.check(f'the target of joint "{key}"', value)
        for key, value in (targets or {}).items()
    }


def _fixed_to_root(robot: Robot) -> set[str]:
    held = {robot.links[0].name}
    for joint in robot.joints:
        if joint.kind is JointKind.FIXED and joint.parent in held:
            held.add(joint.child)
    return held


def _welded(robot: Robot, poses: Mapping[str, Array]) -> tuple[list[Link], dict[str, str]]:
    """A link with no shape that is fixed to another becomes a part of that one's mass.

    Gives the links that are left, and for each link the one that carries it.
    """
    links, carriers = (
        {link.name: link for link in robot.links},
        {robot.links[0].name: robot.links[0].name},
    )
    for joint in robot.joints:
        link, carrier = links[joint.child], carriers[joint.parent]
        is_merged = joint.kind is JointKind.FIXED and not link.mesh
        carriers[link.name] = carrier if is_merged else link.name
        if is_merged:
            del links[link.name]
            within = np.linalg.inv(poses[carrier]) @ poses[link.name]
            links[carrier] = _with_mass_of(links[carrier], link, within)
    return [*links.values()], carriers


def _with_mass_of(link: Link, other: Link, frame: Array) -> Link:
    """By the parallel axis theorem. `frame` is the other's in its own."""
    if not other.mass or (link.mesh and link.inertia is None and link.mass is None):
        return link
    masses, turn = np.array([link.mass or 0.0, other.mass]), frame[:3, :3]
    own, added = (np.zeros(3) if each.centre is None else each.centre for each in (link, other))
    centres = np.array([own, turn @ added + frame[:3, 3]])
    arms = centres - (centre := masses @ centres / masses.sum())
    second = (masses * arms.T) @ arms
    inertia = np.trace(second) * np.eye(3) - second
    inertia += 0 if link.inertia is None else link.inertia
    inertia += 0 if other.inertia is None else turn @ other.inertia @ turn.T
    return replace(link, mass=float(masses.sum()), centre=centre, inertia=inertia)


def _surface(name: str, settings: RobotSettings, link: Link) -> dict[str, Any]:
    return {
        "name": f"{name}/{link.name}",
        "mesh": link.mesh or Mesh(*shapes.box((_STAND_IN,) * 3)),
        "collides": bool(link.mesh),
        "contact_group": "" if settings.self_contact else name,
        **{k: getattr(settings, k) for k in ("friction", "collision_offset", "contact_material")},
    }


def _held(name: str, settings: RobotSettings, link: Link, place: Mapping[str, Any]) -> Body:
    return Body(kind=Kind.COLLIDER, **_surface(name, settings, link), **place)


def _moving(
    robot: Robot, name: str, settings: RobotSettings, link: Link, place: Mapping[str, Any]
) -> Body:
    """An inertia that no solid could have, such as all zeros, gives way to the shape's."""
    own: dict[str, Any] = _surface(name, settings, link) | {"rigidity": settings.rigidity}
    if settings.density is not None and link.mesh:
        own["density"] = settings.density
    elif link.mass:
        own["mass"] = _significant(link.mass)
        if link.centre is not None and link.inertia is not None:
            own["centre_of_mass"] = rounded(link.centre)
            moments = np.linalg.eigvalsh(link.inertia)
            if moments[0] > 1e-9 * moments[2] > 0:
                entries = link.inertia[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)]
                unit = 10.0 ** math.floor(math.log10(moments[2]))
                own["inertia"] = rounded(entries / unit) * unit
    elif not link.mesh:  # It must not be so light as to need many substeps.
        masses = [each.mass or _water(each) for each in robot.links if each.mass or each.mesh]
        own["mass"] = _significant(0.01 * min(masses, default=0.1))
    return Body(kind=Kind.RIGID, **own, **place)


def _water(link: Link) -> float:
    assert link.mesh
    return 1000 * float(signed_volume(link.mesh.vertices, link.mesh.triangles))


def _significant(value: float) -> float:
    """Without the last digits, which differ between machines and would reach the fingerprint."""
    return float(f"{value:.11g}")


def _motion(
    robot: Robot, name: str, settings: RobotSettings, joint: Joint, start: float, target: Any
) -> dict[str, Any]:
    """The settings of a joint that moves. A mimic's resistance is felt at its leader."""
    if joint.kind is JointKind.FIXED:
        return {}
    unit = 1.0 if joint.kind is JointKind.PRISMATIC else 180 / math.pi
    if rule := robot.leader(joint):
        if any(each.name == rule.joint and each.is_free for each in robot.joints):
            leader = {"mimic": f"{name}/{rule.joint}", "mimic_ratio": rule.multiplier}
            return {"start": unit * start, **leader}
        return dict.fromkeys(("start", "lower", "upper"), unit * start)
    geared = [(1.0, joint)] + [
        (abs(rule.multiplier), each)
        for each in robot.joints
        if (rule := robot.leader(each)) and rule.joint == joint.name
    ]
    damping, friction = settings.joint_damping, settings.joint_friction
    efforts = [each for each in (joint.effort or None, settings.max_effort) if each is not None]
    lower, upper = (unit * end if abs(end) < 1e6 else None for end in (joint.lower, joint.upper))
    return {
        "start": unit * min(max(start, joint.lower), joint.upper),
        "lower": lower,
        "upper": upper,
        "damping": sum(r * r * (j.damping if damping is None else damping) for r, j in geared),
        "friction": sum(r * (j.friction if friction is None else friction) for r, j in geared),
        "motor": settings.motor,
        "target": _scaled(target, 1.0 if settings.motor is MotorMode.TORQUE else unit),
        "max_effort": min(efforts, default=None),
        "max_speed": min(unit * joint.velocity, 1e15) or None,
    }


def _scaled(value: Any, factor: float) -> Any:
    if isinstance(value, Keys):
        return Keys((frame, factor * entry) for frame, entry in value.keys)
    return None if value is None else factor * value
