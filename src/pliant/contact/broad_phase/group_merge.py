"""Lets the broad phase pass over bodies that overlap but never touch, such as a robot's links."""

import numpy as np

from pliant.arrays import Array
from pliant.contact.collision_mesh import Surface


def merged_alike(surface: Surface, enabled: Array) -> Surface:
    """For building a tree: bodies that may touch just the same ones count as the first of them."""
    _, firsts, alike = np.unique(enabled[:-1, :-1], axis=0, return_index=True, return_inverse=True)
    return surface._replace(body=firsts[alike.ravel()][surface.body])
