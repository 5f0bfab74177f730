"""How much of a Newton step to take."""

from pliant.arrays import Array
from pliant.solvers.final.potential import Descent, Potential
from pliant.solvers.final.rigid_update import along_arcs
from pliant.solvers.step_record import StepRecord

_NEGLIGIBLE = 1e-3  # Of the tolerance. Rounding rules the potential over a shorter step.
_BRACKET = 1.03  # The ratio to which the minimum is bracketed. Newton's next step mends the rest.


def line_search(
    potential: Potential, x: Array, descent: Descent, record: StepRecord
) -> tuple[Array, float]:
    """The new pose, at which the potential was last evaluated, and the share of the step taken."""
    island, lengths = potential.island, descent.lengths
    # With no inertia, nothing else keeps a falling body's step within reason.
    share = min(1.0, 1 / (lengths / island.sizes).max()) if potential.still else 1.0
    share = min(share, potential.longest_share(descent.step))
    share = _past_first_contacts(potential, x, descent, share)
    negligible = _NEGLIGIBLE / (lengths / potential.tolerances).max()
    for _ in range(island.tolerances.max_line_search):
        moved = along_arcs(x, share * descent.step, island.rigid)
        potential.correct(moved, share)
        if potential.value(moved) <= descent.value or share <= negligible:
            return moved, share
        share /= 2
    record.hit("line search")
    potential.value(x)
    return x, 0.0


def _past_first_contacts(potential: Potential, x: Array, descent: Descent, share: float) -> float:
    """Just beyond the minimum along the step, with contact exact and all else quadratic.

    Halving would stop short of the contact that is in the way, and meet it again next time.
    """
    contacts = potential.contacts
    if not len(contacts.pairs.keys):
        return share
    work, curvature = contacts.along(contacts.points(x), contacts.points(descent.step))
    pull = work(0.0)

    def slope(at: float) -> float:
        return descent.slope * (1 - at) + pull - at * curvature - work(at)

    if slope(share) <= -0.5 * descent.slope:
        return share
    low, high = 0.0, share
    for _ in range(10):
        middle = 0.5 * (low + high) if low else high / 3
        low, high = (low, middle) if slope(middle) > 0 else (middle, high)
        if high < _BRACKET * low:
            break
    return high
