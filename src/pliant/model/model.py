"""A scene as arrays. Every body is nodes, plus an embedding that gives its visible vertices."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import takewhile
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import InputError, about
from pliant.geometry.cage import Cage
from pliant.geometry.components import components
from pliant.geometry.embedding import Embedding
from pliant.geometry.following import Follower
from pliant.geometry.nearest import nearest
from pliant.geometry.rotations import rotation_matrix
from pliant.materials.contact_gap import LEAST_GAP
from pliant.materials.rest_shape import RestShape
from pliant.model.bodies.cage import CagePlan, check_budget, shaped
from pliant.model.bodies.cloth import cloth_form
from pliant.model.bodies.collider import collider_form
from pliant.model.bodies.framed_rod import framed
from pliant.model.bodies.garment import unsewn
from pliant.model.bodies.rigid import rigid_form
from pliant.model.bodies.rod import rod_form
from pliant.model.bodies.tet_mesh import conforming_form, meshed_form
from pliant.model.constraints.glue import glue_of
from pliant.model.constraints.table import Source
from pliant.model.contact_gaps import contact_gap
from pliant.model.crowds import shared_out
from pliant.model.discretisation import Discretisation
from pliant.model.mesh_notes import mesh_notes
from pliant.model.meshing.surface import needs_meshing
from pliant.model.pose import Pose, as_posed
from pliant.model.state import State
from pliant.scene.body import Body, Kind
from pliant.scene.contact_pair import GROUND, material_of, pair_between
from pliant.scene.coupling import CouplingGraph, joined_pairs
from pliant.scene.scene import Scene
from pliant.scene.settings import suggestion
from pliant.scene.stray import stray_of_constraint, stray_settings

if TYPE_CHECKING:
    from pliant.model.constraints.seams import Thread

Shapes: TypeAlias = dict[str, CagePlan | Discretisation]  # By the name of a body.
_UNLEASHED = 1e9
_CLEAR = 1.1  # Contact distances.
_FORMS = {
    Kind.SOLID: conforming_form,
    Kind.CLOTH: cloth_form,
    Kind.ROD: rod_form,
    Kind.RIGID: rigid_form,
}


@dataclass(frozen=True, eq=False)
class BodyModel:
    body: Body
    nodes: slice  # Of the model's nodes. The form's indices count from its start.
    discrete: Discretisation
    plan: CagePlan | None
    hooked: tuple[Array, ...]  # The nodes that each hook carries.
    lift: float  # How far it was raised to start above the ground.
    at_start: Body  # Without its rig's animation, in the pose that the form was made from.

    @property
    def embedding(self) -> Embedding:
        return self.discrete.embedding

    @property
    def triangles(self) -> Array:
        return self.discrete.triangles

    @cached_property
    def density(self) -> float:
        return self.body.density_for(float(self.discrete.volumes.sum()))

    @property
    def cage(self) -> Cage:
        if self.discrete.cage is None:
            raise InputError(f"{self.body.label} has no cage.")
        return self.discrete.cage

    def painted(self, table: Array) -> Array:
        """By node, from one of the body's tables of weights. With an empty table, all are 1."""
        if not len(table):
            return np.ones(len(self.discrete.positions))
        return self.discrete.blend(self.body.painted(table)).clip(0, 1)

    def slickness(self, points: Embedding) -> Array:
        """The share of its friction that is painted away at each of these."""
        if not len(table := self.body.friction_weights):
            return np.zeros(len(points))
        if self.body.kind in (Kind.RIGID, Kind.COLLIDER):
            vertices, wanted = (e.apply(self.discrete.positions) for e in (self.embedding, points))
            return 1 - self.body.painted(table)[nearest(vertices, wanted)]
        return (points.weights * (1 - self.painted(table))[points.nodes]).sum(axis=1).clip(0, 1)

    @cached_property
    def leashes(self) -> Array | None:
        """By node, how far it may get from its animation."""
        if not (self.body.is_rigged and self.body.max_distance):
            return None
        lengths = self.body.max_distance * self.painted(self.body.distance_weights)
        lengths[self.discrete.material.stop :] = _UNLEASHED
        return lengths

    def skins(self, nodes: Array) -> Array:
        """How far it reaches beyond each of these."""
        radii = np.ones(len(nodes)) if self.discrete.radii is None else self.discrete.radii[nodes]
        return np.asarray(skin(self.body) - self.body.radius * (1 - radii))

    @cached_property
    def rest_shape(self) -> RestShape:
        shape, table = self.discrete.rest_shape, self.body.shrink_weights
        return replace(shape, shrinks=self.painted(table)) if len(table) else shape

    @cached_property
    def _following_pins(self) -> tuple[Array, Follower] | None:
        """Their nodes, and what poses those, if some of a solid's vertices are such pins."""
        pins = self.body.vertex_pins()
        if not (self.body.pins_follow and len(self.discrete.tets)) or pins.all() or not pins.any():
            return None
        return np.flatnonzero(self.discrete.spread(pins)), self.discrete.follower(pins > 0)

    def posed(self, vertices: Array) -> Array:
        """The nodes for a rig's vertices. A pin heeds no vertex that the rig may leave behind."""
        nodes = self.discrete.posed(vertices)
        if self._following_pins:
            pinned, follower = self._following_pins
            nodes[pinned] = follower.pose(vertices)[pinned]
        return nodes


