"""Reading and replacing files, with errors that a user can act on."""

import os
import re
import secrets
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pliant.errors import InputError
from pliant.formats import retrying
from pliant.formats.limits import check_size

BACKSLASHES = "Put a path with backslashes in 'single quotes'."
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[\d¹²³])(\.|$)", re.IGNORECASE)


def read_bytes(path: Path, *, limited: bool = False) -> bytes:
    try:
        if not path.is_file():
            found = "this is not a file" if path.exists() else "no such file"
            raise InputError(f"{found}. Check the path.")
        if limited:
            check_size(path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror}). Check the path.") from None
    if not data.strip():
        raise InputError("the file is empty. Save or export it again.")
    if data.startswith(b"version https://git-lfs"):
        raise InputError("it is a Git LFS pointer, not the file itself. Run `git lfs pull`.")
    return data


def locate(folder: Path, name: str) -> Path:
    """A path typed on Windows also works elsewhere, and so do accents as macOS stores them."""
    if not name.isprintable() and not os.path.exists(folder / name):  # noqa: PTH110
        raise InputError(f"the path {name!r} holds a control character. {BACKSLASHES}")
    forward = name.replace("\\", "/")
    spellings = (
        name,
        forward,
        unicodedata.normalize("NFC", forward),
        unicodedata.normalize("NFD", forward),
    )
    return next(filter(os.path.exists, (folder / each for each in spellings)), folder / forward)


def file_names(names: Iterable[str]) -> list[str]:
    """For each name, one like it that every file system takes and tells from the others."""
    chosen: dict[str, str] = {}
    for name in names:
        plain = re.sub(r"[^\w.-]", "_", unicodedata.normalize("NFC", name))
        plain = plain.encode()[:120].decode(errors="ignore").lstrip(".-").rstrip(".") or "_"
        unique = plain = f"_{plain}" if _WINDOWS_DEVICE.match(plain) else plain
        number = 1
        while unique.casefold() in chosen:
            unique = f"{plain}-{(number := number + 1)}"
        chosen[unique.casefold()] = unique
    return list(chosen.values())


def unwritable(path: Path, error: OSError) -> InputError:
    fix = "Close what is using it, or choose" if retrying.is_held(error) else "Choose"
    return InputError(f"{path}: it cannot be written ({error.strerror}). {fix} another place.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a scratch file that takes the place of `path` only once it is whole."""
    scratch = path.with_name(f".partial-{secrets.token_hex(4)}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
        try:
            yield scratch
            retrying.replace(scratch, path)
        finally:
            retrying.tidy([scratch])
    except OSError as error:
        raise unwritable(path, error) from None
