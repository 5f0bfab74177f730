"""Spreads a grab over the nodes around the point that it holds."""

from __future__ import annotations

import numpy as np

from pliant.arrays import Array
from pliant.model.inputs import Inputs
from pliant.model.model import Model
from pliant.solvers.live import rigid_body
from pliant.solvers.live.constraints.grab import (
    NO_GRIP,
    Grip,
)
from pliant.solvers.live.layout import Layout

_REACH = 0.5  # Of the body's size.


def grip_of(
    model: Model, layout: Layout, inputs: Inputs, positions: Array, chunks: Array, rigid_row: int
) -> Grip:
    """`chunks` are those of the body's group."""
    grab = inputs.grab
    assert grab
    body, target = model.body(grab.body), np.array(grab.target)
    index, lift = model.bodies.index(body), -np.array(inputs.scene["gravity"], np.float64)
    lift *= inputs.bodies[index]["gravity_scale"]
    lift *= not model.pins[body.nodes].any()
    point = body.embedding[np.array(grab.vertices, np.int64)]
    weights = point.weights * np.array(grab.weights)[:, None]
    weights = np.bincount(point.nodes.ravel(), weights.ravel(), len(body.discrete.positions))
    if rigid_row >= 0:
        shares = np.column_stack([weights, weights])
        return Grip(
            NO_GRIP.nodes, shares, target, lift, NO_GRIP.parts, rigid_body.FIELDS * rigid_row
        )
    rest, masses, x = body.discrete.positions, model.masses[body.nodes], positions[body.nodes]
    distances = np.linalg.norm(rest - weights @ rest, axis=1)
    reach = max(_REACH * np.ptp(rest, axis=0).max(), 1.5 * distances[weights != 0].min())
    falloff = np.maximum(1 - (distances / (reach + 1e-30)) ** 2, 0) ** 2
    near = np.flatnonzero(falloff * (model.pins[body.nodes] < 1))
    if not len(near):
        return NO_GRIP
    falloff = falloff[near] / (falloff[near] @ masses[near])
    mean = falloff * masses[near]
    goal = target + mean @ x[near] - weights @ x - layout.origins[index]
    shares = np.column_stack([mean, falloff * masses.sum()])
    return Grip(
        layout.slots[body.nodes][near], shares, goal, lift, chunks[chunks[:, 3] == index, 2], -1
    )
