"""A seam between two bodies."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError, about
from pliant.scene.body import Body, Kind
from pliant.scene.body_checks import check_stitches
from pliant.scene.settings import Effect, check_settings, setting, suggestion
from pliant.scene.values import Stitches


@dataclass(frozen=True, eq=False, kw_only=True)
class Seam:
    """Sews two cloths together. Within one body, its own `seams` do that."""

    bodies: Sequence[str]
    # fmt: off
    stitches: Array = setting(
        (), Stitches(), "", Effect.RESTART,
        "As a body's seams, with a in the first body, and b and c in the second")
    # fmt: on

    def __post_init__(self) -> None:
        names = self.bodies if isinstance(self.bodies, list | tuple) else ()
        if len(names) != 2 or not all(isinstance(n, str) for n in names) or len(set(names)) < 2:
            raise InputError(
                f"A seam's bodies are {self.bodies!r}, but must be the names of two different "
                "bodies. To sew a body to itself, give it seams of its own."
            )
        object.__setattr__(self, "bodies", tuple(names))
        with about(self.label):
            check_settings(self)

    @property
    def label(self) -> str:
        return 'the seam between "{}" and "{}"'.format(*self.bodies)


def checked_seams(seams: Any, bodies: Sequence[Body]) -> tuple[Seam, ...]:
    if not isinstance(seams, Sequence) or not all(isinstance(seam, Seam) for seam in seams):
        raise InputError("seams must be a list of pliant.Seam.")
    named = {body.name: body for body in bodies}
    for seam in seams:
        with about(seam.label):
            for name in seam.bodies:
                if name not in named:
                    raise InputError(f'no body is named "{name}". {suggestion(name, named)}')
                if named[name].kind is not Kind.CLOTH:
                    raise InputError(
                        f'"{name}" is a {named[name].kind} body, and only cloth can be sewn. '
                        "Use glue instead.",
                        body=name,
                    )
            check_stitches("stitches", seam.stitches, *(named[name] for name in seam.bodies))
    return tuple(seams)


def sewn_vertices(seams: Sequence[Seam], name: str) -> Array:
    """Those of a body that are sewn to another."""
    ends = [seam.stitches[:, 0] for seam in seams if seam.bodies[0] == name]
    ends += [seam.stitches[:, 1:3].ravel() for seam in seams if seam.bodies[1] == name]
    return np.concatenate([np.zeros(0), *ends]).astype(np.int64)
