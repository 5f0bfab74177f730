"""What a body's false colour shows."""

from typing import Any

# The kinds of body that have each measure.
KINDS = {
    "STRETCH": ("SOLID", "CLOTH", "ROD"),
    "STRESS": ("SOLID", "CLOTH", "ROD"),
    "CONTACT_PRESSURE": ("SOLID", "CLOTH", "RIGID"),
}


def shown(obj: Any) -> str | None:
    """None while it has its own colours."""
    view = obj.pliant.view
    return view.measure if view.false_colour and obj.pliant.kind in KINDS[view.measure] else None


def reading_of(obj: Any) -> str | None:
    """The method of a `Simulation` or a `Bake` that gives it, unless Blender works it out."""
    return measure.lower() if (measure := shown(obj)) and measure != "STRETCH" else None


def range_name(measure: str) -> str:
    """The view's property that holds the value that shows as full red."""
    return {"STRETCH": "range", "STRESS": "stress_range"}.get(measure, "pressure_range")
