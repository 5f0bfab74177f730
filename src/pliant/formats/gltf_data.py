"""A glTF file's JSON, and the arrays that its accessors pick out of its buffers."""

import base64
import json
import os
import re
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError, about
from pliant.formats.files import locate, read_bytes
from pliant.formats.limits import checked_count
from pliant.formats.text import decode

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4"}
_COMPONENTS |= {5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_NOT_RELATIVE = re.compile(r"\s*([a-z][a-z0-9+.-]*:|[/\\])", re.IGNORECASE)


class Document:
    """A damaged one raises whatever its JSON happens to cause. Buffers are read on first use."""

    def __init__(self, data: bytes, folder: Path) -> None:
        text, self._binary = _chunks(data) if data.startswith(b"glTF") else (data, None)
        self._folder = folder
        self._buffers: dict[int, memoryview] = {}
        try:
            self.root = json.loads(decode(text).rstrip("\0\x1a \t\n"))
        except json.JSONDecodeError as error:
            raise InputError(
                f"it is broken JSON at line {error.lineno} ({error.msg}). The file is cut off or "
                "is not glTF; export it again."
            ) from None
        _check_version(str(self.root.get("asset", {}).get("version", "2.0")))

    def item(self, kind: str, index: int) -> Any:
        return self.root[kind][_whole(index)]

    def numbers(self, index: int, shape: str) -> Array:
        """An accessor's rows. Normalised integers become fractions."""
        accessor, values = self.item("accessors", index), self._stored(index, shape)
        if accessor.get("normalized") and values.dtype.kind in "iu":
            return np.maximum(values.astype(np.float64) / np.iinfo(values.dtype).max, -1)
        return values.astype(np.float64)

    def indices(self, index: int, shape: str = "SCALAR") -> Array:
        return _as_indices(self._stored(index, shape))

    def _stored(self, index: int, shape: str) -> Array:
        try:
            return self._unpacked(self.item("accessors", index), shape)
        except InputError:
            raise
        except (ValueError, LookupError):
            raise InputError(
                f"its accessor {index} does not hold the {shape} values that it should, or reaches "
                "outside its buffer. The file is damaged or cut off; export it again."
            ) from None

    def _unpacked(self, accessor: Any, shape: str) -> Array:
        if accessor["type"] != shape:
            raise ValueError
        kind, width = np.dtype(_COMPONENTS[accessor["componentType"]]), _WIDTHS[shape]
        count = checked_count(accessor["count"])
        if "bufferView" in accessor:
            values = self._rows(accessor, count, width, kind)
        else:
            values = np.zeros((count, width), kind)
        if sparse := accessor.get("sparse"):
            changed, places = checked_count(sparse["count"]), sparse["indices"]
            rows = self._rows(places, changed, 1, np.dtype(_COMPONENTS[places["componentType"]]))
            values = values.copy()
            values[_as_indices(rows)] = self._rows(sparse["values"], changed, width, kind)
        return values

    def _rows(self, place: Any, count: int, width: int, kind: np.dtype[Any]) -> Array:
        view = self.item("bufferViews", place["bufferView"])
        length, size = _whole(view["byteLength"]), width * kind.itemsize
        data = self._buffer(view["buffer"])[_whole(view.get("byteOffset", 0)) :][:length]
        start, stride = _whole(place.get("byteOffset", 0)), _whole(view.get("byteStride") or size)
        if len(data) < length or stride < size or start + (count - 1) * stride + size > length:
            raise ValueError
        return np.ndarray((count, width), kind, data, start, (stride, kind.itemsize))

    def _buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            buffer = self.item("buffers", index)
            if (uri := buffer.get("uri")) is None:
                if index or self._binary is None:
                    raise InputError(f"its buffer {index} has no data. Export it again.")
                data: bytes | memoryview = self._binary
            elif uri[:5].lower() == "data:":
                header, _, body = uri.partition(",")
                data = unquote_to_bytes(body)
                if header.lower().endswith(";base64"):
                    data = base64.b64decode(b"".join(data.split()), validate=True)
            else:
                data = self._external(uri, buffer["byteLength"])
            self._buffers[index] = memoryview(data)
        return self._buffers[index]

    def _external(self, uri: str, length: int) -> bytes:
        name = unquote(uri)
        if _NOT_RELATIVE.match(name) or not name.isprintable():
            raise InputError(
                f"its buffer {uri[:100]!r} is not a relative path, and Pliant opens no others. "
                "Copy it beside the file and give its name, or export as GLB."
            )
        files = [locate(self._folder, each) for each in (name, uri)]
        with about(f'it needs the buffer "{name}"'):
            data = read_bytes(next(filter(os.path.exists, files), files[0]), limited=True)
            if len(data) < length:
                raise InputError(
                    f"it has {len(data):,} bytes, not {length:,}. It is cut off or belongs to "
                    "another file; export both again."
                )
        return data


def _chunks(data: bytes) -> tuple[bytes, memoryview | None]:
    """A GLB's JSON and its binary chunk."""
    if len(data) < 20 or (length := int.from_bytes(data[8:12], "little")) > len(data):
        raise InputError("it is not a whole GLB file. It may be cut off; export it again.")
    _check_version(str(int.from_bytes(data[4:8], "little")))
    chunks: dict[bytes, memoryview] = {}
    at = 12
    while at + 8 <= length and len(chunks) < 2:  # Any further chunks belong to extensions.
        size, kind = struct.unpack_from("<I4s", data, at)
        if kind in chunks:
            raise ValueError
        chunks[kind] = memoryview(data)[at + 8 : (at := at + 8 + size)]
    return bytes(chunks[b"JSON"]), chunks.get(b"BIN\0")


def _check_version(version: str) -> None:
    if version.partition(".")[0] != "2":
        raise InputError(f"it is glTF {version[:20]}, but Pliant reads 2.0. Export it as that.")


def _whole(value: Any) -> int:
    """Python would count a negative index from the end."""
    if value < 0 or value % 1:
        raise ValueError
    return int(value)


def _as_indices(rows: Array) -> Array:
    if rows.dtype.kind == "f" or (rows < 0).any():
        raise ValueError
    return rows.astype(np.int64).ravel()
