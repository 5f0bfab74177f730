"""Which features a body uses, and the groups and objects that they name."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from pliant import InputError
from pliant.arrays import Array
from pliant.scene.coupling import layers_under

from ..compat import every_curve
from ..geometry import meshes, weight_names
from ..geometry.shapes import Shape, check_kept
from . import sources, time_range

SOFT = ("SOLID", "CLOTH", "ROD")
GLUE = ("glue_stiffness", "glue_slide", "glue_two_way", "glue_contact")
MUSCLE = ("fibre_layout", "fibre_pitch", "fibre_young", "contraction")
WAVE = ("wave_phase", "wave_speed", "wavelength", "wave_squareness", "wave_bend", "wave_noise")
THRUST = ("thrust", "top_speed")
# Each property that names a vertex group, and the library's table that it fills.
GROUPS = {
    "attach_group": "attach_weights",
    "glue_group": "glue_weights",
    "stiffness_group": "stiffness_weights",
    "shrink_group": "shrink_weights",
    "jiggle_group": "jiggle_weights",
    "distance_group": "distance_weights",
    "pressure_group": "pressure_weights",
    "friction_group": "friction_weights",
    "radius_group": "radius_weights",
    "guide_group": "guides",
}
_USES = {
    "distance_group": "limit by",
    "pressure_group": "inflate",
    "friction_group": "grip by",
    "radius_group": "taper by",
}
_LINKS = {
    "glue_to": "the body that it is glued to",
    "fibre_curve": "its fibre curve",
    "scalp": "its scalp",
}
_HAIR = ("guide_count", "guide_edges", "fullness", "guide_group")


def _is_one_of(obj: Any, kinds: tuple[str, ...]) -> bool:
    """A mesh with no kind counts as the solid that Prepare would make it."""
    return obj.type == "MESH" and obj.pliant.kind in (*kinds, "NONE") and not obj.pliant.fixed


def _is_free_cloth(obj: Any) -> bool:
    return obj.pliant.kind == "CLOTH" and _is_one_of(obj, ("CLOTH",))


def _is_keyed(obj: Any, name: str) -> bool:
    return any(curve.data_path == f"pliant.{name}" for curve in every_curve(obj))


def is_hair(obj: Any) -> bool:
    return obj.pliant.hair and obj.pliant.kind == "ROD" and _is_one_of(obj, SOFT)


def starts_late(obj: Any) -> bool:
    is_set = obj.pliant.is_property_set("start_frame")
    return is_set and _is_one_of(obj, (*SOFT, "RIGID")) and not is_hair(obj)


def jiggles(obj: Any) -> bool:
    return _is_one_of(obj, ("SOLID",)) and bool(obj.pliant.jiggle_group)


def is_leashed(obj: Any) -> bool:
    return _is_one_of(obj, SOFT) and obj.pliant.max_distance > 0


def is_rigged(obj: Any) -> bool:
    """Whether it follows its own animation, or may come to on some frame. Hair has a scalp."""
    if not _is_one_of(obj, SOFT) or is_hair(obj):
        return False
    is_keyed = _is_keyed(obj, "attach_stiffness")
    follows = obj.pliant.pins_follow or obj.pliant.attach_stiffness > 0 or is_keyed
    return follows or is_leashed(obj) or starts_late(obj) or jiggles(obj)


def is_link(obj: Any) -> bool:
    """Whether it is a rigid body that a drive holds to its own animation."""
    body = obj.pliant
    return obj.type == "MESH" and body.kind == "RIGID" and body.driven and not body.fixed


def has_target(obj: Any) -> bool:
    """Whether its animation counts after the start frame."""
    return is_link(obj) or is_rigged(obj) or starts_late(obj) or is_hair(obj)


def can_fail(obj: Any) -> bool:
    return obj.pliant.fail_stretch > 0 and _is_one_of(obj, ("SOLID", "CLOTH"))


def can_tear(obj: Any) -> bool:
    return can_fail(obj) and _is_free_cloth(obj)


def holds_gas(obj: Any) -> bool:
    """Whether it does, or may come to on some frame."""
    body = obj.pliant
    return _is_free_cloth(obj) and bool(body.sealed or body.pressure or _is_keyed(obj, "pressure"))


def rests_as_uvs(obj: Any) -> bool:
    return obj.pliant.kind == "CLOTH" and obj.pliant.rest_shape == "UV"


def rest_key_name(obj: Any) -> str:
    body = obj.pliant
    return body.rest_key if _is_free_cloth(obj) and body.rest_shape == "MESH" else ""


def rest_key(obj: Any) -> Any:
    """The shape key that is a cloth's rest shape, or None."""
    keys, name = obj.data.shape_keys, rest_key_name(obj)
    return keys.key_blocks.get(name) if keys and name else None


