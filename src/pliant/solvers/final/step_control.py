"""Chooses the length of each step from how far the last one missed its prediction.

A swing of `theta` radians a step misses by `theta^2` of the step's own move. Each body's travel and
its change of shape are held to that apart, so that a jelly in flight keeps its wobble.
"""

import math
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, norms
from pliant.scene.body import Kind
from pliant.solvers.final.contact.active_set import Holding
from pliant.solvers.final.impacts import Outcome
from pliant.solvers.final.island import Island
from pliant.solvers.final.multistep import History, Prediction
from pliant.solvers.final.rigid_update import turns_of
from pliant.solvers.final.step_kernels import count_wrenched, sum_moments

_MISS = 0.09  # Of a step's move. An undamped swing then loses about 2% of itself a second.
_FREE_MISS = 0.05  # Without contact, where nothing else hides the loss of its overtones.
_MASKING = 25.0  # Seconds, times a rate of damping: how much more may be lost unseen beside that.
_UNSEEN = 1e-3  # Of a body's size: the amplitude of a swing that is not worth keeping.
_SWALLOWED = 0.01  # Of its speed: what a solid may lose to an impulse in one step.
_SLOWEST_BOUNCE = (
    0.03  # Of the speed that a fall by its own size gives a body, or of its size a second.
)
_RIGID_IMPACT = 0.05  # Of its size: how far a rigid body's prediction may reach into things.
_WRENCH = 1.08  # The factor by which a step may lengthen a taut edge of cloth.
_TURN = 0.27  # Radians a step. A bar that whirls at 60 rad/s then loses 1% of its speed a second.
_ROLL = 0.07  # Likewise for a wheel that touches something. With more, it surges and veers.

# Lengths of steps, in seconds: with no past to go by, and the longest in motion.
FIRST, _USUAL = 1 / 400, 1 / 48
_PUSHED = 1 / 96  # Under commanded torques, whose errors nothing corrects.
# The shortest for an undamped wobble. One that needs less is too quick to show, and is smothered.
# So are the ripples of cloth, as in Live.
_WOBBLE, _RIPPLE = 1 / 400, 1 / 96
_KNOCK, _SPIN, _BOUNCE = 1 / 200, 1e-3, 2e-5  # Likewise for rigid impacts, spins and soft impacts.
# Where a few rigid bodies bounce off each other, each blow is a step of its own, in which they
# close by about a gap. In a longer one they would glance off facets that they never reach.
# It still lasts this many crossings of a wave, or they would ring.
_BLOW, _FEW_BODIES = 2.0, 250
_FEW_NODES = 1000  # With more to solve beside it, a spin above 50 rad/s is not worth their time.
_WAVE = 0.04  # Of the time that a shear wave takes to cross a solid. No impact needs less.

_SAFETY, _GROWTH, _MOST_CUT = 0.9, 1.5, 0.25  # Factors on a step's length.
_REJECTED, _FAR_TOO_LONG = 0.6, 0.45  # A step is redone if an impact, or a swing, asks for less.
# Newton iterations: a step that takes the first may not grow, and one that takes the second is
# dearer than two of half its length.
_HARD, _DEAR = 12, 25


class Verdict(NamedTuple):
    length: float  # For the next step,
    is_rejected: bool  # or for this one again.


class _Spread(NamedTuple):
    """Of some vectors, by body and by mass."""

    mean: Array  # Its length.
    rest: Array  # The root mean square about it.

    @staticmethod
    def of(island: Island, vectors: Array) -> "_Spread":
        sums = np.empty((len(island.firsts), 4))
        sum_moments(island.owner, island.mass_shares, np.ascontiguousarray(vectors), sums)
        means, squares = norms(sums[:, :3]), sums[:, 3]
        return _Spread(means, np.sqrt(np.maximum(squares - means * means, 0)))

    @property
    def whole(self) -> Array:
        return np.asarray(np.hypot(self.mean, self.rest))


