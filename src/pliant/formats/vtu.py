"""VTK's XML unstructured grids: text, base64 or appended, plain or compressed with zlib."""

import binascii
import re
import zlib
from xml.etree.ElementTree import Element

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.formats.limits import check_size, checked_count
from pliant.formats.markup import parse_xml
from pliant.formats.volumes import adding_up, numbers, whole
from pliant.formats.vtk import grid_mesh
from pliant.scene.mesh import Mesh

_RAW = re.compile(rb"<AppendedData[^>]{0,200}raw[^>]{0,200}>\s*_")
_TYPES = {
    f"{sign}Int{8 * n}": f"{sign.lower() or 'i'}{n}" for sign in ("", "U") for n in (1, 2, 4, 8)
}
_TYPES |= {"Float32": "f4", "Float64": "f8"}


class _Grid:
    def __init__(self, data: bytes) -> None:
        tail = _RAW.search(data)  # Raw bytes are not XML.
        self.root = parse_xml(data[: tail.start()] + b"</VTKFile>" if tail else data)
        encoded = self.root.findtext("AppendedData", "").partition("_")[2]
        self._appended = data[tail.end() :] if tail else encoded.encode()
        self._is_raw = bool(tail)
        self._order = ">" if self.root.get("byte_order") == "BigEndian" else "<"
        self._size = np.dtype(self._order + _TYPES[self.root.get("header_type", "UInt32")])
        self._compressor = self.root.get("compressor")
        if self._compressor not in (None, "vtkZLibDataCompressor"):
            raise InputError("it is not compressed with zlib. Save it with that, or with none.")

    def array(self, piece: Element, path: str) -> Array:
        (element,) = piece.findall(path)
        # The values may stand before or after an <InformationKey>.
        text = " ".join([element.text or "", *(each.tail or "" for each in element)]).encode()
        form = element.get("format")
        if form == "ascii":
            return numbers(text)
        if form != "appended":
            stored = _from_base64(text)
        else:
            start = int(element.attrib["offset"])
            offsets = (int(each.get("offset", 0)) for each in self.root.iter("DataArray"))
            stored = self._appended[start : min((n for n in offsets if n > start), default=None)]
            stored = stored if self._is_raw else _from_base64(stored)
        return np.frombuffer(self._unpacked(stored), self._order + _TYPES[element.attrib["type"]])

    def _unpacked(self, stored: bytes) -> bytes:
        """It starts with a count of its bytes or, if compressed, of its blocks."""
        count, width = int(np.frombuffer(stored, self._size, 1)[0]), self._size.itemsize
        if not self._compressor:
            return stored[width : width + count]
        _, block, _, *sizes = np.frombuffer(stored, self._size, 3 + count).tolist()
        check_size(count * block)
        at, parts = width * (3 + count), []
        for size in sizes:
            stream = zlib.decompressobj()
            parts.append(stream.decompress(stored[at : (at := at + size)], block + 1))
            if not stream.eof:
                raise ValueError
        return b"".join(parts)


def _from_base64(text: bytes) -> bytes:
    """A header and its data may be encoded apart, so padding can stand in the middle."""
    return b"".join(map(binascii.a2b_base64, re.findall(rb"[^=]+=*", b"".join(text.split()))))


def read_vtu(data: bytes) -> Mesh:
    with adding_up():
        try:
            return _mesh(_Grid(data))
        except zlib.error:
            raise ValueError from None


def _mesh(grid: _Grid) -> Mesh:
    if (kind := grid.root.get("type", "UnstructuredGrid")) != "UnstructuredGrid":
        raise InputError(
            f"it holds no tetrahedra, but {kind}. Save one unstructured grid of tetrahedra."
        )
    if len(pieces := grid.root.findall("UnstructuredGrid/Piece")) != 1:
        raise InputError(
            f"it holds {len(pieces)} pieces of an unstructured grid. Merge them into one."
        )
    (piece,) = pieces
    nodes, cells = (checked_count(int(piece.attrib[f"NumberOf{n}"])) for n in ("Points", "Cells"))
    points = grid.array(piece, "Points/DataArray").reshape(nodes, 3)
    corners, ends, types = (
        whole(grid.array(piece, f"Cells/DataArray[@Name='{name}']"))
        for name in ("connectivity", "offsets", "types")
    )
    return grid_mesh(points, corners, (np.append(0, ends)[:-1], ends), types.reshape(cells))
