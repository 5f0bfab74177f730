"""A joint between two bodies, or between one and the world."""

from __future__ import annotations

import math
import reprlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pliant.errors import InputError, about
from pliant.scene.body import Body
from pliant.scene.settings import Effect, check_settings, setting, suggestion
from pliant.scene.values import Choice, Number, Switch, Text, Vector

SPRING_STIFFNESS = 100.0  # N/m, while it is unset.
_ROUNDING = 1e-4  # Degrees or metres by which a start may lie beyond a limit.
_VALUE, _AMOUNT = Number(-1e9, 1e9), Number(0, 1e15)


class ConstraintKind(StrEnum):  # Blender saves an option by its place, so new options go last.
    HINGE = "hinge"
    BALL = "ball"
    SLIDER = "slider"
    FIXED = "fixed"
    SPRING = "spring"


class MotorMode(StrEnum):
    OFF = "off"
    POSITION = "position"
    VELOCITY = "velocity"
    TORQUE = "torque"


_HINGE, _BALL, _SLIDER, _FIXED, _SPRING = ConstraintKind
_MOVING, _DRIVABLE = (_HINGE, _BALL, _SLIDER, _SPRING), (_HINGE, _SLIDER, _SPRING)


@dataclass(frozen=True, eq=False, kw_only=True)
class Constraint:
    """Its *value* is how far the first body has turned about the axis, or slid along it, against
    the second. A spring's is its length. With one body, the second is the world.
    """

    bodies: Sequence[str]

    # fmt: off
    name: str = setting("", Text(), "", Effect.NONE, "What commands and messages call it")
    kind: ConstraintKind = setting(
        _HINGE, Choice(ConstraintKind), "", Effect.RESTART,
        "A hinge turns about its axis, a ball every way, and a slider moves along its axis. A "
        "spring only pulls")
    location: Any = setting(
        None, Vector(1e9), "m", Effect.RESTART,
        "In world space, on the start frame. Unset, it is the first body's centre")
    axis: Any = setting(
        None, Vector(1e9), "", Effect.RESTART,
        "In world space, on the start frame. A ball needs one only for limits",
        (_HINGE, _BALL, _SLIDER))
    other_location: Any = setting(
        None, Vector(1e9), "m", Effect.RESTART,
        "The spring's end on the second body. Unset, both ends are at location, and it pulls "
        "them back from every side", (_SPRING,))
    radius: float = setting(
        0.0, Number(0, 1e6), "m", Effect.RESTART,
        "It grips this much of a soft body around its location, and at least the nearest nodes")
    contact: bool | None = setting(
        None, Switch(), "", Effect.RESTART,
        "Whether the two bodies collide. Unset, they do only if it is a spring, or can break")

    start: float = setting(
        0.0, _VALUE, "degrees or m", Effect.RESTART,
        "Its value on the start frame, from which limits and targets count", (_HINGE, _SLIDER))
    lower: float | None = setting(
        None, _VALUE, "degrees or m", Effect.RESTART,
        "The least value: a turn, a slide, a ball's twist or a spring's length. Unset, it has none",
        _MOVING)
    upper: float | None = setting(
        None, _VALUE, "degrees or m", Effect.RESTART, "The greatest, likewise", _MOVING)
    swing: float | None = setting(
        None, Number(0, 170), "degrees", Effect.RESTART,
        "How far a ball's axis may lean from where it starts. Unset, there is no limit", (_BALL,))

    friction: Any = setting(
        0.0, _AMOUNT, "N m or N", Effect.NEXT_FRAME,
        "The torque or the force that it takes to move it", _MOVING)
    damping: Any = setting(
        0.0, _AMOUNT, "N m s/rad or N s/m", Effect.NEXT_FRAME,
        "Resistance in proportion to its speed", _MOVING)
    stiffness: Any = setting(
        None, _AMOUNT, "N m/rad or N/m", Effect.NEXT_FRAME,
        "Pulls it toward its rest. Unset, a spring has 100 N/m, and the others none", _MOVING)
    rest: Any = setting(
        None, _VALUE, "degrees or m", Effect.NEXT_FRAME,
        "The value at which that pull is nothing. Unset, it is the one at the start", _DRIVABLE)

    motor: MotorMode = setting(
        MotorMode.OFF, Choice(MotorMode), "", Effect.RESTART,
        "What the target sets: the value, its speed, or the torque or force", _DRIVABLE)
    target: Any = setting(
        None, _VALUE, "degrees or m, those a second, N m or N", Effect.NEXT_FRAME,
        "What the motor aims at. Unset, it is the value at the start, or no speed or torque",
        _DRIVABLE)
    max_effort: Any = setting(
        None, _AMOUNT, "N m or N", Effect.NEXT_FRAME,
        "The most that the motor gives. Unset, it could lift its load ten times over", _DRIVABLE)
    max_speed: float | None = setting(
        None, _AMOUNT, "degrees/s or m/s", Effect.RESTART,
        "The fastest that the motor drives it. Unset, there is no limit", _DRIVABLE)
    mimic: str = setting(
        "", Text(), "", Effect.RESTART,
        "The name of a hinge or a slider to which it is geared, both ways. It then has no limits, "
        "friction or motor of its own", (_HINGE, _SLIDER))
    mimic_ratio: float = setting(
        1.0, _VALUE, "", Effect.RESTART,
        "How far it moves for each radian or metre of that one, in radians or metres",
        (_HINGE, _SLIDER))

    break_force: Any = setting(
        None, _AMOUNT, "N", Effect.NEXT_FRAME,
        "It breaks for good once it has borne more than this for a moment. Unset, it never does")
    break_torque: Any = setting(
        None, _AMOUNT, "N m", Effect.NEXT_FRAME, "The same for a torque about its location")
    # fmt: on

    def __post_init__(self) -> None:
        names = [self.bodies] if isinstance(self.bodies, str) else self.bodies
        names = names if isinstance(names, list | tuple) else ()
        if not all(isinstance(n, str) for n in names) or not 0 < len({*names}) == len(names) <= 2:
            own = f'constraint "{self.name}"' if self.name else "a constraint"
            raise InputError(
                f"{own} has bodies = {reprlib.repr(self.bodies)}, but needs the names of two "
                "different bodies, or of one to tie it to the world."
            )
        object.__setattr__(self, "bodies", tuple(names))
        with about(self.label):
            check_settings(self)
            self._check_axis()
            self._check_limits()

    def _check_axis(self) -> None:
        is_limited = (self.lower, self.upper, self.swing) != (None, None, None)
        is_needed = self.kind in (_HINGE, _SLIDER) or (self.kind is _BALL and is_limited)
        if is_needed and not (self.axis and math.hypot(*self.axis) > 1e-12):
            raise InputError("it has no axis. Give it a direction, such as axis = [0, 0, 1].")
        if self.other_location is not None and self.kind is _SPRING and not self.has_length:
            raise InputError("its other_location needs a location that differs. Give one.")
        if self.kind is _SPRING and not self.has_length:
            for name in ("lower", "upper", "rest"):
                if getattr(self, name) is not None:
                    raise InputError(f"it has {name}, but no length. Give it an other_location.")
        if self.motor is not MotorMode.OFF and not self.is_drivable:
            raise InputError(
                "only a hinge, a slider or a spring with two ends can have a motor, unless it is "
                'a mimic. Set motor = "off".'
            )

    def _check_limits(self) -> None:
        lower, upper = self.limits
        if lower > upper:
            raise InputError(f"its limits run from {lower:g} to {upper:g}. Put the lower first.")
        start = self.start_value
        if self.kind in _MOVING and not lower - _ROUNDING <= start <= upper + _ROUNDING:
            raise InputError(
                f"it starts at {start:g}, outside its limits of {lower:g} to {upper:g}. Widen "
                "them"
                + ", or give the start that the pose stands for" * (self.kind in (_HINGE, _SLIDER))
                + "."
            )

    @property
    def label(self) -> str:
        """How messages name the constraint."""
        if self.name:
            return f'constraint "{self.name}"'
        kind = self.kind if self.kind in list(ConstraintKind) else "constraint"
        sides = [*(f'"{name}"' for name in self.bodies), "the world"]
        return f"the {'fixed joint' if kind == _FIXED else kind} between {sides[0]} and {sides[1]}"

    @property
    def has_length(self) -> bool:
        """Whether it is a spring with two ends."""
        ends = self.location, self.other_location
        return self.kind is _SPRING and None not in ends and math.dist(*ends) > 0

    @property
    def has_value(self) -> bool:
        """Whether one number tells how it stands."""
        return self.kind in (_HINGE, _SLIDER) or self.has_length

    @property
    def is_drivable(self) -> bool:
        return self.has_value and not self.leader

    @property
    def leader(self) -> str:
        return self.mimic if self.kind in (_HINGE, _SLIDER) else ""

    @property
    def turns(self) -> bool:
        """Whether its value is an angle."""
        return self.kind in (_HINGE, _BALL)

    @property
    def to_si(self) -> float:
        """The factor that turns its settings' degrees into radians."""
        return math.pi / 180 if self.turns else 1.0

    @property
    def start_value(self) -> float:
        if self.has_length:
            return math.dist(self.location, self.other_location)
        return self.start if self.has_value else 0.0

    @property
    def limits(self) -> tuple[float, float]:
        return (
            -math.inf if self.lower is None else self.lower,
            math.inf if self.upper is None else self.upper,
        )

    @property
    def can_break(self) -> bool:
        return self.break_force is not None or self.break_torque is not None

    @property
    def lets_touch(self) -> bool:
        return (self.kind is _SPRING or self.can_break) if self.contact is None else self.contact


