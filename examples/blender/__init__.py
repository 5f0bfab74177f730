"""The demo scenes. Each needs Blender, with the Pliant extension enabled.

A demo is one module. Its docstring is its title, a summary and its instructions. It has:

    build()       fills the current scene, and returns the body to select
    measure()     plays the scene, and returns a number
    switch_off()  turns off the one feature that it shows, which makes it its own control
    CHECK         what that number must be, with the feature and without
    POSTER        the frame that shows it best
"""

import bpy

from . import (
    cloth_and_cube,
    crawling_worm,
    flag,
    hooked_creature,
    jelly_drop,
    layered_muscle,
    pillow,
    ponytail,
    ragdoll,
    robot_grasp,
    ropes,
    sewn_dress,
    sticky_stretch,
    tearing,
    torn_sheet,
)
from .kit import stage

_IN_ORDER = (
    jelly_drop, sticky_stretch, layered_muscle, crawling_worm, hooked_creature, tearing,
    cloth_and_cube, ropes, robot_grasp, sewn_dress, pillow, flag, torn_sheet, ponytail, ragdoll,
)  # fmt: skip
DEMOS = {demo.__name__.rpartition(".")[2]: demo for demo in _IN_ORDER}
INSTRUCTIONS = "pliant_instructions"  # The scene's custom property that holds the text block.


def paragraphs(text):
    return [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]


def title(demo):
    return paragraphs(demo.__doc__)[0]


def summary(demo):
    return paragraphs(demo.__doc__)[1]


def open_demo(demo, call="EXEC_DEFAULT"):
    """Builds it in a new scene, and shows that. "INVOKE_DEFAULT" prepares it without blocking."""
    scene = bpy.context.window.scene = bpy.data.scenes.new(title(demo))
    scene[INSTRUCTIONS] = text = bpy.data.texts.new(f"{title(demo)} instructions")
    text.from_string(demo.__doc__)
    text.cursor_set(0)
    subject = demo.build()
    stage.select(*(obj for obj in scene.objects if obj.pliant.kind not in ("NONE", "COLLIDER")))
    bpy.ops.pliant.prepare(call)
    stage.select(subject.children[0] if subject.type == "CURVES" else subject)  # Hair has a body.
    stage.look_through_camera()
    return scene
