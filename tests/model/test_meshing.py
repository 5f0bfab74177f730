"""Conforming tets for a surface, and the cleaning that comes first."""

import dataclasses
import importlib.metadata
import os
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import pliant
from pliant import Body, InputError, Mesh, Scene
from pliant.compute.processes import start_python
from pliant.geometry import shapes
from pliant.geometry.measures import area, signed_volume, tet_volumes
from pliant.geometry.quality import dihedral_angles, edge_lengths
from pliant.geometry.rotations import rotation_matrix
from pliant.model.array_cache import ArrayCache
from pliant.model.meshing import mesher
from pliant.model.model import build_model
from tests.baking import until
from tests.scenes import G, data_file

BOX = shapes.box((1, 1, 1), (3, 3, 3))
SLOW = {"resolution": 0.011, "keep_surface": False}  # Many seconds' work.


@pytest.fixture(autouse=True)
def shelf(monkeypatch):
    """No test finds tets that another has made."""
    monkeypatch.setattr(
        mesher, "_shelf", ArrayCache("test-tets", most_in_memory=10**8, most_on_disk=0)
    )


def solid(vertices, triangles, **settings):
    settings = {"meshing": "conforming", "resolution": 0.3} | settings
    return Body(name="b", kind="solid", mesh=Mesh(vertices, triangles), **settings)


def joined(*parts):
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in parts)])
    triangles = [part[1] + start for part, start in zip(parts, starts, strict=False)]
    return np.concatenate([vertices for vertices, _ in parts]), np.concatenate(triangles)


def volume(mesh):
    return tet_volumes(mesh.vertices, mesh.tets).sum()


def as_set(triangles):
    """Winding counts, but not which corner comes first."""
    return {tuple(np.roll(row, -row.argmin())) for row in triangles}


def final(*bodies, **world):
    return pliant.Simulation(Scene(bodies=bodies, solver="final", **world))


def messy():
    """A box as STL has it, with cracks, and triangles doubled, collapsed and turned."""
    vertices, triangles = shapes.box()
    corners = vertices[triangles].reshape(-1, 3)
    corners[0] += 3e-7
    faces = np.arange(len(corners)).reshape(-1, 3)
    faces[5] = faces[5, ::-1]
    return np.vstack([corners, [[0.1, 0.2, 0.3]]]), np.vstack([faces, faces[7:9], [[3, 3, 4]]])


@pytest.mark.parametrize("name", ["spot.obj", "quadknot.obj", "scorpion.obj"])
def test_real_surfaces_are_kept_exactly_and_fall_in_final(name):
    given = pliant.load_mesh(data_file(f"meshes/{name}"))
    body = solid(given.vertices, given.triangles, resolution=0)
    meshed = pliant.mesh_body(body)
    assert np.array_equal(meshed.mesh.vertices[: len(given.vertices)], given.vertices)
    assert as_set(meshed.mesh.triangles) == as_set(given.triangles) and not meshed.messages
    exact = signed_volume(given.vertices, given.triangles)
    assert volume(meshed.mesh) == pytest.approx(exact, rel=1e-12)
    simulation = final(body)
    assert np.array_equal(simulation.nodes("b"), meshed.mesh.vertices)
    assert simulation.model.masses.sum() == pytest.approx(1000 * exact, rel=1e-12)
    simulation.step()
    fallen = given.vertices - simulation.positions("b")
    assert fallen == pytest.approx(np.tile([0, 0, G / 2 / 24**2], (len(fallen), 1)), abs=1e-4)


def test_flat_faces_that_rounding_has_bent_are_kept():
    vertices, triangles = shapes.box((1, 1, 1), (5, 5, 5))
    meshed = pliant.mesh_body(solid(vertices @ rotation_matrix((10, 20, 30)).T, triangles))
    assert as_set(meshed.mesh.triangles) == as_set(triangles)


