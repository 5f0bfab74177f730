"""Takes impacts out of the integrator's history.

A multistep method carries each change on into the next steps. After an impact that would throw a
body back, at 0.4 to 1.2 times its speed. So the part of a step that contacts forced is treated as
an impulse, and what they now bear is taken out of the accelerations. This is the stabilisation of
Deuflhard, Krause and Ertel (2008), but measured by the step's own matrix in place of the masses:
what is stiff then stops as a whole, and what is soft only where it touches.
"""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, inner, norms, units
from pliant.geometry.components import components
from pliant.solvers.final.contact.active_set import Holding, Rebounds
from pliant.solvers.final.contact.held_pairs import are_hard, held_sides, parts_of, relative_motion
from pliant.solvers.final.island import Island
from pliant.solvers.final.knocks import are_turning, without_knocks
from pliant.solvers.final.multistep import History
from pliant.solvers.final.potential import Potential
from pliant.solvers.final.restitution import blows_of, rebounded
from pliant.solvers.final.rigid_update import rigid_part, spinning_afresh
from pliant.solvers.final.rolling import rolled_on, unseen_slips
from pliant.solvers.final.spins import with_spins_kept
from pliant.solvers.step_record import StepRecord

_NEGLIGIBLE = 0.6  # Of the Newton tolerance.
_MOST_PASSES, _MOST_SCALED, _MOST_SHARED = 3, 1.15, 1.5
_LEFT = 0.005  # What a projection may leave of a rigid body's impact.
_SKID = 10  # Gaps a step.
_BLOW = 4.0  # In its weights. With less, a body that turns is only rolling over its facets.
_STRUCK = 0.5  # If impacts make this share of a rigid body's squared miss, they count for it all.


class Outcome(NamedTuple):
    history: History
    miss: Array  # Of the prediction, by free node,
    impact: Array  # and the part of it that contacts forced.
    rebounds: Rebounds
    blow: float  # The greatest speed at which two bouncy bodies have struck each other.
    jolt: float  # The kinetic energy that moving limits and driven blows have given.


def accept(potential: Potential, x: Array, record: StepRecord) -> Outcome:
    """The history after a step that ends at `x`."""
    island, prediction, held = potential.island, potential.prediction, potential.contacts.holding
    free, h = island.free[:, None], prediction.h
    miss, impact = (x - prediction.x) * free, np.zeros_like(x)
    least = _NEGLIGIBLE * float(potential.tolerances[island.free].min(initial=np.inf))

    along, across = parts_of(held, potential.contacts.points(miss))
    unseen = unseen_slips(potential)
    across *= _exceeds(across, unseen)
    if max(abs(along).max(initial=0), abs(across).max(initial=0)) > least:
        # A blow only pushes. What falls short of a predicted rise must learn that it is not rising.
        pushed = along * (~are_hard(potential) | (along > 0))
        impact = _part_of(island, miss, _projected(potential, pushed, across, least, record, 1.0))
        impact = _without_net_impulse(potential, impact)
    turning = are_turning(potential)
    struck = _struck(potential, miss, impact, along, turning)
    forced = miss - prediction.unforced_miss * turning[island.owner, None]
    impact[struck] = forced[struck] - _dragged(potential, struck, miss - impact)
    if len(struck):  # Or a push from a body that has since left would be remembered for good.
        impact = _without_net_impulse(potential, impact)
    # What animation moves changes its speed at once.
    history = prediction.corrected(x, np.where(free, impact, x - prediction.x))
    history = spinning_afresh(history, struck) if len(struck) else history

    unstopped, history = history, potential.stopped(history)
    jolt = _gain(island, unstopped, history)

    blows = blows_of(potential, x)
    bouncing = blows.is_struck | blows.is_leaving
    # What sticks is not parting or slipping. It has only been put back where it belongs.
    along, across = parts_of(held, potential.contacts.points(history.v))
    is_still = (held.sticking > 0) & ~bouncing
    along, across = np.maximum(along, 0) * is_still, across * is_still[:, None]
    across *= _exceeds(h * across, unseen)
    if h * max(along.max(initial=0), abs(across).max(initial=0)) > least:
        parting = _projected(potential, along, across, least / h, record)
        parting = _within(parting, max(along.max(), abs(across).max()))
        history = history.kicked(-_without_net_impulse(potential, parting))

    # The point on which a body rolls is truly on its way up, so its centripetal part is left out.
    curvature, rolling = history.curvature.copy(), island.rigid[turning[island.rigid_bodies]]
    curvature[rolling] = rigid_part(x[rolling], curvature[rolling])
    along, across = parts_of(held, potential.contacts.points(curvature))
    along *= held.is_pressed & ~bouncing & ~(are_hard(potential) & (along > 0))
    across *= ~bouncing[:, None] & _exceeds(0.5 * h * h * across, unseen)
    if 0.5 * h * h * max(-along.min(initial=0), abs(across).max(initial=0)) > least:
        borne = _projected(potential, along, across, 2 * least / h**2, record)
        borne = _part_of(island, history.curvature, borne)
        history = history.unloaded(_without_net_impulse(potential, borne))
    knocked = struck[turning[island.owner[struck[:, 0]]]]
    forgetful = without_knocks(potential, history, knocked, bouncing)
    history = _with_momentum(potential, history, forgetful)
    history = with_spins_kept(potential, history)
    rolled = rolled_on(potential, history, bouncing)
    history, rebounds, blow = rebounded(potential, rolled, blows)
    if history is not rolled and _is_driven(potential, x):
        jolt += _gain(island, rolled, history)
    return Outcome(history, miss, impact, rebounds, blow, jolt)


