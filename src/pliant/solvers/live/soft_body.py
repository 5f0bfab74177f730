"""One solid, cloth or rod in Live: its units, and its elements in the order they are swept."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pliant.arrays import Array, arange
from pliant.contact.friction import pair_friction
from pliant.geometry.components import components
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import areas_of
from pliant.materials.attachment import RIG, spring
from pliant.materials.elastoplastic import distortion_limit
from pliant.materials.neo_hookean import lame
from pliant.model.bodies.proxy import Proxy
from pliant.model.discretisation import Discretisation
from pliant.model.elements import (
    elements_of,
    evolution_parameters,
    firmness_of,
    settings_in,
)
from pliant.model.inputs import Inputs
from pliant.model.model import Model, meets_ground, skin
from pliant.scene.body import Kind
from pliant.scene.contact_pair import GROUND, material_of, pair_between
from pliant.solvers.live.colouring import pack_slabs, schedule, slab_starts
from pliant.solvers.live.elements.kinds import (
    CELLS,
    FAILING,
    FIBRED,
    FLOW_UNIFORMS,
    FLOWING,
    UNIFORMS,
    StrainKind,
    signature_of,
    strain_kind,
)
from pliant.solvers.live.substep_demand import (
    COURANT,
    Demand,
    pacing_modulus,
    pressure_relief,
    typical_edge,
)
from pliant.solvers.live.uniforms import Step

# Of the contact distance. On a perfect plane, cloth that is pushed together could never buckle.
_ROUGHNESS = 0.1
_UNLIMITED = 1e30  # A shader need not know infinity.


class Packed(NamedTuple):
    nodes: Array  # By element.
    lanes: Array  # The element of each lane.
    rest: Array  # By lane.
    blocks: Array  # The first block of each batch, then their total.


def _least_widths(discrete: Discretisation) -> Array:
    """By node: the length of its shortest edge, or the height of its thinnest triangle."""
    elements = discrete.edges if len(discrete.edges) else discrete.faces
    corners = discrete.positions[elements] if len(discrete.edges) else discrete.rest_shape.triangles
    widths = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
    if not len(discrete.edges):
        widths = 2 * areas_of(corners) / widths
    least = np.full(len(discrete.positions), np.inf)
    np.minimum.at(least, elements, widths[:, None])
    return least


class SoftBody:
    """Positions are kept relative to where the body starts, so its place costs no precision."""

    order: Array  # The nodes as they are stored, part by connected part,
    sizes: Array  # and how many each part has.
    packed: dict[int, Packed]  # Under 0 for cells, and from 1 on for the kinds of strain element.
    signature: int
    even: int  # The batches in the first half of a sweep.

    def __init__(self, model: Model, index: int) -> None:
        self.index, self.body, self._scene = index, model.bodies[index], model.scene
        pair = pair_between(model.scene.contact_pairs, material_of(self.body.body), GROUND)
        self._friction = pair.friction if pair else None
        self.grounded = meets_ground(model.scene, self.body.body)
        self.origin = model.positions[self.body.nodes].mean(axis=0)
        self._roughness = _ROUGHNESS * model.gaps[index] * (self.body.body.kind is Kind.CLOTH)
        self._kinds: list[StrainKind] = []
        if cage := self.body.discrete.cage:
            settings = self.body.body
            self.signature = CELLS | FIBRED * settings.has_fibres | FAILING * settings.can_fail
            self.signature |= FLOWING * settings.can_flow
            self.cell, self.probes = cage.cell_size, cage.probes
            self.mass = self.body.density * self.cell**3
            self.order, self.sizes = arange(len(cage.nodes)), np.diff(cage.parts)
            lanes, blocks, halves = schedule(cage.places)
            stiffness = cage.fill * firmness_of(self.body, cage.cells)
            self.packed = {0: Packed(cage.cells, lanes, stiffness[lanes, None], blocks)}
            self.even = int(halves[1])
        else:
            self.cell = typical_edge(self.body.discrete)
            self.mass = float(model.masses[self.body.nodes].max())
            self._pack_strained()
            self._yielding = self.body.body
            if isinstance(self.body.discrete, Proxy):  # It yields at the same curvature.
                angle = (
                    self._yielding.yield_angle * self.cell / typical_edge(self.body.discrete.full)
                )
                self._yielding = replace(self._yielding, yield_angle=min(angle, 90))

    def _pack_strained(self) -> None:
        discrete = self.body.discrete
        found = elements_of(self.body.body, self.body.rest_shape.in_units_of(self.cell))
        part = components(found[0].nodes, len(discrete.positions))
        part[discrete.volumes == 0] = part[found[0].nodes[0, 0]]  # A loose node is held.
        order = np.lexsort(
            (discrete.positions[:, np.ptp(discrete.positions, axis=0).argmax()], part)
        )
        self.order, self.sizes = order, np.unique(part, return_counts=True)[1]
        touching = order[np.isin(order, discrete.edges)] if len(discrete.edges) else order
        self.probes, rank = Embedding.at_nodes(touching), np.argsort(order)
        starts = slab_starts([rank[elements.nodes] for elements in found], len(rank))
        widths = _least_widths(discrete) / self.cell
        self.packed, self.even = {}, -(-len(starts) // 2)
        for energy, nodes, rest in found:
            lanes, blocks = pack_slabs(rank[nodes], starts)
            # An idle lane repeats the element before it, whose nodes are its thread's own.
            shown = lanes[np.maximum.accumulate(np.where(lanes < 0, 0, arange(len(lanes))))]
            fineness = (lanes >= 0) / widths[nodes[shown]].min(axis=1) ** 2
            fields = np.column_stack([rest[shown], fineness, firmness_of(self.body, nodes)[shown]])
            kind = strain_kind(energy, evolution_parameters(self.body.body, energy) is not None)
            self.packed[1 + kind.place] = Packed(nodes, shown, fields, blocks)
            self._kinds.append(kind)
        self.signature = signature_of(self._kinds)

    def write_moduli(self, values: Mapping[str, Any], uniforms: list[float] | Array) -> None:
        settings = settings_in(self.body.body, values)
        joules = self.mass * (self.cell * self._scene.fps) ** 2
        for energy, first in ((kind.energy, kind.uniforms.start) for kind in self._kinds):
            own = [
                modulus if power is None else modulus / (joules * self.cell**power)
                for modulus, power in zip(energy.moduli(settings), energy.units, strict=True)
            ]
            own += evolution_parameters(self._yielding, energy) or ()
            uniforms[first : first + len(own)] = own

    def constants(
        self,
        inputs: Inputs,
        values: Mapping[str, Any],
        demand: Demand,
        substeps: int,
        ground: float,
        leeway: float,
    ) -> list[float]:
        """A `Step`, then the moduli and limits of its kind."""
        body, world, fps = self.body.body, inputs.scene, self._scene.fps
        h, (mu, lam) = inputs.pace / (fps * substeps), lame(values["young"], values["poisson"])
        courant, uniforms = inputs.pace / substeps, [0.0] * UNIFORMS
        if self.body.discrete.cage:
            most = COURANT * math.sqrt(mu / pacing_modulus(body, values))
            courant = min(h * math.sqrt(mu / self.body.density) / self.cell, most)
        if body.can_flow:  # If it is shown softer, it still yields at its true stress.
            softening = h * h * mu / self.body.density / (self.cell * courant) ** 2
            limit = distortion_limit(body.yield_stretch) * softening**2
            uniforms[FLOW_UNIFORMS] = limit, (courant / COURANT) ** 2
        self.write_moduli(values, uniforms)
        attached = spring(values["attach_stiffness"], values["attach_damping"], h, RIG)[0]
        step = Step(
            h=h,
            cell=self.cell,
            courant_squared=courant**2,
            lam=lam / mu,
            relief=pressure_relief(lam / mu),
            hardening=demand.hardening(courant),
            damping=-math.expm1(-h * values["damping"]),
            drag=1 / (1 + h * values["air_drag"]),
            gravity_x=world["gravity"][0] * values["gravity_scale"],
            gravity_y=world["gravity"][1] * values["gravity_scale"],
            gravity_z=world["gravity"][2] * values["gravity_scale"],
            ground=ground + skin(body) - self.origin[2],
            roughness=self._roughness,
            friction=pair_friction(world["ground_friction"], values["friction"])
            if self._friction is None
            else self._friction,
            promptness=demand.promptness(h),
            traction=min(h * h * demand.traction / self.mass, _UNLIMITED),
            stride=demand.stride(substeps),
            calming=min(demand.calming * h, 1.5 / demand.stride(substeps)),
            yielding=1 / (1 + h * h * attached),
            leeway=leeway,
        )
        return [*step, *uniforms[len(step) :]]
