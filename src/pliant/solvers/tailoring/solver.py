"""Steps a scene whose cloths are sewn or torn.

Between frames it welds the seams that have closed and parts what is overstretched, and hands the
shot to a solver that is built for the new topology. So a closed seam, or cloth that has not torn
yet, is plain cloth to the solver. Its own nodes are the shown vertices, whose number never changes.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from pliant.arrays import Array, least_in
from pliant.model.bodies.garment import Garment, drawn_back
from pliant.model.inputs import Inputs
from pliant.model.model import Model
from pliant.model.start_nodes import Starts, nodes_in
from pliant.model.state import State, memory_digest, under
from pliant.solvers.protocol import Remeshable
from pliant.solvers.tailoring.clearance import cleared, spaced
from pliant.solvers.tailoring.display import Display, ShownSeams
from pliant.solvers.tailoring.sewing import Sewing, threads_of
from pliant.solvers.tailoring.shown_clearance import ShownClearance
from pliant.solvers.tailoring.tearing import Tearing
from pliant.solvers.tailoring.topology import Cloth, Topology
from pliant.solvers.wrapper import Wrapper

_PREFIX = "tailoring/"
_TRIES = 6  # To find changes that make no surfaces meet.
Cloths = dict[int, Cloth]


def parting_of(state: State, index: int) -> Array | float:
    """What to add to a body's nodes to undo the closing to the eye of its seams to other cloths."""
    return state.memory.get(f"{_PREFIX}{index}/parting", 0.0)


