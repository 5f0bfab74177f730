"""Runs Live's frames on a GPU: all bodies as one group, in one submission with one readback.

The host keeps its own arrays. It writes each frame's inputs into them as it does for the CPU, and
finds the new places and velocities there afterwards. The rest is fetched only for a `State`.
"""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, cast

import numpy as np

from pliant.arrays import Array
from pliant.compute.gpu.device import DeviceError, Gpu
from pliant.compute.gpu.heap import Heap, stand_in
from pliant.compute.gpu.shaders import UNFINISHED, Dispatch, Recorder, make_pipeline
from pliant.compute.programs import RUNNING, Stage
from pliant.scene.scene import Device
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision import pair_cache
from pliant.solvers.live.collision.data import DUE, LOOK, SLICED, WINDOW, CollisionData
from pliant.solvers.live.collision.pipeline import CollisionPipeline
from pliant.solvers.live.constraints import impulses
from pliant.solvers.live.gpu import buffers, collision_shaders
from pliant.solvers.live.gpu.buffers import Buffers
from pliant.solvers.live.gpu.dispatch import dispatches_of
from pliant.solvers.live.gpu.element_colours import element_colours
from pliant.solvers.live.gpu.intrinsics import INTRINSICS
from pliant.solvers.live.pipeline import LOOKING


class GpuBackend:
    device, is_whole = Device.GPU, True

    def __init__(
        self,
        gpu: Gpu,
        stages: Sequence[Stage],
        rigids: Array,
        collision: CollisionPipeline | None,
        points: Array,
        is_guided: bool,
    ) -> None:
        self._gpu, self._stages, self._rigids, self._collision = gpu, stages, rigids, collision
        self._centre = buffers.centre_of(points)
        self._roles = buffers.roles_of(self._centre, is_guided)
        self._results = buffers.RESULTS + buffers.TOUCH_RESULTS * bool(collision)
        self._results += buffers.STICKY_RESULTS * (impulses.hold in stages)
        self._recorder, self._seconds = Recorder(gpu), {"encode": 0.0, "wait": 0.0}
        self._programs: dict[tuple[bool, bool], list[Dispatch]] = {}
        self._heap: Heap | None = None  # While there is none, the host has the state.
        self._encoder: Any = None
        self._world = cast(Buffers, None)

    @property
    def dispatches(self) -> int:
        """So far."""
        return self._recorder.dispatches

    def seconds(self) -> dict[str, float]:
        return dict(self._seconds)

    def _world_of(self, group: Group) -> Buffers:
        if group.grip.rigid >= 0:
            group = group._replace(grip=group.grip._replace(goal=group.grip.goal - self._centre))
        w, c = self._world, self._collision.contacts if self._collision else None
        if not w:
            nothing: Any = None
            w = Buffers(
                np.ones(1, np.int64), self._rigids, group, element_colours(group), nothing, nothing
            )
        if not c:
            return w._replace(group=group)
        c.control[SLICED] = 1
        if not w.contacts or w.contacts.pairs is not c.pairs:
            w = w._replace(contacts=buffers.with_scratch(c), sorting=buffers.sorting_of(c))
        sorting = w.sorting._replace(holds=buffers.new_queue(len(c.held.nodes)))
        contacts = w.contacts._replace(held=c.held)
        return w._replace(gates=c.gates, group=group, contacts=contacts, sorting=sorting)

    def _program(self, is_look: bool) -> list[Dispatch]:
        key = is_look, bool(len(self._world.group.grip.nodes))
        if key not in self._programs:
            stages = [stage for stage in self._stages if stage in LOOKING or not is_look]
            self._programs[key] = program = dispatches_of(stages, self._world)
            root = stand_in(self._world, self._roles)
            last = [collision_shaders.remember] if self._collision else []
            for shader in [each.shader for each in program] + last:
                make_pipeline(self._gpu, shader, root, INTRINSICS)
        return self._programs[key]

    def _begin(self, w: Buffers) -> Heap:
        """Sends a frame's inputs. With contact it also saves the state, in case room runs out."""
        device = self._gpu.device
        if self._heap and not self._heap.has_room(w):
            self.fetch()
            self._heap = None
        if not self._heap:
            self._heap = Heap(self._gpu, w, self._roles)
            size = self._heap.state_bytes * bool(self._collision)
            self._saved = device.create_buffer(size=size, usage="COPY_SRC|COPY_DST")
        self._heap.feed(w)
        self._encoder = device.create_command_encoder()
        if self._collision:
            self._encoder.copy_buffer_to_buffer(
                self._heap.buffer, 0, self._saved, 0, self._saved.size
            )
        return self._heap

    def run(self, group: Group, is_look: bool = False) -> None:
        """Records one stretch of the frame."""
        with self._gpu.guarded():
            began, self._world = time.perf_counter(), self._world_of(group)
            whole = self._program(is_look)
            if self._heap and self._encoder:
                (heap := self._heap).feed_again(self._encoder, self._world)
            else:
                heap = self._begin(self._world)
            brief = [each for each in whole if each.shader.gate not in (DUE, LOOK)]
            window = self._world.contacts.control[WINDOW] if self._collision else 1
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
            self._heap.submit(encoder, self._world, self._results)
            submitted, results = time.perf_counter(), self._heap.received()
            self._seconds["encode"] += submitted - began
            self._seconds["wait"] += time.perf_counter() - submitted
        if results["gates"][RUNNING] == UNFINISHED:
            raise DeviceError(f"the scene is too large for {self._gpu.title}")
        if self._collision and not results["gates"][RUNNING]:
            wanted = int(results["contacts.pairs.counts"][0])
            if wanted > pair_cache.AMPLE_ROOM:
                raise DeviceError(f"the scene has too many contacts for {self._gpu.title}")
            self.fetch(undo=True)
            self._collision.make_room(wanted)
            self._heap = None
            return False
        self._adopt(results)
        if impulses.hold in self._stages:
            _list_rows(self._world.contacts)
        return True

    def look(self, group: Group) -> None:
        self.run(group, is_look=True)
        while not self.finish():
            assert self._collision
            self._collision.contacts.gates[:] = 1
            self.run(group, is_look=True)

    def _adopt(self, arrays: Mapping[str, Array]) -> None:
        for path, array in arrays.items():
            attrgetter(path)(self._world)[:] = array

    def fetch(self, undo: bool = False) -> None:
        """Brings the whole state to the host."""
        if not (heap := self._heap):
            return
        with self._gpu.guarded():
            encoder = self._gpu.device.create_command_encoder()
            if undo:
                encoder.copy_buffer_to_buffer(self._saved, 0, heap.buffer, 0, self._saved.size)
            heap.submit(encoder, self._world, heap.state)
            self._adopt(heap.received())
        if self._collision:
            self._collision.recollect()

    def forget(self) -> None:
        """The host's state has been changed, and is to be sent again."""
        self._heap = self._encoder = None


def _list_rows(c: CollisionData) -> None:
    """Closes the gaps between the rows, as the CPU leaves them."""
    pairs = np.flatnonzero(c.rows.links[: c.pairs.counts[0], pair_cache.PAIR] >= 0)
    c.rows.links[: len(pairs), pair_cache.PAIR], c.rows.counts[0] = pairs, len(pairs)
