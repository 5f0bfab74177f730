"""Collada: the meshes of its scene, placed by its nodes, unposed and in metres."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.formats.collada_geometry import Index, geometry_meshes, numbers
from pliant.formats.markup import parse_xml
from pliant.formats.notes import note
from pliant.formats.parts import KEYS_LEFT_OUT, Part, joined
from pliant.formats.transforms import affine
from pliant.geometry.rotations import axis_rotation
from pliant.scene.mesh import Mesh

_MOST_NODES = 20_000  # Nodes can instance each other, so a short file could describe billions.


def read_collada(data: bytes) -> Mesh:
    root = parse_xml(data)
    if root.tag != "COLLADA":
        raise InputError(f"it starts with <{root.tag}>, not <COLLADA>. Export it again.")
    try:
        with np.errstate(all="ignore"):  # `Mesh` refuses what is not finite.
            index = Index(root)
            placed = list(_placed(root, index))
            shapes = dict.fromkeys(shape for shape, _ in placed)
            meshes = {shape: list(geometry_meshes(shape, index)) for shape in shapes}
            return joined(
                [Part(m, matrix[None]) for shape, matrix in placed for m in meshes[shape]]
            )
    except InputError:
        raise
    except (ValueError, LookupError, OverflowError):
        raise InputError(
            "its arrays, counts and references do not add up. The file is damaged; export it again."
        ) from None


def _placed(root: Element, index: Index) -> Iterator[tuple[Element, Array]]:
    """Each use of a geometry, with its matrix."""
    world = np.diag([*[_metres(root)] * 3, 1])
    scene = root.find("library_visual_scenes/visual_scene")
    if (chosen := root.find("scene/instance_visual_scene")) is not None:
        scene = index.find(chosen.attrib["url"], "visual_scene")
    if scene is None:
        yield from ((shape, world) for shape in root.iter("geometry"))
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
            yield index.find(use.attrib["url"], "geometry"), matrix
        for use in node.findall("instance_controller"):
            yield _unposed(index.find(use.attrib["url"], "controller"), matrix, index)
        uses = [index.find(use.attrib["url"], "node") for use in node.findall("instance_node")]
        waiting += [(child, matrix) for child in reversed([*node.findall("node"), *uses])]


def _metres(root: Element) -> float:
    """The file's unit. A part can state its own, and its own up axis, but must not differ."""

    def size(unit: Element | None) -> float:
        return 1.0 if unit is None else float(unit.get("meter", "1").replace(",", "."))

    if not (metres := size(root.find("asset/unit"))) > 0:
        raise ValueError
    up = root.findtext("asset/up_axis", "Y_UP").strip()
    holders = ("library_geometries", "library_nodes", "library_visual_scenes")
    for asset in (each for tag in holders for each in root.iterfind(f"{tag}//asset")):
        unit = asset.find("unit")
        if asset.findtext("up_axis", up).strip() != up or (
            unit is not None and size(unit) != metres
        ):
            raise InputError(
                "a part of it has a <unit> or <up_axis> of its own. Export it again, with one "
                "for the whole file."
            )
    return metres


def _unposed(source: Element, matrix: Array, index: Index) -> tuple[Element, Array]:
    """The geometry under a controller, in the shape in which it was bound."""
    for _ in range(3):  # A skin, on a morph, on a geometry.
        if source.tag == "geometry":
            return source, matrix
        (control,) = (each for each in source if each.tag in ("skin", "morph"))
        if (bound := control.find("bind_shape_matrix")) is not None:
            matrix = matrix @ affine(numbers(bound, np.float64).reshape(4, 4))
        for weights in control.findall("targets/input[@semantic='MORPH_WEIGHT']"):
            stored = index.find(weights.attrib["source"], "source").findall("float_array")
            if any(numbers(each, np.float64).any() for each in stored):
                note(KEYS_LEFT_OUT)
        source = index.find(control.attrib["source"], "geometry", "controller")
    raise ValueError


def _transform(step: Element) -> Array:
    matrix = np.eye(4)
    if step.tag == "matrix":
        matrix = affine(numbers(step, np.float64).reshape(4, 4))
    elif step.tag == "translate":
        matrix[:3, 3] = numbers(step, np.float64).reshape(3)
    elif step.tag == "scale":
        matrix[:3, :3] = np.diag(numbers(step, np.float64).reshape(3))
    elif step.tag == "rotate":
        turn = numbers(step, np.float64).reshape(4)  # An axis, then degrees.
        if length := np.linalg.norm(turn[:3]):
            matrix[:3, :3] = axis_rotation(turn[:3] / length, np.radians(turn[3]))
    elif step.tag in ("skew", "lookat"):
        raise InputError(f"a node has a <{step.tag}>. Apply its transform, and export it again.")
    return matrix
