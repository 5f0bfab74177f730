"""Fills Live's arrays for the air around cloth and rods, and for the gas inside cloth."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pliant.arrays import Array, arange, least_in, ranks
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.ports import aligned_zeros, pack
from pliant.model.air import drags_of, rings_of
from pliant.model.inflation import Inflation
from pliant.model.loads import Loads
from pliant.model.model import Model
from pliant.solvers.live.air import AIR_FIELDS, Air
from pliant.solvers.live.gas import GAS_FIELDS, Gases
from pliant.solvers.live.layout import Layout
from pliant.solvers.live.soft_body import SoftBody


class AirSetup:
    """The arrays of a feature that no body uses are empty."""

    def __init__(self, model: Model, layout: Layout, softs: Mapping[int, SoftBody]) -> None:
        self._fps, self._slots, self._softs = model.scene.fps, layout.slots, softs
        self.blown = [index for index in np.flatnonzero(drags_of(model)[:, 0]) if index in softs]
        count = len(layout.places) * bool(self.blown)
        rings = arange(count).repeat(4).reshape(-1, 4)
        for body in (model.bodies[index] for index in self.blown):
            rings[layout.slots[body.nodes]] = layout.slots[body.nodes][rings_of(body.discrete)]
        bodies = np.zeros((len(model.bodies), AIR_FIELDS), np.float32)
        self.air = Air(bodies, pack(rings, LANES, np.int32), aligned_zeros((count, 4), np.float32))

        self.inflated = {i: Inflation(s.body) for i, s in softs.items() if s.body.body.holds_gas}
        firsts = np.cumsum([0, *(len(soft.sizes) for soft in softs.values())])
        self._first_parts = dict(zip(softs, firsts.tolist(), strict=False))
        faces = [self._slots_of(i)[own.chambers.faces] for i, own in self.inflated.items()]
        faces = [np.roll(each, turn, axis=1) for each in faces for turn in range(3)]
        fans = np.concatenate([np.zeros((0, 3), np.int64), *faces])
        fans = fans[np.argsort(fans[:, 0], kind="stable")]
        count, parts = (size * bool(self.inflated) for size in (len(layout.places), firsts[-1]))
        shares = np.ones(count)
        for index, own in self.inflated.items():
            shares[self._slots_of(index)] = 1.0 if own.shares is None else own.shares
        self.gases = Gases(
            np.zeros((parts, GAS_FIELDS)),
            np.zeros(parts),
            np.searchsorted(fans[:, 0], arange(count + 1)).astype(np.int64),
            fans[:, 1:].astype(np.int32),
            shares,
            np.zeros((count, 3)),
            np.zeros((count // LANES, 3)),
        )

    def _slots_of(self, index: int) -> Array:
        return self._slots[self._softs[index].body.nodes]

    def prepare(
        self, index: int, values: Mapping[str, Any], loads: Loads, positions: Array, h: float
    ) -> None:
        """Writes what is constant for a body throughout a frame."""
        if index not in self.blown and index not in self.inflated:
            return
        soft = self._softs[index]
        to_force = 1 / (self._fps**2 * soft.cell)
        if index in self.blown:
            self.air.bodies[index] = *loads.drags[index], to_force, 0.5 / h, 1 / soft.cell
            if loads.breezes.size:
                winds = loads.taken([index]).winds(positions[soft.body.nodes])
                self.air.winds[self._slots_of(index), :3] = winds
        if own := self.inflated.get(index):
            chambers, first = own.chambers, self._first_parts[index]
            live = soft.order[
                least_in(ranks(soft.sizes)[0], -soft.body.discrete.volumes[soft.order])
            ]
            laws = self.gases.laws[first : first + len(live)]
            laws[:, :-2] = np.column_stack(own.gas(values))[chambers.owners[live]]
            laws[:, -2:] = to_force / soft.mass, 1 / soft.mass
