"""Finds the solids that are stuck in a fold, and lets them off keeping their volume for a moment.

A crease that has rolled through itself can only come undone by way of flat tets, which a nearly
incompressible solid forbids. Such a knot is told from a dent by Clapeyron's theorem: loads and
inertia do twice the stored energy as work over the displacement, and in a knot nothing does.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from pliant.arrays import Array, arange, inner
from pliant.compute.algebra import Mat3, Vec3
from pliant.geometry.measures import tet_volumes
from pliant.materials import neo_hookean
from pliant.model.elements import firmness_of
from pliant.model.inputs import Inputs
from pliant.model.model import BodyModel, Model
from pliant.model.pose import is_driven
from pliant.scene.body import Kind

_MEMORY, _UNSEEN = "tissue/loosened", -1.0
_LOOKS, _LOOSE = 0.25, 0.5  # Seconds: between two looks at a solid, and for which it is let off.
_SAMPLES = 20_000  # Tets that tell whether to look closer,
_FEW, _ODD = 4000, 0.1  # and that stand for those within this share of their volume.
_SCRAMBLED = 0.25  # The share of its tets inside out at which any solid is let off.
_CRUSHED = 0.8  # Of a tet's volume. A knot has some below that.
_EXPLAINED = 0.55  # The most of a knotted solid's energy that loads account for.
_AT_FIRST = 0.2  # Of its weight, which excuses a fold. What may have slumped is let off once.
_LOCAL = 0.5  # Its median tet has less than this share of the mean energy.


def _stride(tets: int, wanted: int) -> int:
    """It is no multiple of five, so that each of a cell's five tets has its turn."""
    return 1 + 5 * (tets // (2 * wanted))


class _Solid:
    def __init__(self, model: BodyModel) -> None:
        self.nodes, self._model, body = model.nodes, model, model.body
        self.density = model.density
        self._shape = shape = model.discrete.rest_shape
        self._stride = _stride(len(shape.tets), _SAMPLES)
        self._samples = shape.tets[:: self._stride]
        self._volumes = tet_volumes(shape.positions, self._samples)
        # These have stresses of their own, or are turned too far for the theorem.
        self._is_plain = not (
            body.can_flow or body.can_fail or body.has_fibres or body.partner or is_driven(body)
        )

    def is_stuck(self, x: Array, poisson: float, heaviness: float) -> bool:
        """`heaviness` is its weight for a unit of volume, over its Young's modulus."""
        shares = tet_volumes(x, self._samples) / self._volumes
        if (shares < 0).mean() > _SCRAMBLED:
            return True
        is_crushed = self._is_plain and shares.min() < _CRUSHED
        return bool(is_crushed and self._is_knotted(x, poisson, heaviness, shares))

    @cached_property
    def _material(self) -> Array:
        shape = self._shape
        return np.asarray(
            (shape.tet_volumes * firmness_of(self._model, shape.tets))[:: self._stride]
        )

    def _is_knotted(self, x: Array, poisson: float, heaviness: float, shares: Array) -> bool:
        """Of many tets it takes those that have changed in volume, and a few for the others."""
        stride, moduli = _stride(len(shares), _FEW), neo_hookean.lame(1.0, poisson)
        is_usual, is_odd = arange(len(shares)) % stride == 0, abs(shares - 1) > _ODD
        taken = np.flatnonzero(is_usual | is_odd)
        weights = self._material[taken] * np.where(is_odd[taken], 1, stride)
        now, rest = (_edges(each, self._samples[taken]) for each in (x, self._shape.positions))
        F = now @ (1 / rest.det() * rest.cofactor()).T
        mean = [inner(entry, weights) for entry in F.entries()]
        left, _, right = np.linalg.svd(np.reshape(mean, (3, 3)))
        turn = Mat3.of((left @ right).ravel().tolist())
        energies = neo_hookean.energy(F, *moduli)
        stored = inner(weights, energies)
        work = inner(weights, neo_hookean.stress(F, *moduli).dot(F - turn))
        # The theorem fails where limbs have buckled, so gravity may also do the most that it can.
        nodes = self._samples[::stride, 0]
        moves = x[nodes] - self._shape.positions[nodes] @ (left @ right).T
        work = max(work, heaviness * weights.sum() * math.sqrt(moves.var(axis=0).sum()))
        is_local = np.median(energies[is_usual[taken]]) * weights.sum() < _LOCAL * stored
        return bool(is_local and work < _EXPLAINED * 2 * stored)


def _edges(x: Array, tets: Array) -> Mat3:
    first, *others = (Vec3(*x.take(corner, axis=0).T) for corner in tets.T)
    return Mat3(*(corner - first for corner in others))


class Knots:
    """Only `end_frame` changes what it remembers."""

    _left: Array  # By body: the frames for which it is still let off,
    _tried: Array  # and whether it has ever been.

    def __init__(self, model: Model) -> None:
        self._solids = {
            index: _Solid(body)
            for index, body in enumerate(model.bodies)
            if body.body.kind is Kind.SOLID and not body.body.fixed
        }
        self._count, self._fps = len(model.bodies), model.scene.fps
        self.recall({})

    def loosened(self, inputs: Inputs, positions: Array, frame: int) -> Inputs:
        """For the frame that starts from these positions. The solids are looked at by turns."""
        self._next, bodies = np.maximum(self._left - 1, 0), list(inputs.bodies)
        self._next_tried = self._tried.copy()
        period = max(round(_LOOKS * self._fps), len(self._solids))
        for turn, (index, solid) in enumerate(self._solids.items()):
            is_due = self._left[index] == _UNSEEN or frame % period == turn
            own, gravity = bodies[index], math.hypot(*inputs.scene["gravity"])
            heaviness = solid.density * gravity * abs(own["gravity_scale"]) / own["young"]
            heaviness *= 1.0 if self._tried[index] else _AT_FIRST
            given = positions[solid.nodes], own["poisson"], heaviness
            if is_due and own["poisson"] > 0 and solid.is_stuck(*given):
                self._next_tried[index] = 1.0
                self._next[index] = np.ceil(_LOOSE * self._fps / inputs.pace)
            if self._next[index]:
                bodies[index] = {**bodies[index], "poisson": 0.0}
        return replace(inputs, bodies=bodies) if self._next.any() else inputs

    def end_frame(self) -> None:
        self._left, self._tried = self._next, self._next_tried

    def memory(self) -> dict[str, Array]:
        return {_MEMORY: np.array([self._left, self._tried])} if self._solids else {}

    def recall(self, memory: Mapping[str, Array]) -> None:
        kept = np.array(memory.get(_MEMORY, ()), np.float64)
        fresh = np.outer([_UNSEEN, 0.0], np.ones(self._count))
        self._left, self._tried = kept if kept.shape == fresh.shape else fresh
