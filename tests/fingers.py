"""A palm with fingers along X, a narrow gap apart."""

import numpy as np

import pliant
from pliant.geometry import shapes
from pliant.geometry.topology import boundary


def fork(gap, fingers=2, widths=None):
    """One closed surface, 1 m long and 0.2 m thick, centred on Y. The palm ends at X = 0.2."""
    spans = [span for width in widths or [0.18] * fingers for span in (width, gap)][:-1]
    ys = np.cumsum([0, *spans]) - sum(spans) / 2
    points, tets = shapes.tet_box((1, len(spans), 0.2), (10, len(spans), 2))
    points += (0.5, len(spans) / 2, 0)
    middles = points[tets].mean(axis=1)
    tets = tets[(middles[:, 0] < 0.2) | (middles[:, 1] % 2 < 1)]
    points[:, 1] = ys[np.rint(points[:, 1]).astype(int)]
    used, triangles = np.unique(boundary(tets), return_inverse=True)
    return pliant.Mesh(points[used], triangles.reshape(-1, 3))
