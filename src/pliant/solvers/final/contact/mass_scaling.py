"""How heavy things are made to seem to contact, by what they bore in the last step."""

import numpy as np

from pliant.arrays import Array, norms
from pliant.contact.candidates import corners_of
from pliant.solvers.final.contact.multipliers import Multipliers
from pliant.solvers.final.island import Island
from pliant.solvers.final.multistep import History

# A contact's first stiffness, in the inertia of its nodes. Softer, the multipliers need more
# iterations; stiffer, the linear solve does.
_OUTDOING = 15.0
_PILING = 150, 3000  # Its range for a rigid body. On softer springs a tower would never be still.
_BORROWED = 0.004  # Of a body's mass.
_FASTEST = 2.0  # Times the speed of what may be moving it.


def outdoing(island: Island, pairs: Multipliers, fall: float) -> Array:
    """By node. What rocks on a rigid body has more inertia the more weight it bears."""
    if not island.is_rigid.any():
        return np.full(len(island.free), _OUTDOING)
    sides = island.surface.body[corners_of(island.surface, pairs.keys)[:, [0, 3]]]
    borne = np.bincount(sides.ravel(), np.repeat(pairs.push, 2), len(island.bodies))
    loads = borne / np.maximum(fall * island.body_masses, 1e-3 * borne + 1e-300) * (fall > 0)
    piling = np.clip(_OUTDOING * loads**2, *_PILING)
    return np.asarray(np.where(island.is_rigid, piling, _OUTDOING)[island.owner])


def borrowed_masses(island: Island, pairs: Multipliers) -> Array | float:
    """By node: the inertia that cloth and rods borrow from a solid or a rigid body on them.

    Under a million times their own weight, nothing else would tell Newton's method where they are.
    """
    is_thin = island.is_thin[island.firsts]
    lent = _BORROWED * island.body_masses * ~is_thin
    if not (is_thin.any() and lent.any()):
        return 0.0
    corners = corners_of(island.surface, pairs.keys)
    sides = island.surface.body[corners[:, [0, 3]]]
    borne = np.bincount(sides.ravel(), np.repeat(pairs.push, 2), len(island.bodies))
    shares = pairs.push * (lent / (borne + 1e-30))[sides].max(axis=1)
    nodes = island.embedding.nodes[corners, 0]
    takes = (island.is_thin & island.free)[nodes]
    shares = takes * (shares / np.maximum(takes.sum(axis=1), 1))[:, None]
    return np.bincount(nodes.ravel(), shares.ravel(), len(island.free))


def reined_in(
    island: Island, history: History, h: float, coasting: Array, borrowed: Array | float
) -> Array:
    """Where nodes coast to, if what they borrow has no more than a likely speed.

    A node that is shot out of a pinch would otherwise take all that inertia with it, and shoot out
    the next one faster.
    """
    squares = np.einsum("ij,ij->i", history.v, history.v)
    typical = np.add.reduceat(island.mass_shares * squares, island.firsts).max()
    furthest = _FASTEST * h * np.sqrt(squares[~island.free].max(initial=typical)) + island.gap
    moves = coasting - history.x
    excess = 1 - furthest / np.maximum(norms(moves), furthest)
    return np.asarray(
        coasting - (excess * borrowed / (island.masses + borrowed + 1e-300))[:, None] * moves
    )
