"""Which solids whose `self_contact` is unset collide with themselves under a load."""

import numpy as np

from pliant.arrays import Array
from pliant.model.crowds import crowds_of
from pliant.scene.body import Body, Kind
from pliant.scene.contact_pair import material_of, pair_between
from pliant.scene.scene import Scene

_MOST_SOLIDS, _MOST_TRIANGLES = 8, 4000  # Of a crowd. With more it would not play in real time.


def with_self_contact(scene: Scene, enabled: Array, triangles: Array) -> Array:
    """Those that another moving body may crush or fold, where that costs little.

    `triangles` counts, by body, those that it touches with.
    """
    enabled, bodies = enabled.copy(), scene.bodies
    moving = np.flatnonzero([not b.fixed and b.kind is not Kind.COLLIDER for b in bodies])
    is_open = np.array([_is_left_open(scene, body) for body in bodies])
    for crowd in crowds_of(scene, [bodies[index] for index in moving]) if is_open.any() else ():
        members = moving[crowd]
        others = enabled[np.ix_(members, members)] & ~np.eye(len(members), dtype=np.bool_)
        solids = members[is_open[members] & others.any(axis=1)]
        is_cheap = len(solids) <= _MOST_SOLIDS and triangles[solids].sum() <= _MOST_TRIANGLES
        enabled[solids, solids] = is_cheap
    return enabled


def _is_left_open(scene: Scene, body: Body) -> bool:
    """A rig takes a body through itself at every armpit, and contact would fight it."""
    pair = pair_between(scene.contact_pairs, material_of(body), material_of(body))
    is_carried = body.is_rigged or bool(body.partner)
    is_unset = body.kind is Kind.SOLID and body.self_contact is None
    return is_unset and not is_carried and not (pair and not pair.enabled)
