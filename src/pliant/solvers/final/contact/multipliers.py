"""The kernels that keep the list of pairs and set their springs; `contacts` has the method."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.crew import Chunk, parallel
from pliant.compute.jit import kernel
from pliant.contact.candidates import VERTEX_GROUND, ContactTable, pair_kind
from pliant.contact.narrow_phase.ccd import NEVER
from pliant.contact.painted_friction import friction_share
from pliant.geometry.vectors import add, dot, put, row, scale
from pliant.materials.contact_gap import LEAST_GAP
from pliant.solvers.final.contact.augmented_lagrangian import Penalties, Response
from pliant.solvers.final.contact.linearisation import PAIRS, Planes

_IDLE = 12  # In trials: a pair that bears nothing is then forgotten.
# Closing a leftover shortfall at once would kick the bodies, and a stack would never rest. So a
# step of the usual length closes this share of it, and all beyond this share of the gap. A short
# one is in less haste, until the shortfall reaches the last share.
_CLOSED, _MOST_FORGIVEN, _EVER_FORGIVEN = 0.1, 0.3, 0.6
_CUSHION_FADE = 0.3  # The share of a released pair's force that the next iteration remembers.
_SPENT = 1e-5  # Of its spring: a cushion that is not worth its place in the linear system.
_SOFTEST = 10.0  # The most that a pair gives, in the compliance of its spring.


class Multipliers(NamedTuple):
    keys: Array  # In rising order.
    push: Array
    grip: Array
    load: Array  # The normal force that limits friction.
    recent: Array  # The normal force of late, fading.
    moment: Array  # Where along the trial motion its plane stands.
    idle: Array

    @staticmethod
    def new(keys: Array) -> Multipliers:
        (push, load, recent, idle), moment = np.zeros((4, len(keys))), np.ones(len(keys))
        return Multipliers(keys, push, np.zeros((len(keys), 3)), load, recent, moment, idle)


class Softness(NamedTuple):
    """By vertex."""

    body: Array
    area: Array
    slickness: Array
    compliance: Array  # Its compliance in m/N,
    boost: Array  # and the factor that cuts it.
    firmest: float


@kernel
def merge_keys(
    pairs: Multipliers, hits: Array, hit_times: Array, corners: Array, first: Array, merged: Array
) -> int:
    """Lists the pairs to keep and the hits to add, each as a key, its old row and its hit, or -1.

    A collision is added only if it is the first for one of its vertices. The rest may lie behind
    those. `first` has `CLEAR` for each vertex.
    """
    for hit in range(len(hits)):
        for v in corners[hit]:
            first[v] = min(first[v], hit_times[hit])
    old = hit = count = 0
    while old < len(pairs.keys) or hit < len(hits):
        known = hit == len(hits) or (old < len(pairs.keys) and pairs.keys[old] <= hits[hit])
        key = pairs.keys[old] if known else hits[hit]
        met = hit < len(hits) and hits[hit] == key
        if known:
            wanted = met or pairs.idle[old] < _IDLE
        else:
            wanted = hit_times[hit] >= NEVER
            for k in range(4):
                wanted |= hit_times[hit] <= first[corners[hit, k]]
        merged[0, count], merged[1, count] = key, old if known else -1
        merged[2, count] = hit if met else -1
        old, hit, count = old + known, hit + met, count + wanted
    return count


@parallel(PAIRS)
def carry_over(
    chunk: Chunk,
    rows: Array,
    old: Multipliers,
    old_planes: Planes,
    pairs: Multipliers,
    planes: Planes,
) -> None:
    for pair in range(chunk.first, chunk.last):
        k = rows[pair]
        if k >= 0:
            pairs.push[pair], pairs.load[pair] = old.push[k], old.load[k]
            pairs.recent[pair], pairs.moment[pair] = old.recent[k], old.moment[k]
            pairs.idle[pair] = old.idle[k]
            planes.offset[pair], planes.resting[pair] = old_planes.offset[k], old_planes.resting[k]
            put(pairs.grip, pair, row(old.grip, k))
            put(planes.normal, pair, row(old_planes.normal, k))
            for corner in range(4):
                planes.corners[pair, corner] = old_planes.corners[k, corner]
                planes.weights[pair, corner] = old_planes.weights[k, corner]


@parallel(PAIRS)
def set_springs(
    chunk: Chunk,
    softness: Softness,
    table: ContactTable,
    pairs: Multipliers,
    planes: Planes,
    start: Array,
    gives: Array,
    haste: float,
    springs: Penalties,
    frictions: Array,
    movable: Array,
) -> None:
    for pair in range(chunk.first, chunk.last):
        compliance = boost = first_gap = 0.0
        for corner in range(4):
            v, weight = planes.corners[pair, corner], planes.weights[pair, corner]
            compliance, boost = (
                compliance + weight * weight * softness.compliance[v],
                max(boost, softness.boost[v]),
            )
            first_gap += weight * dot(row(start, v), row(planes.normal, pair))
        stiffness = springs.grip_stiffness[pair] = min(
            boost / (compliance + 1e-200), softness.firmest
        )
        a, b, target = planes.corners[pair, 0], planes.corners[pair, 3], planes.resting[pair]
        other = -1 if pair_kind(pairs.keys[pair]) == VERTEX_GROUND else softness.body[b]
        halving = table.resistance[softness.body[a], other] * min(
            softness.area[a], softness.area[b]
        )
        if halving > 0:
            # The gap closes along a hyperbola, from the resting gap toward the least.
            left = 1 / (1 + 2 / halving * pairs.push[pair])
            stiffness = 1 / (1 / stiffness + target * (1 - LEAST_GAP) * 2 / halving * left * left)
            target *= LEAST_GAP + (1 - LEAST_GAP) * left
        if len(gives) and gives[pair] > 0:  # In series with its spring.
            give = min(gives[pair] * target, _SOFTEST / stiffness)
            target, stiffness = target - give * pairs.push[pair], stiffness / (1 + stiffness * give)
        shortfall = max(target + planes.offset[pair] - first_gap, 0.0)
        closed = shortfall - (1 - _CLOSED) * min(shortfall, _MOST_FORGIVEN * target)
        target -= min(shortfall - haste * closed, _EVER_FORGIVEN * target)
        c, w = planes.corners[pair], planes.weights[pair]
        share = friction_share(softness.slickness, (a, c[1], c[2], b), (w[0], w[1], w[2], w[3]))
        frictions[pair] = share * table.friction[softness.body[a], other]
        movable[pair] = compliance > 0
        springs.stiffness[pair], springs.target[pair] = stiffness, target
        springs.limit[pair] = frictions[pair] * pairs.load[pair]


@parallel(PAIRS)
def add_cushions(
    chunk: Chunk,
    softness: Softness,
    spacing: float,
    recent: Array,
    planes: Planes,
    springs: Penalties,
    response: Response,
    rooms: Array,
    touching: Array,
) -> None:
    """A pair that has just let go gets force over room, as a barrier has, or the step would carry
    it far through. A pinched pair gets the stiffness of a plane that tilts as it slides, or the
    light body would shoot out sideways.

    It also writes each pair's room, and marks the bodies that something pushes.
    """
    for pair in range(chunk.first, chunk.last):
        force = recent[pair] = max(response.push[pair], _CUSHION_FADE * recent[pair])
        k, normal, pinched = springs.stiffness[pair], row(planes.normal, pair), False
        room = max(response.gap[pair] - springs.target[pair] - springs.push[pair] / k, 1e-200)
        rooms[pair] = room
        if force == 0:
            continue
        for corner in range(0, 4 * (response.push[pair] > 0), 3):
            if not touching[softness.body[planes.corners[pair, corner]]]:  # Threads share them.
                touching[softness.body[planes.corners[pair, corner]]] = True
        cushion = min(k, force / room) * (response.push[pair] == 0)
        if response.push[pair] == 0 and cushion < _SPENT * k:
            continue
        for corner in range(4):
            pinched |= softness.boost[planes.corners[pair, corner]] > 30
        for i in range(3):
            own = add(row(response.hessian, 3 * pair + i), scale(cushion * normal[i], normal))
            put(response.hessian, 3 * pair + i, own)
            response.hessian[pair, i, i] += 3 * pinched * force / spacing
