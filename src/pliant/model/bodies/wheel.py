"""Finds the rigid bodies whose facets stand for a round rim, such as wheels, cans and coins."""

from weakref import WeakKeyDictionary

import numpy as np

from pliant.arrays import Array, norms
from pliant.geometry.measures import areas_of
from pliant.geometry.topology import sides, welded
from pliant.geometry.wheel import Wheel
from pliant.model.bodies.rigid import ball_radius, ball_sagitta
from pliant.model.discretisation import Discretisation

_FEWEST_SIDES = 16
_WIDEST = 1.01 * 2 * np.pi / _FEWEST_SIDES
_STRAY = 0.01  # The slope at which an edge leaves its circle.
_UNEVEN = 0.05  # The share by which its spreads across the axis may differ.
_LEAST_RIM = 0.02  # Of the radius.
_FOUND: WeakKeyDictionary[Discretisation, Wheel | None] = WeakKeyDictionary()


def wheel_of(discrete: Discretisation) -> Wheel | None:
    """A ball is none. Each form is looked at once."""
    if discrete not in _FOUND:
        _FOUND[discrete] = _find(discrete)
    return _FOUND[discrete]


def ball_as_wheel(discrete: Discretisation) -> Wheel:
    """With no axis, since it is round about every one."""
    points = discrete.embedding.apply(discrete.positions)
    sagitta = ball_sagitta(discrete, points, discrete.triangles)
    return Wheel(np.full(4, 0.25), np.zeros(4), 0.0, sagitta)


def _find(discrete: Discretisation) -> Wheel | None:
    points = discrete.embedding.apply(discrete.positions)
    if len(points) <= _FEWEST_SIDES or ball_radius(discrete):
        return None
    hub, axes = _balanced_axes(points[discrete.triangles])
    nodes = np.vstack([discrete.positions.T, np.ones(4)])
    for axis in axes:
        if rim := _rim(points - hub, sides(welded(points, discrete.triangles)), axis):
            return Wheel(
                np.linalg.solve(nodes, [*hub, 1]), np.linalg.solve(nodes, [*axis, 0]), *rim
            )
    return None


def _balanced_axes(corners: Array) -> tuple[Array, Array]:
    """Of the surface, since the body's mass may have been given otherwise. The centre is first."""
    areas = areas_of(corners)
    centre = areas @ corners.mean(axis=1) / areas.sum()
    arms = corners - centre
    sums = arms.sum(axis=1)
    moments = np.einsum("t,tci,tcj->ij", areas, arms, arms) + (areas * sums.T) @ sums
    spreads, axes = np.linalg.eigh(moments)
    first, second = spreads[[1, 0, 0]], spreads[[2, 2, 1]]
    return centre, axes.T[second - first < _UNEVEN * second]


def _rim(points: Array, edges: Array, axis: Array) -> tuple[float, float] | None:
    """Its least radius and its sagitta."""
    heights = points @ axis
    spokes: Array = points - np.outer(heights, axis)
    radii, (a, b) = norms(spokes), edges.T
    turns = np.arctan2(np.cross(spokes[a], spokes[b]) @ axis, (spokes[a] * spokes[b]).sum(axis=1))
    strays = np.hypot(radii[a] - radii[b], heights[a] - heights[b])
    is_arc = strays < _STRAY * radii[a] * turns
    ahead, behind = np.full((2, len(points)), np.inf)
    np.minimum.at(ahead, a[is_arc], turns[is_arc])
    np.minimum.at(behind, b[is_arc], turns[is_arc])
    radii, widths = radii[a], np.maximum(ahead, behind)[a]
    least = radii[widths > _WIDEST].max(initial=0)
    if least > (1 - _LEAST_RIM) * radii.max():
        return None
    is_rim = radii > least
    return float(least), float((radii[is_rim] * (1 - np.cos(widths[is_rim] / 2))).max())
