"""What the first release stored opens whole. Nothing here needs a solver to repeat its bits."""

import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pliant
from pliant import InputError, open_bake
from pliant.bakes import resuming
from pliant.bakes.freeing import free
from pliant.bakes.interchange.tracks import Track
from pliant.bakes.resuming import finished_frames
from tests.baking import flip
from tests.release.archives import HERE, unpack
from tests.scenes import contents

pytestmark = pytest.mark.filterwarnings("ignore::pliant.PliantWarning")
both_solvers = pytest.mark.parametrize("solver", ["live", "final"])


@pytest.fixture(autouse=True)
def recorded(tmp_path):
    return unpack("library", tmp_path)


@pytest.fixture
def scene(tmp_path, solver):
    return replace(pliant.load_scene(tmp_path / "saved" / "scene.toml"), solver=solver)


def assert_plays(bake, recorded):
    assert bake.bodies == list(recorded["last"])
    for name, ends in recorded["last"].items():
        assert_allclose(bake.positions(name, bake.frames[-1])[[0, -1]], ends, rtol=0, atol=1e-6)
    assert bake.report().lines() == recorded["report"]


@both_solvers
def test_a_bake_plays_reports_and_matches_its_saved_scene(tmp_path, recorded, scene, solver):
    bake = open_bake(tmp_path / solver)
    bake.validate(scene)
    assert (bake.frames, bake.fps, bake.is_complete) == (range(3, 9), 30, True)
    assert {body.kind for body in scene.bodies} == set(pliant.Kind)
    assert_plays(bake, recorded[solver])
    torn = [frame or np.inf for frame in recorded[solver]["torn"]]
    assert_array_equal(bake.torn_frames("bar"), torn)
    assert bake.torn("bar", 8).any() and not bake.torn("fat", 8).any()
    assert bake.stretch("bar", 8).min() > 1.3 and len(bake.edges("rope")) == 4
    report, steps = bake.report(speed=1.4), bake.steps()
    assert report.newton_iterations == sum(step["newton_iterations"] for step in steps)
    assert ("rope" in {name for step in steps for name in step["bodies"]}) == (solver == "final")
    fall = np.linalg.norm(bake.positions("rope", 8) - bake.positions("rope", 7), axis=1)
    assert (8, f"rope: speed {30 * fall.max():.3g} m/s") in report.marks


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_the_typed_scene_is_the_one_baked(tmp_path, ending):
    typed = shutil.copytree(HERE / "typed", tmp_path / "typed")
    for path in set(typed.iterdir()) - set(typed.glob("*.npz")):
        path.write_bytes(ending.join([*path.read_bytes().splitlines(), b""]))
    scene, saved = (pliant.load_scene(tmp_path / at / "scene.toml") for at in ("typed", "saved"))
    # A robot's keys come from sines, whose last digit differs between machines.
    *others, upper, lower = scene.bodies
    stored = saved.bodies[-1]
    now, then = ([[at, *value] for at, value in each.rotation.keys] for each in (lower, stored))
    assert_allclose(now, then, atol=1e-9)
    lower = replace(lower, rotation=stored.rotation)
    open_bake(tmp_path / "live").validate(replace(scene, bodies=[*others, upper, lower]))


@both_solvers
def test_an_edit_or_damage_is_named(tmp_path, scene, solver):
    bake, bodies = open_bake(tmp_path / solver), list(scene.bodies)
    assert bake.differences(replace(scene, fps=24)) == ["fps is 24, but was baked as 30"]
    mesh = bodies[0].mesh
    bodies[0] = replace(bodies[0], mesh=pliant.Mesh(2 * mesh.vertices, mesh.triangles))
    assert bake.differences(replace(scene, bodies=bodies)) == [
        'body "jelly é": its mesh has changed'
    ]
    flip(bake.nodes_file("rope"))
    with pytest.raises(InputError, match=bake.nodes_file("rope").name):
        bake.validate()


@both_solvers
def test_a_bake_exports(tmp_path, recorded, solver):
    bake, out = open_bake(tmp_path / solver), tmp_path / "export"
    assert len(pliant.export_bake(bake, out, "obj")) == 6 * len(bake.bodies)
    (cache,) = pliant.export_bake(bake, out, "pc2", bodies=["rope"])
    from_cache = np.fromfile(cache, "<f4", offset=32).reshape(6, -1, 3)[-1]
    for vertices in (from_cache, pliant.load_mesh(out / "rope_0008.obj").vertices):
        assert_allclose(vertices[[0, -1]], recorded[solver]["last"]["rope"], atol=2e-6)


