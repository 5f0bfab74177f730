"""Apply a recipe; save, apply and delete a preset."""

import contextlib
from typing import Any

import bpy
from bpy import props

import pliant

from ..bodies.operators import OnSelection, selection
from . import copying, presets


def title_of(recipe: str) -> str:
    return recipe.replace("_", " ").title()


_RECIPES = [
    (name.upper(), title_of(name), recipe.description, number)
    for number, (name, recipe) in enumerate(pliant.RECIPES.items())
]


def _preset_names(_operator: Any, _context: Any, _typed: str) -> list[str]:
    with contextlib.suppress(pliant.InputError):
        return list(presets.saved())
    return []


def _name(about: str) -> dict[str, Any]:
    return {"name": props.StringProperty(name="Name", description=about, search=_preset_names)}


class _Reporting(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Any) -> None:
        raise NotImplementedError

    def execute(self, context: Any) -> set[str]:
        try:
            self.run(context)
        except pliant.InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class _Applying(OnSelection, _Reporting):
    def apply(self, context: Any, recipe: pliant.Recipe) -> None:
        """To each selected body that it suits. The others are named, and left as they are."""
        given, refusals, notes = [], [], []
        for obj in sorted(selection(context), key=lambda obj: obj.name):
            try:
                copying.give(context.scene, obj, recipe)
            except pliant.InputError as error:
                refusals.append(str(error))
                continue
            given.append(obj.name)
            if keyed := copying.animated(obj, recipe):
                notes.append(f"{obj.name} keeps its animation of {', '.join(keyed)}.")
        if not given:
            raise pliant.InputError(" ".join(refusals))
        said = [f"Made {', '.join(given)} of {recipe.name}.", *notes, *refusals]
        self.report({"WARNING" if refusals or notes else "INFO"}, " ".join(said))


class PLIANT_OT_apply_recipe(_Applying):
    """Give the selected bodies a real material's values. Nothing else about them changes"""

    bl_idname = "pliant.apply_recipe"
    bl_label = "Apply Recipe"
    __annotations__ = {
        "recipe": props.EnumProperty(name="Recipe", description="The material", items=_RECIPES)
    }

    def run(self, context: Any) -> None:
        self.apply(context, pliant.Recipe.named(self.recipe))


class PLIANT_OT_apply_preset(_Applying):
    """Give the selected bodies this preset's material values. Nothing else about them changes"""

    bl_idname = "pliant.apply_preset"
    bl_label = "Apply Preset"
    __annotations__ = _name("A preset that is saved in this file")

    def run(self, context: Any) -> None:
        self.apply(context, presets.named(self.name))


class PLIANT_OT_save_preset(_Reporting):
    """Keep the active body's material values in this file, under a name of your own"""

    bl_idname = "pliant.save_preset"
    bl_label = "Save Preset"
    bl_options = {"UNDO"}
    bl_property = "name"
    __annotations__ = _name("A preset that already has this name is replaced")

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a mesh that is not a collider")
        obj = context.object
        return bool(obj and obj.type == "MESH" and copying.material_of(context.scene, obj))

    def invoke(self, context: Any, _event: Any) -> set[str]:
        if bpy.app.background:
            return self.execute(context)
        if not self.properties.is_property_set("name", ghost=False):
            self.name = context.object.name
        asking: set[str] = context.window_manager.invoke_props_dialog(self, confirm_text="Save")
        return asking

    def draw(self, _context: Any) -> None:
        self.layout.prop(self, "name")
        if self.name.strip() in _preset_names(self, None, ""):
            self.layout.label(text="This replaces the preset of that name", icon="ERROR")

    def run(self, context: Any) -> None:
        scene, obj, name = context.scene, context.object, self.name.strip()
        if not name:
            raise pliant.InputError("Give the preset a name.")
        kind = pliant.Kind(copying.kind_of(scene, obj))
        verb = "Replaced" if name in presets.saved() else "Saved"
        presets.save(pliant.Recipe(name, kind, copying.material_of(scene, obj)))
        self.report({"INFO"}, f"{verb} the preset {name}")


class PLIANT_OT_delete_preset(_Reporting):
    """Delete this preset from the file. Bodies that were given it keep their values"""

    bl_idname = "pliant.delete_preset"
    bl_label = "Delete Preset"
    bl_options = {"UNDO", "INTERNAL"}
    __annotations__ = _name("The preset to delete")

    def run(self, _context: Any) -> None:
        presets.delete(self.name)
        self.report({"INFO"}, f"Deleted the preset {self.name}")


CLASSES = (
    PLIANT_OT_apply_recipe, PLIANT_OT_apply_preset, PLIANT_OT_save_preset, PLIANT_OT_delete_preset,
)  # fmt: skip
