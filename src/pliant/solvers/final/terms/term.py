"""What a term of the incremental potential provides. Newton's method knows no term by name."""

from dataclasses import dataclass, field

import numpy as np

from pliant.arrays import Array
from pliant.solvers.final.contact.assembly import CrossBlocks
from pliant.solvers.final.contact.linearisation import Planes
from pliant.solvers.final.linear.pcg import NO_RANK_ONES, RankOnes
from pliant.solvers.final.multistep import History
from pliant.solvers.final.terms.springs import Springs


@dataclass
class Assembly:
    """The linear system of one Newton iteration, as the terms fill it in turn."""

    gradient: Array
    blocks: Array = field(default_factory=lambda: np.zeros((0, 3, 3)))  # The first term sets them.
    # Couplings that may lie outside the sparsity pattern. The last term makes cross blocks of them.
    springs: list[Springs] = field(default_factory=list)
    cross_blocks: CrossBlocks | None = None
    rank_ones: RankOnes = NO_RANK_ONES
    unmet: float = 0.0  # Of the matrix's curvature along the step: springs that only its end meets.


class Term:
    tightening = 1.0  # A factor on the linear solve's tolerance.

    def value(self, x: Array) -> float:
        raise NotImplementedError

    def assemble(self, x: Array, system: Assembly) -> None:
        """Adds its gradient and a positive semi-definite Hessian, just after `value(x)`."""
        raise NotImplementedError

    def attract(self, guess: Array) -> None:
        """May move a first guess toward its own minimum, before the guesses are compared."""

    def merit(self, guess: Array) -> float:
        """Its part in that comparison."""
        return self.value(guess)

    def begin(self, guess: Array) -> None:
        """Is told which guess was chosen, and may move it further."""

    def revise(self, step: Array, system: Assembly) -> bool:
        """May change its part of the system that gave this step. It is then solved again."""
        return False

    def longest_share(self, step: Array) -> float:
        """Of a Newton step, which is about to be searched along."""
        return 1.0

    def correct(self, trial: Array, share: float) -> None:
        """May mend what is of second order in the pose after this share of that step."""

    def learn(self, planes: Planes, push: Array) -> None:
        """Is shown the contact forces, each time that they are near a minimum."""

    def looseness(self, x: Array) -> float:
        """The error, in metres, that it lets each iteration add to the default tolerance."""
        return 0.0

    def keeps_up(self, x: Array) -> bool:
        """Whether what it holds fixed in the solve is still true. If not, it catches up."""
        return True

    def gross_work(self, before: Array, after: Array) -> float:
        """If it can supply energy: its forces at the step's end times the moves, without signs."""
        return 0.0

    def stopped(self, history: History) -> History:
        """Takes out what has run into its limits, which the next step would throw back."""
        return history
