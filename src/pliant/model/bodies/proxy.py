"""A coarser mesh that stands in for a dense cloth or rod, and carries its vertices.

Its nodes are some of the mesh's own, among them all that are pinned or hooked. Borders, creases and
seams between parts stay where they were.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pliant.arrays import Array, arange
from pliant.geometry.decimation import decimated_with_homes
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import areas_of
from pliant.geometry.polylines import thinned_chains
from pliant.geometry.stitching import Stitches, stations
from pliant.model.bodies.pattern import panel_vertices
from pliant.model.discretisation import Discretisation, lumped
from pliant.scene.body import Body

_WORTHWHILE = 0.8  # A proxy that keeps more of the nodes gains too little.
_LONGEST = 1.5  # Spacings. Decimating to this edge leaves as many nodes as a grid of the spacing.


@dataclass(frozen=True, eq=False, kw_only=True)
class Proxy(Discretisation):
    full: Discretisation
    kept: Array  # The node of `full` that each node is.

    def spread(self, vertex_weights: Array) -> Array:
        return self.full.spread(vertex_weights)[self.kept]

    def blend(self, vertex_values: Array) -> Array:
        return self.full.blend(vertex_values)[self.kept]


def proxy_of(
    body: Body, full: Discretisation, spacing: float, tolerance: float, sewn: Array
) -> Discretisation:
    """No vertex starts further than `tolerance` from its place. It is `full` if it must be.

    The vertices that are `sewn` to other bodies are kept.
    """
    held = body.held_vertices()
    held[sewn] = True
    locked = (full.spread(1.0 * held) > 0) | (full.volumes == 0)
    locked[full.embedding.nodes[full.embedding.weights[:, 0] < 1]] = True
    x, pattern = full.positions, None
    if len(full.edges):
        elements, carried = thinned_chains(
            x, full.edges, locked, spacing=spacing, tolerance=tolerance
        )
        amounts = np.linalg.norm(x[elements[:, 1]] - x[elements[:, 0]], axis=1)
        amounts *= full.rest_shape.sections(elements, 2)
    else:
        if len(stitches := body.stitches):
            by_node = Stitches.of(stitches).through(full.embedding)
            locked |= stations(x, full.faces, by_node, spacing, tolerance)
        elements, carried, pattern = _thinned_sheet(full, locked, spacing, tolerance)
        amounts = areas_of(x[elements] if pattern is None else pattern)
    kept = np.union1d(elements, np.flatnonzero(locked))
    if len(kept) > _WORTHWHILE * len(x) or not amounts.all():
        return full
    node = np.searchsorted(kept, arange(len(x))).astype(np.int32)
    # A vertex that several nodes carry has them all locked, and any other is at one node.
    own, is_shared = carried[full.embedding.nodes[:, 0]], full.embedding.weights[:, :1] < 1
    embedding = Embedding(
        node[np.where(is_shared, full.embedding.nodes, own.nodes)],
        np.where(is_shared, full.embedding.weights, own.weights),
    )
    volumes = lumped(node[elements], amounts * full.volumes.sum() / amounts.sum(), len(kept))
    joins: dict[str, Any] = {"edges" if len(full.edges) else "faces": node[elements]}
    joins |= {"pattern": pattern, "warp": full.warp}
    joins["radii"] = None if full.radii is None else full.radii[kept]
    return Proxy(x[kept], volumes, embedding, full.triangles, **joins, full=full, kept=kept)


def _thinned_sheet(
    full: Discretisation, locked: Array, spacing: float, tolerance: float
) -> tuple[Array, Embedding, Array | None]:
    """Its faces, every node as a point on them, and their pattern. No face spans two panels."""
    x, faces, node = full.positions, full.faces, arange(len(full.positions))
    if full.pattern is not None:
        firsts, cut = np.unique(panel_vertices(faces, full.pattern), return_inverse=True)
        node, faces = faces.ravel()[firsts], cut.reshape(-1, 3)
        locked = locked | (np.bincount(node, minlength=len(x)) > 1)
    faces, homes = decimated_with_homes(
        x[node], faces, locked[node], tolerance=tolerance, longest=_LONGEST * spacing
    )
    carried, dropped = Embedding.at_nodes(arange(len(x))), node[homes >= 0]
    on_faces = Embedding.in_triangles(x[dropped], x, node[faces[homes[homes >= 0]]])
    carried.nodes[dropped], carried.weights[dropped] = on_faces.nodes, on_faces.weights
    pattern = None if full.pattern is None else full.pattern.reshape(-1, 3)[firsts[faces]]
    return node[faces], carried, pattern
