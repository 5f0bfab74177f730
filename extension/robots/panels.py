"""The Robot panel."""

from typing import Any

import bpy

from pliant import InputError
from pliant.errors import about

from ..compat import keyed_curves
from ..controls.widgets import Panel, fields, say
from ..export import joints, robot_joints, robot_parts
from ..export.robot_parts import AXIS, Joint
from ..export.transforms import can_move
from . import properties, review, sliders

_TARGET_UNITS = {"VELOCITY": ("°/s", "m/s"), "TORQUE": ("N m", "N")}


def draw_import(menu: Any, _context: Any) -> None:
    menu.layout.operator("pliant.import_urdf", text="Robot (.urdf)")


class PLIANT_PT_robot(Panel):
    bl_label = "Robot"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 3

    def draw(self, context: Any) -> None:
        layout = self.layout
        layout.operator("pliant.import_urdf", icon="IMPORT")
        if not (root := robot_parts.current(context)):
            return
        layout.label(text=root.name, icon="EMPTY_ARROWS", translate=False)
        row = fields(layout, root.pliant_robot, "articulated")
        row.enabled = not (root.library or root.override_library)
        try:
            with about(robot_parts.label(root)):
                robot_parts.checked_joints(root)
            for joint in robot_joints.of(root) if root.pliant_robot.articulated else ():
                joints.links(context.scene, joint)
        except InputError as error:
            say(layout, context, [str(error)], "ERROR")


class _RobotPanel(Panel):
    bl_parent_id = "PLIANT_PT_robot"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return robot_parts.current(context) is not None


class PLIANT_PT_mechanism(_RobotPanel):
    bl_label = "Articulation"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        root = robot_parts.current(context)
        return bool(root and root.pliant_robot.articulated)

    def draw(self, context: Any) -> None:
        layout, root = self.layout, robot_parts.current(context)
        robot = root.pliant_robot
        fields(layout, robot, "free_base", "self_contact", "motor")
        fields(layout, robot, *["max_effort"] * (robot.motor != "OFF"))
        fields(layout, robot, "joint_damping", "joint_friction")
        if robot.motor in _TARGET_UNITS:
            layout.label(text="Targets")
            column = layout.column(align=True)
            for joint in robot_parts.joints(root):
                if not joint.stored.leader:
                    text = f"{joint.name} ({_TARGET_UNITS[robot.motor][joint.slides]})"
                    column.prop(joint.stored, "target", text=text, translate=False)
        notes = ["The sliders give only the pose that it starts in."] * (robot.motor != "POSITION")
        if robot.free_base and can_move(root):
            notes.append("Its base is free, so the root's motion counts only on the start frame.")
        say(layout, context, notes, "INFO")


def _key_icon(joint: Joint, frame: int) -> str:
    for curve in keyed_curves(joint.obj):
        if (curve.data_path, curve.array_index) == (joint.channel, AXIS):
            if abs(curve.evaluate(frame) - joint.value) > 1e-6:
                return "DECORATE_OVERRIDE"  # The next change of frame will undo this value.
            is_keyed = any(point.co.x == frame for point in curve.keyframe_points)
            return "DECORATE_KEYFRAME" if is_keyed else "DECORATE_ANIMATE"
    return "DECORATE"


class PLIANT_PT_joints(_RobotPanel):
    bl_label = "Joints"

    def draw(self, context: Any) -> None:
        layout, root, scene = self.layout, robot_parts.current(context), context.scene
        row = layout.row()
        row.prop(root.pliant_robot, "preview")
        row.prop(scene.tool_settings, "use_keyframe_insert_auto", text="Auto Key")
        column, icons = layout.column(align=True), set()
        for joint in robot_parts.joints(root):
            row = column.row(align=True)
            row.enabled = joint.is_free
            sliders.draw(row, joint)
            icon = _key_icon(joint, scene.frame_current_final) if joint.is_free else "DRIVER"
            row.operator("pliant.key_joints", text="", icon=icon).joint = joint.name
            icons.add(icon)
        row = layout.row(align=True)
        row.operator("pliant.key_joints", text="Key All", icon="KEY_HLT")
        row.operator("pliant.key_joints", text="With Root", icon="KEY_HLT").root = True
        if "DRIVER" in icons:
            layout.label(text="Grey joints mimic others", icon="DRIVER")
        if "DECORATE_OVERRIDE" in icons:
            say(layout, context, ["Key the changed joints, or the next frame resets them."], "INFO")


