"""NumPy archives, which hold meshes, long lists and checkpoints exactly."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.formats.limits import check_size
from pliant.formats.notes import note
from pliant.scene.mesh import Mesh

VERSION = 1  # What an archive with no `version` array is read as.
_ELEMENTS = ("triangles", "edges", "tets")


def write_arrays(
    target: Path | IO[bytes], arrays: Mapping[str, Array], *, compressed: bool = False
) -> None:
    """The same arrays give the same bytes, whenever they are written."""
    with zipfile.ZipFile(target, "w") as archive:
        for name, array in sorted({**arrays, "version": np.array(VERSION)}.items()):
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED if compressed else zipfile.ZIP_STORED
            with archive.open(entry, "w", force_zip64=True) as file:
                np.save(file, np.asarray(array, order="C"), allow_pickle=False)


def read_arrays(file: IO[bytes], *, limited: bool = False) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(file) as archive:
            if limited:
                check_size(sum(entry.file_size for entry in archive.infolist()))
            if archive.testzip():
                raise ValueError
            arrays = {
                name.removesuffix(".npy"): np.load(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
            }
        version = int(arrays.pop("version", VERSION))
        if any(array.dtype.kind not in "biuf" for array in arrays.values()):
            raise ValueError
    except InputError:
        raise
    except Exception:  # Between them, zipfile and NumPy raise a dozen kinds.
        raise InputError(
            "it is damaged, cut off, or not a NumPy archive of numbers. Save it again."
        ) from None
    if version > VERSION:
        raise InputError(f"it has version {version}, but Pliant reads {VERSION}. Update Pliant.")
    return arrays


def read_npz(data: bytes) -> Mesh:
    arrays = read_arrays(io.BytesIO(data), limited=True)
    if arrays.keys() == {"strands"}:
        return Mesh.of_strands(arrays["strands"])
    if "vertices" not in arrays or not set(arrays) <= {"vertices", "uvs", *_ELEMENTS}:
        raise InputError(
            f"it holds {', '.join(arrays) or 'nothing'}, but a mesh has the arrays vertices and "
            "triangles, edges or tets, or else only strands. Save it with those names."
        )
    mesh = Mesh(**arrays)
    given = arrays.get("triangles", np.zeros(0)) if len(mesh.tets) else np.zeros(0)
    if given.size and not np.array_equal(_unordered(given), _unordered(mesh.triangles)):
        note("its triangles are left out, since they are not the surface of its tets")
    return mesh


def _unordered(triangles: Array) -> Array:
    rows = np.sort(np.atleast_2d(triangles), axis=1)
    return rows[np.lexsort(rows.reshape(len(rows), -1).T)]
