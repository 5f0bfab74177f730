"""Runs TetGen, which bad input can crash or hang. It reads and writes in its working folder."""

from pathlib import Path
from typing import Any

import numpy as np

from pliant.arrays import Array, arange
from pliant.formats import retrying
from pliant.geometry.enclosing import encloses
from pliant.geometry.measures import tet_volumes
from pliant.geometry.quality import plumpness

JOB, RESULT = "job.npz", "result.npz"
_EDGES_CUBED_A_TET = 6.5  # A limit on volume that gives a median edge of about the target.
_SEEDING_ROUNDS = 3
# Every vertex keeps its number, and every edge its place.
_ALWAYS = {"nomergefacet": True, "nomergevertex": True, "nojettison": True}
_QUALITY = {"minratio": 1.5, "mindihedral": 10.0, "optmaxdihedral": 165.0}
# TetGen now and then splits a face that it was told to keep. Each of these may find another way.
_OTHER_WAYS: tuple[dict[str, Any], ...] = (
    {"collinear_ang_tol": 180.0, "facet_separate_ang_tol": 180.0, "addsteiner_algo": 2},
    {"epsilon": 1e-14, "no_sort": True},
)


def _tetgen(triangles: Array, holes: list[Array], points: Array, **options: Any) -> Any:
    import tetgen

    markers = arange(1, len(triangles) + 1).astype(np.int32)
    mesher = tetgen.TetGen(points, triangles.astype(np.int32), markers)
    for hole in holes:
        mesher.add_hole(hole)
    mesher.tetrahedralize(**_ALWAYS | options)
    return mesher


def _cavities(points: Array, triangles: Array) -> list[Array]:
    """A point in each space that the surface bounds but does not wind around."""
    rough = _tetgen(triangles, [], points, quality=False, regionattrib=True)
    nodes, tets, corners = rough.node, rough.elem, points[triangles]
    order = np.argsort(-abs(tet_volumes(nodes, tets)), kind="stable")
    largest = order[np.unique(rough.attributes.ravel()[order], return_index=True)[1]]
    return [at for at in nodes[tets[largest]].mean(axis=1) if not encloses(corners, at)]


def _seeds(nodes: Array, tets: Array, most: float) -> Array:
    """TetGen adds no node near a large face that it may not split. These fill such a body."""
    volumes = abs(tet_volumes(nodes, tets))
    is_large = (volumes > 8 * most) & (abs(plumpness(nodes, tets)) > 0.02)
    is_coarse = volumes[is_large].sum() > 0.25 * volumes.sum()
    return nodes[tets[is_large & is_coarse]].mean(axis=1)


def fill(job: dict[str, Array]) -> dict[str, Array]:
    points, triangles, passes = job["points"], job["triangles"], int(job["passes"])
    most = float(job["edge"]) ** 3 / _EDGES_CUBED_A_TET
    holes = _cavities(points, triangles) if job["shells"] > 1 else []
    options: dict[str, Any] = {
        "nobisect": bool(job["keep_surface"]),
        "fixedvolume": True,
        "maxvolume": most,
        "steinerleft": int(job["budget"]),
        "opt_iterations": max(passes, 1),  # The first removes the tets that are wholly flat.
        **(_QUALITY if passes else {"minratio": 1e6}),
    }
    mesher = _tetgen(triangles, holes, points, **options)
    if job["keep_surface"]:
        for way in _OTHER_WAYS:
            if len(mesher.trifaces) > len(triangles):
                mesher = _tetgen(triangles, holes, points, **(options := options | way))
        for _ in range(_SEEDING_ROUNDS):
            if len(seeds := _seeds(mesher.node, mesher.elem, most)):
                points = np.concatenate([points, seeds])
                mesher = _tetgen(triangles, holes, points, **options)
    faces, parents = mesher.trifaces, mesher.triface_markers - 1
    return {"nodes": mesher.node, "tets": mesher.elem, "faces": faces, "parents": parents}


def _skipped() -> Array:
    """The corners of the triangles that TetGen found to meet others, which it lists in a file."""
    rows = [
        line.split()[1:4]
        for file in Path().glob("*skipped.face")
        for line in file.read_text().splitlines()[1:]
    ]
    return np.array([row for row in rows if len(row) == 3], np.int64).reshape(-1, 3)


if __name__ == "__main__":
    result: dict[str, Any]
    try:
        result = fill(dict(np.load(JOB)))
    except Exception as error:  # It is reported to the parent.
        result = {"error": str(error) or type(error).__name__, "skipped": _skipped()}
    np.savez("partial.npz", **result)
    retrying.replace(Path("partial.npz"), Path(RESULT))
