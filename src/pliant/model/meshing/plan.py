"""The size of a body's conforming tets, foretold without making them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pliant.errors import InputError
from pliant.geometry.measures import area
from pliant.geometry.sizing import Extent
from pliant.model.bodies.cage import shaped
from pliant.model.meshing.surface import closed_surface
from pliant.scene.body import Body

_DEFAULT_CELLS = 1500  # Of the cage whose cell is the default edge.
# Fitted to TetGen's meshes: nodes in a cube and on a square of one edge, and for each vertex.
_IN_A_CUBE, _ON_A_SQUARE, _A_VERTEX = 1.1, 2.0, 1.4


@dataclass(frozen=True)
class TetPlan:
    edge: float
    nodes: int
    tets: int

    @staticmethod
    def of(body: Body, budget: int) -> TetPlan:
        """Refuses what would take more nodes than the budget."""
        vertices, triangles = shaped(body)[0], closed_surface(body).triangles
        used, triangles = np.unique(triangles, return_inverse=True)
        vertices, triangles = vertices[used], triangles.reshape(-1, 3)
        extent = Extent.of(vertices, triangles)
        usual = extent.resolution_for(_DEFAULT_CELLS)
        edge = max(body.resolution or usual, 1e-30)
        outer = _ON_A_SQUARE * area(vertices, triangles) / edge**2 * (not body.keep_surface)
        outer = max(outer, len(used))
        nodes = outer + (_A_VERTEX - 1) * len(used) + _IN_A_CUBE * extent.volume / edge**3
        if nodes > budget:
            is_dense = _A_VERTEX * len(used) > budget / 2
            raise over_budget(
                budget, "Decimate it" if is_dense else f"Try resolution = {usual:.2g}"
            )
        return TetPlan(edge, round(nodes), round(6.5 * nodes - 3.7 * outer))


def over_budget(budget: int, fix: str) -> InputError:
    return InputError(
        f"its conforming tets need more nodes than the scene's node_budget of {budget:,}. {fix}, "
        "or raise the budget."
    )
