"""The copies of rigid bodies that contacts move; see `mass_splitting`."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Float64, Int32, arange
from pliant.compute.declared import Atomic, Constant
from pliant.solvers.live.gpu.schedule import KINDS, MOST_TILES
from pliant.solvers.live.rigid_body import FIELDS

ROWS_A_COPY = 32  # About as many as share a node of cloth, so that they need no more colours.


class CopiedBodies(NamedTuple):
    """The fields of `rigid_body.Bodies` that an impulse needs."""

    rows: Constant[Int32]
    inverse_masses: Float64
    states: Float64


class Copies(NamedTuple):
    bodies: CopiedBodies
    originals: Int32  # By copy, its body.
    links: Int32  # Those of the rows, with copies in place of rigid bodies.
    firsts: Int32  # By rigid body, kind and tile: its first copy; then the end of the last.
    counts: Atomic[Int32]  # Likewise, its rows.
    total: Atomic[Int32]


def new_copies(rigids: int, links: Int32, tiles: int) -> Copies:
    """Each row has two sides, and each tile may leave one copy of a body partly used."""
    sides = 2 * len(links) * (rigids > 0)
    most = min(sides, sides // ROWS_A_COPY + rigids * KINDS * tiles)
    return Copies(
        CopiedBodies(arange(most).astype(np.int32), np.zeros(most), np.zeros((most, FIELDS, 3))),
        np.zeros(most, np.int32),
        np.zeros_like(links[: sides // 2]),
        np.zeros((rigids, KINDS, MOST_TILES + 1), np.int32),
        np.zeros(rigids * KINDS * MOST_TILES, np.int32),
        np.zeros(1, np.int32),
    )
