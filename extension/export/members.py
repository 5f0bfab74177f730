"""Which objects take part in a scene's simulation, as what, and in which order."""

from typing import Any

from ..playback.helper_objects import is_helper
from ..props.constraints import is_constraint
from ..props.sources import SOURCE

SURFACES = ("MESH", "CURVE", "SURFACE", "FONT", "META")  # The types of object that can have faces.


def can_collide(obj: Any) -> bool:
    return obj.type in (*SURFACES, "EMPTY") and not (is_helper(obj) or is_constraint(obj))


def has_body_kind(obj: Any) -> bool:
    """Not once it has stand-ins, which take its place."""
    return obj.pliant.kind not in ("NONE", "COLLIDER") and SOURCE not in obj


def is_body(obj: Any) -> bool:
    """Whether the simulation moves it."""
    return obj.type == "MESH" and has_body_kind(obj)


def collected(scene: Any) -> list[Any]:
    """What the collider collection holds, at any depth."""
    collection = scene.pliant.colliders
    return list(collection.all_objects) if collection else []


def misplaced(scene: Any) -> list[str]:
    """What to say of the bodies in the collider collection."""
    return [
        f"{obj.name} is in the collider collection, but is a body and so is no collider"
        for obj in collected(scene)
        if is_body(obj)
    ]


def faceless(obj: Any) -> str:
    return f"The collider {obj.name} has no faces and no Shape, so is skipped"


def is_collider(scene: Any, obj: Any) -> bool:
    if is_body(obj) or not can_collide(obj):
        return False
    collection = scene.pliant.colliders
    is_collected = collection is not None and collection.all_objects.get(obj.name) == obj
    return obj.pliant.kind == "COLLIDER" or is_collected


def kind_of(scene: Any, obj: Any) -> str:
    """A mesh with no kind counts as the solid that Prepare would make it."""
    if is_collider(scene, obj):
        return "COLLIDER"
    return "SOLID" if obj.pliant.kind == "NONE" else obj.pliant.kind


def of(scene: Any) -> list[Any]:
    """Bodies and colliders by ID, so that no rename reorders them. Those without go last."""
    found = {obj for obj in collected(scene) if can_collide(obj) and not is_body(obj)}
    for obj in scene.objects:
        if is_body(obj) or (obj.pliant.kind == "COLLIDER" and can_collide(obj)):
            found.add(obj)
    baked = {member.object for member in scene.pliant.bake.members}
    numbered: dict[int, Any] = {}
    # A duplicate carries its original's ID, and counts as having none.
    for obj in sorted(found, key=lambda obj: (obj not in baked, obj.session_uid)):
        if obj.pliant.body_id and not obj.library:
            numbered.setdefault(obj.pliant.body_id, obj)
    others = sorted(found - {*numbered.values()}, key=lambda obj: (bool(obj.library), obj.name))
    return [*(numbered[number] for number in sorted(numbered)), *others]


def assign_ids(scene: Any) -> None:
    """Fixes the present order. It is the same again if the file is reopened without being saved."""
    last = 0
    for obj in of(scene):
        if obj.library:
            continue
        if obj.pliant.body_id <= last:
            obj.pliant.body_id = last + 1
        last = obj.pliant.body_id


def uncollect(scene: Any, obj: Any) -> None:
    """Takes an object out of the collider collection, but never out of the scene."""
    if not (top := scene.pliant.colliders):
        return
    holders = [each for each in (top, *top.children_recursive) if each in obj.users_collection]
    if holders and len(holders) == len(obj.users_collection):
        scene.collection.objects.link(obj)
    for holder in holders:
        if not holder.library:
            holder.objects.unlink(obj)