@pytest.mark.parametrize("keep_surface", [True, False])
def test_edges_are_about_as_long_as_asked_and_as_many_as_estimated(keep_surface):
    body = solid(*shapes.box(), resolution=0.12, keep_surface=keep_surface)
    meshed = pliant.mesh_body(body)
    mesh = meshed.mesh
    assert np.median(edge_lengths(mesh.vertices, mesh.tets)) == pytest.approx(0.12, rel=0.25)
    assert (len(mesh.triangles) == 12) == keep_surface and volume(mesh) == pytest.approx(1)
    assert as_set(meshed.faces) == as_set(mesh.triangles)
    assert area(mesh.vertices, meshed.faces[meshed.parents == 3]) == pytest.approx(0.5)
    (estimate,) = pliant.estimate(Scene(bodies=[body], solver="final"))
    assert estimate.nodes == pytest.approx(len(mesh.vertices), rel=0.4)


def test_quality_passes_leave_fewer_slivers():
    def slivers(passes):
        mesh = pliant.mesh_body(solid(*shapes.torus(), resolution=1, quality_passes=passes)).mesh
        return (dihedral_angles(mesh.vertices, mesh.tets).min(axis=1) < 15).mean()

    assert slivers(3) < 0.7 * slivers(0)


def test_dihedral_angles_of_a_cubes_corner():
    angles = dihedral_angles(np.eye(4, 3, -1), np.arange(4)[None])
    assert angles[0] == pytest.approx([90] * 3 + [np.degrees(np.arctan(2**0.5))] * 3)


def test_cavities_stay_empty_and_every_shell_is_filled():
    x, outward = BOX
    parts = (x, outward), (0.6 * x, outward[:, ::-1]), (0.2 * x, outward), (x + 2, outward[:, ::-1])
    mesh = pliant.mesh_body(solid(*joined(*parts))).mesh
    assert volume(mesh) == pytest.approx(1 - 0.6**3 + 0.2**3 + 1)
    nested = pliant.mesh_body(solid(*joined(BOX, (0.5 * x, outward)))).mesh
    assert volume(nested) == pytest.approx(1) and len(np.unique(nested.tets)) == len(
        nested.vertices
    )


def test_a_messy_surface_is_cleaned_and_its_vertices_keep_their_order():
    vertices, triangles = messy()
    simulation = final(solid(vertices, triangles, scale=(-1, 1, 1)), gravity=(0, 0, 0))
    assert simulation.messages == [
        "b was cleaned in a private copy: 1 vertex welded across cracks, 2 doubled triangles "
        "dropped, 1 collapsed triangle dropped, 1 triangle turned to match the rest"
    ]
    assert simulation.positions("b") == pytest.approx(vertices * (-1, 1, 1), abs=1e-6)
    assert np.array_equal(simulation.triangles("b"), triangles[:, ::-1])
    assert simulation.model.masses.sum() == pytest.approx(1000, rel=1e-5)


def test_a_triangle_of_no_area_is_flipped_away():
    vertices, triangles = shapes.box()
    (a, b, c), new = triangles[0], len(vertices)
    cut = np.vstack([[[a, new, c], [new, b, c], [a, b, new]], triangles[1:]])
    meshed = pliant.mesh_body(solid([*vertices, (vertices[a] + vertices[b]) / 2], cut))
    assert volume(meshed.mesh) == pytest.approx(1) and "1 collapsed" in meshed.messages[0]


_TURNED = "1 triangle turned to match the rest"


def _dirty(kind):
    vertices, triangles = messy()
    if kind == "rigid":
        vertices[0] -= 3e-7 - 1e-10
        triangles = np.vstack([np.arange(36).reshape(-1, 3), triangles[-1:]])
    return Mesh(vertices, triangles)


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("solid", "2 doubled triangles dropped, 1 collapsed triangle dropped, " + _TURNED),
        ("cloth", "2 doubled triangles dropped, 1 collapsed triangle dropped"),
        ("rigid", "1 vertex welded across cracks, 1 collapsed triangle dropped"),
    ],
)
def test_every_kind_reports_its_cleaning_but_not_split_vertices(kind, said):
    def notes(mesh):
        body = Body(name="b", kind=kind, mesh=mesh, resolution=0.5)
        return build_model(Scene(bodies=[body])).mesh_notes

    vertices, triangles = shapes.box()
    split = Mesh(vertices[triangles].reshape(-1, 3), np.arange(36).reshape(-1, 3))
    assert notes(_dirty(kind)) == [f"b was cleaned in a private copy: {said}"] and not notes(split)


