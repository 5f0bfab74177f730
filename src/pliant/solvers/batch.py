"""Steps many copies of a scene at once, in processes, since Python runs between kernels."""

from __future__ import annotations

import contextlib
import pickle
import subprocess
import warnings
import weakref
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import IO, Any, Self, cast

import numpy as np

from pliant.arrays import Array
from pliant.compute.processes import start_python
from pliant.compute.team import Team
from pliant.errors import InputError, PliantWarning, SolveError
from pliant.model.inputs import Inputs
from pliant.model.readings import Contacts, Energy, JointStates, Velocity
from pliant.model.state import State
from pliant.scene.scene import Scene

_MOST_COPIES = 100_000


class Batch:
    """`count` simulations of one scene, each of which moves exactly as a `Simulation` of it would.

    Read-outs have a row or an entry for each copy. `close` it, or use it in a `with` block.
    """

    def __init__(self, scene: Scene, count: int, *, workers: int | None = None) -> None:
        if not isinstance(scene, Scene):
            raise InputError("Batch needs a pliant.Scene, and then the number of copies.")
        if not (isinstance(count, Integral) and 0 < count <= _MOST_COPIES):
            raise InputError(
                f"count is {count!r}, but must be a whole number from 1 to {_MOST_COPIES:,}."
            )
        self.scene, pipe = scene, subprocess.PIPE
        self._count: int = int(count)
        self._said: set[str] = set()
        self._workers: list[subprocess.Popen[bytes]] = [
            start_python(["-m", "pliant.solvers.batch_worker"], stdin=pipe, stdout=pipe)
            for _ in range(min(Team(workers).threads, count))
        ]
        self._finalizer: Any = weakref.finalize(self, _end, self._workers)
        try:
            self._each("begin", dict.fromkeys(range(count), (scene,)))
        except BaseException:
            self.close()
            raise

    def __len__(self) -> int:
        return self._count

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._finalizer()

    def step(self, inputs: Inputs | Sequence[Inputs | None] | None = None) -> None:
        """Advances every copy a frame, with the same inputs or with one for each.

        If some fail, the others still step. The first error is raised, and names its copy.
        """
        each = inputs if isinstance(inputs, Sequence) else [inputs] * self._count
        if len(each) != self._count:
            raise InputError(
                f"there are {len(each)} inputs for {self._count} copies. Give one for each."
            )
        self._each("step", {copy: (own,) for copy, own in enumerate(each)})

    def reset(self, copies: Iterable[int] | int | None = None, state: State | None = None) -> None:
        """Puts these copies, or all, back on the start frame, or in a state of the scene."""
        given = range(self._count) if copies is None else copies
        chosen = np.atleast_1d(given if isinstance(given, int | np.integer) else [*given])
        if chosen.dtype == np.bool_ and len(chosen) == self._count:
            chosen = np.flatnonzero(chosen)
        if len(chosen) and not (
            chosen.dtype.kind in "iu" and 0 <= chosen.min() <= chosen.max() < self._count
        ):
            raise InputError(
                f"the copies to reset must be numbers from 0 to {self._count - 1}, or a mask."
            )
        self._each("reset", dict.fromkeys(chosen.tolist(), (state,)))

    def read(self, name: str, *arguments: Any) -> list[Any]:
        """For each copy, what this method or property of a `Simulation` gives."""
        return self._each("read", dict.fromkeys(range(self._count), (name, *arguments)))

    @property
    def frames(self) -> Array:
        return np.array(self.read("frame"))

    def positions(self, name: str) -> Array:
        return np.array(self.read("positions", name))

    def contact_force(self, name: str) -> Array:
        return np.array(self.read("contact_force", name))

    def transform(self, name: str) -> Array:
        return np.array(self.read("transform", name))

    def stress(self, name: str) -> Array:
        return np.array(self.read("stress", name))

    def velocity(self, name: str) -> Velocity:
        return Velocity(*np.array(self.read("velocity", name)).swapaxes(0, 1))

    def contacts(self, name: str | None = None) -> list[Contacts]:
        return self.read("contacts", name)

    def energy(self, name: str | None = None) -> list[Energy]:
        return self.read("energy", name)

    def joints(self, owner: str) -> list[JointStates]:
        return self.read("joints", owner)

    def states(self) -> list[State]:
        return self.read("state")

    def _each(self, action: str, arguments: Mapping[int, tuple[Any, ...]]) -> list[Any]:
        if not self._finalizer.alive:
            raise InputError("the batch is closed. Make another.")
        shares = len(self._workers)
        requests = [
            pickle.dumps((action, {k: own for k, own in arguments.items() if k % shares == share}))
            for share in range(shares)
        ]
        results: dict[int, Any] = {}
        try:
            for worker, request in zip(self._workers, requests, strict=True):
                cast(IO[bytes], worker.stdin).write(request)
                cast(IO[bytes], worker.stdin).flush()
            replies = [pickle.load(cast(IO[bytes], worker.stdout)) for worker in self._workers]
        except BaseException as error:  # What they send next would answer the wrong question.
            self.close()
            if isinstance(error, OSError | EOFError):
                raise SolveError(
                    "A process of the batch has ended, perhaps for want of memory."
                ) from None
            raise
        for own, messages in replies:
            results |= own
            for text in messages - self._said:
                warnings.warn(text, PliantWarning, stacklevel=3)
            self._said |= messages
        for copy, result in sorted(results.items()):
            if isinstance(result, Exception):
                is_own = action == "step" and isinstance(result, InputError | SolveError)
                result.args = (f"Copy {copy}: {result}",) if is_own else result.args
                raise result
        return [results[copy] for copy in arguments]


def _end(workers: Sequence[subprocess.Popen[bytes]]) -> None:
    for worker in workers:
        worker.kill()
        with contextlib.suppress(OSError), worker:
            pass
