from itertools import pairwise

import numpy as np
import pytest

from pliant.compute.host import FLOAT32_LANES
from pliant.geometry import shapes
from pliant.geometry.cage import build_cage
from pliant.solvers.live.schedule import schedule


@pytest.mark.parametrize("cell", [3, 0.5, 0.09])
def test_cells_that_run_together_share_no_node(cell):
    cage = build_cage(*shapes.torus(), cell)
    order, batches, halves = schedule(cage.places)
    blocks = [np.unique(block) for block in order.reshape(-1, FLOAT32_LANES)]
    assert sorted(np.concatenate(blocks)) == list(range(len(cage.cells)))
    assert all(len(np.unique(cage.cells[block])) == 8 * len(block) for block in blocks)
    for first, last in pairwise(halves):
        spans = pairwise(batches[first : last + 1])
        owned = [np.unique(cage.cells[np.concatenate(blocks[a:b])]) for a, b in spans if b > a]
        assert np.bincount(np.concatenate([[0], *(1 + nodes for nodes in owned)])).max() == 1
