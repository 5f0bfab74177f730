"""The record of a solver's substeps: how it is stored, and its summary."""

import gzip
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pliant.formats import retrying
from pliant.solvers.step_record import StepRecord

Step = dict[str, Any]  # A `StepRecord`'s fields.
_LISTS_OF_BODIES = ("bodies", "yielded", "dented")
_MOST_EVENTS = 200


def relabelled(step: Step, labels: Any) -> Step:
    """Bodies are stored by their place in the scene, so that names play no part in the data."""
    return step | {key: [labels[body] for body in step.get(key, ())] for key in _LISTS_OF_BODIES}


def stored_steps(records: Sequence[StepRecord], places: dict[str, int]) -> list[Step]:
    return [relabelled(asdict(record), places) for record in records]


def write_steps(steps: Iterable[Step], counts: Path, timings: Path) -> None:
    """Timings go apart, since all else repeats bit for bit. Two digits keep them small."""
    with (
        retrying.opened(counts, "wb") as first,
        retrying.opened(timings, "wb") as second,
        gzip.GzipFile("", "wb", fileobj=first, mtime=0) as counts_file,
        gzip.GzipFile("", "wb", fileobj=second, mtime=0) as timings_file,
    ):
        for step in steps:
            counts_file.write(_line({key: step[key] for key in step if key != "seconds"}))
            timings_file.write(_line({k: float(f"{s:.2g}") for k, s in step["seconds"].items()}))


def _line(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def read_steps(counts: Path, timings: Path) -> Iterator[Step]:
    with gzip.open(counts) as counts_file, gzip.open(timings) as timings_file:
        for step, seconds in zip(counts_file, timings_file, strict=True):
            yield json.loads(step) | {"seconds": json.loads(seconds)}


def summarise(steps: Iterable[Step]) -> dict[str, Any]:
    """Totals, and events: runs of frames on which the same bodies had the same trouble."""
    totals: Counter[str] = Counter()
    limits: Counter[str] = Counter()
    seconds: Counter[str] = Counter()
    events: list[dict[str, Any]] = []
    latest: dict[tuple[Any, ...], dict[str, Any]] = {}
    most = 0
    for step in steps:
        totals.update({key: step[key] for key in ("newton_iterations", "linear_iterations")})
        totals.update(substeps=1, retries=int(not step["solved"]))
        limits.update(step["limits"])
        seconds.update(step["seconds"])
        most, frame = max(most, step["newton_iterations"]), step["frame"]
        troubles = [(limit, step["bodies"]) for limit in step["limits"]]
        troubles += [] if step["solved"] else [("retry", step["bodies"])]
        troubles += [("yielded", [body]) for body in step["yielded"]]
        for what, bodies in troubles:
            run = latest.get((what, *bodies))
            if run and run["frames"][1] >= frame - 1:
                run["frames"][1] = frame
            elif len(events) < _MOST_EVENTS:
                events.append({"what": what, "bodies": bodies, "frames": [frame, frame]})
                latest[what, *bodies] = events[-1]
    counts = {**totals, "most_newton_iterations": most}
    return {"counts": counts, "limits": dict(limits), "events": events, "seconds": dict(seconds)}
