"""`pliant.geometry.stretch` as Geometry Nodes, so that a bake is coloured without the extension."""

import math
from functools import reduce
from typing import Any

from pliant.geometry.stretch import LEAST, TIE

from ..playback import node_tree
from ..playback.node_tree import Builder
from . import elements

_EXTREMES = "extremes"


def _columns(build: Builder, nodes: Any, corners: int) -> list[Any]:
    """Of each element's deformation gradient."""
    position = build.add("GeometryNodeInputPosition")[0]
    first, *others = (
        build.sample(nodes, position, build.attribute(name, "INT"), "FLOAT_VECTOR")
        for name in elements.NODES[:corners]
    )
    columns: list[Any] = [(0, 0, 0)] * len(others)
    for other, name in zip(others, elements.INVERSES, strict=False):
        arm = build.vector("SUBTRACT", other, first)
        row = build.add("ShaderNodeSeparateXYZ", {0: build.attribute(name, "FLOAT_VECTOR")})
        columns = [
            build.vector("MULTIPLY_ADD", arm, row[place], column)
            for place, column in enumerate(columns)
        ]
    return columns


def _combined(build: Builder, *entries: Any) -> Any:
    return build.add("ShaderNodeCombineXYZ", dict(enumerate(entries)))[0]


def _determinant(build: Builder, a: Any, b: Any, c: Any) -> Any:
    return build.vector("DOT_PRODUCT", build.vector("CROSS_PRODUCT", a, b), c)


def _squares(build: Builder, columns: list[Any]) -> tuple[Any, Any]:
    """The least and greatest eigenvalue of FᵀF, as the trigonometric roots of its cubic.

    With fewer than three columns, the missing eigenvalues are the mean of the others.
    """

    def total(terms: Any) -> Any:
        return reduce(lambda a, b: build.math("ADD", a, b), terms)

    count = len(columns)
    gram = {
        (i, j): build.vector("DOT_PRODUCT", columns[i], columns[j])
        for i in range(count)
        for j in range(i, count)
    }
    mean = build.math("DIVIDE", total(gram[i, i] for i in range(count)), count)
    gram |= {(i, i): build.math("SUBTRACT", gram[i, i], mean) for i in range(count)}
    rows = [
        _combined(build, *(gram.get((min(i, j), max(i, j)), 0.0) for j in range(3)))
        for i in range(3)
    ]
    norm = total(build.vector("DOT_PRODUCT", row, row) for row in rows)
    radius = build.math("SQRT", build.math("MULTIPLY", norm, 2 / 3))
    cosine = build.math("DIVIDE", _determinant(build, *rows), build.math("POWER", radius, 3))
    cosine = build.add("ShaderNodeClamp", {0: build.math("MULTIPLY", cosine, 4), 1: -1, 2: 1})[0]
    angle = build.math("ARCCOSINE", cosine)
    turns = (build.math("MULTIPLY_ADD", angle, 1 / 3, turn) for turn in (math.tau / 3, 0))
    least, greatest = (
        build.math("MULTIPLY_ADD", build.math("COSINE", turn), radius, mean) for turn in turns
    )
    return least, greatest


def extremes(build: Builder, nodes: Any, corners: int) -> Any:
    """A field on the elements: the logarithms of the least and greatest stretch, in X and Y."""
    columns = _columns(build, nodes, corners)
    least, greatest = _squares(build, columns)
    if corners == 4:
        is_upright = build.math("GREATER_THAN", _determinant(build, *columns), 0)
        least = build.math("MULTIPLY", least, is_upright)
    squares = (build.math("MAXIMUM", each, LEAST**2) for each in (least, greatest))
    return _combined(build, *(build.math("LOGARITHM", each, math.e**2) for each in squares))


def by_vertex(build: Builder, helper: Any, binding: Any, by_element: Any, corners: int) -> Any:
    """A field on the body's mesh: the mean of `by_element` over the material around a vertex."""
    share = build.attribute(elements.SHARE)
    weighted = build.vector("MULTIPLY", by_element, share)
    helper = build.store(helper, _EXTREMES, weighted, "FLOAT_VECTOR", elements.domain(corners))
    by_node = build.vector("DIVIDE", build.attribute(_EXTREMES, "FLOAT_VECTOR"), share)
    index, total = build.add("GeometryNodeInputIndex")[0], (0, 0, 0)
    for node_name, weight_name in node_tree.corners():
        node = build.stored(binding, node_name, index, "INT")
        weight = build.stored(binding, weight_name, index, "FLOAT")
        value = build.sample(helper, by_node, node, "FLOAT_VECTOR")
        total = build.vector("MULTIPLY_ADD", value, weight, total)
    return total


def dominant(build: Builder, pair: Any) -> Any:
    """Whichever of the two logarithms is further from rest."""
    least, greatest, _ = build.add("ShaderNodeSeparateXYZ", {0: pair})
    is_squeezed = build.math("LESS_THAN", build.math("MULTIPLY_ADD", greatest, TIE, least), 0)
    return build.switch(is_squeezed, greatest, least, "FLOAT")
