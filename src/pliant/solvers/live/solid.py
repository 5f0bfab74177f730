"""One solid in Live: its arrays, and the frames that it takes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import kernel
from pliant.compute.ports import pack, unpack
from pliant.compute.team import Team
from pliant.contact.coulomb import pair_friction
from pliant.materials.neo_hookean import lame
from pliant.model.caging import CagePlan
from pliant.model.model import BodyModel, Model, meets_ground
from pliant.model.state import memory_digest
from pliant.scene.contact_pair import GROUND, material_of, pair_between
from pliant.solvers.live import nodes
from pliant.solvers.live.frame import advance
from pliant.solvers.live.layout import lay_out, node_slots
from pliant.solvers.live.pacing import Pace, pressure_relief, useful_threads
from pliant.solvers.live.step import Step

_REMAINDER = nodes.REMAINDER.start
_REMEMBERED = ("places", "forces", "motion", "fitted", "rigid", "stresses", "touch")


class Solid:
    """Positions are kept relative to where the body starts, so its place costs no precision."""

    def __init__(self, model: Model, body: BodyModel, team: Team) -> None:
        self.body, self._scene, self._team = body, model.scene, team
        pair = pair_between(model.scene.contact_pairs, material_of(body.body), GROUND)
        self._friction = pair.friction if pair else None
        self._grounded = meets_ground(model.scene, body.body)
        start = model.positions[body.nodes]
        self._plan = body.plan or CagePlan.of(body.body)
        self.origin = start.mean(axis=0)
        self.slots = node_slots(body.cage)
        self.layout = lay_out(body.cage, start - self.origin, model.pins[body.nodes])
        self._fresh = self.memory()
        self.place(start, model.velocities[body.nodes])

    def pace(self, world: Mapping[str, Any], values: Mapping[str, Any]) -> Pace:
        return Pace.of(self._scene, self._plan, world, values)

    def constants(self, world: Mapping[str, Any], values: Mapping[str, Any]) -> Step:
        pace, (mu, lam) = self.pace(world, values), lame(values["young"], values["poisson"])
        h = 1 / (self._scene.fps * pace.substeps)
        return Step(
            h=h,
            cell=self.body.cage.cell_size,
            courant_squared=pace.courant**2,
            lam=lam / mu,
            relief=pressure_relief(lam / mu),
            damping=-math.expm1(-h * values["damping"]),
            drag=1 / (1 + h * values["air_drag"]),
            gravity_x=world["gravity"][0],
            gravity_y=world["gravity"][1],
            gravity_z=world["gravity"][2],
            ground=self._scene.ground_height + self.body.body.collision_offset - self.origin[2],
            friction=pair_friction(world["ground_friction"], values["friction"])
            if self._friction is None
            else self._friction,
        )

    def step(self, world: Mapping[str, Any], values: Mapping[str, Any]) -> None:
        self._advance(
            np.array(self.constants(world, values), np.float32), self.pace(world, values).substeps
        )

    def _advance(self, step: Array, substeps: int) -> None:
        useful = useful_threads(len(self.body.cage.cells))
        self._team.run(advance, useful, self.layout, step, substeps, self._grounded)

    def read_positions(self, positions: Array) -> bool:
        """Writes the nodes' world positions, and says whether they are sane."""
        return _read_positions(
            self.layout.places, self.layout.motion, self.slots, self.origin, positions
        )

    def velocities(self) -> Array:
        return unpack(self.layout.motion[:, nodes.VELOCITY])[self.slots].astype(np.float64)

    def place(self, positions: Array, velocities: Array) -> None:
        """Starts afresh from a pose, with no stress or contact remembered."""
        self.recall(self._fresh)
        self.layout.places[self.slots, :3] = positions - self.origin
        motion = np.zeros((len(self.layout.places), 6))
        motion[self.slots, nodes.VELOCITY] = velocities
        self.layout.motion[:] = pack(motion, LANES, np.float32)
        for _ in range(2):  # The first fit only finds a centre near enough to measure from.
            self._advance(np.zeros(len(Step._fields), np.float32), 0)

    def digest(self, positions: Array, velocities: Array) -> Array:
        """Ties a memory to its pose and layout, so that an edited or foreign state drops it."""
        layout = self.layout
        return memory_digest(positions, velocities, self.origin, layout.corners, layout.probe_nodes)

    def memory(self) -> dict[str, Array]:
        return {name: getattr(self.layout, name).copy() for name in _REMEMBERED}

    def recall(self, memory: Mapping[str, Array]) -> None:
        for name in _REMEMBERED:
            getattr(self.layout, name)[:] = memory[name]


@kernel
def _read_positions(
    places: Array, motion: Array, slots: Array, origin: Array, positions: Array
) -> bool:
    sane = True
    for node in range(len(slots)):
        block, lane = slots[node] // LANES, slots[node] % LANES
        for axis in range(3):
            place = places[slots[node], axis]
            positions[node, axis] = origin[axis] + motion[block, _REMAINDER + axis, lane] + place
            sane &= abs(place) < 1e15
    return sane
