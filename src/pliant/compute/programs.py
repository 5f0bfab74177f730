"""Runs a list of stages over and over, in one kernel call that hands them to a crew.

Each stage is compiled and cached on its own and called by its address. A scene then compiles only
the stages that it needs, and Numba does not optimise them all again as one function.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from pliant.arrays import Array
from pliant.compute.crew import Chunk, Crew, shared, threads_in
from pliant.compute.declared import check_types
from pliant.compute.jit import entry, helper, kernel
from pliant.compute.native import nanoseconds
from pliant.compute.references import Reference, address_of

# Entries of `gates`. With the first off, no stage runs. The second is off while a round is taken up
# again, which the stages that must not run twice are gated on.
RUNNING, FRESH, FIRST_GATE = range(3)
_ADDRESS, _ALONE, _GATE, _REPEAT, _NANOSECONDS, _FAILED = range(6)  # Columns, by stage.
_TASKS_EACH = 4  # For each thread, so that one that is done can relieve another.


class Turn(NamedTuple):
    task: int
    tasks: int
    member: int
    round: int
    repeat: int  # How often the stage has already run in this round, laps included.


@helper
def portion(turn: Turn, count: int) -> tuple[int, int]:
    """The part of a range that falls to a task."""
    return count * turn.task // turn.tasks, count * (turn.task + 1) // turn.tasks


@dataclass(frozen=True)
class Stage:
    """`function(first, second, turn)`, given the program's two named tuples."""

    function: Any
    alone: bool  # Whether it is one task.
    gate: int  # This entry of the gates says how many laps it runs: none, one or more.
    both: bool  # Whether it reads the second tuple.


def stage(
    *, alone: bool = False, gate: int = RUNNING, both: bool = True
) -> Callable[[Callable[..., None]], Stage]:
    return lambda function: Stage(entry(function), alone, gate, both)


class Program:
    """Stages that are linked for two tuples of certain types, and refuse any others.

    A stage reads its tuples through addresses, so it would take another type's bytes for its own.
    """

    def __init__(self, stages: Sequence[Stage], first: Any, second: Any) -> None:
        check_types(first)
        check_types(second)
        self.stages, self._types = stages, (numba.typeof(first), numba.typeof(second))
        own, other = map(Reference, self._types)
        rows, turn = [], numba.typeof(Turn(0, 0, 0, 0, 0))
        signatures = [(own, other if each.both else numba.types.voidptr, turn) for each in stages]
        for each, signature in zip(stages, signatures, strict=True):
            if not each.function._cache.is_taken():  # Those of other processes are fetched below.
                each.function.compile(signature)
        for place, (each, signature) in enumerate(zip(stages, signatures, strict=True)):
            each.function.compile(signature)
            compiled = each.function.overloads[signature]
            address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
            rows.append((address, each.alone, each.gate, stages[:place].count(each), 0, 0))
        self._table, self._walk = np.array(rows, np.int64), _walker_for(*self._types)

    def run(
        self, crew: Crew, threads: int, gates: Array, first: Any, second: Any, rounds: range
    ) -> None:
        crew.hire(threads)
        try:
            arguments = self._table, gates, first, second, rounds.start, rounds.stop
            self._walk(crew.ready if threads > 1 else crew.array, threads, *arguments)
        except TypeError as error:
            given = map(numba.typeof, (first, second))
            faults = [*chain(*map(_differences, self._types, given, ("first", "second")))]
            raise TypeError("; ".join(faults) or error) from None
        if self._table[:, _FAILED].any():
            failed = self.stages[int(self._table[:, _FAILED].argmax())].function.__name__
            self._table[:, _FAILED] = 0
            raise RuntimeError(f"the stage {failed} raised an exception")

    def seconds(self) -> dict[str, float]:
        """Spent so far, by the name of a stage."""
        spent: dict[str, float] = {}
        for each, taken in zip(self.stages, self._table[:, _NANOSECONDS], strict=True):
            name = each.function.__name__
            spent[name] = spent.get(name, 0.0) + 1e-9 * taken
        return spent


def _differences(linked: Any, given: Any, path: str) -> Iterator[str]:
    if linked == given:
        return
    fields = getattr(linked, "fields", None)
    if fields and linked.instance_class is getattr(given, "instance_class", None):
        for name, one, other in zip(fields, linked, given, strict=True):
            yield from _differences(one, other, f"{path}.{name}")
    else:
        yield f"{path} is {given}, but the stages were linked for {linked}"


@cache
def _walker_for(first: Any, second: Any) -> Any:
    """Numba's own dispatch then checks the types of each call, at no further cost."""
    walker: Any = kernel(_walk)
    whole, counters = numba.int64, numba.int64[::1]
    walker.compile((counters, whole, numba.int64[:, ::1], counters, first, second, whole, whole))
    walker.disable_compile()
    return walker


@intrinsic
def _call(_typing: Any, address: Any, first: Any, second: Any, turn: Any) -> Any:
    """Says whether the function raised an exception."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kinds, convention = signature.args[1:], context.call_conv
        pointer = ir.PointerType(convention.get_function_type(numba.none, kinds))
        function = builder.inttoptr(args[0], pointer)
        result, failure = (
            cgutils.alloca_once(builder, kind.pointee) for kind in pointer.pointee.args[:2]
        )
        values = convention._get_arg_packer(kinds).as_arguments(builder, args[1:])
        code = builder.call(function, [result, failure, *values])
        return convention._get_return_status(builder, code, builder.load(failure)).is_error

    return numba.boolean(address, first, second, turn), generate


@shared
def _run_tasks(chunk: Chunk, address: int, one: Any, other: Any, turn: Turn) -> float:
    """Counts those that fail."""
    failed = 0.0
    for task in range(chunk.first, chunk.last):
        own = Turn(task, turn.tasks, chunk.member, turn.round, turn.repeat)
        failed += _call(address, one, other, own)
    return failed


@helper
def _run_rounds(
    crew: Array, tasks: int, table: Array, gates: Array, one: Any, other: Any, start: int, stop: int
) -> None:
    began = nanoseconds()
    for number in range(start, stop):
        for row in range(len(table)):
            laps = gates[table[row, _GATE]] if gates[RUNNING] else 0
            for lap in range(laps):
                count = 1 if table[row, _ALONE] else tasks
                turn = Turn(0, count, 0, number, table[row, _REPEAT] * laps + lap)
                if _run_tasks(crew, count, 1, (table[row, _ADDRESS], one, other, turn)):
                    table[row, _FAILED] = 1
            if laps:
                now = nanoseconds()
                table[row, _NANOSECONDS] += now - began
                began = now


def _walk(
    crew: Array,
    threads: int,
    table: Array,
    gates: Array,
    first: Any,
    second: Any,
    start: int,
    stop: int,
) -> None:
    threads = min(threads, threads_in(crew))
    tasks = _TASKS_EACH * threads if threads > 1 else 1
    _run_rounds(crew, tasks, table, gates, address_of(first), address_of(second), start, stop)
