"""Steps a scene in which only the guides of some grooms are simulated.

Such a body's nodes are those of its guides, and then those of their samples, which carry hairs.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pliant.arrays import Array, arange
from pliant.geometry.embedding import Embedding
from pliant.geometry.node_fitting import rigid_motion
from pliant.model.bodies.framed_rod import FramedRod
from pliant.model.constraints.grab import Grab
from pliant.model.discretisation import Discretisation
from pliant.model.hair.following import Samples, bound
from pliant.model.hair.groom import Groom
from pliant.model.inputs import Inputs
from pliant.model.kinematic_targets import check_pose
from pliant.model.model import Model
from pliant.model.overlap import Overlap
from pliant.model.pose import Pose, as_posed
from pliant.model.start_nodes import Starts, own_nodes
from pliant.model.state import State
from pliant.scene.scene import Scene
from pliant.scene.start_state import StartState
from pliant.solvers.protocol import Solver
from pliant.solvers.wrapper import Wrapper


class HairSolver(Wrapper[Solver]):
    def __init__(self, scene: Scene, grooms: Mapping[int, Groom], solver: Solver) -> None:
        """`solver` is that of the `groomed` version of the `scene`."""
        self.solver, self._grooms, inner = solver, grooms, solver.model
        self._samples: dict[int, Samples] = {}
        self._leaders: dict[int, Array] = {}
        bodies, count = [], 0
        for index, (body, own) in enumerate(zip(scene.bodies, inner.bodies, strict=True)):
            if index in grooms:
                at_start = as_posed(body, scene.frame_start)
                own = replace(own, body=body, at_start=at_start, discrete=self._shown(index))
            nodes = slice(count, count := count + len(own.discrete.positions))
            bodies.append(replace(own, nodes=nodes))
        self._bodies, self._count = tuple(bodies), count
        pairs = zip(bodies, inner.bodies, strict=True)
        self._ours = np.concatenate(
            [b.nodes.start + arange(len(o.discrete.positions)) for b, o in pairs]
        )
        masses, pins = np.zeros(count), np.ones(count)
        masses[self._ours], pins[self._ours] = inner.masses, inner.pins
        motion = self._places(inner.positions), self._velocities(inner.velocities)
        self.model = Model(scene, self._bodies, *motion, masses, pins, inner.messages)
        self._show()

    def _shown(self, index: int) -> Discretisation:
        groom, model = self._grooms[index], self.solver.model
        form, nodes = model.bodies[index].discrete, model.bodies[index].nodes
        assert isinstance(form, FramedRod)
        samples = self._samples[index] = Samples.of(groom.guides, form)
        # A solver may ease guides clear as it starts. The hairs still start as they were groomed.
        start = samples.nodes(self.solver.positions()[nodes])
        carried, self._leaders[index] = bound(groom.hairs, groom.guides, samples, start)
        count, rest = len(form.positions), samples.nodes(form.positions)
        return Discretisation(
            np.concatenate([form.positions, rest]),
            np.pad(form.volumes, (0, len(rest))),
            Embedding(carried.nodes + np.int32(count), carried.weights),
            form.triangles,
            edges=(samples.edges + count).astype(np.int32),
        )

    def _with_samples(self, values: Array, own: Any) -> Array:
        spread = np.empty((self._count, 3))
        spread[self._ours] = values
        for index, samples in self._samples.items():
            added = own(samples, values[self.solver.model.bodies[index].nodes])
            spread[self._bodies[index].nodes][-len(added) :] = added
        return spread

    def _places(self, x: Array) -> Array:
        return self._with_samples(x, Samples.nodes)

    def _velocities(self, v: Array) -> Array:
        return self._with_samples(
            v, lambda samples, own: np.tile(samples.places.apply(own), (3, 1))
        )

    def _show(self) -> None:
        self._positions = self._places(self.solver.positions())
        self._positions.flags.writeable = False

    @property
    def overlaps(self) -> Sequence[Overlap]:
        sources = {groom.body.name: groom.sources for groom in self._grooms.values()}
        return [each.of_sources(sources) for each in self.solver.overlaps]

    def begin(self, starts: Starts, frame: int) -> None:
        guides = {i: self._of_guides(i, starts[i]) for i in starts.keys() & self._grooms.keys()}
        self.solver.begin({**starts, **guides}, frame)
        self._show()

    def _of_guides(self, index: int, start: StartState) -> StartState:
        """Without its nodes, each guide lies beside its hair as it did at rest."""
        groom, form = self._grooms[index], self.solver.model.bodies[index].discrete
        if own_nodes(self._bodies[index], start):
            nodes = start.nodes[: len(form.positions)]
            return StartState(nodes[form.material, :3], nodes[form.material, 3:], nodes)
        turn, _ = rigid_motion(groom.hairs.points, start.vertices)
        offsets = (groom.guides.points - groom.hairs.points[groom.sources]) @ turn.T
        motion = start.vertices[groom.sources] + offsets, start.velocities[groom.sources]
        return StartState(*motion, start.nodes[:0])

    def _settings(self, inputs: Inputs) -> Inputs:
        bodies = list(inputs.bodies)
        for index, groom in self._grooms.items():
            bodies[index] = {**bodies[index], "young": groom.count * bodies[index]["young"]}
        return replace(inputs, bodies=bodies)

    def step(self, inputs: Inputs) -> None:
        poses, grab = dict(inputs.poses), inputs.grab
        for index, groom in self._grooms.items():
            carrier, before = groom.carrier, Pose.at(groom.carrier, self.frame)
            check_pose(
                carrier, before, pose := inputs.poses.get(carrier.name, before), self.frame + 1
            )
            poses[groom.body.name] = groom.posed(pose)
            if grab and grab.body == groom.body.name:
                grab = _grab_on(self._leaders[index], grab)
        self.solver.step(replace(self._settings(inputs), poses=poses, grab=grab))
        self._show()

    def positions(self) -> Array:
        return self._positions

    def torn_frames(self, index: int) -> Array:
        if index in self._grooms:
            return np.full(len(self._bodies[index].embedding), np.inf)
        return self.solver.torn_frames(index)

    def messages(self, inputs: Inputs) -> dict[str, str]:
        return self.solver.messages(self._settings(inputs))

    def effective(self, inputs: Inputs) -> list[dict[str, Any]]:
        chosen = self.solver.effective(self._settings(inputs))
        for index, groom in self._grooms.items():
            chosen[index] = chosen[index] | {"guide_count": len(groom.guides.hairs)}
        return chosen

    def state(self) -> State:
        inner = self.solver.state()
        motion = self._positions.copy(), self._velocities(inner.velocities)
        return State(inner.frame, *motion, inner.memory)

    def restore(self, state: State) -> None:
        motion = state.positions[self._ours], state.velocities[self._ours]
        self.solver.restore(State(state.frame, *motion, state.memory))
        self._show()


def _grab_on(leaders: Array, grab: Grab) -> Grab:
    vertices, own = np.unique(leaders[list(grab.vertices)], return_inverse=True)
    return replace(grab, vertices=tuple(vertices), weights=tuple(np.bincount(own, grab.weights)))
