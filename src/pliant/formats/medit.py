"""Medit's text format, as Mmg, TetWild and CGAL write it. Every node is kept, in order."""

import re

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.formats.limits import checked_count
from pliant.formats.volumes import adding_up, numbers, tet_mesh, uncommented
from pliant.scene.mesh import Mesh

_KEYWORD = re.compile(r"(?<!\S)(?!nan\b|inf\b)([a-z]\w*)")
_TETS = {"tetrahedra": 4, "tetrahedrap2": 10}  # Nodes in each, the corners first.
_OTHER_SOLIDS = ("hexahedra", "hexaedra", "hexahedraq2", "prisms", "pentahedra", "pyramids")


def read_medit(data: bytes) -> Mesh:
    _, *parts = _KEYWORD.split(uncommented(data).lower())
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    if "meshversionformatted" not in sections:
        raise InputError(
            'it has no "MeshVersionFormatted", so it is not a Medit text file. Export it as one.'
        )
    with adding_up():
        if any(parts[::2].count(name) > 1 for name in ("vertices", *_TETS)):
            raise ValueError
        points = _table(sections["vertices"], int(sections.get("dimension", 3)))
        tets = [_table(sections[name], n)[:, :4] for name, n in _TETS.items() if name in sections]
        others = any(int(sections.get(name, "0").split()[0]) for name in _OTHER_SOLIDS)
        return tet_mesh(points, np.concatenate([np.zeros((0, 4)), *tets]) - 1, other_solids=others)


def _table(section: str, width: int) -> Array:
    """A count, then rows that each end with a label."""
    values = numbers(section.encode())
    return values[1:].reshape(checked_count(values[0]), width + 1)[:, :width]
