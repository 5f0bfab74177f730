"""Registers every class, property and handler of the extension, and takes them away again."""

import bpy

from . import (
    background,
    buttons,
    character_panels,
    contacts,
    demos,
    drag_tool,
    force_panel,
    handlers,
    operators,
    panels,
    property_groups,
    tangles,
    versions,
    warmup,
)
from .baking import interface as baking
from .meshing import interface as meshing
from .preparing import Batch
from .recipes import interface as recipes
from .rendering import interface as rendering
from .robots import interface as robots
from .views import interface as views

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        *property_groups.CLASSES,
        *operators.CLASSES,
        *buttons.CLASSES,
        *drag_tool.CLASSES,
        *panels.CLASSES,
        *character_panels.CLASSES,
        *force_panel.CLASSES,
        *tangles.CLASSES,
        *contacts.CLASSES,
        *baking.CLASSES,
        *meshing.CLASSES,
        *recipes.CLASSES,
        *robots.CLASSES,
        *views.CLASSES,
        *demos.CLASSES,
    )
)


def register() -> None:
    _register_classes()
    property_groups.attach()
    robots.attach()
    handlers.attach()
    tangles.attach()
    baking.attach()
    meshing.attach()
    rendering.attach()
    views.attach()
    if not bpy.app.background:
        warmup.start()


def unregister() -> None:
    warmup.stop()
    drag_tool.put_away()
    Batch.current = None
    background.release_escape()
    views.detach()
    rendering.detach()
    meshing.detach()
    baking.detach()
    tangles.detach()
    handlers.detach()
    handlers.forget()
    robots.detach()
    _unregister_classes()
    property_groups.detach()
    versions.allow_clean_exit()
