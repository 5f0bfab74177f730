"""The manual's examples run, and its reference is current."""

import re
import runpy
import shutil
import sys

import pytest

import pliant
from pliant.cli.app import app
from pliant.scene.settings import settings_of
from tests.scenes import ROOT, run

DOCS = ROOT / "docs"


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    assert found
    return found


@pytest.fixture
def beside_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def test_the_settings_page_is_current():
    maker = runpy.run_path(DOCS / "make_settings.py")
    assert maker["PAGE"].read_text("utf-8") == maker["page"](), "run python docs/make_settings.py"


def test_the_python_examples_hold(beside_examples):
    for page in ("python.md", "read-outs.md"):
        exec("\n".join(blocks(page, "python")), {})
    assert pliant.open_bake("out").bodies == ["bar"]


def test_the_mesh_examples_hold(beside_examples):
    exec("\n".join(blocks("meshes.md", "python")), {})
    assert len(pliant.load_mesh("cube.msh").tets)


def test_the_garment_example_holds():
    exec(blocks("garments.md", "python")[0], {})


@pytest.mark.filterwarnings("ignore:The truth value of an empty array")
def test_the_example_of_a_view_saves_its_page(beside_examples, tmp_path):
    pytest.importorskip("k3d")
    exec(blocks("exports.md", "python")[0], {})
    assert (tmp_path / "drop.html").is_file()


def test_the_sweep_example_holds(beside_examples):
    exec(blocks("sweeps.md", "python")[0], {})


@pytest.mark.parametrize("page", ["coming-from.md", "solvers.md"])
def test_the_settings_that_a_table_names_exist(page):
    named = set(re.findall(r"`([a-z_]{3,})`", (DOCS / page).read_text("utf-8")))
    known = set().union(*map(settings_of, (pliant.Body, pliant.Scene, pliant.ContactPair)))
    in_blender = "".join(path.read_text("utf-8") for path in (ROOT / "extension").rglob("*.py"))
    others = {name for name in named - known if not re.search(rf'\b{name}=|"{name}"', in_blender)}
    assert len(named) > 10 and others <= {"marrow_torn"}


def test_the_readme_example_prints_the_cube(beside_examples, capsys):
    exec(blocks("../README.md", "python")[0], {})
    assert len(capsys.readouterr().out.splitlines()) == 8


def test_the_scene_file_example_runs(beside_examples, tmp_path):
    path = tmp_path / "examples" / "manual.toml"
    path.write_text(blocks("scene-files.md", "toml")[0])
    simulation = pliant.Simulation(pliant.load_scene(path))
    assert run(simulation, 47, "hanging")[4:, 2] == pytest.approx(1.5)
    assert simulation.positions("jelly")[:, 2].max() < 1


def test_the_example_of_moving_things_runs(beside_examples, tmp_path):
    path = tmp_path / "examples" / "moving.toml"
    path.write_text(blocks("scene-files.md", "toml")[1])
    simulation = pliant.Simulation(pliant.load_scene(path))
    top = simulation.positions("wrung")[4:]
    turned = run(simulation, 47, "wrung")[4:]
    assert turned == pytest.approx(top[:, [1, 0, 2]] * (-1, 1, 1), abs=1e-4)


def test_the_example_of_fields_runs(beside_examples, tmp_path):
    path = tmp_path / "examples" / "blown.toml"
    path.write_text(blocks("fields.md", "toml")[0])
    simulation = pliant.Simulation(pliant.load_scene(path))
    before, after = run(simulation, 46, "foam"), run(simulation, 1, "foam")
    assert 24 * (after - before).mean(axis=0) == pytest.approx((3, 0, -0.49), abs=0.03)


def test_the_example_of_a_character_runs(beside_examples, tmp_path):
    path = tmp_path / "examples" / "arm.toml"
    path.write_text(blocks("characters.md", "toml")[0])
    simulation = pliant.Simulation(pliant.load_scene(path))
    muscle, fat = run(simulation, 47, "muscle"), simulation.positions("fat")
    assert muscle[:, 1].min() > 0.3 and fat[:, 1].min() > 0.3
    assert fat[:, 0].max() == pytest.approx(muscle[:, 0].max(), abs=0.01)
    assert muscle[:, 0].max() < 0.15


def test_the_example_of_a_robot_loads(beside_examples, tmp_path):
    path = tmp_path / "examples" / "robot.toml"
    path.write_text(next(block for block in blocks("robots.md", "toml") if "[[robot]]" in block))
    root = pliant.load_scene(path).bodies[0]
    assert root.name.startswith("hand/") and root.location.at(24) == (0, 0, 0.3)


def test_the_example_script_bakes(beside_examples, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["shapes.py", "baked"])
    runpy.run_path("examples/shapes.py", run_name="__main__")
    assert pliant.open_bake("baked").bodies == ["ball", "ring", "bar"]


def test_every_command_is_listed():
    listed = re.findall(r"\| `pliant (\w+)", (DOCS / "command-line.md").read_text("utf-8"))
    assert set(listed) == {command.callback.__name__ for command in app.registered_commands}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_example_of_clay_keeps_its_dent(beside_examples, tmp_path):
    path = tmp_path / "examples" / "clay.toml"
    path.write_text(blocks("plasticity.md", "toml")[0])
    simulation = pliant.Simulation(pliant.load_scene(path), warn=False)
    assert run(simulation, 23, "lump")[:, 2].max() < 0.08


def test_the_map_names_only_modules_that_exist():
    tables = re.findall(r"^\|.*", (DOCS / "architecture.md").read_text("utf-8"), re.MULTILINE)
    named = set(re.findall(r"`([a-z_]+(?:/[a-z_]*)*)`", " ".join(tables)))
    paths = [path for folder in ("src", "extension") for path in (ROOT / folder).rglob("*.py")]
    known = " ".join(f"/{path.relative_to(ROOT).with_suffix('').as_posix()}/" for path in paths)
    missing = {name for name in named if f"/{name.rstrip('/')}/" not in known}
    assert len(named) > 50 and missing <= {"test", "check", "windows", "release"}
