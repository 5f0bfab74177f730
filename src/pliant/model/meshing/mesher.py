"""Conforming tets for a body's surface, made once and kept."""

import importlib.metadata
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.cache import source_digest
from pliant.compute.processes import run_guarded
from pliant.errors import InputError, PliantError, about
from pliant.geometry.cleaning import Cleaned
from pliant.geometry.components import components
from pliant.geometry.measures import area_vectors
from pliant.geometry.quality import edge_lengths, flat_tets
from pliant.geometry.topology import boundary, distinct
from pliant.model.array_cache import ArrayCache, Arrays
from pliant.model.bodies.cage import shaped
from pliant.model.mesh_notes import told
from pliant.model.meshing import worker
from pliant.model.meshing.plan import TetPlan, over_budget
from pliant.model.meshing.surface import OFFER, closed_surface, crossed
from pliant.scene.body import Body
from pliant.scene.fingerprint import array_digest
from pliant.scene.mesh import Mesh
from pliant.scene.scene import Scene

_shelf = ArrayCache("tets", most_in_memory=128_000_000, most_on_disk=512_000_000)


@dataclass(frozen=True, eq=False)
class Meshed:
    """In the body's own space, once scaled."""

    mesh: Mesh  # The body's vertices in their order, then the new nodes; and the tets.
    faces: Array  # The given surface as the tets have it, cleaned and perhaps split, by node.
    parents: Array  # The body's triangle that each of those lies in.
    split: Array  # The nodes that were added to the surface,
    supports: Array  # and for each, three vertices of the edge or triangle that it lies in.
    messages: tuple[str, ...]


def mesh_body(
    body: Body, *, node_budget: int = Scene.node_budget, cancel: threading.Event | None = None
) -> Meshed:
    """Fills a closed surface with tets. Setting `cancel` from another thread stops it."""
    if not isinstance(body, Body):
        raise InputError("mesh_body needs a pliant.Body.")
    with about(body.label, body.name):
        surface, plan = closed_surface(body), TetPlan.of(body, node_budget)
        vertices = shaped(body)[0]
        used, triangles = np.unique(surface.triangles, return_inverse=True)
        triangles = triangles.reshape(-1, 3)
        job: dict[str, Any] = {
            "points": vertices[used],
            "triangles": triangles,
            "edge": plan.edge,
            "keep_surface": body.keep_surface,
            "passes": body.quality_passes,
            "shells": _shells(triangles),
        }

        def build() -> Arrays:
            result = _run(job | {"budget": node_budget}, body.meshing_seconds, cancel)
            return _checked(result, job, body, surface, node_budget)

        made = _shelf.fetch(_key(job), build, on_disk=True)
    # New nodes follow all of the body's vertices, those that are welded or loose included.
    added = len(used) + np.unique(made["tets"][made["tets"] >= len(used)] - len(used))
    index = np.append(used, np.zeros(len(made["nodes"]) - len(used), used.dtype))
    index[added] = len(vertices) + arange(len(added))
    mesh = Mesh(np.concatenate([vertices, made["nodes"][added]]), tets=index[made["tets"]])
    messages = (*told(body, surface.repairs), *_shortfalls(body, mesh, plan, made["parents"]))
    faces, parents = index[made["faces"]], surface.sources[made["parents"]]
    return Meshed(
        mesh, faces, parents, *_split_nodes(body, mesh.vertices, faces, parents), messages
    )


