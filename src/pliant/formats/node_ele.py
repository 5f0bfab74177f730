"""TetGen's pair of files: nodes in NAME.node and tets in NAME.ele. Every node is kept, in order."""

import os
from pathlib import Path

from pliant.arrays import Array
from pliant.errors import InputError, about
from pliant.formats.files import read_bytes
from pliant.formats.limits import checked_count
from pliant.formats.volumes import adding_up, by_tag, numbers, tet_mesh, uncommented
from pliant.scene.mesh import Mesh

SUFFIXES = (".node", ".ele")


def load_node_ele(file: Path, data: bytes) -> Mesh:
    """`file` is either of the two, and `data` is what it holds."""
    is_nodes = file.suffix.lower() == ".node"
    suffix = SUFFIXES[is_nodes]
    spellings = [file.with_suffix(each) for each in (suffix, suffix.upper(), suffix.title())]
    other = next(filter(os.path.exists, spellings), spellings[0])
    with about(f"it needs {other.name} beside it"):
        partner = read_bytes(other, limited=True)
    return read_node_ele(data, partner) if is_nodes else read_node_ele(partner, data)


def read_node_ele(node: bytes, ele: bytes) -> Mesh:
    with adding_up():
        (dimension, nodes), (corners, tets) = _table(node, 3), _table(ele, 4)
        if dimension != 3 or corners not in (4, 10):
            raise InputError("it holds no tetrahedra. Mesh the volume with tetrahedra only.")
        return tet_mesh(nodes[:, 1:4], by_tag(nodes[:, 0], tets[:, 1:5]))


def _table(data: bytes, usual: int) -> tuple[int, Array]:
    """The first line counts the rows, then each kind of value that follows a row's own number."""
    header, _, rows = uncommented(data).strip().partition("\n")
    count, *widths = map(checked_count, numbers(header.encode()))
    widths = widths or [usual]
    return widths[0], numbers(rows.encode()).reshape(count, 1 + sum(widths))
