"""Import URDF, and the buttons for poses, keys and the review."""

import math
from pathlib import Path
from typing import Any

import bpy
from bpy import props
from bpy_extras.io_utils import ImportHelper

import pliant
from pliant.errors import about

from ..bake.operator_bases import BakeOperator
from ..export import robot_parts
from ..live.prepare_batch import Batch
from ..window.selection import select_only
from . import posing, review, urdf_import


def _text(title: str, description: str, **options: Any) -> Any:
    return props.StringProperty(
        name=title, description=description, options={"SKIP_SAVE"}, **options
    )


class PLIANT_OT_import_urdf(BakeOperator, ImportHelper):
    """Add a robot from a URDF file at the 3D cursor, with its joint controls, ready to play"""

    bl_idname = "pliant.import_urdf"
    bl_label = "Import URDF"
    bl_options = {"UNDO"}
    __annotations__ = {
        "filter_glob": props.StringProperty(default="*.urdf;*.xml;*.xacro", options={"HIDDEN"}),
        "packages": props.StringProperty(
            name="Packages",
            description="The folder that holds the packages of package:// paths, if they are not "
            "found around the file",
        ),
    }

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Pliant is preparing" if Batch.current else "Switch to Object Mode")
        return context.mode == "OBJECT" and not Batch.current

    def run(self, context: Any) -> list[str]:
        if not self.filepath:
            raise pliant.InputError("No file is chosen. Set `filepath`.")
        packages = bpy.path.abspath(self.packages) if self.packages else None
        robot = pliant.load_robot(Path(bpy.path.abspath(self.filepath)), packages)
        root = urdf_import.add(context.scene, robot, context.scene.cursor.location)
        context.view_layer.update()
        select_only(root)
        links, joints = robot_parts.links(root), robot_parts.joints(root)
        counts = f"{len(links)} bodies and {len(joints)} moving joints"
        return [f"{root.name} has {counts}", *robot.messages]


class _OnRobot(BakeOperator):
    """Subclasses define `act`, which returns what to say."""

    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not (root := robot_parts.current(context)):
            cls.poll_message_set("Select a part of a robot")
        elif root.library or root.override_library:
            cls.poll_message_set("The robot is linked. Make it local first")
        else:
            return True
        return False

    def run(self, context: Any) -> list[str]:
        root = robot_parts.current(context)
        with about(robot_parts.label(root)):
            return [self.act(context, root)]


class _OnPose(_OnRobot):
    __annotations__ = {"name": _text("Name", "The pose. With none, the highlighted one")}


class PLIANT_OT_save_pose(_OnRobot):
    """Keep the joints' present values as a new pose"""

    bl_idname = "pliant.save_pose"
    bl_label = "Save Pose"
    __annotations__ = {"name": _text("Name", "A pose that has this name is replaced")}

    def act(self, _context: Any, root: Any) -> str:
        return f"Saved {posing.save(root, self.name.strip() or posing.unused_name(root))}"


class PLIANT_OT_replace_pose(_OnRobot):
    """Overwrite the highlighted pose with the joints' present values"""

    bl_idname = "pliant.replace_pose"
    bl_label = "Replace Pose"

    def act(self, _context: Any, root: Any) -> str:
        return f"Replaced {posing.save(root, '')}"


class PLIANT_OT_apply_pose(_OnPose):
    """Set the joints to this pose. The root stays where it is"""

    bl_idname = "pliant.apply_pose"
    bl_label = "Apply Pose"
    __annotations__ = dict(_OnPose.__annotations__)

    def act(self, _context: Any, root: Any) -> str:
        return f"Applied {posing.apply(root, self.name)}"


class PLIANT_OT_delete_pose(_OnPose):
    """Forget this pose. Joints and keys stay as they are"""

    bl_idname = "pliant.delete_pose"
    bl_label = "Delete Pose"
    __annotations__ = dict(_OnPose.__annotations__)

    def act(self, _context: Any, root: Any) -> str:
        return f"Deleted {posing.delete(root, self.name)}"


class PLIANT_OT_key_joints(_OnRobot):
    """Key the joints on this frame"""

    bl_idname = "pliant.key_joints"
    bl_label = "Key Joints"
    __annotations__ = {
        "joint": _text("Joint", "Its name in the URDF file. With none, every joint"),
        "root": props.BoolProperty(
            name="Root", description="Key the root's location and rotation", options={"SKIP_SAVE"}
        ),
    }

    @classmethod
    def description(cls, _context: Any, options: Any) -> str:
        what = "this joint" if options.joint else "every joint"
        return f"Key {what}{', and where the root is,' if options.root else ''} on this frame"

    def act(self, context: Any, root: Any) -> str:
        count = posing.key(root, self.joint, with_root=self.root)
        keyed = self.joint or f"{count} joints"
        return f"Keyed {keyed}{' and the root' * self.root} on frame {context.scene.frame_current}"


class PLIANT_OT_review_joints(_OnRobot):
    """Check each joint's position, speed and acceleration at every substep of the frame range"""

    bl_idname = "pliant.review_joints"
    bl_label = "Review Trajectory"

    def act(self, context: Any, root: Any) -> str:
        review.review(context.scene, root)
        return review.verdict(root)


class PLIANT_OT_jump_to_finding(_OnRobot):
    """Go to the nearest frame and select the joint's controller"""

    bl_idname = "pliant.jump_to_finding"
    bl_label = "Jump to Finding"
    bl_options = {"UNDO", "INTERNAL"}
    __annotations__ = {"index": props.IntProperty(min=0)}

    def act(self, context: Any, root: Any) -> str:
        findings, scene = root.pliant_robot.findings, context.scene
        if self.index >= len(findings):
            raise pliant.InputError(f"its review has only {len(findings)} findings.")
        finding, root.pliant_robot.active_finding = findings[self.index], self.index
        stretch = scene.render.frame_map_new / scene.render.frame_map_old
        scene.frame_set(math.floor(finding.frame * stretch + 0.5))
        select_only(next((j.obj for j in robot_parts.joints(root) if j.name == finding.name), None))
        return f"{finding.name}: {review.in_words(finding)}"


CLASSES = (
    PLIANT_OT_import_urdf, PLIANT_OT_save_pose, PLIANT_OT_replace_pose, PLIANT_OT_apply_pose,
    PLIANT_OT_delete_pose, PLIANT_OT_key_joints, PLIANT_OT_review_joints, PLIANT_OT_jump_to_finding,
)  # fmt: skip
