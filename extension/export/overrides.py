"""Gives a linked body a library override, which can hold the modifier that plays a bake."""

from typing import Any

from pliant import InputError


def _linked_root(top: Any, obj: Any) -> tuple[Any, Any] | None:
    """The outermost linked collection that holds it, and the local one that holds that."""
    for child in top.children:
        if obj in child.all_objects[:]:
            return (child, top) if child.library else _linked_root(child, obj)
    return None


def _override_collection(scene: Any, linked: Any, holder: Any) -> Any:
    """With its rig and all else in it, in its place."""
    made = linked.override_hierarchy_create(scene, scene.view_layers[0], do_fully_editable=True)
    if not made:
        return None
    for other in (scene.collection, *scene.collection.children_recursive):
        if other != holder and made in other.children[:]:
            other.children.unlink(made)
    if made not in holder.children[:]:
        holder.children.link(made)
    if linked in holder.children[:]:
        holder.children.unlink(linked)
    return made


def _override_in(scene: Any, obj: Any) -> Any:
    overriding = (each for each in scene.objects if each.override_library)
    return next((each for each in overriding if each.override_library.reference == obj), None)


def _overridden(scene: Any, obj: Any) -> Any:
    if obj not in scene.objects[:]:  # Its collection was overridden for another of its objects.
        return _override_in(scene, obj)
    if not (root := _linked_root(scene.collection, obj)):
        return obj.override_create(remap_local_usages=True)
    made = _override_collection(scene, *root)
    found = (each for each in made.all_objects if each.override_library) if made else ()
    return next((each for each in found if each.override_library.reference == obj), None)


def editable(scene: Any, obj: Any) -> Any:
    """The object, or the override that has taken its place in the scene."""
    own = _overridden(scene, obj) if obj.library and not scene.library else obj
    if not own or own.library:
        raise InputError(
            f'body "{obj.name_full}": it is linked, and Blender cannot override it here. Link its '
            "collection into a local scene, or make it local."
        )
    if own.override_library:  # Blender saves no change to one that it made only for others' sake.
        own.override_library.is_system_override = False
    return own
