"""The container of binary glTF. Arrays go to disk as they come, and are never all in memory."""

import shutil
import struct
from pathlib import Path
from typing import IO, Any

import numpy as np
import pygltflib

from pliant.arrays import Array
from pliant.errors import InputError

LARGEST = 2**32 - 1  # Its header gives its length in 32 bits.
_SHAPES = {(): pygltflib.SCALAR, (3,): pygltflib.VEC3, (4,): pygltflib.VEC4}
_HEADER, _CHUNK = struct.Struct("<4sII"), struct.Struct("<I4s")


def check_size(path: Path, size: int, culprit: str = "") -> None:
    if size > LARGEST:
        raise InputError(
            f"{path}: it would take {size / 2**30:.1f} GB{culprit}, and a .glb holds at most 4. "
            "Export fewer bodies, or export as USD."
        )


class Container:
    """The arrays wait in `spool`, since the JSON that describes them comes first in the file."""

    def __init__(self, document: Any, spool: IO[bytes]) -> None:
        self._document, self._spool = document, spool

    def view(self, array: Array, target: int | None = None) -> int:
        """Stores floats or indices, in 32 bits."""
        data = np.ascontiguousarray(array, "<f4" if array.dtype.kind == "f" else "<u4")
        view = pygltflib.BufferView(
            buffer=0, byteOffset=self._spool.tell(), byteLength=data.nbytes, target=target
        )
        self._spool.write(data.data)
        return appended(self._document.bufferViews, view)

    def accessor(self, array: Array, target: int | None = None, *, bounded: bool = False) -> int:
        """Positions and times must be `bounded`."""
        is_float = array.dtype.kind == "f"
        accessor = pygltflib.Accessor(
            bufferView=self.view(array, target),
            componentType=pygltflib.FLOAT if is_float else pygltflib.UNSIGNED_INT,
            count=len(array),
            type=_SHAPES[array.shape[1:]],
        )
        if bounded:
            columns = np.ascontiguousarray(array.reshape(len(array), -1).T, np.float32)
            accessor.min, accessor.max = columns.min(axis=1).tolist(), columns.max(axis=1).tolist()
        return appended(self._document.accessors, accessor)

    def ones_among_zeros(self, places: Array, count: int) -> int:
        """A sparse accessor of `count` floats, which are 1 at these rising places."""
        sparse = pygltflib.Sparse(
            count=len(places),
            indices=pygltflib.AccessorSparseIndices(
                bufferView=self.view(places), componentType=pygltflib.UNSIGNED_INT
            ),
            values=pygltflib.AccessorSparseValues(bufferView=self.view(np.ones(len(places)))),
        )
        accessor = pygltflib.Accessor(
            byteOffset=None,
            componentType=pygltflib.FLOAT,
            count=count,
            type=pygltflib.SCALAR,
            sparse=sparse,
        )
        return appended(self._document.accessors, accessor)

    def save(self, file: IO[bytes], path: Path) -> None:
        length = self._spool.tell()
        self._document.buffers = [pygltflib.Buffer(byteLength=length)]
        text = self._document.gltf_to_json(separators=(",", ":"), indent=None).encode()
        text += b" " * (-len(text) % 4)
        check_size(path, total := _HEADER.size + 2 * _CHUNK.size + len(text) + length)
        file.write(_HEADER.pack(b"glTF", 2, total) + _CHUNK.pack(len(text), b"JSON") + text)
        file.write(_CHUNK.pack(length, b"BIN\0"))
        self._spool.seek(0)
        shutil.copyfileobj(self._spool, file)


def appended(items: list[Any], item: Any) -> int:
    """glTF refers to everything by its place in a list."""
    items.append(item)
    return len(items) - 1
