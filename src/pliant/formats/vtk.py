"""Legacy VTK unstructured grids, text and binary, up to version 5.1. Every node is kept."""

import re

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import InputError
from pliant.formats.limits import checked_count
from pliant.formats.text import decode
from pliant.formats.volumes import adding_up, numbers, tet_mesh, whole
from pliant.scene.mesh import Mesh

_HEADER = re.compile(
    rb"\s*# *vtk DataFile Version(?:[^\n]*\n){1,4}?[ \t]*(ASCII|BINARY)\s+DATASET\s+(\w+)", re.I
)
_WORD = re.compile(rb"(?<!\S)(?!nan\b|inf\b)[a-z]", re.I)
_TYPES = {b"float": "f4", b"double": "f8", b"int": "i4", b"long": "i8"}
_TYPES |= {b"unsigned_int": "u4", b"vtktypeuint32": "u4", b"vtktypeuint64": "u8"}
_TYPES |= {b"vtktypeint32": "i4", b"vtktypeint64": "i8", b"vtkidtype": "i4"}
# By VTK's cell type. A tet of any order lists its corners first.
_TETS = (10, 24, 64, 71, 78)
_NOT_SOLID = (*range(10), 21, 22, 23, 28, 30, 34, 35, 36, 51, 52, 53, 54, 60, 61, 62, 63, 68, 69,
              70, 75, 76, 77)  # fmt: skip


class _Cursor:
    def __init__(self, data: bytes, offset: int, binary: bool) -> None:
        self._data, self._offset, self._binary = data, offset, binary

    def line(self, keyword: bytes) -> list[bytes]:
        """Goes past the next line that starts with this keyword, and gives its other words."""
        pattern = re.compile(rb"(?<![a-z_])%b[ \t]+([^\n]*)\n" % keyword, re.I)
        if not (found := pattern.search(self._data, self._offset)):
            raise ValueError
        self._offset = found.end()
        return found[1].lower().split()

    def is_at(self, keyword: bytes) -> bool:
        return self._data[self._offset :][:64].lstrip().upper().startswith(keyword)

    def values(self, count: int, kind: bytes) -> Array:
        if self._binary:
            values = np.frombuffer(self._data, ">" + _TYPES[kind], count, self._offset)
            self._offset += values.nbytes
            return values
        word = _WORD.search(self._data, self._offset)
        start, self._offset = self._offset, word.start() if word else len(self._data)
        return numbers(self._data[start : self._offset]).reshape(count)


def read_vtk(data: bytes) -> Mesh:
    header = _HEADER.match(data[:2048])
    if not header or header[1].upper() == b"ASCII":
        data = decode(data).encode()
        header = _HEADER.match(data[:2048])
    if not header:
        raise InputError("it has no whole VTK header. The file is cut off or is not legacy VTK.")
    if header[2].upper() != b"UNSTRUCTURED_GRID":
        raise InputError(
            f"it holds no tetrahedra, but {header[2].decode()}. Save an unstructured grid of "
            "tetrahedra, or export the surface as OBJ."
        )
    with adding_up():
        cursor = _Cursor(data, header.end(), header[1].upper() == b"BINARY")
        count, kind = cursor.line(b"POINTS")
        points = cursor.values(3 * checked_count(int(count)), kind).reshape(-1, 3)
        count, size = cursor.line(b"CELLS")
        cells = checked_count(int(count))
        if cursor.is_at(b"OFFSETS"):
            offsets = whole(cursor.values(cells, *cursor.line(b"OFFSETS")))
            corners = cursor.values(int(size), *cursor.line(b"CONNECTIVITY"))
            starts, ends = offsets[:-1], offsets[1:]
        else:
            corners = whole(cursor.values(int(size), b"int"))
            starts, ends = _spans(corners, cells)
        (count,) = cursor.line(b"CELL_TYPES")
        types = cursor.values(checked_count(int(count)), b"int")
        return grid_mesh(points, corners, (starts, ends), types)


def _spans(counted: Array, cells: int) -> tuple[Array, Array]:
    """Where each cell's nodes start and end, in a list that puts a count before each cell's."""
    runs, at, window = [np.zeros(0, np.int64)], 0, 16
    while at < len(counted):
        stride = 1 + checked_count(counted[at])
        heads = arange(at, min(len(counted), at + window * stride), stride)
        runs.append(heads[: np.argmax(np.append(counted[heads] != stride - 1, True))])
        at, window = int(runs[-1][-1]) + stride, 4 * len(runs[-1]) + 16
    heads = np.concatenate(runs).reshape(cells)
    return heads + 1, heads + 1 + counted[heads]


def grid_mesh(points: Array, corners: Array, spans: tuple[Array, Array], types: Array) -> Mesh:
    """Cells that are points, lines or faces are left out."""
    if len(types) and spans[1][-1] != len(corners):  # Nodes left over belong to lost cells.
        raise ValueError
    starts, ends = (each[np.isin(types, _TETS)] for each in spans)
    if (starts < 0).any() or (ends - starts < 4).any() or (ends > len(corners)).any():
        raise ValueError
    others = not np.isin(types, _TETS + _NOT_SOLID).all()
    return tet_mesh(points, corners[starts[:, None] + arange(4)], other_solids=others)
