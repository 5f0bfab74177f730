"""One frame's read-outs by name, from the tables that a simulation works out or a bake stores."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.model.readings import Contacts, Energy, JointLabel, JointStates, Touching, Velocity
from pliant.scene.settings import suggestion

if TYPE_CHECKING:
    from pliant.geometry.embedding import Embedding

# Tables by body. One that is no rigid body or collider has a transform of zeros.
FORCES, TRANSFORMS, VELOCITIES, ENERGIES = "forces", "transforms", "velocities", "energies"
JOINTS = "joints"
CONTACTS = tuple(f"contacts/{name}" for name in Touching._fields)


def stress_table(body: int) -> str:
    """By node."""
    return f"stress/{body}"


class ReadOuts:
    def __init__(
        self, table: Callable[[str], Array], names: Sequence[str], joints: Sequence[JointLabel]
    ) -> None:
        self._table, self._names, self._joints = table, names, joints

    def place(self, name: str) -> int:
        if name not in self._names:
            raise InputError(f'there is no body "{name}". {suggestion(str(name), self._names)}')
        return self._names.index(name)

    def contact_force(self, name: str) -> Array:
        return self._table(FORCES)[self.place(name)].copy()

    def touching(self, name: str | None) -> Touching:
        whole = Touching(*map(self._table, CONTACTS))
        return whole if name is None else whole.of(self.place(name))

    def contacts(self, name: str | None) -> Contacts:
        return self.touching(name).named(self._names)

    def transform(self, name: str) -> Array:
        if not (matrix := self._table(TRANSFORMS)[self.place(name)]).any():
            raise InputError(
                f'body "{name}" changes its shape, so it has no transform. Read its positions.',
                body=name,
            )
        return np.vstack([matrix, (0, 0, 0, 1)])

    def velocity(self, name: str) -> Velocity:
        return Velocity(*self._table(VELOCITIES)[self.place(name)].copy())

    def energy(self, name: str | None) -> Energy:
        own = self._table(ENERGIES)
        return Energy(*(own.sum(axis=0) if name is None else own[self.place(name)]).tolist())

    def joints(self, owner: str) -> JointStates:
        return JointStates(self._joints, self._table(JOINTS), owner)

    def stress(self, name: str, carriers: Embedding) -> Array:
        if not len(by_node := self._table(stress_table(self.place(name)))):
            raise InputError(
                f'body "{name}" has no stress. Only a solid, a cloth or a rod that is no hair has.',
                body=name,
            )
        return np.maximum((carriers.weights * by_node[carriers.nodes]).sum(axis=1), 0.0)
