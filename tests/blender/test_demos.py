"""The demos as the ZIP carries them: each against its control, and the menu that opens them."""

import re

import numpy as np
import pytest

from tests.blender import figures
from tools import demos
from tools.environments import ROOT

NAMES = sorted(file.stem for file in (ROOT / "examples" / "blender").glob("[!_]*.py"))


def _blocks(bpy):
    return {(type(block).__name__, block.name) for block in bpy.data.user_map()}


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_demo_reopens_plays_and_beats_its_control(studio, name, tmp_path):
    demos.save(studio.bpy, name, tmp_path)
    scene, demo = studio.scene, demos.catalogue().DEMOS[name]
    assert scene.camera and "LIGHT" in {obj.type for obj in scene.objects}
    assert scene.frame_current == scene.frame_start < demo.POSTER <= scene.frame_end
    assert [text.as_string() for text in studio.bpy.data.texts] == [demo.__doc__]
    assert studio.adapter("playback.helper_objects").Rig.of(studio.bpy.context.object)
    trial = demos.try_out(scene, demo)
    assert not trial.complaints
    assert demo.CHECK.holds(trial.value, trial.control), trial
    assert not demo.CHECK.holds(trial.control, trial.control)


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=() if n == "ragdoll" else pytest.mark.slow) for n in NAMES]
)
def test_a_demo_runs_to_its_end_in_final_without_stalling(studio, name):
    studio.bpy.ops.pliant.open_demo(demo=name.upper())
    studio.scene.pliant.solver = "FINAL"
    simulation = studio.pliant.Simulation(studio.described, warn=False)
    assert simulation.scene.exact
    while simulation.frame < studio.scene.frame_end:
        simulation.step()
        assert len(simulation.solver.records) < 40


def test_the_manual_gives_every_demos_check(studio):
    page = (ROOT / "docs" / "demos.md").read_text("utf-8")
    rows = dict(re.findall(r"examples/blender/(\w+)\.py\)(.*)", page))
    assert sorted(rows) == sorted(demos.catalogue().DEMOS) == NAMES
    for name, demo in demos.catalogue().DEMOS.items():
        check = demo.CHECK
        assert f"{check.what} at least {check.at_least:g} {check.unit}" in rows[name]
        assert f"{check.control}: at most {check.control_at_most:g} " in rows[name]


def test_opening_a_demo_leaves_the_users_scene_alone_and_can_be_undone_and_redone(studio):
    bpy, own = studio.bpy, studio.scene.name
    studio.prepare(studio.add(name="Gum"))  # The demo wants this name too.
    studio.play(5)
    shown, before = studio.shown(studio["Gum"]), _blocks(bpy)
    bpy.ops.ed.undo_push()
    assert bpy.ops.pliant.open_demo(demo="STICKY_STRETCH") == {"FINISHED"}
    bpy.ops.ed.undo_push()
    assert studio.scene.name == "Sticky Stretch" and before < _blocks(bpy)
    assert bpy.data.scenes[own].objects.keys() == ["Gum"]
    assert "Control: turn off the press's Sticky" in figures.drawn(studio, None, "ui.demos")[1]
    studio.play(3)

    bpy.ops.ed.undo()
    assert studio.scene.name == own and _blocks(bpy) == before
    assert np.array_equal(studio.shown(studio["Gum"]), shown)
    assert not figures.drawn(studio, None, "ui.demos")[1]

    bpy.ops.ed.redo()
    bpy.context.window.scene = bpy.data.scenes["Sticky Stretch"]
    demo = demos.catalogue().DEMOS["sticky_stretch"]
    assert demo.measure() >= demo.CHECK.at_least


def test_all_the_demos_fit_in_one_file_whatever_the_users_keys_are_like(studio):
    bpy, edit = studio.bpy, studio.bpy.context.preferences.edit
    edit.keyframe_new_interpolation_type = "CONSTANT"
    try:
        for name in (*NAMES, "robot_grasp", "hooked_creature"):
            bpy.ops.pliant.open_demo(demo=name.upper())
            studio.play(2)
            assert studio.run.cached[-1] == 2 and not studio.said(bpy.context.object)
    finally:
        edit.keyframe_new_interpolation_type = "BEZIER"
    curves = (c for obj in bpy.data.objects for c in studio.adapter("compat").keyed_curves(obj))
    assert {key.interpolation for curve in curves for key in curve.keyframe_points} == {"BEZIER"}
    demo = demos.catalogue().DEMOS["hooked_creature"]
    assert demo.measure() >= demo.CHECK.at_least


def test_a_demo_that_fails_leaves_nothing_behind(studio, monkeypatch):
    bpy, own, before = studio.bpy, studio.scene, _blocks(studio.bpy)
    demo = demos.catalogue().DEMOS["robot_grasp"]
    build = demo.build

    def failing():
        build()
        raise studio.pliant.InputError("it went wrong.")

    monkeypatch.setattr(demo, "build", failing)
    with pytest.raises(RuntimeError, match="it went wrong"):
        bpy.ops.pliant.open_demo(demo="ROBOT_GRASP")
    assert studio.scene == own and _blocks(bpy) == before


def test_no_demo_opens_over_an_edit(studio):
    studio.add()
    studio.bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(RuntimeError, match="Switch to Object Mode"):
        studio.bpy.ops.pliant.open_demo()
