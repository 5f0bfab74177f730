"""The lattice cell: a unit cube cut into five tetrahedra.

Corner `c` of a cell lies at the bits of `c`: (c >> 2, c >> 1 & 1, c & 1). For neighbouring faces
to match, every other cell lists its corners turned a quarter about Z. Each cell is then the same
five tets in a frame of its own, and one set of shape gradients serves the whole lattice.
"""

import numpy as np

CORNERS = np.indices((2, 2, 2), np.int64).reshape(3, 8).T
TURNED_CORNERS = np.stack([1 - CORNERS[:, 1], CORNERS[:, 0], CORNERS[:, 2]], axis=1)

# Positively oriented. The four corner tets come first, the central one last.
TETS = np.array([[1, 0, 3, 5], [2, 0, 6, 3], [4, 0, 5, 6], [7, 3, 6, 5], [0, 3, 5, 6]], np.int64)

# BARYCENTRIC[t] @ (x, y, z, 1) gives the weights of tet t's corners. Its entries are halves.
_homogeneous = np.concatenate([CORNERS[TETS], np.ones((5, 4, 1))], axis=2)
BARYCENTRIC = np.round(2 * np.linalg.inv(_homogeneous.swapaxes(1, 2))) / 2
GRADIENTS = BARYCENTRIC[:, :, :3]
VOLUMES = np.array([1, 1, 1, 1, 2]) / 6

# A point this close to a lattice plane, in cells, counts as on it. It covers float32 input.
SNAP = 1e-4
