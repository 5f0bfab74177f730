"""The augmented Lagrangian of contact with Coulomb friction.

For a gap `c` beyond its target, a stiffness `k` and the last estimate `N0` of the normal force,
the force is `N = max(0, N0 - k c)`. For a slip `u` since the step began and the last estimate `T0`,
friction is `T0 - k u`, shortened to `limit`. Once the estimates stop changing, each pair keeps its
gap exactly and either sticks exactly or slides at the limit, whatever `k` is.
"""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.crew import Chunk, parallel
from pliant.geometry.vectors import add, dot, norm, put, row, scale, subtract
from pliant.solvers.final.contact.linearisation import PAIRS, Planes
from pliant.solvers.final.linear.blocks import block, times


class Penalties(NamedTuple):
    stiffness: Array
    grip_stiffness: Array
    target: Array
    limit: Array
    push: Array  # N0
    grip: Array  # T0


class Response(NamedTuple):
    gap: Array
    push: Array
    grip: Array
    pull: Array  # By how much the normal spring would pull, if it could.
    slip: Array  # By how much the friction spring would pass its limit; negative while it sticks.
    hessian: Array  # By the weighted sum of the pair's vertices.

    @staticmethod
    def empty(count: int) -> "Response":
        return Response(*(np.empty((count, *shape)) for shape in ((), (), (3,), (), (), (3, 3))))


@parallel(PAIRS)
def respond(
    chunk: Chunk, planes: Planes, springs: Penalties, start: Array, vertices: Array, out: Response
) -> float:
    """Returns the energy."""
    energy = 0.0
    for pair in range(chunk.first, chunk.last):
        normal, gap, slip = row(planes.normal, pair), -planes.offset[pair], (0.0, 0.0, 0.0)
        for corner in range(4):
            v, weight = planes.corners[pair, corner], planes.weights[pair, corner]
            gap += weight * dot(normal, row(vertices, v))
            slip = add(slip, scale(weight, subtract(row(vertices, v), row(start, v))))
        k, kt, limit = springs.stiffness[pair], springs.grip_stiffness[pair], springs.limit[pair]
        wanted = springs.push[pair] - k * (gap - springs.target[pair])
        push = max(0.0, wanted)
        energy += 0.5 * push * push / k
        out.gap[pair], out.push[pair], out.pull[pair] = gap, push, push - wanted

        last = row(springs.grip, pair)
        grip = subtract(last, scale(kt, slip))
        grip = subtract(grip, scale(dot(grip, normal), normal))
        size, sideways, along = norm(grip), kt, 0.0
        if size < limit:
            energy += 0.5 * size * size / kt
        else:
            energy += limit * (size - 0.5 * limit) / kt
            sideways, grip = kt * limit / (size + 1e-300), scale(limit / (size + 1e-300), grip)
            # Sliding has no stiffness along itself, so a plain Newton step jumps over the point of
            # sticking. Here that stiffness fades only as far as the last estimate agrees.
            along = max(0.0, dot(last, grip)) / (limit * max(limit, norm(last)) + 1e-300)
        way = scale(1 / (limit + 1e-300), grip)
        out.slip[pair] = size - limit
        put(out.grip, pair, grip)
        across = k * (push > 0) - sideways
        for i in range(3):
            own = subtract(scale(across * normal[i], normal), scale(sideways * along * way[i], way))
            put(out.hessian, 3 * pair + i, own)
            out.hessian[pair, i, i] += sideways
    return energy


@parallel(PAIRS)
def work_along(chunk: Chunk, springs: Penalties, lines: Array, share: float) -> float:
    """Of the forces at a share of a step, over all of it. `trace_lines` has filled `lines`."""
    work = 0.0
    for pair in range(chunk.first, chunk.last):
        gap, closing = lines[pair, 0, 0], lines[pair, 0, 1]
        wanted = springs.push[pair] - springs.stiffness[pair] * (gap + share * closing)
        work += max(0.0, wanted) * closing
        limit = springs.limit[pair]
        if limit > 0:
            move = row(lines, 3 * pair + 2)
            grip = subtract(
                row(lines, 3 * pair + 1), scale(share * springs.grip_stiffness[pair], move)
            )
            work += dot(grip, move) * min(1.0, limit / (norm(grip) + 1e-300))
    return work


@parallel(PAIRS)
def trace_lines(
    chunk: Chunk,
    planes: Planes,
    springs: Penalties,
    response: Response,
    start: Array,
    vertices: Array,
    moves: Array,
    lines: Array,
) -> float:
    """Returns the stiffness in `response`, which is at `vertices`, against the moves.

    Each pair's lines are its gap beyond its target and how that changes, the friction that would
    hold it, and its move across the normal.
    """
    curvature = 0.0
    for pair in range(chunk.first, chunk.last):
        normal, move, slip = row(planes.normal, pair), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
        for corner in range(4):
            v, weight = planes.corners[pair, corner], planes.weights[pair, corner]
            move = add(move, scale(weight, row(moves, v)))
            slip = add(slip, scale(weight, subtract(row(vertices, v), row(start, v))))
        grip = subtract(row(springs.grip, pair), scale(springs.grip_stiffness[pair], slip))
        put(lines, 3 * pair, (response.gap[pair] - springs.target[pair], dot(move, normal), 0.0))
        put(lines, 3 * pair + 1, subtract(grip, scale(dot(grip, normal), normal)))
        put(lines, 3 * pair + 2, subtract(move, scale(dot(move, normal), normal)))
        curvature += dot(move, times(block(response.hessian, pair), move))
    return curvature
