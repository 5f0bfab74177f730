"""Gives each pair that is near in the next few substeps a plane that it must not cross.

A pair keeps the direction in which its features were last seen apart. While that still parts them
it costs four dot products, and once they have crossed it says which side is the right one.
"""

import numpy as np

from pliant.compute.jit import helper, inlined
from pliant.compute.programs import Turn, portion, stage
from pliant.contact.candidates import (
    EDGE_EDGE,
    VERTEX_GROUND,
    Corners,
    pair_kind,
    pair_parts,
    points_of,
)
from pliant.contact.narrow_phase.ccd import NEVER, between, gap_along, time_apart
from pliant.contact.painted_friction import friction_share
from pliant.geometry.closest_points import Points, Weights, closest, combine
from pliant.geometry.vectors import NULL, Vector, add, cross, dot, norm, scale, subtract
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.collision_mesh import EXIT_SPEED, IS_SKIN, MARGIN, SAGITTA
from pliant.solvers.live.collision.data import (
    LOOK,
    SEARCH,
    SETTLES,
    SLICED,
    CollisionData,
    window,
)
from pliant.solvers.live.collision.outermost import is_outermost, meets_rim
from pliant.solvers.live.collision.pair_cache import (
    ALLOWED,
    FORCE,
    HINT,
    LOAD,
    REACH,
    REBOUND,
    REST,
    SLACK,
    SLIP,
    UNTANGLE,
    VERTEX_FIELD,
    WEIGHTS,
    set_vector,
    vector_at,
)
from pliant.solvers.live.collision.round_bodies import (
    between_spheres,
    from_sphere,
    is_ball,
    rim_normal,
    spare_padding,
)
from pliant.solvers.live.collision.sdf import sample_sdf
from pliant.solvers.live.collision.vertex_motion import place_vertices
from pliant.solvers.live.constraints.impulses import begin_row, bind, join
from pliant.solvers.live.constraints.rows import MOST_PUSH, NO_BODY, SHARES
from pliant.solvers.live.layout import Layout

_ROUNDS = 3  # Of advancing toward the moment of touching.
_RECOVERY = 100.0  # 1/s: the rate at which allowed penetration decays.
_RISING = 10.0  # Sagittas a second, at which what has lain on a facet rises onto its true rim.
# Of the recovery speed. A solve that settles would launch a heavy body with any error, by way of
# a light one that is wedged.
_GENTLY = 0.02
_HOLDING = 0.1  # Of the force that parts two solids: that of a plane which they have crossed.
_FLIPPED = -0.3  # A normal whose cosine with the last one is below this has passed through.
_LEAST_ADVANCE = 0.02  # Of the time left. Conservative advancement that gains less has arrived.


@inlined
def _facing(edges: bool, p: Points, slack: float) -> tuple[Weights, Vector, float, bool]:
    """The closest points, the direction and distance between them, and whether both are inner."""
    w = closest(edges, p)
    offset = combine(w, p)
    distance = norm(offset)
    if edges:
        normal, inner = (
            cross(subtract(p[1], p[0]), subtract(p[3], p[2])),
            w[0] * w[1] * w[2] * w[3] > 0,
        )
        exact = distance < 1e-4 * slack
    else:
        normal = cross(subtract(p[2], p[1]), subtract(p[3], p[1]))
        aside = cross(offset, normal)
        exact = inner = dot(aside, aside) < 0.04 * slack * slack * dot(normal, normal)
    if not exact:
        return w, scale(1 / (distance + 1e-300), offset), distance, inner
    normal = scale((1 if dot(normal, offset) >= 0 else -1) / (norm(normal) + 1e-300), normal)
    return w, normal, dot(normal, offset), inner


@inlined
def _is_within(c: CollisionData, corners: Corners, depth: float) -> bool:
    """What lies on a thin part is also a little behind its far side, but has not crossed that."""
    thick = c.mesh.thicknesses
    least = min(thick[corners[0]], thick[corners[1]], thick[corners[2]], thick[corners[3]])
    return bool(2 * depth < least)


@inlined
def _plane(
    c: CollisionData, pair: int, corners: Corners, start: Points, end: Points
) -> tuple[bool, Weights, Vector, float]:
    """Whether the features need a plane; then its weights, its normal, and their distance."""
    key, state = c.pairs.keys[pair], c.pairs.state
    edges, rest, slack = pair_kind(key) == EDGE_EDGE, state[pair, REST], state[pair, SLACK]
    axis, hint = vector_at(c.pairs.axes, pair, 0), vector_at(state, pair, HINT)
    now, time = start, 0.0
    # At a corner the hint is a mean of normals, which may lean a little away from what it meets.
    inward = 0.0 if edges else _FLIPPED * norm(hint)
    for attempt in range(_ROUNDS):
        w, normal, distance, inner = _facing(edges, now, slack)
        if inner and (
            dot(normal, axis) < _FLIPPED
            or (
                distance < slack and dot(normal, hint) < inward and _is_within(c, corners, distance)
            )
        ):
            normal, distance = scale(-1.0, normal), -distance
        axis = normal
        if attempt == 0:
            set_vector(c.pairs.axes, pair, 0, axis)
        step = time_apart(edges, now, end, normal, rest)
        if step == NEVER or step < _LEAST_ADVANCE:
            break
        time += step * (1 - time)
        now = between(start, end, time)
    search, tangled = c.control[SEARCH], c.vertices.tangled
    needed = (
        min(distance, dot(normal, combine(w, end))) < rest + slack
        and dot(normal, hint) >= inward
        # Where sheets have crossed, a plane would hold them so.
        and (distance < 0 or tangled[corners[0]] != search or tangled[corners[3]] != search)
        and is_outermost(c, key, corners, w, normal, inner)
    )
    return needed, w, normal, distance


