"""Gmsh 2.2, 4.0 and 4.1, text and binary. Every node is kept, in the file's order.

meshio misreads files whose header says only "4", and exits the process on damaged ones.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.formats.limits import checked_count
from pliant.formats.text import decode
from pliant.formats.volumes import adding_up, by_tag, numbers, tet_mesh
from pliant.scene.mesh import Mesh

# Nodes in each type of element, from type 1 on. A tet of any order lists its corners first.
_SIZES = (
    2, 3, 4, 4, 8, 6, 5, 3, 6, 9, 10, 27, 18, 14, 1, 8, 20, 15, 13, 9, 10, 12, 15, 15, 21, 4, 5, 6,
    20, 35, 56,
)  # fmt: skip
_NODES_IN = dict(enumerate(_SIZES, 1))
_TETS, _OTHER_SOLIDS = (4, 11, 29, 30, 31), (5, 6, 7, 12, 13, 14, 17, 18, 19)
_FORMAT = re.compile(rb"\$MeshFormat\s+(\d)(?:\.(\d))?\s+([01])\s+(\d)[ \t]*\r?\n")
_INT, _REAL = "i4", "f8"


class _Section:
    """A cursor over one section's numbers. Text is turned into doubles and read like binary."""

    def __init__(self, data: bytes, byte_order: str | None) -> None:
        self._order, self._offset, self._data = byte_order, 0, data
        if byte_order is None:
            self._data = numbers(self._data).tobytes()

    def table(self, count: Any, *columns: tuple[str, int]) -> list[Array]:
        """Reads `count` rows, each of so many values of each type."""
        row = np.dtype(
            [
                (str(i), _REAL if self._order is None else self._order + kind, (n,))
                for i, (kind, n) in enumerate(columns)
            ]
        )
        rows = np.frombuffer(self._data, row, checked_count(count), self._offset)
        self._offset += rows.nbytes
        return [rows[name] for name in row.names or ()]

    def integers(self, *kinds: str) -> list[int]:
        return [int(column[0, 0]) for column in self.table(1, *((kind, 1) for kind in kinds))]

    def count_line(self) -> int:
        """Version 2 starts each section with a line of text, even in a binary file."""
        if self._order is None:
            return self.integers(_INT)[0]
        self._offset = self._data.index(b"\n") + 1
        return int(self._data[: self._offset])

    def check_finished(self) -> None:
        """Numbers left over mean a wrong count, and so part of the mesh would be lost."""
        left = self._data[self._offset :]
        if left.strip() if self._order else left:
            raise ValueError

    def text_runs(self) -> Iterator[tuple[int, Array]]:
        """Version 2's text elements, as runs of one type and one number of tags."""
        left, window = np.frombuffer(self._data, _REAL, offset=self._offset), 16
        while len(left):
            kind, tags = int(left[1]), abs(int(left[2]))
            width = 3 + tags + _nodes_in(kind)
            rows = left[: width * max(1, min(window, len(left) // width))].reshape(-1, width)
            rows = rows[: np.argmax(np.append((rows[:, 1:3] != rows[0, 1:3]).any(axis=1), True))]
            yield kind, rows[:, 3 + tags :]
            self._offset += rows.nbytes
            left, window = left[rows.size :], 4 * len(rows) + 16


def read_gmsh(data: bytes) -> Mesh:
    header = _FORMAT.search(data[:1024])
    if not header or header[3] == b"0":
        data = decode(data).encode()
        header = _FORMAT.search(data[:1024])
    if not header or header[1] not in (b"2", b"4"):
        raise InputError(
            "it is not a Gmsh file of version 2.2, 4.0 or 4.1. Save it as one of those."
        )
    version, size = (int(header[1]), int(header[2] or 0)), f"u{int(header[4])}"
    order = None if header[3] == b"0" else "<" if data[header.end() :][:1] == b"\1" else ">"
    if version < (4, 0) and b"$ParametricNodes" in data:
        raise InputError(
            "its nodes are parametric. Save it without that option, or as version 4.1."
        )
    with adding_up():
        listed, joined = _sections(data, b"Nodes", order), _sections(data, b"Elements", order)
        blocks = [block for section in listed for block in _nodes(section, version, size)]
        tags, points = map(np.concatenate, zip(*blocks, strict=True))
        runs = [run for each in joined for run in _elements(each, version, size, order is None)]
        for section in (*listed, *joined):
            section.check_finished()
        tets = np.concatenate(
            [np.zeros((0, 4)), *(nodes[:, :4] for kind, nodes in runs if kind in _TETS)]
        )
        others = any(kind in _OTHER_SOLIDS and len(nodes) for kind, nodes in runs)
        if version < (4, 0):  # It lists an element again for each physical group that holds it.
            tets = _once_each(tets)
        return tet_mesh(points, by_tag(tags[:, 0], tets), other_solids=others)


def _sections(data: bytes, name: bytes, byte_order: str | None) -> list[_Section]:
    """The format lets any section come more than once."""
    heading, sections, end = re.compile(rb"\$" + name + rb"[ \t]*\r?\n"), [], 0
    while (start := heading.search(data, end)) and (
        end := data.find(b"$End" + name, start.end())
    ) > 0:
        sections.append(_Section(data[start.end() : end], byte_order))
    if end <= 0:
        raise InputError(
            f"it has no whole ${name.decode()} section. The file is cut off; export it again."
        )
    return sections


def _nodes_in(kind: int) -> int:
    if kind not in _NODES_IN:
        raise InputError(
            f"it has elements of type {kind}, which Pliant does not read. Mesh the volume with "
            "tetrahedra of order 5 or less, and export it again."
        )
    return _NODES_IN[kind]


def _once_each(tets: Array) -> Array:
    ranks = np.lexsort(tets.T)
    return np.delete(tets, ranks[1:][(tets[ranks[1:]] == tets[ranks[:-1]]).all(axis=1)], axis=0)


def _nodes(section: _Section, version: tuple[int, int], size: str) -> Iterator[list[Array]]:
    """Blocks of tags and positions."""
    if version < (4, 0):
        yield section.table(section.count_line(), (_INT, 1), (_REAL, 3))
        return
    for _ in range(section.integers(*[size] * (2 if version == (4, 0) else 4))[0]):
        first, second, parametric, count = section.integers(_INT, _INT, _INT, size)
        if version == (4, 0):
            tags, values = section.table(count, (_INT, 1), (_REAL, 3 + second * parametric))
        else:
            (tags,) = section.table(count, (size, 1))
            (values,) = section.table(count, (_REAL, 3 + first * parametric))
        yield [tags, values[:, :3]]


def _elements(
    section: _Section, version: tuple[int, int], size: str, text: bool
) -> Iterator[tuple[int, Array]]:
    """Blocks of a type and its elements' node tags."""
    if version >= (4, 0):
        tag = _INT if version == (4, 0) else size
        for _ in range(section.integers(*[size] * (2 if version == (4, 0) else 4))[0]):
            _, _, kind, count = section.integers(_INT, _INT, _INT, size)
            yield kind, section.table(count, (tag, 1), (tag, _nodes_in(kind)))[1]
        return
    left = section.count_line()
    for kind, nodes in section.text_runs() if text else ():
        left -= len(nodes)
        yield kind, nodes
    while left:
        kind, count, tags = section.integers(_INT, _INT, _INT)
        left -= count
        yield kind, section.table(count, (_INT, 1 + tags), (_INT, _nodes_in(kind)))[1]
