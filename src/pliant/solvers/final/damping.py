"""Damping of deformation alone, as in Live: velocities are drawn toward the rigid motion."""

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import Vec3
from pliant.compute.ports import pack
from pliant.solvers.live.damping import CENTRE, DRIFT, SPIN, fit, freedom_of, moments_of


class Damper:
    """It runs Live's element functions on NumPy, which is quick enough for once a step."""

    def __init__(self, parts: Array, masses: Array, held: Array, positions: Array) -> None:
        self._parts, self._masses, self._held = parts, masses, held
        order = np.lexsort((~held, parts))
        self._members = np.split(order, np.flatnonzero(np.diff(parts[order])) + 1)
        self._freedom = pack(
            np.array([freedom_of(positions[m[held[m]]]) for m in self._members]), 1, np.float64
        )
        self._pivots = np.array([members[0] for members in self._members], np.int64)

    def rigid_velocities(self, x: Array, v: Array) -> Array:
        parts, pivots = self._parts, self._pivots
        # A held part rides with its pin.
        carried = v[pivots] * self._held[pivots, None]
        arms, relative = x - x[pivots][parts], v - carried[parts]
        terms = moments_of(Vec3(*arms.T), Vec3(*relative.T), self._masses + 1e-100)
        moments = np.stack([np.bincount(parts, term) for term in terms], axis=1)[:, :, None]
        rigid = np.zeros((len(pivots), 9, 1))
        fit(0, len(pivots), (moments, self._freedom, rigid))
        centre, drift, spin = (rigid[:, fields, 0][parts] for fields in (CENTRE, DRIFT, SPIN))
        return carried[parts] + drift + np.cross(spin, arms - centre)
