"""The JSON file that lists what a bake holds. `docs/bakes.md` describes the format."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from pliant.errors import InputError, about
from pliant.formats.files import read_bytes

NAME, FORMAT, VERSION = "manifest.json", "pliant-bake", 1

# Data files are named by role and checksum, never by anything that a user typed.
DATA_FILE = re.compile(r"[a-z_]+-[0-9a-f]{16}\.(pc2|npy|jsonl)")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / NAME).is_file():
        found = f"it has no {NAME}, so it is not a bake" if folder.exists() else "no such folder"
        raise InputError(f"{found}. Give the folder that `pliant bake` wrote.")
    with about(NAME):
        data = read_bytes(folder / NAME)
    try:
        manifest: dict[str, Any] = json.loads(data)
        ours = manifest["format"] == FORMAT and manifest["version"] >= 1
    except (ValueError, KeyError, TypeError, RecursionError):
        ours = False
    if not ours:
        raise InputError(
            f"its {NAME} is damaged or is not Pliant's. Bake again, into a new folder."
        )
    if manifest["version"] > VERSION:
        raise InputError(
            f"the bake has format version {manifest['version']}, but this Pliant reads up to "
            f"{VERSION}. Update Pliant."
        )
    return manifest
