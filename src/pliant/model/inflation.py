"""The gas that a cloth holds."""

from collections.abc import Mapping
from typing import Any

from pliant.geometry.chambers import Chambers
from pliant.materials.gas import Gas
from pliant.model.model import BodyModel


class Inflation:
    def __init__(self, body: BodyModel) -> None:
        self._sealed, x = body.body.sealed, body.discrete.positions
        self.chambers = Chambers.of(x, body.discrete.faces)
        table = body.body.pressure_weights
        self.shares = body.painted(table) if len(table) else None  # By node, of the pressure.
        self._volumes = self.chambers.volumes(x)

    def gas(self, values: Mapping[str, Any]) -> Gas:
        """From the body's inputs for a frame."""
        return Gas.of(values["pressure"], self._sealed, self._volumes, self.chambers.capacities)
