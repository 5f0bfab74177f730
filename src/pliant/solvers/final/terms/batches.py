"""Cuts elements into batches, coloured so that threads can sum those of one colour at once."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Int32, arange
from pliant.compute.host import FLOAT64_LANES as LANES
from pliant.compute.jit import kernel

_FEWEST_TO_CUT = 1024
_BATCHES, _SIZES = 128, (192, 1024)  # About so many, of between so many elements.
_MASKED = 62  # A batch that finds none of these colours free gets one of its own.


class Batches(NamedTuple):
    spans: Array  # Each one's first run of lanes and its end.
    colours: Array  # Where each colour's batches start. They share no node.


def build_batches(nodes: Int32) -> Batches:
    """From the elements' nodes, in lanes."""
    count = LANES * len(nodes)
    size = np.clip(count // _BATCHES, *_SIZES) if count >= _FEWEST_TO_CUT else _FEWEST_TO_CUT
    bounds = np.append(arange(len(nodes))[:: size // LANES], len(nodes))
    spans, colours = np.column_stack([bounds[:-1], bounds[1:]]), np.empty(len(bounds) - 1, np.int64)
    _colour(nodes, spans, np.zeros(nodes.max(initial=0) + 1, np.int64), colours)
    order = np.argsort(colours, kind="stable")
    return Batches(spans[order], np.append(np.unique(colours[order], True)[1], len(order)))


@kernel
def _colour(nodes: Int32, spans: Array, masks: Array, colours: Array) -> None:
    for batch in range(len(spans)):
        own, taken, colour = nodes[spans[batch, 0] : spans[batch, 1]], 0, 0
        for node in own.flat:
            taken |= masks[node]
        while colour < _MASKED and taken >> colour & 1:
            colour += 1
        for node in own.flat:
            masks[node] |= 1 << colour
        colours[batch] = colour if colour < _MASKED else _MASKED + batch
