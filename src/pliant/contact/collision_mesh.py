"""The mesh that contact is computed on."""

from typing import NamedTuple

from pliant.arrays import Array


class Surface(NamedTuple):
    """A facet is a triangle, a rod's edge (a, b, b) or a lone probe (a, a, a).

    Each vertex and edge belongs to one facet only, so that a pair of them is met only once.
    """

    start: Array  # By vertex: its position on the start frame,
    axis: Array  # and there its normal, or on a rod its tangent.
    on_rod: Array
    radius: Array
    area: Array
    body: Array
    probe: Array  # Whether it only helps a coarse mesh to carry its cage.
    edges: Array
    facets: Array
    own_vertices: Array  # By facet, three each, with -1 for none.
    own_edges: Array
    spacing: float  # The median length of an edge.
