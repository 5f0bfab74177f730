"""Measures the strain that cloth and rods owe to having too few substeps.

An element that forgets a share of its force is as if in series with a spring, whose compliance is
that share of what its nodes' inertia gives. This is that spring's strain, in the pose as it stands.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import IDENTITY, ZERO, Vec3, select
from pliant.compute.elements import element
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import kernel
from pliant.compute.ports import Columns, Rows, Uniforms, aligned_zeros, unpack
from pliant.solvers.live import integrator
from pliant.solvers.live.elements.kinds import STRAIN_KINDS, StrainKind
from pliant.solvers.live.elements.strain_elements import STIFFEST, kept_share, stiffness_ratio
from pliant.solvers.live.layout import Elements, Layout
from pliant.solvers.live.uniforms import Step

_SLIVER = 30.0  # An element that is finer than this counts for less, as its strain hardly shows.
_RANKS = 6  # The worst elements that are averaged: those around one vertex.
_MOST = 1e3


@cache
def _gauge_of(kind: StrainKind) -> Callable[..., None]:
    energy, first = kind.energy, kind.uniforms.start
    count, fields, moduli = energy.corners, energy.rest_fields, len(energy.units)

    def gauge(
        places: Rows, mobility: Rows, corners: Columns, rest: Columns, own: Uniforms, out: Columns
    ) -> None:
        step, nodes = Step.read(own), corners[:count]
        x = [Vec3(*places.get(node)[:3]) for node in nodes]
        x = [ZERO, *((1 / step.cell) * (each - x[0]) for each in x[1:])]
        strains = kind.relaxation.strains(x, rest[:fields], own[first : first + moduli])
        share = step.courant_squared * rest[fields + 1]
        K, largest = stiffness_ratio(strains, [share * mobility.get(node)[0] for node in nodes])
        forgotten = (1 - kept_share(largest)) * STIFFEST / np.maximum(largest, STIFFEST)
        system = IDENTITY + forgotten * K.T
        true = (1 / system.det()) * system.cofactor().T.apply(strains.values)
        weight = select(rest[fields] > 0, _SLIVER / np.maximum(rest[fields], _SLIVER), 0.0)
        out[0:1] = [weight * (strains.values - true).norm()]

    gauge.__qualname__ += f".{kind.name}"
    sweep = element(LANES)(gauge)

    def measure(
        nodes: tuple[Array, ...],
        own: Elements,
        steps: Array,
        spans: Array,
        out: Array,
        worst: Array,
    ) -> None:
        for body, first, last in spans:
            sweep(first, last, (nodes[0], nodes[1], own.corners, own.rest, steps[body], out))
            for block in range(first, last):
                for lane in range(LANES):
                    value = min(out[block, 0, lane], _MOST)
                    for rank in range(_RANKS if value > worst[body, _RANKS - 1] else 0):
                        value, worst[body, rank] = (
                            min(value, worst[body, rank]),
                            max(value, worst[body, rank]),
                        )

    measure.__name__ = measure.__qualname__ = f"overstretch_of_{kind.name}"
    return kernel(measure)


class Overstretch:
    def __init__(self, layout: Layout, blocks: Sequence[Array]) -> None:
        """`blocks` has for each kind of strain element rows of a body, its first block and end."""
        self._layout, traits = layout, unpack(layout.traits)
        self._mobility = aligned_zeros(layout.places.shape, np.float32)
        self._mobility[:, 0] = traits[:, integrator.FREE] / (traits[:, integrator.MASS] + 1e-20)
        self._kinds = [
            (kind, spans, aligned_zeros((spans[-1, 2], 1, LANES), np.float32))
            for kind, spans in zip(STRAIN_KINDS, blocks, strict=True)
            if len(spans) and kind.relaxation.bears and not kind.relaxation.bends
        ]

    def measure(self) -> Array:
        """By body, the root mean square over its worst few elements."""
        s = self._layout
        worst = np.zeros((len(s.steps), _RANKS))
        for kind, spans, out in self._kinds:
            _gauge_of(kind)(
                (s.places, self._mobility), s.strained[kind.place], s.steps, spans, out, worst
            )
        return np.sqrt((worst * worst).mean(axis=1))
