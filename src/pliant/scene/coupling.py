"""Which bodies are tied to which, whatever the solver and whether or not they touch."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError, about
from pliant.scene.body import Body, Kind
from pliant.scene.constraint import Constraint
from pliant.scene.settings import suggestion


def layers_under(name: str, partners: Mapping[str, str]) -> list[str]:
    """A body's partner, that one's partner and so on, given each body's. A cycle is refused."""
    chain = [name]
    while partner := partners.get(chain[-1]):
        if partner in chain:
            ring = " to ".join(f'"{each}"' for each in [*chain[chain.index(partner) :], partner])
            raise InputError(
                f"the glue runs in a cycle, from {ring}. Unglue one; for a pull both ways, use "
                "two-way glue."
            )
        chain.append(partner)
    return chain[1:]


class Tie(NamedTuple):
    rider: int
    carrier: int
    two_way: bool  # Whether the carrier feels it too.


class CouplingGraph:
    """Bodies are counted by their place in the scene."""

    def __init__(self, bodies: Sequence[Body]) -> None:
        self._names = [body.name for body in bodies]
        self.ties = [
            Tie(index, self._names.index(body.partner), body.glue_two_way)
            for index, body in enumerate(bodies)
            if body.partner
        ]
        self._partners = {body.name: body.partner for body in bodies}

    def carriers(self, rider: int) -> list[int]:
        """What a body rides, what that rides, and so on. A cycle is refused."""
        return [*map(self._names.index, layers_under(self._names[rider], self._partners))]

    def pairs(self) -> Array:
        """A row for each tie: the rider and its carrier."""
        return np.array([tie[:2] for tie in self.ties], np.int64).reshape(-1, 2)


def joined_pairs(bodies: Sequence[Body], constraints: Iterable[Constraint]) -> Array:
    """A row for each constraint: its two bodies, or the one twice if it is tied to the world."""
    places = {body.name: index for index, body in enumerate(bodies)}
    pairs = [(places[each.bodies[0]], places[each.bodies[-1]]) for each in constraints]
    return np.array(pairs, np.int64).reshape(-1, 2)


def _check_scalps(bodies: Sequence[Body]) -> None:
    named = {body.name: body for body in bodies}
    for body in (body for body in bodies if body.is_hair and body.scalp):
        with about(body.label, body.name):
            if not (scalp := named.get(body.scalp)):
                others = [name for name in named if name != body.name]
                hint = suggestion(body.scalp, others) if others else "Add it to the scene."
                raise InputError(f'scalp is "{body.scalp}", but no body has that name. {hint}')
            if not (scalp.kind is Kind.COLLIDER or scalp.jiggles):
                raise InputError(
                    f'its scalp "{scalp.name}" is a {scalp.kind} body, but roots follow only an '
                    "animation. Make that a collider."
                )


def check_couplings(bodies: Sequence[Body]) -> None:
    kinds = {body.name: body.kind for body in bodies}
    for body in filter(lambda body: body.partner, bodies):
        with about(body.label, body.name):
            if body.partner not in kinds:
                others = [name for name in kinds if name != body.name]
                hint = suggestion(body.partner, others) if others else "Add it to the scene."
                raise InputError(f'glue_to is "{body.partner}", but no body has that name. {hint}')
    _check_scalps(bodies)
    graph = CouplingGraph(bodies)
    for rider, carrier, _ in graph.ties:
        with about(bodies[rider].label, bodies[rider].name):
            graph.carriers(rider)
            if bodies[carrier].jiggles:
                raise InputError(
                    f'it is glued to "{bodies[carrier].name}", of which only a painted region is '
                    "simulated. Let its pins follow the same rig instead."
                )
            if bodies[carrier].kind is Kind.ROD:
                raise InputError(
                    f'it is glued to the rod "{bodies[carrier].name}", which has no sides to hold '
                    "on to. Glue the rod to it instead, with two-way glue."
                )
