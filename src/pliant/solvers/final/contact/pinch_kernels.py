"""Finds the vertices that are squeezed from both sides; see `pinches`."""

from pliant.arrays import Array
from pliant.compute.jit import inlined, kernel
from pliant.solvers.final.contact.linearisation import Planes

_OPPOSED = 0.6  # A vertex is squeezed if its contact forces add up to less than this share of them.
_ON_PINS = 0.5  # So is a pair that has this share of its push on pins.


@inlined
def _is_squeezed(sums: Array, is_thin: Array, v: int) -> bool:
    net = sums[v, 0] ** 2 + sums[v, 1] ** 2 + sums[v, 2] ** 2
    return bool(is_thin[v] & (net < (_OPPOSED * sums[v, 3]) ** 2))


@kernel
def find_pinches(
    planes: Planes,
    push: Array,
    pushing: Array,
    is_thin: Array,
    is_pinned: Array,
    is_bulky: Array,
    layers: int,
    sums: Array,
    pinching: Array,
    loaded: Array,
) -> None:
    """Marks the vertices of the pairs that pinch, and carries `loaded` on through some layers.

    `sums` is scratch by vertex, and starts as zeros.
    """
    corners, weights = planes.corners, planes.weights
    for pair in pushing:
        for corner in range(4):
            v, share = corners[pair, corner], push[pair] * weights[pair, corner]
            for axis in range(3):
                sums[v, axis] += share * planes.normal[pair, axis]
            sums[v, 3] += abs(share)
    for pair in pushing:
        pinches, on_pins = False, 0.0
        for corner in range(4):
            v, weight = corners[pair, corner], weights[pair, corner]
            pinches |= (weight != 0) & _is_squeezed(sums, is_thin, v)
            on_pins += is_pinned[v] * abs(weight)
        for corner in range(4 * (pinches or on_pins > _ON_PINS)):
            pinching[corners[pair, corner]] = True
    for _ in range(layers):
        before = loaded.copy()
        for pair in pushing:
            carries = False
            for corner in range(4):
                v = corners[pair, corner]
                is_firm = is_bulky[v] | _is_squeezed(sums, is_thin, v)
                carries |= before[v] & is_firm & (weights[pair, corner] != 0)
            for corner in range(4 * carries):
                loaded[corners[pair, corner]] = True
