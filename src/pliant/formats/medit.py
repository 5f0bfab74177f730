"""Medit's text format, as Mmg, TetWild and CGAL write it. Every node is kept, in order."""

import re

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.formats.limits import checked_count
from pliant.formats.volumes import adding_up, numbers, tet_mesh, uncommented
from pliant.scene.mesh import Mesh

_KEYWORD = re.compile(r"(?<!\S)(?!nan\b|inf\b)([a-z]\w*)")
# Nodes in each, the corners first.
_TETS = {"tetrahedra": 4, "tetrahedrap2": 10, "tetrahedrap3": 20, "tetrahedrap4": 35}
_SOLID = re.compile(r"((tetra|penta|hexa|poly)h?edra|prisms|pyramids)([pq]\d+)?")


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
        for name in _TETS.keys() & sections.keys():
            _check_ordering(sections.get(f"{name}ordering"))
        others = any(
            _SOLID.fullmatch(name) and name not in _TETS and int(section.split(None, 1)[0])
            for name, section in zip(parts[::2], parts[1::2], strict=True)
        )
        return tet_mesh(points, np.concatenate([np.zeros((0, 4)), *tets]) - 1, other_solids=others)


def _check_ordering(section: str | None) -> None:
    """It gives each node of a tet as four barycentric indices. A corner has only one above 0."""
    if section and (np.count_nonzero(numbers(section.encode())[1:17].reshape(4, 4), 1) > 1).any():
        raise InputError(
            "its Ordering section does not put each tetrahedron's corners first. "
            "Export it with tetrahedra of first order."
        )


def _table(section: str, width: int) -> Array:
    """A count, then rows that each end with a label."""
    values = numbers(section.encode())
    return values[1:].reshape(checked_count(values[0]), width + 1)[:, :width]
