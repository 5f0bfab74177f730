"""Finds where and when a body's vertices move fastest and accelerate hardest."""

from pathlib import Path
from typing import Any

import numpy as np

from pliant.arrays import Array, Int32
from pliant.compute.jit import kernel
from pliant.formats import pc2
from pliant.geometry.embedding import Embedding

_NODES_AT_ONCE = 20_000


def motion_peaks(
    path: Path, nodes: int, frames: range, fps: float, embedding: Embedding
) -> dict[str, Any]:
    """From differences between the samples of a PC2 file, which has one for each of `frames`.

    A speed belongs to the frame that it arrives at, and an acceleration to the last of its three.
    """
    peaks: dict[str, Any] = {}
    batch = max(4, _NODES_AT_ONCE // nodes)
    for first in range(0, len(frames) - 1, batch):
        changes = pc2.read_samples(path, nodes, first, min(batch + 2, len(frames) - first))
        for order, quantity in enumerate(("speed", "acceleration"), 1):
            changes = np.diff(np.asarray(changes, np.float64), axis=0)
            square, sample, vertex = _longest(embedding.nodes, embedding.weights, changes)
            value = float(np.sqrt(square)) * fps**order
            if value > peaks.get(quantity, {"value": 0})["value"]:
                frame = frames[first + sample + order]
                peaks[quantity] = {"value": value, "frame": frame, "vertex": vertex}
    return peaks


@kernel
def _longest(carriers: Int32, weights: Array, changes: Array) -> tuple[float, int, int]:
    """The greatest squared length of a change at any vertex, with its sample and vertex."""
    most, when, where = 0.0, 0, 0
    for sample in range(len(changes)):
        for vertex in range(len(carriers)):
            x = y = z = 0.0
            for corner in range(carriers.shape[1]):
                node, weight = carriers[vertex, corner], weights[vertex, corner]
                x += weight * changes[sample, node, 0]
                y += weight * changes[sample, node, 1]
                z += weight * changes[sample, node, 2]
            square = x * x + y * y + z * z
            if square > most:
                most, when, where = square, sample, vertex
    return most, when, where
