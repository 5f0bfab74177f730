"""Makes a compute pipeline of a Python function, and records its dispatches."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pliant.arrays import arange
from pliant.compute.gpu.device import Gpu
from pliant.compute.gpu.heap import TABLE
from pliant.compute.gpu.ports import MEMBER
from pliant.compute.gpu.translation import Translation, text_of
from pliant.compute.gpu.values import Bundle, Kind, Value
from pliant.compute.gpu.writer import PRELUDE
from pliant.compute.programs import RUNNING, Turn

MOST_GROUPS = 65_535
UNFINISHED = -1  # In place of `gates[RUNNING]`: the driver cut a loop short.
_STRIDE = 256  # Bytes between the numbers that a dispatch can be told.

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


def shader(size: int, gate: int = RUNNING) -> Callable[[Callable[[Any, Turn], None]], Shader]:
    return lambda function: Shader(function, size, gate)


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
        stage = {"module": gpu.device.create_shader_module(code=code), "entry_point": "main"}
        pipeline = gpu.device.create_compute_pipeline(layout=gpu.layout, compute=stage)
        gpu.pipelines[shader] = pipeline, ("now.x" in code, "repeat.x" in code)


class Dispatch(NamedTuple):
    shader: Shader
    groups: int = 1
    repeat: int = 0


class Recorder:
    """Tells each dispatch its round and repeat, by offsets into a buffer that counts upward."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu, self._most = gpu, -1
        self._rounds: list[list[Dispatch]] = []
        self.dispatches = 0

    def _count_to(self, most: int) -> None:
        numbers = np.zeros((most + 1, _STRIDE // 4), np.int32)
        numbers[:, 0], device = arange(most + 1), self._gpu.device
        buffer = device.create_buffer_with_data(data=numbers, usage="UNIFORM")
        entries = [{"binding": k, "resource": {"buffer": buffer, "size": 16}} for k in range(2)]
        self._numbers = device.create_bind_group(layout=self._gpu.layouts[1], entries=entries)
        self._most = most

    def _changes(self, rounds: list[list[Dispatch]]) -> Iterator[tuple[Any, Any, int]]:
        """Each dispatch's pipeline and offsets, or None where the last will do; and its groups."""
        bound, told = None, (-1, -1)
        for number, dispatches in enumerate(rounds):
            for shader, groups, repeat in dispatches:
                pipeline, reads = self._gpu.pipelines[shader]
                own = _STRIDE * number, _STRIDE * repeat
                differs = any(read and a != b for read, a, b in zip(reads, own, told, strict=True))
                offsets = (told := own) if differs or not bound else None
                yield None if shader is bound else pipeline, offsets, groups
                bound = shader

    def record(self, encoder: Any, bindings: Any, rounds: list[list[Dispatch]]) -> None:
        """Their pipelines must have been made."""
        if rounds != self._rounds:
            most = max(len(rounds), *(each.repeat for each in rounds[0]))
            if most > self._most:
                self._count_to(2 * most)
            self._rounds, self._calls = rounds, list(self._changes(rounds))
        compute = encoder.begin_compute_pass()
        compute.set_bind_group(0, bindings)
        for pipeline, offsets, groups in self._calls:
            if pipeline:
                compute.set_pipeline(pipeline)
            if offsets:
                compute.set_bind_group(1, self._numbers, offsets)
            compute.dispatch_workgroups(groups)
        compute.end()
        self.dispatches += len(self._calls)
