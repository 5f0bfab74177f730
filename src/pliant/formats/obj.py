"""Wavefront OBJ. Mesh libraries split and reorder its vertices along UV seams; this keeps them."""

import warnings
from itertools import chain, pairwise

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError, PliantWarning
from pliant.formats.polygons import polygon_mesh
from pliant.formats.text import decode
from pliant.scene.mesh import Mesh

_NEEDS = {
    "v": "three numbers, with a point for decimals",
    "f": "three vertex numbers or more",
    "l": "two vertex numbers or more",
}


def read_obj(data: bytes) -> Mesh:
    vertices: list[tuple[float, float, float]] = []
    corners: list[int] = []
    sizes: list[int] = []
    edges: list[tuple[int, int]] = []
    lines = decode(data).replace("\\\n", " ").split("\n")
    for number, line in enumerate(lines, 1):
        record, *fields = line.partition("#")[0].split() or [""]
        try:
            if record == "v":
                vertices.append((float(fields[0]), float(fields[1]), float(fields[2])))
            elif record == "f":
                corners += _indices(fields, 3, len(vertices), unfinished=number == len(lines))
                sizes.append(len(fields))
            elif record == "l":
                edges += pairwise(_indices(fields, 2, len(vertices), unfinished=False))
        except (ValueError, IndexError):
            raise InputError(
                f'line {number} reads "{line.strip()[:60]}", but "{record}" needs '
                f"{_NEEDS[record]}. The file is damaged or cut off; export it again."
            ) from None
    used = {*corners, *chain(*edges)}
    if used and not 0 <= min(used) <= max(used) < len(vertices):
        raise InputError(
            f"a face or line names a vertex outside the file's {len(vertices)}. "
            "The file is damaged or cut off; export it again."
        )
    # The format has no end mark, but a cut among the faces strands the vertices of those lost.
    unused = len(vertices) - len(used)
    if corners and unused > max(16, len(vertices) / 20):
        stranded = f"{unused:,} of its {len(vertices):,} vertices in no face"
        if record == "f":
            raise InputError(
                f"it stops partway through line {len(lines)}, with {stranded}. The file is cut "
                "off; export it again, or if it is whole, end it with a new line."
            )
        if not record and lines[-2].startswith("f "):
            warnings.warn(
                f"An OBJ file ends with {stranded}, so it may be cut off",
                PliantWarning,
                stacklevel=3,
            )
    mesh = polygon_mesh(np.array(vertices), np.array(corners, np.int64), np.array(sizes, np.int64))
    return Mesh(mesh.vertices, mesh.triangles, edges=edges) if edges else mesh


def vertex_lines(vertices: Array) -> str:
    return ("v %.9g %.9g %.9g\n" * len(vertices)) % tuple(vertices.ravel().tolist())


def element_lines(record: str, elements: Array) -> str:
    line = record + " %d" * elements.shape[1] + "\n"
    return (line * len(elements)) % tuple((elements + 1).ravel().tolist())


def _indices(fields: list[str], least: int, count: int, unfinished: bool) -> list[int]:
    """OBJ counts from 1, or backward from the last of the `count` vertices so far."""
    if len(fields) < least or (unfinished and fields[-1].count("/") != fields[0].count("/")):
        raise ValueError
    numbers = [int(field.partition("/")[0]) for field in fields]
    return [n + count if n < 0 else n - 1 for n in numbers]
