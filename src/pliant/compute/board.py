"""How the threads of a crew share out the tasks of each numbered phase.

    task = claim(board, member, phase)
    while task >= 0:
        ...  # Its share of the work, as one of `tasks(board)`.
        task = claim(board, member, phase)

A member does its own tasks first, which keeps its data in its core's cache, and then takes over
those of others. A phase ends when its tasks are done, not when every member has arrived, so a
thread that starts late or loses its core between tasks holds nobody up.
"""

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper
from pliant.compute.native import (
    atomic_add,
    atomic_advance,
    atomic_load,
    nanoseconds,
    pause,
    yield_thread,
)

# The board is an array of counters, spaced so that no two share a cache line.
_LINE = 16
_MEMBERS, _DONE, _WAITED, _SEATS = 0, _LINE, 2 * _LINE, 3 * _LINE
_UNREPORTED = _LINE // 2  # Within a member's seat, after its next ticket.
_TASKS_EACH = 4
SPINS = 800  # Of 20 to 50 ns each.


@helper
def claim(board: Array, member: int, phase: int) -> int:
    """The next task of this phase, or -1 when all are taken."""
    members = board[_MEMBERS]
    for turn in range(members):
        owner = (member + turn) % members
        while True:
            ticket = atomic_load(board, _SEATS + owner * _LINE)
            if ticket >= (phase + 1) * _TASKS_EACH:
                break
            if atomic_advance(board, _SEATS + owner * _LINE, ticket):
                board[_SEATS + member * _LINE + _UNREPORTED] += 1
                return int(owner * _TASKS_EACH + ticket % _TASKS_EACH)
        if _report(board, member) == (phase + 1) * tasks(board):
            break
    return -1


@helper
def _report(board: Array, member: int) -> int:
    """Gives the tasks that are done in all, if it had any to report."""
    slot = _SEATS + member * _LINE + _UNREPORTED
    own, board[slot] = board[slot], 0
    return int(atomic_add(board, _DONE, own) + own if own else 0)


@helper
def members_of(board: Array) -> int:
    return int(board[_MEMBERS])


@helper
def tasks(board: Array) -> int:
    """In each phase."""
    return int(board[_MEMBERS] * _TASKS_EACH)


@helper
def wait(board: Array, phase: int) -> None:
    """Returns once every task of the phase is done: spins briefly, then gives up the core."""
    goal = (phase + 1) * tasks(board)
    for _ in range(SPINS):
        if atomic_load(board, _DONE) >= goal:
            return
        pause()
    began = nanoseconds()
    while atomic_load(board, _DONE) < goal:
        yield_thread()
    board[_WAITED] += nanoseconds() - began


def new_board(members: int) -> Array:
    board = np.zeros(_SEATS + members * _LINE, np.int64)
    board[_MEMBERS] = members
    return board


def waited(board: Array) -> float:
    """The seconds for which the first member has had to give up its core."""
    return 1e-9 * int(board[_WAITED])
