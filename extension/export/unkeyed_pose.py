"""A change of frame wipes a pose that is not yet keyed. The user did not ask for that change."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ..compat import keyed_curves

_OWNERS = ("objects", "shape_keys", "cameras", "lights", "materials", "worlds", "scenes")
# A data path, as its owner's path and then a property or a custom property.
_PATH = re.compile(r'(.*?)(?:\.?(\w+)|\["((?:[^"\\]|\\.)*)"\])')


def _value(block: Any, path: str) -> Any:
    try:
        value = block.path_resolve(path)
    except ValueError:  # Keys can outlive their property.
        return None
    return tuple(value) if hasattr(value, "__len__") and not isinstance(value, str) else value


def _set(block: Any, path: str, value: Any) -> None:
    if match := _PATH.fullmatch(path):
        above, name, custom = match.groups()
        owner = block.path_resolve(above) if above else block
        if name:
            setattr(owner, name, value)
        else:
            owner[bpy.utils.unescape_identifier(custom)] = value


@contextmanager
def kept() -> Iterator[None]:
    """Keyed properties end with the values that they began with."""
    blocks = (block for kind in _OWNERS for block in getattr(bpy.data, kind))
    paths = {(block, curve.data_path) for block in blocks for curve in keyed_curves(block)}
    before = {key: _value(*key) for key in paths}
    try:
        yield
    finally:
        for key, value in before.items():
            if _value(*key) != value:
                _set(*key, value)
