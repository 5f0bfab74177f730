"""Where a scene's constraints grip their bodies, and what hangs from each."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pliant.arrays import Array, arange, norms, units
from pliant.geometry.components import components
from pliant.geometry.topology import sides
from pliant.model.pose import keeps_shape
from pliant.scene.body import Kind
from pliant.scene.constraint import Constraint, ConstraintKind

if TYPE_CHECKING:
    from pliant.model.model import BodyModel, Model

WORLD = -1  # In place of a body.
_FEWEST = {Kind.SOLID: 8, Kind.CLOTH: 6, Kind.ROD: 2, Kind.COLLIDER: 12}  # Nodes of a patch.
_MOST = 24
_SHARP = 0.003  # Of a patch's squared radius: within this, nodes bear a point alike.


class Mount(NamedTuple):
    body: int
    nodes: Array  # Of the model.
    shares: Array
    mass: float  # Or 0 if forces do not move it.


class Seat(NamedTuple):
    """A constraint as the model starts."""

    mounts: tuple[int, int]
    anchors: Array  # On each, in the world.
    axis: Array


class Burden(NamedTuple):
    """What a constraint carries: the lighter side of it, or the side that is not the ground's."""

    mass: float
    reach: float  # The root mean square of its distance from the joint.
    inertia: float  # About the axis.
    closes: bool  # Whether the joint closes a loop.


def seated(model: Model) -> tuple[list[Mount], list[Seat]]:
    """The first mount is the world's. A body that four nodes carry has one for all its joints."""
    mounts, seats = [Mount(WORLD, arange(0), np.zeros(0), 0.0)], []
    places, known = {b.body.name: i for i, b in enumerate(model.bodies)}, dict[bytes, int]()
    for each in model.scene.constraints:
        indices = [places[name] for name in each.bodies]
        anchors, own = _anchors(model, each, indices), [0, 0]
        for side, index in enumerate(indices):
            mount = _mount(model, index, anchors[side], each)
            own[side] = known.setdefault(
                mount.nodes.tobytes() + mount.shares.tobytes(), len(mounts)
            )
            mounts += [mount] * (own[side] == len(mounts))
        axis = np.array(each.axis if each.axis and any(each.axis) else (0.0, 0.0, 1.0))
        seats.append(Seat((own[0], own[1]), anchors, units(axis[None])[0]))
    return mounts, seats


def _anchors(model: Model, constraint: Constraint, indices: list[int]) -> Array:
    """They go along with a body that was lifted off the ground, or eased clear of another."""
    bodies = [model.bodies[index] for index in indices]
    if constraint.location is None:
        nodes = bodies[0].nodes
        x, masses = model.positions[nodes], model.masses[nodes]
        centre = masses @ x / masses.sum() if masses.any() else bodies[0].embedding.apply(x).mean(0)
        return np.array([centre, centre])
    other = constraint.other_location if constraint.has_length else constraint.location
    shifts = np.zeros((1, 3)) if model.shifts is None else model.shifts[indices]
    shift = shifts[norms(shifts).argmax()] + (0, 0, max(b.lift for b in bodies))
    return np.asarray(np.array([constraint.location, other]) + shift)


def distances_to_joints(model: Model, index: int) -> Array:
    """By node of a body, to the nearest that is on it."""
    names, x = [b.body.name for b in model.bodies], model.positions[model.bodies[index].nodes]
    distances = np.full(len(x), np.inf)
    for each in model.scene.constraints:
        if index in (indices := [names.index(name) for name in each.bodies]):
            anchor = _anchors(model, each, indices)[indices.index(index)]
            distances = np.minimum(distances, norms(x - anchor))
    return distances


def _mount(model: Model, index: int, anchor: Array, constraint: Constraint) -> Mount:
    body = model.bodies[index]
    nodes = arange(body.nodes.stop)[body.nodes]
    is_whole = body.body.kind is Kind.RIGID or keeps_shape(body.body)
    if not is_whole:
        nodes = nodes[_patch(model, body, anchor, constraint.radius)]
        is_free = model.pins[nodes] < 1
        is_pinned = not is_free[0] or is_free.sum() < 2  # It then rides the pins, or their rig.
        nodes = np.sort(nodes if is_pinned else nodes[is_free])
        if is_pinned and (held := nodes[model.pins[nodes] == 1]).size:
            nodes = held
    masses = model.masses[nodes] * (model.pins[nodes] < 1)
    shares = masses.copy() if masses.any() else np.ones(len(nodes))
    is_point = constraint.kind in (ConstraintKind.BALL, ConstraintKind.SPRING)
    if is_point and not (is_whole or constraint.radius):  # A fit would let a corner curl away.
        squares = np.square(model.positions[nodes] - anchor).sum(axis=1)
        shares /= squares + _SHARP * squares.mean() + 1e-300
    shares /= shares.sum()
    return Mount(
        index, nodes, shares, float(1 / (shares**2 / masses).sum()) if masses.any() else 0.0
    )


