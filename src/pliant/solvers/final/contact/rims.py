"""Lets a wheel or a ball touch by its true rim, whatever its facets.

Collisions are detected on the mesh. For the forces, each vertex of a pair is slid along its ring
toward where that touches the pair's plane. It only ever nears the plane, so the mesh stays clear.

A wheel keeps its facets while it is clamped, or near a soft body or another wheel. Their planes
lean with those facets, and round rims against them would be wedged.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import inlined, kernel
from pliant.geometry.embedding import Embedding
from pliant.geometry.vectors import (
    NULL,
    Vector,
    across,
    add,
    cross,
    dot,
    norm,
    put,
    row,
    scale,
    subtract,
)
from pliant.geometry.wheel import LEAST_TILT, Wheel
from pliant.solvers.final.contact.linearisation import Planes

# The cosine of a normal with the mean of a wheel's, below which it is pinched.
_OPPOSED = -0.3
_FURTHEST = 0.4  # Radians. A vertex that has rolled further on lets go.
_RISING = 50.0  # Gaps a second.
_LEVEL = 1 - 1e-6  # A cosine.
_NO_WHEEL = Wheel(np.zeros(4), np.zeros(4), 0.0, 0.0)


class Rims(NamedTuple):
    """By body."""

    nodes: Array  # Or -1 if it is no wheel.
    hubs: Array
    axes: Array
    leasts: Array
    sagittas: Array
    is_flat: Array  # Whether it is hard, and no wheel: a plane against it is then where it seems.
    is_loose: Array  # Whether it is also free to give way, as a plank on rollers is.

    @staticmethod
    def of(wheels: Sequence[Wheel | None], firsts: Array, is_hard: Array, is_free: Array) -> Rims:
        nodes = np.where([wheel is not None for wheel in wheels], firsts, -1)
        columns = zip(*(wheel or _NO_WHEEL for wheel in wheels), strict=True)
        is_flat = is_hard & (nodes < 0)
        return Rims._make((nodes, *map(np.array, columns), is_flat, is_flat & is_free))


def on_rims(
    rims: Rims, carriers: Embedding, owners: Array, planes: Planes, x: Array, is_flung: Array
) -> Embedding:
    """The vertices as forces meet them, where the nodes are at `x`. `owners` are their bodies.

    A ball that `is_flung` keeps its facets. Its planes are far from true, and it would glance off.
    """
    is_round, means = (rims.nodes >= 0) & ~is_flung, np.zeros((2 * len(rims.nodes), 3))
    _find_round(rims, owners, planes, x, np.full(len(is_round), -1, np.int64), means, is_round)
    if not means[np.repeat(is_round, 2)].any():
        return carriers
    weights = carriers.weights.copy()
    nearest = _nearest_normals(owners, planes, carriers.apply(x), len(is_round))
    turns = np.repeat([[np.inf], [-np.inf]], len(weights), axis=1)
    _slide(rims, owners, planes, x, is_round, nearest, turns, weights)
    return Embedding(carriers.nodes, weights)


def reachable_gaps(planes: Planes, start: Array, end: Array, end_on_mesh: Array, h: float) -> Array:
    """By pair, the most gap that a rim is asked to reach in this step. The mesh keeps its own.

    What has lain on a facet then rises gently onto its rim, and is not kicked off.
    """
    bulges = planes.gaps(end_on_mesh) - planes.gaps(end)
    risen = planes.gaps(start) + _RISING * h * planes.resting
    return np.asarray(np.maximum(risen, planes.resting - bulges))


def _nearest_normals(owners: Array, planes: Planes, vertices: Array, count: int) -> Array:
    """By body, that of its pair with the least gap."""
    order, normals = np.argsort(-planes.gaps(vertices), kind="stable"), np.zeros((count, 3))
    normals[owners[planes.corners[order][:, [0, 3]]]] = planes.normal[order, None]
    return normals


@inlined
def _mixed(weights: Array, own: int, x: Array, first: int) -> Vector:
    vector = NULL
    for k in range(4):
        vector = add(vector, scale(weights[own, k], row(x, first + k)))
    return vector


@inlined
def _across(rims: Rims, body: int, x: Array, vector: Vector) -> tuple[Vector, Vector]:
    """Its part across the axis, and that turned by a right angle."""
    axis = _mixed(rims.axes, body, x, rims.nodes[body])
    axis = scale(1 / (norm(axis) + 1e-300), axis)
    return across(vector, axis), cross(axis, vector)


@inlined
def _spokes(
    rims: Rims, body: int, x: Array, weights: Array, v: int, nearest: Array
) -> tuple[Vector, Vector]:
    """A ball's ring is the great circle that leads to its `nearest` plane."""
    first = rims.nodes[body]
    arm = subtract(_mixed(weights, v, x, first), _mixed(rims.hubs, body, x, first))
    spoke, ahead = _across(rims, body, x, arm)
    if norm(ahead) == 0:
        ahead = cross(cross(spoke, row(nearest, body)), spoke)
        ahead = scale(norm(spoke) / (norm(ahead) + 1e-300), ahead)
    return spoke, ahead