def checked_constraints(constraints: Any, bodies: Sequence[Body]) -> tuple[Constraint, ...]:
    if not isinstance(constraints, Sequence) or not all(
        isinstance(each, Constraint) for each in constraints
    ):
        raise InputError("constraints must be a list of pliant.Constraint.")
    for name, uses in Counter(each.name for each in constraints if each.name).most_common(1):
        if uses > 1:
            raise InputError(f'{uses} constraints are named "{name}". Give each its own name.')
    known = {body.name: body for body in bodies}
    leaders = [each.name for each in constraints if each.name and each.is_drivable]
    for each in constraints:
        with about(each.label):
            for name in each.bodies:
                if name not in known:
                    is_world = name.lower() in ("world", "ground")
                    hint = "To tie a body to the world, name it alone." if is_world else ""
                    raise InputError(
                        f'no body is named "{name}". {hint or suggestion(name, known)}'
                    )
                if known[name].is_hair or known[name].jiggles:
                    raise InputError(
                        f'only a part of "{name}" is simulated, so nothing can hang from it. Tie '
                        "the other body to a collider that has the same animation.",
                        body=name,
                    )
            if each.leader and each.leader not in leaders:
                hint = suggestion(each.leader, leaders) if leaders else "Name one."
                raise InputError(
                    f'it mimics "{each.leader}", but no hinge or slider that moves by itself has '
                    f"that name. {hint}"
                )
    return tuple(constraints)


def joints_of(constraints: Sequence[Any], owner: str) -> dict[str, int]:
    """The places of a robot's joints that move, or else of those on a body, by name.

    One that has no name goes by its kind: "hinge", "hinge 2".
    """
    prefix, found = f"{owner}/", dict[str, int]()
    for index, each in enumerate(constraints):
        if each.name.startswith(prefix) and each.kind != _FIXED:
            found[each.name.removeprefix(prefix)] = index
    if found:
        return found
    unnamed: Counter[str] = Counter()
    for index, each in enumerate(constraints):
        if owner in each.bodies:
            unnamed[each.kind] += not each.name
            count = unnamed[each.kind]
            found[each.name or (f"{each.kind} {count}" if count > 1 else str(each.kind))] = index
    return found