def judge(
    island: Island, prediction: Prediction, outcome: Outcome, held: Holding, iterations: int
) -> Verdict:
    h, after = prediction.h, outcome.history
    moves = _Spread(
        *h * np.maximum(_Spread.of(island, prediction.history.v), _Spread.of(island, after.v))
    )
    miss, impact = (_Spread.of(island, e) for e in (outcome.miss - outcome.impact, outcome.impact))

    reach = impact.whole / (_RIGID_IMPACT * island.body_sizes)
    knock = h / (reach[island.is_rigid].max(initial=0) + 1e-300) * (not len(outcome.rebounds.keys))
    sudden = min(_for_bounces(island, held, h, moves, miss, impact), max(knock, _KNOCK))
    if outcome.blow and island.free.sum() <= _FEW_BODIES * 4:
        shortest = _BLOW * island.wave_times[island.is_rigid].min()
        sudden = min(sudden, max(island.gap / outcome.blow, shortest, _BOUNCE))
    if h > _KNOCK and is_wrenched(island, prediction.history.x, after.x):
        sudden = min(sudden, h / 2)
    smooth = min(_for_swings(island, held, h, moves, miss, impact), _for_spins(island, held, after))
    if sudden < _REJECTED * h or smooth < _FAR_TOO_LONG * h:
        return Verdict(max(min(sudden, smooth), _MOST_CUT * h), True)

    effort = _GROWTH if iterations < _HARD else 1.0 if iterations < _DEAR else _REJECTED
    is_resting = (moves.whole < island.gap).all()
    longest = min(max(effort * h, min(_GROWTH * h, _KNOCK)), (2 if is_resting else 1) * _USUAL)
    if island.linkage and island.linkage.is_pushed and not is_resting:
        longest = min(longest, _PUSHED)
    return Verdict(max(min(smooth, sudden, longest), _MOST_CUT * h), False)


def is_wrenched(island: Island, before: Array, after: Array) -> bool:
    """Whether an edge of cloth has jumped in length, as when contacts in a pinch fight."""
    given = island.cloth_edges, island.anchors, before, after, _WRENCH
    return count_wrenched(island.crew.ready, len(island.cloth_edges), *given) > 0


def _for_swings(
    island: Island, held: Holding, h: float, moves: _Spread, miss: _Spread, impact: _Spread
) -> float:
    """What impacts have just done by fits and starts need not be followed more finely."""
    masking = np.cbrt(1 + _MASKING * (island.damping + island.drag)[island.firsts])
    share = _FREE_MISS * masking
    share[held.met] = np.maximum(share, _MISS)[held.met]
    errors = np.zeros(len(share))
    for move, missed in ((moves.whole, miss.mean), (moves.rest, miss.rest)):
        amplitude = move * np.sqrt(move / (missed + 1e-300))
        error = missed / (share * move + impact.whole + 1e-300)
        errors = np.maximum(errors, error * (amplitude > _UNSEEN * island.body_sizes))
    is_cloth = island.kinds[island.firsts] == Kind.CLOTH
    shortest = np.where(is_cloth, _RIPPLE, np.minimum(masking * _WOBBLE, _RIPPLE))
    shortest[island.is_rigid] = _KNOCK
    return float(np.maximum(_suited(h, errors), shortest).min())


def _for_spins(island: Island, held: Holding, history: History) -> float:
    x, v = history.x[island.rigid], history.v[island.rigid]
    spins = norms(turns_of(x - x.mean(axis=1, keepdims=True), v))
    shortest = np.clip(_SPIN * island.free.sum() / _FEW_NODES, _SPIN, _KNOCK)
    # A loose ball's velocities on a fixture are those of `rolling`, which needs no short steps.
    is_load = (island.rims.is_flat & island.is_movable)[held.met].any(axis=1)
    is_wheel = (island.radii == 0) | island.is_jointed
    is_wheel[held.met[is_load]] = True
    is_wheel &= island.rims.nodes >= 0
    rolls = np.isin(island.rigid_bodies, held.met) & is_wheel[island.rigid_bodies]
    longest = (np.where(rolls, _ROLL, _TURN) / (spins + 1e-300)).min(initial=np.inf)
    return float(max(longest, shortest))


def _for_bounces(
    island: Island, held: Holding, h: float, moves: _Spread, miss: _Spread, impact: _Spread
) -> float:
    """For the solids and balloons that touch something, and the rigid bodies that touch them."""
    bounces = [each.body.kind is Kind.SOLID or each.body.holds_gas for each in island.bodies]
    is_solid = island.is_movable & bounces
    touching = np.zeros(len(island.bodies), np.bool_)
    touching[held.met[is_solid[held.met].any(axis=1)]] = True
    if not touching.any():
        return np.inf
    gravity, sizes = norms(island.loads.gravity[island.firsts]), island.body_sizes
    slowest = h * _SLOWEST_BOUNCE * np.sqrt(gravity * sizes + sizes**2)
    # An impulse that stops the whole of a solid, and not only its skin, swallows its bounce.
    swallowed = impact.mean**2 / (impact.whole + 1e-300)
    errors = np.maximum(
        miss.mean / (_MISS * moves.whole + slowest),
        swallowed / (_SWALLOWED * moves.whole + slowest),
    )
    crossing = min(
        island.body_sizes[own]
        * math.sqrt(3 * island.bodies[own].density / island.values[own]["young"])
        for own in np.flatnonzero(touching & is_solid)
    )
    suited = _suited(h, errors[touching & (is_solid | island.is_rigid)]).min()
    return float(max(suited, min(_WAVE * crossing, _KNOCK), _BOUNCE))


def _suited(h: float, errors: Array) -> Array:
    return np.asarray(_SAFETY * h / np.sqrt(errors + 1e-300))
