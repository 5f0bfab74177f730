"""Makes a compute pipeline of a Python function."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pliant.compute.gpu.device import Gpu
from pliant.compute.gpu.ports import MEMBER
from pliant.compute.gpu.translation import Translation, text_of
from pliant.compute.gpu.values import TABLE, Bundle, Kind, Value
from pliant.compute.gpu.writer import PRELUDE
from pliant.compute.programs import RUNNING, Turn

UNFINISHED = -1  # In place of `gates[RUNNING]`: the driver cut a loop short.

_HEAD = f"""
@group(0) @binding(0) var<storage, read_write> heap: array<i32>;
@group(0) @binding(1) var<storage, read_write> counters: array<atomic<i32>>;
@group(0) @binding(2) var<uniform> table: array<vec4<i32>, {TABLE}>;
@group(1) @binding(0) var<uniform> now: vec2<i32>;
@group(1) @binding(1) var<uniform> repeat: vec2<i32>;
var<private> task: i32;
var<private> tasks: i32;
var<private> member: i32;
"""
_MAIN = """@compute @workgroup_size({})
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
)"""
_TURN = Turn._make(
    Value(code, Kind.INT, True) for code in ("task", "tasks", MEMBER.code, "now.x", "repeat.x")
)


@dataclass(frozen=True, eq=False)
class Shader:
    """`function(root, turn)`, in which a task is a workgroup and a member is one of its threads.

    The root has `gates`, as a program does.
    """

    function: Callable[[Any, Turn], None]
    size: int  # The most threads in a workgroup.
    gate: int
    weight: int = 1  # Roughly the work of one thread, in elements relaxed.


def shader(
    size: int, gate: int = RUNNING, weight: int = 1
) -> Callable[[Callable[[Any, Turn], None]], Shader]:
    return lambda function: Shader(function, size, gate, weight)


def _gated(function: Any, gate: int, root: Any, turn: Turn) -> None:
    if root.gates[RUNNING] > 0 and root.gates[gate]:
        function(root, turn)


def _prove_finished(root: Any, turn: Turn, zero: int) -> None:
    """Mesa's software driver silently ends a thread's loops after 65,535 rounds in all."""
    rounds = 0
    while rounds < 2 + zero:
        rounds += 1 + zero * turn.member
    if rounds < 2:
        root.gates[RUNNING] = UNFINISHED


def source_of(gpu: Gpu, shader: Shader, root: Bundle, stand_ins: Mapping[Any, Any]) -> str:
    t = Translation(min(shader.size, gpu.most_threads), stand_ins)
    t.writer.lines += ["task = i32(group.x);", "tasks = i32(groups.x);", "member = i32(thread);"]
    t.call(_gated, (shader.function, shader.gate, root, _TURN))
    if gpu.is_software:
        t.call(_prove_finished, (root, _TURN, Value("now.y", Kind.INT, True)))
    main = text_of(_MAIN.format(t.size), t.writer.lines)
    return "\n".join(
        [f"// {t.writer.accesses} accesses", _HEAD, PRELUDE, *t.declarations.values(), main, ""]
    )


def make_pipeline(gpu: Gpu, shader: Shader, root: Bundle, stand_ins: Mapping[Any, Any]) -> None:
    """Every root that a shader is given must have its arrays in the same order."""
    if shader not in gpu.pipelines:
        code = source_of(gpu, shader, root, stand_ins)
        pipeline, _ = gpu.ask([("compile", code)])
        gpu.pipelines[shader] = pipeline, ("now.x" in code, "repeat.x" in code)
