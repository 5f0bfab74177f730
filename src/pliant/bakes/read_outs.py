"""A bake's read-outs, which are those of a `Simulation` on each of its frames."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pliant.arrays import Array
from pliant.bakes import readings
from pliant.errors import InputError
from pliant.model.read_outs import ReadOuts
from pliant.model.readings import Contacts, Energy, JointLabel, JointStates, Velocity
from pliant.model.simulation_mesh import SOFT, SimulationMesh

if TYPE_CHECKING:
    from pliant.geometry.embedding import Embedding


class BakedReadOuts(ABC):
    manifest: dict[str, Any]
    frames: range
    bodies: list[str]
    _reading_starts: Sequence[int] = ()
    _last_read: tuple[int, ReadOuts] | None = None

    @abstractmethod
    def _reading(self) -> AbstractContextManager[None]: ...

    @abstractmethod
    def _check_frame(self, frame: int) -> None: ...

    @abstractmethod
    def _entry(self, name: str) -> Any: ...

    @abstractmethod
    def _file(self, entry: Any, role: str) -> Path: ...

    @abstractmethod
    def embedding(self, name: str) -> Embedding: ...

    @abstractmethod
    def positions(self, name: str, frame: int) -> Array: ...

    @abstractmethod
    def triangles(self, name: str) -> Array: ...

    @abstractmethod
    def simulation_mesh(self, name: str) -> SimulationMesh: ...

    @property
    def has_readings(self) -> bool:
        """Whether it stores forces, joints, stress and energy."""
        return "readings" in self.manifest

    def stored_reading(self, frame: int) -> bytes:
        with self._reading():
            self._check_frame(frame)
            if not self.has_readings:
                raise InputError(
                    "the bake stores no forces, joints, stress or energy. Bake again, with the "
                    "scene's readings on."
                )
            if (entry := self.manifest["readings"])["version"] > readings.VERSION:
                raise InputError("its readings have a later format. Update Pliant.")
            path = self._file(entry, "readings")
            self._reading_starts = self._reading_starts or readings.starts_in(path)
            return readings.record_at(path, self._reading_starts, int(frame) - self.frames.start)

    def _read(self, frame: int) -> ReadOuts:
        if not self._last_read or self._last_read[0] != frame:
            record = self.stored_reading(frame)
            with self._reading():
                tables = readings.decoded(record)
                labels = [JointLabel(*each) for each in self.manifest["readings"]["joints"]]
            own = ReadOuts(lambda name: tables.get(name, np.zeros(0)), self.bodies, labels)
            self._last_read = frame, own
        return self._last_read[1]

    def contact_force(self, name: str, frame: int) -> Array:
        """Of all that touches a body, in newtons: the mean since the frame before."""
        return self._read(frame).contact_force(name)

    def contacts(self, frame: int, name: str | None = None) -> Contacts:
        return self._read(frame).contacts(name)

    def contact_pressure(self, name: str, frame: int) -> Array:
        """By vertex, in Pa."""
        from pliant.model.contact_pressure import contact_pressure  # It needs Numba.

        touching, vertices = self._read(frame).touching(name), self.positions(name, frame)
        mesh = self.simulation_mesh(name) if self._entry(name)["kind"] in SOFT else None
        return contact_pressure(touching, vertices, self.triangles(name), mesh)

    def transform(self, name: str, frame: int) -> Array:
        """Of a rigid body or a collider, from its mesh's own space to the world, shape (4, 4)."""
        return self._read(frame).transform(name)

    def velocity(self, name: str, frame: int) -> Velocity:
        return self._read(frame).velocity(name)

    def has_stress(self, name: str) -> bool:
        with self._reading():
            place = self.bodies.index(self._entry(name)["name"])
            return self.has_readings and place in self.manifest["readings"]["stressed"]

    def stress(self, name: str, frame: int) -> Array:
        """By vertex of a solid, a cloth or a rod: von Mises's, in Pa."""
        return self._read(frame).stress(name, self.embedding(name))

    def energy(self, frame: int, name: str | None = None) -> Energy:
        return self._read(frame).energy(name)

    def joints(self, owner: str, frame: int) -> JointStates:
        """Of a robot, or of the constraints on a body."""
        return self._read(frame).joints(owner)
