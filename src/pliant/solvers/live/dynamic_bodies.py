"""The bodies that forces move in Live, and how their state is read and set."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pliant.arrays import Array, arange, least_in
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.ports import aligned_zeros, unpack
from pliant.materials.energy import Energy
from pliant.materials.motor import Motor
from pliant.model.bodies.rigid import ball_radius, cross_section
from pliant.model.bodies.wheel import wheel_of
from pliant.model.inputs import Inputs
from pliant.model.loads import Loads, gravity_scale
from pliant.model.model import Model
from pliant.model.pose import is_driven
from pliant.scene.body import Kind
from pliant.solvers.joints.mechanism import NO_MECHANISM
from pliant.solvers.live import integrator, rigid_body
from pliant.solvers.live.air_setup import AirSetup
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.constraints import motor_state
from pliant.solvers.live.constraints.grab import NO_GRIP, STEADYING
from pliant.solvers.live.constraints.table import NO_CONSTRAINTS
from pliant.solvers.live.damping import CENTRE, MOMENTS
from pliant.solvers.live.elements.flesh import no_flesh
from pliant.solvers.live.elements.kinds import STRAIN_KINDS
from pliant.solvers.live.force_fields import FieldArrays
from pliant.solvers.live.layout import Work
from pliant.solvers.live.layout_setup import NO_WORK, lay_out
from pliant.solvers.live.plastic_state import PlasticColumns
from pliant.solvers.live.readout import CENTROID, SQUARES, SWEEP_ROWS, read_positions
from pliant.solvers.live.rigid_body import Bodies
from pliant.solvers.live.rims import axles_of
from pliant.solvers.live.soft_body import SoftBody
from pliant.solvers.live.substep_demand import Demand
from pliant.solvers.live.uniforms import Step

_ROUNDING = 1e-3  # Of an edge.


class DynamicBodies:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.indices = [
            index
            for index, body in enumerate(model.bodies)
            if (model.pins[body.nodes] < 1).any()
            or (
                is_driven(body.body) and body.body.kind is not Kind.COLLIDER and not body.body.fixed
            )
        ]
        self.rigid = [i for i in self.indices if model.bodies[i].body.kind is Kind.RIGID]
        self.softs = {i: SoftBody(model, i) for i in self.indices if i not in self.rigid}
        self.layout, self._work = lay_out(model, [*self.softs.values()])
        self.rigids = np.zeros((len(self.rigid), rigid_body.FIELDS, 3))
        self._radii = {index: ball_radius(model.bodies[index].discrete) for index in self.rigid}
        links = [index for index in self.rigid if model.bodies[index].body.is_link]
        self.sections = {index: cross_section(model.bodies[index].discrete) for index in links}
        self._motors = np.zeros((len(self.rigid) if links else 0, motor_state.FIELDS, 3))
        self.rows = np.full(len(model.bodies), -1, np.int64)
        self.rows[self.rigid] = arange(len(self.rigid))
        firsts = np.array([model.bodies[index].nodes.start for index in self.rigid], np.int64)
        self._rigid_nodes = firsts[:, None] + arange(4)
        spans = [(i, soft.body.nodes.start, soft.body.nodes.stop) for i, soft in self.softs.items()]
        self._spans = np.array(spans, np.int64).reshape(-1, 3)
        self.sweeps = np.zeros((len(model.bodies), SWEEP_ROWS, 3))  # See `read`.
        self.impulses = np.zeros((len(model.bodies) + 1, 3))
        self._fields = FieldArrays.of(len(model.bodies), len(model.scene.fields))
        self.air = AirSetup(model, self.layout, self.softs)
        self.flesh = no_flesh(len(model.bodies))
        units = np.array([model.masses[body.nodes].sum() for body in model.bodies])
        units[[*self.softs]] = [soft.mass for soft in self.softs.values()]
        counts = [len(body.discrete.positions) for body in model.bodies]
        self.bodies = Bodies(
            np.repeat(arange(len(counts)), counts),
            np.array([body.nodes.start for body in model.bodies], np.int64),
            self.rows,
            np.divide(1, units, out=np.zeros_like(units), where=units > 0),
            axles_of([wheel_of(model.bodies[index].discrete) for index in self.rigid]),
            self.rigids,
        )

    def group(self, members: tuple[int, ...]) -> Group:
        own = [self._work[index] for index in members if index in self._work]
        rigids = np.array([index for index in members if self.rows[index] >= 0], np.int64)
        work = Work(*map(np.concatenate, zip(NO_WORK._replace(rigids=rigids), *own, strict=True)))
        moments = aligned_zeros((len(work.chunks), MOMENTS, LANES), np.float32)
        strayed = np.zeros((len(work.chunks), 1, LANES), np.float32)
        air = self.air.air, self.air.gases
        extras = NO_GRIP, self._fields, *air, self.flesh, self._motors, NO_CONSTRAINTS
        return Group(
            self.layout,
            self.bodies,
            work,
            moments,
            strayed,
            *extras,
            self.impulses,
            NO_MECHANISM,
            0,
            0.0,
        )

    def thin_masses(self) -> Array:
        """By slot: the unit of mass in cloth or a rod, or else zero."""
        units = np.zeros(len(self.layout.places))
        for soft in self.softs.values():
            units[self.layout.slots[soft.body.nodes]] = 0 if soft.body.discrete.cage else soft.mass
        return units

    def strained_blocks(self) -> list[Array]:
        """For each kind of strain element, rows of a body, its first block and its end."""
        rows: list[list[tuple[int, int, int]]] = [[] for _ in STRAIN_KINDS]
        for index, soft in self.softs.items():
            for place in (kind - 1 for kind in soft.packed if kind):
                first = rows[place][-1][2] if rows[place] else 0
                rows[place].append((index, first, first + soft.packed[1 + place].blocks[-1]))
        return [np.array(each, np.int64) for each in rows]

    def creases(self) -> Iterator[tuple[str, PlasticColumns]]:
        for kind, spans in zip(STRAIN_KINDS, self.strained_blocks(), strict=True):
            for index, first, last in spans if kind.evolves else ():
                assert kind.energy.evolution
                rest = self.layout.strained[kind.place].rest[first:last, : kind.energy.rest_fields]
                lanes = self.softs[index].packed[1 + kind.place].lanes
                fields = kind.energy.evolution.fields
                yield f"{index}/{kind.name}", PlasticColumns(rest, fields, lanes)

    def kept_forces(self, index: int, energy: Energy, h: float) -> Array:
        """In newtons, for substeps of `h` seconds."""
        soft, kind = self.softs[index], next(k for k in STRAIN_KINDS if k.energy is energy)
        spans = self.strained_blocks()[kind.place]
        ((_, first, last),) = spans[spans[:, 0] == index]
        kept = unpack(self.layout.strained[kind.place].kept[first:last])
        step = Step(*self.layout.steps[index, : len(Step._fields)].tolist())
        to_newtons = soft.mass * step.courant_squared * step.cell / (h * h)
        own = kept[least_in(soft.packed[1 + kind.place].lanes)].astype(np.float64)
        return to_newtons * own.reshape(len(own), -1, 3)

    def prepare(
        self,
        index: int,
        inputs: Inputs,
        demand: Demand,
        substeps: int,
        ground: float,
        leeway: float,
        damping: float,
    ) -> None:
        """Writes what is constant for a body throughout a frame. `damping` adds to its own."""
        values = inputs.bodies[index]
        if damping:
            values = {**values, "damping": values["damping"] + damping}
        if inputs.grab and inputs.grab.body == self._model.scene.bodies[index].name:
            values = {**values, "damping": max(values["damping"], STEADYING)}
        if soft := self.softs.get(index):
            constants = soft.constants(inputs, values, demand, substeps, ground, leeway)
            self.layout.steps[index] = constants
        else:
            state, h = (
                self.rigids[self.rows[index]],
                inputs.pace / (self._model.scene.fps * substeps),
            )
            felt = gravity_scale(self._model.scene.bodies[index], values)
            state[rigid_body.GRAVITY] = np.multiply(inputs.scene["gravity"], felt)
            state[rigid_body.TRAITS] = 1 / (1 + h * values["air_drag"]), leeway, self._radii[index]

    def prepare_drive(self, index: int, inputs: Inputs, h: float) -> None:
        """Also gives the body the mass that it has in this frame."""
        motor = Motor.of(self.sections[index], inputs.bodies[index])
        mass = float(self._model.masses[self._model.bodies[index].nodes].sum())
        mass = motor_state.prepare(self._motors[self.rows[index]], motor, mass, h)
        self.bodies.inverse_masses[index] = 1 / mass

    def prepare_fields(self, index: int, loads: Loads, h: float) -> None:
        """After `prepare`."""
        if soft := self.softs.get(index):
            step = Step(*self.layout.steps[index, : len(Step._fields)].tolist())
            origin, to_force = soft.origin, h * h / (step.courant_squared * step.cell)
        else:
            origin, to_force = self.rigids[self.rows[index], rigid_body.CENTRE], 1.0
        self._fields.prepare(index, loads.rows, loads.gains[index], origin, h, to_force)

    def read(self, positions: Array) -> int | None:
        """Writes the world positions of their nodes, and returns a body that has blown up.

        In `sweeps`, each gets the low and the high corner of its nodes, and their greatest speeds.
        Then come the means, by mass, of their places and of the squares of their speeds.
        """
        s = self.layout
        ports = s.places, s.motion, s.traits, s.slots, s.origins
        read_positions(*ports, self._spans, positions, self.sweeps)
        if self.rigid:
            sane = (abs(self.rigids[:, : rigid_body.GRAVITY]) < 1e15).all(axis=(1, 2))
            if not sane.all():
                self.sweeps[self.rigid, 2] = np.where(sane, 0.0, np.inf)[:, None]
                return self.rigid[int(sane.argmin())]
            positions[self._rigid_nodes], velocities = rigid_body.nodes_of(self.rigids)
            self.sweeps[self.rigid, 2] = 2 * abs(velocities).max(axis=1)
            self.sweeps[self.rigid, CENTROID] = self.rigids[:, rigid_body.CENTRE]
            self.sweeps[self.rigid, SQUARES] = (velocities**2).mean(axis=1)
        return next(iter(np.flatnonzero(self.sweeps[:, 2, 0] == np.inf)), None)

    def read_velocities(self, velocities: Array) -> None:
        soft = self.layout.slots >= 0
        velocities[soft] = unpack(self.layout.motion[:, integrator.VELOCITY])[
            self.layout.slots[soft]
        ]
        velocities[self._rigid_nodes] = rigid_body.nodes_of(self.rigids)[1]

    def anchor(self, positions: Array) -> None:
        """Pins hold their nodes there, where that is by more than rounding not where they began."""
        for soft in self.softs.values():
            start, own = self._model.positions[soft.body.nodes], positions[soft.body.nodes]
            is_moved = abs(own - start).max(axis=1, keepdims=True) > _ROUNDING * soft.cell
            blocks, lanes = divmod(self.layout.slots[soft.body.nodes], LANES)
            places = np.where(is_moved & (self._model.pins[soft.body.nodes, None] == 1), own, start)
            self.layout.traits[blocks, integrator.ANCHOR, lanes] = places - soft.origin

    def place(self, positions: Array, velocities: Array) -> None:
        """Into state that has been cleared. The parts' rigid motions are still to be fitted."""
        s = self.layout
        for soft in self.softs.values():
            slots = s.slots[soft.body.nodes]
            s.places[slots, :3] = positions[soft.body.nodes] - soft.origin
            s.motion[slots // LANES, integrator.VELOCITY, slots % LANES] = velocities[
                soft.body.nodes
            ]
        s.rigid[:, CENTRE] = s.fitted[:, CENTRE, 0] = s.places[np.maximum(s.pivots, 0), :3] * (
            s.pivots[:, None] >= 0
        )
        for state, index, own in zip(self.rigids, self.rigid, self._rigid_nodes, strict=True):
            rigid_body.place(
                state, self._model.bodies[index].discrete.positions, positions[own], velocities[own]
            )
