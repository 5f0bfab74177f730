"""A whole scene: its bodies, its world and its solver."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pliant.errors import InputError
from pliant.scene.body import Body
from pliant.scene.constraint import Constraint, checked_constraints
from pliant.scene.contact_pair import ContactPair, checked_pairs
from pliant.scene.coupling import check_couplings
from pliant.scene.field import Field
from pliant.scene.seam import Seam, checked_seams
from pliant.scene.settings import Effect, check_settings, setting
from pliant.scene.values import FRAME, Choice, Integer, Number, Switch, Vector

FINAL_SUBSTEPS = 2  # The usual number, where the scene leaves it to the motion.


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


@dataclass(frozen=True, eq=False, kw_only=True)
class Scene:
    """Bodies in one world, in SI units with Z up. Bad values raise `InputError` at once."""

    bodies: Sequence[Body]
    contact_pairs: Sequence[ContactPair] = ()
    fields: Sequence[Field] = ()
    seams: Sequence[Seam] = ()
    constraints: Sequence[Constraint] = ()

    # fmt: off
    solver: SolverName = setting(
        SolverName.LIVE, Choice(SolverName), "", Effect.RESTART,
        "Live plays in real time; Final never lets surfaces cross")
    quasistatic: bool = setting(
        False, Switch(), "", Effect.RESTART,
        "Shows each frame's balance of forces, with no inertia. Final's method solves it")
    device: Device = setting(
        Device.CPU, Choice(Device), "", Effect.RESTART,
        "Where Live runs. Auto takes a graphics card only for a large scene")
    fps: float = setting(
        24.0, Number(1e-2, 1e6), "1/s", Effect.RESTART, "Frames a second")
    frame_start: int = setting(
        1, FRAME, "", Effect.RESTART, "The frame that shows the state before any step")
    frame_end: int = setting(
        48, FRAME, "", Effect.NONE, "The last frame of a bake")
    pre_roll: int = setting(
        0, Integer(0, 100_000), "", Effect.RESTART,
        "Frames simulated before the start frame, which then shows their result. Rigs ease "
        "into it from their rest pose")
    time_scale: Any = setting(
        1.0, Number(0, 100), "", Effect.NEXT_FRAME,
        "Simulated seconds for each second of the timeline: 0.1 is slow motion")
    gravity: Any = setting(
        (0.0, 0.0, -9.81), Vector(1e6), "m/s²", Effect.NEXT_FRAME, "Acceleration of free fall")
    air_density: float = setting(
        1.2, Number(0, 1e4), "kg/m³", Effect.RESTART,
        "Cloth and rods feel still air and wind through it. 0 is a vacuum", released=0.0)

    ground: bool = setting(
        False, Switch(), "", Effect.RESTART, "An endless level floor")
    ground_height: float = setting(
        0.0, Number(-1e9, 1e9), "m", Effect.RESTART, "The floor's Z")
    ground_friction: Any = setting(
        0.5, Number(0, 100), "", Effect.NEXT_FRAME, "Coulomb friction of the floor")

    substeps: int = setting(
        0, Integer(0, 10_000), "", Effect.RESTART,
        "Steps in a frame. With 0, Live goes by the materials and Final by the motion")
    substep_budget: int = setting(
        0, Integer(0, 10_000), "", Effect.RESTART,
        "The most substeps that Live chooses. A body that needs more is shown softer. With 0 it "
        "is as many as fit into a set amount of work", released=64)
    node_budget: int = setting(
        1_000_000, Integer(8, 100_000_000), "", Effect.NONE,
        "The most nodes in a scene. It stops a mistyped resolution from filling the memory")
    readings: bool = setting(
        True, Switch(), "", Effect.NONE,
        "Whether a bake stores each frame's forces, joints, stress and energy")
    contact_distance: float = setting(
        0.0, Number(0, 1e3), "m", Effect.RESTART,
        "The gap at which surfaces begin to push each other. With 0 it is a hundredth of the "
        "narrower body's width, and 1 mm at most", released=0.001)
    contact_resistance: float = setting(
        0.0, Number(0, 1e15), "Pa", Effect.RESTART,
        "In Final, the pressure that halves that gap. With 0 the gap does not give")
    strict_start: bool = setting(
        False, Switch(), "", Effect.RESTART,
        "Refuses bodies that touch or cross on the start frame, instead of making do")

    accuracy: Accuracy = setting(
        Accuracy.DEFAULT, Choice(Accuracy), "", Effect.RESTART, "How far Final solves each step")
    linear_tolerance: float = setting(
        1e-3, Number(1e-14, 0.5), "", Effect.RESTART,
        "Custom accuracy: the share of its first residual at which a linear solve stops")
    newton_tolerance: float = setting(
        0.0, Number(0, 1e6), "m/s", Effect.RESTART,
        "Custom accuracy: a step is solved once no node's velocity changes by more. "
        "0 leaves it to relative_tolerance")
    relative_tolerance: float = setting(
        1e-3, Number(0, 1e6), "1/s", Effect.RESTART,
        "Custom accuracy: newton_tolerance as a share of each body's size")
    rigid_tolerance: float = setting(
        0.0, Number(0, 1e6), "1/s", Effect.RESTART,
        "Custom accuracy: relative_tolerance for rigid bodies, a rate of turning. "
        "0 treats them like the others")
    early_exit: int = setting(
        0, Integer(0, 100_000), "iterations", Effect.RESTART,
        "Custom accuracy: after this many, a step that crosses nowhere is taken though not yet "
        "solved. 0 never does so")
    min_iterations: int = setting(
        1, Integer(1, 100_000), "iterations", Effect.RESTART,
        "Custom accuracy: the fewest Newton iterations in a step")
    max_iterations: int = setting(
        500, Integer(1, 100_000), "iterations", Effect.RESTART,
        "Custom accuracy: a step that needs more is retried at half the length")
    max_line_search: int = setting(
        30, Integer(1, 100), "trials", Effect.RESTART,
        "Custom accuracy: the most step lengths that an iteration tries")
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

        object.__setattr__(self, "contact_pairs", checked_pairs(self.contact_pairs, self.bodies))
        if not isinstance(self.fields, Sequence) or not all(
            isinstance(field, Field) for field in self.fields
        ):
            raise InputError("fields must be a list of pliant.Field.")
        object.__setattr__(self, "fields", tuple(self.fields))
        object.__setattr__(self, "seams", checked_seams(self.seams, self.bodies))
        object.__setattr__(self, "constraints", checked_constraints(self.constraints, self.bodies))
        check_couplings(self.bodies)
        self._check_late_starts()
        if self.accuracy is Accuracy.CUSTOM:
            self._check_accuracy()

    def _check_late_starts(self) -> None:
        sewn = {name for seam in self.seams for name in seam.bodies}
        for body in self.bodies:
            if body.start_frame is not None and (body.name in sewn or len(body.stitches)):
                raise InputError(
                    f"{body.label}: it has a start_frame, but seams are sewn as the scene starts. "
                    "Unset it, and use pre_roll to have it sewn by then.",
                    body=body.name,
                )

    def _check_accuracy(self) -> None:
        for name in ("min_iterations", "early_exit"):
            if getattr(self, name) > self.max_iterations:
                raise InputError(
                    f"{name} ({getattr(self, name)}) is above max_iterations "
                    f"({self.max_iterations}). Lower the first or raise the second."
                )
        if not (self.newton_tolerance or self.relative_tolerance):
            raise InputError(
                "newton_tolerance and relative_tolerance are both 0, so no step could ever be "
                "solved. Raise one of them."
            )

    @property
    def exact(self) -> bool:
        """Whether Final's method solves the scene."""
        return self.solver is SolverName.FINAL or self.quasistatic

    @property
    def final_substeps(self) -> int:
        return self.substeps or FINAL_SUBSTEPS

    @property
    def frames(self) -> range:
        return range(self.frame_start, self.frame_end + 1)
