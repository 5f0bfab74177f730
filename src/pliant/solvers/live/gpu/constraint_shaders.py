"""The shader that solves the constraint table."""

from pliant.compute.gpu.primitives import barrier
from pliant.compute.gpu.shaders import shader
from pliant.compute.programs import Turn
from pliant.solvers.live.constraints.table import PASSIVE
from pliant.solvers.live.constraints.table_solver import (
    begin_constraint,
    solve_constraint,
    warm_start,
)
from pliant.solvers.live.gpu.buffers import Buffers
from pliant.solvers.live.gpu.colouring import CREW, shared


@shader(CREW, weight=2)
def solve_constraints(w: Buffers, turn: Turn) -> None:
    """The host has coloured each run. Two-way rows come back through their colours."""
    group, colours, runs = w.group, w.constraint_colours, w.group.constraints.runs
    for run in range(len(runs)):
        first, last, passive = colours.firsts[run], colours.firsts[run + 1], runs[run, PASSIVE]
        for colour in range(first, first if turn.repeat else last):
            for job in shared(turn, colours.starts[colour], colours.starts[colour + 1]):
                begin_constraint(group, colours.jobs[job], passive, turn.round * group.h)
                warm_start(group, colours.jobs[job], passive)
            barrier()
        for visit in range(first, last if passive >= 0 else 2 * last - first):
            colour = min(visit, 2 * last - 1 - visit)
            for job in shared(turn, colours.starts[colour], colours.starts[colour + 1]):
                solve_constraint(group, colours.jobs[job], passive)
            barrier()
