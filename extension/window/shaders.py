"""Bound shaders for what Pliant draws over the viewport. Sizes follow the interface's scale."""

from collections.abc import Sequence
from typing import Any

import bpy

from ..compat import point_shader


def _coloured(name: str, colour: Sequence[float]) -> Any:
    import gpu

    shader = gpu.shader.from_builtin(name)
    shader.bind()
    shader.uniform_float("color", colour)
    return shader


def for_lines(colour: Sequence[float], pixels: float) -> Any:
    shader, region = _coloured("POLYLINE_UNIFORM_COLOR", colour), bpy.context.region
    shader.uniform_float("viewportSize", (region.width, region.height))
    shader.uniform_float("lineWidth", bpy.context.preferences.system.ui_scale * pixels)
    return shader


def for_points(colour: Sequence[float], pixels: float) -> Any:
    import gpu

    gpu.state.point_size_set(bpy.context.preferences.system.ui_scale * pixels)
    return _coloured(point_shader(), colour)
