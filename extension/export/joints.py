"""All of a scene's constraints, whether they are Empties or the joints of articulated robots."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import pliant
from pliant.errors import about

from ..props import constraints
from . import members, robot_joints, robot_parts
from .constraint_empties import EmptyJoint
from .rna_reader import Reader

_UNNAMED = "?"  # The body of a constraint that is not yet among any.


class Joint(Protocol):
    """It holds Blender data, so it must not outlive a handler's or an operator's call."""

    @property
    def obj(self) -> Any: ...

    @property
    def name(self) -> str: ...

    @property
    def is_animated(self) -> bool:
        """Whether its inputs may differ from one frame to the next."""

    def ends(self, scene: Any) -> list[Any]:
        """The one or two members that it joins. It raises `InputError` if they will not do."""

    def leader(self, scene: Any) -> Any:
        """The object of the joint that it mimics, or None. It raises likewise."""

    def settings(self, depsgraph: Any, metres: float) -> dict[str, Any]: ...

    def inputs(self, depsgraph: Any, metres: float, begun: pliant.Constraint) -> dict[str, Any]:
        """Its animatable values, for a simulation that has it as `begun`."""

    def authored(self, reader: Reader) -> list[Any]:
        """Its settings and their keys, which are the same on every frame."""


def acting(scene: Any) -> list[Joint]:
    found: list[Joint] = []
    for obj in scene.objects:
        if constraints.is_constraint(obj) and obj.pliant_constraint.enabled:
            found.append(EmptyJoint(obj))
        if robot_parts.is_root(obj) and obj.pliant_robot.articulated:
            found += robot_joints.of(obj)
    return found


def label(joint: Joint) -> str:
    return f'constraint "{joint.name}"'


def links(scene: Any, joint: Joint) -> tuple[list[Any], Any]:
    """Its ends and its leader."""
    with about(label(joint)):
        return joint.ends(scene), joint.leader(scene)


def describe(joint: Joint, depsgraph: Any, metres: float) -> pliant.Constraint:
    """As it stands, but for its bodies and its leader, which `named` gives it."""
    with about(label(joint)):
        settings = joint.settings(depsgraph, metres)
    return pliant.Constraint(name=joint.name, bodies=[_UNNAMED], **settings)


def named(
    constraint: pliant.Constraint, bodies: Sequence[pliant.Body], leader: pliant.Constraint | None
) -> pliant.Constraint:
    mimic = leader.name if leader else ""
    return dataclasses.replace(constraint, bodies=[body.name for body in bodies], mimic=mimic)


def in_order(
    found: Mapping[int, pliant.Constraint], bodies: Sequence[pliant.Body]
) -> dict[int, pliant.Constraint]:
    """By what they join and where, so that no rename changes the order in which they are solved."""
    places = {body.name: place for place, body in enumerate(bodies)}

    def rank(key: int) -> tuple[Any, ...]:
        each = found[key]
        where = [round(entry, 4) for entry in each.location]
        return [places[name] for name in each.bodies], each.kind, where, each.name

    return {key: found[key] for key in sorted(found, key=rank)}


def authored(scene: Any, found: Sequence[Joint]) -> list[str]:
    """What the user set, which is the same on every frame and under any names."""
    places = {obj: place for place, obj in enumerate(members.of(scene))} if found else {}
    own, leaders = {}, {}
    for joint in found:
        reader, ends = Reader(), None
        with contextlib.suppress(pliant.InputError):
            joined, leaders[joint.obj] = links(scene, joint)
            ends = [*map(places.get, joined)]
        own[joint.obj] = [ends, reader.motion(joint.obj), joint.authored(reader)]
    return sorted(repr([parts, own.get(leaders.get(obj))]) for obj, parts in own.items())
