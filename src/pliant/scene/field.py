"""A force field, with the meaning that Blender's own has for particles."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pliant.errors import about
from pliant.scene.settings import Effect, check_settings, setting
from pliant.scene.values import Choice, Integer, Number, Switch, Text, Vector


class FieldKind(StrEnum):
    FORCE = "force"
    WIND = "wind"
    VORTEX = "vortex"
    TURBULENCE = "turbulence"


class FieldShape(StrEnum):
    POINT = "point"
    LINE = "line"
    PLANE = "plane"


class Falloff(StrEnum):
    SPHERE = "sphere"
    TUBE = "tube"
    CONE = "cone"


class ZDirection(StrEnum):
    BOTH = "both"
    POSITIVE = "positive"
    NEGATIVE = "negative"


@dataclass(frozen=True, eq=False, kw_only=True)
class Field:
    """Pushes each litre of material as Blender pushes a particle of 1 kg."""

    # fmt: off
    name: str = setting("", Text(), "", Effect.NONE, "What messages call it")
    kind: FieldKind = setting(
        FieldKind.FORCE, Choice(FieldKind), "", Effect.RESTART,
        "A force pushes away, a wind along its Z axis, a vortex around that axis, and turbulence "
        "every way")
    location: Any = setting(
        (0.0, 0.0, 0.0), Vector(1e9), "m", Effect.NEXT_FRAME, "Its origin", moves=True)
    rotation: Any = setting(
        (0.0, 0.0, 0.0), Vector(1e9), "degrees", Effect.NEXT_FRAME,
        "XYZ Euler angles, which turn its Z axis", moves=True)
    strength: Any = setting(
        1.0, Number(-1e6, 1e6), "N/litre", Effect.NEXT_FRAME,
        "The push before any falloff. A vortex has this much for each metre of distance")
    flow: Any = setting(
        None, Number(0, 1e6), "1/s", Effect.NEXT_FRAME,
        "Drag on a body as dense as water, so that it levels off at strength over flow. Unset, it "
        "is 1 for a wind and otherwise 0")
    influence: Any = setting(
        1.0, Number(0, 1), "", Effect.NEXT_FRAME, "Scales both push and drag. 0 turns it off")
    shape: FieldShape | None = setting(
        None, Choice(FieldShape), "", Effect.RESTART,
        "Distance counts from its origin, its Z axis or its XY plane. A vortex that is no point "
        "counts from its axis, and also draws inward. Unset, a wind or a vortex is a plane")
    z_direction: ZDirection = setting(
        ZDirection.BOTH, Choice(ZDirection), "", Effect.RESTART,
        "The sides of its XY plane on which it acts")

    falloff: Falloff = setting(
        Falloff.SPHERE, Choice(Falloff), "", Effect.RESTART,
        "A sphere fades with distance. A tube and a cone fade along the Z axis, and away from it")
    falloff_power: Any = setting(
        0.0, Number(0, 10), "", Effect.NEXT_FRAME,
        "It fades as 1 + the distance beyond min_distance, to minus this power")
    falloff_length: float = setting(
        1.0, Number(1e-9, 1e9), "m", Effect.RESTART,
        "The unit of that distance. In Blender it is the Unit Scale")
    min_distance: Any = setting(
        0.0, Number(0, 1e9), "m", Effect.NEXT_FRAME, "Within this it has its full strength")
    max_distance: Any = setting(
        None, Number(0, 1e9), "m", Effect.NEXT_FRAME,
        "Beyond this it does nothing. Unset, it has no end")
    radial_power: Any = setting(
        0.0, Number(0, 10), "", Effect.NEXT_FRAME,
        "As falloff_power, away from the axis of a tube or a cone")
    radial_min: Any = setting(
        0.0, Number(0, 1e9), "", Effect.NEXT_FRAME,
        "As min_distance: in metres from a tube's axis, or in degrees from a cone's")
    radial_max: Any = setting(
        None, Number(0, 1e9), "", Effect.NEXT_FRAME, "As max_distance, likewise")
    inverse_square: bool = setting(
        False, Switch(), "", Effect.RESTART,
        "A force is also divided by the distance squared, as gravitation is")

    noise: Any = setting(
        0.0, Number(0, 10), "", Effect.NEXT_FRAME,
        "Gusts of a wind, which change with place and time. At 1 they are about a third of it")
    size: Any = setting(
        1.0, Number(1e-9, 1e9), "m", Effect.NEXT_FRAME,
        "Of the largest eddies of turbulence, or gusts")
    seed: int = setting(0, Integer(0, 2**31 - 1), "", Effect.RESTART, "Chooses those eddies")
    global_pattern: bool = setting(
        False, Switch(), "", Effect.RESTART, "The eddies stay in place when the field moves")
    # fmt: on

    def __post_init__(self) -> None:
        with about(self.label):
            check_settings(self)

    @property
    def label(self) -> str:
        """How messages name the field."""
        return f'field "{self.name}"' if self.name else "field"
