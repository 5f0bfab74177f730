"""A scene as arrays. Every body is nodes, plus an embedding that gives its visible vertices."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.geometry.cage import Cage
from pliant.geometry.embedding import Embedding
from pliant.geometry.rotations import rotation_matrix
from pliant.model.caging import CagePlan, check_budget, shaped
from pliant.model.state import State
from pliant.scene.body import Body
from pliant.scene.scene import Scene
from pliant.scene.settings import suggestion


@dataclass(frozen=True, eq=False)
class BodyModel:
    body: Body
    nodes: slice  # Of the model's nodes. The indices below count from its start.
    embedding: Embedding
    triangles: Array
    plan: CagePlan
    cage: Cage
    lift: float  # How far it was raised to start above the ground.


@dataclass(frozen=True, eq=False)
class Model:
    scene: Scene
    bodies: tuple[BodyModel, ...]
    positions: Array  # Of every node on the start frame, in world space.
    velocities: Array
    masses: Array
    pins: Array  # From 0 for a free node to 1 for a held one.
    messages: tuple[str, ...]

    def body(self, name: str) -> BodyModel:
        for body in self.bodies:
            if body.body.name == name:
                return body
        names = (body.name for body in self.scene.bodies)
        raise InputError(f'The scene has no body "{name}". {suggestion(str(name), names)}')

    def start(self) -> State:
        return State(self.scene.frame_start, self.positions.copy(), self.velocities.copy())


def plan_cages(scene: Scene) -> list[CagePlan]:
    """Sizes every cage, and refuses what could not be built."""
    plans = [CagePlan.of(body) for body in scene.bodies]
    check_budget(plans, [plan.nodes for plan in plans], scene.node_budget)
    return plans


def build_model(scene: Scene) -> Model:
    plans = plan_cages(scene)
    cages = [plan.build() for plan in plans]
    check_budget(plans, [len(cage.nodes) for cage in cages], scene.node_budget)
    bodies, columns, messages, count = [], [], [], 0
    for body, plan, cage in zip(scene.bodies, plans, cages, strict=True):
        positions = cage.nodes @ rotation_matrix(body.rotation).T + body.location
        lift = _depth(scene, body, cage.vertices.apply(positions))
        positions[:, 2] += lift
        if lift > 1e-3 * cage.cell_size:  # Less is rounding in a body modelled on the ground.
            messages.append(
                f"{body.name} starts below the ground, so it was lifted by {lift:.3g} m"
            )
        pins = np.ones(len(positions)) if body.fixed else cage.spread(body.vertex_pins())
        velocities = np.outer(pins < 1, body.velocity)
        columns.append((positions, velocities, body.density * cage.node_volumes(), pins))
        nodes = slice(count, count := count + len(positions))
        bodies.append(BodyModel(body, nodes, cage.vertices, shaped(body)[1], plan, cage, lift))
    positions, velocities, masses, pins = map(np.concatenate, zip(*columns, strict=True))
    return Model(scene, tuple(bodies), positions, velocities, masses, pins, tuple(messages))


def _depth(scene: Scene, body: Body, vertices: Array) -> float:
    """How far the visible surface starts below where the ground would hold it."""
    if not scene.ground or body.fixed:
        return 0.0
    return max(0.0, scene.ground_height + body.collision_offset - float(vertices[:, 2].min()))
