"""The JSON file that lists what a bake holds. `docs/bakes.md` describes the format."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

from pliant.errors import InputError, about
from pliant.formats import retrying
from pliant.formats.files import read_bytes

NAME, FORMAT, VERSION = "manifest.json", "pliant-bake", 1

# Data files are named by role and checksum, never by anything that a user typed.
DATA_FILE = re.compile(
    r"(nodes|carriers|weights|triangles|edges|elements|torn|steps|timings|checkpoint|sideways"
    r"|readings)"
    r"-(?P<digest>[0-9a-f]{16})\.(pc2|npy|npz|bin|jsonl\.gz)"
)


class NewerFormatError(InputError):
    """What a later release wrote is never read, replaced or deleted."""


def checksum(path: Path) -> str:
    with retrying.opened(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _own_checksum(document: dict[str, Any]) -> str:
    others = {key: value for key, value in document.items() if key != "sha256"}
    text = json.dumps(others, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def is_intact(document: dict[str, Any]) -> bool:
    return document.get("sha256") == _own_checksum(document)


def write_manifest(path: Path, contents: dict[str, Any]) -> None:
    document = {"format": FORMAT, "version": VERSION, **contents}
    document["sha256"] = _own_checksum(document)
    with retrying.opened(path, "wb") as file:
        file.write(json.dumps(document, indent=1).encode())
    flush(path)


def flush(path: Path) -> None:
    with retrying.opened(path, "r+b") as file:
        os.fsync(file.fileno())


def read_manifest(folder: Path, name: str = NAME) -> dict[str, Any]:
    if not (folder / name).is_file():
        found = f"it has no {name}, so it is not a bake" if folder.exists() else "no such folder"
        raise InputError(f"{found}. Give the folder that `pliant bake` wrote.")
    with about(name):
        data = read_bytes(folder / name)
    try:
        manifest: dict[str, Any] = json.loads(data)
        ours = manifest["format"] == FORMAT and manifest["version"] >= 1
    except (ValueError, KeyError, TypeError, RecursionError):
        ours = False
    if not ours:
        raise InputError(
            f"its {name} is damaged or is not Pliant's. Bake again, into a new folder."
        )
    if manifest["version"] > VERSION:
        raise NewerFormatError(
            f"the bake has format version {manifest['version']}, but this Pliant reads up to "
            f"{VERSION}. Update Pliant."
        )
    return manifest
