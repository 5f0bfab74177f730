"""What each trial pose tells about the pairs; `active_set` has the method."""

from typing import NamedTuple

from pliant.arrays import Array
from pliant.compute.crew import Chunk, parallel
from pliant.geometry.vectors import put, row
from pliant.solvers.final.contact.augmented_lagrangian import Penalties, Response
from pliant.solvers.final.contact.linearisation import PAIRS, Planes
from pliant.solvers.final.contact.multipliers import Multipliers, Softness

GAP_TOLERANCE, STRICTEST = 0.1, 15  # Of the resting gap, and the most by which that is divided.
_MOST_SHORTFALL, _LEAST_LEFT = 0.7, 0.15  # Likewise.
_OF_THE_MOVE = 0.02  # The tolerance between slow bodies.
_LOATH = 5  # In trials: how long a force may take to die away.
_STALLED = 0.6  # A shortfall that keeps this share through a full step needs a stiffer spring.
# Columns of the sums that learning gives.
SLIDING, UNFORESEEN, UPHEAVAL, LOAD, CAPSTAN, SUMS = range(6)


class Trial(NamedTuple):
    """By pair."""

    pairs: Multipliers
    planes: Planes
    springs: Penalties
    response: Response
    friction: Array
    movable: Array
    shortfall: Array  # Of the gap, in resting gaps, when the planes were placed.


@parallel(PAIRS)
def judge_gaps(
    chunk: Chunk,
    trial: Trial,
    body: Array,
    moves: Array,
    allowed: float,
    strictness: Array,
    errors: Array,
) -> None:
    """Writes the shortfalls, and each gap's distance from its target as a share of what is allowed.

    Unless `strictness` is empty, less is allowed between bodies whose `moves` are short. What is
    left of an error moves them, and would keep a slow pile trembling.
    """
    planes, springs = trial.planes, trial.springs
    for k in range(chunk.first, chunk.last):
        resting, target = planes.resting[k], springs.target[k]
        shortfall = (target - trial.response.gap[k]) * trial.movable[k] / resting
        excess = min(-shortfall, trial.pairs.push[k] / (springs.stiffness[k] * resting))
        room = min(max(target / resting - _LEAST_LEFT, 0.1), _MOST_SHORTFALL)
        error = max(excess / allowed, shortfall / min(allowed, room))
        if len(strictness):
            move = max(moves[body[planes.corners[k, 0]]], moves[body[planes.corners[k, 3]]])
            at_rest = GAP_TOLERANCE * resting / (_OF_THE_MOVE * move + 1e-300)
            error *= max(strictness[k], min(at_rest, STRICTEST))
        trial.shortfall[k], errors[k] = shortfall, error


@parallel(PAIRS)
def learn_forces(
    chunk: Chunk,
    trial: Trial,
    softness: Softness,
    pressed: Array,
    stuck: Array,
    runs: Array,
    eagerness: float,
    needs_boost: Array,
    sums: Array,
) -> None:
    """Takes the forces in the response as the estimates.

    `runs` says of two bodies whether they can make a capstan. `needs_boost` is by vertex.
    """
    pairs, planes, springs, response = trial.pairs, trial.planes, trial.springs, trial.response
    sliding = unforeseen = upheaval = load = capstan = 0.0
    for k in range(chunk.first, chunk.last):
        push, slides = response.push[k] * trial.movable[k], response.slip[k] >= 0
        change = eagerness * (push - pairs.load[k])
        pairs.push[k], pairs.load[k] = push, pairs.load[k] + change
        pairs.idle[k] = 0.0 if push > 0 else pairs.idle[k] + 1
        put(pairs.grip, k, row(response.grip, k))
        sliding += slides * trial.friction[k] * change
        unforeseen += pressed[k] * response.pull[k] + stuck[k] * max(response.slip[k], 0.0)
        unforeseen += push * (pairs.recent[k] == 0)
        upheaval, load = upheaval + abs(change), load + pairs.load[k]
        a, b = softness.body[planes.corners[k, 0]], softness.body[planes.corners[k, 3]]
        capstan += pairs.load[k] * (slides & runs[a, b])

        # A light thing pinched by a heavy one needs a stiffer spring than its mass suggests.
        before, after = (
            trial.shortfall[k],
            (springs.target[k] - response.gap[k]) / planes.resting[k],
        )
        is_slow = (min(before, after) > GAP_TOLERANCE) & (after > _STALLED * before)
        # So does one that is held too far off by a force which its spring is slow to give up.
        is_loath = push > -_LOATH * after * springs.stiffness[k] * planes.resting[k]
        is_slow |= is_loath & (before < -_MOST_SHORTFALL) & (after < _STALLED * before)
        if is_slow and springs.grip_stiffness[k] < softness.firmest:
            for corner in range(4):
                needs_boost[planes.corners[k, corner]] = True
    own = sums[chunk.number]
    own[SLIDING], own[UNFORESEEN], own[UPHEAVAL] = sliding, unforeseen, upheaval
    own[LOAD], own[CAPSTAN] = load, capstan
