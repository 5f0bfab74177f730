"""Keeps the volume of a nearly incompressible solid by patches of tets, and not tet by tet.

There are about five tets to a node, so tets that each keep their volume leave the nodes no way to
move, and the body locks. Above a Poisson ratio that its mesh can bear, the rest of the first Lame
constant therefore acts on a patch's mean volume (de Souza Neto, Andrade Pires and Owen 2005).
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pliant.arrays import Array, arange
from pliant.geometry import lattice
from pliant.geometry.measures import tet_volumes
from pliant.materials.neo_hookean import lame
from pliant.model.elements import firmness_of
from pliant.model.model import BodyModel
from pliant.scene.body import Kind
from pliant.scene.keys import Keys
from pliant.solvers.final.linear.sparsity import Pattern
from pliant.solvers.final.terms.patch_kernels import Patches, add_patches, patch_energy
from pliant.solvers.final.terms.term import Assembly, Term

# The Poisson ratios at which locking has made a beam four elements thick a tenth stiffer.
_IN_A_CAGE, _IN_TETS = 0.49, 0.45
_TIGHTENING = 9.0  # So there is none at a Poisson ratio of 0.45.
_HUB = 48  # A node with more tets than this would make too dense a patch.


class _Own(NamedTuple):
    """One body's tets, sorted by patch, and each patch's nodes."""

    body: int
    tets: Array
    patches: Array
    weights: Array  # What turns a tet's volume into its share of the patch's.
    sizes: Array  # By patch: its volume of material.


def _limit(body: BodyModel) -> float:
    return _IN_A_CAGE if body.discrete.cage else _IN_TETS


def _locks(body: BodyModel) -> bool:
    """A tet that has failed has a volume of its own."""
    own = body.body
    ratios = (
        [key[1] for key in own.poisson.keys] if isinstance(own.poisson, Keys) else [own.poisson]
    )
    return own.kind is Kind.SOLID and not (own.fixed or own.can_fail) and max(ratios) > _limit(body)


def _patched(index: int, body: BodyModel, first: int) -> _Own:
    """A patch is eight cells of a cage, or the tets in which one node is the one with the most."""
    shape = body.discrete.rest_shape
    tets, count = shape.tets.astype(np.int64), len(shape.positions)
    if cage := body.discrete.cage:
        blocks = np.unique(cage.places // 2, axis=0, return_inverse=True)[1].ravel()
        labels = np.repeat(blocks, len(lattice.TETS))
    else:
        degrees = np.bincount(tets.ravel())
        labels = ((degrees * (degrees <= _HUB))[tets] * count + tets).max(axis=1)
    patches = np.unique(labels, return_inverse=True)[1].astype(np.int64)
    material = shape.tet_volumes * firmness_of(body, shape.tets)
    sizes, order = np.bincount(patches, material), np.argsort(patches, kind="stable")
    weights = material / (sizes[patches] * tet_volumes(shape.positions, shape.tets))
    return _Own(index, first + tets[order], patches[order], weights[order], sizes)


class VolumePatches(Term):
    pattern: Pattern  # To be given, once it holds the `pairs`.

    def __init__(self, bodies: Sequence[BodyModel], firsts: Array) -> None:
        self._bodies = bodies
        self._own = [_patched(i, b, firsts[i]) for i, b in enumerate(bodies) if _locks(b)]
        self.pairs = np.zeros((0, 2), np.int64)
        if not self._own:
            return
        counts = np.array([len(own.sizes) for own in self._own], np.int64)
        starts = np.cumsum(counts) - counts
        patches = np.concatenate([o.patches + s for o, s in zip(self._own, starts, strict=True)])
        tets, many = np.concatenate([own.tets for own in self._own]), np.int64(1) << 32
        members, corners = np.unique(patches[:, None] * many + tets, return_inverse=True)
        (owners, nodes), ends = np.divmod(members, many), arange(counts.sum() + 1)
        self._patches = Patches(
            np.searchsorted(patches, ends).astype(np.int64),
            corners.reshape(-1, 4).astype(np.int64),
            np.concatenate([own.weights for own in self._own]),
            np.searchsorted(owners, ends).astype(np.int64),
            nodes,
            np.zeros(counts.sum()),
        )
        self.pairs = np.concatenate(
            [
                np.column_stack([nodes[apart:], nodes[:-apart]])[owners[apart:] == owners[:-apart]]
                for apart in range(1, np.bincount(owners).max())
            ]
        )

    def __bool__(self) -> bool:
        return bool(self._own)

    def take_excess(self, values: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
        """From each body's inputs, and gives those that are left for its tets."""
        left, moduli, self.tightening = list(values), [], 1.0
        for own in self._own:
            given = values[own.body]
            (mu, lam), poisson = lame(given["young"], given["poisson"]), given["poisson"]
            poisson = min(poisson, _limit(self._bodies[own.body]))
            # The large residual of a stiff volume would hide that of the shape.
            self.tightening = min(self.tightening, _TIGHTENING * mu / max(lam, mu))
            left[own.body] = {**given, "young": 2 * mu * (1 + poisson), "poisson": poisson}
            moduli.append(max(lam - lame(2 * mu * (1 + poisson), poisson)[1], 0.0) * own.sizes)
        if moduli:
            self._patches.stiffness[:] = np.concatenate(moduli)
        return left

    def value(self, x: Array) -> float:
        return patch_energy(self._patches, x)

    def assemble(self, x: Array, system: Assembly) -> None:
        slopes = np.zeros((len(self._patches.nodes), 3))
        add_patches(self._patches, self.pattern, x, slopes, system.gradient, system.blocks)
