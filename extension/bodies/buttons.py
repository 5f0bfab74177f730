"""The small buttons beside a body's settings."""

import contextlib
from typing import Any

import bpy

import pliant
from pliant.scene.body import plain_moduli

from ..controls import property_groups
from ..export import robot_parts
from ..playback import tubes
from ..props import setting_values
from ..window.selection import select_only
from . import estimates, mass_properties

_CELLS = 16  # Along a body that is refused, and so has no estimate.


class _OnMesh(bpy.types.Operator):
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a mesh")
        return context.object is not None and context.object.type == "MESH"


class PLIANT_OT_pin_group_add(_OnMesh):
    """Pin with another vertex group. Where groups overlap, the highest weight wins"""

    bl_idname = "pliant.pin_group_add"
    bl_label = "Add Group"

    def execute(self, context: Any) -> set[str]:
        context.object.pliant.more_pin_groups.add()
        return {"FINISHED"}


class PLIANT_OT_pin_group_remove(_OnMesh):
    """Stop pinning with this vertex group. The group itself is kept"""

    bl_idname = "pliant.pin_group_remove"
    bl_label = "Remove Group"
    __annotations__ = {"index": bpy.props.IntProperty(min=0)}

    def execute(self, context: Any) -> set[str]:
        context.object.pliant.more_pin_groups.remove(self.index)
        context.object.update_tag()
        return {"FINISHED"}


class PLIANT_OT_rod_from_curve(bpy.types.Operator):
    """Make a rod, shown as a tube, along each selected curve. The curves are kept"""

    bl_idname = "pliant.rod_from_curve"
    bl_label = "Rod from Curve"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a curve, in Object Mode")
        return context.mode == "OBJECT" and any(o.type == "CURVE" for o in context.selected_objects)

    def execute(self, context: Any) -> set[str]:
        rods = [tubes.rod_from_curve(o) for o in context.selected_objects if o.type == "CURVE"]
        context.view_layer.update()
        select_only(rods[0])
        for rod in rods:
            rod.select_set(True)
        return {"FINISHED"}


class PLIANT_OT_toggle_tube(_OnMesh):
    """Show the rod as a tube of its radius, or as its bare centreline, which does not render"""

    bl_idname = "pliant.toggle_tube"
    bl_label = "Show as Tube"

    def execute(self, context: Any) -> set[str]:
        (tubes.remove if tubes.of(context.object) else tubes.add)(context.object)
        return {"FINISHED"}


def _cell_size(scene: Any, obj: Any) -> float:
    """The one that Pliant would choose, in Blender units, so that nothing changes yet."""
    with contextlib.suppress(pliant.PliantError):
        if size := estimates.estimate(scene, obj).resolution:
            return size / setting_values.metres_a_unit(scene)
    return (max(obj.dimensions) or 1) / _CELLS


class PLIANT_OT_toggle_automatic(bpy.types.Operator):
    """Switch between a value of your own and leaving it to Pliant"""

    bl_idname = "pliant.toggle_automatic"
    bl_label = "Automatic"
    bl_options = {"UNDO", "INTERNAL"}
    # One of the active object's, of the highlighted contact pair's, or of the robot's.
    __annotations__ = {"setting": bpy.props.StringProperty()}

    @classmethod
    def description(cls, _context: Any, options: Any) -> str:
        declared = setting_values.BODY_SETTINGS | setting_values.PAIR_SETTINGS
        setting = (declared | setting_values.ROBOT_SETTINGS).get(options.setting)
        return f"{setting.description}. {cls.__doc__}" if setting else ""

    def execute(self, context: Any) -> set[str]:
        name, world = self.setting, context.scene.pliant
        if name == "resolution" and (obj := context.object):
            obj.pliant.resolution = 0 if obj.pliant.resolution else _cell_size(context.scene, obj)
            return {"FINISHED"}
        groups = [context.object.pliant] if context.object else []
        groups += world.contact_pairs[world.active_contact_pair :][:1]
        groups += [root.pliant_robot] if (root := robot_parts.current(context)) else []
        group = next(
            (each for each in groups if name in property_groups.optional_settings(each)), None
        )
        if group is None:
            self.report({"ERROR"}, f'"{name}" is not a setting that can be left to Pliant.')
            return {"CANCELLED"}
        if group.is_property_set(name):
            group.property_unset(name)
            group.id_data.update_tag()
        elif name in mass_properties.NAMES:
            try:
                setattr(group, name, mass_properties.of_mesh(context.scene, group.id_data)[name])
            except pliant.InputError as error:
                self.report({"ERROR"}, str(error))
                return {"CANCELLED"}
        elif name.endswith("young") and not group.is_property_set("young"):
            plain = plain_moduli(pliant.Kind(group.kind.lower()))
            for each in plain if name == "young" else [name]:  # So that nothing changes yet.
                if not group.is_property_set(each):
                    setattr(group, each, plain.get(each, plain.get("young", group.young)))
        elif name.endswith(("_young", "_poisson")):
            setattr(group, name, getattr(group, name.partition("_")[2]))
        else:
            starts = {
                "friction": 0.5,
                "resistance": world.contact_resistance,
                "self_contact": True,
                "mass": 1.0,
                "max_effort": 10.0,
                "start_frame": context.scene.frame_current,
            }
            setattr(group, name, starts.get(name, getattr(group, name)))
        return {"FINISHED"}


CLASSES = (
    PLIANT_OT_pin_group_add, PLIANT_OT_pin_group_remove, PLIANT_OT_rod_from_curve,
    PLIANT_OT_toggle_tube, PLIANT_OT_toggle_automatic,
)  # fmt: skip
