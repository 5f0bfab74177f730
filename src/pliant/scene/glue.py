"""Which bodies are glued to which."""

from collections.abc import Mapping, Sequence

from pliant.errors import InputError, about
from pliant.scene.body import Body, Kind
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


def check_glue(bodies: Sequence[Body]) -> None:
    kinds, partners = {b.name: b.kind for b in bodies}, {b.name: b.partner for b in bodies}
    for body in filter(lambda body: body.partner, bodies):
        with about(body.label, body.name):
            if body.partner not in kinds:
                others = [name for name in kinds if name != body.name]
                hint = suggestion(body.partner, others) if others else "Add it to the scene."
                raise InputError(f'glue_to is "{body.partner}", but no body has that name. {hint}')
            layers_under(body.name, partners)
            if kinds[body.partner] is Kind.ROD:
                raise InputError(
                    f'it is glued to the rod "{body.partner}", which has no sides to hold on to. '
                    "Glue the rod to it instead, with two-way glue."
                )
