"""One pass of Live from the start frame: a simulation, and the frames that it has played."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection
from time import perf_counter

import numpy as np

import pliant
from pliant.arrays import Array

from ..export.keyed_settings import animatable_names
from ..props.measures import KINDS
from .start_scene import Cast

_TIMED_FRAMES = 24
Watched = tuple[int, str]  # A body's key, and the method of a `Simulation` that reads it.


class Run:
    """It holds no Blender data. Bodies and colliders are known by their keys in the cast."""

    def __init__(self, cast: Cast) -> None:
        assert cast.scene
        self.simulation = pliant.Simulation(cast.scene, warn=False)
        self.bodies = dict(zip(cast.bodies, self.simulation.model.bodies, strict=True))
        self.colliders = {key for key, b in cast.bodies.items() if b.kind is pliant.Kind.COLLIDER}
        self.moving = dict(cast.moving)  # As last read.
        self.fields = [*cast.fields]
        self.led, self.partners = dict(cast.led), dict(cast.partners)
        self.repainted = {key: body for key, body in cast.bodies.items() if body.repainted}
        self.animatable = {key: animatable_names(body.body) for key, body in self.bodies.items()}
        self.failing = {key for key, body in self.bodies.items() if body.body.can_fail}
        self.seams = [*cast.seams]
        self.ties, self.joints = cast.ties, dict(cast.joints)
        self.sources: set[int] = set()  # The session_uid of all that moves its rigs.
        self.lost: set[int] = set()  # Those whose objects were gone when it stepped.
        self.is_outdated = False  # Whether a collider, rig, field or joint was edited in mid-run.
        self.metres = cast.metres
        self.settings: dict[int, pliant.Inputs] = {}  # What each frame was stepped with.
        self.failure: str | None = None
        self._frames: dict[int, Array] = {}
        self._readings: dict[int, dict[Watched, Array]] = {}  # By frame.
        self._reading_bytes = 0
        self._velocities: tuple[int | None, Array] = None, np.zeros((0, 3))  # And their frame.
        self._seconds: deque[float] = deque(maxlen=_TIMED_FRAMES)
        self._keep()

    @property
    def seconds_a_frame(self) -> float | None:
        """The median of the latest steps, so that loading a kernel does not count."""
        return float(np.median(self._seconds)) if self._seconds else None

    @property
    def cached(self) -> range:
        return range(self.simulation.frame + 1 - len(self._frames), self.simulation.frame + 1)

    @property
    def is_complete(self) -> bool:
        """Whether it still holds every frame from the start."""
        return self.simulation.scene.frame_start in self._frames

    @property
    def size(self) -> int:
        """Of the cached frames, in bytes."""
        return len(self._frames) * self._frames[self.simulation.frame].nbytes + self._reading_bytes

    def _keep(self) -> None:
        positions = self.simulation.solver.positions()
        kept = np.empty(positions.shape, np.float32)
        self._frames[self.simulation.frame] = np.divide(positions, self.metres, out=kept)

    def step(self, inputs: pliant.Inputs, limit: int) -> None:
        """Plays the next frame, and drops the earliest ones to stay within `limit` bytes."""
        began = perf_counter()
        self.simulation.step(inputs)
        self._seconds.append(perf_counter() - began)
        self.settings[self.simulation.frame] = pliant.Inputs(inputs.scene, inputs.bodies)
        self._keep()
        while self.size > limit and len(self._frames) > 1:
            self.settings.pop(self.cached[0], None)
            self._reading_bytes -= sum(
                each.nbytes for each in self._readings.pop(self.cached[0], {}).values()
            )
            del self._frames[self.cached[0]]

    def _can_read(self, watched: Watched) -> bool:
        """Its object may have been given another kind since the run began."""
        key, measure = watched
        return key in self.bodies and self.bodies[key].body.kind.upper() in KINDS[measure.upper()]

    def record(self, watched: Collection[Watched]) -> None:
        """Keeps these readings of the last frame. They cannot be had once it has stepped on."""
        for key, measure in filter(self._can_read, watched):
            kept = self._readings.setdefault(self.simulation.frame, {})
            if (key, measure) not in kept:
                values = getattr(self.simulation, measure)(self.bodies[key].body.name)
                kept[key, measure] = values.astype(np.float32)
                self._reading_bytes += kept[key, measure].nbytes

    def has_recorded(self, watched: Collection[Watched]) -> bool:
        wanted = {*filter(self._can_read, watched)}
        return all(self._readings.get(frame, {}).keys() >= wanted for frame in self.cached[1:])

    def reading(self, key: int, measure: str, time: float) -> Array | None:
        """By vertex at a cached time, or None if it was not recorded."""
        frame, share = divmod(time, 1)
        if time > self.simulation.frame - 1:
            self.record([(key, measure)])
        before, after = (
            self._readings.get(int(frame) + step, {}).get((key, measure))
            for step in (0, bool(share))
        )
        if before is None or after is None:
            return after
        return before + np.float32(share) * (after - before)

    def take_over(self, other: Run, time: float, fps: float) -> None:
        """Starts its bodies where another run has them at a cached time, and as fast."""
        state, before = self.simulation.state(), other.nearest(time - 1)
        for key in (self.bodies.keys() - self.colliders) & other.bodies.keys():
            part, nodes = self.bodies[key].nodes, self._nodes_as_in(other, key, time)
            state.positions[part] = nodes
            if before < time:
                moved = nodes - self._nodes_as_in(other, key, before)
                state.velocities[part] = moved * fps / (time - before)
        # Only the last frame's tears and muscles are remembered, and by each body's place.
        is_last = time == other.simulation.frame and [*self.bodies] == [*other.bodies]
        memory = other.simulation.state().memory if is_last else {}
        self.simulation.restore(pliant.State(int(time), state.positions, state.velocities, memory))
        self._frames.clear()
        self._keep()

    def _nodes_as_in(self, other: Run, key: int, time: float) -> Array:
        """In metres. A quasistatic run has conforming tets where any other has a cage."""
        own, theirs = self.bodies[key].discrete, other.bodies[key].discrete
        nodes = other.metres * other.nodes(key, time).astype(np.float64)
        return own.posed(theirs.embedding.apply(nodes)) if own.cage and not theirs.cage else nodes

    def torn(self, key: int, time: float) -> Array | None:
        """By vertex, whether it had failed by a cached time. None for a body that cannot fail."""
        if key not in self.failing:
            return None
        return self.simulation.torn_frames(self.bodies[key].body.name) <= time

    def velocities(self, key: int) -> Array:
        """Of a body's nodes on the last frame, in metres a second."""
        if self._velocities[0] != self.simulation.frame:
            self._velocities = self.simulation.frame, self.simulation.state().velocities
        return self._velocities[1][self.bodies[key].nodes]

    def nearest(self, time: float) -> float:
        cached = self.cached
        return min(max(time, cached[0]), cached[-1])

    def nodes(self, key: int, time: float) -> Array:
        """A body's nodes in Blender units at a cached time, which may lie between two frames."""
        frame, share = divmod(time, 1)
        part = self.bodies[key].nodes
        nodes = self._frames[int(frame)][part]
        if not share:
            return nodes
        return nodes + np.float32(share) * (self._frames[int(frame) + 1][part] - nodes)
