"""Registers every class, property and handler of the extension, and takes them away again."""

import bpy

from . import compat, handlers
from .bake import register as baking
from .bodies import buttons, operators, start_operators
from .constraints import register as constraints
from .controls import property_groups
from .live import drag_operator, warmup
from .live.prepare_batch import Batch
from .meshing import register as meshing
from .recipes import register as recipes
from .render import register as rendering
from .robots import register as robots
from .sewing import operators as sewing
from .ui import (
    character_panels,
    cloth_panels,
    collision_panels,
    demos,
    force_panel,
    intersection_overlay,
    panels,
    rod_panels,
)
from .views import register as views
from .window import modal_jobs

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        *property_groups.CLASSES,
        *operators.CLASSES,
        *buttons.CLASSES,
        *start_operators.CLASSES,
        *drag_operator.CLASSES,
        *panels.CLASSES,
        *cloth_panels.CLASSES,
        *rod_panels.CLASSES,
        *character_panels.CLASSES,
        *constraints.CLASSES,
        *force_panel.CLASSES,
        *intersection_overlay.CLASSES,
        *collision_panels.CLASSES,
        *baking.CLASSES,
        *meshing.CLASSES,
        *recipes.CLASSES,
        *robots.CLASSES,
        *sewing.CLASSES,
        *views.CLASSES,
        *demos.CLASSES,
    )
)


def register() -> None:
    _register_classes()
    property_groups.attach()
    constraints.attach()
    robots.attach()
    handlers.attach()
    intersection_overlay.attach()
    baking.attach()
    meshing.attach()
    rendering.attach()
    sewing.attach()
    views.attach()
    if not bpy.app.background:
        warmup.start()


def unregister() -> None:
    warmup.stop()
    drag_operator.put_away()
    Batch.current = None
    modal_jobs.release_escape()
    views.detach()
    sewing.detach()
    rendering.detach()
    meshing.detach()
    baking.detach()
    intersection_overlay.detach()
    handlers.detach()
    handlers.forget()
    robots.detach()
    constraints.detach()
    _unregister_classes()
    property_groups.detach()
    compat.allow_clean_exit()
