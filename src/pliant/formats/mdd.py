"""MDD point caches: big-endian counts, each sample's time, then float32 triples."""

import struct

from pliant.arrays import Array, arange


def header(points: int, samples: int, fps: float) -> bytes:
    return struct.pack(">ii", samples, points) + (arange(samples) / fps).astype(">f4").tobytes()


def sample_bytes(positions: Array) -> bytes:
    return positions.astype(">f4").tobytes()
