"""STL, text and binary. Each facet has three vertices of its own, in the file's order."""

import re

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.formats.text import decode
from pliant.scene.mesh import Mesh

_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_HEADER = 84
_VERTEX = re.compile(r"^\s*vertex\s+(\S+)\s+(\S+)\s+(\S+)", re.MULTILINE | re.IGNORECASE)
_END = re.compile(r"end ?solid")


def read_stl(data: bytes) -> Mesh:
    count = int.from_bytes(data[80:_HEADER], "little")
    size = _HEADER + count * _FACET.itemsize
    # A binary header may start with "solid" too, so the length and the facets decide.
    text = decode(data[:1024]).lower()
    if len(data) != size and text.lstrip().startswith("solid") and "\0" not in text:
        vertices = _text_vertices(decode(data))
    elif len(data) >= size:
        vertices = np.frombuffer(data, _FACET, count, _HEADER)["corners"].reshape(-1, 3)
    else:
        raise InputError(
            f"its header promises {size:,} bytes, but it has {len(data):,}. "
            "The file is cut off or is not STL; export it again."
        )
    return Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3))


def _text_vertices(text: str) -> Array:
    rows = _VERTEX.findall(text)
    if len(rows) % 3 or not _END.search(text.lower().rpartition("endfacet")[2]):
        raise InputError(
            'it stops before a whole "endsolid". The file is cut off; export it again.'
        )
    try:
        return np.array(rows, np.float64)
    except ValueError as error:
        raise InputError(
            f"a vertex is not three numbers ({error}). Export the file again."
        ) from None
