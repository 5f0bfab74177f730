"""What Blender's gravity means under a Unit Scale."""

from typing import Any

from ..compat import keyed_curves
from ..props.setting_values import metres_a_unit


def is_untouched(scene: Any) -> bool:
    drivers = scene.animation_data.drivers if scene.animation_data else ()
    animated = any(curve.data_path == "gravity" for curve in (*keyed_curves(scene), *drivers))
    return not animated and scene.gravity[:] == scene.bl_rna.properties["gravity"].default_array[:]


def to_si(scene: Any) -> float:
    """What to multiply the stored gravity by to get m/s².

    Blender shows gravity times the Unit Scale, and a value that the user typed means what it shows.
    The default means Earth, though in a scene of centimetres it shows as 0.0981 m/s².
    """
    return 1.0 if is_untouched(scene) else metres_a_unit(scene)
