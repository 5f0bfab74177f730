"""Contact as a term of the potential. It comes last, and assembles the others' springs too."""

from pliant.arrays import Array
from pliant.solvers.final.contact.active_set import ActiveSet
from pliant.solvers.final.contact.assembly import Group, add_contacts
from pliant.solvers.final.terms.term import Assembly, Term

_TIGHTENING = 1.0, 0.5, 0.1  # By how many of two moving bodies that touch are rigid.
_ALL_RIGID = 1e-3  # Such a system is small, and may as well be solved outright.


class Contact(Term):
    def __init__(self, active: ActiveSet) -> None:
        self._active, self._island = active, active.island

    def value(self, x: Array) -> float:
        """Also leaves the forces at `x` in the active set's `response`."""
        return self._active.energy(self._active.points(x))

    def merit(self, guess: Array) -> float:
        """What is worn would stand still for fear of a few contacts, and be far off elsewhere."""
        return 0.0 if self._island.is_dressed else self.value(guess)

    def assemble(self, x: Array, system: Assembly) -> None:
        self._active.anticipate()
        if self._island.is_rigid.any():
            self.tightening = self._for_rigid_bodies()
        island, planes, response = self._island, self._active.planes, self._active.response
        carriers = self._active.embedding
        points = carriers.nodes, carriers.weights, planes.corners, planes.weights
        own = Group(*points, planes.normal, response.push, response.grip, response.hessian)
        groups = [own, *(springs.as_contacts() for springs in system.springs)]
        given = system.gradient, system.blocks
        system.cross_blocks = add_contacts(island.crew, island.pattern, groups, *given)

    def _for_rigid_bodies(self) -> float:
        """The many springs on one of them leave a residual that hides how the pile moves."""
        island, active = self._island, self._active
        first, second = island.surface.body[
            active.planes.corners[active.response.push > 0][:, [0, 3]]
        ].T
        is_joint = (first != second) & island.is_movable[first] & island.is_movable[second]
        rigid = (1 * island.is_rigid[first] + island.is_rigid[second])[is_joint].max(initial=0)
        is_cheap = rigid and (island.is_rigid == island.is_movable).all()
        return _ALL_RIGID if is_cheap else _TIGHTENING[rigid]
