"""Which of the library's settings Blender holds, and what their values mean to the library."""

from typing import Any

import numpy as np

import pliant
from pliant.scene import start_state
from pliant.scene.robot_settings import RobotSettings
from pliant.scene.settings import Setting, settings_of
from pliant.scene.values import Inertia, Vector

from . import features

# Saved with the settings. Raise it when a saved value, or an untouched default, changes meaning.
FORMAT_VERSION = 2

_BLENDERS_OWN = {"scale", "rotation", "location", "fps", "frame_start", "frame_end", "gravity"}
_FROM_VERTEX_GROUPS = {"pins", "pin_weights", *features.GROUPS.values()}
_FROM_THE_MESH = {"seams", "rest_vertices", "tough_edges", *start_state.SETTINGS}
_FROM_OBJECTS = {"glue_to", "fibre_curve", "scalp"}
# Blender stores these in its own units, and shows them multiplied by the scene's Unit Scale.
SCALED_UNITS = {"m": "LENGTH", "m/s": "VELOCITY", "m/s²": "ACCELERATION"}
_LABELS = {
    "young": "Stiffness",
    "centre_of_mass": "Centre of Mass",
    "poisson": "Poisson Ratio",
    "bending_young": "Bending Stiffness",
    "shear_young": "Shear Stiffness",
    "twist_young": "Twist Stiffness",
    "weft_young": "Weft Stiffness",
    "fibre_young": "Fibre Stiffness",
    "pins_follow": "Animated Pins",
}


def _exposed(owner: type) -> dict[str, Setting]:
    hidden = _BLENDERS_OWN | _FROM_VERTEX_GROUPS | _FROM_THE_MESH | _FROM_OBJECTS
    return {name: each for name, each in settings_of(owner).items() if name not in hidden}


BODY_SETTINGS, SCENE_SETTINGS = _exposed(pliant.Body), _exposed(pliant.Scene)
PAIR_SETTINGS = _exposed(pliant.ContactPair)
# Those that an articulated robot gives its joints.
ROBOT_SETTINGS = {
    name: settings_of(RobotSettings)[name]
    for name in ("motor", "max_effort", "joint_damping", "joint_friction")
}
TOLERANCES = ("linear_tolerance", "newton_tolerance", "relative_tolerance", "rigid_tolerance")
ITERATION_LIMITS = ("min_iterations", "max_iterations", "early_exit", "max_line_search")


def settings_for(kind: str) -> dict[str, Setting]:
    """Those that apply to a kind of body, such as "CLOTH"."""
    return {
        name: each
        for name, each in BODY_SETTINGS.items()
        if not each.kinds or kind.lower() in each.kinds
    }


def settings_in_use(obj: Any, kind: str) -> dict[str, Setting]:
    """Those that apply to its kind, less those of the features that it has off."""
    idle = features.idle(obj)
    return {name: each for name, each in settings_for(kind).items() if name not in idle}


def scene_settings(scene: Any) -> dict[str, Setting]:
    """Those that apply with the scene's choice of accuracy."""
    unused = () if scene.pliant.accuracy == "CUSTOM" else (*TOLERANCES, *ITERATION_LIMITS)
    return {name: each for name, each in SCENE_SETTINGS.items() if name not in unused}


def label(name: str) -> str:
    return _LABELS.get(name, name.replace("_", " ").title())


def as_typed(value: float) -> float:
    """The shortest decimal that Blender's float32 stands for: 0.45, not 0.449999988."""
    return float(str(np.float32(value)))


def metres_a_unit(scene: Any) -> float:
    units = scene.unit_settings
    # Rounding undoes float32, so that a Unit Scale of 0.01 is exactly centimetres.
    return 1.0 if units.system == "NONE" else float(f"{units.scale_length:.7g}")


def fps(scene: Any) -> float:
    return float(scene.render.fps / as_typed(scene.render.fps_base))


def in_si(setting: Setting, value: Any, metres: float) -> Any:
    """A property's value as the library takes it."""
    factor = metres if setting.unit in SCALED_UNITS else 1
    if isinstance(setting.type, Vector | Inertia):
        return tuple(factor * as_typed(entry) for entry in value)
    return factor * as_typed(value) if isinstance(value, float) else value


def is_optional(group: Any, name: str, setting: Setting) -> bool:
    """Whether it leaves the choice to Pliant until the user touches it."""
    return setting.default is None and (name != "young" or group.kind in ("CLOTH", "ROD"))


def values(group: Any, settings: dict[str, Setting], metres: float) -> dict[str, Any]:
    return {
        name: in_si(setting, getattr(group, name), metres)
        for name, setting in settings.items()
        if not is_optional(group, name, setting) or group.is_property_set(name)
    }


def check_format(group: Any) -> None:
    if group.format_version > FORMAT_VERSION:
        raise pliant.InputError("its settings were saved by a newer Pliant. Update the extension.")
