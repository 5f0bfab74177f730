"""The Live solver. Bodies that cannot touch are solved apart, each group with its own substeps."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.gpu.device import DeviceError, Gpu
from pliant.compute.team import Team
from pliant.contact.holding import is_sticky
from pliant.contact.overlaps import overlap_messages, refuse_overlaps
from pliant.contact.table import ContactTable, contact_table
from pliant.errors import SolveError
from pliant.model.inputs import Inputs
from pliant.model.loads import Loads
from pliant.model.model import Model
from pliant.model.state import State, memory_digest
from pliant.scene.scene import Device
from pliant.solvers.grouping import groups_of
from pliant.solvers.live.devices import gpu_for
from pliant.solvers.live.flesh.keeper import FleshKeeper
from pliant.solvers.live.frame import Group
from pliant.solvers.live.grabbing import grip_of
from pliant.solvers.live.guiding import Guide
from pliant.solvers.live.movers import Movers
from pliant.solvers.live.nearness import Nearness
from pliant.solvers.live.paces import Paces
from pliant.solvers.live.pacing import Demand
from pliant.solvers.live.runner import CpuRunner, Runner, fit_motions
from pliant.solvers.live.substep import stages_of
from pliant.solvers.live.touch.contacts import NOTHING_HELD
from pliant.solvers.live.touch.keeper import Keeper
from pliant.solvers.live.touch.shell import INVERSE_MASS
from pliant.solvers.live.touch.starting import TangledStart
from pliant.solvers.live.touch.sticking import Sticking
from pliant.solvers.tissue import Tissue

Members: TypeAlias = tuple[int, ...]  # Bodies.


class LiveSolver:
    records = ()

    def __init__(self, model: Model, threads: int | None = None) -> None:
        self.model, self._team, scene = model, Team(threads), model.scene
        self.movers = movers = Movers(model)
        movers.layout.lines[:, 0], self.tissue = model.positions, Tissue(model)
        self._flesh = FleshKeeper(model, movers, self.tissue)
        self._guide = Guide(model, movers.layout.lines)
        self._paces = Paces(model, movers.indices, movers.sections)
        self._free = np.isin(arange(len(model.bodies)), movers.indices)
        self._groups: dict[Members, Group] = {}
        self._keeper: Keeper | None = None
        self._sticking: Sticking | None = None
        enabled = self._table(Inputs.at(scene, scene.frame_start)).enabled
        if scene.strict_start:
            refuse_overlaps(model, enabled)
        if enabled[:-1, :-1].any() or any(not model.bodies[i].plan for i in movers.indices):
            self._keeper = Keeper(model, movers, enabled, self._team.threads)
            self._nearness = Nearness(model, self._free, movers.rigid, enabled[:-1, :-1])
            if any(map(is_sticky, scene.bodies)):
                self._sticking = Sticking(model, self._keeper.shell.rules.ground)
        self._start = TangledStart(model, self._keeper.shell) if self._keeper else None
        self.overlaps = self._start.overlaps if self._start else []
        self._notes = overlap_messages(model, self.overlaps, "")
        self._stages = stages_of(model, movers, self._flesh.flesh, bool(self._keeper))
        gpu = gpu_for(scene.device, len(movers.layout.places))
        self.runner = self._gpu_runner(gpu) if gpu and movers.indices else self._cpu_runner()
        self.restore(model.start())

    @property
    def device(self) -> Device:
        return self.runner.device

    def _cpu_runner(self) -> Runner:
        return CpuRunner(self._stages, self.movers.group(()), self._keeper, self._team)

    def _gpu_runner(self, gpu: Gpu) -> Runner:
        from pliant.solvers.live.gpu.runner import GpuRunner

        if gpu.is_software:
            self._notes["software"] = (
                f"Live runs on {gpu.title}, which is software. The device CPU is much faster"
            )
        moving, guided = self.model.positions[self.model.pins < 1], bool(self._guide.bodies)
        return GpuRunner(gpu, self._stages, self.movers.rigids, self._keeper, moving, guided)

    def _leave_gpu(self, error: DeviceError) -> None:
        """Goes on from the last places and velocities. Stresses and contacts build up again."""
        self._notes["device"] = f"Live runs on the CPU after frame {self.frame}, because {error}"
        self.runner, velocities = self._cpu_runner(), np.zeros_like(self._positions)
        self.movers.read_velocities(velocities)
        self._place(self._positions, velocities)
        self._flesh.recall({})
        if self._keeper:
            self._keeper.recall({})

    def _place(self, positions: Array, velocities: Array) -> None:
        self.movers.place(positions, velocities)
        fit_motions(self.movers.group(tuple(self.movers.indices)))

    def _table(self, inputs: Inputs) -> ContactTable:
        return contact_table(self.model.scene, inputs, range(len(self.model.bodies)))

    def _show(self, positions: Array) -> None:
        positions.flags.writeable = False
        self._positions = positions

    def step(self, inputs: Inputs) -> None:
        self._guide.begin_frame(inputs, self.frame + 1)
        self.tissue.begin_frame(inputs)
        positions, keeper, sticking = self._positions.copy(), self._keeper, self._sticking
        for index in self._guide.bodies:
            positions[self.model.bodies[index].nodes] = self._guide.place(index, 1.0)
        near, sweeps = np.eye(len(self._free), dtype=np.bool_), self.movers.sweeps
        self._loads = Loads.of(self.model, inputs)
        self._paces.pushes = self._loads.most_pushes(self.model, self._positions)
        if keeper:
            pulls = abs(self._loads.gravity) + self._paces.pushes[:, None]
            speeds = sweeps[:, 2].max(axis=1)
            if len(near) > 1:
                near, speeds = self._nearness.find(self._positions, sweeps, self._guide, pulls)
            keeper.begin_frame(self._table(inputs).friction, near, speeds)
        try:
            self._solve(near, positions, inputs)
        except DeviceError as error:
            self._leave_gpu(error)
            self._solve(near, positions, inputs)

        if (blown := self.movers.read(positions)) is not None:
            raise SolveError(
                f"{self.model.bodies[blown].body.label} blew up on frame {self.frame + 1}. Its "
                "speed or gravity is too great for its stiffness. Raise substeps or young."
            )
        self._guide.end_frame()
        self.tissue.end_frame(positions, self.frame + 1)
        if keeper:
            keeper.end_frame()
        if sticking:
            sticking.update(positions, inputs)
        self._show(positions)
        self.frame += 1
        if self._start:
            self._start.follow(self.frame - self.model.scene.frame_start, positions)

    def _solve(self, near: Array, goal: Array, inputs: Inputs) -> None:
        keeper, sticking = self._keeper, self._sticking
        if keeper and sticking and sticking.is_new:
            self._take_first_hold(keeper, sticking, near, inputs)
        if sticking:
            sticking.begin_frame(near, self._positions, goal)
        for members, group, parts in self._regrouped(near):
            demands, substeps = self._paces.agree_all(parts, inputs)
            while not self._advance(members, group, inputs, demands, substeps):
                pass

    def _regrouped(self, near: Array) -> list[tuple[Members, Group, list[Members]]]:
        """What the runner takes at a time, and the parts of that which may touch."""
        apart: list[Members] = [(index,) for index in self.movers.indices]
        near = near | self.tissue.glued
        parts = groups_of(near, ~self._free) if near.sum() > len(near) else apart
        whole = self.runner.is_whole
        groups = {tuple(range(len(near))): parts} if whole else {part: [part] for part in parts}
        self._groups = {g: self._groups.get(g) or self.movers.group(g) for g in groups}
        return [(members, self._groups[members], own) for members, own in groups.items()]

    def _take_first_hold(
        self, keeper: Keeper, sticking: Sticking, near: Array, inputs: Inputs
    ) -> None:
        self.movers.layout.lines[:, 0], self.movers.layout.lines[:, 1] = self._positions, 0
        for members, group, _ in self._regrouped(near):
            keeper.begin_group(members, self._moving(members), 1, NOTHING_HELD)
            flesh = self._flesh.flesh  # A GPU keeps what it is first given.
            self.runner.look(group._replace(flesh=flesh, substeps=1, h=1e-12))
            sticking.note(keeper.contacts)
        sticking.update(self._positions, inputs)
        sticking.is_new = False

    def _moving(self, members: Members) -> list[int]:
        return [index for index in members if self._free[index] or index in self._guide.bodies]

    def _advance(
        self,
        members: Members,
        group: Group,
        inputs: Inputs,
        demands: Mapping[int, Demand],
        substeps: int,
    ) -> bool:
        """Says whether the frame is done, or else has been left as it was."""
        keeper, scene = self._keeper, self.model.scene
        h = 1 / (scene.fps * substeps)
        for index, demand in demands.items():
            leeway = keeper.leeways[index] if keeper else 0.0
            ground = keeper.shell.rules.ground[index] if keeper else scene.ground_height
            self.movers.prepare(index, inputs, demand, substeps, ground, leeway)
            if keeper and index in self.movers.sections:
                mass = self.movers.prepare_drive(index, inputs, h)
                keeper.shell.traits[index, INVERSE_MASS] = 1 / mass
            if scene.fields:
                self.movers.prepare_fields(index, self._loads, h)
            if inputs.grab and inputs.grab.body == scene.bodies[index].name:
                layout, row = self.movers.layout, self.movers.rows[index]
                grip = grip_of(self.model, layout, inputs, self._positions, group.work.chunks, row)
                group = group._replace(grip=grip)

        sticking = self._sticking if self._sticking and self._sticking.concerns(members) else None
        if keeper:
            held = sticking.held(members, substeps) if sticking else NOTHING_HELD
            keeper.begin_group(members, self._moving(members), substeps, held)
        if self._flesh.is_needed:
            group = group._replace(flesh=self._flesh.prepared(members, inputs, substeps))
        for count in self._guide.stretches(members, substeps, h):
            self._flesh.begin_stretch(members)
            self.runner.run(group._replace(substeps=count, h=h))
        if not self.runner.finish():
            return False
        if keeper:
            keeper.end_group(substeps)
        if keeper and sticking:
            sticking.end_group(keeper.contacts, members)
        return True

    def positions(self) -> Array:
        return self._positions

    def seconds(self) -> dict[str, float]:
        """Spent so far in each stage of the substep."""
        return self.runner.seconds()

    def messages(self, inputs: Inputs) -> dict[str, str]:
        return self._notes | {
            f"{index}/softer": text
            for index, (demand, substeps) in self._paces.latest(inputs).items()
            if (text := demand.message(self.model.scene.bodies[index].name, substeps))
        }

    def effective(self, inputs: Inputs) -> list[dict[str, Any]]:
        chosen: list[dict[str, Any]] = [
            {"resolution": body.plan.cell_size} if body.plan else {} for body in self.model.bodies
        ]
        for index, (demand, substeps) in self._paces.latest(inputs).items():
            chosen[index] |= {"substeps": substeps, "softening": demand.softening(substeps)}
        return chosen

    def _digest(self, positions: Array, velocities: Array) -> Array:
        """Ties a memory to its pose and layout, so that an edited or foreign state drops it."""
        s, surface = self.movers.layout, [self._keeper.shell.surface.facets] if self._keeper else []
        corners = [elements.corners for elements in self.movers.elements]
        layout = [s.origins, s.slots, s.probe_nodes, self.movers.rows, *corners, *surface]
        return memory_digest(positions, velocities, *layout)

    def _keeping(self) -> dict[str, Any]:
        """The parts that can start from no memory at all."""
        parts: dict[str, Any] = {"flesh": self._flesh, "start": self._start}
        parts |= {"paces": self._paces, "contact": self._keeper, "sticking": self._sticking}
        return {name: part for name, part in parts.items() if part}

    def state(self) -> State:
        try:
            self.runner.fetch()
        except DeviceError as error:
            self._leave_gpu(error)
        velocities = np.zeros_like(self._positions)
        self.movers.read_velocities(velocities)
        parts = {"movers": self.movers, "guide": self._guide, **self._keeping()}
        memory = {
            f"live/{part}/{name}": array
            for part, owner in parts.items()
            for name, array in owner.memory().items()
        }
        memory |= {"live/digest": self._digest(self._positions, velocities), **self.tissue.memory()}
        return State(self.frame, self._positions.copy(), velocities, memory)

    def restore(self, state: State) -> None:
        digest = state.memory.get("live/digest")
        known = digest is not None and np.array_equal(
            digest, self._digest(state.positions, state.velocities)
        )
        memory = state.memory if known else {}
        self.tissue.recall(state.memory, state.frame)
        self._guide.recall(_under(memory, "live/guide/"), state.frame)
        for part, owner in self._keeping().items():
            owner.recall(_under(memory, f"live/{part}/"))
        if known:
            self.movers.recall(_under(memory, "live/movers/"))
        else:
            self._place(state.positions, state.velocities)
        self.runner.forget()
        self.movers.read(np.empty_like(state.positions))
        self._show(np.array(state.positions, np.float64))
        self.frame = state.frame


def _under(memory: Mapping[str, Array], prefix: str) -> dict[str, Array]:
    return {key.removeprefix(prefix): a for key, a in memory.items() if key.startswith(prefix)}
