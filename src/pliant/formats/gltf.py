"""glTF 2.0, as JSON or GLB: every mesh of the default scene, placed by its nodes, unposed."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import InputError
from pliant.formats.gltf_data import Document
from pliant.formats.gltf_nodes import INSTANCING, Tree
from pliant.formats.notes import note
from pliant.formats.parts import KEYS_LEFT_OUT, Part, joined
from pliant.formats.polygons import NO_UVS, fan_triangles, strip_edges, strip_triangles, uvs_at
from pliant.formats.transforms import affine
from pliant.scene.mesh import Mesh

_READ = ("KHR_mesh_quantization", INSTANCING)
_LOOKS_ONLY = re.compile(r"[A-Z0-9]+_(materials|texture|lights|techniques)_\w+")
_EDGES = {  # By a primitive's mode.
    0: lambda corners: (),
    1: lambda corners: corners.reshape(-1, 2),
    2: lambda corners: strip_edges(np.append(corners, corners[:1])),
    3: strip_edges,
}
_TRIANGLES = {4: lambda corners: corners.reshape(-1, 3), 5: strip_triangles, 6: fan_triangles}
_STORED = {"bufferView", "sparse"}  # An accessor with neither is all zeros.
_SAME_PLACE = 1e-4  # Of a skin's size. Its joints' matrices are products of rounded numbers.
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


def read_gltf(data: bytes, folder: Path = Path()) -> Mesh:
    """`folder` holds the file, and its buffers' paths start there."""
    try:
        with np.errstate(all="ignore"):  # `Mesh` refuses what is not finite.
            return _mesh(Document(data, folder))
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            "its arrays, counts and references do not add up. The file is damaged or cut off; "
            "export it again."
        ) from None


def _mesh(document: Document) -> Mesh:
    for name in document.root.get("extensionsRequired", ()):
        if name not in _READ and not _LOOKS_ONLY.fullmatch(name):
            raise _unread(name)
    tree, parts = Tree(document), []
    copies = cache(tree.copies)
    shapes: dict[int, Mesh] = {}  # Nodes can share a mesh.
    for index, primitive in tree.primitives():
        if "POSITION" not in primitive["attributes"]:  # The format says that it is not shown.
            continue
        if id(primitive) not in shapes:
            shapes[id(primitive)] = _shape(document, primitive)
        node, shape, matrices = document.item("nodes", index), shapes[id(primitive)], copies(index)
        if any(node.get("weights", document.item("meshes", node["mesh"]).get("weights", ()))):
            note(KEYS_LEFT_OUT)
        if "skin" in node:
            if len(matrices) > 1:
                raise _unread(f"{INSTANCING} on a skin")
            joints = _joint_matrices(document, tree, node["skin"], primitive["attributes"])
            matrices = _skin_matrix(shape.vertices, joints, matrices[0])[None]
        parts.append(Part(shape, matrices))
    return joined(parts)


def _shape(document: Document, primitive: Any) -> Mesh:
    position = primitive["attributes"]["POSITION"]
    for index in (position, primitive.get("indices", position)):
        if not _STORED & set(document.item("accessors", index)):
            # The zeros stand in for what an extension holds, even one not listed as required.
            raise _unread(", ".join(primitive.get("extensions", ())) or "for its vertices")
    vertices, mode = document.numbers(position, "VEC3"), primitive.get("mode", 4)
    if "indices" in primitive:
        corners = document.indices(primitive["indices"])
    else:
        corners = arange(len(vertices))
    if mode in _EDGES:
        return Mesh(vertices, edges=_EDGES[mode](corners))
    triangles = _TRIANGLES[mode](corners)
    if (index := primitive["attributes"].get("TEXCOORD_0")) is None:
        return Mesh(vertices, triangles)
    return Mesh(vertices, triangles, uvs=uvs_at(_uvs(document, index, len(vertices)), triangles))


def _uvs(document: Document, index: int, count: int) -> Array:
    """By vertex, with V turned to run upward. None if they are damaged."""
    with suppress(InputError, *_DAMAGE):
        accessor = document.item("accessors", index)
        if accessor["count"] == count and _STORED & set(accessor):
            return document.numbers(index, "VEC2") * (1, -1) + (0, 1)
    return NO_UVS


def _joint_matrices(document: Document, tree: Tree, index: int, attributes: Any) -> Array:
    """Where each joint that carries any vertex takes it."""
    skin = document.item("skins", index)
    used = arange(len(skin["joints"]))
    if "JOINTS_0" in attributes:
        carries = document.numbers(attributes["WEIGHTS_0"], "VEC4").ravel() > 0
        used = np.unique(document.indices(attributes["JOINTS_0"], "VEC4")[carries])
    matrices = np.array([tree.matrix(skin["joints"][each]) for each in used]).reshape(-1, 4, 4)
    if "inverseBindMatrices" not in skin:
        return matrices
    unbound = document.numbers(skin["inverseBindMatrices"], "MAT4")[used]
    return matrices @ affine(unbound.reshape(-1, 4, 4).swapaxes(1, 2))


def _skin_matrix(vertices: Array, joints: Array, of_node: Array) -> Array:
    """A skin is placed by its joints, never by its node. At rest they all place it alike."""
    if not len(joints):
        return np.eye(4)
    extremes = vertices[np.append(vertices.argmin(axis=0), vertices.argmax(axis=0))]
    probes = np.column_stack([extremes, np.ones(6)]).T
    placed = joints[0] @ probes
    slack = _SAME_PLACE * np.ptp(placed, axis=1).max() + 1e-6 * abs(placed[:3]).max()

    def agrees(matrices: Array) -> bool:
        return bool(abs(matrices @ probes - placed).max() <= slack)

    if not agrees(joints):
        note(
            "its skin is posed, but is read as it was bound, without its joints' size and place. "
            "Export it at rest, or apply the pose"
        )
        return np.eye(4)
    # Where another matrix says the same, it is free of the joints' rounding.
    return next(filter(agrees, (of_node, np.eye(4))), joints[0])


def _unread(extension: str) -> InputError:
    return InputError(
        f"it needs an extension that Pliant does not read: {extension}. Export it again, "
        "uncompressed and without that."
    )
