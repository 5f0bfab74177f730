"""A groom as bare points. Blender's tests use it before the library can be imported."""

import numpy as np


def wig(count=200, length=0.15, points=12, seed=0):
    """Hairs that grow out of the top of a head of radius 0.1, and curve down its sides."""
    ways = np.random.default_rng(seed).normal(size=(count, 3))
    ways[:, 2] = abs(ways[:, 2]) + 0.4
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    shares = np.linspace(0, 1, points)[:, None]
    strands = ways[:, None] * (0.1 + 0.7 * length * shares)
    return strands + (0, 0, -0.5) * (length * shares**2) * (1 - ways[:, None, 2:])
