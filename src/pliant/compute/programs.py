"""Runs a list of stages over and over, in one kernel call that a team of threads shares.

Each stage is compiled and cached on its own and called by its address. A scene then compiles only
the stages that it needs, and Numba does not optimise them all again as one function.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from pliant.arrays import Array
from pliant.compute.jit import entry, helper, kernel
from pliant.compute.native import nanoseconds
from pliant.compute.references import Reference, address_of
from pliant.compute.team import claim, tasks, wait

RUNNING, FIRST_GATE = 0, 1  # Entries of `gates`. With the first off, no stage runs.


class Turn(NamedTuple):
    task: int
    tasks: int
    member: int
    round: int
    repeat: int  # How often the stage has already run in this round.


@helper
def portion(turn: Turn, count: int) -> tuple[int, int]:
    """The part of a range that falls to a task."""
    return count * turn.task // turn.tasks, count * (turn.task + 1) // turn.tasks


@dataclass(frozen=True)
class Stage:
    """`function(first, second, turn)`, given the program's two named tuples."""

    function: Any
    alone: bool  # Whether it is one task.
    gate: int  # It runs only while this entry of the gates is on.
    both: bool  # Whether it reads the second tuple.


def stage(
    *, alone: bool = False, gate: int = RUNNING, both: bool = True
) -> Callable[[Callable[..., None]], Stage]:
    return lambda function: Stage(entry(function), alone, gate, both)


def link(stages: Sequence[Stage], first: Any, second: Any) -> Array:
    """A program for tuples of exactly these types, which nothing checks when it is run.

    Its last column adds up each stage's nanoseconds.
    """
    own, other = (Reference(numba.typeof(value)) for value in (first, second))
    rows, turn = [], numba.typeof(Turn(0, 0, 0, 0, 0))
    for place, each in enumerate(stages):
        signature = (own, other if each.both else numba.types.voidptr, turn)
        each.function.compile(signature)
        compiled = each.function.overloads[signature]
        address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
        rows.append((address, each.alone, each.gate, stages[:place].count(each), 0))
    return np.array(rows, np.int64)


@intrinsic
def _call(_typing: Any, address: Any, first: Any, second: Any, turn: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kinds, convention = signature.args[1:], context.call_conv
        pointer = ir.PointerType(convention.get_function_type(numba.none, kinds))
        function = builder.inttoptr(args[0], pointer)
        result, failure = (
            cgutils.alloca_once(builder, kind.pointee) for kind in pointer.pointee.args[:2]
        )
        values = convention._get_arg_packer(kinds).as_arguments(builder, args[1:])
        builder.call(function, [result, failure, *values])

    return numba.void(address, first, second, turn), generate


@kernel
def run(
    board: Array,
    member: int,
    program: Array,
    gates: Array,
    first: Any,
    second: Any,
    start: int,
    stop: int,
) -> None:
    """Rounds `start` to `stop`. A late thread must not read a gate, so it walks every stage."""
    one, other, phase, began = address_of(first), address_of(second), 0, nanoseconds()
    for number in range(start, stop):
        for row in range(len(program)):
            # One thread keeps all that runs alone, and so keeps its data in its core's cache.
            task = -1 if member and program[row, 1] else claim(board, member, phase)
            while task >= 0:
                if gates[RUNNING] and gates[program[row, 2]] and not (task and program[row, 1]):
                    turn = Turn(task, tasks(board), member, number, program[row, 3])
                    _call(program[row, 0], one, other, turn)
                task = claim(board, member, phase)
            wait(board, member, phase)
            phase += 1
            if member == 0:
                now = nanoseconds()
                program[row, 4] += now - began
                began = now