def partner(obj: Any) -> Any:
    return obj.pliant.glue_to if _is_one_of(obj, SOFT) and not is_hair(obj) else None


def scalp(obj: Any) -> Any:
    return obj.pliant.scalp if is_hair(obj) else None


def fibre_curve(obj: Any) -> Any:
    return obj.pliant.fibre_curve if _is_one_of(obj, ("SOLID",)) else None


def uses_any(obj: Any) -> bool:
    return is_rigged(obj) or can_fail(obj) or bool(partner(obj) or fibre_curve(obj))


def with_curves(objects: Any) -> list[Any]:
    """All that Blender must evaluate for these to be described."""
    others = *map(fibre_curve, objects), *map(sources.groom_of, objects)
    return [*objects, *filter(None, others)]


@cache
def idle_settings(*, rigged: bool, glued: bool, fibres: bool) -> frozenset[str]:
    """Those of the features that are off."""
    switches = {
        ("attach_stiffness", "pins_follow", "attach_group"): rigged,
        ("attach_damping",): rigged or glued,
        (*GLUE, "glue_group"): glued,
        (*MUSCLE, *WAVE, *THRUST): fibres,
    }
    return frozenset(name for names, is_on in switches.items() if not is_on for name in names)


def idle(obj: Any) -> frozenset[str]:
    """The settings and groups that make no difference to an object as it is set up."""
    found = idle_settings(
        rigged=is_rigged(obj) or is_hair(obj),
        glued=bool(partner(obj)),
        fibres=bool(fibre_curve(obj)),
    )
    if not (_is_one_of(obj, SOFT) and weight_names.exists(obj, obj.pliant.stiffness_group)):
        found |= {"softest", "stiffness_group"}
    if not _is_free_cloth(obj):
        found |= {"shrink_group"}
    if not is_leashed(obj):
        found |= {"max_distance", "distance_group"}
    if not holds_gas(obj) or obj.pliant.sealed:
        found |= {"pressure_group"}
    if not jiggles(obj):
        found |= {"jiggle_group", "jiggle_depth"}
    if obj.pliant.fixed or is_hair(obj):
        found |= {"start_frame"}
    if obj.pliant.kind != "ROD":
        found |= {"radius_group"}
    if not is_hair(obj):
        found |= {*_HAIR}
    return found if can_fail(obj) else found | {"fail_stretch"}


def groups(obj: Any) -> dict[str, str]:
    """The vertex groups that count, by the property that names each."""
    named = {name: getattr(obj.pliant, name) for name in GROUPS if name not in idle(obj)}
    return {name: group for name, group in named.items() if group}


def painted_groups(obj: Any) -> set[str]:
    """The names of those, and of its pin groups."""
    return {*meshes.pin_groups(obj), *groups(obj).values()}


def _check_groups(obj: Any) -> None:
    for name, group in groups(obj).items():
        weight_names.check(obj, group, _USES.get(name, name.removesuffix("_group")))


def check_pattern(obj: Any) -> None:
    if (name := rest_key_name(obj)) and not rest_key(obj):
        raise InputError(f'it has no shape key "{name}" to rest in. Choose another, or none.')
    if rests_as_uvs(obj) and not obj.data.uv_layers:
        raise InputError("its Rest Shape is UV Map, but it has none. Unwrap it, or choose Mesh.")


