"""What contact pushed with in each step, kept until someone asks.

A step's own forces overstate a blow, part of which `impacts` then takes out of the history. So
where nothing else can have pushed a body, they are scaled to the momentum that it has gained.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pliant.arrays import Array, arange, norms
from pliant.contact.candidates import VERTEX_GROUND, split_keys
from pliant.geometry.components import components
from pliant.model.readings import Touching
from pliant.solvers.final.knocks import contact_accelerations

if TYPE_CHECKING:
    from pliant.solvers.final.potential import Potential

_ONE_SIDED = 0.3  # Of the forces on a body. With a smaller sum, its momentum says little of them.
_MOST_SCALED = 4.0
_SLIGHT = 1e-9  # Newtons.


class ForceRecord:
    def __init__(self, potential: Potential, x: Array, velocities: Array) -> None:
        """For a step that ends at `x`, and leaves these velocities."""
        self.island, self.seconds = potential.island, potential.prediction.h
        pairs, planes = potential.contacts.pairs, potential.contacts.planes
        self._carriers = potential.contacts.embedding
        self._pairs = pairs.keys, pairs.push, pairs.grip
        # Where a foot has only just let go, the history still pushes it.
        self._is_lifting = (pairs.push == 0) & (pairs.recent > 0) & bool(potential.joints)
        self._planes, self._x = (planes.corners, planes.weights, planes.normal), x
        self._velocities, self._weight = (
            (potential.prediction.history.v, velocities),
            potential.weight,
        )
        self._is_unhindered, self._of_links = (
            potential.unhindered,
            np.zeros((2, len(self.island.bodies))),
        )
        if potential.joints and not potential.still and pairs.push.any():
            self._of_links = self._scales_of_links()

    def _scales_of_links(self) -> Array:
        """By body: its mechanism's scale, and how much contact accelerates that.

        They come from the virtual work along the motion that contact alone would give it.
        """
        island, (before, after) = self.island, self._velocities
        assert island.linkage
        (_, push, grip), (corners, weights, normals) = self._pairs, self._planes
        pushes, masses = push[:, None] * normals + grip, (island.masses * island.free)[:, None]
        way = contact_accelerations(island, self._carriers, self._x, corners, weights, pushes)
        lightness = np.divide(1, masses, out=np.zeros_like(masses), where=masses > 0)
        gained = (after - before) / self.seconds - lightness * self._weight
        gained = island.linkage.unresisted(gained * island.free[:, None], True)
        labels = island.mechanisms
        parts = masses * way * way, masses * way * gained, masses
        pushed, found, mass = (
            np.bincount(labels[island.owner], p.sum(axis=1))[labels] for p in parts
        )
        sides = island.surface.body[corners[:, [0, 3]]]
        touches = np.zeros((len(push), labels.max() + 1))
        touches[arange(len(push))[:, None], labels[sides]] = 1
        is_telling = pushed * mass > (_ONE_SIDED * norms(pushes) @ touches)[labels] ** 2
        is_link = np.logical_or.reduceat(
            island.linkage.carried_masses(len(masses)) > 0, island.firsts
        )
        is_hindered = np.bincount(labels, ~(self._is_unhindered & is_link))[labels] > 0
        says = np.sqrt(pushed / (mass + 1e-30)) * (is_telling & ~is_hindered)
        return np.array([(found / (pushed + 1e-300)).clip(0, _MOST_SCALED), says])

    def touching(self) -> Touching:
        island, (keys, push, grip), (corners, weights, normals) = (
            self.island,
            self._pairs,
            self._planes,
        )
        bodies = island.surface.body[corners[:, [0, 3]]].astype(np.int64)
        bodies[split_keys(keys)[0] == VERTEX_GROUND, 1] = -1
        own = np.flatnonzero(((push > 0) | self._is_lifting) & (bodies[:, 0] != bodies[:, 1]))
        shares = weights[own].clip(0)
        points = np.einsum("pc,pcx->px", shares, self._carriers.apply(self._x)[corners[own]])
        found = Touching(
            bodies[own], points, normals[own], push[own, None] * normals[own] + grip[own]
        )
        found = found._replace(forces=found.forces * self._scales(found)[:, None])
        forces = found.forces + self._lacking(found)
        kept = ~self._is_lifting[own] | ((forces * found.normals).sum(axis=1) > _SLIGHT)
        found = found._replace(bodies=np.append(island.members, -1)[found.bodies], forces=forces)
        return Touching._make(column[kept] for column in found)

    def _gained(self) -> Array:
        """By body, the force beside its weight that accounts for its change of momentum."""
        island, (before, after) = self.island, self._velocities
        gained = island.masses[:, None] * (after - before) / self.seconds - self._weight
        return np.add.reduceat(gained, island.firsts)

    def _lacking(self, found: Touching) -> Array:
        """By pair with a fixture: its share of what a loose mechanism's momentum still asks for.

        Scaling cannot mend the friction of a wheel, part of which the history carries.
        """
        island, count = self.island, len(self.island.bodies)
        moves = np.append(island.is_movable, False)[found.bodies]
        if not (island.linkage and len(moves)):
            return np.zeros_like(found.forces)
        heaps = components(np.concatenate([found.bodies[moves.all(axis=1)], island.jointed]), count)
        is_tied = ~self._is_unhindered | island.linkage.are_anchored(island.owner, count)
        is_loose = np.isin(heaps, heaps[island.is_jointed]) & ~np.isin(heaps, heaps[is_tied])
        lacking = np.zeros((count, 3))
        np.add.at(lacking, heaps, (self._gained() - found.totals(count)) * is_loose[:, None])
        own = heaps[np.where(moves[:, 0], *found.bodies.T)]
        pushes = (norms(found.forces) + _SLIGHT) * (moves.sum(axis=1) == 1)
        shares = np.where(moves[:, 0], 1, -1) * pushes / (np.bincount(own, pushes)[own] + 1e-300)
        return np.asarray(shares[:, None] * lacking[own])

    def _scales(self, found: Touching) -> Array:
        """By pair: that of its side which contact has moved the more."""
        island, count = self.island, len(self.island.bodies)
        gained, totals = self._gained(), found.totals(count)
        sizes = np.bincount(
            found.bodies.ravel() % (count + 1), np.repeat(norms(found.forces), 2), count + 1
        )
        lengths = norms(totals)
        is_telling = self._is_unhindered & ~island.is_jointed
        is_telling &= lengths > _ONE_SIDED * sizes[:count]
        scales = ((gained * totals).sum(axis=1) / (lengths**2 + 1e-300)).clip(0, _MOST_SCALED)
        own = np.array([scales, is_telling * lengths / (island.body_masses + 1e-30)])
        scales, says = np.pad(np.where(island.is_jointed, self._of_links, own), ((0, 0), (0, 1)))
        scales, says = np.where(says > 0, scales, 1.0), says[found.bodies]
        return np.asarray(scales[np.where(says[:, 0] >= says[:, 1], *found.bodies.T)])


def mean_forces(islands: list[list[ForceRecord]], count: int) -> Array:
    """On each body of the scene, over the frame that each island's steps make up."""
    totals = np.zeros((count, 3))
    for steps in islands:
        seconds = sum(step.seconds for step in steps)
        for step in steps:
            totals += step.seconds / seconds * step.touching().totals(count)
    return totals
