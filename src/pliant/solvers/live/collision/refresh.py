"""When to search for contacts, and how far ahead.

A search holds for as long as every node stays near the straight course that it was on.
"""

from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import inlined
from pliant.compute.programs import Turn, portion, stage
from pliant.solvers.live import integrator, rigid_body
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.data import (
    AHEAD,
    DUE,
    FRESH,
    LEAST,
    LOOK,
    SINCE,
    SLICED,
    SPAN,
    STRAYED,
    SUBSTEP,
    WINDOW,
    CollisionData,
)
from pliant.solvers.live.collision.pair_cache import remember
from pliant.solvers.live.constraints.grab import pull_rigid


@stage(alone=True, gate=FRESH)
def begin(group: Group, c: CollisionData, turn: Turn) -> None:
    if begin_substep(group, c, turn):
        remember(c.pairs, c.control[SLICED], c.memory)


@inlined
def begin_substep(group: Group, c: CollisionData, turn: Turn) -> bool:
    """Also predicts the rigid bodies. Says whether a search is about to replace the last."""
    control, mesh, lines, h = c.control, c.mesh, group.layout.lines, group.h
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
    pull_rigid(c.rigids, group.grip, h)
    for body in c.moving:
        if mesh.rigid[body] >= 0:
            first = rigid_body.FIELDS * mesh.rigid[body]
            rigid_body.begin(c.rigids, first, lines, mesh.firsts[body], substep * h, h)
            if due:
                rigid_body.set_course(c.rigids, first, lines, mesh.firsts[body])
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
        remember(c.pairs, c.control[SLICED], c.memory)


@inlined
def end_substep(group: Group, c: CollisionData, turn: Turn) -> None:
    """Also completes the rigid bodies' moves."""
    control, h = c.control, group.h
    control[SINCE] += 1
    c.gates[FRESH] = 1
    for body in c.moving:
        if c.mesh.rigid[body] >= 0:
            first = rigid_body.FIELDS * c.mesh.rigid[body]
            control[STRAYED] |= rigid_body.end(c.rigids, first, (turn.round + 1) * h, h)
    if turn.round == group.substeps - 1 and not control[STRAYED]:
        control[SPAN] = max(control[SPAN], 2 * control[SINCE])
