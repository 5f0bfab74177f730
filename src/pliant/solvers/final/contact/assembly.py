"""Adds contact to the linear system without changing the matrix's pattern.

A contact's nodes fall into clusters that the pattern already joins, usually one for each of its two
features. Blocks within a cluster go into the matrix, where the preconditioner sees them. Those
between clusters are applied on the fly. A node that animation holds far more firmly than the
contact could move it, as most of a skin's are, takes the force and is otherwise left out.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Int32
from pliant.compute.crew import Chunk, Crew, parallel, shared
from pliant.compute.jit import helper, inlined, kernel
from pliant.compute.quads import Quad, first_three, load, minus, plus, spread, store, times
from pliant.geometry.vectors import add, put, row, scale, subtract
from pliant.solvers.final.linear.blocks import add_block, block, put_block
from pliant.solvers.final.linear.simd_blocks import add_mix, lane_sum, rows_of
from pliant.solvers.final.linear.sparsity import Pattern, find_block

_IMMOVABLE = 1e5  # A lone node's own stiffness, in a contact's.
_HELD = 4  # In place of a cluster: the entries that only take the force.
_ROOM = 17  # For the entries of a contact, and one that is written but not kept.
_PAIRS, _ROWS = 1024, 1024  # In a chunk.


class CrossBlocks(NamedTuple):
    """Each contact's entries, a row and a weight each. A link is one with several clusters."""

    hessians: Array  # By contact.
    clusters: Int32  # By contact: where the entries of each cluster start, then the held ones.
    rows: Int32
    weights: Array
    links: Array
    # The same entries by row. Each row has two firsts: for those of links, and for the others.
    firsts: Int32
    groups: Int32  # Eight times the contact, or the link, plus the cluster.
    shares: Array


class Group(NamedTuple):
    """Contacts between the points of one embedding."""

    nodes: Int32
    shares: Array
    corners: Array
    weights: Array
    normal: Array
    push: Array
    grip: Array
    hessian: Array


def add_contacts(
    crew: Crew, pattern: Pattern, groups: Sequence[Group], gradient: Array, blocks: Array
) -> CrossBlocks:
    count = sum(len(group.push) for group in groups)
    (rows, places), (weights, shares) = (np.empty((2, _ROOM * count), k) for k in (np.int32, float))
    clusters, links = np.empty((count, _HELD + 2), np.int32), np.empty(count, np.int64)
    firsts, hessians = np.zeros(2 * len(pattern.nodes) + 2, np.int32), np.empty((count, 3, 3))
    own = CrossBlocks(hessians, clusters, rows, weights, links, firsts, places, shares)
    first, forces = 0, np.empty((count, 3))
    for group in groups:
        _list_entries(crew.ready, len(group.push), pattern, group, first, blocks, own, forces)
        first += len(group.push)
    count = _sort_by_row(own)
    _add_to_rows(crew.ready, len(pattern.nodes), pattern, own, forces, gradient, blocks)
    return own._replace(links=links[:count], firsts=firsts[:-1])


@inlined
def _joined(pattern: Pattern, rows: Array, first: int, middle: int, last: int) -> bool:
    for a in range(first, middle):
        for b in range(middle, last):
            if find_block(pattern, rows[a], rows[b]) < 0:
                return False
    return True


@inlined
def _add_corner(
    pattern: Pattern,
    group: Group,
    pair: int,
    corner: int,
    blocks: Array,
    firm: float,
    held: bool,
    own: CrossBlocks,
    end: int,
) -> tuple[int, bool]:
    """Lists its nodes that are `held`, or the others. Gives the new end, and if any was left."""
    v, weight, is_left = np.uint64(group.corners[pair, corner]), group.weights[pair, corner], False
    for k in range(4 * (weight != 0)):
        if group.shares[v, k] != 0:
            i = pattern.rows[np.uint64(group.nodes[v, k])]
            is_held = i >= pattern.first_lone and blocks[pattern.starts[i], 0, 0] > firm
            own.rows[end], own.weights[end] = i, weight * group.shares[v, k]
            end, is_left = end + ((i >= 0) & (is_held == held)), is_left | (is_held != held)
    return end, is_left


@parallel(_PAIRS)
def _list_entries(
    chunk: Chunk,
    pattern: Pattern,
    group: Group,
    first: int,
    blocks: Array,
    own: CrossBlocks,
    forces: Array,
) -> None:
    end = _ROOM * (first + chunk.first)
    for pair in range(chunk.first, chunk.last):
        starts, hessian, count = own.clusters[first + pair], block(group.hessian, pair), 0
        firm, start, has_held = (
            _IMMOVABLE * (hessian[0][0] + hessian[1][1] + hessian[2][2]),
            end,
            False,
        )
        for corner in range(4 * (firm != 0)):
            middle = end
            end, is_left = _add_corner(pattern, group, pair, corner, blocks, firm, False, own, end)
            has_held |= is_left
            if end == middle:
                continue
            if count and _joined(pattern, own.rows, start, middle, end):
                end = _merge(own.rows, own.weights, start, middle, end)
            else:
                starts[count], start, count = middle, middle, count + 1
        for cluster in range(_HELD + 1):
            starts[cluster] = end if cluster >= count else starts[cluster]
        for corner in range(4 * has_held):
            end, _ = _add_corner(pattern, group, pair, corner, blocks, firm, True, own, end)
        starts[_HELD + 1] = end
        if firm != 0:
            push = scale(group.push[pair], row(group.normal, pair))
            put(forces, first + pair, add(push, row(group.grip, pair)))
            put_block(own.hessians, first + pair, hessian)


