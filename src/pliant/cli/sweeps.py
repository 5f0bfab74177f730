"""`pliant sweep`: a line as each bake ends, then the table."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from pliant.cli import console
from pliant.sweeps.results import Sweep, Trial
from pliant.sweeps.sweeping import sweep


def run_sweep(scene_file: Path, vary: list[str], folder: Path, **options: Any) -> None:
    logging.disable(logging.CRITICAL)  # Dask logs tracebacks of what the sweep tells in words.
    err, kept = console.err, []
    columns = TextColumn("Baking"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()

    def finished(trial: Trial) -> None:
        if trial.error:
            err.print(f"Failed {trial.label}: {trial.error}", style="red")
            return
        kept.append(trial)
        if not trial.reused:
            err.print(f"Baked {trial.label}")

    try:
        with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
            task = bar.add_task("", total=None)
            options["progress"] = lambda share: bar.update(task, total=1, completed=share)
            swept = sweep(scene_file, vary, folder, finished=finished, **options)
    except KeyboardInterrupt:
        err.print("Interrupted.")
        if kept:
            err.print(f"Finished bakes are kept in {folder}. To go on, run the same command.")
        raise typer.Exit(130) from None
    finally:
        logging.disable(logging.NOTSET)
    _summarise(swept)
    raise typer.Exit(1 if swept.failed else 0)


def _summarise(swept: Sweep) -> None:
    rows = [(trial, trial.figures()) for trial in swept.trials]
    headings = "#", *swept.trials[0].labels, "Status", "Solve", "Peak speed", "Folder"
    console.table(headings, (_row(trial, figures) for trial, figures in rows))
    warned, failed = defaultdict(list), defaultdict(list)
    for trial, figures in rows:
        for text in figures["warnings"]:
            warned[text].append(f"#{trial.number}")
        if trial.error:
            failed[trial.error].append(f"#{trial.number}")
    for text, numbers in warned.items():
        console.warn(f"{', '.join(numbers)}: {text}")
    for text, numbers in failed.items():
        console.out.print(f"{', '.join(numbers)} failed: {text}", style="red")
    counts = Counter(trial.status for trial in swept.trials)
    console.out.print(
        f"{counts['baked']} baked, {counts['reused']} reused, {counts['failed']} failed. "
        f"Wrote {swept.table} and {swept.sheet}"
    )
    if swept.unused:
        console.out.print(
            f"Bakes of other scenes or values, left in {swept.folder}: {len(swept.unused)}"
        )


def _row(trial: Trial, figures: dict[str, Any]) -> Sequence[str]:
    known = ("", "", "")
    if trial.folder:
        spent = console.duration(figures["solve_seconds"])
        known = spent, f"{figures['peak_speed']:.3g} m/s", figures["folder"]
    return str(trial.number), *trial.labels.values(), trial.status, *known
