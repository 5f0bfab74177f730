"""`object.pliant` and `scene.pliant`, generated from the library's declarations of its settings."""

import contextlib
import math
from collections.abc import Iterable
from typing import Any

import bpy
from bpy import props

import pliant
from pliant.bakes import report
from pliant.scene.body import KIND, SOLID_YOUNG
from pliant.scene.contact_pair import DEFAULT, GROUND
from pliant.scene.settings import Setting, settings_of
from pliant.scene.values import Choice, Inertia, Integer, Number, Switch, Text, Vector

from ..export import members
from ..geometry import weight_names
from ..playback import tubes
from ..props import features
from ..props.setting_values import (
    BODY_SETTINGS,
    FORMAT_VERSION,
    PAIR_SETTINGS,
    ROBOT_SETTINGS,
    SCALED_UNITS,
    SCENE_SETTINGS,
    TOLERANCES,
    is_optional,
    label,
)
from ..window.selection import select_only
from . import fabric, labels
from .overridable import overridable
from .view_settings import PliantOverlays, PliantView

_LAST_FRAME = 1_048_574  # Blender's.


def items_of(options: Iterable[str], name: str = "") -> list[tuple[str, str, str, int]]:
    """A file saves an option's number, so it is the option's place, which the library keeps."""
    return [
        (
            option.upper(),
            labels.OPTION_NAMES.get(option, label(option)),
            (labels.OPTIONS | labels.OWN_OPTIONS.get(name, {})).get(option, ""),
            number,
        )
        for number, option in enumerate(options)
    ]


def _changed(group: Any, _context: Any) -> None:
    """Blender does not by itself evaluate an object again when a script sets such a property."""
    group.id_data.update_tag()


def _radius_changed(group: Any, context: Any) -> None:
    tubes.refresh(group.id_data)
    _changed(group, context)


def _failure_changed(group: Any, context: Any) -> None:
    """From now on the value is meant, and not one that the first release left on a cloth."""
    if group.format_version == 1:
        group.format_version = FORMAT_VERSION
    _changed(group, context)


_UPDATES = {"radius": _radius_changed, "fail_stretch": _failure_changed}


def _link_changed(group: Any, context: Any) -> None:
    features.note_links(group)
    _changed(group, context)


def _vertex_group(title: str, about: str, update: Any = _changed) -> Any:
    return props.StringProperty(
        name=title,
        description=f"{about}. A float attribute serves as a group does",
        options=set(),
        update=update,
        search=lambda group, _context, _typed: weight_names.offered(group.id_data),
        search_options={"SUGGESTION"},
    )


def _can_carry(group: Any, obj: Any) -> bool:
    is_member = members.is_body(obj) or members.is_collider(bpy.context.scene, obj)
    return is_member and obj != group.id_data and obj.pliant.kind != "ROD"


def _link(name: str, offers: Any) -> dict[str, Any]:
    """A pointer to an object, and the name that it had when it was chosen."""
    about = settings_of(pliant.Body)[name].description.replace(", in the mesh's own space", "")
    pointer = props.PointerProperty(
        name=label(name),
        description=about,
        type=bpy.types.Object,
        poll=offers,
        update=_link_changed,
    )
    return {name: pointer, f"{name}_name": props.StringProperty(options={"HIDDEN"})}


def property_of(name: str, setting: Setting) -> Any:
    allowed, unit = setting.type, SCALED_UNITS.get(setting.unit, "NONE")
    unit_note = f". In {setting.unit}" if setting.unit and unit == "NONE" else ""
    common: dict[str, Any] = {
        "name": label(name),
        "description": setting.description + unit_note + ". Can be keyed" * setting.animatable,
        "options": {"ANIMATABLE"} if setting.animatable else set(),
        "update": _UPDATES.get(name, _changed),
    }
    if name == "young":  # A solid's. Cloth and rods show none until it is set.
        common["default"] = SOLID_YOUNG
    elif setting.default is not None:
        is_choice = isinstance(allowed, Choice)
        common["default"] = setting.default.upper() if is_choice else setting.default
    match allowed:
        case Choice(options):
            return props.EnumProperty(items=items_of(options, name), **common)
        case Text():
            return props.StringProperty(**common)
        case Switch():
            return props.BoolProperty(**common)
        case Integer(low, high):
            return props.IntProperty(min=int(low), max=int(high), **common)
        case Number(low, high):
            large = (setting.default or 0) >= 100 or setting.unit == "Pa"
            drag: dict[str, Any] = (
                {"precision": 0, "step": 100} if large else {"precision": 3, "step": 1}
            )
            drag |= {"subtype": "FACTOR"} if (low, high) == (0, 1) else {}
            return props.FloatProperty(min=low, max=high, unit=unit, **drag, **common)
        case Vector(limit):
            return props.FloatVectorProperty(
                min=-limit,
                max=limit,
                unit=unit,
                subtype="VELOCITY" if unit == "VELOCITY" else "XYZ",
                **common,
            )
        case Inertia():
            common["description"] += ". Its entries are xx, yy, zz, xy, xz and yz"
            return props.FloatVectorProperty(size=6, precision=6, step=0.1, **common)
    raise TypeError(f"The setting {name} holds {allowed}, which has no Blender property.")


