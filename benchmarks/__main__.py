"""Runs the benchmarks, each in a process of its own, and prints one table."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from rich.console import Console
from rich.table import Table

from benchmarks.catalogue import BENCHMARKS, ROWS, Results, Row, Unit

_ROOT = Path(__file__).parents[1]


def measure(name: str) -> dict[str, float] | None:
    """The figures on a benchmark's last line of JSON, or None if it fails."""
    done = subprocess.run(
        [sys.executable, "-m", *BENCHMARKS[name].split()], cwd=_ROOT, capture_output=True, text=True
    )
    lines = [line for line in done.stdout.splitlines() if line.startswith("{")]
    if done.returncode or not lines:
        print(f"{name} failed:\n{done.stdout}{done.stderr}", file=sys.stderr)
        return None
    return json.loads(lines[-1])


def cells(row: Row, results: Results) -> list[str]:
    value = row.value(*(results[name] for name in row.needs))
    yardstick = results.get("yardstick", {}).get("ms")
    sticks = value / yardstick if yardstick and row.unit is Unit.MS else None
    verdict = ""
    for most, actual, unit in (
        (row.most, value, row.unit),
        (row.most_sticks, sticks, "yardsticks"),
    ):
        if most is not None:
            outcome = "unchecked" if actual is None else "ok" if actual <= most else "MISSED"
            verdict = f"{most:,g} {unit}: {outcome}"
    peak = results[row.needs[0]].get("peak_mb") if row.unit is Unit.MS else None
    return [
        row.title.format(**results[row.needs[0]]),
        f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f} {row.unit}",
        "" if sticks is None else f"{sticks:.3g}",
        "" if peak is None else f"{peak:,.0f} MB",
        verdict,
    ]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(BENCHMARKS)}; all by default")
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := [name for name in names if name not in BENCHMARKS]:
        parser.error(f"no benchmark {unknown[0]}; choose from {', '.join(BENCHMARKS)}")
    if any(row.most_sticks and set(row.needs) <= set(names) for row in ROWS):
        names = ["yardstick", *names]

    results: Results = {}
    for name in (names := list(dict.fromkeys(names))):
        print(f"Running {name}", file=sys.stderr, flush=True)
        if figures := measure(name):
            results[name] = figures

    table = Table("Benchmark", box=None, pad_edge=False)
    for heading in ("Result", "Yardsticks", "Peak memory", "At most"):
        table.add_column(heading, justify="right")
    for row in ROWS:
        if set(row.needs) <= set(results):
            table.add_row(*cells(row, results))
    Console(width=120).print(table)
    return len(results) < len(names)


sys.exit(main())
