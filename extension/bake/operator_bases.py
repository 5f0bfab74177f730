"""What the buttons that start long work, or need it finished, are built on."""

from pathlib import Path
from typing import Any

import bpy
from bpy import props

import pliant

from ..controls import wording
from ..export import mesh_faults
from ..live.prepare_batch import Batch
from ..window import modal_jobs
from ..window.redraw import redraw_sidebars
from . import attachment, jobs


class BakeOperator(bpy.types.Operator):
    """Subclasses define `run`. It returns a headline and then warnings, or raises `PliantError`."""

    needs_bake = False
    needs_rest = True  # Whether it must wait for a running bake.

    @classmethod
    def poll(cls, context: Any) -> bool:
        if cls.needs_rest and (jobs.running or Batch.current):
            cls.poll_message_set("Pliant is still working")
        elif cls.needs_bake and not attachment.is_attached(context.scene):
            cls.poll_message_set("The scene has no bake")
        else:
            return True
        return False

    def execute(self, context: Any) -> set[str]:
        try:
            said = self.run(context)
        except pliant.PliantError as error:
            self.report({"ERROR"}, *wording.for_report(self, [mesh_faults.noted(error)]))
            return {"CANCELLED"}
        finally:
            redraw_sidebars()
        for place, text in reversed([*enumerate(wording.for_report(self, said))]):
            self.report({"WARNING" if place else "INFO"}, text)
        return {"FINISHED"}


class LongOperator(BakeOperator):
    """From a script it blocks. From the interface it stops playback and leaves its work running."""

    blocks = True

    def invoke(self, context: Any, _event: Any) -> set[str]:
        self.blocks = bpy.app.background
        modal_jobs.stop_playback(context)
        return self.execute(context)


class Deleting(BakeOperator):
    def invoke(self, context: Any, event: Any) -> set[str]:
        warning = "Undo cannot bring the files back, and a saved file may still play them."
        return context.window_manager.invoke_confirm(
            self, event, message=warning, confirm_text="Delete", icon="WARNING"
        )


class OnFolder(BakeOperator):
    __annotations__ = {
        "directory": props.StringProperty(name="Folder", subtype="DIR_PATH"),
        "filter_folder": props.BoolProperty(default=True, options={"HIDDEN"}),
    }

    @property
    def folder(self) -> Path:
        if not self.directory:
            raise pliant.InputError("No folder is chosen. Set `directory`.")
        return Path(bpy.path.abspath(self.directory)).resolve()

    def invoke(self, context: Any, _event: Any) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}
