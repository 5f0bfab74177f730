"""Lets a library override keep settings of its own."""

from typing import Any

from bpy import props


def overridable(fields: dict[str, Any]) -> dict[str, Any]:
    """But for those that only show another, which Blender would set a second time on loading."""
    for field in fields.values():
        if "set" not in field.keywords:
            grows = ["USE_INSERTION"] * (field.function is props.CollectionProperty)
            field.keywords["override"] = {"LIBRARY_OVERRIDABLE", *grows}
    return fields
