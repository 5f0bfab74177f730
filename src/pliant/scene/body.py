"""One body of a scene."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError, about
from pliant.geometry import shapes
from pliant.scene.deform import checked_deform
from pliant.scene.hook import Hook
from pliant.scene.keys import Keys
from pliant.scene.mesh import Mesh
from pliant.scene.settings import Effect, Setting, check_settings, setting
from pliant.scene.values import (
    Choice,
    Indices,
    Integer,
    Number,
    Scale,
    Switch,
    Text,
    Vector,
    Weights,
)


class Kind(StrEnum):  # Blender saves an option by its place, so new options go last.
    SOLID = "solid"
    CLOTH = "cloth"
    ROD = "rod"
    RIGID = "rigid"
    COLLIDER = "collider"


class Meshing(StrEnum):
    CAGE = "cage"
    CONFORMING = "conforming"


class Shape(StrEnum):
    MESH = "mesh"
    SPHERE = "sphere"
    BOX = "box"
    CAPSULE = "capsule"


_PRIMITIVES = {
    Shape.SPHERE: shapes.ball,
    Shape.BOX: lambda: shapes.box((2, 2, 2)),
    Shape.CAPSULE: shapes.capsule,
}

KIND = Setting(Kind.SOLID, Choice(Kind), "", Effect.REMESH, "What the mesh is simulated as")

_MOVING = (Kind.SOLID, Kind.CLOTH, Kind.ROD, Kind.RIGID)
_SOFT = (Kind.SOLID, Kind.CLOTH, Kind.ROD)
_SOLID, _CLOTH = (Kind.SOLID,), (Kind.CLOTH,)


@dataclass(frozen=True, eq=False, kw_only=True)
class Body:
    """A mesh, its place and its material, in SI units. Bad values raise `InputError` at once."""

    name: str
    kind: Kind
    mesh: Mesh = None  # type: ignore[assignment]  # A collider's `shape` can stand in for it.
    deform: Keys | None = None  # A collider's vertices, as keyed arrays of shape (n, 3).
    hooks: Sequence[Hook] = ()

    # fmt: off
    scale: Any = setting(
        1.0, Scale(1e9), "", Effect.REMESH, "Applied first, then rotation, then location",
        moves=True)
    rotation: Any = setting(
        (0.0, 0.0, 0.0), Vector(1e9), "degrees", Effect.RESTART, "XYZ Euler angles", moves=True)
    location: Any = setting(
        (0.0, 0.0, 0.0), Vector(1e9), "m", Effect.RESTART, "Where the mesh's origin starts",
        moves=True)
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
    contact_material: str = setting(
        "", Text(), "", Effect.RESTART, "A name by which contact pairs refer to this body")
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
        0.001, Number(1e-7, 1e3), "m", Effect.RESTART, "The full thickness", _CLOTH)
    shear_young: float | None = setting(
        None, Number(1e-3, 1e13), "Pa", Effect.RESTART,
        "Young's modulus in shear. Unset, it is the same as in stretch", _CLOTH)
    shear_poisson: float | None = setting(
        None, Number(0, 0.499), "", Effect.RESTART,
        "Poisson ratio in shear. Unset, it is the same as in stretch", _CLOTH)
    bending_poisson: float | None = setting(
        None, Number(0, 0.499), "", Effect.RESTART,
        "Poisson ratio in bending. Unset, it is the same as in stretch", _CLOTH)
    stretch_stiffening: float = setting(
        0.0, Number(0, 1e6), "", Effect.RESTART,
        "Stretched by a strain e, threads pull 1 + e times this much harder", _CLOTH)
    radius: float = setting(
        0.001, Number(1e-7, 1e3), "m", Effect.RESTART, "Of the cross-section", (Kind.ROD,))
    bending_young: float | None = setting(
        None, Number(0, 1e13), "Pa", Effect.RESTART,
        "Young's modulus in bending. Unset, it is the same as in stretch", (Kind.CLOTH, Kind.ROD))
    keep_bends: bool = setting(
        False, Switch(), "", Effect.RESTART,
        "Keeps the modelled bend angles instead of springing straight", (Kind.ROD,))
    rigidity: float = setting(
        1e9, Number(1, 1e13), "Pa", Effect.RESTART,
        "How strongly the body resists stretch and shear, as a Young's modulus", (Kind.RIGID,))
    shape: Shape = setting(
        Shape.MESH, Choice(Shape), "", Effect.REMESH,
        "The mesh itself, or in its place a sphere of radius 1, a box from -1 to 1, or a capsule "
        "of radius 1 around the Z axis from -1 to 1", (Kind.COLLIDER,))
    sticky: bool = setting(
        False, Switch(), "", Effect.RESTART,
        "Holds on to whatever touches it, and carries it along", (Kind.COLLIDER,))
    break_distance: Any = setting(
        0.0, Number(0, 1e9), "m", Effect.NEXT_FRAME,
        "A sticky collider lets go of a body that it has drawn out by this much. 0 never lets go",
        (Kind.COLLIDER,))
    # fmt: on

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError(f"A body's name is {self.name!r}, but must be some text.")
        with about(self.label):
            object.__setattr__(self, "kind", KIND.check("kind", self.kind))
            check_settings(self)
            if self.kind is Kind.COLLIDER and self.shape is not Shape.MESH:
                object.__setattr__(self, "mesh", Mesh(*_PRIMITIVES[self.shape]()))
            if not isinstance(self.mesh, Mesh):
                raise InputError(
                    "mesh must be a pliant.Mesh; pliant.load_mesh reads one from a file."
                )
            self._check_motion()
            self._check_pins()

    def _check_motion(self) -> None:
        keyed = [
            name
            for name in ("location", "rotation", "scale")
            if isinstance(getattr(self, name), Keys)
        ]
        if self.kind is not Kind.COLLIDER and (keyed or self.deform is not None):
            name = keyed[0] if keyed else "deform"
            raise InputError(
                f"only a collider's {name} can be animated. To move a soft body, use a hook."
            )
        if "scale" in keyed and np.ptp(np.sign([key[1] for key in self.scale.keys]), axis=0).any():
            raise InputError(
                "scale is keyed through zero, which turns it inside out. Keep each axis's sign."
            )
        if self.deform is not None:
            object.__setattr__(self, "deform", checked_deform(self.deform, self.mesh))
        if not isinstance(self.hooks, Sequence) or not all(
            isinstance(hook, Hook) for hook in self.hooks
        ):
            raise InputError("hooks must be a list of pliant.Hook.")
        object.__setattr__(self, "hooks", tuple(self.hooks))

    def _check_pins(self) -> None:
        lists = [("pins", self.pins), ("pin_weights", self.pin_weights[:, 0])]
        for name, indices in [*lists, *(("a hook", hook.pins) for hook in self.hooks)]:
            if len(indices) and self.kind not in _SOFT:
                raise InputError(
                    f"a {self.kind} body cannot have {name}. To hold it, set fixed = true."
                )
            if indices.max(initial=0) >= len(self.mesh.vertices):
                raise InputError(
                    f"{name} names vertex {indices.max():.0f}, but the mesh's vertices run "
                    f"from 0 to {len(self.mesh.vertices) - 1}."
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