def _gain(island: Island, before: History, after: History) -> float:
    if after is before:
        return 0.0
    return max(island.kinetic_energy(after.v) - island.kinetic_energy(before.v), 0.0)


def _is_driven(potential: Potential, x: Array) -> bool:
    """Whether animation or a motor may have dealt a blow."""
    island, moves = potential.island, x - potential.prediction.history.x
    return bool(moves[~island.free].any() or (island.linkage and island.linkage.is_driven))


def _exceeds(vectors: Array, lengths: Array | float) -> Array:
    return np.asarray(norms(vectors) >= lengths)[:, None]


def _struck(
    potential: Potential, miss: Array, impact: Array, along: Array, turning: Array
) -> Array:
    """The nodes of the rigid bodies whose whole miss counts as an impact.

    Those that touch are judged together. Otherwise their impulses would not cancel. A blow only
    pushes: `along` is how far each pair has missed its prediction outward.
    """
    island, sides, is_rigid = potential.island, held_sides(potential), are_hard(potential)
    owners = island.rigid_bodies
    joined = sides[is_rigid & island.is_movable[sides].all(axis=1)]
    heaps = components(np.concatenate([joined, island.jointed]), len(island.bodies))[owners]
    falls = potential.prediction.span**2 * island.loads.gravity
    forced, whole, fallen = (
        np.bincount(heaps, np.square(each[island.rigid]).sum(axis=(1, 2)))[heaps]
        for each in (impact, miss, falls)
    )
    pushes = np.repeat(potential.contacts.holding.push * along, 2)
    outward = np.bincount(heaps, np.bincount(sides.ravel(), pushes, len(island.bodies))[owners])
    is_forced = (forced > _STRUCK * whole) & (outward[heaps] > 0)
    is_forced &= (forced > _BLOW**2 * fallen) | ~np.isin(heaps, heaps[turning[owners]])
    is_struck = is_forced | np.isin(heaps, heaps[_are_leaving(potential)])
    return np.asarray(island.rigid[is_struck & ~np.isin(owners, sides[~is_rigid])])


def _dragged(potential: Potential, struck: Array, unforced: Array) -> Array:
    """By struck body that skids, how far friction has held it back. That lasts, and is no impact.

    Its pairs are new in every step, so their forces are rough and it often seems struck.
    """
    if not len(struck):
        return np.zeros((0, 1, 3))
    island, held, sides = potential.island, potential.contacts.holding, held_sides(potential)
    prediction, frictions = potential.prediction, np.zeros((len(island.bodies), 3))
    moves = potential.contacts.points(prediction.x - prediction.history.x)
    skids = norms(relative_motion(held, moves)) > _SKID * island.gap
    sliding = held.sliding * skids[:, None]
    np.add.at(frictions, sides[:, 0], sliding)
    np.add.at(frictions, sides[~held.is_grounded, 1], -sliding[~held.is_grounded])
    ways = units(frictions[island.owner[struck[:, 0]]])
    along = np.einsum("bx,bx->b", unforced[struck].mean(axis=1), ways)
    return np.asarray((along[:, None] * ways)[:, None])


def _are_leaving(potential: Potential) -> Array:
    """By rigid body, whether it has rebounded in this step."""
    island, held = potential.island, potential.contacts.holding
    leaving = held_sides(potential)[np.isin(held.keys, potential.motion.rebounds.keys)]
    return np.isin(island.rigid_bodies, leaving)


def _without_net_impulse(potential: Potential, change: Array) -> Array:
    """Bodies that touch only each other keep their momentum, however roughly this was solved."""
    island, sides = potential.island, held_sides(potential)
    if not potential.is_isolated:
        return change
    is_held = np.logical_or.reduceat(~island.free, island.firsts)
    is_held[sides[potential.contacts.holding.is_grounded]] = True
    heaps = components(sides, len(is_held))
    is_adrift = ~np.isin(heaps, heaps[is_held])
    if not is_adrift.any():
        return change
    heap, masses = heaps[island.owner], island.masses * is_adrift[island.owner]
    totals = np.column_stack([np.bincount(heap, masses * axis) for axis in change.T])
    return np.asarray(change - (totals / (np.bincount(heap, masses)[:, None] + 1e-300))[heap])


