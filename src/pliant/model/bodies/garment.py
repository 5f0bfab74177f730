"""The forms of a cloth whose topology changes: open at its seams, welded, torn, and as shown."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pliant.arrays import Array, arange, least_in
from pliant.geometry.cleaning import arealess
from pliant.geometry.components import components
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import areas_of
from pliant.geometry.stitching import Stitches, conformed
from pliant.geometry.topology import around, distinct, sides
from pliant.model.bodies.cage import shaped
from pliant.model.bodies.pattern import pattern_of
from pliant.model.bodies.proxy import Proxy
from pliant.model.discretisation import Discretisation, lumped
from pliant.scene.body import Body

_DRAWN_BACK = 0.15  # The share of the way to the middle of its faces that a torn node is moved.


@dataclass(frozen=True, eq=False, kw_only=True)
class Garment(Proxy):
    """Its faces always have a pattern."""

    pairs: Array = field(default_factory=lambda: np.zeros((0, 2), np.int64))  # Nodes still to sew.

    def remade(self, nodes: Array, faces: Array, pattern: Array, **more: Any) -> Garment:
        """Each new node stands for one of the present `nodes`."""
        volumes = lumped(faces, areas_of(pattern), len(nodes))
        volumes *= self.volumes.sum() / volumes.sum()
        more = {"positions": self.positions[nodes], "triangles": self.triangles} | more
        more |= {"warp": self.warp, "full": self.full, "kept": self.kept[nodes]}
        return Garment(volumes=volumes, faces=faces.astype(np.int64), pattern=pattern, **more)

    @staticmethod
    def of(form: Discretisation) -> Garment:
        given: dict[str, Any] = {"full": form, "kept": arange(len(form.positions))}
        given |= _fields(form)
        given["pattern"] = form.rest_shape.triangles
        return Garment(**given)


def _fields(form: Discretisation) -> dict[str, Any]:
    return {name: getattr(form, name) for name in form.__dataclass_fields__}


def _renumbered(embedding: Embedding, nodes: Array) -> Embedding:
    return Embedding(nodes[embedding.nodes].astype(np.int32), embedding.weights)


def _sound(faces: Array) -> Array:
    """The faces that have three corners, less all but the first of any that are doubled."""
    firsts = np.sort(distinct(faces)[0])
    return firsts[(faces[firsts] != np.roll(faces[firsts], 1, axis=1)).all(axis=1)]


def unsewn(body: Body, form: Discretisation) -> Garment:
    """With the two sides of each seam alike."""
    given = Garment.of(form)
    stitches = Stitches.of(body.stitches).through(given.embedding)
    x, is_live = given.positions, given.volumes > 0
    is_real = is_live[stitches.a] & is_live[stitches.hosts]
    if not is_real.any():
        return given
    stitches = Stitches(*(column[is_real] for column in stitches))
    slid, onto = conformed(x, given.faces, stitches, given.spread(1.0 * body.held_vertices()) > 0)
    old = given.faces[sound := _sound(onto[given.faces])]
    nodes, node = np.unique(onto, return_inverse=True)
    faces, rest = node[old], given.rest_shape.triangles[sound]
    weights = Embedding.in_triangles(slid[onto[old]].reshape(-1, 3), x, old.repeat(3, axis=0))
    is_moved = (slid[onto] != x).any(axis=1)
    moved = weights.weights[:, :3].reshape(-1, 3, 3) @ rest
    pattern = np.where(is_moved[old][:, :, None], moved, rest)

    embedding = _renumbered(given.embedding, node)
    embedding = Embedding(embedding.nodes, embedding.weights.copy())
    loose = np.flatnonzero((is_moved[given.embedding.nodes] & (embedding.weights != 0)).any(axis=1))
    rows, corners = around(faces, embedding.nodes[loose].ravel())
    rows, points = loose[rows // 4], given.embedding.apply(x)
    tried = Embedding.in_triangles(points[rows], slid[nodes], faces[corners // 3])
    best = least_in(rows, -tried.weights[:, :3].min(axis=1))
    embedding.nodes[rows[best]], embedding.weights[rows[best]] = (
        tried.nodes[best],
        tried.weights[best],
    )
    pairs = node[np.column_stack([stitches.a, stitches.hosts])]
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    pairs = pairs[distinct(pairs)[0]].astype(np.int64)
    return given.remade(
        nodes, faces, pattern, positions=slid[nodes], embedding=embedding, pairs=pairs
    )


def welded(form: Garment, is_closed: Array, held: Array) -> tuple[Garment, Array, Array]:
    """With some of its pairs made one node, which stands for the one that is most `held`.

    Also gives each node's new one, and the faces that are left.
    """
    node = components(form.pairs[is_closed], len(form.positions))
    sound, pairs = _sound(node[form.faces]), node[form.pairs]
    more = {"embedding": _renumbered(form.embedding, node), "pairs": pairs[np.not_equal(*pairs.T)]}
    rest = form.rest_shape.triangles[sound]
    return form.remade(least_in(node, -held), node[form.faces[sound]], rest, **more), node, sound


def torn(form: Garment, is_cut: Array) -> tuple[Garment, Array]:
    """`is_cut` is by side of a face. Also gives each new node's old one, which keeps its number."""
    edges, count = sides(form.faces), len(form.positions)
    corners = arange(len(edges))
    ends = np.column_stack([corners, corners - corners % 3 + (corners + 1) % 3])
    ends = np.where(edges[:, :1] < edges[:, 1:], ends, ends[:, ::-1])
    firsts, group, _ = distinct(edges)
    is_cut, old = (np.bincount(group, is_cut) > 0)[group], form.faces.ravel()
    links = np.stack([ends, ends[firsts[group]]], axis=2)[~is_cut].reshape(-1, 2)
    fans = np.where(np.isin(old, edges[is_cut]), components(links, len(old)), 0)
    keys, fan = np.unique(old * len(old) + fans, return_inverse=True)
    is_copy = np.diff(owners := keys // len(old), prepend=-1) == 0
    faces = np.where(is_copy, count + np.cumsum(is_copy) - 1, owners)[fan].reshape(-1, 3)
    nodes, more = np.append(arange(count), owners[is_copy]), _fields(form)
    kept = {name: more[name] for name in ("embedding", "pairs")}
    return form.remade(nodes, faces, form.rest_shape.triangles, **kept), nodes


def drawn_back(x: Array, faces: Array, olds: Array) -> Array:
    """With the nodes that share an old one moved into their own faces, so that none touch."""
    corners, middles = faces.ravel(), x[faces].mean(axis=1).repeat(3, axis=0)
    sums = np.column_stack([np.bincount(corners, axis, len(x)) for axis in middles.T])
    counts = np.bincount(corners, minlength=len(x))[:, None]
    is_split = (np.bincount(olds)[olds] > 1)[:, None] & (counts > 0)
    return x + is_split * _DRAWN_BACK * (sums / np.maximum(counts, 1) - x)


def shown(body: Body, form: Garment) -> tuple[Garment, Array]:
    """A node for each vertex. If it can tear, each further corner at a vertex gets a copy of it.

    Also gives the mesh's vertex of each.
    """
    (x, triangles), full = shaped(body), Garment.of(form.full)
    sources, faces = arange(len(x)), triangles.astype(np.int64)
    if body.can_tear:
        copies = np.delete(arange(faces.size), least_in(faces.ravel()))
        sources = np.append(sources, faces.flat[copies])
        faces.flat[copies] = arange(len(x), len(sources))
    sound = np.flatnonzero(~arealess(x, triangles))
    pattern = pattern_of(body, x, triangles[sound], sound)
    more: dict[str, Any] = {"positions": x[sources], "triangles": faces.astype(np.int32)}
    more["embedding"] = Embedding.at_nodes(arange(len(sources)))
    rest = x[triangles[sound]] if pattern is None else pattern
    return full.remade(full.embedding.heaviest()[sources], faces[sound], rest, **more), sources
