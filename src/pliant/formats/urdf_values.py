"""The attributes of a URDF's elements."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.formats.transforms import quaternion_matrices
from pliant.geometry.rotations import rotation_matrix

EXPAND = "Expand it first: xacro robot.urdf.xacro -o robot.urdf"
_LARGEST = 1e9


def child(parent: Element, tag: str) -> Element:
    """An empty one stands in for a child that is left out."""
    found = parent.find(tag)
    return Element(tag) if found is None else found


def text(element: Element, key: str) -> str:
    value = element.get(key, "")
    if "${" in value or "$(" in value:
        raise InputError(
            f"<{element.tag}> has {key}={value!r}, which is unexpanded xacro. {EXPAND}"
        )
    if not value.strip():
        raise InputError(f'<{element.tag} {key}="..."> is missing. Add it.')
    if not value.isprintable() and key in ("name", "link", "joint"):
        raise InputError(f"the name {value!r} holds a control character. Retype it.")
    return value


def numbers(
    element: Element, key: str, default: int | Sequence[float], largest: float = _LARGEST
) -> Array:
    """A count in the place of a default makes the attribute required."""
    if not isinstance(default, int) and not element.get(key, "").strip():
        return np.array(default, float)
    count, value = default if isinstance(default, int) else len(default), text(element, key)
    try:
        found = np.array(value.split(), float)
    except ValueError:
        found = np.zeros(0)
    if len(found) != count or not (abs(found) <= largest).all():
        wanted = "a number" if count == 1 else f"{count} numbers with spaces between,"
        raise InputError(
            f"<{element.tag}> has {key}={value[:60]!r}. Write {wanted} such as "
            f'"{" ".join(["0.5"] * count)}".'
        )
    return found


def number(element: Element, key: str, default: float, largest: float = _LARGEST) -> float:
    return float(numbers(element, key, [default], largest)[0])


def origin(parent: Element) -> Array:
    element, matrix = child(parent, "origin"), np.eye(4)
    matrix[:3, :3] = rotation_matrix(np.degrees(numbers(element, "rpy", (0, 0, 0))).tolist())
    if "quat_xyzw" in element.attrib:  # URDF 1.1.
        turn = numbers(element, "quat_xyzw", 4)
        if "rpy" in element.attrib or not turn.any():
            raise InputError(
                "an <origin> has both rpy and quat_xyzw, or a quaternion of no length. "
                "Give it one rotation."
            )
        matrix = quaternion_matrices(turn[None])[0]
    matrix[:3, 3] = numbers(element, "xyz", (0, 0, 0))
    return matrix
