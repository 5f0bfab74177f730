"""Lays some of a model's joints out as a mechanism."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array, arange, units
from pliant.geometry.rotations import quaternions_of
from pliant.model.constraints.joints import Burden, Mount, Seat
from pliant.model.model import Model
from pliant.scene.body import Kind
from pliant.scene.constraint import Constraint, ConstraintKind
from pliant.solvers.joints import mechanism as columns
from pliant.solvers.joints.mechanism import ROWS, SLIDE, TURN, Mechanism, new_mechanism

_LINE_INERTIA = 1e-3  # Of a patch's own, added about every axis.


def axial_row(constraint: Constraint) -> int:
    return TURN if constraint.turns else SLIDE


def leaders_of(constraints: Sequence[Constraint]) -> list[int]:
    """By constraint, the one that it is geared to, or -1."""
    places = {each.name: index for index, each in enumerate(constraints)}
    return [places[each.leader] if each.leader else -1 for each in constraints]


def banded(joints: Sequence[int], touched: Sequence[Sequence[int]]) -> list[int]:
    """In reverse Cuthill-McKee order. `touched` has each joint's mounts that forces move."""
    around = defaultdict(list)
    for joint in joints:
        for mount in touched[joint]:
            around[mount].append(joint)

    def search(first: int) -> list[int]:
        found = {first: None}
        for joint in (order := [first]):
            near = dict.fromkeys(
                k for mount in touched[joint] for k in around[mount] if k not in found
            )
            found |= near
            order += near
        return order

    done: dict[int, None] = {}
    for joint in joints:
        if joint not in done:
            done |= dict.fromkeys(search(search(joint)[-1])[::-1])
    return [*done]


def laid_out(
    model: Model,
    mounts: Sequence[Mount],
    seats: Sequence[Seat],
    burdens: Sequence[Burden],
    joints: Sequence[int],
) -> tuple[Mechanism, Array, Array]:
    """Also gives which of the model's joints and mounts it has, in its own order."""
    constraints = model.scene.constraints
    leaders = leaders_of(constraints)
    sides = [
        [*seat.mounts, *(seats[leader].mounts if leader >= 0 else ())]
        for seat, leader in zip(seats, leaders, strict=True)
    ]
    order = banded(joints, [[k for k in own if mounts[k].mass] for own in sides])
    used = sorted({k for joint in order for k in sides[joint]})
    places, own = {k: place for place, k in enumerate(used)}, [mounts[k] for k in used]
    m = new_mechanism(len(own), sum(len(each.nodes) for each in own), len(order))
    centres = _set_mounts(m, model, own)
    m.sides[:] = -1
    for place, joint in enumerate(order):
        each, seat, leader = constraints[joint], seats[joint], leaders[joint]
        m.sides[place, : len(sides[joint])] = [places[k] for k in sides[joint]]
        measure = columns.BY_SWING if each.kind is ConstraintKind.BALL else columns.BY_AXES
        led = ROWS * order.index(leader) + axial_row(constraints[leader]) if leader >= 0 else -1
        measure = columns.BY_LENGTH if each.has_length else measure
        m.kinds[place] = axial_row(each), measure, led, burdens[joint].closes
        frame = m.frames[place]
        frame[: columns.FRAME] = (seat.anchors - centres[m.sides[place, :2]]).ravel()
        frame[columns.OFFSET] = 0 if each.has_length else each.to_si * each.start_value
        frame[columns.RATIO] = each.mimic_ratio
    m.frames[:, columns.FRAME : columns.OFFSET] = _frames(np.array([seats[j].axis for j in order]))
    return _with_matrix(m), np.array(order, np.int64), np.array(used, np.int64)


def _set_mounts(m: Mechanism, model: Model, mounts: Sequence[Mount]) -> Array:
    """Gives their centres. Patches that share nodes seem lighter, so as not to overshoot."""
    m.starts[1:] = np.cumsum([len(each.nodes) for each in mounts])
    m.nodes[:] = np.concatenate([each.nodes for each in mounts])
    m.shares[:] = np.concatenate([each.shares for each in mounts])
    m.points[:], uses, centres = model.positions[m.nodes], np.bincount(m.nodes), []
    for place, each in enumerate(mounts):
        points = slice(*m.starts[place : place + 2])
        centres.append(each.shares @ m.points[points])
        m.arms[points] = m.points[points] - centres[-1]
        inertia = float(each.shares @ np.square(m.arms[points]).sum(axis=1))
        is_whole = len(each.nodes) == 4 and model.scene.bodies[each.body].kind is Kind.RIGID
        slack = 0.0 if is_whole else _LINE_INERTIA * inertia or 1.0
        lightness = each.shares @ uses[each.nodes] / each.mass if each.mass else 0.0
        m.mounts[place, columns.TRAITS] = lightness, slack, 0.0
    m.turns[:, 0] = 1
    return np.array(centres)


def _frames(axes: Array) -> Array:
    across = units(np.cross(axes, np.eye(3)[abs(axes).argmin(axis=1)]))
    return quaternions_of(np.stack([axes, across, np.cross(axes, across)], axis=2))


def _with_matrix(m: Mechanism) -> Mechanism:
    around = defaultdict(list)
    for joint, side in np.argwhere((m.sides >= 0) & (m.mounts[m.sides, columns.TRAITS, 0] > 0)):
        around[m.sides[joint, side]].append((joint, side))
    pairs = [(*a, *b) for own in around.values() for a in own for b in own if b[0] <= a[0]]
    couplings, firsts = np.array(pairs, np.int64).reshape(-1, 4), arange(len(m.sides))
    np.minimum.at(firsts, couplings[:, 0], couplings[:, 2])
    m.columns[:] = np.repeat(ROWS * firsts, ROWS)
    m.diagonals[:] = np.cumsum(arange(len(m.rows)) - m.columns + 1) - 1
    matrix, factor = np.zeros((2, m.diagonals[-1] + 1))
    return m._replace(couplings=couplings, matrix=matrix, factor=factor)
