"""Divides a frame into steps."""

import math

from pliant.scene.scene import Scene

MOST_HALVINGS = 7
ROUNDING = 1e-9  # Of a frame.


class Schedule:
    """Times are shares of the frame, and lengths that come from outside are in seconds."""

    def __init__(self, scene: Scene, rate: float, length: float) -> None:
        """`rate` is frames a simulated second. `length` is the first step's, if it is chosen."""
        self.is_chosen = not (scene.substeps or scene.quasistatic)
        self.failures = 0  # Since the last step that was taken.
        self._halvings = 0  # In this frame.
        self._fps, self._usual = rate, 1 / scene.final_substeps
        self._stretches = 1 if self.is_chosen else scene.final_substeps
        self._wanted = length * rate if self.is_chosen else self._usual
        self._now = self._end = 0.0
        self._troubled, self._longest = 0.0, math.inf  # Up to that time, no step may be longer.

    def next_step(self) -> tuple[float, float] | None:
        """Its start and end. What is left of a stretch is shared evenly."""
        if self._now >= 1:
            return None
        stop = (math.floor(self._now * self._stretches + ROUNDING) + 1) / self._stretches
        wanted = min(self._wanted, self._longest) if self._now < self._troubled else self._wanted
        count = math.ceil((stop - self._now) / wanted - ROUNDING)
        self._end = self._now + (stop - self._now) / count if count > 1 else stop
        return self._now, self._end

    def advance(self, length: float) -> None:
        self._now, self._wanted, self.failures = self._end, length * self._fps, 0

    def shorten(self, length: float) -> None:
        """The step is to be taken again, in shorter ones."""
        self._troubled, self._longest = self._end - ROUNDING, length * self._fps

    def halve(self) -> bool:
        """After a step that failed. Says whether it is worth trying again."""
        self.failures += 1
        length = self._end - self._now
        self.shorten(length / 2 / self._fps)
        self._halvings += 1
        # A step that was short for the sake of accuracy still gets a few tries.
        is_shortest = length < self._usual * 0.5**MOST_HALVINGS + ROUNDING
        return not is_shortest or (self.is_chosen and self._halvings <= MOST_HALVINGS)
