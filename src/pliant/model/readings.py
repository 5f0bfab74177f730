"""What is read from a simulation or a bake beside its shapes: contacts, joints and energy."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.scene.constraint import joints_of
from pliant.scene.contact_pair import GROUND
from pliant.scene.settings import suggestion

# Columns of a table of joints.
POSITION, VELOCITY, EFFORT, BROKEN, FORCE, TORQUE, JOINT_FIELDS = 0, 1, 2, 3, 4, 7, 10


class Touching(NamedTuple):
    """`Contacts`, with each body as its place in the scene, and the ground as -1."""

    bodies: Array
    points: Array
    normals: Array
    forces: Array

    @staticmethod
    def joined(parts: Sequence[Touching]) -> Touching:
        """Without the pairs within one body, and those that bear nothing."""
        none = Touching(np.zeros((0, 2), np.int64), *np.zeros((3, 0, 3)))
        whole = Touching(*map(np.concatenate, zip(none, *parts, strict=True)))
        is_kept = (whole.bodies[:, 0] != whole.bodies[:, 1]) & whole.forces.any(axis=1)
        return Touching(*(column[is_kept] for column in whole))

    def of(self, body: int) -> Touching:
        """Those that a body is in, with it first."""
        first, second = (self.bodies == body).T
        own, signs = first | second, np.where(second, -1, 1)[:, None]
        bodies = np.where(second[:, None], self.bodies[:, ::-1], self.bodies)
        return Touching(
            bodies[own], self.points[own], (signs * self.normals)[own], (signs * self.forces)[own]
        )

    def totals(self, count: int) -> Array:
        """The force on each body."""
        totals = np.zeros((count + 1, 3))
        np.add.at(totals, self.bodies[:, 0], self.forces)
        np.add.at(totals, self.bodies[:, 1], -self.forces)
        return totals[:count]

    def named(self, names: Sequence[str]) -> Contacts:
        columns = (np.asarray(column, np.float64) for column in self[1:])
        return Contacts(np.array([*names, GROUND])[self.bodies], *columns)


class Contacts(NamedTuple):
    """A row for each point at which two bodies press on each other, in world space."""

    bodies: Array  # Two names. The second may be "ground".
    points: Array
    normals: Array  # From the second body toward the first.
    forces: Array  # On the first, in newtons, with friction. The second gets the opposite.


class JointLabel(NamedTuple):
    name: str
    kind: str
    bodies: Sequence[str]


class JointState(NamedTuple):
    position: float  # In radians or metres.
    velocity: float
    effort: float  # Its motor's torque or force: the mean over the last frame.
    is_broken: bool
    force: Array  # All that it puts on its first body, in world space,
    torque: Array  # and about its location. Both are means over about 0.02 s.


class JointStates(Mapping[str, JointState]):
    """By name. Its arrays have them in the order of `names`."""

    def __init__(self, labels: Sequence[JointLabel], table: Array, owner: str) -> None:
        places = places_of(labels, owner)
        self._places = {name: row for row, name in enumerate(places)}
        self._table, self._owner = table[[*places.values()]], owner
        self.names = [*places]
        self.positions, self.velocities, self.efforts = self._table[:, :BROKEN].T

    def __getitem__(self, name: str) -> JointState:
        if name not in self._places:
            raise KeyError(
                f'"{self._owner}" has no joint "{name}". {suggestion(str(name), self.names)}'
            )
        row = self._table[self._places[name]]
        position, velocity, effort = row[:BROKEN].tolist()
        return JointState(
            position, velocity, effort, bool(row[BROKEN]), row[FORCE:TORQUE], row[TORQUE:]
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"JointStates({dict(zip(self.names, self.positions.tolist(), strict=True))})"


def places_of(labels: Sequence[JointLabel], owner: str) -> dict[str, int]:
    """Of a robot's joints that move, or of all those on a body."""
    if not (places := joints_of(labels, str(owner))):
        owners = {each.name.rpartition("/")[0] or each.bodies[0]: None for each in labels}
        hint = suggestion(str(owner), owners) if owners else "Add a constraint or a robot."
        raise InputError(f'no robot or body "{owner}" has joints. {hint}')
    return places


class Velocity(NamedTuple):
    linear: Array  # Of the centre of mass, in m/s.
    angular: Array  # In rad/s, about world axes.


class Energy(NamedTuple):
    """In joules."""

    kinetic: float
    gravitational: float  # From the world's origin.
    elastic: float

    @property
    def total(self) -> float:
        return self.kinetic + self.gravitational + self.elastic
