"""Every benchmark, and the rows of the table that are worked out from their figures."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

Results = dict[str, dict[str, float]]

# A module and its arguments. It prints its figures as one line of JSON.
BENCHMARKS = {
    "yardstick": "benchmarks.yardstick",
    "ball-24k": "benchmarks.frames ball_24k",
    "ball-176k": "benchmarks.frames ball_176k",
    "ball-1760k": "benchmarks.frames ball_1760k",
    "starts": "benchmarks.starts",
    "crowded": "benchmarks.crowded",
    "blender": "benchmarks.blender_overhead",
}


class Unit(StrEnum):
    MS = "ms"
    MB = "MB"
    TIMES = "times"


@dataclass(frozen=True)
class Row:
    title: str  # May hold the first benchmark's figures, in braces.
    needs: tuple[str, ...]
    value: Callable[..., float]  # Of the figures of each benchmark that it needs.
    unit: Unit = Unit.MS
    most: float | None = None  # The target, in the row's unit or else in yardsticks.
    most_sticks: float | None = None


def _growth(figure: str) -> Callable[..., float]:
    """What exactly ten times the tets would cost, from two sizes about that far apart."""
    return lambda big, small: 10 * (big[figure] / big["tets"]) / (small[figure] / small["tets"])


_SIZES = ("ball-1760k", "ball-176k")

# fmt: off
ROWS = [
    Row("Yardstick: Blender's Cloth on drape, a frame", ("yardstick",), lambda r: r["ms"]),
    Row("Ball of {tets:,} tets, a frame", ("ball-24k",), lambda r: r["frame_ms"]),
    Row("Ball of {tets:,} tets, a frame", ("ball-176k",), lambda r: r["frame_ms"], most_sticks=0.2),
    Row("  prepare", ("ball-176k",), lambda r: r["prepare_ms"], most_sticks=4),
    Row("  peak memory", ("ball-176k",), lambda r: r["peak_mb"], Unit.MB, most=600),
    Row("  time a substep for 10 times the tets", ("ball-176k", "ball-24k"), _growth("substep_ms"),
        Unit.TIMES, 12),
    Row("  time over the estimate's", ("ball-176k",), lambda r: r["time_share"], Unit.TIMES),
    Row("  memory over the estimate's", ("ball-176k",), lambda r: r["memory_share"], Unit.TIMES),
    Row("Ball of {tets:,} tets, a substep", ("ball-1760k",), lambda r: r["substep_ms"]),
    Row("  time a substep for 10 times the tets", _SIZES, _growth("substep_ms"), Unit.TIMES, 12),
    Row("  memory for 10 times the tets", _SIZES, _growth("scene_mb"), Unit.TIMES, 12),
    Row("Warm start, to the first frame", ("starts",), lambda r: r["warm_ms"], most=2_000),
    Row("Cold start, compiling", ("starts",), lambda r: r["cold_ms"], most=30_000),
    Row("Ball 176k beside two busy processes, a frame", ("crowded",), lambda r: r["team_ms"]),
    Row("  over one thread's", ("crowded",), lambda r: r["team_ms"] / r["one_ms"], Unit.TIMES, 3),
    Row("  the same for ball 24k", ("crowded",),
        lambda r: r["small_team_ms"] / r["small_one_ms"], Unit.TIMES, 3),
    Row("Ball 24k, what Blender adds to a frame", ("blender",),
        lambda r: r["blender_ms"] - r["library_ms"], most=3),
]
# fmt: on
