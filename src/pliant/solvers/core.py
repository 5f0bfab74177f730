"""What Live and Final answer alike, as the solvers that no other stands behind."""

from typing import Any

from pliant.arrays import Array, arange
from pliant.model.model import Model


class Innermost:
    model: Model

    @property
    def core(self) -> Any:
        return self

    @property
    def shown_bodies(self) -> Array:
        return arange(len(self.model.bodies))

    def by_shown_node(self, index: int, values: Array) -> Array:
        return values
