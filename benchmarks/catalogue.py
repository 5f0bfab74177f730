"""Every benchmark, and the rows of the table that are worked out from their figures."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from itertools import product

Results = dict[str, dict[str, float]]

_SHOTS = list(product(("skirt", "walk", "letters", "tablecloth"), ("live", "final")))

_GROOMS = [*product(("mohawk", "ponytail"), ("live", "final"))]
_SHARED = [
    *product(("skirt", "dress"), ("live", "final")),
    *(("letters", "live"), ("live_drape", "live"), ("ball_176k", "live")),
    *(("drape", "final"), ("stack", "final")),
]


def _shared_name(scene: str, solver: str) -> str:
    return f"threads-{scene.removeprefix('live_').replace('_', '-')}-{solver}"


# A module and its arguments. It prints its figures as one line of JSON.
BENCHMARKS = {
    "yardstick": "benchmarks.yardstick",
    "ball-24k": "benchmarks.frames ball_24k",
    "ball-176k": "benchmarks.frames ball_176k",
    "ball-1m": "benchmarks.frames ball_1m",
    "ball-1760k": "benchmarks.frames ball_1760k",
    "ball-24k-self": "benchmarks.touching ball_24k_self",
    "fields": "benchmarks.fields",
    "flesh": "benchmarks.flesh live",
    "flesh-final": "benchmarks.flesh final",
    "live-drape": "benchmarks.touching live_drape",
    "live-drape-128": "benchmarks.touching live_drape_128",
    "live-drape-256": "benchmarks.touching live_drape_256",
    "heap": "benchmarks.touching heap",
    "starts": "benchmarks.starts",
    "crowded": "benchmarks.crowded",
    "collider": "benchmarks.collider",
    "gpu-ball": "benchmarks.gpu ball_176k",
    "gpu-drape": "benchmarks.gpu live_drape 8",  # All of it takes lavapipe minutes.
    "stack": "benchmarks.final stack",
    "drape": "benchmarks.final drape",
    "stack-13k": "benchmarks.final stack_13k",
    "stack-138k": "benchmarks.final stack_138k",
    "drape-20": "benchmarks.final drape_20",
    "grasp": "benchmarks.final grasp",
    "grasp-dense": "benchmarks.final grasp_dense_arm",
    "batch": "benchmarks.batch",
    **{f"hand-{solver}": f"benchmarks.batch {solver}" for solver in ("live", "final")},
    "final-starts": "benchmarks.starts final",
    "long-bake": "benchmarks.long_bakes soft",
    "rigid-bake": "benchmarks.long_bakes rigid",
    "blender": "benchmarks.blender_overhead",
    "blender-scenes": "benchmarks.blender_scenes",
    "blender-checks": "benchmarks.blender_checks",
    **{f"{shot}-{solver}": f"benchmarks.shots {shot} {solver}" for shot, solver in _SHOTS},
    "skirt-blender": "benchmarks.blender_skirt",
    "dress-live": "benchmarks.dress live",
    "dress-final": "benchmarks.dress final",
    **{f"{name}-{solver}": f"benchmarks.hair {name} {solver}" for name, solver in _GROOMS},
    **{_shared_name(*own): "benchmarks.parallelism {} {}".format(*own) for own in _SHARED},
}


class Unit(StrEnum):
    MS = "ms"
    MB = "MB"
    BYTES = "bytes"
    TIMES = "times"
    PERCENT = "%"


@dataclass(frozen=True)
class Row:
    title: str  # May hold the first benchmark's figures, in braces.
    needs: tuple[str, ...]
    value: Callable[..., float]  # Of the figures of each benchmark that it needs.
    unit: Unit = Unit.MS
    most: float | None = None  # The target, in the row's unit or else in yardsticks.
    most_sticks: float | None = None


def _growth(figure: str, size: str = "tets") -> Callable[..., float]:
    """What exactly ten times the size would cost, from two sizes about that far apart."""
    return lambda big, small: 10 * (big[figure] / big[size]) / (small[figure] / small[size])


def _flesh_rows(title: str, name: str) -> list[Row]:
    def added(case: str, plain: str = "plain") -> Callable[..., float]:
        return lambda r: 100 * (r[case] / r[plain] - 1)

    return [
        Row(f"{title}, what fibres add", (name,), added("fibres"), Unit.PERCENT, 40),
        Row("  keying their settings", (name,), added("keyed fibres", "fibres"), Unit.PERCENT, 5),
        Row("  keying its stiffness", (name,), added("keyed"), Unit.PERCENT, 5),
        Row("  painted stiffness", (name,), added("painted"), Unit.PERCENT),
        Row("  being able to fail", (name,), added("failing"), Unit.PERCENT),
        Row("  following a rig", (name,), added("rigged"), Unit.PERCENT),
    ]


def _shot_rows(shot: str, solver: str) -> list[Row]:
    needs = (f"{shot}-{solver}",)
    return [
        Row(f"{solver.title()}: {shot}, a frame", needs, lambda r: r["frame_ms"]),
        Row("  largest stretch of an edge", needs, lambda r: 100 * r["stretch"], Unit.PERCENT),
        Row("  frames of {frames} with a crossing", needs, lambda r: r["crossings"], Unit.TIMES),
    ]


def _dress_rows(solver: str, most_sticks: float) -> list[Row]:
    needs, title = (f"dress-{solver}",), f"{solver.title()}: dress, a frame of the dance"
    return [
        Row(title, needs, lambda r: r["frame_ms"], most_sticks=most_sticks),
        Row("  of the sewing", needs, lambda r: r["sewing_ms"]),
        Row("  frames with skin through it", needs, lambda r: r["skin_crossings"], Unit.TIMES),
    ]


def _groom_rows(name: str, solver: str) -> list[Row]:
    needs, most = (f"{name}-{solver}",), {"mohawk-live": 0.22, "mohawk-final": 6}
    title = f"{solver.title()}: {name}, a frame"
    return [
        Row(title, needs, lambda r: r["frame_ms"], most_sticks=most.get(needs[0])),
        Row("  the most hair in the skin", needs, lambda r: 100 * r["most_inside"], Unit.PERCENT),
    ]


def _shared_rows(scene: str, solver: str) -> list[Row]:
    needs, title = (_shared_name(scene, solver),), f"{solver.title()}: {scene}, serial share"
    return [
        Row(title, needs, lambda r: 100 * r["serial"], Unit.PERCENT),
        Row("  critical path", needs, lambda r: 100 * r["critical_path"], Unit.PERCENT),
        Row(
            "  speed-up on 8 cores, at least",
            needs,
            lambda r: r["least_speedup"],
            Unit.TIMES,
        ),
        Row("  at most", needs, lambda r: r["most_speedup"], Unit.TIMES),
    ]


_SIZES = ("ball-1760k", "ball-176k")

# fmt: off
ROWS = [
    Row("Yardstick: Blender's Cloth on drape, a frame", ("yardstick",), lambda r: r["ms"]),
    Row("Ball of {tets:,} tets, a frame", ("ball-24k",), lambda r: r["frame_ms"]),
    Row("Ball of {tets:,} tets, a frame", ("ball-176k",), lambda r: r["frame_ms"],
        most_sticks=0.15),
    Row("  prepare", ("ball-176k",), lambda r: r["prepare_ms"], most_sticks=4),
    Row("  peak memory", ("ball-176k",), lambda r: r["peak_mb"], Unit.MB, most=600),
    Row("  time a substep for 10 times the tets", ("ball-176k", "ball-24k"), _growth("substep_ms"),
        Unit.TIMES, 12),
    Row("  time over the estimate's", ("ball-176k",), lambda r: r["time_share"], Unit.TIMES),
    Row("  memory over the estimate's", ("ball-176k",), lambda r: r["memory_share"], Unit.TIMES),
    Row("Ball of {tets:,} tets, a frame", ("ball-1m",), lambda r: r["frame_ms"]),
    Row("  a substep", ("ball-1m",), lambda r: r["substep_ms"]),
    Row("  peak memory", ("ball-1m",), lambda r: r["peak_mb"], Unit.MB),
    Row("Ball of {tets:,} tets, a substep", ("ball-1760k",), lambda r: r["substep_ms"]),
    Row("  time a substep for 10 times the tets", _SIZES, _growth("substep_ms"), Unit.TIMES, 12),
    Row("  memory for 10 times the tets", _SIZES, _growth("scene_mb"), Unit.TIMES, 12),
    Row("Ball 24k with self-contact, over without", ("ball-24k-self", "ball-24k"),
        lambda own, plain: own["frame_ms"] / plain["frame_ms"], Unit.TIMES, 2),
    Row("Ball 24k in a wind, over without", ("fields",), lambda r: r["wind"] / r["none"],
        Unit.TIMES),
    Row("  in a field of each kind", ("fields",), lambda r: r["all"] / r["none"], Unit.TIMES),
    *_flesh_rows("Ball 24k", "flesh"),
    Row("Live: an articulated hand's grasp, a frame", ("hand-live",), lambda r: r["frame_ms"]),
    Row("  in Final", ("hand-final",), lambda r: r["frame_ms"]),
    Row("  64 copies: the time one after another, over a Batch's", ("batch",),
        lambda r: r["speedup"], Unit.TIMES),
    Row("  the copies whose results differ", ("batch",), lambda r: r["unequal"], Unit.TIMES, 0),
    Row("Drape, a frame", ("live-drape",), lambda r: r["frame_ms"], most_sticks=0.15),
    Row("  largest stretch of an edge", ("live-drape",), lambda r: 100 * r["stretch"],
        Unit.PERCENT, 10),
    Row("  frames of 40 with a crossing", ("live-drape",), lambda r: r["crossings"], Unit.TIMES, 4),
    Row("  time for 4 times the vertices", ("live-drape-128", "live-drape"),
        lambda big, small: big["frame_ms"] / small["frame_ms"], Unit.TIMES),
    Row("Drape of 256 x 256, a frame", ("live-drape-256",), lambda r: r["frame_ms"]),
    Row("  time for 16 times the vertices", ("live-drape-256", "live-drape"),
        lambda big, small: big["frame_ms"] / small["frame_ms"], Unit.TIMES),
    Row("  largest stretch of an edge", ("live-drape-256",), lambda r: 100 * r["stretch"],
        Unit.PERCENT, 10),
    Row("Heap of 20 bodies and {tets:,} tets, a frame", ("heap",), lambda r: r["frame_ms"],
        most_sticks=0.4),
    Row("Warm start, to the first frame", ("starts",), lambda r: r["warm_ms"], most=2_000),
    Row("Cold start, compiling", ("starts",), lambda r: r["cold_ms"], most=30_000),
    Row("Ball 176k beside two busy processes, a frame", ("crowded",), lambda r: r["team_ms"]),
    Row("  over one thread's", ("crowded",), lambda r: r["team_ms"] / r["one_ms"], Unit.TIMES, 3),
    Row("  the same for ball 24k", ("crowded",),
        lambda r: r["small_team_ms"] / r["small_one_ms"], Unit.TIMES, 3),
    Row("Collider of {triangles:,} triangles, made ready", ("collider",), lambda r: r["built_ms"],
        most=1_500),
    Row("  read from disk by a new process", ("collider",), lambda r: r["read_ms"], most=50),
    Row("GPU: ball 176k, a frame", ("gpu-ball",), lambda r: r["frame_ms"]),
    Row("  Python's time to encode it", ("gpu-ball",), lambda r: r["encode_ms"], most=2),
    Row("  dispatches", ("gpu-ball",), lambda r: r["dispatches"], Unit.TIMES),
    Row("GPU: drape, Python's time to encode a frame", ("gpu-drape",), lambda r: r["encode_ms"]),
    Row("  dispatches", ("gpu-drape",), lambda r: r["dispatches"], Unit.TIMES),
    Row("Ball 24k, what Blender adds to a frame", ("blender",),
        lambda r: r["blender_ms"] - r["library_ms"], most=3),
    Row("20 balls, what Blender adds to a frame", ("blender-scenes",), lambda r: r["pile_ms"]),
    Row("Still collider of 100k triangles, what Blender adds", ("blender-scenes",),
        lambda r: r["collider_ms"], most=3),
    Row("  the first start", ("blender-scenes",), lambda r: r["first_ms"], most=2_000),
    Row("  a restart after an edit", ("blender-scenes",), lambda r: r["restart_ms"]),
    Row("  a restart that keeps the cache", ("blender-scenes",), lambda r: r["loop_ms"]),
    Row("{bodies} baked bodies, what checks add to a frame", ("blender-checks",),
        lambda r: r["frame_ms"], most=2),
    Row("  the check after an edit to one body", ("blender-checks",), lambda r: r["edit_ms"]),
    Row("Final: stack, a frame", ("stack",), lambda r: r["frame_ms"], most_sticks=0.6),
    Row("  peak memory", ("stack",), lambda r: r["peak_mb"], Unit.MB, most=1000),
    Row("  Newton iterations a frame", ("stack",), lambda r: r["iterations"], Unit.TIMES),
    Row("Final: drape, a frame", ("drape",), lambda r: r["frame_ms"], most_sticks=1.2),
    Row("  peak memory", ("drape",), lambda r: r["peak_mb"], Unit.MB, most=1000),
    Row("  Newton iterations a frame", ("drape",), lambda r: r["iterations"], Unit.TIMES),
    Row("  largest stretch of an edge", ("drape",), lambda r: 100 * r["stretch"], Unit.PERCENT, 10),
    Row("  time for 10 times the nodes", ("drape", "drape-20"), _growth("frame_ms", "nodes"),
        Unit.TIMES),
    Row("Final: stack of {tets:,} tets, a frame", ("stack-138k",), lambda r: r["frame_ms"]),
    Row("  peak memory", ("stack-138k",), lambda r: r["peak_mb"], Unit.MB, most=3000),
    Row("  time for 10 times the tets", ("stack-138k", "stack-13k"), _growth("frame_ms"),
        Unit.TIMES),
    Row("Final: a hand grasps a rigid block, a frame", ("grasp",), lambda r: r["frame_ms"],
        most_sticks=5),
    Row("  with an arm of 115,200 triangles", ("grasp-dense",), lambda r: r["frame_ms"]),
    *_flesh_rows("Final: ball 24k", "flesh-final"),
    Row("Final: warm start", ("final-starts",), lambda r: r["warm_ms"]),
    Row("Final: cold start, compiling", ("final-starts",), lambda r: r["cold_ms"], most=90_000),
    Row("Bake of ball 24k: memory gained over 1,000 frames", ("long-bake",),
        lambda r: r["gained_mb"], Unit.MB, most=5),
    Row("  time that storing adds", ("long-bake",), lambda r: 100 * r["storing"], Unit.PERCENT),
    Row("Bake of a rigid body: memory gained over 1,000 frames", ("rigid-bake",),
        lambda r: r["gained_mb"], Unit.MB, most=5),
    Row("  whole folder, a frame", ("rigid-bake",), lambda r: r["frame_bytes"], Unit.BYTES),
    Row("  without its read-outs", ("rigid-bake",),
        lambda r: r["frame_bytes"] - r["reading_bytes"], Unit.BYTES, 100),
    *(row for own in _SHOTS for row in _shot_rows(*own)),
    Row("Blender's Cloth: skirt, a frame", ("skirt-blender",), lambda r: r["frame_ms"]),
    Row("  largest stretch of an edge", ("skirt-blender",), lambda r: 100 * r["stretch"],
        Unit.PERCENT),
    *_dress_rows("live", 0.5),
    *_dress_rows("final", 15),
    *(row for own in _GROOMS for row in _groom_rows(*own)),
    *(row for own in _SHARED for row in _shared_rows(*own)),
]
# fmt: on
