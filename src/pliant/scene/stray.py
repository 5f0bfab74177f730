"""Finds settings that were given to a kind of body or constraint that they do not apply to."""

from pliant.scene.body import Body
from pliant.scene.constraint import Constraint, MotorMode
from pliant.scene.fingerprint import changed_settings
from pliant.scene.settings import settings_of

_COUNTERPARTS = {"yield_angle": "yield_stretch", "yield_stretch": "yield_angle"}


def stray_settings(body: Body) -> list[str]:
    """A message for each."""
    declared = settings_of(Body)
    return [
        f"{body.label}: {name} is ignored on a {body.kind} body. It applies to "
        f"{_listed(declared[name].kinds)} bodies. {_fix(name, body)}"
        for name in changed_settings(body)
        if declared[name].kinds and body.kind not in declared[name].kinds
    ]


def stray_of_constraint(constraint: Constraint) -> list[str]:
    declared, changed = settings_of(Constraint), changed_settings(constraint)
    stray = [n for n in changed if declared[n].kinds and constraint.kind not in declared[n].kinds]
    stray = [name for name in stray if name != "axis"]  # Giving one changes no meaning.
    messages = [
        f"{constraint.label}: {name} is ignored, since it applies only to a "
        f"{' or a '.join(declared[name].kinds)}. Remove it, or change the kind"
        for name in stray
    ]
    needs = {  # Limits of effort and speed also bind commands, so they need no motor.
        "target": ("motor", constraint.motor is not MotorMode.OFF),
        "rest": ("stiffness", "stiffness" in changed or constraint.has_length),
        "mimic_ratio": ("mimic", bool(constraint.mimic)),
    }
    return messages + [
        f"{constraint.label}: {name} is ignored while it has no {other}. Give it one"
        for name, (other, is_met) in needs.items()
        if name in changed and name not in stray and not is_met
    ]


def _fix(name: str, body: Body) -> str:
    other = _COUNTERPARTS.get(name)
    fits = other and body.kind in settings_of(Body)[other].kinds
    return f"Set {other} instead" if fits else "Remove it, or change the kind"


def _listed(kinds: tuple[str, ...]) -> str:
    *others, last = kinds
    return f"{', '.join(others)} and {last}" if others else last
