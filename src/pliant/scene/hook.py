"""Pins that move."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError, about
from pliant.scene.keys import Keys
from pliant.scene.settings import Effect, check_settings, setting
from pliant.scene.values import Indices, Vector


@dataclass(frozen=True, eq=False, kw_only=True)
class Hook:
    """Carries some of a soft body's vertices, by how far it has moved since the start frame."""

    # fmt: off
    pins: Array = setting((), Indices(), "", Effect.RESTART, "The vertices that it carries")
    location: Any = setting(
        (0.0, 0.0, 0.0), Vector(1e9), "m", Effect.RESTART, "A shift, in world space", moves=True)
    rotation: Any = setting(
        (0.0, 0.0, 0.0), Vector(1e9), "degrees", Effect.RESTART,
        "XYZ Euler angles about the middle of its vertices", moves=True)
    # fmt: on

    def __post_init__(self) -> None:
        with about("hook"):
            check_settings(self)
            if not len(self.pins):
                raise InputError("pins is empty. List the vertices that it should carry.")

    def turns(self, edges: Array) -> bool:
        """Whether its rotation is keyed, and it holds both ends of one of these."""
        return isinstance(self.rotation, Keys) and bool(np.isin(edges, self.pins).all(axis=1).any())
