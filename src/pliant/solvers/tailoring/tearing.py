"""Where a cloth tears on a frame."""

import numpy as np

from pliant.arrays import Array
from pliant.geometry import stretch
from pliant.geometry.cracks import cracks
from pliant.geometry.topology import sides
from pliant.solvers.tailoring.topology import Cloth


class Tearing:
    """A node that is held never splits, so cloth tears beside its pins."""

    def __init__(self, cloth: Cloth) -> None:
        body, base = cloth.body, cloth.base
        self._inverses = stretch.pattern_inverses(base.rest_shape.triangles)
        self._shrinks = body.rest_shape.face_shrinks
        tough = base.embedding.heaviest()[body.body.tough_edges.astype(np.int64)].astype(np.int64)
        keys = (np.sort(each) @ (len(base.positions), 1) for each in (sides(base.faces), tough))
        self._is_tough = np.isin(*keys).reshape(-1, 3)

    def cuts(self, cloth: Cloth, x: Array, shrink: float) -> Array:
        """The sides that part, in the form of `Topology.is_cut`."""
        faces, own = cloth.form.faces, cloth.faces
        gradients = stretch.gradients(x, faces, self._inverses[own])
        gradients /= (1 - shrink * self._shrinks[own])[:, None, None]
        is_held = (cloth.pins[cloth.sewn_nodes] == 1)[sides(faces)].any(axis=1)
        is_tough = self._is_tough[own].ravel() | is_held
        cuts = np.zeros_like(self._is_tough)
        cuts[own] = cracks(x, faces, gradients, is_tough, cloth.body.body.fail_stretch).reshape(
            -1, 3
        )
        return cuts