@both_solvers
@pytest.mark.parametrize(
    ("kind", "library"), [("usd", "pxr"), ("gltf", "pygltflib"), ("vtk", "vtkmodules")]
)
@pytest.mark.filterwarnings("ignore:.*it stores no stress")
def test_a_bake_exports_as_a_scene(tmp_path, recorded, solver, kind, library):
    pytest.importorskip(library)
    bake = open_bake(tmp_path / solver)
    assert pliant.export_bake(bake, tmp_path / "export", kind)[0].stem == solver
    for name, ends in recorded[solver]["last"].items():
        track = Track(bake, name)
        matrix = track.poses.matrices()[-1]
        shape = track.shape(bake.frames[-1 if track.deforms else 0])[[0, -1]]
        assert_allclose(shape @ matrix[:3, :3].T + matrix[:3, 3], ends, atol=1e-5)


@pytest.mark.parametrize(("name", "solver"), [("unfinished", "live"), ("killed", "final")])
def test_a_later_version_resumes_a_bake_that_stopped(tmp_path, monkeypatch, scene, name, solver):
    monkeypatch.setattr(resuming, "__version__", "99.0.0")
    kept, whole, seen = finished_frames(tmp_path / name), open_bake(tmp_path / solver), []
    kept.validate(scene)
    assert kept.frames == range(3, 7)
    resumed = pliant.bake(scene, tmp_path / name, resume=True, progress=seen.append)
    resumed.validate(scene)
    assert seen == [7, 8]
    for body in whole.bodies:
        assert_allclose(resumed.positions(body, 6), whole.positions(body, 6), rtol=0, atol=1e-6)
        # The fastest bodies move 10 cm in these two frames.
        assert_allclose(resumed.positions(body, 8), whole.positions(body, 8), rtol=0, atol=0.02)


@both_solvers
def test_a_whole_bake_is_kept_or_extended(tmp_path, scene, solver):
    before, seen = contents(folder := tmp_path / solver), []
    pliant.bake(scene, folder, resume=True, progress=seen.append)
    assert (seen, contents(folder)) == ([], before)
    longer = pliant.bake(replace(scene, frame_end=10), folder, resume=True, progress=seen.append)
    assert (seen, longer.frames) == ([9, 10], range(3, 11))


@pytest.mark.parametrize("name", ["live", "final", "unfinished", "killed"])
def test_all_of_a_bake_is_freed(tmp_path, name):
    assert free(tmp_path / name) and not (tmp_path / name).exists()


def test_a_sweep_is_reused_and_goes_on(tmp_path, recorded):
    pytest.importorskip("distributed")

    def rows():
        with (tmp_path / "sweep" / "sweep.csv").open(encoding="utf-8", newline="") as file:
            return [row | {"status": ""} for row in csv.DictReader(file)]

    before, vary = rows(), ["jelly.young=1e4,1e5,5e4"]
    sweep = pliant.sweep(HERE / "typed" / "small.toml", vary, tmp_path / "sweep", width=64)
    assert [trial.status for trial in sweep.trials] == ["reused", "reused", "baked"]
    assert not sweep.unused
    for trial, old, new in zip(sweep.trials, before, rows(), strict=False):
        assert_plays(trial.bake, recorded[f"sweep/{trial.folder.name}"])
        assert old.items() <= new.items()


@both_solvers
def test_a_default_of_its_day_matches_whether_it_is_set_or_not(tmp_path, scene, solver):
    bake = open_bake(tmp_path / solver)
    assert bake.differences(scene) == bake.differences(replace(scene, substep_budget=64)) == []
    assert bake.differences(replace(scene, substep_budget=65)) == [
        "substep_budget is 65, but was baked as 64"
    ]


@both_solvers
def test_cloth_baked_with_the_first_default_matches_and_keeps_its_material(tmp_path, scene, solver):
    def made_of(young):
        bodies = [each if each.young else replace(each, young=young) for each in scene.bodies]
        return replace(scene, bodies=bodies)

    assert any(each.young is None for each in scene.bodies)
    bake = open_bake(folder := tmp_path / solver)
    assert bake.differences(replace(made_of(5e4), contact_distance=0.001)) == []
    assert "young is 1e+07, but was baked as 50000" in bake.differences(made_of(1e7))[0]

    shutil.copytree(folder, control := tmp_path / "control")
    expected = pliant.bake(replace(made_of(5e4), frame_end=12), control, resume=True)
    for last in (10, 12):
        resumed = pliant.bake(replace(scene, frame_end=last), folder, resume=True)
    resumed.validate(scene)
    for name in resumed.bodies:
        assert_array_equal(resumed.positions(name, 12), expected.positions(name, 12))
