"""The Demos menu. The ZIP carries the scripts of examples/blender, and each builds a new scene."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy import props

from ..bake.operator_bases import BakeOperator
from ..controls.widgets import Panel, say
from ..live import drag_session, manager, warmup
from ..window import modal_jobs

_examples = importlib.import_module("..examples.blender", __package__)
_ITEMS = [
    (name.upper(), _examples.title(demo), _examples.summary(demo).removesuffix("."), number)
    for number, (name, demo) in enumerate(_examples.DEMOS.items())
]


@contextmanager
def _all_or_nothing(window: Any) -> Iterator[None]:
    scene, known = window.scene, {block.session_uid for block in bpy.data.user_map()}
    try:
        yield
    except BaseException:
        window.scene = scene
        bpy.data.batch_remove([b for b in bpy.data.user_map() if b.session_uid not in known])
        manager.release_unused()
        raise


class PLIANT_OT_open_demo(BakeOperator):
    """Build a demo in a new scene, ready to play. Your own scenes stay as they are"""

    bl_idname = "pliant.open_demo"
    bl_label = "Open Demo"
    bl_options = {"UNDO"}
    __annotations__ = {
        "demo": props.EnumProperty(name="Demo", description="The scene to build", items=_ITEMS)
    }

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Switch to Object Mode" if context.window else "It needs a window")
        return super().poll(context) and context.mode == "OBJECT" and context.window is not None

    def run(self, context: Any) -> list[str]:
        drag_session.stop()
        modal_jobs.stop_playback(context)
        # While the kernels compile, Prepare waits for them behind its progress bar.
        call = "EXEC_DEFAULT" if warmup.progress() is None else "INVOKE_DEFAULT"
        own = context.scene.name
        with _all_or_nothing(context.window):
            scene = _examples.open_demo(_examples.DEMOS[self.demo.lower()], call)
        return [f'Opened {scene.name}. Your work is still in the scene "{own}"']


class PLIANT_PT_demos(Panel):
    bl_label = "Demos"
    bl_order = 100

    def draw(self, context: Any) -> None:
        column, (first, title, *_) = self.layout.column(align=True), _ITEMS[0]
        column.operator("pliant.open_demo", text=f"Open {title}", icon="SCENE_DATA").demo = first
        column.operator_menu_enum("pliant.open_demo", "demo", text="All Demos")
        if isinstance(text := context.scene.get(_examples.INSTRUCTIONS), bpy.types.Text):
            say(self.layout, context, _examples.paragraphs(text.as_string())[1:], "INFO")


CLASSES = (PLIANT_OT_open_demo, PLIANT_PT_demos)
