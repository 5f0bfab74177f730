"""An island's attachments, soft pins and muscles, as each step of Final needs them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import Vec3
from pliant.materials.attachment import RIG, spring, with_pin
from pliant.materials.failure import Tears
from pliant.materials.wave import fibre_direction, thrust_gain, wanted_length
from pliant.model.constraints.pins import feather_rates
from pliant.model.model import BodyModel, Model
from pliant.solvers.material_state import MaterialState, pitch_of


def _rows(vector: Vec3) -> Array:
    return np.column_stack([*vector])


class FleshLoads:
    """Its tables are by the island's bodies, and its arrays by the island's nodes."""

    def __init__(
        self,
        model: Model,
        material_state: MaterialState,
        members: Sequence[int],
        bodies: Sequence[BodyModel],
        nodes: Array,
        owner: Array,
    ) -> None:
        self._material_state, self._members, self._owner = material_state, members, owner
        self._bodies = bodies
        self._start, pins = model.positions[nodes], model.pins[nodes]
        self._pinned = feather_rates(pins)
        self._is_rigged = any(body.body.is_rigged for body in bodies)
        shares = [body.painted(body.body.attach_weights) * body.body.is_rigged for body in bodies]
        self._shares = np.concatenate(shares) * (pins < 1)
        self._follows = np.array([body.body.pins_follow for body in bodies])[owner, None]
        lengths = np.full(len(nodes), np.inf)
        for own, body in enumerate(bodies):
            if body.leashes is not None:
                lengths[owner == own] = body.leashes
        self.is_leashed = (lengths < np.inf) & (pins < 1)
        leashed = np.flatnonzero(self.is_leashed)
        self.leashes = (leashed, lengths[leashed]) if len(leashed) else None
        self._fibres = {
            own: material_state.fibres[index]
            for own, index in enumerate(members)
            if index in material_state.fibres
        }

    @property
    def has_muscles(self) -> bool:
        return bool(self._fibres)

    def begin_frame(self, values: Sequence[Mapping[str, Any]]) -> None:
        self._values, self._lengths, self._moduli = values, {}, {}
        for own, fibres in self._fibres.items():
            index, pitch = self._members[own], pitch_of(self._bodies[own].body, values[own])
            self._lengths[own] = [
                wanted_length(wave, fibres.stations, fibres.sides)[fibres.sites]
                for wave in self._material_state.waves[index]
            ]
            direction = fibre_direction(Vec3(*fibres.along.T), Vec3(*fibres.across.T), *pitch)
            young = values[own]["fibre_young"] * self._material_state.fibred(index)
            self._moduli[own] = np.column_stack([young, young, *direction])[fibres.sites]

    def tears(self) -> dict[int, Tears]:
        tears = self._material_state.tears
        return {own: tears[index] for own, index in enumerate(self._members) if index in tears}

    def fibre_moduli(self, share: float) -> dict[int, Array]:
        """By tet, after this share of the frame."""
        for own, (before, after) in self._lengths.items():
            self._moduli[own][:, 1] = before + share * (after - before)
        return self._moduli

    def tethers(self, x: Array, before: Array, after: Array, h: float) -> tuple[Array, Array]:
        """Rates in 1/s² and anchors, for a step in which the rigs go from `before` to `after`."""
        if not self._is_rigged:
            return self._pinned, self._start
        stiffness, damping = (
            np.array([own[name] for own in self._values])[self._owner]
            for name in ("attach_stiffness", "attach_damping")
        )
        attached = spring(stiffness * self._shares, damping, h, RIG, is_euler=False)
        now, then, target, pin = (
            Vec3(*each.T)
            for each in (x, before, after, np.where(self._follows, after, self._start))
        )
        rates, anchors = with_pin(now, then, target, attached, pin, self._pinned)
        return rates, _rows(anchors)

    def thrust(self, x: Array, v: Array, h: float) -> Array | float:
        """An acceleration."""
        pushed = [own for own in self._fibres if self._values[own]["thrust"]]
        thrust = np.zeros_like(x) if pushed else 0.0
        for own in pushed:
            fibres, values, mine = self._fibres[own], self._values[own], self._owner == own
            tet = [Vec3(*corner.T) for corner in x[mine][fibres.heading_tets.T]]
            weights, limits = [*fibres.heading_weights.T], (values["thrust"], values["top_speed"])
            thrust[mine] = _rows(thrust_gain(tet, weights, Vec3(*v[mine].T), *limits, h)) / h  # type: ignore[index]
        return thrust