@stage(gate=LOOK)
def place(group: Group, c: CollisionData, turn: Turn) -> None:
    time, length = turn.round * group.h, window(group, c, turn) * group.h
    for job in range(*portion(turn, len(c.vertex_spans))):
        span = c.vertex_spans[job, 0], c.vertex_spans[job, 1]
        place_vertices(group.layout, c.mesh, c.vertices, span, time, length, c.control[SEARCH])


@stage(gate=LOOK)
def place_planes(group: Group, c: CollisionData, turn: Turn) -> None:
    s, substeps = group.layout, window(group, c, turn)
    for part in range(turn.task, c.control[SLICED], turn.tasks):
        first = free = c.pairs.starts[part]
        for pair in range(first, first + c.pairs.counts[part]):
            free += place_plane(c, s, pair, free, turn.round * group.h, group.h, substeps)
        c.rows.counts[part] = free - first
        bind(c.bodies, s, c.rows, (first, free), group.h, NO_BODY)


@inlined
def _is_hard(c: CollisionData, body: int) -> bool:
    return bool(body < 0 or c.bodies.rows[body] >= 0 or c.mesh.traits[body, MARGIN] == 0)


@helper
def _rounded(
    c: CollisionData,
    key: int,
    corners: Corners,
    b: int,
    start: Points,
    w: Weights,
    normal: Vector,
    gap: float,
    distance: float,
) -> tuple[bool, Weights, Vector, float, float]:
    """Whether a pair with a ball or a wheel needs its plane; then that plane on its true shape."""
    a, kind, needed = c.mesh.surface.body[corners[0]], pair_kind(key), True
    if kind <= EDGE_EDGE and is_ball(c, a) and is_ball(c, b):
        normal, distance = between_spheres(c, a, b)
        return True, w, normal, distance, distance
    if kind <= EDGE_EDGE and distance > 0:
        is_first = is_ball(c, a) or c.mesh.traits[b, SAGITTA] == 0
        own, other, sign = a if is_first else b, b if is_first else a, 1.0 if is_first else -1.0
        if is_ball(c, own) and not _is_hard(c, other):
            w, normal, distance = from_sphere(c, own, is_first, kind == EDGE_EDGE, w, start)
            return True, w, normal, distance, distance
        if not is_ball(c, own) and c.mesh.traits[other, SAGITTA] == 0:
            normal = rim_normal(c, own, sign, w, start, normal)
            gap = dot(normal, combine(w, start))
            distance = min(distance, gap)
            if _is_hard(c, other):
                needed = meets_rim(c, key, corners, w, scale(-sign, normal), is_first)
    room = spare_padding(c, a, 1.0, w, start, normal) + spare_padding(c, b, -1.0, w, start, normal)
    return needed, w, normal, gap + room, distance + room


@inlined
def _most_force(c: CollisionData, kind: int, a: int, b: int, distance: float) -> float:
    most, traits = np.inf, c.mesh.traits
    if a != b and (kind == UNTANGLE or (kind <= EDGE_EDGE and distance < 0)):
        parting = max(c.limits.parting[a], c.limits.parting[b])
        if parting > 0:
            most = parting if kind == UNTANGLE else _HOLDING * parting
    if kind == UNTANGLE:
        most = min(most, c.limits.untangling[a], c.limits.untangling[b])
    if b >= 0 and traits[a, IS_SKIN] + traits[b, IS_SKIN] > 0:
        most = min(most, c.limits.pinch[a], c.limits.pinch[b])
    return float(most)


