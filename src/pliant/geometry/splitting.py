"""Gives parts of a mesh that have air between them their own cells and nodes (Teran et al. 2005).

A node gets a twin for each lump of material in the eight cells around it. A cell gets a copy for
each set of twins that its material uses, so a gap between two cells parts them just as one within
a cell does. Points are in cells, as in `clipping`.
"""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange
from pliant.geometry import lattice
from pliant.geometry.clipping import Pieces
from pliant.geometry.components import components
from pliant.geometry.gaps import Skin, count_inside, join_touching, label_sides
from pliant.geometry.measures import area_vectors
from pliant.geometry.topology import first_twins, sides
from pliant.geometry.winding import winding_tree

# Points spread through a cell, no two at the same height along any axis.
_SAMPLES = (arange(89)[:, None] * np.array([1, 23, 30]) % 89 + 0.5) / 89
_OCTANTS = np.stack([lattice.CORNERS, lattice.TURNED_CORNERS]) @ [4, 2, 1]


class Split(NamedTuple):
    cells: Array  # The nodes of each copy.
    cell: Array  # By copy: the cell that it is a copy of, in rising order,
    share: Array  # and its share of that cell's material.
    node: Array  # By node: the one that it is a twin of, in rising order.
    copy: Array  # By piece.


def split(
    points: Array, triangles: Array, pieces: Pieces, holder: Array, places: Array, cells: Array
) -> Split | None:
    """None if no air parts anything. `holder` is the cell of each piece."""
    corners, normals = np.ascontiguousarray(points[triangles]), area_vectors(points, triangles)
    normals *= -1 if np.einsum("tx,tx->", corners[:, 0], normals) < 0 else 1
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
    if _is_round(corners, normals):
        return None
    skin, rows = _skin(first_twins(points)[triangles], corners, normals, pieces, holder, places)
    labels, counts = _sides(skin, places, cells)
    if (counts == 1).all():
        return None
    cell = np.repeat(arange(len(cells)), np.diff(skin.starts))
    cell, labels, copy = _distinct(cell, labels)
    node = np.repeat(arange(len(counts)), counts)
    corners = (np.cumsum(counts) - counts)[cells[cell]] + labels

    joined = arange(len(cell))
    join_touching(skin, _repeated(cell), copy, joined)
    twins = np.stack([corners.ravel(), corners[joined].ravel()], axis=1)
    corners, node = _merged(corners, node, twins)
    corners, node = _merged(corners, node, _loose_twins(corners, node))
    if len(node) == len(counts):
        return None
    cell, corners, merged = _distinct(cell, corners)
    copy, inside = merged[copy], np.full(len(cell), 0.1)
    count_inside(skin, _repeated(cell), places.astype(np.float64, "C"), _SAMPLES, copy, inside)
    share = inside / np.bincount(cell, inside)[cell]
    return Split(corners.astype(np.int32), cell, share, node, copy[rows])


def _is_round(corners: Array, normals: Array) -> bool:
    """Whether every face looks away from the middle, within 60 degrees. None then faces another."""
    arms = corners[:, 0] - corners.mean(axis=0).mean(axis=0)
    return bool((np.einsum("tx,tx->t", arms, normals) > 0.5 * np.linalg.norm(arms, axis=1)).all())


def _skin(
    welded: Array, corners: Array, normals: Array, pieces: Pieces, holder: Array, places: Array
) -> tuple[Skin, Array]:
    """And each piece's row in it."""
    blanks = np.flatnonzero(np.bincount(holder, minlength=len(places)) == 0)
    cell = np.concatenate([holder, blanks])
    order = np.argsort(cell, kind="stable")

    def listed(by_piece: Array, blank: Array | int) -> Array:
        padding = np.broadcast_to(blank, (len(blanks), *by_piece.shape[1:]))
        return np.concatenate([by_piece, padding.astype(by_piece.dtype)]).take(order, axis=0)

    ends = sides(welded).T.astype(np.int64)
    edge = np.unique((ends.min(axis=0) << 32) + ends.max(axis=0), return_inverse=True)[1]
    rim = np.append(np.bincount(edge, np.sign(ends[1] - ends[0])) != 0, False)
    edges = np.where(pieces.on_side, edge.reshape(-1, 3)[pieces.triangle], -1)
    skin = Skin(
        starts=np.append(0, np.cumsum(np.bincount(cell))),
        triangle=listed(pieces.triangle, -1),
        joints=listed(np.column_stack([len(rim) + pieces.triangle, edges]), -1),
        is_open=listed(rim[edges].any(axis=1), 0),
        centre=listed(pieces.centre, places[blanks] + 0.5),
        spans=listed(np.column_stack([pieces.starts[:-1], pieces.starts[1:]]), 0),
        outlines=pieces.outlines,
        corners=corners,
        normals=np.ascontiguousarray(normals),
    )
    rows = np.empty_like(order)
    rows[order] = arange(len(order))
    return skin, rows[: len(holder)]


def _sides(skin: Skin, places: Array, cells: Array) -> tuple[Array, Array]:
    """Which twin each piece has at each corner of its cell, and how many twins each node has."""
    stars = np.full((cells.max() + 1, 8), -1, np.int32)
    stars[cells, _OCTANTS[places.sum(axis=1) % 2]] = arange(cells.size).reshape(-1, 8)
    labels, counts = np.zeros((len(skin.triangle), 8), np.uint8), np.zeros(len(stars), np.int64)
    near, parents, owners = np.empty((3, max(len(labels), skin.joints.max() + 1)), np.int64)
    scratch = near, parents, owners, np.empty(len(labels))
    label_sides(skin, winding_tree(skin.corners[:0]), stars, scratch, labels, counts)
    if len(unsure := np.flatnonzero(counts > 1)):
        found = counts[unsure]
        label_sides(skin, winding_tree(skin.corners), stars[unsure], scratch, labels, found)
        counts[unsure] = found
    return labels, counts


def _distinct(cell: Array, rows: Array) -> tuple[Array, Array, Array]:
    """The cells and rows without repeats, and where each has gone."""
    order = np.lexsort((*rows.T, cell))
    cell, rows = cell[order], rows[order]
    fresh = np.append(True, (cell[1:] != cell[:-1]) | (rows[1:] != rows[:-1]).any(axis=1))
    gone = np.empty_like(order)
    gone[order] = np.cumsum(fresh) - 1
    return cell[fresh], rows[fresh], gone


def _repeated(cell: Array) -> Array:
    return np.flatnonzero(np.bincount(cell) > 1)


def _merged(corners: Array, node: Array, twins: Array) -> tuple[Array, Array]:
    """With each pair of twins made one node."""
    number = components(twins, len(node))
    return number[corners], node[np.unique(number, return_index=True)[1]]


def _loose_twins(corners: Array, node: Array) -> Array:
    """Those at nodes where shells meet that nothing else holds together, as eyes in a head."""
    part, first = components(corners, len(node)), np.searchsorted(node, node)
    loose = np.flatnonzero(np.isin(node, node[part != part[first]]))
    return np.column_stack([loose, first[loose]])
