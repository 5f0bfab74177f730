"""Virtual environments that are made when first needed and reinstalled only after a change."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CONSTRAINTS = ROOT / "constraints.txt"


class TaskError(Exception):
    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


def run(
    *command: str | Path, folder: Path = ROOT, variables: Mapping[str, str] | None = None
) -> None:
    words = [str(word) for word in command]
    status = subprocess.run(words, cwd=folder, env={**os.environ, **(variables or {})}).returncode
    if status:
        shown = " ".join([Path(words[0]).name, *words[1:3]])
        raise TaskError(f"`{shown}` ended with status {status}", max(status, 1))


def _answer(*command: str | Path) -> str:
    """What a command prints, or nothing if it is missing or fails."""
    try:
        done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    except OSError:
        return ""
    return "" if done.returncode else done.stdout.strip()


def find_python(version: str) -> str:
    """The interpreter of a version such as "3.13": this one, one on PATH, or one of pyenv's."""
    commands = [[sys.executable], [f"python{version}"], ["py", f"-{version}"]]
    if pyenv := shutil.which("pyenv"):
        prefix = _answer(pyenv, "prefix", _answer(pyenv, "latest", version) or version)
        commands += [[str(Path(prefix, "bin", "python"))]] if prefix else []
    probe = "import sys; print('%d.%d' % sys.version_info[:2], sys.executable)"
    for command in commands:
        found, _, executable = _answer(*command, "-c", probe).partition(" ")
        if found == version:
            return executable
    raise TaskError(f"Python {version} is neither on PATH nor in pyenv. Install it.")


@dataclass(frozen=True)
class Environment:
    folder: Path
    version: str | None = None  # Of Python; by default the one that is running.
    pinned: bool = True

    @property
    def python(self) -> Path:
        return self.folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    def install(self, *requirements: str) -> Path:
        """Hands the requirements to pip, unless it already has, and returns the interpreter."""
        # An editable install points at the checkout, so one that has moved is installed again.
        inputs = [str(ROOT), *requirements]
        inputs += [file.read_text("utf-8") for file in (ROOT / "pyproject.toml", CONSTRAINTS)]
        digest = hashlib.sha256("\0".join(inputs).encode()).hexdigest()
        name = hashlib.sha256("\0".join(requirements).encode()).hexdigest()[:12]
        stamp = self.folder / f"installed-{name}"
        if self.python.exists() and stamp.exists() and stamp.read_text() == digest:
            return self.python
        print(f"Installing {requirements[-1]} into {self.folder}", flush=True)
        if not self.python.exists() or not _answer(self.python, "-m", "pip", "--version"):
            base = find_python(self.version) if self.version else sys.executable
            run(base, "-m", "venv", "--clear", self.folder)
        pins = ["--constraint", CONSTRAINTS.name] if self.pinned else []
        run(self.python, "-m", "pip", "install", "--quiet", *pins, *requirements)
        stamp.write_text(digest)
        return self.python


def pinned(package: str) -> str:
    """The requirement that the constraints give a package on every Python."""
    lines = CONSTRAINTS.read_text(encoding="utf-8").splitlines()
    (line,) = (line for line in lines if line.startswith(f"{package}=="))
    return line
