"""How far each step is solved."""

import dataclasses

from pliant.scene.scene import Accuracy, Scene


@dataclasses.dataclass(frozen=True)
class Tolerances:
    """The scene's settings of the same names, as in force."""

    linear_tolerance: float
    newton_tolerance: float
    relative_tolerance: float
    rigid_tolerance: float
    early_exit: int
    min_iterations: int
    max_iterations: int
    max_line_search: int
    lenient: bool = False  # Whether tolerances widen in a collision; see `Potential.is_small`.


_PRESETS = {
    Accuracy.DEFAULT: Tolerances(3e-2, 0.0, 1e-2, 0.0, 0, 1, 150, 30, lenient=True),
    Accuracy.CONVERGED: Tolerances(1e-3, 0.0, 1e-4, 0.0, 0, 2, 2000, 30),
}
_GRASPING = Tolerances(1e-2, 0.0, 1e-3, 0.0, 0, 1, 150, 30)

_SETTINGS = [field.name for field in dataclasses.fields(Tolerances) if field.name != "lenient"]


def ignored_settings(scene: Scene) -> list[str]:
    """Those that were changed although a preset is in force."""
    changed = [name for name in _SETTINGS if getattr(scene, name) != getattr(Scene, name)]
    return changed if scene.accuracy in _PRESETS else []


def tolerances_of(scene: Scene) -> Tolerances:
    custom = Tolerances(*(getattr(scene, name) for name in _SETTINGS))
    return _PRESETS.get(scene.accuracy, custom)


def for_grasps(scene: Scene) -> Tolerances:
    """Motors may squeeze with a hundred times a body's weight, which the default would lose."""
    return _GRASPING if scene.accuracy is Accuracy.DEFAULT else tolerances_of(scene)
