"""The faces and lines of one Collada <geometry>."""

from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import InputError
from pliant.formats.notes import note
from pliant.formats.polygons import fan_triangles, polygon_mesh, strip_edges, strip_triangles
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
    polygons: dict[str, list[tuple[Array, Array]]] = {}
    edges: dict[str, list[Array]] = {}
    for element in (each for each in geometry.findall("mesh/*") if each.tag not in _OTHERS):
        inputs = {each.get("semantic"): each for each in element.findall("input")}
        stride = 1 + max(int(each.get("offset", 0)) for each in element.findall("input"))
        source, offset = inputs["VERTEX"].attrib["source"], int(inputs["VERTEX"].get("offset", 0))
        runs = (numbers(p, np.int64).reshape(-1, stride)[:, offset] for p in element.findall("p"))
        found = 0
        for run in filter(len, runs):
            if element.tag in _LINES:
                lines = run.reshape(-1, 2) if element.tag == "lines" else strip_edges(run)
                edges.setdefault(source, []).append(lines)
            else:
                polygons.setdefault(source, []).append(_polygons(element, run))
                found += len(polygons[source][-1][1])
        if element.tag in _FACES and found < (count := int(element.get("count", 0))):
            note(f"a <{element.tag}> counts {count:,} faces but holds {found:,}, so it may be cut")
    for source, listed in polygons.items():
        yield polygon_mesh(_points(source, index), *map(np.concatenate, zip(*listed, strict=True)))
    for source, rows in edges.items():
        yield Mesh(_points(source, index), edges=np.concatenate(rows))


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
    source = index.find(position.attrib["source"], "source")
    (layout,) = source.findall("*/accessor")
    arrays = ("float_array", "int_array")
    own = [each for each in source if each.tag in arrays]
    stored = own[0] if own else index.find(layout.attrib["source"], *arrays)
    start, stride = int(layout.get("offset", 0)), int(layout.get("stride", 3))
    values = numbers(stored, np.float64)
    # A <param> with no name marks a value to pass over.
    columns = [n for n, each in enumerate(layout.findall("param")) if each.get("name")] or [0, 1, 2]
    count = int(layout.get("count", len(values)))
    if len(columns) < 3 or stride <= columns[2] or min(start, count) < 0:
        raise ValueError
    firsts = arange(start, len(values) - columns[2], stride)[:count]
    if len(firsts) < count and (len(values) - start) % stride:
        raise ValueError
    return values[firsts[:, None] + columns[:3]]


def _polygons(faces: Element, indices: Array) -> tuple[Array, Array]:
    """Each polygon's corners in turn, and how many each has."""
    if len(indices) < 3:
        raise ValueError
    if faces.tag in ("tristrips", "trifans"):
        indices = (fan_triangles if faces.tag == "trifans" else strip_triangles)(indices).ravel()
    if faces.tag == "polylist":
        sizes = numbers(faces.findall("vcount")[0], np.int64)
    elif faces.tag == "polygons":
        sizes = np.array([len(indices)], np.int64)
    else:
        sizes = np.full(len(indices) // 3, 3, np.int64)
    if sizes.sum() != len(indices) or sizes.min() < 3 or sizes.max() > len(indices):
        raise ValueError
    return indices, sizes
