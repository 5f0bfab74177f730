"""The buttons that follow a refusal."""

from typing import Any

from ..export import mesh_faults
from .widgets import say


def draw_faults(layout: Any, context: Any, said: list[str]) -> None:
    """A button for each body that was refused, under its refusal unless that is `said` already."""
    for obj in mesh_faults.among(context.scene):
        fault = mesh_faults.of(obj)
        assert fault
        say(layout, context, {str(fault.error)} - {*said} if obj == context.object else (), "ERROR")
        whose = "" if obj == context.object else f" of {obj.name}"
        text = f"Select Faulty {fault.kind}{whose}"
        button = layout.operator(
            "pliant.select_fault", text=text, icon="RESTRICT_SELECT_OFF", translate=False
        )
        button.object = obj.name_full
