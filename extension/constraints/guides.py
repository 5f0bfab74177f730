"""The lines that show a constraint: its axis, and its limits as an arc, a travel or a cone.

Each is an array of ends, two a line, in the world and in Blender units.
"""

from typing import Any, NamedTuple

import numpy as np

from pliant.arrays import Array

from ..props import constraints

_DEGREES_A_PIECE = 7.5
_TWIST_SHARE, _STOP_SHARE = 0.5, 0.25  # Of the Empty's size.
_COILS = 8


class Guide(NamedTuple):
    axis: Array
    limits: Array


def _lines(*paths: Any) -> Array:
    return np.concatenate([np.zeros((0, 3)), *(np.repeat(path, 2, axis=0)[1:-1] for path in paths)])


def _turned(frame: Array, low: float, high: float) -> Array:
    """Unit vectors, from the frame's X axis toward its Y, between two angles in degrees."""
    high = min(high, low + 720)
    angles = np.radians(np.linspace(low, high, 2 + int(abs(high - low) / _DEGREES_A_PIECE)))
    return np.outer(np.cos(angles), frame[0]) + np.outer(np.sin(angles), frame[1])


def _arc(frame: Array, lower: float | None, upper: float | None) -> list[Array]:
    """An end that has no limit runs on for most of a turn, and has no spoke."""
    low = lower if lower is not None else min(upper or 0, 0) - 90
    high = upper if upper is not None else max(lower or 0, 0) + 90
    arc = _turned(frame, low, high)
    ends = (end for end, limit in ((arc[0], lower), (arc[-1], upper)) if limit is not None)
    return [arc, *(np.array([0 * end, end]) for end in ends)]


def _cone(frame: Array, swing: float) -> list[Array]:
    across, along = np.sin(np.radians(swing)), np.cos(np.radians(swing))
    rim = across * _turned(frame, 0, 360) + along * frame[2]
    return [rim, *(np.array([0 * point, point]) for point in rim[: -1 : len(rim) // 4])]


def _travel(frame: Array, size: float, lower: float | None, upper: float | None) -> list[Array]:
    ends = [-2 * size if lower is None else lower, 2 * size if upper is None else upper]
    stop = _STOP_SHARE * size * _turned(frame, 0, 360)
    stops = (stop + limit * frame[2] for limit in (lower, upper) if limit is not None)
    return [np.outer(ends, frame[2]), *stops]


def _coil(frame: Array, size: float, length: float) -> Array:
    around = np.tile(_turned(frame, 0, 360)[:-1:4], (_COILS, 1))
    coil = _STOP_SHARE * size * around + np.outer(
        np.linspace(0.1, 0.9, len(around)), length * frame[2]
    )
    return np.array([np.zeros(3), *coil, length * frame[2]])


def _frame(axis: Array, *towards: Array) -> Array:
    """Its rows are X, Y and Z. X leans to the first of `towards` that is not along the axis."""
    z = axis / np.linalg.norm(axis)
    across = (each - z * (each @ z) for each in (*towards, *np.eye(3)))
    x = next(
        flat / np.linalg.norm(flat)
        for flat, each in zip(across, (*towards, *np.eye(3)), strict=True)
        if np.linalg.norm(flat) > 0.05 * np.linalg.norm(each)
    )
    return np.array([x, np.cross(z, x), z])


def of(obj: Any, centre: Array | None) -> Guide:
    """Angles count from the side on which `centre`, that of its first body, lies."""
    joint, matrix = obj.pliant_constraint, np.array(obj.matrix_world, np.float64)
    origin, size = matrix[:3, 3], obj.empty_display_size * np.linalg.norm(matrix[:3, 2])
    span = matrix[:3, :3] @ joint.other_location if constraints.has_length(joint) else None
    axis = matrix[:3, 2] if span is None else span
    if not (np.isfinite(matrix).all() and axis.any()):
        return Guide(_lines(), _lines())
    frame = _frame(axis, *([] if centre is None else [centre - origin]), matrix[:3, 0])
    given = {name: constraints.value(joint, name, 1) for name in constraints.given(obj)}
    start = given.get("start", 0)
    lower, upper = (given[end] - start if end in given else None for end in ("lower", "upper"))
    is_limited = (lower, upper) != (None, None)
    shaft, limits = [size * np.outer((-1, 1), frame[2])], []
    if joint.kind == "HINGE":
        shaft.append(size * np.outer((0, 1), frame[0]))
        limits = [
            size * p
            for p in (_arc(frame, lower, upper) if is_limited else [_turned(frame, 0, 360)])
        ]
    elif joint.kind == "BALL":
        shaft = [size * np.outer((0, 1), frame[2])]
        limits = [size * path for path in _cone(frame, given["swing"])] if "swing" in given else []
        limits += (_TWIST_SHARE * size * path for path in _arc(frame, lower, upper) * is_limited)
    elif joint.kind == "SLIDER":
        limits = _travel(frame, size, lower, upper) * is_limited
    elif span is not None:
        shaft = [_coil(frame, size, float(np.linalg.norm(span)))]
        limits = _travel(frame, size, lower, upper)[1:]
    else:
        shaft = [_STOP_SHARE * size * _turned(np.roll(frame, k, axis=0), 0, 360) for k in range(3)]
    return Guide(origin + _lines(*shaft), origin + _lines(*limits))
