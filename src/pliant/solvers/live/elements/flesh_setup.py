"""Lays out the arrays of flesh, and fills in each frame's values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from pliant.arrays import Array
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.ports import aligned_zeros, pack
from pliant.materials.failure import Tears
from pliant.materials.neo_hookean import lame
from pliant.model.constraints.pins import feather_rates
from pliant.model.inputs import Inputs
from pliant.model.model import Model
from pliant.solvers.live.constraints import attachment
from pliant.solvers.live.dynamic_bodies import DynamicBodies
from pliant.solvers.live.elements import cell_variants, fibres
from pliant.solvers.live.elements.flesh import (
    DENTS,
    FIBRES,
    HEADINGS,
    TEARS,
    TETHERS,
    no_flesh,
)
from pliant.solvers.live.elements.plastic_flow import DENT_FIELDS
from pliant.solvers.live.layout import BLOCKS
from pliant.solvers.live.plastic_state import PlasticColumns
from pliant.solvers.material_state import MaterialState, pitch_of


class FleshSetup:
    def __init__(
        self, model: Model, dynamics: DynamicBodies, material_state: MaterialState
    ) -> None:
        self._model, self._dynamics, self._material_state = model, dynamics, material_state
        self.flesh = no_flesh(len(model.bodies))
        rigged = [index for index, soft in dynamics.softs.items() if soft.body.body.is_rigged]
        flowing = [index for index, soft in dynamics.softs.items() if soft.body.body.can_flow]
        self._blocks = {
            TETHERS: self._shift(TETHERS, rigged),
            HEADINGS: self._shift(HEADINGS, [*material_state.fibres]),
            FIBRES: self._shift(FIBRES, [*material_state.fibres]),
            TEARS: self._shift(TEARS, [*material_state.tears]),
            DENTS: self._shift(DENTS, flowing),
        }
        self.flesh = dynamics.flesh = self.flesh._replace(
            tethers=self._columns(TETHERS, attachment.FIELDS),
            heading_nodes=self._columns(HEADINGS, 4, np.int32),
            heading_weights=self._columns(HEADINGS, 3),
            fibres=self._columns(FIBRES, fibres.FIELDS),
            tensions=self._columns(FIBRES, 9),
            tears=self._columns(TEARS, cell_variants.TEAR_FIELDS),
            dents=self._columns(DENTS, DENT_FIELDS),
        )
        for index in rigged:
            self._lay_tethers(index)
        self._sites = {index: self._lay_muscle(index) for index in self._blocks[FIBRES]}
        self._shown: dict[int, Tears] = {}
        self.is_needed = any(self._blocks.values())

    def _shift(self, kind: int, bodies: Sequence[int]) -> dict[int, slice]:
        """Gives each of these bodies that moves its blocks."""
        blocks, count = {}, 0
        for index in (index for index in bodies if index in self._dynamics.softs):
            work = self._dynamics.group((index,)).work
            cells = np.concatenate([work.even, work.odd])[:, BLOCKS : BLOCKS + 2]
            spans = cells if kind in (FIBRES, TEARS, DENTS) else work.chunks[:, :2]
            self.flesh.shifts[index, kind] = count - spans.min()
            blocks[index] = slice(count, count := count + int(np.ptp(spans)))
        return blocks

    def dents(self) -> Iterator[tuple[str, PlasticColumns]]:
        for index, blocks in self._blocks[DENTS].items():
            lanes = self._dynamics.softs[index].packed[0].lanes
            yield f"{index}/dents", PlasticColumns(self.flesh.dents[blocks], slice(None), lanes)

    def _columns(self, kind: int, fields: int, dtype: type = np.float32) -> Array:
        count = sum(own.stop - own.start for own in self._blocks[kind].values())
        return aligned_zeros((count, fields, LANES), dtype)

    def _slots(self, index: int, kind: int) -> Array:
        """Of a body's nodes, in the columns of this kind."""
        slots = self._dynamics.layout.slots[self._model.bodies[index].nodes]
        return slots + LANES * self.flesh.shifts[index, kind]

    def _lay_tethers(self, index: int) -> None:
        body, (blocks, lanes) = (
            self._model.bodies[index],
            divmod(self._slots(index, TETHERS), LANES),
        )
        pins, tethers = self._model.pins[body.nodes], self.flesh.tethers
        start = self._model.positions[body.nodes] - self._dynamics.softs[index].origin
        tethers[blocks, attachment.START, lanes] = start
        tethers[blocks, attachment.SHARE, lanes] = body.painted(body.body.attach_weights) * (
            pins < 1
        )
        tethers[blocks, attachment.PINNED, lanes] = feather_rates(pins)
        tethers[blocks, attachment.FOLLOWS, lanes] = body.body.pins_follow
        leashes = attachment.UNLEASHED if body.leashes is None else body.leashes
        tethers[blocks, attachment.LEASH, lanes] = leashes

    def _lay_muscle(self, index: int) -> Array:
        """Returns its sites, with directions in each cell's own frame."""
        body, laid = self._model.bodies[index], self._material_state.fibres[index]
        blocks, lanes = divmod(self._slots(index, HEADINGS), LANES)
        slots, cage = self._dynamics.layout.slots[body.nodes], body.cage
        self.flesh.heading_nodes[blocks, :, lanes] = slots[laid.heading_tets]
        self.flesh.heading_weights[blocks, :, lanes] = laid.heading_weights * cage.cell_size
        axes = cage.nodes[cage.cells[:, [4, 2, 1]]] - cage.nodes[cage.cells[:, :1]]
        along, across = (
            np.einsum("cax,cx->ca", axes / cage.cell_size, each)
            for each in (laid.along, laid.across)
        )
        table = np.column_stack([laid.stations, laid.sides, along, across, cage.fill])
        return self._by_lane(index, table)

    def _by_lane(self, index: int, by_cell: Array) -> Array:
        return pack(by_cell[self._dynamics.softs[index].packed[0].lanes], LANES, np.float32)

    def prepare(self, members: Sequence[int], inputs: Inputs, substeps: int) -> None:
        """For a group's frame."""
        for index in members:
            values, own = inputs.bodies[index], self.flesh.uniforms[index]
            own[attachment.STIFFNESS] = values["attach_stiffness"]
            own[attachment.DAMPING] = values["attach_damping"]
            if index in self._blocks[TEARS]:
                self._show_tears(index)
            if index in self._sites:
                own[fibres.THRUST], own[fibres.TOP_SPEED] = values["thrust"], values["top_speed"]
                self._tune(index, values, substeps)

    def _show_tears(self, index: int) -> None:
        tears = self._material_state.tears[index]
        if self._shown.get(index) is tears:
            return
        self._shown[index] = tears
        table = np.column_stack([each.reshape(-1, 5) for each in (tears.shares, tears.sizes)])
        self.flesh.tears[self._blocks[TEARS][index]] = self._by_lane(index, table)
        if index in self._sites:
            fill = self._model.bodies[index].cage.fill * self._material_state.fibred(index)
            self._sites[index][:, -1:] = self._by_lane(index, fill[:, None])

    def _tune(self, index: int, values: Mapping[str, float], substeps: int) -> None:
        before, after = self._material_state.waves[index]
        modulus = values["fibre_young"] / lame(values["young"], values["poisson"])[0]
        pitch = pitch_of(self._model.scene.bodies[index], values)
        frame = np.array([*before, *after, *pitch, modulus, 1 / substeps], np.float32)
        fibres.tune(self._sites[index], self.flesh.fibres[self._blocks[FIBRES][index]], frame)

    def begin_stretch(self, members: Sequence[int]) -> None:
        """Once the rigs' lines are written."""
        s = self._dynamics.layout
        for index in (index for index in members if index in self._blocks[TETHERS]):
            lines, slots = s.lines[self._model.bodies[index].nodes], self._slots(index, TETHERS)
            attachment.set_targets(lines, s.origins[index], slots, self.flesh.tethers)
