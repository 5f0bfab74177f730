"""The sidebar's panel for force fields."""

from typing import Any

from ..controls.widgets import Panel, fields, say
from ..export import force_fields

_MOST_NOTES = 6


def summary(scene: Any) -> tuple[str, list[str]]:
    """How many objects of the collection act, and what to say of the others."""
    found, acting = force_fields.collected(scene), force_fields.acting(scene)
    notes = [text for obj in found if (text := force_fields.refusal(obj))]
    notes += [text for obj in acting for text in force_fields.remarks(obj)]
    count = sum(obj.field.apply_to_location for obj in acting)
    return f"Acting: {count} of {len(found)}", notes


class PLIANT_PT_fields(Panel):
    bl_label = "Force Fields"
    bl_parent_id = "PLIANT_PT_scene"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        fields(self.layout, context.scene.pliant, "fields")
        if context.scene.pliant.fields:
            count, notes = summary(context.scene)
            self.layout.label(text=count, icon="FORCE_WIND")
            say(self.layout, context, notes[:_MOST_NOTES], "INFO")
            if len(notes) > _MOST_NOTES:
                self.layout.label(text=f"And {len(notes) - _MOST_NOTES:,} more")


CLASSES = (PLIANT_PT_fields,)
