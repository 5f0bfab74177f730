"""Turns a constraint's settings for one frame into the laws of its rows."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.model.constraints.joints import Burden
from pliant.scene.constraint import SPRING_STIFFNESS, Constraint, ConstraintKind, MotorMode
from pliant.solvers.joints import mechanism as columns
from pliant.solvers.joints.layout import axial_row
from pliant.solvers.joints.mechanism import LAW_FIELDS, LOWER, ROWS, SWING, UPPER

_LIFTING = 100.0  # m/s²: what a motor with no limit of its own can give its burden.
_BRAKING = 0.5  # The share of its effort that a motor counts on to stop. It has weight to bear too.
_FREE_ROWS = {
    ConstraintKind.HINGE: slice(3, 4),
    ConstraintKind.BALL: slice(3, 6),
    ConstraintKind.SLIDER: slice(0, 1),
    ConstraintKind.FIXED: slice(0),
}


def moving_rows(constraint: Constraint) -> slice:
    """Those that its friction, damping and stiffness act on."""
    return _FREE_ROWS.get(constraint.kind, slice(0, 1 if constraint.has_length else 3))


def lasting_laws(constraint: Constraint, leader: Constraint | None) -> Array:
    """By row: which are locked, and the limits of the others."""
    laws, axial = np.zeros((ROWS, LAW_FIELDS)), axial_row(constraint)
    free = slice(None) if constraint.kind is ConstraintKind.SPRING else moving_rows(constraint)
    laws[free, LOWER], laws[free, UPPER] = -np.inf, np.inf
    if leader:
        start, led = (each.to_si * each.start_value for each in (constraint, leader))
        laws[axial, [LOWER, UPPER]] = start - constraint.mimic_ratio * led
    elif constraint.kind is not ConstraintKind.FIXED:
        laws[axial, [LOWER, UPPER]] = np.multiply(constraint.to_si, constraint.limits)
    if constraint.kind is ConstraintKind.BALL and constraint.swing is not None:
        laws[SWING, UPPER] = math.radians(constraint.swing)
    speed = constraint.max_speed
    laws[axial, columns.MOST_SPEED] = np.inf if speed is None else constraint.to_si * speed
    return laws


def write_laws(
    laws: Array, constraint: Constraint, values: Mapping[str, Any], burden: Burden, last: float
) -> float:
    """Into its lasting laws. `last` is what it aimed at a frame ago, or NaN.

    Gives what it aims at now, if its own motor could go on from that. Among the `values`, a `motor`
    marks a command.
    """
    if constraint.leader:
        return math.nan
    own, law, unit = laws[moving_rows(constraint)], laws[axial_row(constraint)], constraint.to_si
    stiffness, start = values["stiffness"], constraint.start_value
    if stiffness is None:
        stiffness = SPRING_STIFFNESS * (constraint.kind is ConstraintKind.SPRING)
    own[:, columns.STIFFNESS], own[:, columns.DAMPING] = stiffness, values["damping"]
    own[:, columns.FRICTION] = values["friction"]
    if not constraint.has_value:
        return math.nan
    law[columns.REST] = unit * (start if values["rest"] is None else values["rest"])
    mode, target, cap = (
        values.get("motor", constraint.motor),
        values["target"],
        values["max_effort"],
    )
    if mode is MotorMode.TORQUE:
        most = math.inf if cap is None else cap
        law[columns.PUSH] = min(max(target or 0.0, -most), most)
    if mode in (MotorMode.TORQUE, MotorMode.OFF):
        return math.nan
    law[columns.CARRYING] = _LIFTING * burden.mass * (burden.reach if constraint.turns else 1.0)
    law[columns.CAP] = cap = law[columns.CARRYING] if cap is None else cap
    law[columns.IS_VELOCITY] = is_velocity = mode is MotorMode.VELOCITY
    aim = unit * (target or 0.0)
    if not is_velocity:
        aim = min(max(unit * (start if target is None else target), law[LOWER]), law[UPPER])
    law[columns.BEFORE] = aim if "motor" in values or math.isnan(last) else last
    law[columns.AFTER] = aim
    law[columns.BRAKING] = _BRAKING * cap / (burden.inertia if constraint.turns else burden.mass)
    return float(aim) if is_velocity == (constraint.motor is MotorMode.VELOCITY) else math.nan
