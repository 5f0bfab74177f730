"""Stanford PLY, text and binary, with faces of mixed sizes as Blender writes them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import InputError
from pliant.formats.limits import checked_count
from pliant.formats.notes import note
from pliant.formats.parts import LINES_LEFT_OUT
from pliant.formats.polygons import NO_UVS, polygon_mesh, strip_triangles, uvs_at
from pliant.formats.text import decode
from pliant.scene.mesh import Mesh

_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_TYPES |= {"float": "f4", "double": "f8"}
_TYPES |= {f"{kind}{8 * n}": f"{kind[0]}{n}" for kind in ("int", "uint") for n in (1, 2, 4, 8)}
_TYPES |= {"float16": "f2", "float32": "f4", "float64": "f8"}
_BYTE_ORDERS: dict[str, Any] = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_HEADER = re.compile(rb"\W*ply(\s.*?[\r\n])[ \t]*end_header[ \t]*(?:\r\n|\r|\n)", re.DOTALL)
_BINARY = re.compile(rb"[\r\n][ \t]*format\s+binary")
_CORNERS = ("vertex_index", "vertex_indices")
_UVS = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"), ("texture_s", "texture_t"))
_Table = dict[str, tuple[Array, Array]]  # By property: its values, and each row's count of them.


@dataclass
class _Element:
    name: str
    count: int
    # By name: the type of a value, or the types of a list's length and of its values.
    properties: dict[str, list[np.dtype[Any]]] = field(default_factory=dict)


def read_ply(data: bytes) -> Mesh:
    header = _HEADER.match(data)
    if not header or not _BINARY.search(header[1]):
        header = _HEADER.match(data := decode(data).encode())
    if not header:
        raise InputError("it has no whole PLY header. The file is cut off or is not PLY.")
    try:
        text, elements = _parse_header(header[1])
        body, offset, tables = data[header.end() :], 0, {}
        if text:  # As doubles, text has the same layout as binary.
            body = np.array(_declared_words(body, elements), np.float64).tobytes()
        for element in elements:
            table, offset = _read_element(element, body, offset)
            if element.count or element.name == "vertex":
                tables[element.name] = table
        if body[offset:] if text else body[offset:].strip(b"\0\x1a \t\r\n"):
            raise InputError(
                "it holds more data than its header counts. The file is damaged; export it again."
            )
        return _mesh(tables)
    except InputError:
        raise
    except (ValueError, KeyError, IndexError, TypeError, OverflowError):
        raise InputError(
            "its data does not match its header. The file is damaged or cut off; export it again."
        ) from None


def _mesh(tables: dict[str, _Table]) -> Mesh:
    for name, table in tables.items():
        if name not in ("vertex", "face", "tristrips", "edge") and set(table) & set(_CORNERS):
            raise InputError(
                f'it has "{name}" elements, which Pliant does not read. Export it again, as faces.'
            )
    if missing := [axis for axis in "xyz" if axis not in tables.get("vertex", ())]:
        raise InputError(f'its vertices have no property "{missing[0]}". Export it again.')
    vertices = np.stack([tables["vertex"][axis][0] for axis in "xyz"], axis=1)
    corners, sizes = _lists(tables, "face")
    if (sizes < 3).any():
        raise ValueError
    strips, lengths = _lists(tables, "tristrips")
    triangles = strip_triangles(np.insert(strips, np.cumsum(lengths), -1))
    # A strip repeats a vertex to jump to another place.
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    if "edge" in tables and not len(corners) + len(triangles):
        if "vertex1" in (edge := tables["edge"]):
            ends = np.column_stack([edge["vertex1"][0], edge["vertex2"][0]])
        else:
            ends = _lists(tables, "edge")[0].reshape(len(_lists(tables, "edge")[1]), 2)
        return Mesh(vertices, edges=_integers(ends))
    if "edge" in tables:
        note(LINES_LEFT_OUT)
    sizes = np.append(sizes, np.full(len(triangles), 3, np.int64))
    corners = np.append(corners, triangles)
    return polygon_mesh(vertices, corners, sizes, _uvs(tables, corners, sizes))


def _uvs(tables: dict[str, _Table], corners: Array, sizes: Array) -> Array:
    """Each corner's, from its face's list or else from its vertex."""
    values, lengths = tables.get("face", {}).get("texcoord", (NO_UVS, NO_UVS))
    if len(values):
        whole = lengths == 2 * sizes[: len(lengths)]
        listed = np.flatnonzero(np.repeat(whole, sizes[: len(lengths)]))
        indices = np.full(len(corners), -1)
        indices[listed] = arange(len(listed))
        return uvs_at(values[np.repeat(whole, lengths)].reshape(-1, 2), indices)
    single = {name: row for name, (row, counts) in tables["vertex"].items() if (counts == 1).all()}
    for u, v in _UVS:
        if u in single and v in single:
            return uvs_at(np.column_stack([single[u], single[v]]), corners)
    return NO_UVS


def _lists(tables: dict[str, _Table], name: str) -> tuple[Array, Array]:
    """Each row's vertices in turn, and how many each has."""
    if name not in tables:
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    for key in _CORNERS:
        if key in tables[name]:
            return _integers(tables[name][key][0]), tables[name][key][1].astype(np.int64)
    raise InputError(f'its "{name}" elements have no list named vertex_indices. Export it again.')


