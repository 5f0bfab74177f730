"""Runs Live's frames on a GPU: all bodies as one group, with one readback.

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
from pliant.compute.gpu.shaders import UNFINISHED, make_pipeline
from pliant.compute.gpu.submissions import Submissions
from pliant.compute.programs import FIRST_GATE, RUNNING, Stage
from pliant.scene.scene import Device
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision import pair_cache, touches
from pliant.solvers.live.collision.data import SLICED, CollisionData
from pliant.solvers.live.collision.pipeline import CollisionPipeline
from pliant.solvers.live.constraints.rows import PAIR
from pliant.solvers.live.gpu import buffers
from pliant.solvers.live.gpu.buffers import Buffers
from pliant.solvers.live.gpu.dispatch import Stretch, dispatches_of
from pliant.solvers.live.gpu.element_colours import constraint_colours, element_colours
from pliant.solvers.live.gpu.intrinsics import INTRINSICS

_KEPT_STRETCHES = 16  # Of those whose dispatches have been worked out.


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
        self._seconds = {"encode": 0.0, "wait": 0.0}
        self._stretches: dict[Stretch, Submissions] = {}
        self._heap: Heap | None = None  # While there is none, the host has the state.
        self._has_begun = False  # Whether the frame has had its first stretch.
        self._rows = 0  # The most of contact in the last frame, or try at one.
        self._buffers = cast(Buffers, None)
        self.dispatches = self.submissions = 0  # So far.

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
                sorting = buffers.sorting_of(c, self._gpu.most_threads)
                w = w._replace(contacts=buffers.with_scratch(c), sorting=sorting)
        return w._replace(gates=c.gates if c else w.gates, group=group)

    @cached_property
    def _roles(self) -> Roles:
        return buffers.roles_of(self._buffers, self._centre, self._is_guided)

    def _submissions_of(self, w: Buffers, is_look: bool) -> Submissions:
        stretch = Stretch.of(w, is_look, self._gpu.most_threads, self._rows)
        if stretch not in self._stretches:
            rounds = dispatches_of(self._stages, w, stretch)
            shaders = dict.fromkeys(each.shader for own in rounds for each in own)
            if missing := [each for each in shaders if each not in self._gpu.pipelines]:
                root = stand_in(w, self._roles)
                for shader in missing:
                    make_pipeline(self._gpu, shader, root, INTRINSICS)
            self._stretches = dict([*self._stretches.items()][-_KEPT_STRETCHES:])
            self._stretches[stretch] = Submissions(self._gpu, rounds)
        return self._stretches[stretch]

    def _begin(self, w: Buffers) -> Heap:
        """Sends a frame's inputs. It also saves the state, in case the frame is done again."""
        if self._heap and not self._heap.has_room(w):
            self.fetch()
            self._heap = None
        self._heap = self._heap or Heap(self._gpu, w, self._roles)
        if w.sorting:
            w.sorting.schedule.peak[0] = 0
        self._heap.feed(w)
        self._heap.save()
        self._has_begun = True
        return self._heap

    def run(self, group: Group, is_look: bool = False) -> None:
        """Records one stretch of the frame."""
        began, self._buffers = time.perf_counter(), self._buffers_of(group)
        submissions = self._submissions_of(self._buffers, is_look)
        if self._heap and self._has_begun:
            (heap := self._heap).feed(self._buffers, only_stretched=True)
        else:
            heap = self._begin(self._buffers)
        heap.run(submissions)
        self.dispatches += submissions.dispatches
        self.submissions += len(submissions.calls)
        self._seconds["encode"] += time.perf_counter() - began

    def finish(self) -> bool:
        """Runs what has been recorded. If it is false, the frame has been undone.

        It then wanted more room for pairs, or dispatches for tiles, and the next try has them.
        """
        assert self._heap
        began, self._has_begun = time.perf_counter(), False
        more = [f"contacts.{path}" for path in touches.READ if self._reads_touches]
        results, encoding = self._heap.read(self._buffers, [*self._roles.outputs, *more])
        self._seconds["encode"] += encoding
        self._seconds["wait"] += time.perf_counter() - began - encoding
        if results["gates"][RUNNING] == UNFINISHED:
            raise DeviceError(f"the scene is too large for {self._gpu.title}")
        if self._collision:
            rows = int(results["sorting.schedule.peak"][0])
            self._rows = rows if results["gates"][RUNNING] else max(rows, self._rows)
        if self._collision and not results["gates"][RUNNING]:
            wanted = int(results["contacts.pairs.counts"][0])
            if wanted > pair_cache.AMPLE_ROOM:
                raise DeviceError(f"the scene has too many contacts for {self._gpu.title}")
            self.undo()
            if wanted > len(self._collision.contacts.pairs.keys):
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
        if undo:
            heap.undo()
        self._adopt(heap.read(self._buffers, heap.state)[0])
        if self._collision:
            self._collision.recollect()

    def forget(self) -> None:
        """The host's state has been changed, and is to be sent again."""
        self._heap, self._has_begun = None, False


def _list_rows(c: CollisionData) -> None:
    """Closes the gaps between the rows, as the CPU leaves them."""
    pairs = np.flatnonzero(c.rows.links[: c.pairs.counts[0], PAIR] >= 0)
    c.rows.links[: len(pairs), PAIR], c.rows.counts[0] = pairs, len(pairs)