def _patch(model: Model, body: BodyModel, anchor: Array, radius: float) -> Array:
    """Counted from the body's first node, with the nearest first."""
    discrete, x = body.discrete, model.positions[body.nodes]
    distances = norms(x - anchor)
    if body.body.kind is not Kind.COLLIDER:
        distances[discrete.volumes == 0] = np.inf
    order = np.argsort(np.round(distances, 9), kind="stable")
    fewest = _FEWEST[body.body.kind] + 2 * (discrete.normals is not None)  # Ghosts hold its twist.
    if body.body.can_tear:
        around = order[: max(_MOST, np.count_nonzero(distances <= radius))]
        order = _on_one_piece(around, discrete.faces, len(x))
    near = order[: max(fewest, np.count_nonzero(distances[order] <= radius))]
    near = near[np.isfinite(distances[near])]
    chosen, gaps = [0], norms(x[near] - x[near[0]])
    while len(chosen) < min(len(near), _MOST):  # Each is the farthest from those before it.
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, norms(x[near] - x[near[chosen[-1]]]))
        gaps[chosen] = -1
    return near[chosen]


def _on_one_piece(nodes: Array, faces: Array, count: int) -> Array:
    """Those that no tear has parted from the first."""
    edges = sides(faces)
    pieces = components(edges[np.isin(edges, nodes).all(axis=1)], count)
    return np.asarray(nodes[pieces[nodes] == pieces[nodes[0]]])


def burdens_of(model: Model, mounts: list[Mount], seats: list[Seat]) -> list[Burden]:
    """By a tree that spans the bodies, and grows from what forces do not move."""
    ends = [[mounts[k].body if mounts[k].mass else WORLD for k in seat.mounts] for seat in seats]
    around = defaultdict(list)
    for joint, (first, second) in enumerate(ends):
        around[first].append((joint, second))
        around[second].append((joint, first))
    is_spring = [each.kind is ConstraintKind.SPRING for each in model.scene.constraints]
    origin = seats[0].anchors[0]
    moments = {body: _moments(model, body, origin) for body in around}
    own, carried, seen = dict(moments), dict[int, Array](), set[int]()
    for root in sorted(around):
        if root in seen:
            continue
        seen.add(root)
        tree = [(-1, root, root)]
        for _, body, _ in tree:
            for joint, other in around[body]:
                if other not in seen and not is_spring[joint]:
                    seen.add(other)
                    tree.append((joint, other, body))
        for _, body, parent in tree[:0:-1]:
            moments[parent] = moments[parent] + moments[body]
        for joint, body, _ in tree[1:]:
            rest = moments[root] - moments[body]
            is_heavier = root != WORLD and rest[3, 3] < moments[body][3, 3]
            carried[joint] = rest if is_heavier else moments[body]
    return [
        _burden(
            carried.get(joint, own[ends[joint][0]] + own[ends[joint][1]]),
            seat.anchors[0] - origin,
            seat.axis,
            joint not in carried,
        )
        for joint, seat in enumerate(seats)
    ]


def _moments(model: Model, body: int, origin: Array) -> Array:
    """Its mass, first moment and second, as one matrix."""
    if body == WORLD:
        return np.zeros((4, 4))
    nodes = model.bodies[body].nodes
    x = np.pad(model.positions[nodes] - origin, ((0, 0), (0, 1)), constant_values=1)
    return np.asarray((model.masses[nodes] * x.T) @ x)


def _burden(moments: Array, anchor: Array, axis: Array, closes: bool) -> Burden:
    shift = np.column_stack([np.eye(3), -anchor])
    second, mass = shift @ moments @ shift.T, float(moments[3, 3])
    if mass <= 0:
        return Burden(1.0, 1.0, 1.0, closes)
    inertia = float(np.trace(second) - axis @ second @ axis)
    return Burden(mass, float(np.sqrt(np.trace(second) / mass)), max(inertia, 1e-300), closes)