def _integers(values: Array) -> Array:
    if not ((values == np.floor(values)) & (abs(values) < 2.0**31)).all():
        raise ValueError
    return values.astype(np.int64)


def _parse_header(header: bytes) -> tuple[bool, list[_Element]]:
    elements: list[_Element] = []
    encoding = ""
    for line in header.splitlines():
        match [word.decode("ascii", "replace") for word in line.split()]:
            case ["format", encoding, _]:
                pass
            case ["element", name, count]:
                if name in (each.name for each in elements):
                    raise InputError(
                        f'it has two lists of "{name}" elements. Export it as one mesh.'
                    )
                elements.append(_Element(name, checked_count(int(count))))
            case ["property", "list", *kinds, name] | ["property", *kinds, name]:
                if encoding not in _BYTE_ORDERS:
                    raise InputError(
                        f"its format is {encoding[:30]!r}, not one of {', '.join(_BYTE_ORDERS)}. "
                        "Export it again."
                    )
                names = ["f8" if encoding == "ascii" else _TYPES[kind] for kind in kinds]
                types = [np.dtype(kind).newbyteorder(_BYTE_ORDERS[encoding]) for kind in names]
                if len(types) not in (1, 2) or name in elements[-1].properties:
                    raise ValueError
                elements[-1].properties[name] = types
    return encoding == "ascii", elements


def _declared_words(body: bytes, elements: list[_Element]) -> list[bytes]:
    """Some exporters end a row with more values than the header declares. Those are dropped."""
    lines = [line for line in body.splitlines() if line.strip()]
    if len(lines) != sum(element.count for element in elements):
        return body.split()
    words, rows = [], map(bytes.split, lines)
    for element in elements:
        for row in islice(rows, element.count):
            used = 0
            for types in element.properties.values():
                used += 1 + (int(row[used]) if len(types) == 2 else 0)
            if used > len(row):
                raise ValueError
            words += row[:used]
    return words


def _read_element(element: _Element, body: bytes, offset: int) -> tuple[_Table, int]:
    """Also gives the offset of the next. Rows of one shape are read together."""
    runs: dict[str, list[Array]] = {name: [] for name in element.properties}
    left, window = element.count if runs else 0, 16
    while left > 0:
        fields: list[Any] = []
        for name, (*length_type, kind) in element.properties.items():
            length = 1
            if length_type:
                length = int(
                    np.frombuffer(body, length_type[0], 1, offset + np.dtype(fields).itemsize)[0]
                )
                fields.append((f"{name} length", length_type[0]))
            fields.append((name, kind, (length,)))
        row = np.dtype(fields)
        rows = np.frombuffer(
            body, row, max(1, min(left, window, (len(body) - offset) // row.itemsize)), offset
        )
        for name in (name for name, *_ in fields if name.endswith(" length")):
            rows = rows[: np.argmax(np.append(rows[name] != rows[name][0], True))]
        for name, run in runs.items():
            run.append(rows[name])
        left, window, offset = left - len(rows), 4 * len(rows) + 16, offset + rows.nbytes
    return {name: _joined(run) for name, run in runs.items()}, offset


def _joined(runs: list[Array]) -> tuple[Array, Array]:
    with np.errstate(invalid="ignore"):  # Casting a signalling NaN; the mesh refuses it later.
        values = np.concatenate([np.zeros(0), *(run.ravel() for run in runs)])
    return values, np.repeat([run.shape[1] for run in runs], [len(run) for run in runs] or 0)
