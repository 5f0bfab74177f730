import json
import shutil
import sys

import pytest

import pliant
from pliant import InputError
from pliant.bakes.freeing import free
from tests.baking import cut, interrupt
from tests.scenes import contents, drop

links = pytest.mark.skipif(sys.platform == "win32", reason="making a link needs a privilege")


@pytest.fixture
def folder(tmp_path):
    """A whole bake, an unfinished one and a job's scene, beside a bake that must survive."""
    pliant.bake(drop(), tmp_path / "other")
    pliant.bake(drop(name="../other"), folder := tmp_path / "out")
    interrupt(drop(young=1e5), folder, 3)
    pliant.save_scene(drop(), folder / ".pliant-job" / "scene.toml")
    return folder


def size(folder):
    return sum(len(data or b"") for data in contents(folder).values())


@pytest.mark.parametrize("damage", [lambda _: None, cut, lambda path: path.unlink()])
def test_all_of_a_bake_goes_even_if_its_manifest_is_damaged(folder, damage):
    damage(folder / "manifest.json")
    expected = size(folder)
    assert (free(folder), folder.exists(), free(folder)) == (expected, False, 0)


def test_other_files_stay(folder):
    names = ["notes.txt", "nodes.pc2", "mine-0123456789abcdef.npy", "unfinished/edit.mov"]
    names += [".pliant-job/mine.toml", "nodes-0123456789abcdef.pc2/a", "sub/manifest.json"]
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("mine")
    free(folder)
    assert {path.as_posix() for path, data in contents(folder).items() if data} == set(names)


def test_a_manifest_cannot_name_what_is_deleted(folder, tmp_path):
    (folder / "notes.txt").write_text("mine")
    before, manifest = contents(tmp_path / "other"), pliant.open_bake(folder).manifest
    victim = pliant.open_bake(tmp_path / "other").nodes_file("jelly")
    for name in ("notes.txt", str(victim), f"../other/{victim.name}", ".."):
        manifest["files"][name] = {"bytes": 4, "sha256": ""}
        manifest["bodies"][0]["files"][name] = name
    (folder / "manifest.json").write_text(json.dumps(manifest))
    free(folder)
    assert contents(tmp_path / "other") == before
    assert [path.name for path in folder.iterdir()] == ["notes.txt"]


@links
@pytest.mark.parametrize(
    "name", ["unfinished", ".pliant-partial", ".pliant-job", ".pliant-job/scene-data", "nodes"]
)
def test_no_link_is_followed(folder, tmp_path, name):
    other = pliant.open_bake(tmp_path / "other")
    pliant.save_scene(drop(), other.folder / "scene.toml")
    shutil.copytree(other.folder / "scene-data", other.folder, dirs_exist_ok=True)
    before = contents(other.folder)
    if name == "nodes":
        (folder / "nodes-0123456789abcdef.pc2").symlink_to(other.nodes_file("jelly"))
    else:
        shutil.rmtree(folder / name, ignore_errors=True)
        (folder / name).symlink_to(other.folder)
    assert free(folder)
    assert contents(other.folder) == before


@links
def test_a_link_to_a_bake_is_refused_but_can_be_baked_into(folder, tmp_path):
    (link := tmp_path / "link").symlink_to(folder)
    with pytest.raises(InputError, match="this is a link"):
        free(link)
    baked = pliant.bake(drop(resolution=0.5), link)
    assert {path.name for path in folder.glob("[!.]*")} == {
        "manifest.json",
        *baked.manifest["files"],
    }


@links
def test_a_bake_writes_through_no_link(folder, tmp_path):
    (mine := tmp_path / "mine.txt").write_text("mine")
    (folder / ".pliant-partial").mkdir()
    for name in ("journal.jsonl", "0.pc2", "scratch"):
        (folder / ".pliant-partial" / name).symlink_to(mine)
    pliant.bake(drop(), folder).validate()
    assert mine.read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("out", "a file", "not a folder that Pliant"),
        ("out/notes.txt", "mine", "not a folder that Pliant"),
        ("out/nodes-0123456789abcdef.pc2", "mine", "not a folder that Pliant"),
        ("out/manifest.json", '{"name": "a web app"}', "not a folder that Pliant"),
        ("out/manifest.json", "{ cut off", "not a folder that Pliant"),
        ("out/manifest.json", '{"format": "pliant-bake", "version": 2}', "Update Pliant"),
    ],
)
def test_a_folder_that_is_not_ours_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(text)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=cause):
        free(tmp_path / "out")
    assert contents(tmp_path) == before


def test_a_folder_of_bakes_is_not_itself_a_bake(folder, tmp_path):
    with pytest.raises(InputError, match="nothing was deleted"):
        free(tmp_path)
