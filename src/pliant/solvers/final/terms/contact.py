"""Contact as a term of the potential. It comes last, and assembles the others' springs too."""

from pliant.arrays import Array
from pliant.solvers.final.contact.active_set import ActiveSet
from pliant.solvers.final.contact.assembly import add_contacts
from pliant.solvers.final.terms.term import Assembly, Term


class Contact(Term):
    def __init__(self, active: ActiveSet) -> None:
        self._active, self._island = active, active.island

    def value(self, x: Array) -> float:
        """Also leaves the forces at `x` in the active set's `response`."""
        return self._active.energy(self._island.embedding.apply(x))

    def assemble(self, x: Array, system: Assembly) -> None:
        self._active.anticipate()
        pairs = self._island.embedding, self._active.planes, self._active.response
        for springs in system.springs:
            pairs = springs.beside(*pairs)
        system.cross_blocks = add_contacts(
            self._island.pattern, *pairs, system.gradient, system.blocks
        )
