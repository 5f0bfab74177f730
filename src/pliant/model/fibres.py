"""Where a solid's fibres lie, from the curve that runs through it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array, arange, units
from pliant.geometry.nearest import nearest
from pliant.geometry.rotations import rotation_matrix
from pliant.model.discretisation import Discretisation
from pliant.scene.body import Body, FibreLayout

_ON_AXIS = 0.25  # Of an element's size.
_MOST_SAMPLES = 8192


@dataclass(frozen=True, eq=False)
class Fibres:
    """By site, which is a cage's cell or else a tet. Directions are in the form's space."""

    stations: Array  # Along the curve, in metres.
    sides: Array  # From -1 on the right flank to 1 on the left.
    along: Array  # A fibre leans from this direction toward `across`. Both are zero without one.
    across: Array
    sites: Array  # By tet.
    # By node: a tet beside it, and how that tet's edges add up to the curve's direction.
    heading_tets: Array
    heading_weights: Array


def lay_fibres(body: Body, discrete: Discretisation) -> Fibres:
    elements = discrete.cage.cells if discrete.cage else discrete.tets
    size = (
        float(np.cbrt(6 * np.median(discrete.tet_volumes)))
        if not discrete.cage
        else discrete.cage.cell_size
    )
    curve = _Curve(body.fibre_curve * body.scale, size)
    stations, tangents, outward = curve.beside(discrete.positions[elements].mean(axis=1))
    distances = np.linalg.norm(outward, axis=1, keepdims=True)
    radial = outward / np.maximum(distances, 1e-300) * (distances > _ON_AXIS * size)
    along, across = {
        FibreLayout.LONGITUDINAL: (tangents, 0 * radial),
        FibreLayout.RADIAL: (0 * tangents, radial),
        FibreLayout.HELICAL: (tangents, np.cross(tangents, radial)),
    }[body.fibre_layout]
    sides = _sides(rotation_matrix(body.rotation), stations / size, tangents, outward / size)

    fullest = np.zeros(len(discrete.positions), np.int64)
    order = np.argsort(discrete.tet_volumes, kind="stable")
    fullest[discrete.tets[order].ravel()] = np.repeat(order, 4)
    corners = discrete.positions[discrete.tets[fullest]]
    edges = (corners[:, 1:] - corners[:, :1]).swapaxes(1, 2)
    weights = np.linalg.solve(edges, curve.beside(discrete.positions)[1][:, :, None])[:, :, 0]
    sites = arange(len(discrete.tets)) // (len(discrete.tets) // len(elements))
    return Fibres(stations, sides, along, across, sites, discrete.tets[fullest], weights)


class _Curve:
    def __init__(self, points: Array, size: float) -> None:
        """Its corners are rounded off over about `size`."""
        lengths = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
        count = int(np.clip(8 * lengths[-1] / size, 2, _MOST_SAMPLES))
        self._stations = np.linspace(0, lengths[-1], count)
        behind, self._points, ahead = (
            np.column_stack([np.interp(self._stations + shift, lengths, axis) for axis in points.T])
            for shift in np.array([-0.5, 0, 0.5]) * min(size, lengths[-1] / 4)
        )
        self._tangents = units(ahead - behind)

    def beside(self, points: Array) -> tuple[Array, Array, Array]:
        """Stations, tangents, and offsets from the curve, which runs on straight past its ends."""
        at = nearest(self._points, points)
        offsets, tangents = points - self._points[at], self._tangents[at]
        beyond = (offsets * tangents).sum(axis=1)
        return self._stations[at] + beyond, tangents, offsets - beyond[:, None] * tangents


def _sides(rotation: Array, stations: Array, tangents: Array, outward: Array) -> Array:
    """Left is about the world's Z, or along its X for an upright curve. Lengths are in elements."""
    left = np.cross(rotation[2], tangents)
    upright = np.maximum(1 - 10 * np.linalg.norm(left, axis=1, keepdims=True), 0)
    lateral = (outward * units(left + upright * rotation[0])).sum(axis=1)
    # Against the body's width at that station, so that a thin tail bends too.
    rings = np.unique(np.rint(stations / 2), return_inverse=True)[1]
    widths = np.bincount(rings, abs(lateral)) / np.bincount(rings)
    return np.clip(lateral / np.maximum(widths[rings], _ON_AXIS), -1, 1)
