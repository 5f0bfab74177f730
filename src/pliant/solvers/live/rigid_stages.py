"""The stages that predict and integrate rigid bodies."""

from typing import Any

from pliant.compute.programs import FRESH, Turn, stage
from pliant.solvers.live import rigid_body
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.constraints.grab import pull_rigid


@stage(alone=True, gate=FRESH, both=False)
def predict_rigid(group: Group, _contacts: Any, turn: Turn) -> None:
    b, h = group.bodies, group.h
    pull_rigid(b.states, group.grip, h)
    for body in group.work.rigids:
        first = rigid_body.FIELDS * b.rows[body]
        rigid_body.begin(b.states, first, group.layout.lines, b.firsts[body], turn.round * h, h)


@stage(alone=True, both=False)
def integrate_rigid(group: Group, _contacts: Any, _turn: Turn) -> None:
    for body in group.work.rigids:
        rigid_body.end(group.bodies.states, rigid_body.FIELDS * group.bodies.rows[body], group.h)
