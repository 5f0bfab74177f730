"""Where the Pliant modifier stands in a body's stack.

What reaches it is simulated, and the modifiers below only change the display. It replaces the
positions that reach it, so whatever is above it is never shown twice. On a rigged body those
modifiers are also the animation to follow.
"""

import contextlib
from itertools import takewhile
from typing import Any

from ..compat import every_curve
from ..geometry.tet_attributes import has_tets
from ..geometry.weight_names import written_by
from ..props import features
from ..props.features import is_rigged
from . import modifier_kinds as kinds
from .modifier_kinds import FITTED, KEEPING, POSING, is_ours

MARK = kinds.MARK


def _others(obj: Any) -> list[Any]:
    return [each for each in obj.modifiers if not is_ours(each)]


def _needs_own_vertices(obj: Any, modifiers: list[Any]) -> bool:
    """Whether a render must have the simulated vertices, as `render_detail` could place no others.

    That needs a surface which stays whole, and which reaches it at rest on every frame.
    """
    is_moved = any(kinds.moves(each) or kinds.is_keyed(each) for each in modifiers)
    is_moved |= bool(every_curve(obj.data.shape_keys))
    return is_moved or obj.pliant.kind == "ROD" or features.can_fail(obj)


def _shaping(obj: Any) -> list[Any]:
    """The top of the stack, down to the last modifier that makes the visible shape."""
    others = _others(obj)
    is_exact = _needs_own_vertices(obj, others)

    def can_be_above(modifier: Any) -> bool:
        is_finer = is_exact and modifier.type == "SUBSURF" and kinds.differs_in_renders(modifier)
        return not (is_finer or kinds.is_display(obj, modifier))

    # Stored tets belong to the mesh's own vertices.
    top = [] if has_tets(obj.data) else [*takewhile(can_be_above, others)]
    count, is_animated = 0, False
    for at, each in enumerate(top, 1):
        # What animates a body that is not rigged bends its result, so is passed only at need.
        is_animated |= kinds.moves(each)
        is_needed = each.type in kinds.COPYING or (is_rigged(obj) and each.type not in KEEPING)
        if kinds.shapes(obj, each) and (is_needed or not is_animated):
            count = at
    # Blender keeps a Multiresolution ahead of any Geometry Nodes.
    sculpted = [at for at, each in enumerate(others, 1) if each.type == "MULTIRES"]
    return others[: max([count, *sculpted])]


def _standing_above(obj: Any) -> list[Any]:
    """Or, for a body that has no Pliant modifier yet, those that will."""
    stack = obj.modifiers[:]
    own = next((at for at, each in enumerate(stack) if is_ours(each)), None)
    return _shaping(obj) if own is None else stack[:own]


def leaders(obj: Any) -> list[Any]:
    """The modifiers that a rigged body follows, whether or not they have been put above ours."""
    others = _others(obj)
    top = _standing_above(obj) if obj.type == "MESH" else []
    run = [*takewhile(lambda each: each.type in KEEPING, others[len(top) :])]
    while top and obj.pliant.stack_order and run and run[-1].type not in POSING | FITTED:
        run.pop()
    top = [*top, *run]
    lifted = [each for each in others[len(top) :] if each.type in POSING]
    if lifted and obj.override_library:  # The order of linked modifiers is the library's.
        return others[: others.index(lifted[-1]) + 1]
    return [*top, *lifted]


def above(obj: Any) -> list[Any]:
    """The modifiers whose result is simulated."""
    return leaders(obj) if is_rigged(obj) else _standing_above(obj)


def below(obj: Any) -> list[Any]:
    """The modifiers that only change the display."""
    top = above(obj)
    return [each for each in _others(obj) if each not in top]


def _writers(obj: Any) -> tuple[list[Any], list[Any]]:
    """Its Vertex Weight modifiers and its Geometry Nodes that write, if any paints what it uses."""
    shown = [each for each in _others(obj) if each.show_viewport]
    mixers = [each for each in shown if each.type.startswith("VERTEX_WEIGHT")]
    written = {each: names for each in shown if (names := written_by(each))}
    if not (mixers or written) or obj.pliant.fixed:
        return [], []
    used = features.painted_groups(obj) if obj.pliant.kind in (*features.SOFT, "NONE") else set()
    if obj.pliant.kind == "RIGID":
        used = {*features.groups(obj).values()}
    mixed = {getattr(m, "vertex_group", "") or getattr(m, "vertex_group_a", "") for m in mixers}
    top = above(obj) if mixed & used else []  # What those write may be a mask, or be mixed in.
    nodes = [each for each, names in written.items() if names & used or each in top]
    nodes = [each for each in nodes if not kinds.is_display(obj, each)]
    return (mixers, nodes) if nodes or mixed & used else ([], [])


