"""Nothing is lost to another program that has one of a bake's files open."""

import errno
import os
from functools import partial
from pathlib import Path

import pytest

import pliant
from pliant import InputError, bake, export_bake
from pliant.bakes import recording
from pliant.bakes.freeing import free
from pliant.bakes.resuming import finished_frames
from tests.baking import interrupt, outcome
from tests.disks import Scanner
from tests.scenes import contents, drop


@pytest.fixture
def whole(tmp_path):
    return outcome(bake(drop(), tmp_path / "whole").folder)


@pytest.fixture
def scanner(monkeypatch, tmp_path):
    monkeypatch.setattr(recording, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(recording, "CHECKPOINT_SHARE", 1e9)
    return Scanner(monkeypatch, tmp_path / "out")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("pliant.formats.retrying.SECONDS", 0.05)
    monkeypatch.setattr("pliant.formats.retrying.TIDYING_SECONDS", 0.05)


@pytest.mark.parametrize("links", [True, False], ids=["links", "no links"])
def test_a_scanner_on_every_file_changes_nothing(whole, scanner, monkeypatch, links):
    def unsupported(*_):
        raise OSError(errno.ENOTSUP, "No links here")

    monkeypatch.setattr(os, "link", os.link if links else unsupported)
    folder = bake(drop(young=1e5), scanner.folder).folder
    interrupt(drop(), folder, 4)
    bake(drop(), folder, resume=True)
    assert outcome(folder) == whole
    assert free(folder) and not folder.exists()
    assert {"checkpoint.npz", "manifest.json", "plan.json"} < set(scanner.refused)


def test_a_scanner_fails_no_export_or_saved_scene(scanner, tmp_path):
    for frames in (4, 2):
        scene = drop({"frame_end": frames})
        baked = bake(scene, tmp_path / "bake")
        files = [
            path for kind in ("obj", "mdd") for path in export_bake(baked, scanner.folder, kind)
        ]
        pliant.save_scene(scene, scanner.folder / "scene.toml")
    assert {*scanner.folder.glob("*.*")} == {*files, scanner.folder / "scene.toml"}
    baked.validate(pliant.load_scene(scanner.folder / "scene.toml"))


def test_a_checkpoint_that_is_never_let_go_stands_and_the_bake_goes_on(whole, scanner, impatient):
    def hold_then_stop(frame):
        if frame == 3:
            scanner.keeps = lambda path: path.name == "checkpoint.npz"
        if frame == 7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bake(drop(), scanner.folder, progress=hold_then_stop)
    scanner.keeps = lambda _: False
    kept = finished_frames(scanner.folder)
    assert (kept.frames[-1], kept.checkpoint().frame) == (7, 3)
    bake(drop(), scanner.folder, resume=True)
    assert outcome(scanner.folder) == whole


def test_a_resume_that_can_write_no_checkpoint_keeps_the_last(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    interrupt(drop(), tmp_path, 3)
    monkeypatch.setattr(recording, "write_checkpoint", fail)
    interrupt(drop(), tmp_path, 7, resume=True)
    kept = finished_frames(tmp_path)
    assert (kept.frames[-1], kept.checkpoint().frame) == (7, 3)
    assert bake(drop(), tmp_path, resume=True).is_complete


@pytest.mark.parametrize("name", ["journal.jsonl", "0.pc2"])
def test_frames_wait_while_their_file_cannot_be_opened(whole, tmp_path, monkeypatch, name):
    seen, real = [], Path.open

    def guarded(path, mode="r", *arguments, **options):
        if path.name == name and mode != "rb" and 3 <= len(seen) < 12:
            raise PermissionError(errno.EACCES, "It is in use", str(path))
        return real(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", guarded)
    assert outcome(bake(drop(), tmp_path / "out", progress=seen.append).folder) == whole


def test_a_manifest_that_is_never_let_go_costs_neither_bake(whole, scanner, impatient):
    folder, seen = bake(drop(young=1e5), scanner.folder).folder, []
    last_good = contents(folder)
    scanner.keeps = lambda path: path == folder / "manifest.json"
    with pytest.raises(InputError, match="Close what is using it"):
        bake(drop(), folder)
    assert last_good.items() <= contents(folder).items()
    scanner.keeps = lambda _: False
    bake(drop(), folder, resume=True, progress=seen.append)
    assert (seen, outcome(folder)) == ([], whole)


@pytest.mark.skipif(os.name != "nt", reason="only on Windows does an open file hinder a change")
@pytest.mark.parametrize("change", [lambda folder: bake(drop(young=1e5), folder), free])
def test_a_bake_that_is_being_played_is_replaced_or_freed(tmp_path, monkeypatch, change):
    played = bake(drop(), tmp_path / "out")
    played.positions("jelly", 3), played.stretch("jelly", 3), played.checkpoint(), played.steps()
    nodes = played.nodes_file("jelly")
    with nodes.open("rb") as first, (played.folder / "manifest.json").open("rb") as second:

        def letting_go(real, *arguments):
            try:
                return real(*arguments)
            except PermissionError:
                first.close(), second.close()
                raise

        for name in ("replace", "unlink"):
            monkeypatch.setattr(os, name, partial(letting_go, getattr(os, name)))
        change(played.folder)
        assert first.closed
    assert not nodes.exists()
