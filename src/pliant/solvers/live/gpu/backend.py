"""Runs Live's frames on a GPU: all bodies as one group, in one submission with one readback.

The host keeps its own arrays. It writes each frame's inputs into them as it does for the CPU, and
finds the new places and velocities there afterwards. The rest is fetched only for a `State`.
"""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, cast

import numpy as np

from pliant.arrays import Array
from pliant.compute.gpu.device import DeviceError, Gpu
from pliant.compute.gpu.heap import Heap, Roles, stand_in
from pliant.compute.gpu.shaders import UNFINISHED, Dispatch, Recorder, make_pipeline
from pliant.compute.programs import FIRST_GATE, RUNNING, Stage
from pliant.scene.scene import Device
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision import pair_cache, touches
from pliant.solvers.live.collision.data import DUE, LOOK, SLICED, WINDOW, CollisionData
from pliant.solvers.live.collision.pipeline import CollisionPipeline
from pliant.solvers.live.constraints.rows import PAIR
from pliant.solvers.live.gpu import buffers, collision_shaders
from pliant.solvers.live.gpu.buffers import Buffers
from pliant.solvers.live.gpu.dispatch import dispatches_of
from pliant.solvers.live.gpu.element_colours import constraint_colours, element_colours
from pliant.solvers.live.gpu.intrinsics import INTRINSICS
from pliant.solvers.live.pipeline import LOOKING