@pytest.mark.parametrize("welded", [True, False])
def test_a_cage_fills_a_two_sided_mesh_and_two_solids_that_share_a_wall(welded):
    def mass(vertices, triangles):
        body = solid(vertices, triangles, meshing="cage", resolution=0.25)
        return build_model(Scene(bodies=[body])).masses.sum()

    x, triangles = shapes.box()
    back = triangles[:, ::-1]
    two_sided = (x, np.vstack([triangles, back])) if welded else joined((x, triangles), (x, back))
    assert mass(*two_sided) == pytest.approx(1000, rel=0.01)
    mirrored = (x * (-1, 1, 1) + (1, 0, 0), back)
    assert mass(*joined((x, triangles), mirrored)) == pytest.approx(2000, rel=0.01)


def _fins():
    x, triangles = shapes.box()
    return joined((x, triangles), (x + np.array([1, 1, 0]), triangles))


@pytest.mark.parametrize("solver", ["live", "final"])
@pytest.mark.parametrize("start", [pliant.Simulation, pliant.estimate])
def test_a_surface_that_tets_cannot_share_is_refused_with_its_place(solver, start):
    def refusal(vertices, triangles, cause):
        with pytest.raises(InputError, match=f'body "b": .*{cause}.*meshing = "cage"') as raised:
            start(Scene(bodies=[solid(vertices, triangles)], solver=solver))
        assert raised.value.body == "b"
        return list(raised.value.vertices), list(raised.value.faces)

    x, triangles = BOX
    assert refusal(x, triangles[1:], "is open at 3")[0] == sorted(triangles[0])
    vertices, faces = refusal(*_fins(), "non-manifold at 1")
    assert (_fins()[0][vertices, :2] == 0.5).all() and len(vertices) == 2 and len(faces) == 4
    both = joined(BOX, (x + np.array([0.9, 0.93, 0.96]), triangles))
    corners = both[0][both[1][refusal(*both, "crosses itself")[1]]]
    assert len(corners) > 4 and (abs(corners - 0.5) < 0.34).all()


def test_faces_that_overlap_in_one_plane_are_found_by_the_mesher():
    vertices, triangles = shapes.box()
    both = joined((vertices, triangles), (0.125 * vertices + (0.25, 0, 0.5625), triangles))
    with pytest.raises(InputError, match="touches or overlaps itself") as raised:
        pliant.mesh_body(solid(*both))
    assert all((both[0][both[1][face], 2] == 0.5).any() for face in raised.value.faces)


def test_too_many_nodes_are_refused_before_meshing(monkeypatch):
    monkeypatch.setattr(mesher, "_run", None)
    with pytest.raises(InputError, match=r"node_budget of .* Try resolution = 0.09"):
        final(solid(*BOX, resolution=1e-4))


def test_tets_are_made_once_and_alike_each_time(monkeypatch, tmp_path):
    body, runs, run = solid(*BOX, keep_surface=False), [], mesher._run
    monkeypatch.setattr(mesher, "_run", lambda *job: runs.append(job) or run(*job))
    first = pliant.mesh_body(body).mesh
    monkeypatch.setenv("PLIANT_CACHE_DIR", str(tmp_path))
    for _ in range(2):  # As in two new processes: the first meshes, and the second reads its file.
        monkeypatch.setattr(
            mesher, "_shelf", ArrayCache("tets", most_in_memory=0, most_on_disk=10**8)
        )
        again = pliant.mesh_body(dataclasses.replace(body, young=1e6, location=(1, 2, 3))).mesh
        assert np.array_equal(again.vertices, first.vertices)
        assert np.array_equal(again.tets, first.tets)
    assert len(runs) == 2


def test_live_and_estimates_need_no_tetgen_and_final_says_how_to_get_it(monkeypatch):
    def missing(name):
        raise importlib.metadata.PackageNotFoundError(name)

    body = solid(*BOX)
    caged = pliant.Simulation(Scene(bodies=[dataclasses.replace(body, meshing="cage")]))
    monkeypatch.setattr(importlib.metadata, "version", missing)
    assert np.array_equal(pliant.Simulation(Scene(bodies=[body])).nodes("b"), caged.nodes("b"))
    assert pliant.estimate(Scene(bodies=[body], solver="final"))[0].tets > 100
    with pytest.raises(InputError, match="pip install tetgen"):
        final(body)


