"""Finds what a URDF means to say but would not be read: misspelt, repeated or misplaced parts.

Simulators add elements of their own, so one that is merely unknown is passed over.
"""

from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from xml.etree.ElementTree import Element

from pliant.errors import InputError
from pliant.formats.urdf_values import EXPAND

_CHILDREN = {  # What is read, by its parent.
    "robot": ("link", "joint"),
    "link": ("collision", "inertial"),
    "inertial": ("mass", "origin", "inertia"),
    "collision": ("origin", "geometry"),
    "geometry": ("mesh",),
    "joint": ("origin", "parent", "child", "axis", "limit", "mimic", "dynamics"),
}
_ATTRIBUTES = {
    "origin": ("xyz", "rpy", "quat_xyzw"),
    "axis": ("xyz",),
    "limit": ("lower", "upper", "velocity", "effort"),
    "mimic": ("joint", "multiplier", "offset"),
    "mesh": ("filename", "scale"),
    "mass": ("value",),
}
_REPEATABLE = ("link", "joint", "collision")
_MISPLACED = {  # Where these stand one level too high or too low.
    "robot": ("collision",),
    "link": ("link", "joint", "geometry", "mass"),
    "joint": ("link", "joint"),
}
_LIKENESS = 0.65  # One wrong letter in three.
_TAG_LIKENESS = 0.75  # Stricter, since more tags are a simulator's own.


def slips(root: Element) -> Iterator[str]:
    for element in root:
        if element.tag.rpartition(":")[2] in ("include", "macro"):
            raise InputError(f"it has <{element.tag}>, whose links would be lost. {EXPAND}")
    yield from dict.fromkeys(_slips(root, "the robot"))


def _slips(element: Element, label: str) -> Iterator[str]:
    if element.tag in ("link", "joint"):
        label = f'{element.tag} "{element.get("name")}"'
    known = _ATTRIBUTES.get(element.tag, ())
    for key in (key for key in element.attrib if key not in known):
        for meant in get_close_matches(key.lower(), known, 1, _LIKENESS):
            yield f"{label} has <{element.tag} {key}=...>, which is left out. It may mean {meant}"
    read = _CHILDREN.get(element.tag, ())
    for tag, uses in Counter(each.tag for each in element).items():
        if tag in _MISPLACED.get(element.tag, ()):
            yield f"{label} has a <{tag}> in the wrong place, so it is left out"
        elif tag not in read and ":" not in tag:
            for meant in get_close_matches(tag.lower(), read, 1, _TAG_LIKENESS):
                yield f"{label} has <{tag}>, which is left out. It may mean <{meant}>"
        elif tag in read and uses > 1 and tag not in _REPEATABLE:
            yield f"{label} has {uses} <{tag}> in one <{element.tag}>, and only the first is read"
    for each in element:
        if each.tag in read:
            yield from _slips(each, label)
