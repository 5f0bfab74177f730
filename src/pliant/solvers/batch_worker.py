"""The process that holds some copies of a `Batch`. It ends when its input does."""

import os
import pickle
import signal
import sys
from typing import Any

from pliant.model.inputs import Inputs
from pliant.model.state import State
from pliant.scene.scene import Scene
from pliant.solvers.simulation import Simulation


class Copies:
    def __init__(self) -> None:
        self._simulations: dict[int, Simulation] = {}
        self._start: State | None = None

    def begin(self, copy: int, scene: Scene) -> None:
        self._simulations[copy] = Simulation(scene, threads=1, warn=False)
        self._start = self._start or self._simulations[copy].state()

    def step(self, copy: int, inputs: Inputs | None) -> None:
        self._simulations[copy].step(inputs)

    def reset(self, copy: int, state: State | None) -> None:
        assert self._start
        self._simulations[copy].restore(state or self._start)

    def read(self, copy: int, name: str, *arguments: Any) -> Any:
        value = getattr(self._simulations[copy], name)
        return value(*arguments) if callable(value) else value

    @property
    def messages(self) -> set[str]:
        """One for each cause, from the first copy that had it."""
        notes = [each.notes for each in self._simulations.values()]
        return {*{cause: text for own in notes[::-1] for cause, text in own.items()}.values()}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what an interrupt ends.
    copies, replies = Copies(), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever is printed must not pass for a reply.
    while True:
        try:
            action, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        results = {}
        for copy, own in arguments.items():
            try:
                results[copy] = getattr(copies, action)(copy, *own)
            except Exception as error:
                results[copy] = error
        pickle.dump((results, copies.messages), replies)
        replies.flush()


if __name__ == "__main__":
    main()
