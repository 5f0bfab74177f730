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
from pliant.geometry.measures import area_vectors
from pliant.geometry.polylines import thinned_chains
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


def proxy_of(body: Body, full: Discretisation, spacing: float, tolerance: float) -> Discretisation:
    """No vertex starts further than `tolerance` from its place. It is `full` if it must be."""
    held = body.vertex_pins() >= 1
    for hook in body.hooks:
        held[hook.pins] = True
    locked = (full.spread(1.0 * held) > 0) | (full.volumes == 0)
    locked[full.embedding.nodes[full.embedding.weights[:, 0] < 1]] = True
    x = full.positions
    if len(full.edges):
        elements, carried = thinned_chains(
            x, full.edges, locked, spacing=spacing, tolerance=tolerance
        )
        amounts = np.linalg.norm(x[elements[:, 1]] - x[elements[:, 0]], axis=1)
    else:
        elements, homes = decimated_with_homes(
            x, full.faces, locked, tolerance=tolerance, longest=_LONGEST * spacing
        )
        carried = _on_faces(x, elements, homes)
        amounts = np.linalg.norm(area_vectors(x, elements), axis=1)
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
    return Proxy(x[kept], volumes, embedding, full.triangles, **joins, full=full, kept=kept)


def _on_faces(x: Array, faces: Array, homes: Array) -> Embedding:
    carried, dropped = Embedding.at_nodes(arange(len(x))), np.flatnonzero(homes >= 0)
    own = faces[homes[dropped]]
    spans = x[own[:, 1:]] - x[own[:, :1]]
    offsets = (x[dropped] - x[own[:, 0]])[:, :, None]
    shares = np.linalg.solve(spans @ spans.swapaxes(1, 2), spans @ offsets)[:, :, 0]
    carried.nodes[dropped] = own[:, [0, 1, 2, 0]]
    carried.weights[dropped, :3] = np.column_stack([1 - shares.sum(axis=1), shares])
    return carried
