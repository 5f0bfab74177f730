"""The spaces that a sheet encloses, with its holes taken as closed."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.jit import kernel
from pliant.geometry.components import components
from pliant.geometry.measures import areas_of
from pliant.geometry.orienting import oriented
from pliant.geometry.topology import distinct, sides
from pliant.geometry.vectors import add, cross, put, row, scale, subtract


class Chambers(NamedTuple):
    """One for each connected part."""

    faces: Array  # Closed, and wound outward.
    owners: Array  # By node.
    areas: Array  # Without the lids.

    @staticmethod
    def of(x: Array, faces: Array) -> "Chambers":
        """Of a sheet that is mostly open, the outside is where its normals point."""
        faces, owners = oriented(x, faces).astype(np.int64), components(faces, len(x))
        lids, count = _lids(faces), owners.max() + 1
        areas, holes = (np.bincount(owners[f[:, 0]], areas_of(x[f]), count) for f in (faces, lids))
        found = Chambers(np.concatenate([faces, lids]), owners, areas)
        is_inward = ((found.volumes(x) < 0) & (2 * holes < areas))[owners[found.faces[:, :1]]]
        return found._replace(faces=np.where(is_inward, found.faces[:, ::-1], found.faces))

    def slopes(self, x: Array) -> Array:
        """Of each node's chamber's volume."""
        _add_slopes(self.faces, x, slopes := np.zeros_like(x))
        return slopes

    def volumes(self, x: Array, slopes: Array | None = None) -> Array:
        slopes = self.slopes(x) if slopes is None else slopes
        return np.bincount(self.owners, np.einsum("ij,ij->i", x - x[0], slopes)) / 3

    @property
    def capacities(self) -> Array:
        """The volumes of balls of the same areas."""
        return np.asarray(self.areas**1.5 / (6 * np.sqrt(np.pi)))


@kernel
def _add_slopes(faces: Array, x: Array, slopes: Array) -> None:
    for a, b, c in faces:
        share = scale(1 / 6, cross(subtract(row(x, b), row(x, a)), subtract(row(x, c), row(x, a))))
        for node in (a, b, c):
            put(slopes, node, add(row(slopes, node), share))


def _lids(faces: Array) -> Array:
    """A strip zigzags across each hole, so that its whole rim shares the load."""
    edges = sides(faces)
    firsts, group, _ = distinct(edges)
    surplus = np.bincount(group, np.where(edges[:, 0] == edges[firsts[group], 0], 1, -1))
    rim = np.where(surplus[:, None] > 0, edges[firsts, ::-1], edges[firsts])
    rim = rim.repeat(abs(surplus).astype(np.int64), axis=0)
    following = arange(len(rim))
    following[np.argsort(rim[:, 1], kind="stable")] = np.argsort(rim[:, 0], kind="stable")
    lids = np.empty((len(rim), 3), np.int64)
    return rim[:, 0][lids[: _zigzag(following, np.empty_like(following), lids)]]


@kernel
def _zigzag(following: Array, loop: Array, lids: Array) -> int:
    count = 0
    for start in range(len(following)):
        edge, low, high = start, 0, -1
        while following[edge] >= 0:
            high += 1
            loop[high], edge = edge, following[edge]
            following[loop[high]] = -1
        while high - low > 1:
            middle = low + 1 if count % 2 else high - 1
            lids[count, 0], lids[count, 1], lids[count, 2] = loop[low], loop[middle], loop[high]
            low, high, count = (middle, high, count + 1) if count % 2 else (low, middle, count + 1)
    return count
