"""Loops whose chunks threads share, at about a microsecond a loop.

A crew's threads stand by in compiled code, without the GIL, and any kernel can hand them a loop:

    @shared
    def _squares(chunk: Chunk, x: Array) -> float:
        ...  # From `chunk.first` up to `chunk.last`.

    total = _squares(crew, len(x), 512, (x,))

A loop is cut by its length and grain alone, and what the chunks return is added in their order, so
results do not depend on the threads. The caller works too, and takes what nobody else has begun.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from pliant.arrays import Array
from pliant.compute.board import SPINS, claim, members_of, new_board, tasks, wait, waited
from pliant.compute.jit import helper, kernel
from pliant.compute.native import atomic_add, atomic_load, nanoseconds, pause, yield_thread
from pliant.compute.ports import aligned_zeros
from pliant.compute.team import Team

MOST_CHUNKS = 256
# A crew's array. Each cache line that two threads both write slows every loop.
# The first is the loop in hand, and `_OPENED` counts those handed out so far.
_OPENED, _FUNCTION, _ARGUMENTS, _COUNT, _GRAIN, _DISMISSED = range(6)
_IS_TIMED, _FAILED, _STANDING = 16, 17, 18  # The last is by member: whether it is awake.
_RESULTS = 288  # By chunk, spread over the room that there is,
_TIMES = _RESULTS + MOST_CHUNKS  # and one after another.
_WORK, _SPAN, _LOOPS = range(_TIMES + MOST_CHUNKS + 16, _TIMES + MOST_CHUNKS + 19)
_BOARD = _WORK + 16
_PATIENCE = 4_000_000  # Nanoseconds without a loop, after which a thread goes back to sleep.
_REVIEW = 0.1  # Seconds between two looks at whether other programs hold the cores.


class Chunk(NamedTuple):
    first: int
    last: int
    member: int  # Of the thread, for its row of scratch.
    number: int  # For its row of partial sums, of which there are `MOST_CHUNKS` at most.


class Effort(NamedTuple):
    """Of the loops that had more than one chunk. The times are 0 unless the crew `is_timed`."""

    work: float  # Seconds in all their chunks,
    span: float  # and in the longest of each.
    loops: int


class Crew:
    is_timed = False

    def __init__(self, team: Team) -> None:
        self.team, self._useful, self._members = team, 1, 1
        self.array, self._since = _new_array(1, self.is_timed), time.perf_counter()
        self._waited = 0.0

    @property
    def seats(self) -> int:
        """The rows of scratch that its threads may need."""
        return self.team.threads

    def hire(self, useful: int) -> None:
        """Says that there is work for this many threads."""
        self._useful = max(self._useful, useful)

    @property
    def ready(self) -> Array:
        """What a kernel needs to share its loops. Threads that have gone to sleep are woken."""
        if min(self._useful, self.team.threads) == 1:
            return self.array
        if (now := time.perf_counter()) > self._since + _REVIEW or self._members == 1:
            self._review(now)
        standing = self.array[_STANDING : _STANDING + self._members]
        for member, stands in enumerate(standing.tolist()):
            if not stands:
                standing[member] = 1
                self.team.start(_stand_by, self.array, member)
        return self.array

    def _review(self, now: float) -> None:
        total = waited(self.array[_BOARD:])
        if self._members > 1:
            self.team.note((total - self._waited) / (now - self._since), self._members, now)
        self._since, self._waited = now, total
        if (members := self.team.members(self._useful, now)) != self._members:
            old, self.array = self.array, _new_array(members, self.is_timed)
            self.array[_WORK:_BOARD], old[_DISMISSED] = old[_WORK:_BOARD], 1
            self._members, self._waited = members, 0.0

    @property
    def effort(self) -> Effort:
        work, span, loops = self.array[_WORK : _LOOPS + 1].tolist()
        return Effort(1e-9 * work, 1e-9 * span, loops)


def rehearse() -> None:
    """Compiles what a crew's other threads run, which no small scene would."""
    array = _new_array(2, False)
    array[_DISMISSED] = 1
    _stand_by(array, 1)


def _new_array(members: int, is_timed: bool) -> Array:
    board = new_board(members)
    array = aligned_zeros((_BOARD + len(board),), np.int64)
    array[_BOARD:], array[_STANDING], array[_IS_TIMED] = board, 1, is_timed
    return array


_CHUNK = numba.typeof(Chunk(0, 0, 0, 0))
_WORD = ir.IntType(64)


def _loop_type(context: Any) -> Any:
    return context.call_conv.get_function_type(numba.float64, (numba.int64, _CHUNK))


