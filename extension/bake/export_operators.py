"""Writes a bake for other programs, and a scene for `pliant bake` on another machine."""

import warnings
from pathlib import Path
from typing import Any

import bpy
from bpy import props

import pliant

from ..export import members
from . import validate
from .operator_bases import BakeOperator, OnFolder
from .shot import describe_shot, timeline_of

_FORMATS = [
    ("MDD", "MDD", "One point cache for each body"),
    ("PC2", "PC2", "One point cache for each body"),
    ("OBJ", "OBJ Sequence", "Meshes, frame by frame"),
]


class PLIANT_OT_export(OnFolder):
    """Write every vertex of the bake, in world space and metres"""

    bl_idname = "pliant.export"
    bl_label = "Export Bake"
    needs_bake, needs_rest = True, False
    __annotations__ = OnFolder.__annotations__ | {
        "format": props.EnumProperty(
            name="Format", description="The kind of file to write", items=_FORMATS
        )
    }

    def run(self, context: Any) -> list[str]:
        bake = validate.attached_bake(context.scene)
        with warnings.catch_warnings(record=True) as given:
            warnings.simplefilter("always", pliant.PliantWarning)
            written = pliant.export_bake(bake, self.folder, self.format.lower())
        said = (str(each.message) for each in given if each.category is pliant.PliantWarning)
        return [f"Wrote {len(written):,} files to {self.folder}", *said]


class PLIANT_OT_export_scene(BakeOperator):
    """Write the scene, with its meshes and animation, as a file that `pliant bake` takes"""

    bl_idname = "pliant.export_scene"
    bl_label = "Export Scene File"
    bl_options = {"UNDO"}
    needs_rest = False
    __annotations__ = {
        "filepath": props.StringProperty(name="File", subtype="FILE_PATH"),
        "filter_glob": props.StringProperty(default="*.toml", options={"HIDDEN"}),
        "check_existing": props.BoolProperty(default=True, options={"HIDDEN"}),
    }

    def invoke(self, context: Any, _event: Any) -> set[str]:
        if not self.properties.filepath:
            self.properties.filepath = f"{Path(bpy.data.filepath).stem or 'scene'}.toml"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Any) -> list[str]:
        if not self.filepath:
            raise pliant.InputError("No file is chosen. Set `filepath`.")
        path = bpy.path.ensure_ext(bpy.path.abspath(self.filepath), ".toml")
        shot = describe_shot(context.scene, timeline_of(context.scene))
        pliant.save_scene(shot.scene, path)
        members.assign_ids(context.scene)
        return [f"Wrote {path}", *shot.messages]


CLASSES = (PLIANT_OT_export, PLIANT_OT_export_scene)