@inlined
def _shift(weights: Array, v: int, x: Array, first: int, move: Vector) -> None:
    origin = row(x, first)
    a, b = subtract(row(x, first + 1), origin), subtract(row(x, first + 2), origin)
    c = subtract(row(x, first + 3), origin)
    move = scale(1 / dot(a, cross(b, c)), move)
    shares = dot(move, cross(b, c)), dot(move, cross(c, a)), dot(move, cross(a, b))
    for k in range(3):
        weights[v, 0] -= shares[k]
        weights[v, k + 1] += shares[k]


@inlined
def _outward(rims: Rims, body: int, x: Array, planes: Planes, pair: int, corner: int) -> Vector:
    """The part of a pair's normal that lies across the axis, or zero on the wheel's side."""
    sign = -1.0 if planes.weights[pair, corner] > 0 else 1.0
    way = _across(rims, body, x, scale(sign, row(planes.normal, pair)))[0]
    return way if norm(way) > LEAST_TILT else NULL


@kernel
def _find_round(
    rims: Rims, owners: Array, planes: Planes, x: Array, loads: Array, means: Array, is_round: Array
) -> None:
    """`loads` gets one loose body that each wheel touches. That cannot pinch it against others.

    So each has two `means` of its normals: without that body's, and of that body's alone.
    """
    for lap in range(2):
        for pair in range(len(planes.offset)):
            for corner in range(4):
                body = owners[planes.corners[pair, corner]]
                if planes.weights[pair, corner] == 0 or not is_round[body]:
                    continue
                other = owners[planes.corners[pair, 0]] + owners[planes.corners[pair, 3]] - body
                if loads[body] < 0 and rims.is_loose[other]:
                    loads[body] = other
                own = 2 * body + (other == loads[body])
                way, mean = _outward(rims, body, x, planes, pair, corner), row(means, own)
                if lap == 0:
                    put(means, own, add(mean, way))
                    is_round[body] = other == body or rims.is_flat[other]
                elif norm(way) > 0:
                    is_round[body] = dot(way, mean) > _OPPOSED * norm(way) * norm(mean)


@kernel
def _slide(
    rims: Rims,
    owners: Array,
    planes: Planes,
    x: Array,
    is_round: Array,
    nearest: Array,
    turns: Array,
    weights: Array,
) -> None:
    """`turns` gets the least and the most angle from each vertex to its pairs' planes."""
    for pair in range(len(planes.offset)):
        for corner in range(4):
            v = planes.corners[pair, corner]
            if planes.weights[pair, corner] != 0 and is_round[owners[v]]:
                way = _outward(rims, owners[v], x, planes, pair, corner)
                spoke, ahead = _spokes(rims, owners[v], x, weights, v, nearest)
                is_on = dot(spoke, way) > 0 and norm(spoke) > rims.leasts[owners[v]]
                turn = math.atan2(dot(ahead, way), dot(spoke, way)) if is_on else 0.0
                # One that leans from the nearest plane may soon end. It is neared by a sagitta.
                if is_on and abs(dot(row(planes.normal, pair), row(nearest, owners[v]))) < _LEVEL:
                    cosine = min(math.cos(turn) + rims.sagittas[owners[v]] / norm(spoke), 1.0)
                    turn -= math.copysign(math.acos(cosine), turn)
                turns[0, v], turns[1, v] = min(turns[0, v], turn), max(turns[1, v], turn)
    for v in range(len(weights)):
        if turns[0, v] <= turns[1, v]:
            turn = min(max(min(max(0.0, turns[0, v]), turns[1, v]), -_FURTHEST), _FURTHEST)
            spoke, ahead = _spokes(rims, owners[v], x, weights, v, nearest)
            move = add(scale(math.cos(turn) - 1, spoke), scale(math.sin(turn), ahead))
            _shift(weights, v, x, rims.nodes[owners[v]], move)
