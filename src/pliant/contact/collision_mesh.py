"""The mesh that contact is computed on."""

from typing import NamedTuple

from pliant.arrays import Bools, Float64, Int64
from pliant.compute.declared import (
    WorldPoints,
)


class Surface(NamedTuple):
    """A facet is a triangle, a rod's edge (a, b, b) or a lone probe (a, a, a).

    Each vertex and edge belongs to one facet only, so that a pair of them is met only once.
    """

    start: WorldPoints  # By vertex: its position on the start frame,
    axis: Float64  # and there its normal, or on a rod its tangent.
    on_rod: Bools
    radius: Float64
    area: Float64
    slickness: Float64  # The share of its body's friction that is painted away.
    body: Int64
    probe: Bools  # Whether it only helps a coarse mesh to carry its cage.
    edges: Int64
    facets: Int64
    own_vertices: Int64  # By facet, three each, with -1 for none.
    own_edges: Int64
    spacing: float  # The median length of an edge.