def _as_text(name: str) -> Any:
    """A number field shows 1e-8 as 0. This one shows and sets the same property as text."""

    def show(group: Any) -> str:
        return f"{getattr(group, name):.6g}"

    def take(group: Any, text: str) -> None:
        with contextlib.suppress(ValueError):
            if math.isfinite(number := float(text)):
                setattr(group, name, number)

    common = property_of(name, SCENE_SETTINGS[name]).keywords
    return props.StringProperty(
        name=common["name"], description=common["description"], get=show, set=take, options=set()
    )


class PliantPinGroup(bpy.types.PropertyGroup):
    __annotations__ = overridable(
        {"name": _vertex_group("Pin Group", "Another vertex group to hold in place")}
    )


class PliantSewnTo(bpy.types.PropertyGroup):
    __annotations__ = {
        "object": props.PointerProperty(
            name="Sewn To", description="A cloth that shares a seam with it", type=bpy.types.Object
        )
    }


def _group(title: str, settings: dict[str, Setting], **own: Any) -> type:
    fields = {key: property_of(key, setting) for key, setting in settings.items()}
    fields["format_version"] = props.IntProperty(options={"HIDDEN"})
    return type(title, (bpy.types.PropertyGroup,), {"__annotations__": overridable(fields | own)})


def _material(title: str) -> Any:
    def known(_pair: Any, context: Any, _typed: str) -> list[str]:
        used = {obj.pliant.contact_material.strip() for obj in context.scene.objects}
        return sorted({DEFAULT, GROUND, *used} - {""})

    about = "A body's Contact Material. A body with none has the name default; the floor is ground"
    return props.StringProperty(name=title, description=about, default=DEFAULT, search=known)


def _active_object(group: Any) -> int:
    active = bpy.context.view_layer.objects.active
    return group.id_data.objects.find(active.name) if active else -1


def _select(group: Any, index: int) -> None:
    """A click in the list of colliders selects that one, so that its settings show."""
    select_only(group.id_data.objects[index])


def _frame(title: str, about: str, default: int) -> Any:
    limits = {"min": -_LAST_FRAME, "max": _LAST_FRAME}
    return props.IntProperty(
        name=title, description=about, default=default, options=set(), update=_changed, **limits
    )


def _range_chosen(group: Any, context: Any) -> None:
    """It starts out as the timeline's, so that nothing changes yet."""
    for own, timelines in (("range_start", "frame_start"), ("range_end", "frame_end")):
        if group.use_own_range and not group.is_property_set(own):
            setattr(group, own, getattr(group.id_data, timelines))
    _changed(group, context)


def _threshold(title: str, unit: str, default: float) -> Any:
    about = f"The quality report points out any body that exceeds this, in {unit}. 0 turns it off"
    return props.FloatProperty(name=title, description=about, default=default, min=0, options=set())