class PLIANT_UL_poses(bpy.types.UIList):
    def draw_item(
        self, _context: Any, layout: Any, _robot: Any, pose: Any, _icon: int, _data: Any, _name: str
    ) -> None:
        layout.prop(pose, "name", text="", emboss=False, icon="POSE_HLT")


class PLIANT_PT_poses(_RobotPanel):
    bl_label = "Poses"

    def draw(self, context: Any) -> None:
        layout, robot = self.layout, robot_parts.current(context).pliant_robot
        row = layout.row()
        row.template_list("PLIANT_UL_poses", "", robot, "poses", robot, "active_pose", rows=2)
        column = row.column(align=True)
        column.operator("pliant.save_pose", text="", icon="ADD")
        if robot.poses:
            column.operator("pliant.delete_pose", text="", icon="REMOVE")
            row = layout.row(align=True)
            row.operator("pliant.apply_pose", text="Apply")
            row.operator("pliant.replace_pose", text="Replace")


class PLIANT_PT_links(_RobotPanel):
    bl_label = "Links"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, root = self.layout, robot_parts.current(context)
        idle = ("drive_strength", "turn_strength") if root.pliant_robot.articulated else ()
        shared = [name for name in properties.SHARED if name not in idle]
        fields(layout, root.pliant_robot, *shared)
        links = robot_parts.links(root)
        if any(len({getattr(link.pliant, name) for link in links}) > 1 for name in shared):
            note = f"The links differ. These are {links[0].name}'s, and a change sets them all."
            say(layout, context, [note], "INFO")


class PLIANT_UL_findings(bpy.types.UIList):
    def draw_item(
        self, _context: Any, layout: Any, _robot: Any, finding: Any, _icon: int, _data: Any,
        _name: str, index: int,
    ) -> None:  # fmt: skip
        row = layout.row(align=True)
        row.alert = finding.exceeds
        row.label(text=finding.name, translate=False)
        row.label(text=review.amount(finding, finding.value), translate=False)
        row.operator("pliant.jump_to_finding", text="", icon="TIME", emboss=False).index = index


class PLIANT_PT_review(_RobotPanel):
    bl_label = "Trajectory Review"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, root = self.layout, robot_parts.current(context)
        robot, motions = root.pliant_robot, {joint.slides for joint in robot_parts.joints(root)}
        for slides, word in ((False, "turn"), (True, "slide")):
            if slides in motions:
                layout.label(text="Sliding joints" if slides else "Turning joints")
                fields(layout, robot, f"{word}_speed", f"{word}_acceleration")
        layout.operator("pliant.review_joints", icon="VIEWZOOM")
        if not robot.reviewed:
            return
        if not context.screen.is_animation_playing and review.is_outdated(context.scene, root):
            say(layout, context, ["The motion or a threshold has changed. Review again."], "ERROR")
        layout.label(text=review.verdict(root))
        if robot.findings:
            layout.template_list(
                "PLIANT_UL_findings", "", robot, "findings", robot, "active_finding"
            )
        for finding in robot.findings[robot.active_finding :][:1]:
            say(layout, context, [f"{finding.name}: {review.in_words(finding)}."], "INFO")


class PLIANT_PT_import_notes(_RobotPanel):
    bl_label = "Import Warnings"

    @classmethod
    def poll(cls, context: Any) -> bool:
        root = robot_parts.current(context)
        return bool(root and root.pliant_robot.messages)

    def draw(self, context: Any) -> None:
        say(
            self.layout,
            context,
            robot_parts.current(context).pliant_robot.messages.splitlines(),
            "INFO",
        )


CLASSES = (
    PLIANT_UL_poses, PLIANT_UL_findings, PLIANT_PT_robot, PLIANT_PT_mechanism, PLIANT_PT_joints,
    PLIANT_PT_poses, PLIANT_PT_links, PLIANT_PT_review, PLIANT_PT_import_notes,
)  # fmt: skip
