"""The order in which elements are swept.

A cell's colour is the parity of its place along each axis, and cells of one colour share no node.
Sweeping colour by colour would pull every node through the cache eight times. But layers across
the longest axis that have the same parity share no node either, so a batch of such layers runs its
four colours back to back, with the same result. Threads then meet twice a sweep, not eight times.
Copies of one cell may share nodes, so they keep to one batch and are never put in one block.

Cloth and rods are cut into slabs to the same end, and each slab is packed into blocks of elements
that share no node.
"""

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import kernel
from pliant.geometry.cage import repeats

_BATCH = 24 * LANES  # Cells. Smaller batches balance threads better but waste lanes on padding.
_SLAB = 16 * LANES  # Nodes.


def schedule(places: Array) -> tuple[Array, Array, Array]:
    """The cell of each lane, the first block of each batch, and the first batch of each half.

    The last two end with their totals. A colour's last block is padded with its last cell.
    """
    layer = places[:, 0]
    sizes = np.bincount(layer, minlength=2)
    batch_of_layer, halves = np.zeros(len(sizes), np.int64), [0]
    for parity in range(2):
        before = np.cumsum(sizes[parity::2]) - sizes[parity::2]
        distinct, batch = np.unique(before // _BATCH, return_inverse=True)
        batch_of_layer[parity::2] = halves[-1] + batch
        halves.append(halves[-1] + len(distinct))

    run = 4 * batch_of_layer[layer] + places[:, 1:] % 2 @ [2, 1]
    rank = repeats(places)
    ranks = int(rank.max()) + 1
    order = np.lexsort((places[:, 2], places[:, 1], layer, rank, run))
    if ranks > 1:  # Where two copies would meet in a block, each rank is a colour of its own.
        block = (np.argsort(order) - np.searchsorted(run[order], run)) // LANES
        run = ranks * run + rank * np.isin(run, run[(rank > 0) & (block == np.roll(block, 1))])
    counts = np.bincount(run, minlength=4 * ranks * halves[-1])
    uses = np.ones(len(order), np.int64)
    uses[np.cumsum(counts)[counts > 0] - 1] += -counts[counts > 0] % LANES
    starts = np.concatenate([[0], np.cumsum(-(-counts // LANES))])
    return np.repeat(order, uses), starts[:: 4 * ranks].astype(np.int64), np.array(halves, np.int64)


def slab_starts(elements: list[Array], count: int) -> Array:
    """Cuts `count` nodes into runs, such that no element has nodes in runs two apart."""
    reach = arange(count)
    for nodes in elements:
        np.maximum.at(reach, nodes.min(axis=1), nodes.max(axis=1))
    reach, starts = np.maximum.accumulate(reach), [0, _SLAB]
    while starts[-1] < count:
        starts.append(max(starts[-1] + _SLAB, int(reach[starts[-1] - 1]) + 1))
    return np.array(starts[:-1], np.int64)


def pack_slabs(nodes: Array, starts: Array) -> tuple[Array, Array]:
    """The element of each lane, or -1 for an idle one, and the first block of each batch.

    The even slabs come first. The batches end with their total.
    """
    slab = np.searchsorted(starts, nodes.min(axis=1), "right") - 1
    batch = slab // 2 + slab % 2 * -(-len(starts) // 2)
    # Swept from end to end, a slab would amplify the waves that travel with the sweep.
    order = np.lexsort((np.random.RandomState(0).permutation(len(nodes)), batch))
    bounds = np.searchsorted(batch[order], arange(len(starts) + 1))
    lane_of, blocks = np.full(len(nodes), -1, np.int64), np.zeros(len(bounds), np.int64)
    _pack(
        nodes[order].astype(np.int64),
        bounds,
        np.full(nodes.max() + 1, -1, np.int64),
        lane_of,
        blocks,
    )
    lanes = np.full(blocks[-1] * LANES, -1, np.int64)
    lanes[lane_of] = order
    return lanes, blocks


@kernel
def _pack(nodes: Array, bounds: Array, used: Array, lane_of: Array, blocks: Array) -> None:
    block = 0
    for batch in range(len(bounds) - 1):
        first = bounds[batch]
        while first < bounds[batch + 1]:
            filled = 0
            for element in range(first, bounds[batch + 1]):
                free = lane_of[element] < 0
                for corner in range(nodes.shape[1] if free else 0):
                    free &= used[nodes[element, corner]] != block
                if free:
                    for corner in range(nodes.shape[1]):
                        used[nodes[element, corner]] = block
                    lane_of[element] = block * LANES + filled
                    filled += 1
                    if filled == LANES:
                        break
            while first < bounds[batch + 1] and lane_of[first] >= 0:
                first += 1
            block += 1
        blocks[batch + 1] = block