def test_meshing_ends_at_its_time_limit_or_when_cancelled():
    with pytest.raises(InputError, match=r"longer than its meshing_seconds of 0.3"):
        pliant.mesh_body(solid(*BOX, **SLOW, meshing_seconds=0.3), node_budget=10**7)
    threading.Timer(0.3, (cancel := threading.Event()).set).start()
    with pytest.raises(pliant.PliantError, match="cancelled"):
        pliant.mesh_body(solid(*BOX, **SLOW), node_budget=10**7, cancel=cancel)


def test_a_crash_of_the_mesher_is_a_refusal(monkeypatch, tmp_path):
    (tmp_path / "tetgen.py").write_text("import os\nos._exit(9)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(InputError, match=r'it crashed.*meshing = "cage"'):
        pliant.mesh_body(solid(*BOX))


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signal")
def test_a_host_that_dies_of_a_broken_pipe_as_blender_does_survives(tmp_path):
    program = (
        "import signal, sys, threading, pliant.compute.processes as p\n"
        "signal.signal(signal.SIGPIPE, signal.SIG_DFL)\n"
        "assert p.run_guarded('this', sys.argv[1], 60, threading.Event())"
    )
    assert start_python(["-c", program, str(tmp_path)]).wait() == 0


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for the process under /proc")
def test_the_mesher_ends_and_leaves_nothing_when_its_parent_is_killed(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    (tmp_path / "stuck.py").write_text(
        "import os\nopen('pid', 'w').write(str(os.getpid()))\nos.rename('pid', '../pid')\n"
        "sum(range(10**10))  # It holds the GIL."
    )
    program = (
        "import sys, threading, pliant.compute.processes as p\n"
        "p.run_guarded('stuck', sys.argv[1], 60, threading.Event())"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    with start_python(["-c", program, str(scratch)], env=environment) as parent:
        until((tmp_path / "pid").exists)
        parent.kill()
    until(lambda: not scratch.exists())
    assert not Path("/proc", (tmp_path / "pid").read_text()).exists()


def test_a_split_face_is_held_by_its_corners_and_the_bar_stretches_as_it_should():
    vertices, triangles = shapes.box((0.2, 0.2, 1))
    top = np.flatnonzero(vertices[:, 2] > 0)
    settings = {"young": 1e6, "poisson": 0, "resolution": 0.08, "keep_surface": False}
    simulation = final(solid(vertices, triangles, pins=top, **settings), quasistatic=True)
    start = simulation.nodes("b").copy()
    assert np.array_equal(simulation.model.pins, start[:, 2] > 0.5 - 1e-9)
    simulation.step()
    sag = (vertices - simulation.positions("b"))[vertices[:, 2] < 0, 2]
    assert sag == pytest.approx([1000 * G / 2e6] * 4, rel=0.03)


def test_a_split_surface_meets_what_the_corners_miss():
    slab = solid(*shapes.box((1, 1, 0.2)), keep_surface=False, young=1e5, location=(0, 0, 0.31))
    ball = Body(name="ball", kind="collider", mesh=Mesh(*shapes.ball(0.2, 4)))
    simulation = final(slab, ball)
    for _ in range(5):
        simulation.step()
    assert np.linalg.norm(simulation.nodes("b"), axis=1).min() > 0.18
    assert simulation.positions("b")[:, 2].min() < 0.19  # Its corners droop around the ball.


@pytest.mark.parametrize("keep_surface", [True, False])
def test_new_nodes_follow_a_rig_and_its_glued_layer(keep_surface):
    keys = pliant.Keys([(1, (0, 0, 0)), (3, (0.2, 0, 0))])
    flesh = solid(*BOX, keep_surface=keep_surface, attach_stiffness=1, location=keys)
    skin = solid(0.5 * BOX[0] + (0, 0, 0.6), BOX[1], keep_surface=keep_surface, glue_to="b")
    simulation = final(flesh, dataclasses.replace(skin, name="skin"), gravity=(0, 0, 0))
    start = {name: simulation.nodes(name).copy() for name in ("b", "skin")}
    for _ in range(4):
        simulation.step()
    for name, nodes in start.items():
        assert len(nodes) > len(BOX[0])
        assert simulation.nodes(name) == pytest.approx(nodes + np.array([0.2, 0, 0]), abs=5e-3)