@intrinsic
def _call(_typing: Any, function: Any, arguments: Any, chunk: Any) -> Any:
    """Gives what the function returned, and whether it raised an exception instead."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        convention, kind = context.call_conv, _loop_type(context)
        result, failure = (cgutils.alloca_once(builder, each.pointee) for each in kind.args[:2])
        values = convention._get_arg_packer((numba.int64, _CHUNK)).as_arguments(builder, args[1:])
        code = builder.call(
            builder.inttoptr(args[0], kind.as_pointer()), [result, failure, *values]
        )
        status = convention._get_return_status(builder, code, builder.load(failure))
        outcome = builder.load(result), status.is_error
        return context.make_tuple(builder, signature.return_type, outcome)

    return numba.types.Tuple((numba.float64, numba.boolean))(function, arguments, chunk), generate


@helper
def threads_in(crew: Array) -> int:
    return members_of(crew[_BOARD:])


@helper
def _run_chunk(crew: Array, function: int, arguments: int, chunk: Chunk) -> float:
    result, failed = _call(function, arguments, chunk)
    if failed:
        crew[_FAILED] = 1
    return float(result)


@helper
def _take_part(crew: Array, member: int, loop: int) -> None:
    """The loop is read only once a task is claimed, since until then it may end at any moment."""
    board = crew[_BOARD:]
    task = claim(board, member, loop)
    while task >= 0:
        count, grain = crew[_COUNT], crew[_GRAIN]
        chunks = -(-count // grain)
        for index in range(chunks * task // tasks(board), chunks * (task + 1) // tasks(board)):
            chunk = Chunk(index * grain, min((index + 1) * grain, count), member, index)
            began = nanoseconds() if crew[_IS_TIMED] else 0
            result = _run_chunk(crew, crew[_FUNCTION], crew[_ARGUMENTS], chunk)
            if result != 0:
                crew[_RESULTS + MOST_CHUNKS // chunks * index] = np.float64(result).view(np.int64)
            if crew[_IS_TIMED]:
                crew[_TIMES + index] = nanoseconds() - began
        task = claim(board, member, loop)


@kernel
def _stand_by(crew: Array, member: int) -> None:
    seen, spins, since = 0, 0, 0
    while not atomic_load(crew, _DISMISSED):
        opened, spins = atomic_load(crew, _OPENED), spins + 1
        if opened > seen:
            _take_part(crew, member, opened - 1)
            seen, spins = opened, 0
        elif spins <= SPINS:
            since = nanoseconds() if spins == SPINS else since
            pause()
        elif abs(nanoseconds() - since) < _PATIENCE:
            yield_thread()
        else:
            break
    atomic_add(crew, _STANDING + member, -1)


@helper
def _fork(crew: Array, count: int, grain: int, function: int, arguments: int) -> float:
    grain = max(grain, -(-count // MOST_CHUNKS))
    chunks, total = -(-count // grain), 0.0
    if chunks == 1:
        total = _run_chunk(crew, function, arguments, Chunk(0, count, 0, 0))
    elif chunks:
        crew[_FUNCTION], crew[_ARGUMENTS] = function, arguments
        crew[_COUNT], crew[_GRAIN], crew[_LOOPS] = count, grain, crew[_LOOPS] + 1
        loop = atomic_add(crew, _OPENED, 1)
        _take_part(crew, 0, loop)
        wait(crew[_BOARD:], loop)
        longest = 0
        for index in range(chunks):
            place = _RESULTS + MOST_CHUNKS // chunks * index
            if crew[place]:
                total, crew[place] = total + float(np.int64(crew[place]).view(np.float64)), 0
            if crew[_IS_TIMED]:
                crew[_WORK] += crew[_TIMES + index]
                longest = max(longest, crew[_TIMES + index])
        crew[_SPAN] += longest
    if crew[_FAILED]:
        crew[_FAILED] = 0
        raise RuntimeError("a shared loop raised an exception")
    return total


def shared(function: Callable[..., Any]) -> Any:
    """Makes `loop(crew, count, grain, arguments)`, for compiled code, of `function(chunk, ...)`.

    That is compiled as a `helper`, and may not share a loop of its own.
    """
    compiled = helper(function)

    @intrinsic
    def loop(typing: Any, crew: Any, _count: Any, _grain: Any, arguments: Any) -> Any:
        body, fork = numba.typeof(compiled), numba.typeof(_fork)
        own = body.get_call_type(typing, (_CHUNK, *arguments), {})
        forking = fork.get_call_type(typing, (crew, *(numba.int64,) * 4), {})

        def outlined(context: Any, module: Any) -> Any:
            """Takes the address of the arguments, and a chunk."""
            made = ir.Function(module, _loop_type(context), module.get_unique_name("chunk"))
            made.linkage, builder = "internal", ir.IRBuilder(made.append_basic_block())
            address, chunk = context.call_conv.decode_arguments(
                builder, (numba.int64, _CHUNK), made
            )
            stored = builder.inttoptr(address, context.get_value_type(arguments).as_pointer())
            values = chunk, *cgutils.unpack_tuple(builder, builder.load(stored), len(arguments))
            result = context.get_function(body, own)(builder, values)
            is_sum = own.return_type == numba.float64
            context.call_conv.return_value(builder, result if is_sum else ir.DoubleType()(0))
            return made

        def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            places = outlined(context, builder.module), cgutils.alloca_once_value(builder, args[3])
            addresses = (builder.ptrtoint(place, _WORD) for place in places)
            return context.get_function(fork, forking)(builder, (*args[:3], *addresses))

        return numba.float64(crew, numba.int64, numba.int64, arguments), generate

    return loop


def parallel(grain: int) -> Callable[[Callable[..., Any]], Callable[..., float]]:
    """Makes a kernel `loop(crew, count, ...)`, for Python, of `function(chunk, ...)`."""

    def declare(function: Callable[..., Any]) -> Callable[..., float]:
        loop = shared(function)

        def run(crew: Array, count: int, *arguments: Any) -> float:
            return loop(crew, count, grain, arguments)

        # It is cached under the function's own file and name.
        run.__code__ = run.__code__.replace(co_filename=function.__code__.co_filename)
        run.__name__, run.__qualname__ = function.__name__, f"{function.__qualname__}_loop"
        run.__doc__, vars(run)["function"] = function.__doc__, function
        return kernel(run)

    return declare