def _split_nodes(body: Body, x: Array, faces: Array, parents: Array) -> tuple[Array, Array]:
    nodes, firsts = np.unique(faces, return_index=True)
    is_new = nodes >= len(body.mesh.vertices)
    nodes, corners = nodes[is_new], body.mesh.triangles[parents[firsts[is_new] // 3]]
    rays = x[corners] - x[nodes, None]
    shares = np.linalg.norm(np.cross(np.roll(rays, 1, axis=1), np.roll(rays, 2, axis=1)), axis=2)
    main = np.take_along_axis(corners, shares.argmax(axis=1)[:, None], axis=1)
    return nodes, np.where(shares > 1e-6 * shares.sum(axis=1, keepdims=True), corners, main)


def _shells(triangles: Array) -> int:
    """Those that meet only at a vertex count apart, since one may be a cavity."""
    _, edge, sizes = distinct(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))
    return int(components(edge.reshape(-1, 3), len(sizes)).max()) + 1


def _key(job: dict[str, Any]) -> str:
    try:
        version = importlib.metadata.version("tetgen")
    except importlib.metadata.PackageNotFoundError:
        raise InputError(
            "conforming tets need the package tetgen. Install it with `pip install tetgen`, or use "
            'meshing = "cage".'
        ) from None
    recipe = version, source_digest(Path(worker.__file__))
    return array_digest(*map(np.asarray, (*job.values(), recipe)))


def _run(job: dict[str, Any], seconds: float, cancel: threading.Event | None) -> Arrays:
    cancel = cancel or threading.Event()
    try:
        with tempfile.TemporaryDirectory(prefix="pliant-", ignore_cleanup_errors=True) as scratch:
            np.savez(Path(scratch, worker.JOB), **job)
            if run_guarded(worker.__name__, Path(scratch), seconds, cancel):
                if not (path := Path(scratch, worker.RESULT)).exists():
                    return {"error": np.array("it crashed"), "skipped": np.zeros((0, 3), np.int64)}
                with np.load(path, allow_pickle=False) as result:
                    return dict(result)
    except OSError as error:
        raise PliantError(f"The mesher could not run: {error}") from None
    if cancel.is_set():
        raise PliantError("Meshing was cancelled.")
    raise InputError(
        f"meshing took longer than its meshing_seconds of {seconds:g}. Raise that, make the "
        f"resolution coarser, {OFFER}."
    )


def _checked(
    made: Arrays, job: dict[str, Any], body: Body, surface: Cleaned, budget: int
) -> Arrays:
    points, triangles = job["points"], job["triangles"]
    if "error" in made:
        group = distinct(np.concatenate([triangles, made["skipped"]]))[1]
        if (met := np.isin(group[: len(triangles)], group[len(triangles) :])).any():
            raise crossed(body, surface.sources[met], "touches or overlaps")
        raise InputError(
            f"TetGen could not fill the surface ({str(made['error']).rstrip('.')}). Remesh it, "
            f"{OFFER}."
        )
    nodes, tets, parents = made["nodes"], made["tets"], made["parents"]
    if len(nodes) >= budget:
        raise over_budget(budget, "Make the resolution coarser")
    if len(flat := flat_tets(nodes, tets)):  # One that lies in the surface can be peeled off.
        whole, tets = tets, np.delete(tets, flat, axis=0)
        if len(boundary(tets)) > len(boundary(whole)):
            raise InputError(
                f"TetGen left {len(flat):,} flat tets, where the mesh is very thin or finely cut. "
                f"Raise quality_passes, turn keep_surface off, {OFFER}.",
                faces=surface.sources[np.isin(triangles, whole[flat]).all(axis=1)],
            )
    faces, given = made["faces"], area_vectors(points, triangles)
    areas = (area_vectors(nodes, faces) * given[parents]).sum(axis=1)
    covered = np.bincount(parents, abs(areas), len(triangles)) / (given**2).sum(axis=1)
    lost = ~(abs(covered - 1) < 1e-4) | ~np.isin(triangles, tets).all(axis=1)
    if lost.any() or not np.array_equal(nodes[: len(points)], points):
        raise InputError(
            f"TetGen could not keep {lost.sum():,} of the mesh's triangles, where it is too thin "
            f"or too finely cut. Remesh it there, {OFFER}.",
            faces=surface.sources[lost],
        )
    return made | {"tets": tets, "faces": np.where(areas[:, None] < 0, faces[:, ::-1], faces)}


def _shortfalls(body: Body, mesh: Mesh, plan: TetPlan, parents: Array) -> Iterator[str]:
    if not body.keep_surface:
        return
    if split := np.count_nonzero(np.bincount(parents) > 1):
        yield f"{body.name} could be filled only by splitting {split:,} of its triangles"
    edge = float(np.median(edge_lengths(mesh.vertices, mesh.tets)))
    if edge > 2 * plan.edge:
        yield (
            f"{body.name} has faces too large for tets of {plan.edge:.2g} m, so they are about "
            f"{edge:.2g} m. Subdivide it, or turn keep_surface off"
        )
