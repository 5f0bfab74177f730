"""Keys that need more than the 32 bits of NumPy 1's default integer on Windows."""

import numpy as np

from pliant.geometry import cage, shapes
from pliant.solvers.final.linear.sparsity import build_pattern


def test_the_pattern_of_a_chain_of_50_000_nodes_joins_only_neighbours():
    count = 50_000
    pattern = build_pattern([shapes.chain(count).astype(np.int64)], np.ones(count, np.bool_))
    rows = np.repeat(np.arange(count), np.diff(pattern.starts))
    apart = abs(pattern.nodes[rows] - pattern.nodes[pattern.columns])
    assert np.bincount(apart).tolist() == [count, count - 1]


def test_two_nodes_in_one_place_are_told_apart():
    places = np.zeros((2, 3))
    assert cage._between(places[:0], places, cage.repeats(places)).tolist() == [0, 1]
