"""Finds the selected borders of a mesh in Edit Mode, and lays two of them along each other."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pliant import InputError
from pliant.arrays import Array, arange

from ..geometry.stitches import Border

_SAMPLES = 64  # Points at which two borders are compared.
_TIE = 1e-4  # Of the cost. Where it decides, the faces on both sides get the same winding.


class Chain(NamedTuple):
    """A run of border edges, in the direction of its first face's winding."""

    obj: Any
    vertices: Array
    points: Array  # In the world.
    is_closed: bool

    def taken(self, order: Array) -> "Chain":
        return self._replace(vertices=self.vertices[order], points=self.points[order])

    @property
    def path(self) -> Array:
        return np.concatenate([self.points, self.points[: int(self.is_closed)]])

    def places(self, *, evenly: bool) -> Array:
        """Along its `path`, from 0 to 1."""
        lengths = np.linalg.norm(np.diff(self.path, axis=0), axis=1)
        steps = np.ones(len(lengths)) if evenly or not lengths.all() else lengths
        return np.append(0, np.cumsum(steps)) / steps.sum()

    def border(self, *, evenly: bool) -> Border:
        places = self.places(evenly=evenly)[: len(self.vertices)]
        return Border(self.vertices, places, self.is_closed)


def _walk(start: Any, neighbours: dict[Any, list[Any]]) -> list[Any]:
    """Takes the vertices that it passes out of `neighbours`."""
    run = [start]
    while onward := [each for each in neighbours.pop(run[-1]) if each in neighbours]:
        run.append(onward[0])
    return run


def chains(obj: Any, edited: Any) -> Iterator[Chain]:
    """Those that are selected in the object's BMesh."""
    edited.verts.index_update()
    neighbours: dict[Any, list[Any]] = {}
    for edge in (edge for edge in edited.edges if edge.select and edge.is_boundary):
        for vertex in edge.verts:
            neighbours.setdefault(vertex, []).append(edge.other_vert(vertex))
    if any(len(others) > 2 for others in neighbours.values()):
        raise InputError(f"The border that is selected in {obj.name} branches. Select less of it.")
    while neighbours:
        start = min(neighbours, key=lambda vertex: (len(neighbours[vertex]), vertex.index))
        is_closed, run = len(neighbours[start]) == 2, _walk(start, neighbours)
        if edited.edges.get(run[:2]).link_loops[0].vert != start:
            run.reverse()
        points = np.array([obj.matrix_world @ vertex.co for vertex in run], np.float64)
        yield Chain(obj, np.array([vertex.index for vertex in run], np.int64), points, is_closed)


def _sampled(chain: Chain, *, evenly: bool) -> Array:
    at, places = np.linspace(0, 1, _SAMPLES), chain.places(evenly=evenly)
    points = np.column_stack([np.interp(at, places, axis) for axis in chain.path.T])
    return points - points.mean(axis=0)


def matched(fine: Chain, coarse: Chain, *, reverse: bool) -> tuple[Border, Border]:
    """With the least sum of squared distances between like places, which is without a twist.

    Borders of as many vertices are matched vertex for vertex, and others by length.
    """
    if fine.is_closed != coarse.is_closed:
        raise InputError(
            "One border is a closed loop and the other is open. Select two of a kind, or sew the "
            "loop a part at a time."
        )
    count, evenly = len(fine.vertices), len(fine.vertices) == len(coarse.vertices)
    target = _sampled(coarse, evenly=evenly)

    def cost(chain: Chain) -> float:
        return float(((_sampled(chain, evenly=evenly) - target) ** 2).sum())

    def best(way: int) -> Chain:
        starts = range(count if fine.is_closed else 1)
        return min((fine.taken(np.roll(arange(count)[::way], at)) for at in starts), key=cost)

    against, alike = best(-1), best(1)
    is_alike = cost(alike) < (1 - _TIE) * cost(against)
    chosen = alike if is_alike != reverse else against
    return chosen.border(evenly=evenly), coarse.border(evenly=evenly)