@kernel
def _sort_by_row(own: CrossBlocks) -> int:
    """Returns the number of links."""
    firsts, clusters, count = own.firsts, own.clusters, 0
    for pair in range(len(clusters)):
        is_link = clusters[pair, 2] > clusters[pair, 1]
        for k in range(clusters[pair, 0], clusters[pair, _HELD + 1]):
            is_other = not is_link or k >= clusters[pair, _HELD]
            firsts[2 * own.rows[k] + is_other + 2] += 1
    for k in range(2, len(firsts)):
        firsts[k] += firsts[k - 1]
    for pair in range(len(clusters)):
        is_link = clusters[pair, 2] > clusters[pair, 1]
        for cluster in range((_HELD + 1) * (clusters[pair, _HELD + 1] > clusters[pair, 0])):
            is_other = not is_link or cluster == _HELD
            for k in range(clusters[pair, cluster], clusters[pair, cluster + 1]):
                cursor = 2 * own.rows[k] + is_other + 1
                place = firsts[cursor]
                own.groups[place] = 8 * (pair if is_other else count) + cluster
                own.shares[place], firsts[cursor] = own.weights[k], place + 1
        own.links[count] = pair
        count += is_link
    return count


@parallel(_ROWS)
def _add_to_rows(
    chunk: Chunk, pattern: Pattern, own: CrossBlocks, forces: Array, gradient: Array, blocks: Array
) -> None:
    for i in range(chunk.first, chunk.last):
        for place in range(own.firsts[2 * i], own.firsts[2 * i + 2]):
            pair, cluster = own.groups[place] >> 3, own.groups[place] & 7
            if place < own.firsts[2 * i + 1]:
                pair = own.links[pair]
            node, weight = pattern.nodes[i], own.shares[place]
            put(gradient, node, subtract(row(gradient, node), scale(weight, row(forces, pair))))
            if cluster == _HELD:
                continue
            x, y, z = block(own.hessians, pair)
            for k in range(own.clusters[pair, cluster], own.clusters[pair, cluster + 1]):
                if own.rows[k] <= i:
                    slot, both = find_block(pattern, i, own.rows[k]), weight * own.weights[k]
                    add_block(blocks, slot, (scale(both, x), scale(both, y), scale(both, z)))


@helper
def _merge(rows: Array, weights: Array, first: int, middle: int, last: int) -> int:
    """Joins two runs of entries into one in which no row repeats, and returns its end."""
    end = middle
    for b in range(middle, last):
        a = first
        while a < end and rows[a] != rows[b]:
            a += 1
        if a < end:
            weights[a] += weights[b]
        else:
            rows[end], weights[end] = rows[b], weights[b]
            end += 1
    return end


@shared
def multiply_links(chunk: Chunk, own: CrossBlocks, x: Array, forces: Array) -> float:
    """Finds the force on each cluster, and returns `x` times those. Both have rows of four."""
    curvature = spread(0.0)
    for link in range(chunk.first, chunk.last):
        pair, whole, count = own.links[link], spread(0.0), 0
        starts, hessian = own.clusters[pair], rows_of(own.hessians, pair)
        while count < _HELD and starts[count + 1] > starts[count]:
            part = spread(0.0)
            for k in range(np.uint64(starts[count]), np.uint64(starts[count + 1])):
                move = load(x, 4 * np.int64(own.rows[k]))
                part = plus(part, times(spread(own.weights[k]), move))
            store(forces, 16 * link + 4 * count, part)
            whole, count = plus(whole, part), count + 1
        for place in range(16 * link, 16 * link + 4 * count, 4):
            part = load(forces, place)
            force = add_mix(spread(0.0), hessian, first_three(minus(whole, part)))
            store(forces, place, force)
            curvature = plus(curvature, times(part, force))
    return lane_sum(curvature)


@inlined
def cross_product(own: CrossBlocks, forces: Array, i: int) -> Quad:
    """What those forces add to a row."""
    total = spread(0.0)
    for place in range(np.uint64(own.firsts[2 * i]), np.uint64(own.firsts[2 * i + 1])):
        group = np.int64(own.groups[place])
        force = load(forces, 2 * (group & ~7) + 4 * (group & 7))
        total = plus(total, times(spread(own.shares[place]), force))
    return total
