"""Tables of painted weights that are keyed."""

import numpy as np

from pliant.arrays import Array
from pliant.scene.keys import Keys


def rows_of(weights: Array | Keys) -> Array:
    """The table, or that of its first key."""
    return np.asarray(weights.keys[0][1] if isinstance(weights, Keys) else weights)


def aligned(keys: Keys) -> Keys:
    """With a row in every table for each vertex that any lists, so that they can be blended."""
    vertices, tables = np.unique(np.concatenate([table[:, 0] for _, table in keys.keys])), []
    for frame, table in keys.keys:
        weights = np.zeros(len(vertices))
        np.maximum.at(weights, np.searchsorted(vertices, table[:, 0]), table[:, 1])
        tables.append((frame, np.column_stack([vertices, weights])))
    return Keys(tables)
