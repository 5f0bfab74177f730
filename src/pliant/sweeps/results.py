"""What a sweep found, and its table."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pliant.bakes.reading import Bake
from pliant.formats.files import replacing
from pliant.solvers.simulation import MESH_NOTE

_FORMULA = re.compile(r"\s*[-+=@]")
_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?", re.IGNORECASE)
_COLUMNS = (
    "status", "last_frame", "solve_seconds", "peak_speed", "peak_acceleration", "bytes", "folder",
    "error", "warnings",
)  # fmt: skip


@dataclass(frozen=True)
class Trial:
    """One combination of values, and how its bake went."""

    number: int  # Its row in the table, from 1.
    values: dict[str, Any]
    labels: dict[str, str]  # The same values as text.
    folder: Path | None = None  # A solve that failed midway has one too, with its finished frames.
    error: str | None = None
    reused: bool = False  # Whether the bake was there already.

    @property
    def status(self) -> str:
        return "failed" if self.error else "reused" if self.reused else "baked"

    @property
    def label(self) -> str:
        return " ".join(f"{key}={text}" for key, text in self.labels.items())

    @property
    def bake(self) -> Bake | None:
        """Opened anew each time: a bake keeps the meshes that were read from it."""
        return Bake(self.folder) if self.folder else None

    def figures(self) -> dict[str, Any]:
        """Its row of the table, after the values. What is unknown is left out."""
        row: dict[str, Any] = {"status": self.status, "error": self.error or "", "warnings": []}
        if bake := self.bake:
            report, causes = bake.report(), bake.manifest["causes"]
            for quantity in ("speed", "acceleration"):
                peaks = (peak.value for peak in report.peaks if peak.quantity == quantity)
                row[f"peak_{quantity}"] = max(peaks, default=0.0)
            notes = zip(causes, bake.messages, strict=True)
            row["warnings"] = [text for (_, key), text in notes if not key.startswith(MESH_NOTE)]
            row["last_frame"], row["solve_seconds"] = bake.frames[-1], report.stages["solve"]
            row["bytes"], row["folder"] = report.bytes, bake.folder.name
        return row


@dataclass(frozen=True)
class Sweep:
    folder: Path
    trials: list[Trial]  # The last setting changes fastest.
    table: Path
    sheet: Path
    unused: list[Path]  # Bakes in the folder that are of other scenes or values.

    @property
    def failed(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.error]


def write_table(trials: Sequence[Trial], path: Path) -> None:
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_cell, (*trials[0].labels, *_COLUMNS)))
        for trial in trials:
            figures = trial.figures()
            cells = *trial.labels.values(), *(figures.get(column, "") for column in _COLUMNS)
            writer.writerow(map(_cell, cells))


def _cell(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula."""
    text = " ".join(value) if isinstance(value, list) else str(value)
    if isinstance(value, float):
        return f"{value:.6g}"
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
