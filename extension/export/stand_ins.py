"""Makes, renews and deletes the mesh objects that are simulated in place of a source.

A stand-in holds a copy of one piece as the start frame shows it, so a bake plays and renders from
it with nothing but Blender. The source is only drawn as its bounds, and left out of renders.
A groom shows itself instead, moved by its stand-in; see `playback.strands`.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from pliant import InputError, Recipe
from pliant.errors import about

from ..geometry import grooms, meshes, pieces
from ..geometry.pieces import Piece
from ..playback import helper_objects, strands
from ..playback.helper_objects import Rig
from ..props import features, setting_values, sources, time_range
from ..props.sources import SOURCE, STAND_IN
from . import frame_eval, members, unkeyed_pose

_RETIRED = {"display_type": "BOUNDS", "hide_render": True}
_INHERITED = ("kind", "live", "pin_group", "glue_to", "fibre_curve", "scalp", *features.GROUPS)
_HAIR = "straight_hair"
_CARRIER = "Pliant Instancer"
_MOST_PIECES = 2000  # Of a source. Each becomes three objects and a node tree.
_NOISE = 1e-5  # Of the largest value: what float32 leaves of a matrix or a vertex.


def is_source(scene: Any, obj: Any) -> bool:
    """Whether Prepare gives it stand-ins, or has."""
    if SOURCE in obj:
        return True
    is_free = not Rig.of(obj) and not members.is_collider(scene, obj)
    return is_free and sources.could_be_source(obj)


def _is_near(a: Any, b: Any) -> bool:
    return bool(np.abs(np.subtract(a, b)).max() <= _NOISE * np.abs(b).max())


@contextmanager
def _revealed(scene: Any, objects: list[Any]) -> Iterator[Any]:
    """Gives a depsgraph. Blender lists no instances of what is hidden."""
    with frame_eval.paused(), ExitStack() as stack:
        layer = frame_eval.depsgraph_of(scene).view_layer
        for obj in (obj for obj in objects if not obj.visible_get(view_layer=layer)):
            if obj.name not in scene.collection.objects:
                scene.collection.objects.link(obj)
                stack.callback(scene.collection.objects.unlink, obj)
                layer.update()
            if obj.hide_viewport:
                obj.hide_viewport = False
                stack.callback(setattr, obj, "hide_viewport", True)
            if obj.hide_get(view_layer=layer):
                obj.hide_set(False, view_layer=layer)
                stack.callback(obj.hide_set, True, view_layer=layer)
        yield frame_eval.depsgraph_of(scene)


def _place(obj: Any, source: Any, piece: Piece) -> bool:
    """By a matrix that may shear, leaving its own transform to the user. True if it has moved."""
    carrier = obj.constraints.get(_CARRIER)
    # Whatever is parented to a vertex instancer is instanced by it.
    if source.instance_type in sources.VERTEX_INSTANCING and not carrier:
        obj.parent, carrier = None, obj.constraints.new("CHILD_OF")
        carrier.name, carrier.target, carrier.set_inverse_pending = _CARRIER, source, False
    elif not carrier and obj.parent != source:
        obj.parent = source
    owner, name = (carrier, "inverse_matrix") if carrier else (obj, "matrix_parent_inverse")
    if _is_near(np.array(getattr(owner, name)), piece.matrix):
        return False
    setattr(owner, name, Matrix(piece.matrix.tolist()))
    return True


def _reshape(obj: Any, mesh: Any) -> None:
    """What was painted on it is kept while its faces are."""
    old, painted = obj.data, {}
    if old.vertices and meshes.topology(old) == meshes.topology(mesh):
        painted = {each.name: meshes.pin_weights(obj, [each.name]) for each in obj.vertex_groups}
        before, now = (meshes.read(each.vertices, "co", np.float32) for each in (old, mesh))
        if _is_near(now, before):  # Another processor's last digits must not make a bake stale.
            mesh.vertices.foreach_set("co", before.ravel())
    obj.data = mesh.copy() if painted else mesh
    for name in painted.keys() - obj.vertex_groups.keys():
        group, rows = obj.vertex_groups.new(name=name), np.reshape(painted[name], (-1, 2))
        for weight in np.unique(rows[:, 1]):
            group.add(rows[rows[:, 1] == weight, 0].astype(np.int64).tolist(), weight, "REPLACE")
    if not old.users:
        bpy.data.meshes.remove(old)


def _new(source: Any, place: int, sibling: Any) -> Any:
    """With the settings of a sibling, or else of the source."""
    mesh = bpy.data.meshes.new(source.name)
    if sibling:
        obj = sibling.copy()
        obj.data, obj.matrix_basis, obj.pliant.body_id = mesh, Matrix(), 0
        obj.pliant.start_state = None
    else:
        obj = bpy.data.objects.new(source.name, mesh)
        obj.color, obj.pass_index = source.color, source.pass_index
        for name in filter(
            source.pliant.is_property_set, (*_INHERITED, *setting_values.BODY_SETTINGS)
        ):
            setattr(obj.pliant, name, getattr(source.pliant, name))
    if grooms.is_groom(source):
        _make_hair(obj, source)
    obj.name = f"{source.name} Body" + f".{place:03}" * bool(place)
    obj[STAND_IN] = {"version": sources.VERSION, "source": source, "place": place, "digest": ""}
    for collection in source.users_collection:
        collection.objects.link(obj)
    return obj


def _make_hair(obj: Any, groom: Any) -> None:
    body, scene, surface = obj.pliant, groom.users_scene[0], groom.data.surface
    for name, value in Recipe.named(_HAIR).values.items():
        if value is not None and not body.is_property_set(name):
            is_length = setting_values.BODY_SETTINGS[name].unit == "m"
            setattr(body, name, value / setting_values.metres_a_unit(scene) if is_length else value)
    body.kind, body.hair = "ROD", True
    body.scalp = body.scalp or surface
    obj.display_type, obj.hide_render = "BOUNDS", True


def _delete(objects: list[Any]) -> None:
    data = {obj.data for obj in objects}
    bpy.data.batch_remove(objects)
    bpy.data.batch_remove([mesh for mesh in data if not mesh.users])


def _match(source: Any, shown: list[Piece], depsgraph: Any) -> bool:
    """Gives each piece its stand-in, but for those that the user deleted. True if any changed."""
    record, own, copies = source[SOURCE], dict[int, Any](), []
    for obj in sources.stand_ins(source):
        if own.setdefault(obj[STAND_IN]["place"], obj) != obj:
            copies.append(obj)
    added = [place for place in range(record["pieces"], len(shown)) if place not in own]
    digests = {place: obj[STAND_IN]["digest"] for place, obj in own.items()}
    due = {at: shown[at].digest for at in (*own, *added) if at < len(shown)}
    due = {at: digest for at, digest in due.items() if digest != digests.get(at)}
    made = pieces.copied(source, depsgraph, due) if due else {}
    sibling = next(iter(own.values()), None)
    own |= {place: _new(source, place, sibling) for place in added}
    for place, digest in due.items():
        _reshape(own[place], made[digest])
        own[place][STAND_IN]["digest"] = digest
    moved = [_place(obj, source, shown[place]) for place, obj in own.items() if place < len(shown)]
    for obj in copies:  # A duplicate is a body of its own.
        del obj[STAND_IN]
    spare = [obj for place, obj in own.items() if place >= len(shown)]
    # The last holds the settings until the source shows something again.
    if spare and len(spare) == len(own) and (last := spare.pop(0)).data.vertices:
        _reshape(last, bpy.data.meshes.new(last.name))
        last[STAND_IN]["digest"] = ""
        moved.append(True)
    if spare:
        _delete(spare)
    if unused := [mesh for mesh in made.values() if not mesh.users]:
        bpy.data.batch_remove(unused)
    if grooms.is_groom(source):  # A duplicate starts out with its original's nodes.
        strands.show(source, own[0]) if own else strands.remove(source)
    if record["pieces"] != len(shown):
        record["pieces"] = len(shown)
    return bool(due or spare or any(moved))


def _retire(scene: Any, source: Any) -> None:
    for obj in sources.family(scene, source):
        if SOURCE not in obj:
            shown = {name: getattr(obj, name) for name in _RETIRED}
            obj[SOURCE] = {"version": sources.VERSION, "pieces": 0, **shown}
            for name, value in () if grooms.is_groom(obj) else _RETIRED.items():
                setattr(obj, name, value)


def _check_count(shown: list[Piece]) -> None:
    if len(shown) > _MOST_PIECES:
        raise InputError(
            f"it has {len(shown):,} instances, and at most {_MOST_PIECES:,} can be bodies. Make "
            "fewer, or realize them as one body."
        )


def _check(source: Any, shown: list[Piece]) -> None:
    sources.check_format(source)
    if source.library or source.override_library:
        raise InputError("it is linked, and is no mesh. Make it local, or prepare it in its file.")
    if not shown and grooms.is_groom(source):
        raise InputError("it has no hairs. Add some in Sculpt Mode.")
    if not shown:
        raise InputError("it shows no faces. Give it some, or for a curve use Rod from Curve.")
    _check_count(shown)
    if body := next((piece.template for piece in shown if Rig.of(piece.template)), None):
        raise InputError(
            f'it instances "{body.name}", which is a body itself. Remove Pliant from that, or if '
            "it is linked use Object > Library Override > Make."
        )


def make(scene: Any, objects: list[Any]) -> tuple[list[Any], list[InputError]]:
    """On the start frame. Returns the objects with stand-ins in place of sources, and refusals.

    What one of them instances is left out, since it is only a template.
    """
    given = [obj for obj in objects if is_source(scene, obj)]
    chosen = [*dict.fromkeys(sources.family(scene, obj)[0] for obj in given)]
    found, refusals = [obj for obj in objects if obj not in given], list[InputError]()
    if not chosen:
        return found, refusals
    with _revealed(scene, _with_families(scene, chosen)) as depsgraph:
        shown = pieces.read(chosen, depsgraph)
        templates = {p.template for obj in chosen for p in shown[obj] if p.template != obj}
        for source in (obj for obj in chosen if obj not in templates):
            try:
                with about(f'body "{source.name_full}"'):
                    _check(source, shown[source])
            except InputError as error:
                refusals.append(error)
                continue
            _retire(scene, source)
            source[SOURCE]["pieces"] = 0  # So that any which were deleted come back.
            _match(source, shown[source], frame_eval.depsgraph_of(scene))
            found += sources.stand_ins(source)
    return [obj for obj in dict.fromkeys(found) if obj not in templates], refusals


def _with_families(scene: Any, objects: list[Any]) -> list[Any]:
    return [each for obj in objects for each in sources.family(scene, obj)]


def _sources(scene: Any) -> list[Any]:
    found = (obj for obj in scene.objects if SOURCE in obj and not obj.library)
    own = (obj for obj in found if obj[SOURCE].get("version") == sources.VERSION)
    return [obj for obj in own if not obj.override_library and sources.family(scene, obj)[0] == obj]


def _renew(scene: Any, shown: dict[Any, list[Piece]], depsgraph: Any) -> bool:
    changed = False
    for source in shown:
        _retire(scene, source)  # A metaball may have joined its family.
        changed |= _match(source, shown[source][:_MOST_PIECES], depsgraph)
    if changed:
        helper_objects.separate_copies()
    return changed


def follow(scene: Any, depsgraph: Any, *, reveals: bool) -> bool:
    """Renews the stand-ins if `depsgraph` shows the start frame. True if any changed.

    Hidden sources cost two more evaluations, so are read only if it `reveals`.
    """
    is_start = scene.frame_current == time_range.first(scene) and not scene.frame_subframe
    if not is_start or bpy.context.mode != "OBJECT" or not (found := _sources(scene)):
        return False
    layer = depsgraph.view_layer
    visible = [obj for obj in found if obj.visible_get(view_layer=layer)]
    if len(visible) == len(found) or not reveals:
        return _renew(scene, pieces.read(visible, depsgraph), depsgraph)
    with _revealed(scene, _with_families(scene, found)) as revealing:
        return _renew(scene, pieces.read(found, revealing), revealing)


@contextmanager
def on_frame(scene: Any, frame: int) -> Iterator[None]:
    """The playhead, and any pose that is not yet keyed, are put back after."""
    with frame_eval.paused(), ExitStack() as stack:
        if scene.frame_current != frame or scene.frame_subframe:
            stack.enter_context(unkeyed_pose.kept())
            stack.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
            scene.frame_set(frame)
        yield


def renew(scene: Any, frame: int) -> None:
    """As the sources are on a frame, wherever the playhead is."""
    if found := _sources(scene):
        with on_frame(scene, frame), _revealed(scene, _with_families(scene, found)) as depsgraph:
            shown = pieces.read(found, depsgraph)
            for source in found:
                with about(f'body "{source.name_full}"'):
                    _check_count(shown[source])
            _renew(scene, shown, depsgraph)


def after_undo(scene: Any) -> None:
    """Blender puts back the matrices that placed them, but does not evaluate those again."""
    for obj in scene.objects:
        if STAND_IN in obj:
            obj.update_tag(refresh={"OBJECT"})


def remove(scene: Any, source: Any) -> None:
    """Deletes its stand-ins, and shows it as before."""
    for obj in sources.family(scene, source):
        if SOURCE in obj:
            _delete(sources.stand_ins(obj))
            if grooms.is_groom(obj):
                strands.remove(obj)
            for name in () if grooms.is_groom(obj) else _RETIRED:
                setattr(obj, name, obj[SOURCE][name])
            del obj[SOURCE]


def set_free(obj: Any) -> None:
    """A stand-in whose source was deleted stays where it is, as a plain mesh."""
    if STAND_IN not in obj:
        return
    matrix = obj.matrix_world.copy()
    if carrier := obj.constraints.get(_CARRIER):
        obj.constraints.remove(carrier)
    obj.parent, obj.matrix_world = None, matrix
    del obj[STAND_IN]
