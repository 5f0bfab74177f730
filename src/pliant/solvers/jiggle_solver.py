"""Steps a scene in which only a painted region of some bodies is simulated.

Such a body's nodes are those of its pad, and then one for each vertex. Those lie where the rig has
them, and take on the pad's motion as their weight rises from nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pliant.arrays import Array, arange
from pliant.geometry.embedding import Embedding
from pliant.geometry.pad import Pad
from pliant.model.bodies.cage import shaped
from pliant.model.discretisation import Discretisation
from pliant.model.inputs import Inputs
from pliant.model.jiggle import Jiggle
from pliant.model.kinematic_targets import check_pose, targets
from pliant.model.model import BodyModel, Model
from pliant.model.overlap import Overlap
from pliant.model.pose import Pose, as_posed
from pliant.model.start_nodes import Starts
from pliant.model.state import State, under
from pliant.scene.scene import Scene
from pliant.scene.start_state import StartState
from pliant.solvers.protocol import Solver
from pliant.solvers.step_record import StepRecord
from pliant.solvers.wrapper import Wrapper

_FULL, _FREE = 0.25, 0.7  # From this weight and this share of free nodes, a vertex is the pad's.
_ROUNDING = 0.01  # Of a cell.
_PREFIX = "jiggle/"


class JiggleSolver(Wrapper[Solver]):
    def __init__(self, scene: Scene, jiggle: Jiggle, solver: Solver) -> None:
        """`solver` is that of the `jiggle`'s version of the `scene`."""
        self.solver, self._jiggle, inner = solver, jiggle, solver.model
        self._names = {inner.bodies[rest].body.name: i for i, rest in jiggle.rests.items()}
        bodies, count = [], 0
        for index, (body, own) in enumerate(zip(scene.bodies, inner.bodies, strict=False)):
            own = (
                _with_vertices(replace(own, body=body, at_start=as_posed(body, scene.frame_start)))
                if index in jiggle.pads
                else own
            )
            bodies.append(
                replace(own, nodes=slice(count, count := count + len(own.discrete.positions)))
            )
        self._bodies, self._count = tuple(bodies), count
        self._ours = np.concatenate(
            [
                b.nodes.start + arange(len(own.discrete.positions))
                for b, own in zip(bodies, inner.bodies, strict=False)
            ]
        )
        self._shares = {i: _shares(pad, inner, inner.bodies[i]) for i, pad in jiggle.pads.items()}
        self._show(Inputs.at(scene, scene.frame_start))
        columns = (
            self._spread(inner.velocities),
            self._spread(inner.masses),
            self._spread(inner.pins, 1),
        )
        self.model = Model(scene, self._bodies, self._positions, *columns, inner.messages)

    def _spread(self, values: Array, others: float = 0.0) -> Array:
        """From the solver's nodes to these."""
        spread = np.full((self._count, *values.shape[1:]), float(others))
        spread[self._ours] = values[: len(self._ours)]
        return spread

    def _show(self, inputs: Inputs) -> None:
        inner, nodes = self.solver.model.bodies, self.solver.positions()
        positions = self._spread(nodes)
        for index, pad in self._jiggle.pads.items():
            body, own = self._bodies[index].body, inner[index]
            pose = inputs.poses[body.name]
            x = pose.place(body.mesh.vertices if pose.vertices is None else pose.vertices)
            x[:, 2] += own.lift
            if index in self._jiggle.rests:  # In Final it may be dented.
                rest, is_bare = inner[self._jiggle.rests[index]], np.ones(len(x), np.bool_)
                is_bare[pad.front[pad.weights > 0]] = False
                x[is_bare] = rest.embedding.apply(nodes[rest.nodes])[is_bare]
            flesh = own.embedding.apply(nodes[own.nodes])[: len(pad.front)]
            x[pad.front] += self._shares[index] * (flesh - x[pad.front])
            positions[self._bodies[index].nodes][-len(x) :] = x
        positions.flags.writeable = False
        self._positions = positions

    @property
    def shown_bodies(self) -> Array:
        return np.array([*range(len(self._bodies)), *self._jiggle.rests], np.int64)

    def by_shown_node(self, index: int, values: Array) -> Array:
        values = self.solver.by_shown_node(index, values)
        if not (pad := self._jiggle.pads.get(index)):
            return values
        own, vertices = (
            self.solver.model.bodies[index].embedding,
            len(self._bodies[index].embedding),
        )
        shown = np.zeros(vertices)
        shown[pad.front] = (own.weights * values[own.nodes]).sum(axis=1)[: len(pad.front)]
        return np.concatenate([values, shown])

    def _name(self, name: str) -> str:
        return self._bodies[self._names[name]].body.name if name in self._names else name

    @property
    def overlaps(self) -> Sequence[Overlap]:
        sources = {self._bodies[i].body.name: pad.sources for i, pad in self._jiggle.pads.items()}

        def ours(own: Overlap) -> Overlap:
            names = self._name(own.bodies[0]), self._name(own.bodies[1])
            return replace(own.of_sources(sources), bodies=names)

        return [*map(ours, self.solver.overlaps)]

    @property
    def records(self) -> Sequence[StepRecord]:
        def ours(record: StepRecord) -> StepRecord:
            names: dict[str, Any] = {
                field: [*dict.fromkeys(map(self._name, getattr(record, field)))]
                for field in ("bodies", "yielded", "dented")
            }
            return replace(record, **names)

        return [*map(ours, self.solver.records)]

    def begin(self, starts: Starts, frame: int) -> None:
        pads = {i: self._of_pad(i, starts[i], frame) for i in starts.keys() & self._jiggle.pads}
        self.solver.begin({**starts, **pads}, frame)
        self._show(Inputs.at(self.model.scene, frame))

    def _of_pad(self, index: int, start: StartState, frame: int) -> StartState:
        """Without its nodes, its front is as shown, and its back is where the rig has it."""
        pad, own = self._jiggle.pads[index], self.solver.model.bodies[index]
        nodes = start.nodes[: -len(start.vertices)]
        pose = Pose.at(own.body, frame)
        x = pose.place(own.body.mesh.vertices if pose.vertices is None else pose.vertices)
        x[:, 2] += own.lift
        v = np.zeros_like(x)
        x[: len(pad.front)] = start.vertices[pad.front]
        v[: len(pad.front)] = start.velocities[pad.front]
        if len(nodes) == len(own.discrete.positions):
            carried = own.embedding.apply(nodes[:, :3])
            is_free = np.flatnonzero(self._shares[index] == 1)
            if abs(carried - x)[is_free].max(initial=0) < _ROUNDING * own.cage.cell_size:
                x = carried
        return StartState(x, v, nodes)

    def step(self, inputs: Inputs) -> None:
        for body in (self._bodies[index].body for index in self._jiggle.pads):
            check_pose(body, Pose.at(body, self.frame), inputs.poses[body.name], self.frame + 1)
        self.solver.step(self._jiggle.inputs(inputs))
        self._show(inputs)

    def positions(self) -> Array:
        return self._positions

    def torn_frames(self, index: int) -> Array:
        frames = self.solver.torn_frames(index)
        if pad := self._jiggle.pads.get(index):
            frames, own = np.full(len(self._bodies[index].embedding), np.inf), frames
            frames[pad.front] = own[: len(pad.front)]
        return frames

    def _settings(self, inputs: Inputs) -> Inputs:
        more = [inputs.bodies[index] for index in self._jiggle.rests]
        return replace(inputs, bodies=[*inputs.bodies, *more])

    def messages(self, inputs: Inputs) -> dict[str, str]:
        return self.solver.messages(self._settings(inputs))

    def effective(self, inputs: Inputs) -> list[dict[str, Any]]:
        return self.solver.effective(self._settings(inputs))[: len(self._bodies)]

    def state(self) -> State:
        inner, count = self.solver.state(), len(self._ours)
        rests = {_PREFIX + "rests": np.stack([inner.positions[count:], inner.velocities[count:]])}
        velocities = self._spread(inner.velocities)
        return State(inner.frame, self._positions.copy(), velocities, {**inner.memory, **rests})

    def restore(self, state: State) -> None:
        inner, count = self.solver.model, len(self._ours)
        rests = np.zeros((2, len(inner.positions) - count, 3))
        for body in (inner.bodies[index] for index in self._jiggle.rests.values()):
            own = slice(body.nodes.start - count, body.nodes.stop - count)
            rests[0, own] = targets(inner, body, Pose.at(body.body, state.frame))
        kept = under(state.memory, _PREFIX).get("rests", rests)
        rests = kept if kept.shape == rests.shape else rests
        given = state.positions[self._ours], state.velocities[self._ours]
        x, v = map(np.concatenate, zip(given, rests, strict=True))
        memory = {key: array for key, array in state.memory.items() if not key.startswith(_PREFIX)}
        self.solver.restore(State(state.frame, x, v, memory))
        self._positions = np.array(state.positions)
        self._positions.flags.writeable = False


def _shares(pad: Pad, model: Model, own: BodyModel) -> Array:
    """Of the pad's motion, by vertex of its front. Pinned nodes only come near the rig's shape."""
    carriers = own.embedding[: len(pad.front)]
    free = (carriers.weights * (model.pins[own.nodes] < 1)[carriers.nodes]).sum(axis=1)
    return np.asarray(np.minimum(pad.weights / _FULL, free / _FREE).clip(0, 1)[:, None])


def _with_vertices(own: BodyModel) -> BodyModel:
    """Its form is the pad's."""
    form, (x, triangles) = own.discrete, shaped(own.at_start)
    shown = Discretisation(
        np.concatenate([form.positions, x]),
        np.pad(form.volumes, (0, len(x))),
        Embedding.at_nodes(len(form.positions) + arange(len(x))),
        triangles,
        tets=form.tets,
        tet_volumes=form.tet_volumes,
    )
    return replace(own, discrete=shown)
