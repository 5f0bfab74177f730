"""Continuous collision detection, by conservative advancement.

Any direction along which two features are apart proves that they do not touch, and under linear
motion it is exactly known how long that proof holds. Each round takes the direction of the closest
points and advances that far. Rounding in the closest points can cost a round but never a missed
collision, and unlike a bound on speed, this lets features slide past each other in one round.
"""

import math

from pliant.compute.jit import helper, inlined
from pliant.geometry.closest_points import Points, closest, combine
from pliant.geometry.vectors import Vector, add, dot, norm, scale, subtract

NEVER = 2.0  # Later than any time of impact.
_MOST_ROUNDS = 2000
_ROUNDING = 1e-14  # Of the features' size: a smaller gap proves nothing.


@helper
def between(start: Points, end: Points, t: float) -> Points:
    return (
        add(start[0], scale(t, subtract(end[0], start[0]))),
        add(start[1], scale(t, subtract(end[1], start[1]))),
        add(start[2], scale(t, subtract(end[2], start[2]))),
        add(start[3], scale(t, subtract(end[3], start[3]))),
    )


@helper
def separation(edges: bool, p: Points) -> tuple[float, Vector]:
    """The distance between the features, and the direction from the second to the first."""
    vector = combine(closest(edges, p), p)
    distance = norm(vector)
    return distance, scale(1 / (distance + 1e-300), vector)


@inlined
def gap_along(axis: Vector, edges: bool, p: Points) -> float:
    a, b, c, d = dot(axis, p[0]), dot(axis, p[1]), dot(axis, p[2]), dot(axis, p[3])
    return min(a, b) - max(c, d) if edges else a - max(b, c, d)


@helper
def time_apart(
    edges: bool, start: Points, end: Points, direction: Vector, distance: float
) -> float:
    """How long the features stay at least `distance` apart along `direction`."""
    time, split = NEVER, 2 if edges else 1
    for a in range(split):
        for b in range(split, 4):
            first = dot(direction, subtract(start[a], start[b])) - distance
            last = dot(direction, subtract(end[a], end[b])) - distance
            if not first > 0:
                return 0.0
            if not last > 0:
                time = min(time, first / (first - last))
    return time


@helper
def time_of_impact(edges: bool, start: Points, end: Points, offset: float, margin: float) -> float:
    """A time in [0, 1) before the features come within `offset` of each other, or `NEVER`.

    They are then about `margin` further apart than that, or half their first gap if that is less.
    """
    size = 0.0
    for corner in range(1, 4):
        size += norm(subtract(start[corner], start[0])) + norm(subtract(end[corner], end[0]))
    offset += _ROUNDING * (size + math.sqrt(dot(start[0], start[0])))
    t = 0.0
    for attempt in range(_MOST_ROUNDS):
        now = between(start, end, t)
        distance, direction = separation(edges, now)
        if attempt == 0:
            margin = min(margin, 0.5 * (distance - offset))
        if not 0 < margin < distance - offset:
            break
        step = time_apart(edges, now, end, direction, offset + 0.8 * margin)
        if step == NEVER:
            return NEVER
        if step == 0:
            break
        t += step * (1 - t)
    return min(t, 1 - 1e-12)
