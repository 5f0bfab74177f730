"""The energy `k (J - 1)^2 / 2` of patches of tets, where `J` is a patch's share of its volume."""

from typing import NamedTuple

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.geometry.vectors import Vector, add, cross, dot, put, row, scale, subtract
from pliant.solvers.final.linear.blocks import add_block
from pliant.solvers.final.linear.sparsity import Pattern, find_block


class Patches(NamedTuple):
    first_tets: Array  # By patch, and then the end of the last.
    corners: Array  # By tet, as places in `nodes`.
    weights: Array
    first_nodes: Array
    nodes: Array
    stiffness: Array  # By patch, in joules.


@helper
def _edges(patches: Patches, x: Array, tet: int) -> tuple[Vector, Vector, Vector]:
    nodes, corners = patches.nodes, patches.corners
    origin = row(x, nodes[corners[tet, 0]])
    return (
        subtract(row(x, nodes[corners[tet, 1]]), origin),
        subtract(row(x, nodes[corners[tet, 2]]), origin),
        subtract(row(x, nodes[corners[tet, 3]]), origin),
    )


@helper
def _swelling(patches: Patches, x: Array, patch: int) -> float:
    total = -1.0
    for tet in range(patches.first_tets[patch], patches.first_tets[patch + 1]):
        a, b, c = _edges(patches, x, tet)
        total += patches.weights[tet] / 6 * dot(a, cross(b, c))
    return total


@kernel
def patch_energy(patches: Patches, x: Array) -> float:
    total = 0.0
    for patch in range(len(patches.stiffness)):
        total += 0.5 * patches.stiffness[patch] * _swelling(patches, x, patch) ** 2
    return total


@kernel
def add_patches(
    patches: Patches, pattern: Pattern, x: Array, slopes: Array, gradient: Array, blocks: Array
) -> None:
    """With Gauss-Newton's Hessian. `slopes` is scratch, and starts as zeros."""
    for patch in range(len(patches.stiffness)):
        for tet in range(patches.first_tets[patch], patches.first_tets[patch + 1]):
            (a, b, c), own = _edges(patches, x, tet), patches.corners[tet]
            for corner in range(1, 4):
                slope = scale(patches.weights[tet] / 6, cross(b, c))
                put(slopes, own[corner], add(row(slopes, own[corner]), slope))
                put(slopes, own[0], subtract(row(slopes, own[0]), slope))
                a, b, c = b, c, a
        k, swelling = patches.stiffness[patch], _swelling(patches, x, patch)
        for i in range(patches.first_nodes[patch], patches.first_nodes[patch + 1]):
            node, u = patches.nodes[i], scale(k, row(slopes, i))
            put(gradient, node, add(row(gradient, node), scale(swelling, u)))
            for j in range(patches.first_nodes[patch], patches.first_nodes[patch + 1]):
                high, low, v = pattern.rows[node], pattern.rows[patches.nodes[j]], row(slopes, j)
                if high >= low >= 0:
                    outer = scale(u[0], v), scale(u[1], v), scale(u[2], v)
                    add_block(blocks, find_block(pattern, high, low), outer)