PliantContactPair = _group(
    "PliantContactPair", PAIR_SETTINGS, first=_material("Material"), second=_material("Against")
)
# What `bake/attachment.py` keeps of the attached bake.
PliantMember = _group(
    "PliantMember",
    {},
    object=props.PointerProperty(type=bpy.types.Object),
    is_skipped=props.BoolProperty(),
    is_dented=props.BoolProperty(),
    sketch=props.StringProperty(),
    folder=props.StringProperty(),  # Of a body that was locked: its own bake, and its name there.
    body=props.StringProperty(),
)
PliantBake = _group(
    "PliantBake",
    {},
    folder=props.StringProperty(),
    first=props.IntProperty(),
    last=props.IntProperty(),
    last_finished=props.IntProperty(),
    members=props.CollectionProperty(type=PliantMember),
    sketch=props.StringProperty(),
    notes=props.StringProperty(),  # What Blender's side warned of, a line each.
)
PliantTake = _group(
    "PliantTake",
    {},
    name=props.StringProperty(
        name="Name", description="Double-click to rename the take", options=set()
    ),
    is_kept=props.BoolProperty(
        name="Keep",
        description="Never count this take as unused, and take it along on Save As",
        options=set(),
    ),
    bake=props.PointerProperty(type=PliantBake),
)
PliantBody = _group(
    "PliantBody",
    BODY_SETTINGS,
    kind=props.EnumProperty(
        name="Kind",
        description=KIND.description,
        items=items_of(["none", *pliant.Kind]),
        default="NONE",
        options=set(),
        update=_changed,
    ),
    live=props.BoolProperty(
        name="Live",
        description="Simulate this body as the timeline plays",
        default=True,
        options=set(),
        update=_changed,
    ),
    pin_group=_vertex_group("Pin Group", "A vertex group that is held in place"),
    more_pin_groups=props.CollectionProperty(type=PliantPinGroup, options=set()),
    body_id=props.IntProperty(options={"HIDDEN"}),  # 0 until it is first baked or exported.
    attach_group=_vertex_group(
        "Attach Group", "Where the body follows its animation, by weight. With none, everywhere"
    ),
    jiggle_group=_vertex_group(
        "Jiggle Group",
        "Only the flesh under this group is simulated, and the rest follows the animation exactly",
    ),
    glue_group=_vertex_group(
        "Glue Group", "Where the glue holds, by weight. With none, everywhere"
    ),
    stiffness_group=_vertex_group(
        "Stiffness Group", "Weight 1 is the set Stiffness, and weight 0 the Softest share of it"
    ),
    shrink_group=_vertex_group(
        "Shrink Group", "Where it shrinks, by weight. With none, everywhere"
    ),
    distance_group=_vertex_group(
        "Distance Group", "Weight 1 has the whole Max Distance, and 0 keeps to the animation"
    ),
    pressure_group=_vertex_group(
        "Pressure Group", "Where the pressure acts, by weight. With none, everywhere"
    ),
    friction_group=_vertex_group(
        "Friction Group", "Weight 1 has the whole Friction, and 0 has none"
    ),
    radius_group=_vertex_group("Radius Group", "Weight 1 has the whole Radius", _radius_changed),
    guide_group=_vertex_group(
        "Guide Group", "The hairs that have weight in it are the guides. With none, Pliant chooses"
    ),
    rest_key=props.StringProperty(
        name="Shape Key",
        description="The shape key that is free of stress. With none, the mesh as it starts",
        options=set(),
        update=_changed,
    ),
    start_state=props.PointerProperty(type=bpy.types.Mesh, options={"HIDDEN"}, update=_changed),
    sewn_to=props.CollectionProperty(type=PliantSewnTo, options=set()),
    **fabric.VIEWS,
    **_link("glue_to", _can_carry),
    **_link("scalp", _can_carry),
    **_link("fibre_curve", lambda _group, obj: obj.type == "CURVE"),
    # While any may lead, the `persistent_uid` of each modifier, in the order that they came in.
    stack_order=props.StringProperty(options={"HIDDEN"}),
    view=props.PointerProperty(type=PliantView),
)
PliantScene = _group(
    "PliantScene",
    SCENE_SETTINGS,
    cache_limit=props.IntProperty(
        name="Cache (MB)",
        description="The most memory that Live keeps frames in. Beyond it, the earliest go",
        default=1024,
        min=1,
        options=set(),
    ),
    use_own_range=props.BoolProperty(
        name="Own Range",
        description="Simulate a range of frames apart from the timeline's",
        options=set(),
        update=_range_chosen,
    ),
    range_start=_frame("Start", "The frame that shows the state before any step", 1),
    range_end=_frame("End", "The last frame that is simulated. Later ones hold it", 250),
    colliders=props.PointerProperty(
        name="Collection",
        description="Every object in it, or in a collection within it, is a collider",
        type=bpy.types.Collection,
        update=_changed,
    ),
    fields=props.PointerProperty(
        name="Collection",
        description="Each Force, Wind, Vortex and Turbulence field in it, or in a collection "
        "within it, pushes the bodies",
        type=bpy.types.Collection,
        update=_changed,
    ),
    active_collider=props.IntProperty(
        name="Select",
        description="Click a collider to select it",
        get=_active_object,
        set=_select,
        options=set(),
    ),
    contact_pairs=props.CollectionProperty(type=PliantContactPair, options=set()),
    active_contact_pair=props.IntProperty(
        name="Active Contact Pair", description="The pair whose settings show", options=set()
    ),
    speed_threshold=_threshold("Speed", "m/s", report.SPEED),
    acceleration_threshold=_threshold("Acceleration", "m/s²", report.ACCELERATION),
    bake=props.PointerProperty(type=PliantBake),
    takes=props.CollectionProperty(type=PliantTake, options=set()),
    takes_made=props.IntProperty(options={"HIDDEN"}),
    active_take=props.IntProperty(
        name="Take", description="The highlighted take. Its round button plays it", options=set()
    ),
    overlays=props.PointerProperty(type=PliantOverlays),
    **{f"{name}_text": _as_text(name) for name in TOLERANCES},
)
CLASSES = (
    PliantPinGroup, PliantContactPair, PliantMember, PliantBake, PliantTake, PliantView,
    PliantOverlays, PliantSewnTo, PliantBody, PliantScene,
)  # fmt: skip


def optional_settings(group: Any) -> list[str]:
    """Those of a body, a contact pair or a robot that are left to Pliant until they are set."""
    if group.bl_rna.identifier == "PliantRobot":
        return [name for name, setting in ROBOT_SETTINGS.items() if setting.default is None]
    declared = {PliantBody: BODY_SETTINGS, PliantContactPair: PAIR_SETTINGS}.get(type(group), {})
    return [name for name, setting in declared.items() if is_optional(group, name, setting)]


def attach() -> None:
    bpy.types.Object.pliant = props.PointerProperty(
        type=PliantBody, override={"LIBRARY_OVERRIDABLE"}
    )
    bpy.types.Scene.pliant = props.PointerProperty(type=PliantScene)


def detach() -> None:
    del bpy.types.Object.pliant
    del bpy.types.Scene.pliant
