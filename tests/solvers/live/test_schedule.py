from itertools import pairwise

import numpy as np
import pytest

from pliant import Mesh
from pliant.compute.host import FLOAT32_LANES
from pliant.geometry import shapes
from pliant.geometry.cage import build_cage
from pliant.geometry.topology import wings
from pliant.solvers.live.colouring import pack_slabs, schedule, slab_starts
from tests.fingers import fork


@pytest.mark.parametrize("cell", [3, 0.5, 0.09, 0.021])
@pytest.mark.parametrize("forked", [False, True])
def test_cells_that_run_together_share_no_node(cell, forked):
    mesh = fork(0.004, fingers=5)
    mesh = mesh if forked else Mesh(*shapes.torus())
    cage = build_cage(mesh.vertices, mesh.triangles, cell if forked else max(cell, 0.09))
    order, batches, halves = schedule(cage.places)
    blocks = [np.unique(block) for block in order.reshape(-1, FLOAT32_LANES)]
    assert sorted(np.concatenate(blocks)) == list(range(len(cage.cells)))
    assert all(len(np.unique(cage.cells[block])) == 8 * len(block) for block in blocks)
    for first, last in pairwise(halves):
        spans = pairwise(batches[first : last + 1])
        owned = [np.unique(cage.cells[np.concatenate(blocks[a:b])]) for a, b in spans if b > a]
        assert np.bincount(np.concatenate([[0], *(1 + nodes for nodes in owned)])).max() == 1


def test_no_two_lanes_or_threads_share_a_node_of_a_cloth():
    faces = shapes.sheet((1, 1), (70, 40))[1]
    patches = np.column_stack([faces, wings(faces)])
    starts = slab_starts([faces, patches], faces.max() + 1)
    lanes, blocks = pack_slabs(patches, starts)
    assert len(starts) > 4 and sorted(lanes[lanes >= 0]) == list(range(len(faces)))

    def disjoint(groups):
        nodes = np.concatenate([np.unique(patches[group[group >= 0]]) for group in groups])
        return len(nodes) == len(set(nodes))

    assert all(disjoint(block[:, None]) for block in lanes.reshape(-1, FLOAT32_LANES))
    batches, even = np.split(lanes, blocks[1:-1] * FLOAT32_LANES), -(-len(starts) // 2)
    assert disjoint(batches[:even]) and disjoint(batches[even:])