def start_notes(scene: Any, obj: Any) -> list[str]:
    """A body that is let go on the last frame is not simulated either."""
    body, last = obj.pliant, time_range.last(scene)
    if not starts_late(obj) or body.start_state or body.start_frame < last:
        return []
    return [
        f"{obj.name} only follows its animation: its Start Frame is {body.start_frame}, and the "
        f"simulation ends on frame {last}. Lower that, or end later"
    ]


def notes(obj: Any) -> list[str]:
    group = obj.pliant.stiffness_group
    is_missing = group and not weight_names.exists(obj, group) and _is_one_of(obj, SOFT)
    return [f'It has no vertex group "{group}", so its stiffness is uniform.'] if is_missing else []


def painted(obj: Any, shape: Shape, written: Mapping[str, Array]) -> dict[str, Array]:
    """The library's tables of weights, of which modifiers may have `written` some.

    To it, an empty table means everywhere alike.
    """
    _check_groups(obj)
    tables = {}
    for name, group in groups(obj).items():
        is_written = GROUPS[name] in written
        weights: Any = written[GROUPS[name]] if is_written else shape.weights([group])
        if name != "stiffness_group":
            check_kept(obj, group, weights)
        if not np.reshape(weights, (-1, 2))[:, 1].any():
            if (use := name.removesuffix("_group")) in ("jiggle", "guide"):
                raise InputError(f'its {use} group "{group}" is empty. Paint it, or choose none.')
            weights = [] if name == "stiffness_group" else [(0, 0.0)]
        tables[GROUPS[name]] = np.reshape(weights, (-1, 2))
    return tables


def note_links(group: Any) -> None:
    """Blender empties a pointer to an object that is deleted, so its name is kept beside it."""
    for name in _LINKS:
        target = getattr(group, name)
        setattr(group, f"{name}_name", target.name if target else "")


def renew_names(obj: Any) -> None:
    """A rename or a duplicate changes what a pointer names, and Blender calls nothing."""
    for name in () if obj.library or obj.override_library else _LINKS:
        target = getattr(obj.pliant, name)
        if target and target.name != getattr(obj.pliant, f"{name}_name"):
            setattr(obj.pliant, f"{name}_name", target.name)


def _check_couplings(scene: Any, obj: Any) -> None:
    partners, layer = {}, obj
    while layer and layer.name_full not in partners:
        below = partner(layer)
        partners[layer.name_full], layer = below.name_full if below else "", below
    layers_under(obj.name_full, partners)
    if not _takes_part(scene, below := partner(obj)):
        raise InputError(
            f'it is glued to "{below.name}", which is neither a body nor a collider. Give that a '
            "Kind, or choose another."
        )
    if below.pliant.kind == "ROD":
        raise InputError(
            f'it is glued to the rod "{below.name}", which has no sides to hold on to. Glue the '
            "rod to it instead, with Two-Way on."
        )


def _takes_part(scene: Any, obj: Any) -> bool:
    colliders = scene.pliant.colliders
    return obj.pliant.kind != "NONE" or bool(colliders and obj in colliders.all_objects[:])


def check(scene: Any, obj: Any) -> None:
    """Refuses a body that lacks what it names, or whose glue runs in a cycle."""
    _check_groups(obj)
    check_pattern(obj)
    colliders = scene.pliant.colliders
    uses = _is_one_of(obj, SOFT), _is_one_of(obj, ("SOLID",)), is_hair(obj)
    for (name, role), is_used in zip(_LINKS.items(), uses, strict=True):
        target = getattr(obj.pliant, name)
        known = target.name if target else getattr(obj.pliant, f"{name}_name")
        if known and is_used:
            present = (*scene.objects, *(colliders.all_objects if colliders else ()))
            if target not in present:
                raise InputError(
                    f'{role}, "{known}", is not in the scene. Choose another, or clear it.'
                )
    if partner(obj):
        _check_couplings(scene, obj)
    if (skin := scalp(obj)) and not _takes_part(scene, skin):
        raise InputError(f'its scalp "{skin.name}" is no collider. Make it one, or press Prepare.')