class GpuBackend:
    device, is_whole = Device.GPU, True

    def __init__(
        self,
        gpu: Gpu,
        stages: Sequence[Stage],
        collision: CollisionPipeline | None,
        points: Array,
        is_guided: bool,
        reads_touches: bool,
    ) -> None:
        self._gpu, self._stages, self._collision = gpu, stages, collision
        self._centre, self._is_guided = buffers.centre_of(points), is_guided
        self._reads_touches = reads_touches and bool(collision)
        self._recorder, self._seconds = Recorder(gpu), {"encode": 0.0, "wait": 0.0}
        self._programs: dict[tuple[bool, bool], list[Dispatch]] = {}
        self._heap: Heap | None = None  # While there is none, the host has the state.
        self._encoder: Any = None
        self._buffers = cast(Buffers, None)

    @property
    def dispatches(self) -> int:
        """So far."""
        return self._recorder.dispatches

    def seconds(self) -> dict[str, float]:
        return dict(self._seconds)

    def _buffers_of(self, group: Group) -> Buffers:
        if group.grip.rigid >= 0:
            group = group._replace(grip=group.grip._replace(goal=group.grip.goal - self._centre))
        w, c = self._buffers, self._collision.contacts if self._collision else None
        if not w:
            nothing: Any = None
            gates, colours = np.ones(FIRST_GATE, np.int64), constraint_colours(group)
            w = Buffers(gates, group, element_colours(group), colours, nothing, nothing)
        rows, last = group.constraints, w.group.constraints
        if not (
            np.array_equal(rows.nodes, last.nodes) and np.array_equal(rows.weights, last.weights)
        ):
            w = w._replace(constraint_colours=constraint_colours(group))
        if c:
            c.control[SLICED] = 1
            if not w.contacts or w.contacts.pairs is not c.pairs:
                w = w._replace(contacts=buffers.with_scratch(c), sorting=buffers.sorting_of(c))
        return w._replace(gates=c.gates if c else w.gates, group=group)

    @cached_property
    def _roles(self) -> Roles:
        return buffers.roles_of(self._buffers, self._centre, self._is_guided)

    def _program(self, is_look: bool) -> list[Dispatch]:
        key = is_look, bool(len(self._buffers.group.grip.nodes))
        if key not in self._programs:
            stages = [stage for stage in self._stages if stage in LOOKING or not is_look]
            self._programs[key] = program = dispatches_of(stages, self._buffers)
            root = stand_in(self._buffers, self._roles)
            last = [collision_shaders.remember] if self._collision else []
            for shader in [each.shader for each in program] + last:
                make_pipeline(self._gpu, shader, root, INTRINSICS)
        return self._programs[key]

    def _begin(self, w: Buffers) -> Heap:
        """Sends a frame's inputs. It also saves the state, in case the frame is done again."""
        device = self._gpu.device
        if self._heap and not self._heap.has_room(w):
            self.fetch()
            self._heap = None
        if not self._heap:
            self._heap = Heap(self._gpu, w, self._roles)
            size = self._heap.state_bytes
            self._saved = device.create_buffer(size=size, usage="COPY_SRC|COPY_DST")
        self._heap.feed(w)
        self._encoder = device.create_command_encoder()
        self._encoder.copy_buffer_to_buffer(self._heap.buffer, 0, self._saved, 0, self._saved.size)
        return self._heap

    def run(self, group: Group, is_look: bool = False) -> None:
        """Records one stretch of the frame."""
        with self._gpu.guarded():
            began, self._buffers = time.perf_counter(), self._buffers_of(group)
            whole = self._program(is_look)
            if self._heap and self._encoder:
                (heap := self._heap).feed_again(self._encoder, self._buffers)
            else:
                heap = self._begin(self._buffers)
            brief = [each for each in whole if each.shader.gate not in (DUE, LOOK)]
            window = self._buffers.contacts.control[WINDOW] if self._collision else 1
            rounds = [brief if number % window else whole for number in range(group.substeps)]
            if self._collision and not is_look:
                rounds[-1] = [*rounds[-1], Dispatch(collision_shaders.remember)]
            self._recorder.record(self._encoder, heap.bindings, rounds)
            self._seconds["encode"] += time.perf_counter() - began

    def finish(self) -> bool:
        """Runs what has been recorded. If it is false, the frame has been undone for more room."""
        assert self._heap
        with self._gpu.guarded():
            began, encoder, self._encoder = time.perf_counter(), self._encoder, None
            more = [f"contacts.{path}" for path in touches.READ if self._reads_touches]
            self._heap.submit(encoder, self._buffers, [*self._roles.outputs, *more])
            submitted, results = time.perf_counter(), self._heap.received()
            self._seconds["encode"] += submitted - began
            self._seconds["wait"] += time.perf_counter() - submitted
        if results["gates"][RUNNING] == UNFINISHED:
            raise DeviceError(f"the scene is too large for {self._gpu.title}")
        if self._collision and not results["gates"][RUNNING]:
            wanted = int(results["contacts.pairs.counts"][0])
            if wanted > pair_cache.AMPLE_ROOM:
                raise DeviceError(f"the scene has too many contacts for {self._gpu.title}")
            self.undo()
            self._collision.make_room(wanted)
            return False
        self._adopt(results)
        if self._reads_touches:
            _list_rows(self._buffers.contacts)
        return True

    def look(self, group: Group) -> None:
        self.run(group, is_look=True)
        while not self.finish():
            assert self._collision
            self._collision.contacts.gates[:] = 1
            self.run(group, is_look=True)

    def _adopt(self, arrays: Mapping[str, Array]) -> None:
        for path, array in arrays.items():
            attrgetter(path)(self._buffers)[:] = array

    def save(self) -> None:
        """Every frame begins with that."""

    def undo(self) -> None:
        self.fetch(undo=True)
        self._heap = None

    def fetch(self, undo: bool = False) -> None:
        """Brings the whole state to the host."""
        if not (heap := self._heap):
            return
        with self._gpu.guarded():
            encoder = self._gpu.device.create_command_encoder()
            if undo:
                encoder.copy_buffer_to_buffer(self._saved, 0, heap.buffer, 0, self._saved.size)
            heap.submit(encoder, self._buffers, heap.state)
            self._adopt(heap.received())
        if self._collision:
            self._collision.recollect()

    def forget(self) -> None:
        """The host's state has been changed, and is to be sent again."""
        self._heap = self._encoder = None


def _list_rows(c: CollisionData) -> None:
    """Closes the gaps between the rows, as the CPU leaves them."""
    pairs = np.flatnonzero(c.rows.links[: c.pairs.counts[0], PAIR] >= 0)
    c.rows.links[: len(pairs), PAIR], c.rows.counts[0] = pairs, len(pairs)
