"""The kinds of element that Live lays out and sweeps, generated from the registry of energies.

Kind 0 is the lattice cell. After it comes a kind for each energy that has a `relaxation`, and a
second one for the bodies in which that energy's rest shape evolves.

A body's *signature* has a bit for each kind that its sweep holds. Each signature is compiled as a
stage of its own, so a scene pays only for the physics that it uses.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pliant.materials.energy import Energy, Relaxation
from pliant.materials.registry import ENERGIES
from pliant.solvers.live.uniforms import Step

CELLS, FIBRED, FAILING, FLOWING = 1, 2, 4, 8  # Bits of a solid's signature.
FLOW_UNIFORMS = slice(len(Step._fields), len(Step._fields) + 2)  # In a flowing solid's row.
CELL_SIGNATURES = 16  # All of theirs are below this.


@dataclass(frozen=True, eq=False)
class StrainKind:
    energy: Energy
    relaxation: Relaxation
    evolves: bool
    place: int  # Among these kinds.
    uniforms: slice  # Its moduli and then its parameters, in a body's row of uniforms.

    @property
    def name(self) -> str:
        return "evolving_" * self.evolves + self.energy.name

    @property
    def bit(self) -> int:
        return CELL_SIGNATURES << self.place


def _strain_kinds() -> Iterator[StrainKind]:
    place, first = 0, len(Step._fields)
    for energy in reversed(ENERGIES):
        if energy.relaxation:
            count = len(energy.units) + (energy.evolution.width if energy.evolution else 0)
            uniforms = slice(first, first := first + count)
            is_optional = not energy.evolution or energy.evolution.is_optional
            for evolves in [False] * is_optional + [True] * bool(energy.evolution):
                yield StrainKind(energy, energy.relaxation, evolves, place, uniforms)
                place += 1


STRAIN_KINDS = tuple(_strain_kinds())  # In the order of a sweep.
UNIFORMS = STRAIN_KINDS[-1].uniforms.stop


def strain_kind(energy: Energy, evolves: bool) -> StrainKind:
    return next(kind for kind in STRAIN_KINDS if (kind.energy, kind.evolves) == (energy, evolves))


def signature_of(present: Iterable[StrainKind]) -> int:
    """The usual energies of its kind that it lacks are added, so more bodies share a stage."""
    own = {kind.energy: kind for kind in present}
    kinds = {energy.kind for energy in own}
    usual = (
        kind
        for kind in STRAIN_KINDS
        if kind.energy.kind in kinds and kind.relaxation.is_usual and not kind.evolves
    )
    return sum(kind.bit for kind in ({kind.energy: kind for kind in usual} | own).values())


def kinds_in(signature: int) -> list[StrainKind]:
    return [kind for kind in STRAIN_KINDS if signature & kind.bit]
