"""The options of a body's settings, and the names of its tables of weights."""

from enum import StrEnum


class Kind(StrEnum):  # Blender saves an option by its place, so new options go last.
    SOLID = "solid"
    CLOTH = "cloth"
    ROD = "rod"
    RIGID = "rigid"
    COLLIDER = "collider"


class Meshing(StrEnum):
    CAGE = "cage"
    CONFORMING = "conforming"


class Shape(StrEnum):
    MESH = "mesh"
    SPHERE = "sphere"
    BOX = "box"
    CAPSULE = "capsule"


class RestForm(StrEnum):
    MESH = "mesh"
    UV = "uv"


class FibreLayout(StrEnum):
    LONGITUDINAL = "longitudinal"
    RADIAL = "radial"
    HELICAL = "helical"


SOFT = (Kind.SOLID, Kind.CLOTH, Kind.ROD)
_USES = ("pin", "attach", "distance", "glue", "stiffness", "shrink", "pressure", "friction")
PAINTED = tuple(f"{use}_weights" for use in _USES)
NAMING = ("glue_to", "scalp")  # The settings that name another body.
THINNEST = 0.05  # The least share of its radius that painting leaves a rod.
