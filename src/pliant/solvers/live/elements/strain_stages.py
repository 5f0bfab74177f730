"""The fused sweep of cloth or of rods, generated for each signature.

A batch runs all its kinds of element back to back, while its nodes are in the cache.
"""

from collections.abc import Callable
from functools import cache, reduce
from typing import Any

from pliant.arrays import Array
from pliant.compute.jit import inlined
from pliant.compute.programs import Stage, Turn, portion, stage
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.elements.batches import own_batches
from pliant.solvers.live.elements.kinds import StrainKind, kinds_in
from pliant.solvers.live.elements.strain_elements import sweep_of
from pliant.solvers.live.layout import BLOCKS, BODY, SIGNATURE, Layout
from pliant.solvers.live.uniforms import Step

_STRIDE = Step._fields.index("stride")


@inlined
def blocks_due(
    batch: Array, place: int, is_limp: bool, step: Array, substep: int
) -> tuple[int, int]:
    """A batch's blocks of one kind. Those of a limp kind take turns."""
    first, last = batch[BLOCKS + 2 + 2 * place], batch[BLOCKS + 3 + 2 * place]
    stride = int(step[_STRIDE]) if is_limp else 1
    low, high = portion(Turn(substep % stride, stride, 0, 0, 0), last - first)
    return first + low, first + high


@inlined
def _nothing(_s: Layout, _batch: Array, _step: Array, _substep: int) -> None:
    pass


def _followed_by(before: Callable[..., None], kind: StrainKind) -> Callable[..., None]:
    sweep, place, is_limp = sweep_of(kind), kind.place, kind.relaxation.is_limp

    def relax(s: Layout, batch: Array, step: Array, substep: int) -> None:
        before(s, batch, step, substep)
        own, (first, last) = s.strained[place], blocks_due(batch, place, is_limp, step, substep)
        sweep(first, last, (s.places, s.moves, s.forces, own.corners, own.rest, own.kept, step))

    relax.__name__ = relax.__qualname__ = f"{before.__name__}_{kind.name}"
    return inlined(relax)


@cache
def strain_stage(signature: int) -> Stage:
    relax_batch: Callable[..., None] = reduce(_followed_by, kinds_in(signature), _nothing)

    def relax(group: Group, _contacts: Any, turn: Turn) -> None:
        s, batches = group.layout, group.work.odd if turn.repeat else group.work.even
        for batch in range(*own_batches(batches, turn, signature)):
            if batches[batch, SIGNATURE] == signature:
                relax_batch(s, batches[batch], s.steps[batches[batch, BODY]], turn.round)

    relax.__name__ = relax.__qualname__ = relax_batch.__name__.replace("_nothing", "relax")
    return stage(both=False)(relax)
