"""A whole scene: its bodies, its world and its solver."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pliant.errors import InputError
from pliant.scene.body import Body
from pliant.scene.settings import Effect, check_settings, setting
from pliant.scene.values import Choice, Integer, Number, Switch, Vector


class SolverName(StrEnum):  # Blender saves an option by its place, so new options go last.
    LIVE = "live"
    FINAL = "final"


class Device(StrEnum):
    CPU = "cpu"
    GPU = "gpu"
    AUTO = "auto"


class Accuracy(StrEnum):
    DEFAULT = "default"
    CONVERGED = "converged"
    CUSTOM = "custom"


_FRAMES = Integer(-10_000_000, 10_000_000)


@dataclass(frozen=True, eq=False, kw_only=True)
class Scene:
    """Bodies in one world, in SI units with Z up. Bad values raise `InputError` at once."""

    bodies: Sequence[Body]

    # fmt: off
    solver: SolverName = setting(
        SolverName.LIVE, Choice(SolverName), "", Effect.RESTART,
        "Live plays in real time; Final never lets surfaces cross")
    device: Device = setting(
        Device.CPU, Choice(Device), "", Effect.RESTART, "Where Live runs")
    fps: float = setting(
        24.0, Number(1e-2, 1e6), "1/s", Effect.RESTART, "Frames a second")
    frame_start: int = setting(
        1, _FRAMES, "", Effect.RESTART, "The frame that shows the state before any step")
    frame_end: int = setting(
        48, _FRAMES, "", Effect.NONE, "The last frame of a bake")
    gravity: Any = setting(
        (0.0, 0.0, -9.81), Vector(1e6), "m/s²", Effect.NEXT_FRAME, "Acceleration of free fall")

    ground: bool = setting(
        False, Switch(), "", Effect.RESTART, "An endless level floor")
    ground_height: float = setting(
        0.0, Number(-1e9, 1e9), "m", Effect.RESTART, "The floor's Z")
    ground_friction: Any = setting(
        0.5, Number(0, 100), "", Effect.NEXT_FRAME, "Coulomb friction of the floor")

    substeps: int = setting(
        0, Integer(0, 10_000), "", Effect.RESTART,
        "Steps in a frame. With 0, Live takes as many as each material needs and Final takes 2")
    substep_budget: int = setting(
        64, Integer(1, 10_000), "", Effect.RESTART,
        "The most substeps that Live chooses. A body that needs more is shown softer")
    node_budget: int = setting(
        1_000_000, Integer(8, 100_000_000), "", Effect.NONE,
        "The most nodes in a scene. It stops a mistyped resolution from filling the memory")
    contact_distance: float = setting(
        0.001, Number(1e-9, 1e3), "m", Effect.RESTART,
        "In Final, the gap at which surfaces begin to push each other")
    accuracy: Accuracy = setting(
        Accuracy.DEFAULT, Choice(Accuracy), "", Effect.RESTART, "How far Final solves each step")
    # fmt: on

    def __post_init__(self) -> None:
        check_settings(self)
        if not isinstance(self.bodies, Sequence) or not all(
            isinstance(b, Body) for b in self.bodies
        ):
            raise InputError("bodies must be a list of pliant.Body.")
        object.__setattr__(self, "bodies", tuple(self.bodies))
        if not self.bodies:
            raise InputError("the scene has no bodies. Add at least one.")
        name, uses = Counter(body.name for body in self.bodies).most_common(1)[0]
        if uses > 1:
            raise InputError(f'{uses} bodies are named "{name}". Give each a name of its own.')
        if self.frame_end < self.frame_start:
            raise InputError(
                f"frame_end ({self.frame_end}) is before frame_start ({self.frame_start}). "
                "Raise frame_end."
            )

    @property
    def frames(self) -> range:
        return range(self.frame_start, self.frame_end + 1)
