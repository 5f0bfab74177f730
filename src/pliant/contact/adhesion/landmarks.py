"""Points of a body's surface against which holds measure how far it has been drawn out."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from pliant.arrays import Array, arange
from pliant.geometry.components import components
from pliant.geometry.embedding import Embedding
from pliant.model.model import BodyModel
from pliant.scene.body import Kind

_SPREAD, _MOST_POINTS = 40, 2000
_RIGID_SPACING = 1 / 12  # Of a rigid body's longest side.


@dataclass(frozen=True, eq=False)
class Landmarks:
    points: Embedding  # Counting from the body's first node.
    spread: Array  # A few of the points, far apart.
    parts: Array  # By node. Loose parts may drift apart without being drawn out.
    spacing: float  # About a cell or an edge.


_KNOWN: WeakKeyDictionary[BodyModel, Landmarks] = WeakKeyDictionary()


def landmarks_of(body: BodyModel) -> Landmarks:
    if body not in _KNOWN:
        _KNOWN[body] = _find(body)
    return _KNOWN[body]


def _find(body: BodyModel) -> Landmarks:
    discrete = body.discrete
    if discrete.cage:
        points = discrete.cage.probes
    elif len(discrete.edges):
        points = discrete.embedding
    else:
        points = discrete.embedding[np.unique(discrete.triangles)]
    rest = points.apply(discrete.positions)
    spread, gaps = [], np.linalg.norm(rest - rest.mean(axis=0), axis=1)
    for turn in range(min(_SPREAD, len(rest))):
        spread.append(gaps.argmax())
        distances = np.linalg.norm(rest - rest[spread[-1]], axis=1)
        gaps = np.minimum(gaps, distances) if turn else distances
    others = arange(0, len(rest), 1 + len(rest) // _MOST_POINTS)

    elements = max(discrete.tets, discrete.faces, discrete.edges, key=len)
    if body.body.kind is Kind.RIGID:
        spacing = _RIGID_SPACING * float(np.ptp(rest, axis=0).max())
    elif discrete.cage:
        spacing = discrete.cage.cell_size
    else:
        edges = discrete.positions[elements] - discrete.positions[np.roll(elements, 1, axis=1)]
        spacing = float(np.quantile(np.linalg.norm(edges, axis=2), 0.25))
    chosen = points[np.concatenate([spread, others])]
    parts = components(elements, len(discrete.positions))
    return Landmarks(chosen, arange(len(spread)), parts, spacing)
