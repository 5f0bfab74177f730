"""STL, text and binary. Each facet has three vertices of its own, in the file's order."""

import re

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import InputError
from pliant.formats.text import decode
from pliant.scene.mesh import Mesh

_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_HEADER = 84
_NAME = re.compile(r"solid.*?(?=facet\s+normal|$)", re.MULTILINE)  # It may hold any keyword.
_VERTEX = re.compile(r"vertex\s+(\S+)\s+(\S+)\s+(\S+)")
_END = re.compile(r"end ?solid")


def read_stl(data: bytes) -> Mesh:
    count = int.from_bytes(data[80:_HEADER], "little")
    size = _HEADER + count * _FACET.itemsize
    # A binary header may start with "solid" too, so the length and the facets decide.
    start = "" if len(data) == size else decode(data[:1024]).lower()
    if start.lstrip().startswith("solid") and "\0" not in start.partition("endsolid")[0]:
        vertices = _text_vertices(decode(data))
    elif len(data) >= size:
        _check_rest(data[size:], count)
        vertices = np.frombuffer(data, _FACET, count, _HEADER)["corners"].reshape(-1, 3)
    else:
        raise InputError(
            f"its header promises {size:,} bytes, but it has {len(data):,}. "
            "The file is cut off or is not STL; export it again."
        )
    return Mesh(vertices, arange(len(vertices)).reshape(-1, 3))


def _check_rest(rest: bytes, count: int) -> None:
    """Padding or a line of text may follow the facets, but no more of them."""
    is_text = rest.isascii() and b"\0" not in rest.strip(b"\0") and not rest.startswith(b"\0")
    if len(rest) >= _FACET.itemsize and rest.strip(b"\0") and not is_text:
        raise InputError(
            f"its header counts {count:,} facets, but {len(rest):,} more bytes follow them. "
            "The count is wrong, or two files are joined; export it again."
        )


def _text_vertices(text: str) -> Array:
    text = _NAME.sub("solid ", text.lower().replace("end facet", "endfacet"))
    rows, facets = _VERTEX.findall(text), text.count("endfacet")
    if not _END.search(text, max(text.rfind("endfacet"), text.rfind("vertex"), 0)):
        raise InputError(
            'it stops before a whole "endsolid". The file is cut off; export it again.'
        )
    if len(rows) != 3 * facets:
        raise InputError(
            f"its {facets:,} facets have {len(rows):,} vertices, but each must have three. "
            "Export it again, as triangles."
        )
    try:
        return np.array(rows, np.float64)
    except ValueError as error:
        raise InputError(
            f"a vertex is not three numbers ({error}). Export the file again."
        ) from None
