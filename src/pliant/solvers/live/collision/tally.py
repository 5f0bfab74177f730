"""Adds up the impulses that contact gives each body, for the mean forces of a frame."""

from typing import Any

from pliant.compute.programs import Turn, stage
from pliant.contact.candidates import VERTEX_GROUND, pair_kind, pair_parts
from pliant.geometry.vectors import NULL, add, dot, put, row, scale, subtract
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.data import WINDOW, CollisionData, window
from pliant.solvers.live.collision.domains import BORDER
from pliant.solvers.live.collision.pair_cache import VERTEX_FIELD
from pliant.solvers.live.constraints.rows import IMPULSE, PAIR, TERMS

_FEW_ROWS = (
    1500  # More of them, with no rigid body among them, are read once for each set of planes.
)


@stage(alone=True)
def tally_contacts(group: Group, c: CollisionData, turn: Turn) -> None:
    count, owners, substeps = c.domain_starts[BORDER + 1], c.mesh.surface.body, 1
    if count > _FEW_ROWS and not len(group.work.rigids):
        substeps = (turn.round % c.control[WINDOW] + 1) * (window(group, c, turn) == 1)
    for k in range(count * (substeps > 0)):
        r = c.rows.order[0, k]
        impulse = row(c.rows.terms, TERMS * r + IMPULSE)
        if dot(impulse, impulse) == 0:
            continue
        pair, impulse = c.rows.links[r, PAIR], scale(substeps / group.h, impulse)
        first, second = owners[c.pairs.corners[pair, 0]], owners[c.pairs.corners[pair, 3]]
        if pair_kind(c.pairs.keys[pair]) == VERTEX_GROUND:
            second = len(group.impulses) - 1
        elif pair_kind(c.pairs.keys[pair]) == VERTEX_FIELD:
            second = pair_parts(c.pairs.keys[pair])[1]
        if first != second:
            put(group.impulses, first, add(row(group.impulses, first), impulse))
            put(group.impulses, second, subtract(row(group.impulses, second), impulse))


@stage(alone=True, both=False)
def tally_ground(group: Group, _contacts: Any, _turn: Turn) -> None:
    s = group.layout
    for index in range(len(group.work.grounds)):
        (body, first, _), total = group.work.grounds[index], NULL
        for probe in s.near[first + body :]:
            if probe < 0:
                break
            total = add(total, (s.touch[probe, 0, 0], s.touch[probe, 1, 0], s.touch[probe, 2, 0]))
        total = scale(1 / (group.h * group.bodies.inverse_masses[body]), total)
        put(group.impulses, body, add(row(group.impulses, body), total))
