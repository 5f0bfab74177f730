"""Overrides for the contact between two named materials."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pliant.errors import InputError, about
from pliant.scene.body import Body
from pliant.scene.settings import Effect, check_settings, setting, suggestion
from pliant.scene.values import Number, Switch

DEFAULT, GROUND = "default", "ground"


@dataclass(frozen=True, eq=False, kw_only=True)
class ContactPair:
    """`materials` are two `contact_material` names, in either order.

    A body with none has the name "default", and the ground has the name "ground".
    """

    materials: Sequence[str]

    # fmt: off
    friction: float | None = setting(
        None, Number(0, 100), "", Effect.RESTART, "Unset, it comes from the two bodies")
    resistance: float | None = setting(
        None, Number(0, 1e15), "Pa", Effect.RESTART, "Unset, it is the scene's contact_resistance")
    enabled: bool = setting(
        True, Switch(), "", Effect.RESTART, "If false, the two pass through each other")
    # fmt: on

    def __post_init__(self) -> None:
        names = self.materials
        if not isinstance(names, list | tuple) or [type(name) for name in names] != [str, str]:
            raise InputError(f"a contact pair's materials is {names!r}, but must be two names.")
        object.__setattr__(
            self, "materials", tuple(sorted(name.strip() or DEFAULT for name in names))
        )
        with about(self.label):
            check_settings(self)

    @property
    def label(self) -> str:
        return 'contact pair "{}" and "{}"'.format(*self.materials)


def material_of(body: Body) -> str:
    return body.contact_material or DEFAULT


def checked_pairs(pairs: Any, bodies: Sequence[Body]) -> tuple[ContactPair, ...]:
    if not isinstance(pairs, Sequence) or not all(isinstance(pair, ContactPair) for pair in pairs):
        raise InputError("contact_pairs must be a list of pliant.ContactPair.")
    known, seen = sorted({DEFAULT, GROUND, *map(material_of, bodies)}), set()
    for pair in pairs:
        for name in pair.materials:
            if name not in known:
                raise InputError(
                    f'{pair.label}: no body has contact_material "{name}". '
                    + suggestion(name, known)
                )
        if pair.materials in seen:
            raise InputError(f"{pair.label} is given twice. Keep one; the order does not matter.")
        seen.add(pair.materials)
    return tuple(pairs)


def pair_between(pairs: Sequence[ContactPair], a: str, b: str) -> ContactPair | None:
    return next((pair for pair in pairs if pair.materials == tuple(sorted((a, b)))), None)