@dataclass(frozen=True, eq=False)
class Model:
    scene: Scene
    bodies: tuple[BodyModel, ...]
    positions: Array  # Of every node on the start frame, in world space.
    velocities: Array
    masses: Array
    pins: Array  # From 0 for a free node to 1 for one that is held or driven.
    messages: tuple[str, ...]
    seams: tuple[Thread, ...] = ()
    as_modelled: Model | None = None  # Where glue and joints are anchored, if cloth is sewn since.
    shifts: Array | None = None  # By body: how far it was eased whole, which its joints follow.

    def body(self, name: str) -> BodyModel:
        for body in self.bodies:
            if body.body.name == name:
                return body
        names = (body.name for body in self.scene.bodies)
        raise InputError(f'The scene has no body "{name}". {suggestion(str(name), names)}')

    @cached_property
    def gaps(self) -> Array:
        """By body, its contact distance. Two bodies keep the smaller of theirs."""
        return np.array([contact_gap(self.scene, body) for body in self.scene.bodies])

    @cached_property
    def mesh_notes(self) -> list[str]:
        """What was mended in the meshes, and where their tets are not as asked."""
        return [note for b in self.bodies for note in mesh_notes(b.body, b.discrete, b.plan)]

    @cached_property
    def constraints(self) -> Sequence[Source]:
        """Where the constraint table's lasting rows come from, in the order they are solved."""
        return [*glue_of(self.as_modelled or self), *self.seams]

    def reformed(self, forms: Mapping[int, tuple[Discretisation, Array]]) -> Model:
        """With other forms for some bodies, and their nodes in the world."""
        parts = [
            (replace(body, discrete=forms[index][0]), forms[index][1])
            if index in forms
            else (body, self.positions[body.nodes])
            for index, body in enumerate(self.bodies)
        ]
        return replace(_joined(self.scene, parts, self.messages), shifts=self.shifts)

    def start(self) -> State:
        return State(self.scene.frame_start, self.positions.copy(), self.velocities.copy())


def skin(body: Body) -> float:
    """How far the body reaches beyond its vertices."""
    own = {Kind.CLOTH: body.thickness / 2, Kind.ROD: body.radius}.get(body.kind, 0.0)
    return own + body.collision_offset


def meets_ground(scene: Scene, body: Body) -> bool:
    pair = pair_between(scene.contact_pairs, material_of(body), GROUND)
    moving = not (body.fixed or body.is_ghost) and body.kind is not Kind.COLLIDER
    return scene.ground and moving and (pair is None or pair.enabled)


def plan_cages(scene: Scene) -> dict[str, CagePlan]:
    """Sizes every cage, by its body's name, and refuses what could not be built."""
    solids = [as_posed(b, scene.frame_start) for b in scene.bodies if b.kind is Kind.SOLID]
    if scene.exact:
        solids = [body for body in solids if not (len(body.mesh.tets) or needs_meshing(body))]
    plans = shared_out(scene, [CagePlan.of(body) for body in solids])
    check_budget(plans, [plan.nodes for plan in plans], scene.node_budget)
    return {plan.body.name: plan for plan in plans}


def uncaged_form(scene: Scene, body: Body) -> Discretisation:
    body = as_posed(body, scene.frame_start)
    if needs_meshing(body):
        return meshed_form(body, scene.node_budget)
    with about(body.label, body.name):
        if body.kind is Kind.COLLIDER:
            return collider_form(body, Pose.at(body, scene.frame_start))
        return _FORMS[body.kind](body)


def build_model(scene: Scene, fit: Callable[[Scene, Shapes], Shapes] | None = None) -> Model:
    """`fit` lets a solver choose coarser meshes."""
    plans = plan_cages(scene)
    shapes = {b.name: plans.get(b.name) or uncaged_form(scene, b) for b in scene.bodies}
    shapes = fit(scene, shapes) if fit else shapes
    plans = {name: shape for name, shape in shapes.items() if isinstance(shape, CagePlan)}
    forms = {name: shape for name, shape in shapes.items() if isinstance(shape, Discretisation)}
    forms |= {
        name: Discretisation.caged(plan.build(), shaped(plan.body)[1])
        for name, plan in plans.items()
    }
    check_budget(
        list(plans.values()), [len(forms[name].positions) for name in plans], scene.node_budget
    )
    forms |= {b.name: unsewn(b, forms[b.name]) for b in scene.bodies if is_tailored(scene, b)}
    starts = {body.name: as_posed(body, scene.frame_start) for body in scene.bodies}
    forms |= {
        b.name: framed(scene, starts[b.name], forms[b.name]) for b in scene.bodies if b.twists
    }
    placed = {name: _placed(scene, body, forms[name]) for name, body in starts.items()}
    lifts = _shared_by_glue(scene, {name: lift for name, (_, lift, _) in placed.items()})
    lifts = _shared_by_joints(scene, lifts)
    parts, messages = [], [text for each in scene.constraints for text in stray_of_constraint(each)]
    for body in scene.bodies:
        discrete, (positions, _, sunken), lift = (
            forms[body.name],
            placed[body.name],
            lifts[body.name],
        )
        positions[:, 2] += lift
        messages += stray_settings(body)
        if sunken:
            messages.append(
                f"{body.name} starts below the ground, so it was lifted by {lift:.3g} m"
            )
        own = plans.get(body.name), (), lift, starts[body.name]
        parts.append((BodyModel(body, slice(0), discrete, *own), positions))
    return _joined(scene, parts, tuple(messages))


