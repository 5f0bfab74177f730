"""The order in which a cage's cells are swept.

A cell's colour is the parity of its place along each axis, and cells of one colour share no node.
Sweeping colour by colour would pull every node through the cache eight times. But layers across
the longest axis that have the same parity share no node either, so a batch of such layers runs its
four colours back to back, with the same result. Threads then meet twice a sweep, not eight times.
"""

import numpy as np

from pliant.arrays import Array
from pliant.compute.host import FLOAT32_LANES as LANES

_BATCH = 24 * LANES  # Cells. Smaller batches balance threads better but waste lanes on padding.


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
    order = np.lexsort((places[:, 2], places[:, 1], layer, run))
    counts = np.bincount(run, minlength=4 * halves[-1])
    repeats = np.ones(len(order), np.int64)
    repeats[np.cumsum(counts)[counts > 0] - 1] += -counts[counts > 0] % LANES
    starts = np.concatenate([[0], np.cumsum(-(-counts // LANES))])
    return np.repeat(order, repeats), starts[::4].astype(np.int64), np.array(halves, np.int64)
