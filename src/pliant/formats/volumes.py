"""What the readers of tet meshes share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.formats.text import decode
from pliant.scene.mesh import Mesh


@contextmanager
def adding_up() -> Iterator[None]:
    """Inside, counts and indices are taken on trust, and whatever goes wrong means damage."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except (ValueError, KeyError, IndexError, TypeError, OverflowError):
        raise InputError(
            "its nodes and elements do not add up. The file is damaged or cut off; export it again."
        ) from None


def uncommented(data: bytes) -> str:
    return re.sub(r"#.*", "", decode(data))


def numbers(text: bytes) -> Array:
    words = text.split()
    try:
        return np.array(words, np.float64)
    except ValueError:
        if comma := re.search(rb"[-\d]{1,20},\d{1,20}", text):
            raise InputError(
                f'it holds the number "{comma[0].decode()}". Export it with a point for decimals.'
            ) from None
        raise


def whole(values: Array) -> Array:
    if not ((values % 1 == 0) & (abs(values) < 2.0**53)).all():
        raise ValueError
    return values.astype(np.int64)


def by_tag(tags: Array, tets: Array) -> Array:
    """Tets that name their nodes by tags, as indices into those tags."""
    ranks = np.argsort(tags)
    indices = ranks[np.searchsorted(tags[ranks], tets)]
    if (tags[indices] != tets).any() or not np.diff(tags[ranks]).all():
        raise ValueError
    return indices


def tet_mesh(points: Array, tets: Array, *, other_solids: bool = False) -> Mesh:
    """Leaving other solids out would leave holes in the body, so they are refused."""
    if other_solids or not len(tets):
        problem = "other solids besides tetrahedra" if len(tets) else "no tetrahedra"
        raise InputError(f"it holds {problem}. Mesh the volume with tetrahedra only.")
    return Mesh(points, tets=whole(tets))
