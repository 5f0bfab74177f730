"""Wavefront OBJ. Mesh libraries split and reorder its vertices along UV seams; this keeps them."""

import re
from itertools import chain, pairwise

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.formats.notes import note
from pliant.formats.polygons import NO_UVS, polygon_mesh, uvs_at
from pliant.formats.text import decode
from pliant.scene.mesh import Mesh

_NEEDS = {
    "v": "three numbers, with a point for decimals",
    "f": "three vertex numbers or more",
    "l": "two vertex numbers or more",
}
_FREE_FORM = ("curv", "curv2", "surf")
_PASSED_OVER = ("", "\x1a")  # An empty line, and DOS's end of file.
_MISTYPED = re.compile(r"\W*[vfl]($|[-\d.,;])", re.IGNORECASE)  # Such as "V", "v0.5" or "f,1,2,3".
# Only numbers go on in the next line. A comment or a name may end in a Windows path's backslash.
_CONTINUED = re.compile(r"^[ \t]*(?:v[tnp]?|[flp])\b(?:[^#\n]*\\[ \t]*\n)+", re.MULTILINE)
_UV_NUMBER = re.compile(r" [^ /]*(?:/([-+]?\d{1,15})(?![^ /]))?")  # Empty if a corner has none.


def read_obj(data: bytes) -> Mesh:
    vertices: list[tuple[float, float, float]] = []
    corners: list[int] = []
    sizes: list[int] = []
    edges: list[tuple[int, int]] = []
    uvs: list[tuple[float, float]] = []
    faces: list[str] = []
    uvs_before: list[int] = []
    others: dict[str, int] = {}
    text = decode(data)
    lines = (_CONTINUED.sub(_in_one_line, text) if "\\" in text else text).split("\n")
    for number, line in enumerate(lines, 1):
        record, *fields = line.partition("#")[0].split() or [""]
        try:
            if record == "v":
                vertices.append((float(fields[0]), float(fields[1]), float(fields[2])))
            elif record == "f":
                corners += _indices(fields, 3, len(vertices), unfinished=number == len(lines))
                sizes.append(len(fields))
                faces.append(" ".join(fields))
                uvs_before.append(len(uvs))
            elif record == "vt":
                uvs.append(_uv(fields))
            elif record == "l":
                edges += pairwise(_indices(fields, 2, len(vertices), unfinished=False))
            elif record not in _PASSED_OVER:
                others.setdefault(record, number)
        except (ValueError, IndexError):
            raise InputError(
                f'line {number} reads "{line.strip()[:60]}", but "{record}" needs '
                f"{_NEEDS[record]}. The file is damaged or cut off; export it again."
            ) from None
    _check_others(others)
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
            note(f"it ends with {stranded}, so it may be cut off")
    mesh = polygon_mesh(
        np.array(vertices),
        np.array(corners, np.int64),
        np.array(sizes, np.int64),
        _corner_uvs(uvs, faces, np.repeat(uvs_before, sizes)) if uvs and faces else NO_UVS,
    )
    return Mesh(mesh.vertices, mesh.triangles, edges=edges, uvs=mesh.uvs) if edges else mesh


def vertex_lines(vertices: Array) -> str:
    return ("v %.9g %.9g %.9g\n" * len(vertices)) % tuple(vertices.ravel().tolist())


def element_lines(record: str, elements: Array) -> str:
    line = record + " %d" * elements.shape[1] + "\n"
    return (line * len(elements)) % tuple((elements + 1).ravel().tolist())


def _in_one_line(continued: re.Match[str]) -> str:
    """Empty lines keep the numbers of those that follow."""
    return "\n" * continued[0].count("\n") + re.sub(r"\\[ \t]*\n", " ", continued[0])


def _check_others(first_lines: dict[str, int]) -> None:
    """Programs add records of their own, so only those that would hold geometry are refused."""
    for record, number in first_lines.items():
        start = f"line {number} starts with {record[:20]!r}"
        if record in _FREE_FORM:
            raise InputError(
                f"{start}, a free-form curve or surface. Convert it to a mesh, and export it again."
            )
        if record in ("call", "fo") or _MISTYPED.match(record):
            raise InputError(
                f'{start}, which Pliant does not read. Give the mesh as "v", "f" and "l" lines.'
            )
    for record, number in first_lines.items():
        if not record[0].isalpha():  # Such as the rest of a line that an editor has wrapped.
            note(f"line {number} starts with {record[:20]!r}, not a keyword, so it is left out")
            break


def _indices(fields: list[str], least: int, count: int, unfinished: bool) -> list[int]:
    """OBJ counts from 1, or backward from the last of the `count` vertices so far."""
    if len(fields) < least or (unfinished and fields[-1].count("/") != fields[0].count("/")):
        raise ValueError
    numbers = [int(field.partition("/")[0]) for field in fields]
    return [n + count if n < 0 else n - 1 for n in numbers]


def _uv(fields: list[str]) -> tuple[float, float]:
    try:
        return float(fields[0]), float(fields[1]) if len(fields) > 1 else 0.0
    except (ValueError, IndexError):
        return np.nan, np.nan


def _corner_uvs(uvs: list[tuple[float, float]], faces: list[str], counts: Array) -> Array:
    """`counts` says how many UVs came before each corner."""
    words = _UV_NUMBER.findall(" " + " ".join(faces))
    if not any(words):
        return NO_UVS
    numbers = np.array([int(word or 0) for word in words], np.int64)
    return uvs_at(np.array(uvs), np.where(numbers < 0, numbers + counts, numbers - 1))
