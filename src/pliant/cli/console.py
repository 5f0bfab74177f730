"""What the command line shows. A user's names and paths are always printed as plain text."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from pliant.errors import PliantWarning

_PLAIN: dict[str, Any] = {"markup": False, "highlight": False, "emoji": False, "soft_wrap": True}
out, err = Console(**_PLAIN), Console(stderr=True, **_PLAIN)


def tolerate_any_text() -> None:
    """A name that the terminal cannot show is escaped instead of ending the run."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


def warn(text: object, *_where: Any) -> None:
    err.print(f"Warning: {text}", style="yellow")


@contextmanager
def plain_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("always", PliantWarning)
        warnings.showwarning = warn  # type: ignore[assignment]
        yield


@contextmanager
def frame_progress(title: str, frames: Sequence[int]) -> Iterator[Callable[[int], None]]:
    """A bar that pulses until the first frame is done. Call it with each finished frame."""
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task("Preparing (the first run also compiles)", total=None)
        done = 0

        def advance(frame: int) -> None:
            nonlocal done
            done = done + 1 if done else frames.index(frame) + 1  # A resumed bake starts midway.
            bar.update(task, description=title, total=len(frames), completed=done)

        yield advance


def duration(seconds: float) -> str:
    for unit, size in (("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= size:
            return f"{seconds / size:.1f} {unit}"
    return f"{1000 * seconds:.3g} ms"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Never folded or cut short, so that a name can be copied."""
    lines = [headings, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        out.print("  ".join(map(str.ljust, line, widths)).rstrip())
