"""The faces and lines of one Collada <geometry>."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import InputError
from pliant.formats.notes import note
from pliant.formats.parts import joined_uvs
from pliant.formats.polygons import (
    NO_UVS,
    fan_triangles,
    polygon_mesh,
    strip_edges,
    strip_triangles,
    uvs_at,
)
from pliant.scene.mesh import Mesh

_FACES = ("triangles", "polylist", "polygons", "trifans", "tristrips")
_LINES = ("lines", "linestrips")
_OTHERS = ("source", "vertices", "extra")


class Index:
    """The elements under one, by their ids."""

    def __init__(self, root: Element, outer: "Index | None" = None) -> None:
        self._outer = outer
        self._named: dict[str, list[Element]] = {}
        for each in root.iterfind(".//*[@id]"):
            self._named.setdefault(f"#{each.get('id')}", []).append(each)

    def find(self, url: str, *tags: str) -> Element:
        if url.partition("#")[0] and "#" in url:
            raise InputError(
                f'it uses "{url[:100]}", which is in another file. Export it again, as one file.'
            )
        listed = self._named.get(url) or self._named.get(unquote(url), [])
        found = [each for each in listed if each.tag in tags]
        if not found and self._outer:
            return self._outer.find(url, *tags)
        if len(found) != 1:
            raise InputError(
                f'it uses the <{tags[0]}> "{url[:100]}", but holds {len(found) or "none"} of that '
                "name. The file is damaged; export it again."
            )
        return found[0]


def numbers(element: Element, kind: type) -> Array:
    """Some exporters write the decimal comma of their locale."""
    return np.array((element.text or "").replace(",", ".").split(), kind)


def geometry_meshes(geometry: Element, whole: Index) -> Iterator[Mesh]:
    """A mesh for the faces on each set of vertices, and one for the lines."""
    index = Index(geometry, whole)  # Some exporters use the same ids in every geometry.
    _check_kinds(geometry)
    polygons: dict[str, list[tuple[Array, Array, Array]]] = {}
    edges: dict[str, list[Array]] = {}
    uv_table = cache(partial(_uv_table, index=index))
    for element in (each for each in geometry.findall("mesh/*") if each.tag not in _OTHERS):
        inputs = {each.get("semantic"): each for each in element.findall("input")}
        stride = 1 + max(int(each.get("offset", 0)) for each in element.findall("input"))
        source, offset = inputs["VERTEX"].attrib["source"], int(inputs["VERTEX"].get("offset", 0))
        runs = [numbers(p, np.int64).reshape(-1, stride) for p in element.findall("p")]
        runs, found = list(filter(len, runs)), 0
        if element.tag in _LINES:
            for ends in (run[:, offset] for run in runs):
                lines = ends.reshape(-1, 2) if element.tag == "lines" else strip_edges(ends)
                edges.setdefault(source, []).append(lines)
        elif runs:
            cut = (_polygons(element, run, offset) for run in runs)
            rows, sizes = map(np.concatenate, zip(*cut, strict=True))
            uvs = _uvs(element, rows, index.find(source, "vertices"), offset, uv_table)
            polygons.setdefault(source, []).append((rows[:, offset], sizes, uvs))
            found = len(sizes)
        if element.tag in _FACES and found < (count := int(element.get("count", 0))):
            note(f"a <{element.tag}> counts {count:,} faces but holds {found:,}, so it may be cut")
    for source, listed in polygons.items():
        corners, counts, corner_uvs = zip(*listed, strict=True)
        faces = np.concatenate(corners), np.concatenate(counts), joined_uvs(corner_uvs, corners)
        yield polygon_mesh(_points(source, index), *faces)
    for source, pairs in edges.items():
        yield Mesh(_points(source, index), edges=np.concatenate(pairs))


def _check_kinds(geometry: Element) -> None:
    if geometry.find("spline") is not None:
        note("its <spline> curves are left out")
    unread = [each for each in geometry if each.tag not in ("mesh", "spline", "asset", "extra")]
    unread += [
        each for each in geometry.findall("mesh/*") if each.tag not in _FACES + _LINES + _OTHERS
    ]
    if unread:
        raise InputError(
            f"it has a <{unread[0].tag}>, which Pliant does not read. Export it as triangles."
        )
    if geometry.find("mesh/*/ph") is not None:
        raise InputError("it has polygons with holes. Export it again, as triangles.")


def _points(url: str, index: Index) -> Array:
    (position,) = index.find(url, "vertices").findall("input[@semantic='POSITION']")
    return _table(position.attrib["source"], index, 3)


def _uvs(
    faces: Element, rows: Array, vertices: Element, offset: int, table: Callable[[str], Array]
) -> Array:
    """Each corner's, from the lowest set. One among the `vertices` goes by their `offset`."""
    wanted = "input[@semantic='TEXCOORD']"
    sets = [(each, offset) for each in vertices.findall(wanted)]
    sets += [(each, int(each.get("offset", 0))) for each in faces.findall(wanted)]
    if not sets:
        return NO_UVS
    first, column = min(sets, key=lambda each: each[0].get("set", "0").zfill(9))
    indices = rows[:, column] if column >= 0 else np.full(len(rows), -1)
    return uvs_at(table(first.get("source", "")), indices)


def _uv_table(url: str, index: Index) -> Array:
    try:
        return _table(url, index, 2)
    except (InputError, ValueError, LookupError, OverflowError):
        return NO_UVS


def _table(url: str, index: Index, width: int) -> Array:
    source = index.find(url, "source")
    (layout,) = source.findall("*/accessor")
    arrays = ("float_array", "int_array")
    own = [each for each in source if each.tag in arrays]
    stored = own[0] if own else index.find(layout.attrib["source"], *arrays)
    start, stride = int(layout.get("offset", 0)), int(layout.get("stride", width))
    values = numbers(stored, np.float64)
    # A <param> with no name marks a value to pass over.
    named = [n for n, each in enumerate(layout.findall("param")) if each.get("name")]
    columns = named[:width] or list(range(width))
    count = int(layout.get("count", len(values)))
    if len(columns) < width or stride <= columns[-1] or min(start, count) < 0:
        raise ValueError
    firsts = arange(start, len(values) - columns[-1], stride)[:count]
    if len(firsts) < count and (len(values) - start) % stride:
        raise ValueError
    return values[firsts[:, None] + columns]


def _polygons(faces: Element, indices: Array, offset: int) -> tuple[Array, Array]:
    """Each polygon's rows of indices in turn, and how many each has. `offset` is the vertex's."""
    if len(indices) < 3:
        raise ValueError
    if faces.tag == "trifans":
        indices = indices[fan_triangles(arange(len(indices))).ravel()]
    elif faces.tag == "tristrips":
        places = np.where(indices[:, offset] == -1, -1, arange(len(indices)))
        indices = indices[strip_triangles(places).ravel()]
    if faces.tag == "polylist":
        sizes = numbers(faces.findall("vcount")[0], np.int64)
    elif faces.tag == "polygons":
        sizes = np.array([len(indices)], np.int64)
    else:
        sizes = np.full(len(indices) // 3, 3, np.int64)
    if sizes.sum() != len(indices) or sizes.min() < 3 or sizes.max() > len(indices):
        raise ValueError
    return indices, sizes
