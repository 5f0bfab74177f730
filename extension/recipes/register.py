"""The Recipe menu."""

from typing import Any

import bpy

import pliant

from ..controls.widgets import beside
from . import copying, operators, presets


def _presets() -> tuple[list[pliant.Recipe], str]:
    """With why they cannot be read, if so."""
    try:
        return list(presets.saved().values()), ""
    except pliant.InputError as error:
        return [], str(error)


class PLIANT_MT_delete_preset(bpy.types.Menu):
    """Delete a preset from the file"""

    bl_label = "Delete Preset"

    def draw(self, _context: Any) -> None:
        for preset in _presets()[0]:
            button = self.layout.operator("pliant.delete_preset", text=preset.name, translate=False)
            button.name = preset.name


class PLIANT_MT_recipes(bpy.types.Menu):
    """Give the selected bodies the values of a real material, or of a preset of your own"""

    bl_label = "Recipe"

    def draw(self, context: Any) -> None:
        layout, kind = self.layout, copying.kind_of(context.scene, context.object)
        for name, recipe in pliant.RECIPES.items():
            if recipe.kind == kind:
                layout.operator(
                    "pliant.apply_recipe", text=operators.title_of(name)
                ).recipe = name.upper()
        saved, trouble = _presets()
        layout.separator()
        for name in (preset.name for preset in saved if preset.kind == kind):
            layout.operator("pliant.apply_preset", text=name, translate=False).name = name
        if trouble:
            layout.label(text=trouble, icon="ERROR", translate=False)
        layout.separator()
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("pliant.save_preset", text="Save as Preset...", icon="ADD")
        if saved:
            layout.menu("PLIANT_MT_delete_preset", icon="REMOVE")


def recipe_title(scene: Any, obj: Any) -> str:
    """Nothing is stored: an object shows the recipe whose values it has, until one is edited."""
    material, kind = copying.material_of(scene, obj), pliant.Kind(copying.kind_of(scene, obj))
    titled = [
        *((preset.name, preset) for preset in _presets()[0]),
        *((operators.title_of(name), recipe) for name, recipe in pliant.RECIPES.items()),
        ("Default", pliant.Recipe("default", kind, {})),
    ]
    return next((title for title, each in titled if copying.is_made_of(material, each)), "Custom")


def draw_recipes(layout: Any, context: Any) -> None:
    """One row, for an active object that is a body."""
    title = recipe_title(context.scene, context.object)
    beside(layout, "Recipe").menu("PLIANT_MT_recipes", text=title, translate=False)


CLASSES = (*operators.CLASSES, PLIANT_MT_delete_preset, PLIANT_MT_recipes)
