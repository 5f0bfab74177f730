"""What shaders call in place of the helpers that are written in the CPU's own instructions."""

from typing import Any

from pliant.arrays import Array
from pliant.compute.gpu.primitives import load_vector, store_vector, wide, words
from pliant.contact import candidates
from pliant.contact.broad_phase import swept_aabb
from pliant.contact.candidates import BITS
from pliant.geometry import vectors

_SPILL = 32 - BITS  # The bits of a key's first part that lie in its low word.


def _may_meet(first: Array, a: int, second: Array, b: int) -> bool:
    one, other, apart = first[a], second[b], False
    for axis in range(3):
        apart |= (one[axis] > other[6 + axis]) & (one[3 + axis] > other[9 + axis])
        apart |= (other[axis] > one[6 + axis]) & (other[3 + axis] > one[9 + axis])
    return not apart


def _join(into: Array, place: int, first: Array, a: int, second: Array, b: int) -> None:
    box, one, other = into[place], first[a], second[b]
    for time in range(2):
        for k in range(3 * time, 3 * time + 3):
            box[k], box[6 + k] = min(one[k], other[k]), max(one[6 + k], other[6 + k])


def _pair_key(kind: int, first: int, second: int) -> Any:
    return wide(first << BITS | second, kind << BITS - _SPILL | first >> _SPILL)


def _pair_kind(key: Any) -> int:
    return words(key)[1] >> BITS - _SPILL


def _pair_parts(key: Any) -> tuple[int, int]:
    (low, high), mask = words(key), (1 << BITS) - 1
    return high << _SPILL & mask | low >> BITS & (1 << _SPILL) - 1, low & mask


INTRINSICS = {
    vectors.row: load_vector,
    vectors.put: store_vector,
    swept_aabb.may_meet: _may_meet,
    swept_aabb.join: _join,
    candidates.pair_key: _pair_key,
    candidates.pair_kind: _pair_kind,
    candidates.pair_parts: _pair_parts,
}
