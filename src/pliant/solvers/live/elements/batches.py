"""Shares the batches of an elastic sweep among tasks."""

from pliant.arrays import Array
from pliant.compute.jit import helper
from pliant.compute.programs import Turn, portion
from pliant.solvers.live.layout import COST, SIGNATURE


@helper
def own_batches(batches: Array, turn: Turn, signature: int) -> tuple[int, int]:
    """A span that holds those of a signature whose middles fall in the task's share of the cost."""
    whole = first = last = done = 0
    for batch in range(len(batches)):
        whole += batches[batch, COST] * (batches[batch, SIGNATURE] == signature)
    low, high = portion(turn, whole)
    for batch in range(len(batches)):
        cost = batches[batch, COST] * (batches[batch, SIGNATURE] == signature)
        first += done + cost // 2 < low
        last += done + cost // 2 < high
        done += cost
    return first, last
