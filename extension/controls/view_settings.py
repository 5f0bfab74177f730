"""`object.pliant.view` and `scene.pliant.overlays`. No bake depends on them."""

from typing import Any

import bpy
from bpy import props

from ..props import measures
from ..window.redraw import redraw_viewports


def _view_changed(group: Any, _context: Any) -> None:
    group.id_data.update_tag()


def _colour_changed(view: Any, context: Any) -> None:
    obj = view.id_data
    if view.false_colour and obj.pliant.kind == "RIGID" and not measures.shown(obj):
        view.measure = "CONTACT_PRESSURE"  # It has no other.
    for scene in obj.users_scene if measures.reading_of(obj) else ():
        scene.render.use_lock_interface = True  # Readings are written during a render.
    _view_changed(view, context)


def _pascals(measure: str) -> Any:
    return props.FloatProperty(
        name="Range",
        description=f"The {measure} that shows as full red, in Pa. Full blue is none",
        default=1e4,
        min=1e-6,
        max=1e15,
        step=10_000,
        precision=0,
        options=set(),
        update=_view_changed,
    )


def _switch(title: str, about: str, update: Any) -> Any:
    return props.BoolProperty(name=title, description=about, options=set(), update=update)


def _overlay(title: str, about: str) -> Any:
    return _switch(title, about, lambda _group, _context: redraw_viewports())


class PliantView(bpy.types.PropertyGroup):
    __annotations__ = {
        "false_colour": _switch(
            "False Colour",
            "Colour the body by its stretch, stress or contact pressure, in renders too. Its own "
            "materials are not touched",
            _colour_changed,
        ),
        "measure": props.EnumProperty(
            name="Shows",
            description="What the false colour stands for",
            items=[
                ("STRETCH", "Stretch", "Red where it is pulled, and blue where it is squeezed", 0),
                ("STRESS", "Stress", "The von Mises stress in its material", 1),
                ("CONTACT_PRESSURE", "Pressure", "How hard other things press on its surface", 2),
            ],
            options=set(),
            update=_colour_changed,
        ),
        "stress_range": _pascals("stress"),
        "pressure_range": _pascals("contact pressure"),
        "range": props.FloatProperty(
            name="Range",
            description="The stretch that shows as full red, as a ratio of the length at rest. "
            "Full blue is its inverse",
            default=1.25,
            min=1.001,
            max=100,
            soft_max=4,
            step=1,
            precision=3,
            options=set(),
            update=_view_changed,
        ),
        "cage": props.EnumProperty(
            name="Cage",
            description="In the viewport, show the solid's tets in place of its surface",
            items=[
                ("NONE", "Off", "Show the surface", 0),
                ("STRAIN", "Strain", "Each tet, coloured by its stretch", 1),
                ("QUALITY", "Quality", "Each tet at rest, bluer the worse its shape is", 2),
                ("TETS", "Tets", "Each tet shrunken, redder the more of it is in the body", 3),
            ],
            options=set(),
            update=_view_changed,
        ),
        "cut": props.FloatProperty(
            name="Cut Away",
            description="The share of the cage's length that is hidden, to show its inside",
            min=0,
            max=1,
            subtype="FACTOR",
            options=set(),
            update=_view_changed,
        ),
        "cut_axis": props.EnumProperty(
            name="Along",
            description="The object's axis along which the cage is cut away",
            items=[
                (axis, axis, f"Cut along the object's {axis} axis", number)
                for number, axis in enumerate("XYZ")
            ],
            options=set(),
            update=_view_changed,
        ),
    }


class PliantOverlays(bpy.types.PropertyGroup):
    __annotations__ = {
        "mesh": _overlay(
            "Simulation Mesh",
            "Draw the edges that the selected bodies are simulated with. X-Ray shows those inside",
        ),
        "fixed": _overlay(
            "Fixed Nodes", "Mark the selected bodies' pinned and fixed nodes, inner ones too"
        ),
        "thickness": _overlay(
            "Thickness Guides",
            "Draw how far the selected bodies reach beyond their vertices: a cloth's thickness, a "
            "rod's radius and any offset",
        ),
    }
