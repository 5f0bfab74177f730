"""Refreshes the panel after a change that Blender does not know of."""

import bpy


def _tag_sidebars() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions if area.type == "VIEW_3D" else ():
                if region.type == "UI":
                    region.tag_redraw()


def redraw_sidebars() -> None:
    """Twice, since Blender moves sub-panels only on the draw after their parent has grown."""
    _tag_sidebars()
    if not bpy.app.background and not bpy.app.timers.is_registered(_tag_sidebars):
        bpy.app.timers.register(_tag_sidebars, first_interval=0.05)


def redraw_status_bars() -> None:
    """Scripts cannot reach a status bar, but clearing its text redraws it."""
    for window in bpy.context.window_manager.windows:
        with bpy.context.temp_override(window=window):
            window.workspace.status_text_set_internal(None)


def redraw_viewports() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()
