"""The rows that contacts and constraints are both solved in."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Float64, Int32, Int64

# A row's vectors. The error is what a substep would leave if no free node moved, and the drift is
# what each substep adds to that. `LAW` is the friction, and the masses along and across the
# normal. Each rigid body has an arm, and a share that is 1 or -1. After the two shares comes
# the most impulse with which a contact can push.
NORMAL, ERROR, IMPULSE, LAW, DRIFT, SHARES, ARMS, TERMS = 0, 1, 2, 3, 4, 5, 6, 8
MOST_PUSH = 2
PAIR, COUNT, RIGID = range(3)  # Its links.
MOST_NODES = 16
NO_BODY = -1


class ConstraintRows(NamedTuple):
    """A row is a weighted sum of nodes, and the impulse that corrects it."""

    counts: Int64  # By slice of the pairs.
    links: Int32  # The pair, its count of nodes, and two rigid bodies or -1.
    nodes: Int32  # Of the model at first, and then slots.
    shares: Float64  # For each node: its weight, and that times its inverse mass.
    terms: Float64
    asleep: Int32  # Whether a contact is too far open to close in this substep.
    recoveries: Float64  # The most error that a contact corrects in a substep.
    # Its mean push, the share of a change in that which friction feels at once, and the most push
    # that friction goes by.
    loads: Float64
    search: Float64  # Its impulse before the last sweep, and its share of the search direction.
    order: Int32  # The contacts by domain, and a row of scratch.


def new_rows(room: int, slices: int = 1) -> ConstraintRows:
    links, nodes = np.zeros((room, 4), np.int32), np.zeros((room, MOST_NODES), np.int32)
    shares, terms = np.zeros((room, MOST_NODES, 2)), np.zeros((room, TERMS, 3))
    counts, search = np.zeros(slices, np.int64), np.zeros((room, 2, 3))
    asleep, recoveries, loads = np.zeros(room, np.int32), np.zeros(room), np.zeros((room, 3))
    order = np.zeros((2, room), np.int32)
    return ConstraintRows(
        counts, links, nodes, shares, terms, asleep, recoveries, loads, search, order
    )