def repaints(obj: Any) -> bool:
    """Whether modifiers may give it other weights on another frame."""
    mixers, nodes = _writers(obj)
    is_mixed = any(kinds.moves(each) or kinds.follows_target(each) for each in mixers)
    return is_mixed or any(map(kinds.nodes_may_vary, nodes))


def painters(obj: Any) -> list[Any]:
    """The modifiers that its weights are read through, wherever they stand."""
    mixers, nodes = _writers(obj)
    return [*mixers, *nodes] if nodes or (mixers and repaints(obj)) else []


def applicable(obj: Any) -> list[Any]:
    """Those at the top that give it another mesh, and could be applied with no loss of motion."""
    return [*takewhile(lambda each: not kinds.moves(each), above(obj) if is_remade(obj) else ())]


def is_remade(obj: Any) -> bool:
    """Whether it may simulate another mesh than its own. A rig only moves its own."""
    found = [each for each in above(obj) if each.show_viewport]
    return any(each.type not in KEEPING for each in found) if is_rigged(obj) else bool(found)


def reorder(obj: Any, first: list[Any]) -> None:
    for at, modifier in enumerate(first):
        if obj.modifiers[at] != modifier:
            with contextlib.suppress(RuntimeError):  # It is pinned to the end; see `misplaced`.
                obj.modifiers.move(obj.modifiers.find(modifier.name), at)


def place(obj: Any, modifier: Any) -> None:
    """Puts our modifier where the visible shape reaches it."""
    reorder(obj, [*_shaping(obj), modifier])


def arrange(obj: Any, modifier: Any) -> None:
    """Puts our modifier below those that lead, or back if the body has ceased to be rigged."""
    if not is_rigged(obj):
        if obj.pliant.stack_order:
            restore(obj)
            place(obj, modifier)
        return
    leading = leaders(obj)
    known = obj.pliant.stack_order.split()
    order = [str(each.persistent_uid) for each in obj.modifiers]
    if added := [uid for uid in order if uid not in known]:
        obj.pliant.stack_order = " ".join([*known, *added])
    reorder(obj, [*leading, modifier])


def restore(obj: Any) -> None:
    """Puts back any modifier that was lifted past others to lead."""
    if not (known := obj.pliant.stack_order.split()):
        return
    places = {int(uid): at for at, uid in enumerate(known)}
    stack = obj.modifiers[:]
    ours = [each for each in stack if is_ours(each)]
    split = stack.index(ours[0]) if ours else 0
    merged = [each for each in stack[split:] if each not in ours]
    # Each side keeps its own order, which the user may have changed since.
    limit = len(merged)
    for each in reversed(stack[:split]):
        own = places.get(each.persistent_uid, -1)
        earlier = (places.get(other.persistent_uid, len(known)) < own for other in merged[:limit])
        limit = len([*takewhile(bool, earlier)])
        merged.insert(limit, each)
    reorder(obj, merged)
    obj.pliant.property_unset("stack_order")


def misplaced(obj: Any, modifier: Any) -> str | None:
    """How the stack would show something other than the simulation."""
    own = obj.modifiers.find(modifier.name)
    top, rest = obj.modifiers[:own], obj.modifiers[own:]
    finer = next(filter(kinds.differs_in_renders, top), None)
    if finer and _needs_own_vertices(obj, top):
        return (
            f'modifier "{finer.name}" must be the same in renders as in the viewport, or be below '
            f'"{modifier.name}"'
        )
    late = next((each for each in rest if each.type in POSING and obj.pliant.stack_order), None)
    return late and f'modifier "{late.name}" must be above "{modifier.name}", or it acts twice'


def notes(obj: Any) -> list[str]:
    """What to say of the modifiers that seem to stand on the wrong side of ours."""
    said = []
    for each in (each for each in below(obj) if each.show_viewport):
        if each.type in kinds.COPYING:
            said.append(
                f'"{each.name}" only copies what {obj.name} does. To simulate the copies, drag it '
                "above the Pliant modifier"
            )
        elif kinds.makes_instances(each) and kinds.TUBE_MARK not in each.node_group:
            said.append(
                f'The instances of "{each.name}" only ride on {obj.name}. To simulate them, '
                "realize them above the Pliant modifier, or prepare an object that has only them"
            )
    said += (
        f'"{each.name}" gives {obj.name} a second layer to simulate. To only show it, drag it '
        "below the Pliant modifier"
        for each in above(obj)
        if each.show_viewport and kinds.thickens(obj, each)
    )
    said += (
        f'"{each.name}" is animated, but {obj.name} takes its shape on the start frame. To follow '
        "it, raise Follow Animation"
        for each in above(obj)
        if kinds.is_keyed(each) and not is_rigged(obj) and each not in painters(obj)
    )
    return said


def can_deform(obj: Any) -> bool:
    is_skinned = obj.parent and obj.parent_type in ("ARMATURE", "LATTICE")
    return bool(is_skinned or obj.data.shape_keys or leaders(obj))
