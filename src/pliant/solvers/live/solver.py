"""The Live solver. Bodies that cannot touch are solved apart, each group with its own substeps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.crew import Crew
from pliant.compute.gpu.device import DeviceError, Gpu
from pliant.compute.team import Team
from pliant.contact.filter import contact_table
from pliant.contact.intersections.easing import Eased, eased_links
from pliant.contact.intersections.report import overlap_messages, refuse_overlaps
from pliant.errors import SolveError
from pliant.geometry.embedding import Embedding
from pliant.model.inputs import Inputs
from pliant.model.loads import Loads
from pliant.model.model import Model, skin
from pliant.model.start_nodes import Starts, started
from pliant.model.state import State, memory_digest, under
from pliant.scene.scene import Device
from pliant.solvers.burdens import Burdens
from pliant.solvers.constraint_set import ConstraintSet
from pliant.solvers.islands import islands_of
from pliant.solvers.joints.joint_set import joint_set
from pliant.solvers.live.body_broad_phase import BodyBroadPhase
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.checkpoint import StateArrays
from pliant.solvers.live.collision.initial_intersections import InitialIntersections
from pliant.solvers.live.collision.pipeline import CollisionPipeline
from pliant.solvers.live.collision.touches import NearPairs
from pliant.solvers.live.constraints.grab_setup import grip_of
from pliant.solvers.live.constraints.table_setup import table_for
from pliant.solvers.live.cpu_backend import Backend, CpuBackend, fit_motions
from pliant.solvers.live.crossings import Crossings
from pliant.solvers.live.devices import gpu_for
from pliant.solvers.live.dynamic_bodies import DynamicBodies
from pliant.solvers.live.elements.flesh_setup import FleshSetup
from pliant.solvers.live.elements.overstretch import Overstretch
from pliant.solvers.live.energy_guard import EnergyGuard
from pliant.solvers.live.kinematics import Kinematics
from pliant.solvers.live.pipeline import stages_of
from pliant.solvers.live.plastic_state import PlasticState
from pliant.solvers.live.read_outs import LiveReadOuts
from pliant.solvers.live.readout import SQUARES, TOP_SPEEDS
from pliant.solvers.live.rehearsal import rehearse
from pliant.solvers.live.substep_demand import Demand
from pliant.solvers.live.substeps import SubstepPlanner
from pliant.solvers.material_state import MaterialState, already_shrunk

Members: TypeAlias = tuple[int, ...]  # Bodies.
_JITTER = 4.0  # A node that moves this many times as fast as its body strikes no real blow.
_SHRINK = 0.003  # The most by which cloth shrinks at a stroke.
_MOTORED = 2.0  # m/s: what a joint's motor or spring may give a link in a frame, beyond doubt.
_REDOINGS = 3  # The most of one frame.


class LiveSolver(LiveReadOuts):
    crew: Crew
    _start: InitialIntersections | None
    frame: int
    records = ()
    redone = 0  # How often a frame has been done again.

    def __init__(
        self, model: Model, threads: int | None = None, earlier: LiveSolver | None = None
    ) -> None:
        team, scene, every = Team(threads), model.scene, range(len(model.bodies))
        enabled = contact_table(scene, Inputs.at(scene, scene.frame_start), every).enabled
        self._eased: Eased = earlier._eased if earlier else eased_links(model, enabled, team)
        self.model = model = model if earlier else self._eased.model
        self.crew = earlier.crew if earlier else Crew(team)
        self.dynamics = dynamics = DynamicBodies(model)
        dynamics.layout.lines[:, 0], self.material_state = model.positions, MaterialState(model)
        self._flesh = FleshSetup(model, dynamics, self.material_state)
        self._plastic = PlasticState(dict([*dynamics.creases(), *self._flesh.dents()]))
        self._kinematics = Kinematics(model, dynamics.layout.lines)
        self._planner = SubstepPlanner(model, dynamics.indices, dynamics.sections)
        self._free = np.isin(arange(len(model.bodies)), dynamics.indices)
        self._guard = EnergyGuard(model, self._free)
        self._overstretch = Overstretch(dynamics.layout, dynamics.strained_blocks())
        self._groups: dict[Members, Group] = {}
        self._collision = None
        self.constraints, self._arrays = ConstraintSet(model), StateArrays(dynamics.group(()))
        self.joints = joint_set(model)
        self._burdens = Burdens(model, enabled)
        if scene.strict_start and not earlier:
            refuse_overlaps(model, enabled)
        if enabled[:-1, :-1].any() or any(not model.bodies[i].plan for i in dynamics.indices):
            self._collision = CollisionPipeline(model, dynamics, enabled, self.crew.seats)
            self._broad_phase = BodyBroadPhase(model, self._free, dynamics.rigid, enabled[:-1, :-1])
        mesh = self._collision.mesh if self._collision else None
        if mesh:
            np.minimum(mesh.rules.distance, self._eased.distances, out=mesh.rules.distance)
        before = earlier._start if earlier else None
        self._start = InitialIntersections(model, mesh, enabled, before) if mesh else None
        self.overlaps = self._start.overlaps if self._start else []
        self._notes = self._eased.messages | overlap_messages(model, self.overlaps, "")
        self._crossings = Crossings(model, self._free, self.overlaps)
        self._stages = stages_of(
            model,
            dynamics,
            dynamics.flesh,
            collides=bool(self._collision),
            has_cores=bool(self._collision and self._collision.has_cores),
            constrained=self.constraints.is_needed,
        )
        gpu = None if self.joints else gpu_for(scene.device, len(dynamics.layout.places))
        if self.joints and scene.device is Device.GPU:
            self._notes["device"] = "Live runs on the CPU, because joints need its precision"
        self.backend = self._gpu_backend(gpu) if gpu and dynamics.indices else self._cpu_backend()
        self.restore(model.start())

    def remeshed(self, model: Model) -> LiveSolver:
        return LiveSolver(model, earlier=self)

    def take_over(self, earlier: LiveSolver, state: State, olds: Mapping[int, Array]) -> None:
        """Stresses and contacts build up again."""
        self.restore(state)
        self._plastic.recall(earlier._plastic.memory())
        self._kinematics.inherit(earlier._kinematics, olds)
        self._planner.recall(earlier._planner.memory())
        self._forces, self._inherited = earlier._forces, earlier.contacts()
        self._crossings, self._notes = earlier._crossings, earlier._notes
        if self._start and earlier._start:
            self._start.inherit(earlier._start, state.positions)

    def begin(self, starts: Starts, frame: int) -> None:
        positions, velocities, notes = started(self.model, starts, frame)
        given, scene = replace(self.model, positions=positions), self.model.scene
        if self._collision:
            every, mesh = range(len(scene.bodies)), self._collision.mesh
            enabled = contact_table(scene, Inputs.at(scene, frame), every).enabled
            if scene.strict_start:
                refuse_overlaps(given, enabled)
            vertices = Embedding(mesh.embedding, mesh.weights).apply(positions)
            mesh = mesh._replace(surface=mesh.surface._replace(start=vertices))
            mesh.lenient[:] = False
            self._start = InitialIntersections(given, mesh, enabled)
            self.overlaps = self._start.overlaps
        kept = {key: text for key, text in self._notes.items() if not key.endswith("/crossed")}
        self._notes = kept | notes | overlap_messages(given, self.overlaps, "")
        self._crossings = Crossings(given, self._free, self.overlaps)
        rehearse(self, State(frame, positions, velocities, already_shrunk(scene, frame)))

    @property
    def device(self) -> Device:
        return self.backend.device

    def _cpu_backend(self) -> Backend:
        return CpuBackend(self._stages, self.dynamics.group(()), self._collision, self.crew)

    def _gpu_backend(self, gpu: Gpu) -> Backend:
        from pliant.solvers.live.gpu.backend import GpuBackend

        if gpu.is_software:
            self._notes["software"] = (
                f"Live runs on {gpu.title}, which is software. The device CPU is much faster"
            )
        moving, guided = self.model.positions[self.model.pins < 1], bool(self._kinematics.bodies)
        senses = bool(self.constraints.senses.any())
        return GpuBackend(gpu, self._stages, self._collision, moving, guided, senses)

    def _leave_gpu(self, error: DeviceError) -> None:
        """Goes on from the last places and velocities. Stresses and contacts build up again."""
        self._notes["device"] = f"Live runs on the CPU after frame {self.frame}, because {error}"
        self.backend, velocities = self._cpu_backend(), np.zeros_like(self._positions)
        self.dynamics.read_velocities(velocities)
        self._place(self._positions, velocities)
        if self._collision:
            self._collision.recall({})

    def _place(self, positions: Array, velocities: Array) -> None:
        self._arrays.recall({})
        self.dynamics.place(positions, velocities)
        fit_motions(self.dynamics.group(tuple(self.dynamics.indices)))

    def _show(self, positions: Array) -> None:
        positions.flags.writeable = False
        self._positions = positions

    def step(self, inputs: Inputs) -> None:
        self._kinematics.begin_frame(inputs, self.frame + 1)
        inputs = self.material_state.begin_frame(inputs, self._positions, self.frame)
        self.constraints.begin_frame(inputs, self._positions)
        if self.joints:
            self.joints.begin_frame(inputs)
        positions, collision = self._positions.copy(), self._collision
        for index in self._kinematics.bodies:
            positions[self.model.bodies[index].nodes] = self._kinematics.place(index, 1.0)
        self._solve_soundly(self._plan(inputs), positions, inputs)
        self.inputs, self._before, self._inherited = inputs, self._positions, None
        self._forces = self.dynamics.impulses[:-1] * (self.model.scene.fps / inputs.pace)
        self._kinematics.end_frame()
        if self.joints:
            self.joints.end_frame()
        self.material_state.end_frame(positions, self.frame + 1)
        if collision:
            collision.end_frame()
            self._crossings.follow(self.frame + 1, collision.contacts.crossed)
        self.constraints.end_frame([each.touching(positions) for each in self._near], positions)
        self._show(positions)
        self.frame += 1
        if self._start:
            self._start.follow(self.frame - self.model.scene.frame_start, positions)

    def _plan(self, inputs: Inputs) -> Array:
        """Says which bodies may touch in the frame."""
        scene, sweeps = self.model.scene, self.dynamics.sweeps
        near, self._loads = np.eye(len(self._free), dtype=np.bool_), Loads.of(self.model, inputs)
        pushes = self._loads.most_pushes(self.model, self._positions)
        driven, rate = self._kinematics.speeds(), scene.fps / inputs.pace
        speeds = sweeps[:, TOP_SPEEDS].max(axis=1) + driven
        paces = np.sqrt(sweeps[:, SQUARES].sum(axis=1)) + driven + pushes / rate
        if self._collision:
            if len(near) > 1:
                pulls = abs(self._loads.gravity) + pushes[:, None]
                most = speeds + self.joints.thrusts if self.joints else speeds
                near = self._broad_phase.find(
                    self._positions, sweeps, self._kinematics, most, pulls, 1 / rate
                )
            self._collision.begin_frame(inputs, near, speeds)
            self._collision.limiter.begin_frame(inputs, near, paces, self._crossings.stubborn)
        self._planner.begin_frame(pushes, np.minimum(speeds, _JITTER * paces), inputs.pace)
        self._dashpots = self._burdens.dashpots(inputs, self._positions, self._planner.speeds)
        powered = np.array([bool(inputs.grab and inputs.grab.body == b.name) for b in scene.bodies])
        powered[[*self.material_state.shrinking]] = True
        for thread in (thread for thread in self.model.seams if thread.speed):
            driven[[*thread.bodies]] += thread.speed
        if self.joints:
            self._planner.presses, self._planner.tensions = (
                self.joints.presses,
                self.joints.tensions,
            )
            powered[self.joints.powered] = True
            driven[self.joints.powered] += _MOTORED
        driven += pushes / rate
        self._guard.begin_frame(sweeps, self._loads.gravity, driven, powered, 1 / rate)
        return near

    def _solve_soundly(self, near: Array, positions: Array, inputs: Inputs) -> None:
        """Does the frame again, more finely, while it gains energy or stretches needlessly."""
        last = 0 if self.model.scene.substeps else _REDOINGS
        for attempt in range(last + 1):
            try:
                if attempt:
                    self._undo()
                elif last:
                    self.backend.save()
                self._solve(near, positions, inputs)
            except DeviceError as error:
                self._leave_gpu(error)
                self.backend.save()
                self._solve(near, positions, inputs)
            blown = self.dynamics.read(positions)
            suspects = self._guard.suspects(self.dynamics.sweeps, self._islands)
            overstretch = self._overstretch.measure()
            if attempt == last:
                blown = self._guard.hopeless() if last and blown is None else blown
            elif not self._refine(overstretch, suspects):
                break
        if blown is not None:
            raise SolveError(
                f"{self.model.bodies[blown].body.label} blew up on frame {self.frame + 1}. Its "
                "speed or gravity is too great for its stiffness. Raise substeps or young."
            )
        self._guard.end_frame()
        self._planner.end_frame(overstretch)

    def _refine(self, overstretch: Array, suspects: Array) -> bool:
        """Says whether another try would differ."""
        is_finer = self._planner.tighten(overstretch) | self._planner.double(suspects)
        return is_finer | bool(self._collision and self._collision.doubt(suspects))

    def _undo(self) -> None:
        self.constraints.forces[:], self.redone = self._first_forces, self.redone + 1
        if self._collision:
            self._collision.begin_try()
        self.backend.undo()

    def _solve(self, near: Array, goal: Array, inputs: Inputs) -> None:
        self.dynamics.impulses[:] = 0
        self._near: list[NearPairs] = []  # Of the groups whose touches are wanted.
        if self._collision and self.constraints.senses.any():
            if self.constraints.wants_start:
                self._report_start(self._collision, near)
            self._collision.mesh.rules.ground[:] = self._ground_heights(goal)
        self._first_forces = self.constraints.forces.copy()  # Holds at the start have added rows.
        for members, group, parts in self._regrouped(near):
            demands, substeps = self._planner.agree_all(parts, inputs)
            while not self._advance(members, group, inputs, demands, substeps):
                pass

    def _regrouped(self, near: Array) -> list[tuple[Members, Group, list[Members]]]:
        """What the backend takes at a time, and the parts of that which may touch."""
        apart: list[Members] = [(index,) for index in self.dynamics.indices]
        near = near | self.constraints.coupled() if self.constraints.is_needed else near
        near = near | self.joints.coupled if self.joints else near
        parts = islands_of(near, ~self._free) if np.count_nonzero(near) > len(near) else apart
        whole, self._islands = self.backend.is_whole, parts
        groups = {tuple(range(len(near))): parts} if whole else {part: [part] for part in parts}
        self._groups = {g: self._groups.get(g) or self.dynamics.group(g) for g in groups}
        return [(members, self._groups[members], own) for members, own in groups.items()]

    def _report_start(self, collision: CollisionPipeline, near: Array) -> None:
        """Tells the constraints what starts out touching."""
        lines, touches = self.dynamics.layout.lines, []
        lines[:, 0], lines[:, 1] = self._positions, 0
        for members, group, _ in self._regrouped(near):
            collision.begin_group(members, self._moving(members), 1)
            self.backend.look(group._replace(substeps=1, h=1e-12))
            touches.append(NearPairs.of(collision.contacts).touching(self._positions))
        self.constraints.take_hold(touches, self._positions)

    def _ground_heights(self, goal: Array) -> Array:
        bodies = self.model.bodies
        skins = np.array([skin(body.body) for body in bodies])
        lowest = np.full(len(bodies), self.model.scene.ground_height)
        for index in self.constraints.sunken:
            vertices = bodies[index].embedding.apply(self._positions[bodies[index].nodes])
            lowest[index] = vertices[:, 2].min() - skins[index]
        return self.constraints.ground_heights(arange(len(bodies)), goal, lowest, skins)

    def _constrained(self, group: Group, rows: Array, h: float) -> Group:
        given, forces = self.constraints.table.taken(rows), self.constraints.forces[rows]
        reaches = self._collision.reaches if self._collision else np.full(len(self._free), np.inf)
        return group._replace(constraints=table_for(given, forces, h, reaches))

    def _moving(self, members: Members) -> list[int]:
        return [index for index in members if self._free[index] or index in self._kinematics.bodies]

    def _advance(
        self,
        members: Members,
        group: Group,
        inputs: Inputs,
        demands: Mapping[int, Demand],
        substeps: int,
    ) -> bool:
        """Says whether the frame is done, or else has been left as it was."""
        collision, scene = self._collision, self.model.scene
        h = inputs.pace / (scene.fps * substeps)
        for index, demand in demands.items():
            leeway = collision.leeways[index] if collision else 0.0
            ground = collision.mesh.rules.ground[index] if collision else scene.ground_height
            damping = self._dashpots[index].rate if index in self._dashpots else 0.0
            self.dynamics.prepare(index, inputs, demand, substeps, ground, leeway, damping)
            self.dynamics.air.prepare(index, inputs.bodies[index], self._loads, self._positions, h)
            if collision:
                collision.prepare(index, demand, h)
            if index in self.dynamics.sections:
                self.dynamics.prepare_drive(index, inputs, h)
            if scene.fields:
                self.dynamics.prepare_fields(index, self._loads, h)
            if inputs.grab and inputs.grab.body == scene.bodies[index].name:
                layout, row = self.dynamics.layout, self.dynamics.rows[index]
                grip = grip_of(self.model, layout, inputs, self._positions, group.work.chunks, row)
                group = group._replace(grip=grip)

        constraints = self.constraints
        if constraints.is_needed:
            group = self._constrained(group, rows := constraints.rows_among(members), h)
        part = self.joints.part(members) if self.joints else None
        if self.joints and part:
            group = group._replace(mechanism=self.joints.load(part))
        if collision:
            collision.begin_group(members, self._moving(members), substeps)
        if self._flesh.is_needed:
            self._flesh.prepare(members, inputs, substeps)
        material, softs = self.material_state, self.dynamics.softs
        shrinking = [i for i in material.shrinking if i in members and i in softs]
        most = max((np.ptp(material.shrinking[index]) for index in shrinking), default=0.0)
        for stretch in self._kinematics.stretches(members, substeps, h, int(most / _SHRINK) + 1):
            self._flesh.begin_stretch(members)
            for index in shrinking:
                values = material.within_frame(index, inputs.bodies[index], stretch.stop / substeps)
                softs[index].write_moduli(values, self.dynamics.layout.steps[index])
            self.backend.run(group._replace(substeps=len(stretch), h=h))
        if not self.backend.finish():
            return False
        if collision:
            collision.end_group(substeps)
        if self.joints and part:
            self.joints.store(part)
        if constraints.is_needed:
            constraints.forces[rows] = group.constraints.forces
            if collision and constraints.senses[list(members)].any():
                self._near.append(NearPairs.of(collision.contacts))
        return True

    def positions(self) -> Array:
        return self._positions

    def torn_frames(self, index: int) -> Array:
        return self.material_state.torn_frames(index)

    def seconds(self) -> dict[str, float]:
        """Spent so far in each stage of the substep."""
        return self.backend.seconds()

    def messages(self, inputs: Inputs) -> dict[str, str]:
        scene = self.model.scene
        return (self._notes | self._crossings.messages) | {
            f"{index}/softer": text
            for index, (demand, substeps, overstretch) in self._planner.latest(inputs).items()
            if (text := demand.message(scene, scene.bodies[index].name, substeps, overstretch))
        }

    def effective(self, inputs: Inputs) -> list[dict[str, Any]]:
        chosen: list[dict[str, Any]] = [
            {"resolution": body.plan.cell_size} if body.plan else {} for body in self.model.bodies
        ]
        for index, (demand, substeps, _) in self._planner.latest(inputs).items():
            chosen[index] |= {"substeps": substeps, "softening": demand.softening(substeps)}
        return chosen

    def _digest(self, positions: Array, velocities: Array) -> Array:
        """Ties a memory to its pose and layout, so that an edited or foreign state drops it."""
        s, mesh = self.dynamics.layout, self._collision.mesh if self._collision else None
        layout = [s.origins, s.slots, s.probe_nodes, self.dynamics.rows, self._arrays.outline()]
        layout += [elements.corners for elements in (s.cells, *s.strained)]
        return memory_digest(
            positions, velocities, *layout, *([mesh.surface.facets] if mesh else [])
        )

    def _keeping(self) -> dict[str, Any]:
        """The parts that can start from no memory at all."""
        parts = {
            "start": self._start,
            "substeps": self._planner,
            "contact": self._collision,
            "energy": self._guard,
            "crossings": self._crossings,
        }
        return {name: part for name, part in parts.items() if part}

    def _fetch(self) -> None:
        try:
            self.backend.fetch()
        except DeviceError as error:
            self._leave_gpu(error)

    def state(self) -> State:
        self._fetch()
        velocities = np.zeros_like(self._positions)
        self.dynamics.read_velocities(velocities)
        parts = self._keeping()
        parts |= {"arrays": self._arrays, "kinematics": self._kinematics, "plastic": self._plastic}
        memory = {
            f"live/{part}/{name}": array
            for part, owner in parts.items()
            for name, array in owner.memory().items()
        }
        memory |= {
            "live/digest": self._digest(self._positions, velocities),
            "live/forces": self._forces.copy(),
            **self.material_state.memory(),
            **self.constraints.memory(),
            **(self.joints.memory() if self.joints else {}),
        }
        return State(self.frame, self._positions.copy(), velocities, memory)

    def restore(self, state: State) -> None:
        digest = state.memory.get("live/digest")
        known = digest is not None and np.array_equal(
            digest, self._digest(state.positions, state.velocities)
        )
        memory = state.memory if known else {}
        self.material_state.recall(state.memory, state.frame)
        self._kinematics.recall(under(memory, "live/kinematics/"), state.frame)
        for part, owner in self._keeping().items():
            owner.recall(under(memory, f"live/{part}/"))
        self.constraints.recall(memory)
        self.inputs, self._before = Inputs.at(self.model.scene, state.frame), state.positions.copy()
        self._forces = memory.get("live/forces", np.zeros((len(self._free), 3))).copy()
        self._inherited = None
        if self.joints:
            self.joints.recall(state, known, self.inputs)
        self._plastic.recall(under(state.memory, "live/plastic/"))
        if known:
            self._arrays.recall(under(memory, "live/arrays/"))
        else:
            self._place(state.positions, state.velocities)
        self.dynamics.anchor(state.positions)
        self.backend.forget()
        self.dynamics.read(np.empty_like(state.positions))
        self._show(np.array(state.positions, np.float64))
        self.frame = state.frame
