"""Damping of deformation alone, as in Live: velocities are drawn toward the rigid motion."""

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import Vec3
from pliant.compute.ports import pack
from pliant.solvers.live.damping import CENTRE, DRIFT, SPIN, fit, freedom_of, moments_of


class Damper:
    """It runs Live's element functions on NumPy, which is quick enough for once a step."""

    def __init__(self, parts: Array, masses: Array, held: Array, positions: Array) -> None:
        # Each vertex of a deforming collider is a part, and has nothing to damp.
        self._nodes = nodes = np.flatnonzero(np.isin(parts, parts[~held]))
        parts = np.unique(parts[nodes], return_inverse=True)[1]
        masses, held, positions = masses[nodes], held[nodes], positions[nodes]
        self._parts, self._masses, self._held = parts, masses, held
        order = np.lexsort((~held, parts))
        firsts = np.flatnonzero(np.diff(parts[order], prepend=-1))
        self._freedom = pack(freedom_of(positions[held], parts[held], len(firsts)), 1, np.float64)
        self._pivots = order[firsts]

    def rigid_velocities(self, x: Array, v: Array) -> Array:
        found = v.copy()
        if len(self._nodes):
            found[self._nodes] = self._fitted(*(a.take(self._nodes, axis=0) for a in (x, v)))
        return found

    def _fitted(self, x: Array, v: Array) -> Array:
        parts, pivots = self._parts, self._pivots
        # A held part rides with its pin.
        carried = v[pivots] * self._held[pivots, None]
        carried = carried.take(parts, axis=0)
        arms, relative = x - x[pivots].take(parts, axis=0), v - carried
        terms = moments_of(Vec3(*arms.T), Vec3(*relative.T), self._masses + 1e-100)
        moments = np.stack([np.bincount(parts, term) for term in terms], axis=1)[:, :, None]
        rigid = np.zeros((len(pivots), 9, 1))
        fit(0, len(pivots), (moments, self._freedom, rigid))
        centre, drift, spin = (
            rigid[:, fields, 0].take(parts, axis=0) for fields in (CENTRE, DRIFT, SPIN)
        )
        return carried + drift + np.cross(spin, arms - centre)