class TailoredSolver(Wrapper[Remeshable]):
    def __init__(self, first: Remeshable) -> None:
        self._start = start = first.model
        is_ours = [isinstance(body.discrete, Garment) for body in start.bodies]
        self._open = {index: Cloth(start, index) for index in np.flatnonzero(is_ours).tolist()}
        self._displays = {index: Display(cloth) for index, cloth in self._open.items()}
        self._tearing = {
            index: Tearing(cloth, len(self._displays[index].sources))
            for index, cloth in self._open.items()
            if cloth.body.body.can_tear
        }
        self.model = start.reformed(
            {
                index: (own.form, own.carried.apply(start.positions[start.bodies[index].nodes]))
                for index, own in self._displays.items()
            }
        )
        self.solver, opening = first, self._model_of(self._open)
        self._sewing = Sewing(opening, opening.positions)
        self._seams = ShownSeams(opening, self.model, self._displays)
        is_guarded = start.scene.exact and opening.seams and len(start.bodies) > 1
        self._clearance = ShownClearance(self.model, self._seams) if is_guarded else None
        self._adopt(self._open, first.remeshed(opening) if opening.seams else first)
        self._retailor(None)
        self._show()

    def _model_of(self, cloths: Cloths) -> Model:
        model = self._start.reformed({i: (own.form, own.places) for i, own in cloths.items()})
        bodies = list(model.bodies)
        for index, cloth in cloths.items():
            if bodies[index].body.sealed and not cloth.is_airtight:
                empty = replace(bodies[index].body, sealed=False, pressure=0.0)
                bodies[index] = replace(bodies[index], body=empty)
        modelled = self._start.reformed({i: (c.form, c.modelled) for i, c in cloths.items()})
        model = replace(model, bodies=tuple(bodies), as_modelled=modelled)
        return replace(model, seams=threads_of(model, [*cloths.values()]))

    def _adopt(self, cloths: Cloths, solver: Remeshable) -> None:
        self._cloths, self.solver = cloths, solver
        self._carriers = {i: self._displays[i].embedding(own) for i, own in cloths.items()}

    def begin(self, starts: Starts, frame: int) -> None:
        """The seams that are shut in a start state are welded and fitted at once."""
        model, cloths = self.solver.model, dict(self._cloths)
        for thread in model.seams:
            if not thread.is_own or (index := thread.bodies[0]) not in starts:
                continue
            old, start = cloths[index], starts[index]
            before = nodes_in(model.bodies[index], start)[0]
            if (closing := Sewing.closed(old, before, thread)).any():
                new = old.with_more(closing, np.zeros_like(old.topology.is_cut))
                after = nodes_in(replace(old.body, discrete=new.form), start)[0]
                poses = after[new.nodes][least_in(old.nodes)], after
                inputs, first = Inputs.at(model.scene, frame), model.scene.frame_start
                pattern = self._sewing.fitted(new, old, poses, inputs, first)
                sewn = self._model_of(cloths | {index: new.sewn_at(after, pattern)})
                cloths[index] = new.sewn_at(spaced(sewn, index), pattern)
        if cloths != self._cloths:
            self._adopt(cloths, self.solver.remeshed(self._model_of(cloths)))
        self.solver.begin(self._seams.reopened(starts, self.model), frame)
        self._sewing = Sewing(self.solver.model, self.solver.positions())
        self._show()

    def step(self, inputs: Inputs) -> None:
        solver, bodies = self.solver, list(inputs.bodies)
        for index, tearing in self._tearing.items():
            bodies[index] = tearing.calmed(
                bodies[index], self.frame, self.model.scene.fps / inputs.pace
            )
        inputs = replace(inputs, bodies=bodies)
        solver.step(self._sewing.begin_frame(solver.model, solver.positions(), inputs, self.frame))
        self._retailor(inputs)
        self._show()

    def _retailor(self, inputs: Inputs | None) -> None:
        """In Final, a change that would make surfaces meet is left for a later frame."""
        earlier, changes = self.solver, self._changes(inputs)
        state = earlier.state() if changes else None
        for _ in range(_TRIES):
            cloths = {i: self._cloths[i].with_more(*own) for i, own in changes.items()}
            cloths = {i: own for i, own in cloths.items() if not own.is_like(self._cloths[i])}
            if not cloths or not state:
                return
            olds = {i: own.olds_in(self._cloths[i]) for i, own in cloths.items()}
            moved = self._moved(state, cloths, olds)
            moved, blocked = (
                self._cleared(moved, cloths) if self._start.scene.exact else (moved, {})
            )
            if not any(nodes.any() for nodes in blocked.values()):
                break
            changes = {i: cloths[i].sparing(*changes[i], blocked[i]) for i in cloths}
        else:
            return
        spans = self._model_of(self._cloths | cloths).bodies
        for index, cloth in cloths.items():
            if not cloth.topology.is_cut.any():
                before = state.positions[earlier.model.bodies[index].nodes]
                after, old = moved.positions[spans[index].nodes], self._cloths[index]
                pattern = self._sewing.fitted(cloth, old, (before, after), inputs, self.frame)
                cloths[index] = cloth.sewn_at(after, pattern)
        solver = earlier.remeshed(self._model_of(self._cloths | cloths))
        solver.take_over(earlier, moved, olds)
        for index in olds.keys() & self._tearing.keys():
            carriers = self._carriers[index]
            self._tearing[index].note(self._cloths[index], cloths[index], carriers, self.frame)
        self._adopt(self._cloths | cloths, solver)

    def _changes(self, inputs: Inputs | None) -> dict[int, tuple[Array, Array]]:
        """By cloth: the pairs to weld, and the sides to cut."""
        model, changes = self.solver.model, {}
        threads = {thread.bodies: thread for thread in model.seams}
        for index, cloth in self._cloths.items():
            x = self.solver.positions()[model.bodies[index].nodes]
            closing = self._sewing.closing(cloth, x, threads.get((index, index)), self.frame)
            cuts = np.zeros_like(cloth.topology.is_cut)
            if cloth.topology.is_cut.any():
                closing[:] = False
            if inputs and index in self._tearing and self._sewing.is_over(self.frame):
                shrink = inputs.bodies[index]["shrink"]
                cuts = cuts if closing.any() else self._tearing[index].cuts(cloth, x, shrink)
            if closing.any() or cuts.any():
                changes[index] = closing, cuts
        return changes

    def _moved(self, state: State, cloths: Cloths, olds: Mapping[int, Array]) -> State:
        """The same motion, of the new nodes."""
        parts = []
        for index, body in enumerate(self.solver.model.bodies):
            x, v = state.positions[body.nodes], state.velocities[body.nodes]
            if (new := cloths.get(index)) and new.topology.is_cut.any():
                x, v = drawn_back(x[olds[index]], new.form.faces, olds[index]), v[olds[index]]
            elif new:
                x, v = (new.joined(each[self._cloths[index].nodes]) for each in (x, v))
            parts.append((x, v))
        x, v = map(np.concatenate, zip(*parts, strict=True))
        return replace(state, positions=x, velocities=v)

    def _cleared(self, moved: State, cloths: Cloths) -> tuple[State, dict[int, Array]]:
        """And by changed cloth and node, whether the change there cannot be made."""
        model, earlier = self._model_of(self._cloths | cloths), self.solver
        is_changed, before = np.zeros(len(moved.positions), np.bool_), {}
        for index, cloth in cloths.items():
            is_changed[model.bodies[index].nodes] = cloth.changes_from(self._cloths[index])
            x = earlier.positions()[earlier.model.bodies[index].nodes]
            before[index] = x[self._cloths[index].corners[cloth.faces]]
        positions, is_blocked = cleared(model, moved.positions, is_changed, before)
        blocked = {index: is_blocked[model.bodies[index].nodes] for index in cloths}
        return replace(moved, positions=positions), blocked

    def _shown(self, values: Array, *, at_nodes: bool = False) -> Array:
        """From the solver's nodes."""
        parts = [values[body.nodes] for body in self.solver.model.bodies]
        for index, carriers in self._carriers.items():
            own = parts[index]
            parts[index] = own[carriers.heaviest()] if at_nodes else carriers.apply(own)
        return np.concatenate(parts)

    def by_shown_node(self, index: int, values: Array) -> Array:
        own = self._carriers.get(index)
        return values if own is None else (own.weights * values[own.nodes]).sum(axis=1)

    def _show(self) -> None:
        self._positions = positions = self._shown(self.solver.positions())
        is_welded = {i: bool(own.topology.is_closed.any()) for i, own in self._cloths.items()}
        close = partial(self._seams.close, is_welded=is_welded)
        close(positions)
        if self._clearance:
            at_nodes = self._shown(self.solver.positions(), at_nodes=True)
            self._clearance.clear(positions, at_nodes, close)
        self._seams.open_out(positions)
        positions.flags.writeable = False

    def positions(self) -> Array:
        return self._positions

    def torn_frames(self, index: int) -> Array:
        if index in self._tearing:
            return self._tearing[index].frames.copy()
        return self.solver.torn_frames(index)

    def messages(self, inputs: Inputs) -> dict[str, str]:
        solver = self.solver
        return solver.messages(inputs) | self._sewing.messages(
            solver.model, solver.positions(), self.frame
        )

    def state(self) -> State:
        inner = self.solver.state()
        x, v = self._positions.copy(), self._shown(inner.velocities)
        own = {"positions": inner.positions, "velocities": inner.velocities}
        own["digest"] = memory_digest(x, v, self._start.positions)
        partings = self._seams.partings(self._shown(inner.positions), x)
        for index, cloth in self._cloths.items():
            parts = cloth.topology._asdict()
            if (parting := partings[self.model.bodies[index].nodes]).any():
                parts["parting"] = parting
            parts |= self._tearing[index].memory() if index in self._tearing else {}
            own |= {f"{index}/{name}": array.copy() for name, array in parts.items()}
        return State(
            inner.frame, x, v, {**inner.memory, **{_PREFIX + k: a for k, a in own.items()}}
        )

    def restore(self, state: State) -> None:
        """An edited pose stays as sewn and as torn as it was."""
        own, cloths = under(state.memory, _PREFIX), dict(self._open)
        for index, cloth in self._open.items():
            kept = under(own, f"{index}/")
            topology = Topology(*(np.array(kept.get(name, ())) for name in Topology._fields))
            fits = [*map(np.shape, topology)] == [*map(np.shape, cloth.topology)]
            if fits and (topology.is_closed.any() or topology.is_cut.any()):
                cloths[index] = Cloth(self._start, index, topology)
            if index in self._tearing:
                self._tearing[index].recall(kept)
        if not all(cloths[index].is_like(self._cloths[index], exactly=True) for index in cloths):
            self._adopt(cloths, self.solver.remeshed(self._model_of(cloths)))
        digest = memory_digest(state.positions, state.velocities, self._start.positions)
        if np.array_equal(own.get("digest", ()), digest):
            x, v = own["positions"], own["velocities"]
        else:
            x, v = self._unshown(state.positions), self._unshown(state.velocities)
        memory = {key: array for key, array in state.memory.items() if not key.startswith(_PREFIX)}
        self.solver.restore(State(state.frame, x, v, memory))
        self._show()

    def _unshown(self, values: Array) -> Array:
        """Each of the solver's nodes takes the value of the vertex that it carries most."""
        parts = [values[body.nodes] for body in self.model.bodies]
        for index, carriers in self._carriers.items():
            parts[index] = parts[index][
                least_in(carriers.nodes.ravel(), -carriers.weights.ravel()) // 4
            ]
        return np.concatenate(parts)
