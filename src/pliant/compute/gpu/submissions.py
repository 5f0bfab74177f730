"""Cuts dispatches into submissions that each end long before a driver's watchdog would fire.

Windows resets a card that is busy with one for 2 s. The cuts change no result.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from pliant.compute.gpu.device import Gpu
from pliant.compute.gpu.shaders import Shader

MOST_GROUPS = 65_535
# Work is counted in elements relaxed, of which one core does a million a second under lavapipe.
MOST_WORK = 1 << 21
_LAUNCH = 1 << 11  # What even an idle dispatch counts for.

# A pipeline, and a round and a repeat, each None where the last will do; and the workgroups.
Call: TypeAlias = tuple[Any, Any, int]


class Dispatch(NamedTuple):
    shader: Shader
    groups: int = 1
    repeat: int = 0
    times: int = 1  # At most, how often a thread does the work of the shader's weight.

    @property
    def work(self) -> int:
        return _LAUNCH + self.groups * self.shader.size * self.shader.weight * self.times


def _cut(rounds: Sequence[Sequence[Dispatch]]) -> Iterator[list[tuple[int, Dispatch]]]:
    """Each dispatch comes with its round. One that is more than the most goes alone."""
    own, work = list[tuple[int, Dispatch]](), 0
    for number, dispatches in enumerate(rounds):
        for each in dispatches:
            if own and work + each.work > MOST_WORK:
                yield own
                own, work = [], 0
            own.append((number, each))
            work += each.work
    yield own


def _calls(gpu: Gpu, dispatches: Sequence[tuple[int, Dispatch]]) -> Iterator[Call]:
    bound, told = None, (-1, -1)
    for number, (shader, groups, repeat, _) in dispatches:
        pipeline, reads = gpu.pipelines[shader]
        own = number, repeat
        differs = any(read and a != b for read, a, b in zip(reads, own, told, strict=True))
        numbers = (told := own) if differs or not bound else None
        yield None if shader is bound else pipeline, numbers, groups
        bound = shader


class Submissions:
    """The pipelines of the dispatches must have been made."""

    def __init__(self, gpu: Gpu, rounds: Sequence[Sequence[Dispatch]]) -> None:
        self.calls = [[*_calls(gpu, each)] for each in _cut(rounds)]
        self.dispatches = sum(map(len, rounds))
        self.highest = max(len(rounds), *(each.repeat for own in rounds for each in own))
