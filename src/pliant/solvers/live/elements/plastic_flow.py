"""The plastic flow of a cell's tets, at the start of each substep."""

from typing import NamedTuple

from pliant.compute.algebra import IDENTITY, Mat3, Scalar, Vec3
from pliant.compute.ports import Columns
from pliant.geometry import lattice
from pliant.materials.elastoplastic import flow

DENT_FIELDS = 9 * len(lattice.TETS)
_LEAST_KEPT = 0.4  # A little under the share at which a tet of any stiffness would ring.


class Dents(NamedTuple):
    fields: Columns
    limit: Scalar  # Of the distortion.

    def flowed(self, tet: int, b: list[Vec3], F: Mat3) -> tuple[list[Vec3], Mat3, Scalar]:
        """From a tet's modelled shape gradients and its whole deformation, the elastic ones.

        Last comes the share of its stress that it may keep. A tet that has flowed thin is stiffer
        than the substep allows for, and would ring if it kept all.
        """
        A = IDENTITY + Mat3.of(self.fields[9 * tet : 9 * tet + 9])
        A = A @ flow(F @ A, self.limit)
        A = (1 + (1 - A.det()) * (1 / 3)) * A  # Or float32's rounding would add up to a swelling.
        self.fields[9 * tet : 9 * tet + 9] = (A - IDENTITY).entries()
        keeping = _LEAST_KEPT + (1 - _LEAST_KEPT) * 3 / A.dot(A)
        return [A.T.apply(gradient) for gradient in b], F @ A, keeping
