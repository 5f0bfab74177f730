"""Makes sure, before the library is imported, that it and Numba are those of this ZIP.

Blender unpacks the wheels of all extensions into one folder. Of two versions of a package it keeps
the later, and it unloads nothing that it replaces.
"""

import importlib
import importlib.metadata
import sys
from pathlib import Path

_FOLDER = Path(__file__).parent
_COMPILERS = ("numba", "llvmlite")  # The library uses private parts, which each series may change.


def _bundled(package: str) -> str:
    return next(_FOLDER.glob(f"wheels/{package}-*.whl")).name.split("-")[1]


def _series(version: str) -> list[int]:
    return [int(number) for number in version.split(".")[:2]]


def _is_library_outdated() -> bool:
    """One that was not installed from a ZIP has an empty build, and is its user's own choice."""
    loaded = sys.modules.get("pliant.version")
    builds = ("", _bundled("pliant").partition("+")[2])
    return loaded is not None and getattr(loaded, "BUILD", None) not in builds


def _rival(package: str) -> str | None:
    """Says which other extension has replaced a package with a later series."""
    ours, found = _bundled(package), importlib.metadata.version(package)
    if _series(found) <= _series(ours):
        return None
    wheel = next(_FOLDER.parents[1].glob(f"*/*/**/{package}-{found}-*.whl"), None)
    name = wheel and wheel.relative_to(_FOLDER.parents[1]).parts[1]
    return (
        (f'The extension "{name}"' if name else "Another extension")
        + f" has replaced Pliant's {package} {ours} with {found}, which Pliant cannot use. Update "
        "Pliant, or disable that extension and restart Blender. Bakes still play."
    )


def _obstacle() -> str | None:
    importlib.invalidate_caches()
    if _is_library_outdated():
        if "numba" in sys.modules:  # It remembers the library's types by name, for good.
            return "Restart Blender to finish updating Pliant. Your settings and bakes are kept."
        for name in [name for name in sys.modules if name.partition(".")[0] == "pliant"]:
            del sys.modules[name]
    return next(filter(None, map(_rival, _COMPILERS)), None)


OBSTACLE = _obstacle()  # Why the extension cannot run, if it cannot.
