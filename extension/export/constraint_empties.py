"""An Empty as the library's constraint: its origin is the joint, and its Z axis the joint's."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

import pliant
from pliant import InputError

from ..props import constraints, features, setting_values, sources
from . import members
from .rna_reader import Reader
from .transforms import check_matrix, rounded, rounded_direction

_ANIMATABLE = {name for name, each in constraints.SETTINGS.items() if each.animatable}


def _present(scene: Any, joint: Any, pointer: str) -> Any:
    """What a pointer names, or None if it is empty and no deletion made it so."""
    target = getattr(joint, pointer)
    known = target.name if target else getattr(joint, f"{pointer}_name")
    if known and not (
        target and (scene in target.users_scene or members.is_collider(scene, target))
    ):
        verb = "follows" if pointer == "mimic" else "joins"
        raise InputError(
            f'it {verb} "{known}", which is not in the scene. Choose another, or clear it.'
        )
    return target


def _member(scene: Any, obj: Any) -> Any:
    """The body or the collider that stands for an object."""
    if made := sources.stand_ins(obj) if sources.SOURCE in obj else []:
        if len(made) > 1:
            raise InputError(
                f'it joins "{obj.name}", which has {len(made)} bodies. Choose one, such as '
                f'"{made[0].name}".'
            )
        obj = made[0]
    if not (members.is_body(obj) or members.is_collider(scene, obj)):
        raise InputError(
            f'it joins "{obj.name}", which is neither a body nor a collider. Prepare that, or '
            "make it a collider if it keeps its own motion."
        )
    if members.is_body(obj) and (features.is_hair(obj) or features.jiggles(obj)):
        raise InputError(
            f'only a part of "{obj.name}" is simulated, so nothing can hang from it. Join a '
            "collider that has the same animation."
        )
    return obj


@dataclass(frozen=True)
class EmptyJoint:
    obj: Any

    @property
    def name(self) -> str:
        return self.obj.name_full.strip()

    def ends(self, scene: Any) -> list[Any]:
        joint = self.obj.pliant_constraint
        setting_values.check_format(joint)
        first, second = (_present(scene, joint, pointer) for pointer in ("first", "second"))
        if not first:
            raise InputError("it holds nothing. Choose its Body.")
        found = [_member(scene, obj) for obj in (first, second) if obj]
        if len({*found}) < len(found):
            raise InputError(f'it joins "{first.name}" to itself. Choose another, or none.')
        if not any(map(members.is_body, found)):
            raise InputError(f'"{first.name}" is a collider, which it cannot move. Choose a body.')
        parent = self.obj.parent
        if parent and members.is_body(parent) and self.obj.parent_type.startswith("VERTEX"):
            raise InputError(
                f'it is parented to vertices of "{parent.name}", which the simulation moves. '
                "Parent it to the object."
            )
        return found

    def leader(self, scene: Any) -> Any:
        joint = self.obj.pliant_constraint
        if not constraints.is_mimic(joint):
            return None
        other = _present(scene, joint, "mimic").pliant_constraint
        if not (other.enabled and constraints.can_mimic(other)) or constraints.is_mimic(other):
            raise InputError(
                f'it follows "{joint.mimic.name}", which is no enabled hinge or slider that moves '
                "by itself. Choose another, or none."
            )
        return joint.mimic

    def settings(self, depsgraph: Any, metres: float) -> dict[str, Any]:
        """Without a depsgraph, it is read as it was last evaluated."""
        shown = self.obj.evaluated_get(depsgraph) if depsgraph else self.obj
        joint, matrix = shown.pliant_constraint, np.array(shown.matrix_world, np.float64)
        check_matrix(matrix)
        found = {n: constraints.value(joint, n, metres) for n in constraints.given(self.obj)}
        found |= {"kind": joint.kind, "location": rounded(metres * matrix[:3, 3])}
        if joint.kind in ("HINGE", "BALL", "SLIDER"):
            found["axis"] = rounded_direction(matrix[:3, 2])
        if constraints.has_length(joint):
            found["other_location"] = rounded(metres * matrix[:3] @ (*joint.other_location, 1))
        return found

    def inputs(self, depsgraph: Any, metres: float, begun: pliant.Constraint) -> dict[str, Any]:
        """A change of kind or of motor gives the numbers other units, so it waits for a restart."""
        joint = self.obj.evaluated_get(depsgraph).pliant_constraint
        names = constraints.given(self.obj)
        motor = joint.motor if "motor" in names else "OFF"
        if (joint.kind.lower(), motor.lower()) != (begun.kind, begun.motor):
            return {}
        return {n: constraints.value(joint, n, metres) for n in names if n in _ANIMATABLE}

    @property
    def is_animated(self) -> bool:
        return bool(constraints.animated(self.obj))

    def authored(self, reader: Reader) -> list[Any]:
        """Defaults are left out, so that a new setting does not make old bakes look stale."""
        joint, keyed = self.obj.pliant_constraint, constraints.animated(self.obj)
        found = [joint.kind, constraints.has_length(joint) and joint.other_location[:]]
        for name in constraints.given(self.obj):
            declared, value = constraints.SETTINGS[name], constraints.value(joint, name, 1)
            if (path := constraints.path_of(joint, name)) in keyed:
                found.append(reader.curves(self.obj, (path,)))
            elif declared.check(name, value) != declared.default:
                found.append((name, value))
        return found
