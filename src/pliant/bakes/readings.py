"""How a bake stores each frame's read-outs: as tables, after their length and their counts."""

import struct
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from pliant.arrays import Array
from pliant.formats import retrying
from pliant.model import read_outs
from pliant.model.readings import JOINT_FIELDS

NAME, VERSION = "readings.bin", 1
_LENGTH = struct.Struct("<Q")
_COUNTS = 5
_LEVELS = 2**16 - 1  # Of a stress, whose root is stored as a share of the frame's greatest.
_BY_BODY = (read_outs.FORCES, read_outs.TRANSFORMS, read_outs.VELOCITIES, read_outs.ENERGIES)


def _layout(
    bodies: int, joints: int, contacts: int, stressed: int, nodes: int
) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("length", "<u8"),
            ("counts", "<u4", (_COUNTS,)),
            ("bodies", "<f8", (bodies, 24)),
            ("joints", "<f8", (joints, JOINT_FIELDS)),
            ("origin", "<f8", (3,)),
            ("pairs", "<i4", (contacts, 2)),
            ("contacts", "<f4", (contacts, 9)),
            ("stressed", "<f8", (stressed, 3)),
            ("stress", "<u2", (nodes,)),
        ]
    )


def encoded(table: Callable[[str], Array], stressed: Sequence[int], joints: int) -> bytes:
    """`stressed` are the bodies that have a stress. Only the first so many joints are stored."""
    bodies = np.hstack([table(name).reshape(len(table(name)), -1) for name in _BY_BODY])
    pairs, points, normals, forces = map(table, read_outs.CONTACTS)
    stresses = [table(read_outs.stress_table(index)) for index in stressed]
    peaks, sizes = [each.max() for each in stresses], [*map(len, stresses)]
    roots = [np.sqrt(each / (peak or 1)) for each, peak in zip(stresses, peaks, strict=True)]
    counts = len(bodies), joints, len(pairs), len(stressed), sum(sizes)
    own = np.zeros((), _layout(*counts))
    own["length"], own["counts"], own["bodies"] = own.nbytes - _LENGTH.size, counts, bodies
    if joints:
        own["joints"] = table(read_outs.JOINTS)[:joints]
    own["origin"], own["pairs"] = points[:1].sum(axis=0), pairs
    own["contacts"] = np.hstack([points - own["origin"], normals, forces])
    own["stressed"] = np.column_stack([stressed, sizes, peaks])
    own["stress"] = np.rint(_LEVELS * np.concatenate([[], *roots]))
    return own.tobytes()


def decoded(record: bytes) -> Mapping[str, Array]:
    counts = np.frombuffer(record, "<u4", _COUNTS, _LENGTH.size)
    own = np.frombuffer(bytearray(record), _layout(*counts.tolist())).reshape(())
    forces, transforms, velocities, energies = np.split(own["bodies"].copy(), [3, 15, 21], axis=1)
    by_body = forces, transforms.reshape(-1, 3, 4), velocities.reshape(-1, 2, 3), energies
    points, normals, pushes = np.split(own["contacts"].astype(np.float64), 3, axis=1)
    contacts = own["pairs"].astype(np.int64), points + own["origin"], normals, pushes
    tables = dict(zip((*_BY_BODY, *read_outs.CONTACTS), (*by_body, *contacts), strict=True))
    first = 0
    for index, count, peak in own["stressed"].tolist():
        levels = own["stress"][first : (first := first + int(count))]
        tables[read_outs.stress_table(int(index))] = peak * (levels / _LEVELS) ** 2
    return tables | {read_outs.JOINTS: own["joints"].copy()}


def starts_in(path: Path) -> list[int]:
    """Where each frame's record starts, and then where the last that is whole ends."""
    starts, size = [0], path.stat().st_size
    with retrying.opened(path, "rb") as file:
        while len(head := file.read(_LENGTH.size)) == _LENGTH.size:
            if (end := starts[-1] + _LENGTH.size + _LENGTH.unpack(head)[0]) > size:
                break
            starts.append(file.seek(end))
    return starts


def record_at(path: Path, starts: Sequence[int], sample: int) -> bytes:
    with retrying.opened(path, "rb") as file:
        file.seek(starts[sample])
        return bytes(file.read(starts[sample + 1] - starts[sample]))
