"""Refuses a body whose settings do not go together, or do not fit its mesh."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.scene.body_options import PAINTED, SOFT, Kind, RestForm
from pliant.scene.deform import checked_deform
from pliant.scene.hook import Hook
from pliant.scene.keys import Keys
from pliant.scene.painting import rows_of
from pliant.scene.start_state import check_start_state

if TYPE_CHECKING:
    from pliant.scene.body import Body


def check_body(body: Body) -> None:
    """Also puts its `deform` and its `hooks` into their stored form."""
    _check_motion(body)
    _check_pins(body)
    _check_stretches(body)
    _check_jiggle(body)
    check_start_state(body)
    if body.kind is Kind.CLOTH:
        _check_cloth(body)
    if body.kind is Kind.ROD:
        _check_rod(body)


def unlike_hair(body: Body) -> list[str]:
    """What it has that hair cannot."""
    unfit = [name for name in ("hooks", "glue_to", "start_frame") if getattr(body, name)]
    return [*unfit, *(f"keyed {name}" for name in body.repainted)]


def _check_rod(body: Body) -> None:
    if isinstance(body.radius_weights, Keys):
        raise InputError("radius_weights cannot be keyed. Give one table.")
    needing = [
        name for name in ("hair", "scalp", "keep_style", "rest_twist") if getattr(body, name)
    ]
    lacking = [name for name in ("twist_young", "bending_young") if getattr(body, name) == 0]
    if needing and lacking:
        raise InputError(f"{needing[0]} needs some stiffness, but {lacking[0]} is 0. Unset that.")
    if body.scalp and body.hair is False:
        raise InputError("only hair has a scalp. Set hair = true, or hold it with pins or hooks.")
    if body.is_hair and (unfit := unlike_hair(body)):
        raise InputError(
            f"only its guides are simulated, and their roots ride its scalp, so it cannot have "
            f"{unfit[0]}. Remove that, or turn hair off."
        )


def _check_cloth(body: Body) -> None:
    check_stitches("seams", body.seams, body, body)
    count = len(body.mesh.vertices)
    if len(body.rest_vertices) not in (0, count):
        raise InputError(
            f"rest_vertices has {len(body.rest_vertices):,} points, but the mesh has "
            f"{count:,} vertices. Give one for each."
        )
    if body.sealed and len(rows_of(body.pressure_weights)):
        raise InputError(
            "it is sealed, and sealed air presses everywhere alike. Turn sealed off, or remove "
            "its pressure_weights."
        )
    if body.rest_shape is RestForm.UV and not len(body.mesh.uvs):
        raise InputError('rest_shape is "uv", but the mesh has no UVs. Unwrap it, or use "mesh".')


def _check_jiggle(body: Body) -> None:
    if isinstance(body.jiggle_weights, Keys):
        raise InputError("jiggle_weights cannot be keyed. To calm it, key attach_stiffness.")
    unfit = ["hooks"] * bool(body.hooks) + ["glue_to"] * bool(body.glue_to)
    unfit += [f"keyed {name}" for name in body.repainted]
    if body.jiggles and unfit:
        raise InputError(
            f"only its painted region is simulated, so it cannot have {unfit[0]}. Remove that, "
            "or its jiggle_weights."
        )


def _check_stretches(body: Body) -> None:
    for verb, example in (("yield", 1.04), ("fail", 1.5)):
        if 0 < (stretch := getattr(body, f"{verb}_stretch")) <= 1:
            raise InputError(
                f"{verb}_stretch is {stretch:g}, so it would {verb} at rest. Give a length "
                f"ratio above 1, such as {example}, or 0 for never."
            )


def _check_motion(body: Body) -> None:
    keyed = [
        name for name in ("location", "rotation", "scale") if isinstance(getattr(body, name), Keys)
    ]
    moved = [*keyed, *["deform"] * (body.deform is not None)]
    if moved and body.kind is not Kind.COLLIDER and not body.is_posed:
        fix = "Set attach_stiffness or pins_follow, give it a start_frame, or use a hook"
        if body.kind is Kind.RIGID:
            fix = "Set driven = true, and leave it unfixed, or give it a start_frame"
        raise InputError(
            f"only a collider's {moved[0]} can be animated, or that of a body which "
            f"follows it. {fix}."
        )
    has_pins = len(body.pins) or len(rows_of(body.pin_weights))
    if moved and not body.has_target and (body.hooks or has_pins) and body.is_posed:
        raise InputError(
            "it is animated until its start_frame, but its pins or hooks would stay behind. "
            "Set pins_follow."
        )
    if body.kind is Kind.RIGID and (body.deform is not None or "scale" in keyed):
        raise InputError(
            "the body is rigid, so only its location and rotation can be animated. "
            "To change its shape, make it a collider."
        )
    if "scale" in keyed and body.kind is not Kind.COLLIDER:
        raise InputError("only a collider's scale can be animated. Key its deform instead.")
    if "scale" in keyed and np.ptp(np.sign([key[1] for key in body.scale.keys]), axis=0).any():
        raise InputError(
            "scale is keyed through zero, which turns it inside out. Keep each axis's sign."
        )
    if body.deform is not None:
        object.__setattr__(body, "deform", checked_deform(body.deform, body.mesh))
    if not isinstance(body.hooks, Sequence) or not all(
        isinstance(hook, Hook) for hook in body.hooks
    ):
        raise InputError("hooks must be a list of pliant.Hook.")
    object.__setattr__(body, "hooks", tuple(body.hooks))


def _check_pins(body: Body) -> None:
    lists = [
        ("pins", body.pins),
        *((name, rows_of(getattr(body, name))[:, 0]) for name in PAINTED),
    ]
    lists.append(("jiggle_weights", rows_of(body.jiggle_weights)[:, 0]))
    lists += [("radius_weights", rows_of(body.radius_weights)[:, 0]), ("guides", body.guides)]
    lists.append(("tough_edges", body.tough_edges.ravel()))
    for name, indices in [*lists, *(("a hook", hook.pins) for hook in body.hooks)]:
        if len(indices) and body.kind not in SOFT and name != "friction_weights":
            raise InputError(
                f"a {body.kind} body cannot have {name}. To hold it, set fixed = true."
            )
        if indices.max(initial=0) >= len(body.mesh.vertices):
            raise InputError(
                f"{name} names vertex {indices.max():.0f}, but the mesh's vertices run "
                f"from 0 to {len(body.mesh.vertices) - 1}."
            )


def check_stitches(name: str, stitches: Array, first: Body, second: Body) -> None:
    """The place of a stitch to a missing vertex is its other end."""
    ends = stitches[:, :3].astype(np.int64)
    owners = first, second, second
    missing = ends >= [len(body.mesh.vertices) for body in owners]
    if missing.any():
        row, column = np.argwhere(missing)[0]
        shown = second if column == 0 else first
        is_shown = ~missing & missing.any(axis=1)[:, None] & [body is shown for body in owners]
        whose = "the mesh's" if first is second else f"{owners[column].name}'s"
        raise InputError(
            f"row {row} of {name} names vertex {ends[row, column]}, but {whose} vertices run from "
            f"0 to {len(owners[column].mesh.vertices) - 1}. Sew it again.",
            body=shown.name,
            vertices=ends[is_shown],
        )
