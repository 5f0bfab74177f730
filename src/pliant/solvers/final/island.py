"""Bodies that are solved together, with their nodes counted through them in turn."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pliant.arrays import Array, arange, inner
from pliant.compute.crew import Crew
from pliant.contact.broad_phase.group_merge import merged_alike
from pliant.contact.broad_phase.simd_bvh import build_bundles
from pliant.contact.candidates import Rules
from pliant.contact.filter import bounce_table, contact_table
from pliant.contact.narrow_phase.detector import NO_EXCEPTIONS
from pliant.geometry.components import components
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import tet_volumes
from pliant.geometry.topology import edges_of
from pliant.materials.air import Drag
from pliant.materials.motor import Motor
from pliant.materials.neo_hookean import lame
from pliant.materials.rod_ghost import ARM
from pliant.materials.strain_limit import most_tension
from pliant.model.air import drags_of, rings_of
from pliant.model.bodies.framed_rod import overtone_retardation
from pliant.model.bodies.rigid import ball_radius, cross_section
from pliant.model.bodies.wheel import ball_as_wheel, wheel_of
from pliant.model.constraints.table import NO_ROWS, Constraints
from pliant.model.inflation import Inflation
from pliant.model.inputs import Inputs
from pliant.model.kinematic_targets import driven_nodes
from pliant.model.loads import Loads
from pliant.model.model import BodyModel, Model
from pliant.scene.body import Kind
from pliant.solvers.burdens import Dashpot
from pliant.solvers.final.contact.ghosts import Rings
from pliant.solvers.final.contact.rims import Rims
from pliant.solvers.final.culled_skins import CulledSkins
from pliant.solvers.final.damping import Damper
from pliant.solvers.final.linear.incomplete_cholesky import Cholesky
from pliant.solvers.final.linear.sparsity import block_slots
from pliant.solvers.final.linkage import Linkage
from pliant.solvers.final.terms.air import Exposure
from pliant.solvers.final.terms.elasticity import Elasticity
from pliant.solvers.final.terms.flesh import FleshLoads
from pliant.solvers.final.terms.volume_patches import VolumePatches
from pliant.solvers.final.tolerances import tolerances_of
from pliant.solvers.joints.joint_set import JointSet
from pliant.solvers.material_state import MaterialState

_FACETS_A_THREAD = 4000
_SAMPLES = 200  # Tets that tell a solid's volume well enough.
_GHOST_LEEWAY = 2 * ARM  # As an edge turns, its ghost moves this many times as far as its ends.
_RINGING = 4.0  # Radians in the time that a wave takes to cross a body.
_SMOTHERED = 1000.0  # rad/s. The integrator leaves nothing of a quicker ringing.


def _with_nodes(body: BodyModel, nodes: Array) -> BodyModel:
    """Only a skin loses any, and nothing but its surface is made of them."""
    shape = body.discrete
    if len(nodes) == len(shape.positions):
        return body
    fewer = replace(shape, positions=shape.positions[nodes], volumes=shape.volumes[nodes])
    return replace(body, discrete=fewer)


class Island:
    def __init__(
        self,
        model: Model,
        material_state: MaterialState,
        lasting: Constraints,
        joints: JointSet | None,
        members: Sequence[int],
        moved: Sequence[int],
        distances: Array,
        crew: Crew,
        skins: CulledSkins,
        patches: Array,
    ) -> None:
        """`members` and `moved`, the bodies that animation drives, index the model's bodies.

        Of their `skins`, it holds only the nodes and the surface of these patches.
        """
        self.scene, self.members, self.crew = model.scene, list(members), crew
        self._model, self.bodies = model, [model.bodies[index] for index in members]
        self._material_state = material_state
        self.tolerances = tolerances_of(model.scene)
        self.gap = float(model.gaps[self.members].min())
        self.skins, self.cull, self.bare = skins, skins.cull(patches), skins.bare
        self.nodes, whole_bodies = skins.nodes[self.cull.nodes], self.bodies
        # By body, the nodes that it holds, counted from the body's first.
        self.held = [
            self.nodes[slice(*np.searchsorted(self.nodes, [b.nodes.start, b.nodes.stop]))]
            - b.nodes.start
            for b in self.bodies
        ]
        self.bodies = [*map(_with_nodes, self.bodies, self.held)]
        counts = np.array([len(body.discrete.positions) for body in self.bodies], np.int64)
        self.owner = np.repeat(arange(len(counts)), counts)
        self.firsts = firsts = np.cumsum(counts) - counts
        self.anchors, self.masses, pins = (
            a[self.nodes] for a in (model.positions, model.masses, model.pins)
        )
        self.free = pins < 1
        self.flesh = FleshLoads(model, material_state, members, self.bodies, self.nodes, self.owner)
        self.driven = np.zeros(len(pins), np.bool_)
        for index, body, first in zip(members, self.bodies, firsts, strict=True):
            if index in moved:
                self.driven[first + driven_nodes(model, body)] = True
        self.kinds = np.array([body.body.kind for body in self.bodies], object)[self.owner]
        self.is_thin = (self.kinds == Kind.CLOTH) | (self.kinds == Kind.ROD)
        self.rigid = np.flatnonzero((self.kinds == Kind.RIGID) & self.free).reshape(-1, 4)

        # The preconditioner sees the lasting two-way constraints whole.
        tied = lasting.nodes[np.isin(lasting.bodies, members).all(axis=1) & ~lasting.one_way]
        tied = np.searchsorted(self.nodes, np.unique(tied, axis=1) if len(tied) else tied[:, :1])
        self.patches = VolumePatches(self.bodies, firsts)
        part = joints.part(members) if joints else None
        self.linkage = Linkage(model, joints, part, self.nodes) if joints and part else None
        joined = [tied, self.patches.pairs, *(self.linkage.cliques if self.linkage else ())]
        self.elasticity = Elasticity(self.bodies, self.free | self.driven, joined, crew)
        self.pattern = self.patches.pattern = self.elasticity.pattern
        self.cholesky = Cholesky(self.pattern, crew)
        crew.hire(self.pattern.useful_threads)
        whole = [b.body.kind is Kind.COLLIDER and not b.body.deform for b in self.bodies]
        # The four nodes of each moving collider that keeps its shape, and the blocks among them.
        self.frames = np.flatnonzero(np.array(whole)[self.owner] & self.driven).reshape(-1, 4)
        self.frame_blocks = block_slots(self.pattern, self.frames.astype(np.int32)) >> 2
        self._sections = {
            own: cross_section(b.discrete) for own, b in enumerate(self.bodies) if b.body.is_link
        }
        self.links = firsts[list(self._sections), None] + arange(4)  # Likewise for drives.
        self.link_blocks = block_slots(self.pattern, self.links.astype(np.int32)) >> 2
        self.surface, carriers = self.cull.part.surface, skins.embedding[self.cull.part.vertices]
        carried = np.searchsorted(self.cull.nodes, carriers.nodes).astype(np.int32)
        self.embedding = Embedding(carried, carriers.weights)
        self._is_plain = np.array_equal(carried[:, 0], arange(len(pins))) and bool(
            (carriers.weights == [1, 0, 0, 0]).all()
        )
        crew.hire(len(self.surface.facets) // _FACETS_A_THREAD)
        # Turned by both sides, a normal would make a ramp of a ball's facet.
        is_set = [b.body.kind is Kind.COLLIDER or b.body.fixed for b in self.bodies]
        self.rings = Rings.of(self.surface, np.array(is_set), self.is_thin[firsts])
        self.exceptions = NO_EXCEPTIONS
        moving = self.masses * self.free
        self.body_masses = totals = np.add.reduceat(moving, firsts)
        self.is_movable, self.mass_shares = totals > 0, moving / (totals + 1e-300)[self.owner]
        ends = joints.bodies[part.joints] if joints and part else np.zeros((0, 2), np.int64)
        self.is_jointed = np.isin(self.members, ends)
        ends = np.searchsorted(self.members, ends[(ends >= 0).all(axis=1)])
        self.jointed = ends[self.is_movable[ends].all(axis=1)]  # Pairs of bodies.
        self.mechanisms = components(self.jointed, len(self.bodies))  # By body, a label.
        self.rigid_bodies = self.owner[self.rigid[:, 0]]
        self.is_fixture = ~self.is_movable & [body.body.deform is None for body in self.bodies]
        # Whether only cloth and rods move, and all else stands still or can dent.
        is_skin = np.array([body.body.deform is not None for body in self.bodies])
        is_still = ~self.is_movable & ~np.logical_or.reduceat(self.driven, firsts)
        self.is_dressed = is_skin.any() and (is_skin | is_still | self.is_thin[firsts]).all()
        self.is_rigid = self.is_movable & (self.kinds[firsts] == Kind.RIGID)
        self.is_hard = self.is_rigid | ~self.is_movable
        rolls = self.is_rigid & [not body.body.is_link for body in self.bodies]
        self.radii = np.zeros(len(rolls))  # Of the balls.
        self.radii[rolls] = [ball_radius(self.bodies[k].discrete) for k in np.flatnonzero(rolls)]
        wheels = [wheel_of(b.discrete) if rolls[k] else None for k, b in enumerate(self.bodies)]
        for own in np.flatnonzero(self.radii):
            wheels[own] = ball_as_wheel(self.bodies[own].discrete)
        self.rims = Rims.of(wheels, firsts, self.is_hard, rolls & ~self.is_jointed)
        # By node, a factor on the default tolerance. The nearly empty cells of a cage flutter.
        heaviest = np.maximum.reduceat(self.masses, firsts)[self.owner]
        is_caged = np.array([body.plan is not None for body in self.bodies])[self.owner]
        self.leeways = np.where(
            is_caged, np.sqrt(heaviest / (4 * self.masses + 1e-300)).clip(1, 5), 1
        )
        inverse = np.divide(1, moving, out=np.zeros_like(moving), where=moving > 0)
        # By vertex, one over the mass that a push there meets.
        self.lightness = (self.embedding.weights**2 * inverse[self.embedding.nodes]).sum(axis=1)
        # By vertex, whether a free node of a solid or a rigid body carries it.
        self.is_bulky = (self.free & ~self.is_thin)[self.embedding.nodes].any(axis=1)
        self.distances = np.ascontiguousarray(distances[np.ix_([*members, -1], [*members, -1])])
        sizes = [
            np.linalg.norm(np.ptp(b.embedding.apply(model.positions[b.nodes]), axis=0))
            for b in whole_bodies
        ]
        self.body_sizes = np.array(sizes)
        self.sizes = self.body_sizes[self.owner]
        self._dampings = np.concatenate([body.discrete.dampings for body in self.bodies])
        stops = firsts + [body.discrete.material.stop for body in self.bodies]
        self._levers = np.where(arange(len(pins)) < stops[self.owner], 1.0, _GHOST_LEEWAY)
        # The most with which a limit on strain can hold a pin back.
        self.limiting_force = sum(
            most_tension(vars(body.body)) * size
            for body, size in zip(self.bodies, sizes, strict=True)
        )
        # A rigid body that is soft enough to ring slowly is damped at about its own frequency.
        waves = np.sqrt([body.body.rigidity / body.density for body in self.bodies])
        self.wave_times = self.body_sizes / waves
        frequencies = _RINGING / self.wave_times[self.owner]
        self._ringing = frequencies * (frequencies < _SMOTHERED)

        links = [
            first
            + np.column_stack([np.repeat(elements[:, 0], elements.shape[1]), elements.ravel()])
            for body, first in zip(self.bodies, firsts, strict=True)
            for frames in [body.rest_shape.frames]
            for edges in [frames.edges if frames else body.discrete.edges]
            for elements in (body.discrete.tets, body.discrete.faces, edges)
        ]
        cloths = [b.discrete.faces + first for b, first in zip(self.bodies, firsts, strict=True)]
        self.cloth_edges = edges_of(np.concatenate(cloths)).astype(np.int64, "C")
        spans = [slice(first, first + count) for first, count in zip(firsts, counts, strict=True)]
        rings = np.tile(arange(len(pins)), (4, 1))
        self._inflated = {}
        for own, (body, nodes) in enumerate(zip(self.bodies, spans, strict=True)):
            if self.is_thin[nodes.start]:
                rings[:, nodes] = nodes.start + rings_of(body.discrete).T
            if body.body.holds_gas:
                self._inflated[own] = Inflation(body), nodes
        drags = drags_of(model)[self.members][self.owner].T.copy()
        self.exposure = (
            Exposure(Drag(*drags), rings, moving, self.pattern, crew) if drags.any() else None
        )
        self.damper = Damper(
            components(np.concatenate(links), len(pins)), self.masses, ~self.free, self.anchors
        )
        first_inputs = Inputs.at(self.scene, self.scene.frame_start).bodies
        start = self.patches.take_excess([first_inputs[index] for index in members])
        self.elasticity.set_materials(start, {})
        self._start_stiffness, self._start_moduli = self._rest_stiffness(), self._moduli(start)

    def points(self, x: Array) -> Array:
        """The surface's vertices, or their moves. These may be the nodes' own array."""
        return x if self._is_plain else self.embedding.apply(x)

    def kinetic_energy(self, v: Array) -> float:
        """Of the free nodes."""
        return 0.5 * inner((self.masses * self.free)[:, None] * v, v)

    def begin_frame(self, inputs: Inputs, x: Array, dashpots: Mapping[int, Dashpot]) -> None:
        self.loads = Loads.of(self._model, inputs).taken(
            np.array(self.members, np.int64)[self.owner]
        )
        self.pace, self.rate = inputs.pace, self.scene.fps / inputs.pace  # Frames a second.
        self.values = values = [inputs.bodies[index] for index in self.members]
        self.flesh.begin_frame(values)
        self.gases = [
            (inflation.shares, inflation.chambers, inflation.gas(values[own]), nodes)
            for own, (inflation, nodes) in self._inflated.items()
        ]
        self.motors = [Motor.of(section, values[own]) for own, section in self._sections.items()]
        self.damping, self.drag = (
            np.array([own[name] for own in values])[self.owner] for name in ("damping", "air_drag")
        )
        self.damping = np.where(
            self.kinds == Kind.RIGID, self._ringing, self._dampings * self.damping
        )
        times = [dashpots[index].retardation if index in dashpots else 0 for index in self.members]
        self.retardations = np.array(times, np.float64)[self.owner]
        times = [
            body.body.is_hair * overtone_retardation(own["damping"])
            for body, own in zip(self.bodies, values, strict=True)
        ]
        self.bending_retardations = np.array(times, np.float64)[self.owner]
        self.bounce = bounce_table(self.scene, inputs, self.members)
        self.table = contact_table(self.scene, inputs, self.members)
        ground = np.full(len(self.bodies), self.scene.ground_height)
        self.rules = Rules(self.table.enabled, self.distances, ground)
        self.force_records: list[Any] = []
        self.constraints, self.constraint_forces = NO_ROWS, np.zeros((0, 3))
        self.bundles = build_bundles(merged_alike(self.surface, self.table.enabled), self.points(x))
        self.shifts = np.zeros(len(self.pattern.parts) - 1)
        self._loose = loose = self.patches.take_excess(values)
        self.elasticity.set_materials(loose, self.flesh.tears())
        self.stiffness = (
            self._start_stiffness * (self._moduli(loose) / self._start_moduli)[self.owner]
        )

    def begin_step(self, share: float) -> None:
        """For one that ends at this share of the frame."""
        material = self._material_state
        if material.shrinking.keys() & set(self.members):
            given = zip(self.members, self._loose, strict=True)
            values = [material.within_frame(*pair, share) for pair in given]
            self.elasticity.set_materials(values, self.flesh.tears())
        self.elasticity.set_fibres(self.flesh.fibre_moduli(share))

    def constrain(self, rows: Constraints) -> None:
        """For the frame that has begun. The rows count the model's nodes."""
        nodes, frames = (
            np.searchsorted(self.nodes, a).astype(np.int32) for a in (rows.nodes, rows.frames)
        )
        self.constraints = rows._replace(nodes=nodes, frames=frames)

    def least_volume(self, x: Array) -> float:
        """About the smallest share of its volume that any solid has."""
        shares = [
            tet_volumes(x[first:], tets).sum() / tet_volumes(self.anchors[first:], tets).sum()
            for body, first in zip(self.bodies, self.firsts, strict=True)
            if body.body.kind is Kind.SOLID and not body.body.can_fail
            for tets in [body.discrete.tets[:: 1 + len(body.discrete.tets) // _SAMPLES]]
        ]
        return float(min(shares, default=1.0))

    def _moduli(self, values: Sequence[Mapping[str, Any]]) -> Array:
        """By body, what its nodes' stiffness goes by, so that keying it needs no assembly."""
        young, poisson = np.array([(own["young"], own["poisson"]) for own in values]).T
        mu, lam = lame(young, poisson)
        return np.where(self.kinds[self.firsts] == Kind.SOLID, lam + 4 * mu, young)

    def _rest_stiffness(self) -> Array:
        """How hard each node is to push alone, in N/m. A rigid body gives way as a whole."""
        blocks = self.elasticity.derivatives(self.anchors, np.zeros_like(self.anchors))
        stiffness = np.zeros(len(self.free))
        stiffness[self.pattern.nodes] = (
            np.trace(blocks[self.pattern.starts[1:] - 1], axis1=1, axis2=2) / 3
        )
        stiffness[self.rigid] = 0
        return stiffness

    def speed_tolerances(self) -> Array:
        """By node, in m/s."""
        given = self.tolerances
        speeds = (
            np.full(len(self.free), given.newton_tolerance)
            if given.newton_tolerance
            else given.relative_tolerance * self.sizes
        )
        if given.rigid_tolerance:
            speeds[self.rigid] = given.rigid_tolerance * self.sizes[self.rigid]
        return np.asarray(speeds * self._levers)
