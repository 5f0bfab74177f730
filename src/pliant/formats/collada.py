"""Collada: all the faces of its scene, placed by its nodes and in metres. No axis is swapped."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.formats.limits import checked_count
from pliant.formats.markup import parse_xml
from pliant.formats.polygons import polygon_mesh
from pliant.geometry.rotations import axis_rotation
from pliant.scene.mesh import Mesh

_MOST_NODES = 20_000  # Nodes can instance each other, so a short file could describe billions.
_FACES = ("triangles", "polylist", "polygons", "trifans", "tristrips")


def read_collada(data: bytes) -> Mesh:
    root = parse_xml(data)
    if root.tag != "COLLADA":
        raise InputError(f"it starts with <{root.tag}>, not <COLLADA>. Export it again.")
    try:
        with np.errstate(all="ignore"):  # `Mesh` refuses what is not finite.
            return _Document(root).mesh()
    except InputError:
        raise
    except (ValueError, LookupError, OverflowError):
        raise InputError(
            "its arrays, counts and references do not add up. The file is damaged; export it again."
        ) from None


class _Document:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._named = {(each.tag, f"#{each.get('id')}"): each for each in root.iter()}

    def mesh(self) -> Mesh:
        placed = list(self._placed())
        meshes = {shape: list(self._faces(shape)) for shape in {shape for shape, _ in placed}}
        parts = [(mesh, matrix) for shape, matrix in placed for mesh in meshes[shape]]
        if not parts:
            raise InputError("its scene holds no faces. Export the mesh again, as triangles.")
        checked_count(sum(len(mesh.triangles) for mesh, _ in parts))
        starts = np.cumsum([0, *(len(mesh.vertices) for mesh, _ in parts)])
        vertices = [mesh.vertices @ matrix[:3, :3].T + matrix[:3, 3] for mesh, matrix in parts]
        triangles = [
            start + mesh.triangles[:, :: -1 if np.linalg.det(matrix) < 0 else 1]
            for start, (mesh, matrix) in zip(starts, parts, strict=False)
        ]
        return Mesh(np.concatenate(vertices), np.concatenate(triangles))

    def _placed(self) -> Iterator[tuple[Element, Array]]:
        """Each use of a geometry, with its matrix."""
        unit = self._root.find("asset/unit")
        metres = 1.0 if unit is None else float(unit.get("meter", "1").replace(",", "."))
        if not metres > 0:
            raise ValueError
        world = np.diag([metres, metres, metres, 1])
        scene = self._root.find("library_visual_scenes/visual_scene")
        if (chosen := self._root.find("scene/instance_visual_scene")) is not None:
            scene = self._named["visual_scene", chosen.attrib["url"]]
        if scene is None:
            yield from ((shape, world) for shape in self._root.iter("geometry"))
            return
        waiting, seen = [(scene, world)], 0
        while waiting:
            node, matrix = waiting.pop()
            if (seen := seen + len(node)) > _MOST_NODES:
                raise InputError(
                    f"its scene has more than {_MOST_NODES:,} parts, or a node that holds itself. "
                    "Join the parts into one mesh, and export it again."
                )
            for step in node:
                matrix = matrix @ _transform(step)
            for use in node.findall("instance_geometry"):
                yield self._named["geometry", use.attrib["url"]], matrix
            uses = [self._named["node", use.attrib["url"]] for use in node.findall("instance_node")]
            waiting += [(child, matrix) for child in reversed([*node.findall("node"), *uses])]

    def _faces(self, geometry: Element) -> Iterator[Mesh]:
        corners: dict[str, list[Array]] = {}
        sizes: dict[str, list[Array]] = {}
        for faces in (each for each in geometry.findall("mesh/*") if each.tag in _FACES):
            if faces.find("ph") is not None:
                raise InputError("it has polygons with holes. Export it again, as triangles.")
            inputs = {each.get("semantic"): each for each in faces.findall("input")}
            stride = 1 + max(int(each.get("offset", 0)) for each in faces.findall("input"))
            source, offset = inputs["VERTEX"].attrib["source"], inputs["VERTEX"].get("offset", 0)
            for run in faces.findall("p"):
                indices = _numbers(run, np.int64).reshape(-1, stride)[:, int(offset)]
                if len(indices):
                    listed, counts = _polygons(faces, indices)
                    corners.setdefault(source, []).append(listed)
                    sizes.setdefault(source, []).append(counts)
        for source in corners:
            points = self._points(self._named["vertices", source])
            yield polygon_mesh(points, *map(np.concatenate, (corners[source], sizes[source])))

    def _points(self, vertices: Element) -> Array:
        (position,) = vertices.findall("input[@semantic='POSITION']")
        source = self._named["source", position.attrib["source"]]
        (values,), (layout,) = source.findall("float_array"), source.findall("*/accessor")
        numbers = _numbers(values, np.float64)[int(layout.get("offset", 0)) :]
        return numbers.reshape(-1, int(layout.get("stride", 3)))[:, :3]


def _numbers(element: Element, kind: type) -> Array:
    """Some exporters write the decimal comma of their locale."""
    return np.array((element.text or "").replace(",", ".").split(), kind)


def _polygons(faces: Element, indices: Array) -> tuple[Array, Array]:
    """Each polygon's corners in turn, and how many each has."""
    if faces.tag == "tristrips":
        strip = np.lib.stride_tricks.sliding_window_view(indices, 3).copy()
        strip[1::2] = strip[1::2, ::-1]
        return strip.ravel(), np.full(len(strip), 3)
    if faces.tag == "triangles":
        sizes = np.full(len(indices) // 3, 3)
    elif faces.tag == "polylist":
        sizes = _numbers(faces.findall("vcount")[0], np.int64)
    else:
        sizes = np.array([len(indices)])
    if sizes.sum() != len(indices) or sizes.min() < 3 or sizes.max() > len(indices):
        raise ValueError
    return indices, sizes


def _transform(step: Element) -> Array:
    matrix = np.eye(4)
    if step.tag == "matrix":
        matrix = _numbers(step, np.float64).reshape(4, 4)
    elif step.tag == "translate":
        matrix[:3, 3] = _numbers(step, np.float64).reshape(3)
    elif step.tag == "scale":
        matrix[:3, :3] = np.diag(_numbers(step, np.float64).reshape(3))
    elif step.tag == "rotate":
        turn = _numbers(step, np.float64).reshape(4)  # An axis, then degrees.
        if length := np.linalg.norm(turn[:3]):
            matrix[:3, :3] = axis_rotation(turn[:3] / length, np.radians(turn[3]))
    elif step.tag in ("skew", "lookat"):
        raise InputError(f"a node has a <{step.tag}>. Apply its transform, and export it again.")
    return matrix