@inlined
def place_plane(
    c: CollisionData, s: Layout, pair: int, r: int, time: float, h: float, substeps: int
) -> bool:
    """Fills row `r` if the pair needs one for these substeps."""
    pairs, mesh, state = c.pairs, c.mesh, c.pairs.state
    listed, kind, reach = pairs.corners, pair_kind(pairs.keys[pair]), pairs.axes[pair, REACH]
    corners = listed[pair, 0], listed[pair, 1], listed[pair, 2], listed[pair, 3]
    end, normal = points_of(c.vertices.after, corners), vector_at(pairs.axes, pair, 0)
    if kind <= EDGE_EDGE and gap_along(normal, kind == EDGE_EDGE, end) > reach:
        return False
    start, rest = points_of(c.vertices.before, corners), state[pair, REST]
    a, b = mesh.surface.body[corners[0]], mesh.surface.body[corners[3]]
    shares, needed, drift = state[pair, WEIGHTS:], True, NULL
    w, alone = (shares[0], shares[1], shares[2], shares[3]), kind in (VERTEX_GROUND, VERTEX_FIELD)
    if alone:
        w = 1.0, 0.0, 0.0, 0.0
        b, distance = -1, start[0][2] - mesh.rules.ground[a]
        if kind == VERTEX_FIELD:
            b = pair_parts(pairs.keys[pair])[1]
            distance, normal, velocity = sample_sdf(
                mesh.fields[b], mesh.field_values, s.lines, c.bodies.firsts[b], time, start[0]
            )
            drift = scale(-h, velocity)
            set_vector(pairs.axes, pair, 0, normal)
        left = distance + dot(normal, add(subtract(end[0], start[0]), scale(substeps, drift)))
        needed = min(distance, left) < rest + state[pair, SLACK]
        gap = distance
    else:
        distance = dot(normal, combine(w, start))
        if kind != UNTANGLE:
            needed, w, normal, distance = _plane(c, pair, corners, start, end)
        gap = dot(normal, combine(w, start))
    bulge = mesh.traits[a, SAGITTA] + mesh.traits[b if b >= 0 else a, SAGITTA] * (b >= 0)
    is_round, buried = bulge > 0, max(-distance, 0.0) * (kind == VERTEX_GROUND)
    if needed and is_round and kind != UNTANGLE and not (kind == VERTEX_FIELD and rest == 0):
        needed, w, normal, gap, distance = _rounded(
            c, pairs.keys[pair], corners, b, start, w, normal, gap, distance
        )
    if not needed:
        pairs.axes[pair, REACH] = rest + state[pair, SLACK]
        return False

    allowed = max(rest - distance, 0.0)
    if reach == np.inf:
        # A round body's next facet takes over at the last one's depth, but not under the ground.
        allowed = min(allowed, max(state[pair, ALLOWED], (allowed - buried) * is_round))
    else:
        pairs.axes[pair, REACH] = np.inf
        set_vector(state, pair, FORCE, NULL)
        set_vector(state, pair, SLIP, NULL)
        state[pair, REBOUND] = state[pair, LOAD] = 0.0
    recovery = h * max(c.limits.recovery[a], c.limits.recovery[b if b >= 0 else a])
    if c.control[SETTLES] and _is_hard(c, a) and _is_hard(c, b):
        recovery *= _GENTLY
    allowed = max(allowed, rest - gap - recovery)
    c.rows.recoveries[r], c.rows.asleep[r] = recovery, 0
    promptness = min(c.limits.promptness[a], c.limits.promptness[b if b >= 0 else a])
    c.rows.loads[r, 0] = h * h * state[pair, LOAD]
    c.rows.loads[r, 1] = promptness if state[pair, LOAD] > 0 else 1.0
    exit_speed = min(mesh.traits[a, EXIT_SPEED], mesh.traits[b if b >= 0 else a, EXIT_SPEED])
    exit_speed *= 4 if kind <= EDGE_EDGE else 1  # These are shallow, and may be under a load.
    lenient = mesh.lenient[corners[0]] | mesh.lenient[corners[3]]
    exit_speed *= 1 - (lenient & ((kind == UNTANGLE) | (distance < 0)))
    if is_round:
        exit_speed = min(exit_speed, _RECOVERY * max(allowed - bulge, 0.0) + _RISING * bulge)
    recovered = min(allowed * min(h * _RECOVERY, 1 / substeps), h * exit_speed)
    state[pair, ALLOWED] = allowed - substeps * recovered
    slip, drift = vector_at(state, pair, SLIP), subtract(drift, scale(recovered, normal))
    clear = gap - rest + allowed
    error = add(slip, scale(clear - dot(normal, slip), normal))
    guess = scale(h * h, vector_at(state, pair, FORCE))
    friction = c.friction[a, b] * friction_share(mesh.surface.slickness, corners, w)
    traction = min(c.limits.traction[a], c.limits.traction[b if b >= 0 else a])
    c.rows.loads[r, 2] = h * h * traction / (friction + 1e-9)
    begin_row(c.rows, r, pair, normal, error, drift, guess, friction * (kind != UNTANGLE))
    c.rows.terms[r, SHARES, MOST_PUSH] = h * h * _most_force(c, kind, a, b, distance)
    for k in range(4):
        shares[k] = w[k]
        for j in range(4 if w[k] else 0):
            join(c.rows, r, mesh.embedding[corners[k], j], w[k] * mesh.weights[corners[k], j])
    return True
