"""Seams between two objects: each names the other, and both meshes have the seam's attribute.

So a rename changes nothing, a copy of both is sewn as they were, and a copy of one is not sewn.
"""

from typing import Any, NamedTuple

from pliant import InputError
from pliant.arrays import Array

from ..geometry import shapes, stitches


class Link(NamedTuple):
    """A seam, as one of its objects sees it."""

    other: Any
    name: str  # Of the attribute.


def _named(obj: Any) -> list[Any]:
    found = dict.fromkeys(entry.object for entry in obj.pliant.sewn_to)
    return [other for other in found if other and other != obj and other.type == "MESH"]


def links(obj: Any) -> list[Link]:
    return [
        Link(other, name)
        for other in _named(obj)
        if obj in _named(other)
        for name in sorted(stitches.border_names(obj.data) & stitches.border_names(other.data))
    ]


def acting(obj: Any) -> list[Link]:
    """Those between two cloths."""
    found = links(obj) if obj.pliant.kind == "CLOTH" else []
    return [link for link in found if link.other.pliant.kind == "CLOTH"]


def among(objects: list[Any]) -> list[tuple[Any, Link]]:
    """Each seam once, in the order of the objects."""
    return [
        (obj, link)
        for place, obj in enumerate(objects)
        for link in acting(obj)
        if link.other in objects[place + 1 :]
    ]


def stitched(obj: Any, link: Link) -> tuple[Any, Any, Array]:
    """The two objects, that with the finer border first, and the stitches from it to the other."""
    sides = [(each, shapes.of(each).border(link.name)) for each in (obj, link.other)]
    (first, fine), (second, coarse) = sorted(sides, key=lambda side: -len(side[1].vertices))
    if len(coarse.vertices) < 2:
        raise InputError(
            f'body "{first.name_full}": it is sewn to vertices that are missing from the border '
            f'of "{second.name_full}". Remove that seam, and sew it again.',
            body=first.name_full,
            vertices=fine.vertices,
        )
    return first, second, stitches.along(fine, coarse)


def introduce(obj: Any, other: Any) -> None:
    for owner, named in ((obj, other), (other, obj)):
        if named not in _named(owner):
            owner.pliant.sewn_to.add().object = named


def _erase(obj: Any, name: str) -> None:
    if not obj.data.library and (attribute := obj.data.attributes.get(name)):
        obj.data.attributes.remove(attribute)
        obj.data.update_tag()


def remove(obj: Any, link: Link) -> None:
    """The objects go on naming each other, since Edit Mode's undo brings back only the meshes."""
    for each in (obj, link.other):
        _erase(each, link.name)


def remove_all(obj: Any) -> None:
    """But for the attributes of a mesh that another object shares and is sewn by."""
    ours = [(obj, name) for name in stitches.border_names(obj.data)] + links(obj)
    for other in _named(obj):
        entries = other.pliant.sewn_to
        for place in reversed(range(len(entries))):
            if entries[place].object == obj:
                entries.remove(place)
    obj.pliant.sewn_to.clear()
    everyone = [each for scene in obj.users_scene for each in scene.objects]
    used = {(each.data, link.name) for each in everyone for link in links(each)}
    for owner, name in ours:
        if (owner.data, name) not in used:
            _erase(owner, name)
