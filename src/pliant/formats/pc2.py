"""PC2 point caches, which Blender's Mesh Cache modifier plays."""

import struct
from pathlib import Path

import numpy as np

from pliant.arrays import Array

# Signature, version, points, first frame, frames a sample, samples. Float32 triples follow.
_HEADER = struct.Struct("<12siiffi")


def header(points: int, samples: int, first_frame: float = 0.0) -> bytes:
    return _HEADER.pack(b"POINTCACHE2\0", 1, points, first_frame, 1.0, samples)


def file_size(points: int, samples: int) -> int:
    return _HEADER.size + 12 * points * samples


def sample_bytes(positions: Array) -> bytes:
    return positions.astype("<f4").tobytes()


def read_samples(path: Path, points: int, first: int, count: int) -> Array:
    stored = np.fromfile(path, "<f4", 3 * points * count, offset=file_size(points, first))
    return stored.reshape(count, points, 3)


def read_sample(path: Path, points: int, sample: int) -> Array:
    return read_samples(path, points, sample, 1)[0]
