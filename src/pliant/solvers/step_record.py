"""What happened in one substep."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class StepRecord:
    frame: int
    length: float  # In seconds.
    bodies: list[str]  # Those that were solved together.
    solved: bool = False  # If not, the step was rolled back.
    rejected: int = 0  # Longer tries that were too coarse. Their work is counted in this step's.
    newton_iterations: int = 0
    linear_iterations: int = 0
    contacts: int = 0
    # "iterations", "stalled", "linear iterations", "line search", "early exit" or "not finite".
    limits: list[str] = field(default_factory=list)
    yielded: list[str] = field(default_factory=list)  # Bodies that fell behind their animation.
    dented: list[str] = field(default_factory=list)  # Colliders that pinch cloth.
    seconds: dict[str, float] = field(default_factory=dict)

    def take_on(self, rejected: "StepRecord") -> None:
        self.rejected += 1
        self.newton_iterations += rejected.newton_iterations
        self.linear_iterations += rejected.linear_iterations
        for stage, seconds in rejected.seconds.items():
            self.seconds[stage] = self.seconds.get(stage, 0.0) + seconds

    def hit(self, limit: str) -> None:
        if limit not in self.limits:
            self.limits.append(limit)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.seconds[stage] = self.seconds.get(stage, 0.0) + time.perf_counter() - began
