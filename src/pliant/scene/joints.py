"""A robot's joints, and the tree that they must form."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.geometry.rotations import axis_rotation
from pliant.scene.settings import suggestion

SLACK = 1e-6  # Radians or metres past a limit that rounding may account for.


class JointKind(StrEnum):
    FIXED = "fixed"
    REVOLUTE = "revolute"
    CONTINUOUS = "continuous"
    PRISMATIC = "prismatic"


class Mimic(NamedTuple):
    """A joint's value is that of `joint`, times `multiplier`, plus `offset`."""

    joint: str
    multiplier: float
    offset: float


@dataclass(frozen=True, eq=False)
class Joint:
    """Its value is in radians, or in metres if it is prismatic."""

    name: str
    kind: JointKind
    parent: str
    child: str
    origin: Array  # (4, 4): the child's frame in the parent's, at a value of 0.
    axis: Array  # A unit vector in the child's frame.
    lower: float = -math.inf
    upper: float = math.inf
    velocity: float = 0.0  # The limit on its speed; 0 is none.
    mimic: Mimic | None = None
    effort: float = 0.0  # The limit on its motor's torque or force; 0 is none.
    damping: float = 0.0
    friction: float = 0.0

    @property
    def is_free(self) -> bool:
        """Whether it takes a value of its own."""
        return self.kind != JointKind.FIXED and self.mimic is None

    @property
    def unit(self) -> str:
        return "m" if self.kind == JointKind.PRISMATIC else "rad"

    @property
    def rest(self) -> float:
        """Its value when none is given."""
        return min(max(0.0, self.lower), self.upper)

    def transform(self, value: float | Array) -> Array:
        """The child's frame in the parent's. Many values give many matrices."""
        motion = np.tile(np.eye(4), (*np.shape(value), 1, 1))
        if self.kind == JointKind.PRISMATIC:
            motion[..., :3, 3] = np.multiply.outer(value, self.axis)
        elif self.kind != JointKind.FIXED:
            motion[..., :3, :3] = axis_rotation(self.axis, value)
        return self.origin @ motion


def tree(links: Sequence[str], joints: Sequence[Joint]) -> tuple[str, list[Joint]]:
    """The root link, and the joints with each parent before its children."""
    if not links:
        raise InputError("the robot has no links. Add at least one <link>.")
    for things, names in (("links", links), ("joints", [joint.name for joint in joints])):
        for name, uses in Counter(names).most_common(1):
            if uses > 1:
                raise InputError(f'{uses} {things} are named "{name}". Give each its own name.')
    known, above, below = set(links), dict[str, Joint](), defaultdict(list)
    for joint in joints:
        for end in (joint.parent, joint.child):
            if end not in known:
                raise InputError(
                    f'joint "{joint.name}" names the link "{end}", which the robot lacks. '
                    f"{suggestion(end, links)}"
                )
        if (other := above.setdefault(joint.child, joint)) is not joint:
            raise InputError(
                f'joints "{other.name}" and "{joint.name}" both have the child "{joint.child}", '
                "which makes a cycle of joints. Remove one: a mimic joint can move a linkage."
            )
        below[joint.parent].append(joint)
    if cycle := _cycle({j.name: above[j.parent].name for j in joints if j.parent in above}):
        raise InputError(f"there is a cycle of joints: {cycle}. Remove one, so they form a tree.")
    root, *others = (link for link in links if link not in above)
    if others:
        raise InputError(
            f'no joints connect the links "{root}" and "{others[0]}". Add a fixed joint, or '
            "delete the stray link."
        )
    ordered, waiting = [], below[root][::-1]
    while waiting:
        ordered.append(joint := waiting.pop())
        waiting += below[joint.child][::-1]
    return root, ordered


def leaders(joints: Sequence[Joint]) -> dict[str, Mimic]:
    """For each mimic joint, its rule in terms of a joint that mimics none."""
    rules = {joint.name: joint.mimic for joint in joints if joint.mimic}
    names = [joint.name for joint in joints]
    for name, rule in rules.items():
        if rule.joint not in names:
            raise InputError(
                f'joint "{name}" mimics "{rule.joint}", which the robot lacks. '
                f"{suggestion(rule.joint, names)}"
            )
    if cycle := _cycle({name: rule.joint for name, rule in rules.items()}):
        raise InputError(f"there is a cycle of mimic joints: {cycle}. Remove one <mimic>.")
    for name, rule in rules.items():
        while inner := rules.get(rule.joint):
            offset = rule.multiplier * inner.offset + rule.offset
            rules[name] = rule = Mimic(inner.joint, rule.multiplier * inner.multiplier, offset)
    return rules


def _cycle(following: Mapping[str, str]) -> str:
    """The names on a cycle, if there is one."""
    done: set[str] = set()
    for name in following:
        path: dict[str, int] = {}
        while name in following and name not in done:
            done.add(name)
            path[name], name = len(path), following[name]
        if name in path:
            return ", ".join(f'"{each}"' for each in list(path)[path[name] :])
    return ""
