"""Where a cloth tears on a frame."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.geometry import stretch
from pliant.geometry.components import components
from pliant.geometry.cracks import cracks
from pliant.geometry.embedding import Embedding
from pliant.geometry.topology import sides
from pliant.solvers.tailoring.topology import Cloth

_CALMING = 80.0  # A rate of damping, for each frame.


class Tearing:
    """A node that is held never splits, so cloth tears beside its pins."""

    def __init__(self, cloth: Cloth, shown: int) -> None:
        self.frames = np.full(shown, np.inf)  # By shown vertex, when a tear reached it.
        self.severed = np.array(np.inf)  # The last frame on which a piece came off.
        body, base = cloth.body, cloth.base
        self._inverses: tuple[Cloth | None, Array] = None, np.zeros(0)
        self._shrinks = body.rest_shape.face_shrinks
        tough = base.embedding.heaviest()[body.body.tough_edges.astype(np.int64)].astype(np.int64)
        own, given = (
            np.sort(each) @ (len(base.positions), 1) for each in (sides(base.faces), tough)
        )
        self._is_tough = np.isin(own, given).reshape(-1, 3)

    def calmed(self, values: Mapping[str, Any], frame: int, fps: float) -> Mapping[str, Any]:
        """The inputs by which to step on from a frame.

        A piece that has just come off recoils in milliseconds, and would wad itself up.
        """
        is_due = frame == self.severed
        return {**values, "damping": values["damping"] + _CALMING * fps} if is_due else values

    def note(self, earlier: Cloth, cloth: Cloth, before: Embedding, frame: int) -> None:
        """After a change of topology. `before` carried the shown vertices until then."""
        is_split = np.bincount(cloth.olds_in(earlier), minlength=len(earlier.places)) > 1
        self.frames = np.minimum(self.frames, np.where(is_split[before.heaviest()], frame, np.inf))
        old, new = (components(c.form.faces, len(c.places)).max() for c in (earlier, cloth))
        self.severed = np.array(frame) if new > old else self.severed

    def memory(self) -> dict[str, Array]:
        return {"frames": self.frames.copy(), "severed": self.severed}

    def recall(self, memory: Mapping[str, Array]) -> None:
        fits = np.shape(memory.get("frames", 0)) == self.frames.shape
        self.frames = memory["frames"].copy() if fits else np.full_like(self.frames, np.inf)
        self.severed = memory.get("severed", np.array(np.inf))

    def cuts(self, cloth: Cloth, x: Array, shrink: float) -> Array:
        """The sides that part, in the form of `Topology.is_cut`."""
        faces, own = cloth.form.faces, cloth.faces
        if self._inverses[0] is not cloth:
            self._inverses = cloth, stretch.pattern_inverses(cloth.form.rest_shape.triangles)
        gradients = stretch.gradients(x, faces, self._inverses[1])
        gradients /= (1 - shrink * self._shrinks[own])[:, None, None]
        is_held = (cloth.pins[cloth.sewn_nodes] == 1)[sides(faces)].any(axis=1)
        is_tough = self._is_tough[own].ravel() | is_held
        cuts = np.zeros_like(self._is_tough)
        cuts[own] = cracks(x, faces, gradients, is_tough, cloth.body.body.fail_stretch).reshape(
            -1, 3
        )
        return cuts
