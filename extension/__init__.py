"""Pliant in Blender: turns objects into a `pliant.Scene` and shows the result. No physics here."""

import bpy

from . import estimates, handlers, live, operators, panels, properties, warmup
from .preparing import Batch

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (*properties.CLASSES, *operators.CLASSES, *panels.CLASSES)
)


def register() -> None:
    _register_classes()
    properties.attach()
    handlers.attach()
    if not bpy.app.background:
        warmup.start()


def unregister() -> None:
    warmup.stop()
    Batch.current = None
    handlers.detach()
    estimates.forget()
    live.forget()
    _unregister_classes()
    properties.detach()
