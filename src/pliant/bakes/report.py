"""The quality report: what in a bake deserves a second look."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from pliant.arrays import Array
from pliant.bakes.steps import summarise
from pliant.errors import InputError
from pliant.model.overlap import Overlap

SPEED, ACCELERATION = 20.0, 500.0  # The default thresholds: a 20 m fall, and its stop in a frame.
UNITS = {"speed": "m/s", "acceleration": "m/s²"}
_MOST_LISTED = 4
_COUNTS = (
    "substeps",
    "retries",
    "newton_iterations",
    "most_newton_iterations",
    "linear_iterations",
)


@dataclass(frozen=True)
class Peak:
    body: str
    quantity: str  # "speed" or "acceleration".
    value: float
    frame: int
    vertex: int
    exceeds: bool

    def __str__(self) -> str:
        return f"{self.body}: {self.quantity} {self.value:.3g} {UNITS[self.quantity]}"


@dataclass(frozen=True)
class Report:
    solver: str
    frames: range
    failure: str | None
    messages: list[str]
    thresholds: dict[str, float]  # By quantity. 0 is off.
    peaks: list[Peak]  # The greatest of each quantity, for each body that moves.
    marks: list[tuple[int, str]]  # Frames worth a marker on the timeline, in order.
    substeps: int  # This and the next five are Final's. They count rolled-back steps too.
    retries: int
    newton_iterations: int
    most_newton_iterations: int  # In one substep.
    linear_iterations: int
    limits: dict[str, int]  # How many substeps hit each.
    seconds: float  # In all.
    stages: dict[str, float]  # Seconds in "prepare" and "solve", then in each part of the solve.
    bytes: int
    # Where the start frame is tangled. The messages say the same in words.
    overlaps: list[Overlap] = field(default_factory=list, compare=False)

    def lines(self) -> list[str]:
        """As plain text."""
        lines = [
            f"Frames {self.frames[0]} to {self.frames[-1]}, solved by {self.solver.title()}",
            *([f"Stopped early: {self.failure}"] if self.failure else []),
            f"Time: {self.seconds:.3g} s "
            f"({', '.join(f'{stage} {spent:.3g}' for stage, spent in self.stages.items())})",
            f"Storage: {self.bytes:,} bytes",
        ]
        if self.substeps:
            hit = ", ".join(f"{limit} {count:,}" for limit, count in self.limits.items())
            lines += [
                f"Substeps: {self.substeps:,}, of which {self.retries:,} were rolled back",
                f"Iterations: {self.newton_iterations:,} Newton (at most "
                f"{self.most_newton_iterations:,} in a substep), {self.linear_iterations:,} linear",
                f"Limits hit: {hit or 'none'}",
            ]
        for peak in self.peaks:
            over = f", over {self.thresholds[peak.quantity]:g}" if peak.exceeds else ""
            lines.append(f"Peak of {peak} on frame {peak.frame} at vertex {peak.vertex}{over}")
        for overlap in self.overlaps:
            sides = dict(zip(overlap.bodies, overlap.vertices, strict=True))
            around = " and ".join(f"{_some(each)} of {name}" for name, each in sides.items())
            lines.append(f"Tangled at the start near {overlap.place}: vertices {around}")
        lines += [f"Warning: {message}" for message in self.messages]
        lines += [f"Look at frame {frame}: {text}" for frame, text in self.marks]
        return [_one_line(line) for line in lines]


def _some(indices: Array) -> str:
    more = f" ({len(indices):,} in all)" if len(indices) > _MOST_LISTED else ""
    return ", ".join(map(str, indices[:_MOST_LISTED])) + more


def _one_line(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def make_report(manifest: Mapping[str, Any], thresholds: dict[str, float]) -> Report:
    summary = manifest.get("substeps") or summarise(())
    names, (first, last) = [body["name"] for body in manifest["bodies"]], manifest["frames"]
    peaks = [
        Peak(name, quantity, **peak, exceeds=0 < thresholds[quantity] < peak["value"])
        for name, body in zip(names, manifest["bodies"], strict=True)
        for quantity, peak in body["peaks"].items()
    ]
    marks = [(peak.frame, str(peak)) for peak in peaks if peak.exceeds]
    return Report(
        solver=str(manifest["settings"]["solver"]),
        frames=range(first, last + 1),
        failure=manifest["failure"],
        messages=list(manifest["messages"]),
        thresholds=thresholds,
        peaks=peaks,
        marks=sorted([*marks, *_event_marks(summary["events"], names)]),
        **{count: int(summary["counts"].get(count, 0)) for count in _COUNTS},
        limits=dict(summary["limits"]),
        seconds=float(sum(manifest["seconds"].values())),
        stages={k: float(s) for k, s in (manifest["seconds"] | summary["seconds"]).items()},
        bytes=sum(file["bytes"] for file in manifest["files"].values()),
        overlaps=[Overlap.from_plain(each, names) for each in manifest["overlaps"]],
    )


def check_thresholds(thresholds: Mapping[str, Any]) -> None:
    for quantity, value in thresholds.items():
        if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
            raise InputError(
                f"the {quantity} threshold is {value!r}, but must be a number of "
                f"{UNITS[quantity]}, or 0 for none."
            )


def _event_marks(events: list[dict[str, Any]], names: list[str]) -> Iterator[tuple[int, str]]:
    for event in events:
        first, last = event["frames"]
        bodies = [names[body] for body in event["bodies"]]
        who = ", ".join(bodies[:3]) + (f" and {len(bodies) - 3} more" if len(bodies) > 3 else "")
        what = {"retry": "step retried", "yielded": "fell behind its animation"}.get(
            event["what"], f"solver limit ({event['what']})"
        )
        yield first, f"{who}: {what}" + (f", until frame {last}" if last > first else "")
