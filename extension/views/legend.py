"""The scale of the active body's colours, in the corner of the viewport."""

from typing import Any, NamedTuple

import blf
import bpy
import numpy as np

from pliant.preview.false_colour import colours_at

from ..playback.helper_objects import Rig
from ..props import measures
from . import node_groups, sync

_WIDTH, _HEIGHT, _MARGIN, _LETTERS, _STEPS = 240, 12, 24, 12, 33  # In pixels, but for the last.
_TITLES = {"stress": "Stress (von Mises)", "contact_pressure": "Contact pressure"}
_PREFIXES = (("G", 1e9), ("M", 1e6), ("k", 1e3))


def pascals(value: float) -> str:
    value = float(f"{value:.3g}")
    prefix, factor = next((each for each in _PREFIXES if value >= each[1]), ("", 1))
    return f"{value / factor:g} {prefix}Pa"


class Legend(NamedTuple):
    title: str
    labels: tuple[str, ...]  # Evenly spaced.
    span: tuple[float, float]  # The part of the scale that it shows.


def legend_of(obj: Any) -> Legend | None:
    if not obj or not Rig.of(obj) or obj.mode == "EDIT" or not obj.visible_get():
        return None
    cage, reach = sync.cage_of(obj), obj.pliant.view.range
    if cage == "QUALITY":
        return Legend("Tet quality", ("0: flat", "0.5", "1: regular"), node_groups.SPANS[cage])
    if cage == "TETS":
        return Legend("Share inside the body", ("0%", "50%", "100%"), node_groups.SPANS[cage])
    if cage == "NONE" and (reading := measures.reading_of(obj)):
        full = getattr(obj.pliant.view, measures.range_name(obj.pliant.view.measure))
        return Legend(_TITLES[reading], tuple(pascals(full * k / 2) for k in range(3)), (0, 1))
    if cage == "STRAIN" or sync.has_colour(obj):
        return Legend("Stretch", (f"{1 / reach:.3f}", "1: at rest", f"{reach:.3f}"), (0, 1))
    return None


def _write(text: str, x: float, y: float, alignment: float) -> None:
    blf.position(0, x - alignment * blf.dimensions(0, text)[0], y, 0)
    blf.draw(0, text)


def draw() -> None:
    context = bpy.context
    if not context.space_data.overlay.show_overlays or not (legend := legend_of(context.object)):
        return
    import gpu
    from gpu_extras.batch import batch_for_shader

    scale = context.preferences.system.ui_scale
    tools = sum(region.width for region in context.area.regions if region.type == "TOOLS")
    left, bottom = tools + scale * _MARGIN, scale * (2 * _MARGIN + _LETTERS)
    width, top = scale * _WIDTH, bottom + scale * _HEIGHT
    corners = [(x, y) for x in np.linspace(left, left + width, _STEPS) for y in (bottom, top)]
    colours = colours_at(np.linspace(*legend.span, _STEPS).repeat(2))
    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    content = {"pos": [(*each, 0) for each in corners], "color": [(*c, 1) for c in colours]}
    batch_for_shader(shader, "TRI_STRIP", content).draw(shader)
    blf.size(0, scale * _LETTERS)
    blf.color(0, 1, 1, 1, 1)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 3, 0, 0, 0, 1)
    _write(legend.title, left, top + scale * _LETTERS / 2, 0)
    for share, label in zip(np.linspace(0, 1, len(legend.labels)), legend.labels, strict=True):
        _write(label, left + share * width, bottom - 1.3 * scale * _LETTERS, share)
    blf.disable(0, blf.SHADOW)
