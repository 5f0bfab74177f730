"""When to search for contacts, and how far ahead.

A search holds for as long as every node stays near the straight course that it was on.
"""

from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import helper, inlined
from pliant.compute.programs import FRESH, Turn, portion, stage
from pliant.solvers.live import integrator, rigid_body
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.data import (
    AHEAD,
    DUE,
    LEAST,
    LOOK,
    SEARCH,
    SINCE,
    SLICED,
    SPAN,
    STRAYED,
    SUBSTEP,
    WINDOW,
    CollisionData,
)
from pliant.solvers.live.collision.pair_cache import remember
from pliant.solvers.live.collision.vertex_motion import place_vertices


@stage(alone=True, gate=FRESH)
def begin(group: Group, c: CollisionData, turn: Turn) -> None:
    if begin_substep(group, c, turn):
        _remember(group, c, turn.round * group.h)


@helper
def _remember(group: Group, c: CollisionData, time: float) -> None:
    for job in range(len(c.vertex_spans)):
        span = c.vertex_spans[job, 0], c.vertex_spans[job, 1]
        place_vertices(group.layout, c.mesh, c.vertices, span, time, 0.0, c.control[SEARCH])
    remember(c.pairs, c.control[SLICED], c.vertices.before, c.memory)


@inlined
def begin_substep(group: Group, c: CollisionData, turn: Turn) -> bool:
    """Says whether a search is about to replace the last."""
    control = c.control
    control[SUBSTEP] = substep = turn.round
    c.gates[LOOK] = look = substep % control[WINDOW] == 0
    strayed = control[STRAYED] and control[SINCE] >= control[LEAST]
    c.gates[DUE] = due = look and (substep == 0 or strayed or control[SINCE] >= control[AHEAD])
    if due and substep:
        # Looking much further ahead than the course holds only lengthens the lists.
        control[SPAN] = control[SINCE] if strayed else 2 * control[SINCE]
    if due:
        windows = -(-max(control[SPAN], control[LEAST]) // control[WINDOW])
        control[AHEAD] = min(windows * control[WINDOW], group.substeps - substep)
        control[SINCE] = control[STRAYED] = 0
        b = group.bodies
        for body in group.work.rigids:
            first = rigid_body.FIELDS * b.rows[body]
            rigid_body.set_course(b.states, first, group.layout.lines, b.firsts[body])
    return bool(due and substep)


@stage()
def check_course(group: Group, c: CollisionData, turn: Turn) -> None:
    s = group.layout
    for chunk in range(*portion(turn, len(group.work.chunks) if len(c.leaves) else 0)):
        (first, last, _, body), strayed = group.work.chunks[chunk], group.strayed[chunk]
        integrator.check_course(first, last, (s.places, s.course, s.steps[body], strayed))
        for lane in range(LANES):
            if strayed[0, lane] > 0:
                c.control[STRAYED], strayed[0, lane] = 1, 0


@stage(alone=True)
def end(group: Group, c: CollisionData, turn: Turn) -> None:
    end_substep(group, c, turn)
    if turn.round == group.substeps - 1:
        _remember(group, c, group.substeps * group.h)


@inlined
def end_substep(group: Group, c: CollisionData, turn: Turn) -> None:
    control, h = c.control, group.h
    control[SINCE] += 1
    c.gates[FRESH] = 1
    for body in group.work.rigids:
        first = rigid_body.FIELDS * group.bodies.rows[body]
        control[STRAYED] |= rigid_body.has_strayed(group.bodies.states, first, (turn.round + 1) * h)
    if turn.round == group.substeps - 1 and not control[STRAYED]:
        control[SPAN] = max(control[SPAN], 2 * control[SINCE])
