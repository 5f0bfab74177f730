"""Stanford PLY, text and binary, with faces of mixed sizes as Blender writes them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.formats.limits import checked_count
from pliant.formats.polygons import polygon_mesh
from pliant.formats.text import UTF16_MARKS, decode
from pliant.scene.mesh import Mesh

_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_TYPES |= {"float": "f4", "double": "f8"}
_BYTE_ORDERS: dict[str, Any] = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*ply\s(.*?)end_header[ \t]*(?:\r\n|\r|\n)", re.DOTALL)


@dataclass
class _Element:
    name: str
    count: int
    # By name: the type of a value, or the types of a list's length and of its values.
    properties: dict[str, list[np.dtype[Any]]] = field(default_factory=dict)


def read_ply(data: bytes) -> Mesh:
    if data.startswith(UTF16_MARKS):
        data = decode(data).encode()
    header = _HEADER.match(data)
    if not header:
        raise InputError("it has no whole PLY header. The file is cut off or is not PLY.")
    try:
        text, elements = _parse_header(header[1].decode("latin-1"))
        body, offset, tables = data[header.end() :], 0, {}
        if text:  # As doubles, text has the same layout as binary.
            body = np.array(_declared_words(body, elements), np.float64).tobytes()
        for element in elements:
            tables[element.name], offset = _read_element(element, body, offset)
        vertices = np.stack([tables["vertex"][axis][0] for axis in "xyz"], axis=1)
        faces = tables.get("face", {})
        index = "vertex_index" if "vertex_index" in faces else "vertex_indices"
        if faces and index not in faces:
            raise InputError("its faces have no list named vertex_indices. Export it again.")
        corners, sizes = faces.get(index) or np.zeros((2, 0))
        if not ((corners == np.floor(corners)) & (abs(corners) < 2**31)).all() or (sizes < 3).any():
            raise ValueError
    except InputError:
        raise
    except (ValueError, KeyError, IndexError, TypeError, OverflowError):
        raise InputError(
            "its data does not match its header. The file is damaged or cut off; export it again."
        ) from None
    return polygon_mesh(vertices, corners.astype(np.int64), sizes.astype(np.int64))


def _parse_header(header: str) -> tuple[bool, list[_Element]]:
    elements: list[_Element] = []
    encoding = ""
    for line in header.splitlines():
        match line.split():
            case ["format", encoding, _]:
                pass
            case ["element", name, count]:
                elements.append(_Element(name, checked_count(int(count))))
            case ["property", "list", *kinds, name] | ["property", *kinds, name]:
                names = ["f8" if encoding == "ascii" else _TYPES.get(kind, kind) for kind in kinds]
                types = [np.dtype(kind).newbyteorder(_BYTE_ORDERS[encoding]) for kind in names]
                if len(types) not in (1, 2) or any(kind.kind not in "iuf" for kind in types):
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


def _read_element(
    element: _Element, body: bytes, offset: int
) -> tuple[dict[str, tuple[Array, Array]], int]:
    """Each property's values and each row's count of them. Rows of one shape are read together."""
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
