"""Finds the file that a URDF names. Nothing is ever fetched."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

from pliant.errors import InputError
from pliant.formats.files import locate

Folder = str | os.PathLike[str]
Packages = Mapping[str, Folder] | Folder | None  # Each one's folder, or a folder that holds them.

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://(.*)", re.IGNORECASE | re.DOTALL)
_NEAR = 3  # Folders up from the URDF that may be its package under another name.


def find_mesh(name: str, folder: Path, packages: Packages) -> Path:
    """`folder` holds the URDF."""
    found = _SCHEME.fullmatch(forward := name.strip().replace("\\", "/"))
    scheme, path = (found[1].lower(), found[2]) if found else ("file", forward)
    if scheme in ("package", "model"):
        package, _, path = path.lstrip("/").partition("/")
        path, folders = path.lstrip("/"), list(_homes(package, folder, packages))
        fix = (
            f'Put the URDF or its folder inside or beside the package "{package}", or give that '
            "package's folder in packages."
        )
    else:
        if found:  # As in file://localhost/home and file:///C:/robots.
            path = re.sub(r"^localhost(?=/)|^/(?=[A-Za-z]:)", "", path)
        folders, fix = [folder], "Its path starts from the URDF's folder. Put it there."
    spellings = (path, unquote(path))
    if scheme not in ("package", "model", "file") or any(
        not each.isprintable() or each.replace("\\", "/").startswith("//") for each in spellings
    ):
        raise InputError(
            f"the mesh {name!r} is not a local file, and Pliant opens no others. Copy it beside "
            "the URDF, and give its relative path."
        )
    for file in (locate(each, spelling) for each in folders for spelling in spellings):
        if os.path.isfile(file):  # noqa: PTH113  # It never raises.
            return file
    raise InputError(f'the mesh "{name}" is missing. {fix}')


def _homes(package: str, folder: Path, packages: Packages) -> Iterator[Path]:
    """Where the package may be, likeliest first."""
    if isinstance(packages, Mapping):
        if package in packages:
            yield Path(packages[package])
            return
    elif packages:
        yield from (Path(packages, package), Path(packages))
    above = [(folder := Path(os.path.abspath(folder))), *folder.parents]  # noqa: PTH100
    yield from (each for each in above if each.name == package)
    yield from (each / package for each in above)
    for root in filter(None, os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep)):
        yield Path(root) if Path(root).name == package else Path(root, package)
    yield from above[:_NEAR]
