"""Finds the file that a URDF names. Nothing is ever fetched."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import chain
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
            f'Put the URDF inside or beside the package "{package}", or give that package\'s '
            "folder in packages."
        )
        if os.path.isdir(folders[0]) and (folders[0].name == package or len(folders) == 1):  # noqa: PTH112
            fix = f"Put it at {folders[0] / path}, or correct its path."
    else:
        if found:  # As in file://localhost/home and file:///C:/robots.
            path = re.sub(r"^localhost(?=/)|^/(?=[A-Za-z]:)", "", path)
        folders = _above(folder)[:_NEAR]
        fix = f"Put it at {folder / path}, or correct its path."
    spellings = (path, unquote(path))
    if scheme not in ("package", "model", "file") or any(
        not each.isprintable() or each.replace("\\", "/").startswith("//") for each in spellings
    ):
        raise InputError(
            f"the mesh {name!r} is not a local file, and Pliant opens no others. Copy it beside "
            "the URDF, and give its relative path."
        )
    files = [locate(each, spelling) for each in folders for spelling in spellings]
    for file in chain(files, chain.from_iterable(map(_in_any_case, files))):
        if os.path.isfile(file):  # noqa: PTH113  # It never raises.
            return file
    raise InputError(f'the mesh "{name}" is missing. {fix}')


def _in_any_case(file: Path) -> list[Path]:
    """A URDF made on Windows may say .STL for a file that ends in .stl."""
    try:
        return sorted(
            each for each in file.parent.iterdir() if each.name.lower() == file.name.lower()
        )
    except OSError:
        return []


def _above(folder: Path) -> list[Path]:
    whole = Path(os.path.abspath(folder))  # noqa: PTH100  # Links stay as they are.
    return [whole, *whole.parents]


def _homes(package: str, folder: Path, packages: Packages) -> Iterator[Path]:
    """Where the package may be, likeliest first."""
    if isinstance(packages, Mapping):
        if package in packages:
            yield Path(packages[package])
            return
    elif packages:
        yield from (Path(packages, package), Path(packages))
    above = _above(folder)
    yield from (each for each in above if each.name == package)
    yield from (each / package for each in above)
    for root in filter(None, os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep)):
        yield Path(root) if Path(root).name == package else Path(root, package)
    yield from above[:_NEAR]
