"""One body of a scene."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError, about
from pliant.scene.mesh import Mesh
from pliant.scene.settings import Effect, Setting, check_settings, setting
from pliant.scene.values import Choice, Indices, Integer, Number, Scale, Switch, Vector, Weights


class Kind(StrEnum):  # Blender saves an option by its place, so new options go last.
    SOLID = "solid"
    CLOTH = "cloth"
    ROD = "rod"
    RIGID = "rigid"
    COLLIDER = "collider"


class Meshing(StrEnum):
    CAGE = "cage"
    CONFORMING = "conforming"


KIND = Setting(Kind.SOLID, Choice(Kind), "", Effect.REMESH, "What the mesh is simulated as")

_MOVING = (Kind.SOLID, Kind.CLOTH, Kind.ROD, Kind.RIGID)
_SOFT = (Kind.SOLID, Kind.CLOTH, Kind.ROD)
_SOLID = (Kind.SOLID,)


@dataclass(frozen=True, eq=False, kw_only=True)
class Body:
    """A mesh, its place and its material, in SI units. Bad values raise `InputError` at once."""

    name: str
    kind: Kind
    mesh: Mesh

    # fmt: off
    scale: Any = setting(
        1.0, Scale(1e9), "", Effect.REMESH, "Applied first, then rotation, then location")
    rotation: Any = setting(
        (0.0, 0.0, 0.0), Vector(1e9), "degrees", Effect.RESTART, "XYZ Euler angles")
    location: Any = setting(
        (0.0, 0.0, 0.0), Vector(1e9), "m", Effect.RESTART, "Where the mesh's origin starts")
    velocity: Any = setting(
        (0.0, 0.0, 0.0), Vector(1e5), "m/s", Effect.RESTART,
        "Velocity on the start frame, in world space", _MOVING)

    young: Any = setting(
        5e4, Number(1e-3, 1e13), "Pa", Effect.NEXT_FRAME,
        "Young's modulus: jelly is about 1e4, flesh 1e5, rubber 1e6", _SOFT)
    poisson: Any = setting(
        0.45, Number(0, 0.499), "", Effect.NEXT_FRAME,
        "Poisson ratio: 0 squashes like cork, near 0.5 keeps its volume like rubber", _SOFT)
    density: float = setting(
        1000.0, Number(1e-3, 1e6), "kg/m³", Effect.RESTART,
        "Mass of a cubic metre: water is 1000", _MOVING)
    damping: Any = setting(
        1.0, Number(0, 1e6), "1/s", Effect.NEXT_FRAME,
        "How fast wobbling dies away. It never slows a fall or a spin", _SOFT)
    air_drag: Any = setting(
        0.0, Number(0, 1e6), "1/s", Effect.NEXT_FRAME, "How fast all motion dies away", _MOVING)

    friction: Any = setting(
        0.5, Number(0, 100), "", Effect.NEXT_FRAME,
        "Coulomb friction. A contact uses the geometric mean of its two surfaces' values")
    collision_offset: float = setting(
        0.0, Number(0, 1e3), "m", Effect.RESTART,
        "A gap that the surface keeps from what it touches")
    self_contact: bool | None = setting(
        None, Switch(), "", Effect.RESTART,
        "Whether the body collides with itself. Unset, it does, except for a solid in Live", _SOFT)

    pins: Array = setting(
        (), Indices(), "", Effect.RESTART, "Vertices that are held in place", _SOFT)
    pin_weights: Array = setting(
        (), Weights(), "", Effect.RESTART,
        "Painted pins. Where a vertex is listed twice, the higher weight wins", _SOFT)
    pin_threshold: float = setting(
        0.5, Number(1e-4, 1), "", Effect.RESTART,
        "A pin weight at or above this holds; a lower one pulls softly", _SOFT)
    fixed: bool = setting(
        False, Switch(), "", Effect.RESTART, "Holds the whole body in place", _MOVING)

    meshing: Meshing = setting(
        Meshing.CAGE, Choice(Meshing), "", Effect.REMESH,
        "A lattice cage around the mesh, or tets that share its surface", _SOLID)
    resolution: float = setting(
        0.0, Number(0, 1e9), "m", Effect.REMESH,
        "Size of a cage cell, rounded to divide the body's longest side. "
        "0 chooses it from the body's size", _SOLID)
    hollow: int = setting(
        0, Integer(0, 1000), "cells", Effect.REMESH,
        "Keeps only this many layers of cells under the surface. 0 fills the body", _SOLID)

    thickness: float = setting(
        0.001, Number(1e-7, 1e3), "m", Effect.RESTART, "The full thickness", (Kind.CLOTH,))
    radius: float = setting(
        0.001, Number(1e-7, 1e3), "m", Effect.RESTART, "Of the cross-section", (Kind.ROD,))
    bending_young: float | None = setting(
        None, Number(0, 1e13), "Pa", Effect.RESTART,
        "Young's modulus in bending. Unset, it is the same as in stretch", (Kind.CLOTH, Kind.ROD))
    # fmt: on

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError(f"A body's name is {self.name!r}, but must be some text.")
        with about(self.label):
            object.__setattr__(self, "kind", KIND.check("kind", self.kind))
            if not isinstance(self.mesh, Mesh):
                raise InputError(
                    "mesh must be a pliant.Mesh; pliant.load_mesh reads one from a file."
                )
            check_settings(self)
            count = len(self.mesh.vertices)
            for name, indices in (("pins", self.pins), ("pin_weights", self.pin_weights[:, 0])):
                if indices.max(initial=0) >= count:
                    raise InputError(
                        f"{name} names vertex {indices.max():.0f}, but the mesh's vertices run "
                        f"from 0 to {count - 1}."
                    )

    @property
    def label(self) -> str:
        """How messages name the body."""
        return f'body "{self.name}"'

    def vertex_pins(self) -> Array:
        """How firmly each vertex is pinned, from 0 for free to 1 for held."""
        weights = np.zeros(len(self.mesh.vertices))
        np.maximum.at(weights, self.pin_weights[:, 0].astype(np.int64), self.pin_weights[:, 1])
        weights[self.pins] = 1
        return np.minimum(weights / self.pin_threshold, 1)
