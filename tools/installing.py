"""Blender as a module, with the extension installed from its ZIP into a scratch folder."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tools import extension_zip

MODULE = "bl_ext.user_default.pliant"


@contextmanager
def installed() -> Iterator[Any]:
    """Gives `bpy`. The user's preferences and extensions are neither read nor changed."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        archive = extension_zip.build(extension_zip.this_platform(), Path(scratch, "pliant.zip"))
        os.environ["BLENDER_USER_RESOURCES"] = scratch
        import bpy

        bpy.ops.extensions.package_install_files(
            filepath=str(archive), repo="user_default", enable_on_install=True
        )
        try:
            yield bpy
        finally:
            bpy.ops.preferences.addon_disable(module=MODULE)
