"""The sub-panels for a character's flesh: attachment, glue, painted stiffness and muscle."""

from typing import Any

import bpy

from ..controls.widgets import Panel, fields, link, say, weights
from ..export import members
from ..geometry import meshes
from ..playback import modifier_stack, node_tree
from ..props import features


def _group(layout: Any, obj: Any, name: str) -> None:
    weights(fields(layout, obj.pliant), obj.pliant, name, "Group")


class PLIANT_OT_clear_missing(bpy.types.Operator):
    """Forget the glue partner, the scalp or the fibre curve that was deleted"""

    bl_idname = "pliant.clear_missing"
    bl_label = "Clear Missing"
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a body")
        return context.object is not None

    def execute(self, context: Any) -> set[str]:
        features.note_links(context.object.pliant)
        context.object.update_tag()
        return {"FINISHED"}


class _FleshPanel(Panel):
    bl_parent_id = "PLIANT_PT_character"
    bl_options = {"DEFAULT_CLOSED"}
    kinds: tuple[str, ...] = features.SOFT

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        is_free = obj is not None and obj.type == "MESH" and not obj.pliant.fixed
        return is_free and members.kind_of(context.scene, obj) in cls.kinds


class PLIANT_PT_character(_FleshPanel):
    bl_label = "Character"
    bl_parent_id = "PLIANT_PT_body"

    def draw(self, _context: Any) -> None:
        """It only holds the panels below."""


class PLIANT_PT_attachment(_FleshPanel):
    bl_label = "Follow Animation"

    def draw(self, context: Any) -> None:
        layout, obj = self.layout, context.object
        fields(layout, obj.pliant, "attach_stiffness")
        if is_rigged := features.is_rigged(obj):
            _group(layout, obj, "attach_group")
            fields(layout, obj.pliant, "attach_damping")
        fields(layout, obj.pliant, "max_distance")
        if features.is_leashed(obj):
            _group(layout, obj, "distance_group")
        if not is_rigged:
            return
        leading = [each.name for each in modifier_stack.leaders(obj)]
        sources = ", ".join([*leading, *["its shape keys"] * bool(obj.data.shape_keys)])
        notes = [f"It follows {sources}{' and ' if sources else ''}the object's motion."]
        if features.is_leashed(obj) and meshes.pin_groups(obj) and not obj.pliant.pins_follow:
            notes.append("Its pins stay where they start. Animated Pins takes them along.")
        say(layout, context, notes, "INFO")


class PLIANT_PT_jiggle(_FleshPanel):
    bl_label = "Jiggle"
    kinds = ("SOLID",)

    def draw(self, context: Any) -> None:
        _group(self.layout, context.object, "jiggle_group")
        if features.jiggles(context.object):
            fields(self.layout, context.object.pliant, "jiggle_depth")


class PLIANT_PT_glue(_FleshPanel):
    bl_label = "Glue"

    def draw(self, context: Any) -> None:
        layout, obj = self.layout, context.object
        link(layout, obj.pliant, "glue_to", "Glue To")
        if features.partner(obj):
            fields(layout, obj.pliant, "glue_stiffness")
            _group(layout, obj, "glue_group")
            fields(
                layout, obj.pliant, "attach_damping", "glue_slide", "glue_two_way", "glue_contact"
            )


class PLIANT_PT_painted(_FleshPanel):
    bl_label = "Painted Stiffness"
    bl_parent_id = "PLIANT_PT_material"

    def draw(self, context: Any) -> None:
        layout, obj = self.layout, context.object
        _group(layout, obj, "stiffness_group")
        if obj.pliant.stiffness_group:
            fields(layout, obj.pliant, "softest")


class PLIANT_PT_muscle(_FleshPanel):
    bl_label = "Muscle"
    kinds = ("SOLID",)

    def draw(self, context: Any) -> None:
        layout, body = self.layout, context.object.pliant
        link(layout, body, "fibre_curve", "Curve")
        if not body.fibre_curve:
            return
        unused = () if body.fibre_layout == "HELICAL" else ("fibre_pitch",)
        fields(layout, body, *(name for name in features.MUSCLE if name not in unused))
        layout.label(text="Wave")
        fields(layout, body, *features.WAVE)
        if not context.scene.pliant.quasistatic:
            layout.separator()
            fields(layout, body, *features.THRUST)


class PLIANT_PT_failure(_FleshPanel):
    bl_label = "Tearing"
    bl_parent_id = "PLIANT_PT_material"
    kinds = ("SOLID", "CLOTH")

    def draw(self, context: Any) -> None:
        fields(self.layout, context.object.pliant, "fail_stretch")
        if features.can_tear(context.object):
            note = f"It tears between its faces. The attribute {node_tree.TORN} is 1 along a tear."
            say(self.layout, context, [note], "INFO")
        elif features.can_fail(context.object):
            note = (
                f"The attribute {node_tree.TORN} is 1 where it has failed. To open a gap, give "
                "that to a Delete Geometry node below the Pliant modifier."
            )
            say(self.layout, context, [note], "INFO")


CLASSES = (
    PLIANT_OT_clear_missing, PLIANT_PT_character, PLIANT_PT_attachment, PLIANT_PT_jiggle,
    PLIANT_PT_glue, PLIANT_PT_painted, PLIANT_PT_muscle, PLIANT_PT_failure,
)  # fmt: skip
