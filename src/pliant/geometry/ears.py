"""Cuts one polygon, convex or not, into triangles."""

import numpy as np

from pliant.arrays import Array


def clip_ears(points: Array, normal: Array) -> list[list[int]]:
    axis = int(abs(normal).argmax())
    flat = points[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * points[:, (axis + 2) % 3]
    left, ears, misses = list(range(len(points))), [], 0
    while len(left) > 3:
        a, b, c = flat[left[:3]]
        others = flat[left[3:]]
        sides = [(np.conj(q - p) * (others - p)).imag for p, q in ((a, b), (b, c), (c, a))]
        blocked = (
            (np.min(sides, axis=0) >= 0) & (others != a) & (others != b) & (others != c)
        ).any()
        # A polygon that crosses itself may have no ear; any cut then keeps its boundary.
        if ((np.conj(b - a) * (c - a)).imag >= 0 and not blocked) or misses >= len(left):
            ears.append(left[:3])
            del left[1]
            misses = 0 if misses < len(left) else misses
        else:
            left.append(left.pop(0))
            misses += 1
    return [*ears, left]