def is_tailored(scene: Scene, body: Body) -> bool:
    """Whether it is cloth that is sewn, or can tear."""
    is_sewn = any(body.name in seam.bodies for seam in scene.seams)
    return is_sewn or body.can_tear or bool(len(body.stitches))


def _joined(
    scene: Scene, parts: Sequence[tuple[BodyModel, Array]], messages: tuple[str, ...]
) -> Model:
    """From each body and the places of its nodes, which are yet to be numbered and hooked."""
    bodies, columns, count = [], [], 0
    for part, positions in parts:
        body, discrete = part.body, part.discrete
        vertices = arange(len(body.mesh.vertices))
        hooked = tuple(
            np.flatnonzero(discrete.spread(1.0 * np.isin(vertices, hook.pins)))
            for hook in body.hooks
        )
        pins = discrete.spread(body.vertex_pins())
        pins[(discrete.volumes == 0) | body.fixed] = 1
        pins[np.concatenate([np.zeros(0, np.int64), *hooked])] = 1
        masses = body.density_for(float(discrete.volumes.sum())) * discrete.volumes
        velocities = launched(body, positions, masses) * (pins < 1)[:, None]
        columns.append((positions, velocities, masses, pins))
        nodes = slice(count, count := count + len(positions))
        bodies.append(replace(part, nodes=nodes, hooked=hooked))
    positions, velocities, masses, pins = map(np.concatenate, zip(*columns, strict=True))
    return Model(scene, tuple(bodies), positions, velocities, masses, pins, messages)


def launched(body: Body, positions: Array, masses: Array) -> Array:
    """The velocities of its nodes."""
    centre = np.average(positions, axis=0, weights=masses if masses.any() else None)
    return np.asarray(
        body.velocity + np.cross(np.radians(body.angular_velocity), positions - centre)
    )


def _placed(scene: Scene, body: Body, discrete: Discretisation) -> tuple[Array, float, bool]:
    """The nodes in the world, the lift that clears the ground, and whether to tell the user."""
    if body.kind is Kind.COLLIDER:
        return Pose.at(body, scene.frame_start).place(discrete.positions), 0.0, False
    positions = discrete.positions @ rotation_matrix(body.rotation).T + body.location
    if body.is_hair or not meets_ground(scene, body):
        return positions, 0.0, False
    vertices = discrete.embedding.apply(positions)
    if scene.exact and len(
        discrete.triangles
    ):  # There, a vertex that is in no face touches nothing.
        vertices = vertices[np.unique(discrete.triangles)]
    depth = scene.ground_height + body.collision_offset - float(vertices[:, 2].min())
    # A joint may not let it rise, and a door that rested on the ground would jam.
    is_jointed = any(body.name in each.bodies for each in scene.constraints)
    gaps = _CLEAR if is_jointed else LEAST_GAP * scene.exact
    gap = skin(body) - body.collision_offset + gaps * contact_gap(scene, body)
    # Less is rounding, in a body modelled on the ground.
    return positions, max(0.0, depth + gap), bool(depth >= 1e-4 * np.ptp(vertices, axis=0).max())


def _shared_by_glue(scene: Scene, lifts: dict[str, float]) -> dict[str, float]:
    """Layers are lifted together, so that they stay as they were modelled."""
    graph, bodies = CouplingGraph(scene.bodies), scene.bodies
    roots = {}
    for index, body in enumerate(bodies):
        chain = (bodies[each] for each in (index, *graph.carriers(index)))
        roots[body.name] = [body, *takewhile(partial(meets_ground, scene), chain)][-1].name
    most = dict.fromkeys(roots.values(), 0.0)
    for name, root in roots.items():
        most[root] = max(most[root], lifts[name])
    return {name: most[root] for name, root in roots.items()}


def _shared_by_joints(scene: Scene, lifts: dict[str, float]) -> dict[str, float]:
    """So are the moving parts of a mechanism."""
    if not scene.constraints:
        return lifts
    moves = np.array([not (body.fixed or body.kind is Kind.COLLIDER) for body in scene.bodies])
    pairs, most = joined_pairs(scene.bodies, scene.constraints), np.zeros(len(moves))
    labels = components(pairs[moves[pairs].all(axis=1)], len(moves))
    np.maximum.at(most, labels, [lifts[body.name] for body in scene.bodies])
    return {body.name: float(most[label]) for body, label in zip(scene.bodies, labels, strict=True)}