def _with_momentum(potential: Potential, before: History, after: History) -> History:
    """Likewise for a change of the whole past."""
    if after is before:
        return after
    pasts = zip(before[1:-1], after[1:-1], strict=True)
    slope, curvature, v, acceleration, jerk = (
        old + _without_net_impulse(potential, new - old) for old, new in pasts
    )
    return History(after.x, slope, curvature, v, acceleration, jerk, after.lengths)


def _part_of(island: Island, whole: Array, part: Array) -> Array:
    """In a wedge, the easiest way to satisfy both sides is to shoot out at any speed.

    So no node's part may exceed the most that any has. In cloth and rods, which are easily
    moved, neither it nor the rest may exceed the node's own.
    """
    shared, size, room = (
        np.einsum("ij,ij->i", *pair) for pair in ((whole, part), (part, part), (whole, whole))
    )
    room = _MOST_SHARED**2 * room.max()
    size = np.maximum(size, 1e-20 * room + 1e-300)
    shares = np.where(island.is_thin, shared / size, np.sqrt(room / size))
    return np.asarray(shares.clip(0, 1)[:, None] * part)


def _within(change: Array, most: float) -> Array:
    """Likewise for a change that is only to undo relative motions, of this size at most."""
    lengths, limit = np.linalg.norm(change, axis=1, keepdims=True), _MOST_SHARED * most
    return np.asarray(change * (limit / np.maximum(lengths, limit)))


def _projected(
    potential: Potential,
    along: Array,
    across: Array,
    least: float,
    record: StepRecord,
    most_share: float = np.inf,
) -> Array:
    """The easiest motion of the nodes that gives the pairs these relative ones.

    What slides gets the friction that goes with its push, up to `most_share` of what it has.

    Their springs leave a little of it undone. Scaling makes up for most of that, and a rigid body
    would bounce by the rest, so for those it is solved again.
    """
    island, held = potential.island, potential.contacts.holding
    is_rigid, total = are_hard(potential), np.zeros_like(island.anchors)
    shares = _force_shares(potential, along).clip(-most_share, most_share)
    sliding: Array | float = shares[:, None] * held.sliding
    enough = max(least, _LEFT * abs(along).max())
    for _ in range(_MOST_PASSES):
        forces = (held.stiffness * along)[:, None] * held.normal + held.sticking[:, None] * across
        moves = potential.response_to(forces + sliding, record)
        made = parts_of(held, potential.contacts.points(moves))
        wanted, got = (
            inner(forces, a[:, None] * held.normal + b) for a, b in ((along, across), made)
        )
        scale = min(max(wanted / got, 1.0), _MOST_SCALED) if got > 0 else 1.0
        total += scale * moves
        along, across, sliding = along - scale * made[0], across - scale * made[1], 0.0
        if abs(along[is_rigid]).max(initial=0) <= enough:
            break
    return total


def _force_shares(potential: Potential, along: Array) -> Array:
    """Of each pair's push: what it takes to move it this far.

    The pairs on a rigid body share its mass, and those on a soft body's node share that node's.
    """
    island, held = potential.island, potential.contacts.holding
    bodies = island.surface.body[held.corners]
    bears = (held.is_pressed & (along != 0)) | ~are_hard(potential)
    sides = np.concatenate([bodies[bears, 0], bodies[bears & ~held.is_grounded, 3]])
    sharing = np.bincount(sides, minlength=len(island.bodies))
    sharing = np.where(island.is_rigid[bodies], sharing[bodies], _crowding(island, held))
    lightness = np.einsum("pc,pc->p", held.weights**2, sharing * island.lightness[held.corners])
    force = along / (potential.prediction.span**2 * lightness + 1e-300)
    return np.asarray(np.where(bears, force, 0) / held.push)


def _crowding(island: Island, held: Holding) -> Array:
    """By pair and corner: the weight of all pairs on its nodes, over its own."""
    nodes, shares = island.embedding.nodes, abs(island.embedding.weights)
    by_vertex = np.bincount(held.corners.ravel(), abs(held.weights).ravel(), len(nodes))
    own = np.flatnonzero(by_vertex)
    nodes, shares = nodes[own], shares[own]
    by_node = np.bincount(nodes.ravel(), (by_vertex[own, None] * shares).ravel(), 1)
    by_vertex[own] = (shares * by_node[nodes]).sum(axis=1) / (shares * shares).sum(axis=1)
    return np.asarray(by_vertex[held.corners] / (abs(held.weights) + 1e-30))
