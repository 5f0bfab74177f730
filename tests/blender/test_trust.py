"""What makes a bake stale and what does not, and what Free may delete."""

import dataclasses
import json
import re
import shutil

import pytest
from numpy.testing import assert_array_equal


@pytest.fixture(scope="module")
def baked_file(tmp_path_factory, new_studio):
    studio = new_studio()
    studio.every_kind(last=5)
    studio.key(studio["Jelly"].pliant, "damping", {1: 1, 5: 3})
    studio["Ball"].parent = studio.empty("Carrier")
    studio.save(path := tmp_path_factory.mktemp("baked") / "shot.blend")
    studio.bake()
    return studio.save(path)


@pytest.fixture
def shot(baked_file, studio, tmp_path):
    studio.open(shutil.copytree(baked_file.parent, tmp_path / "copy") / baked_file.name)
    assert not studio.stale
    return studio


def _is_valid(studio):
    return not studio.stale and studio.bpy.ops.pliant.validate() == {"FINISHED"}


def _refusal(studio):
    with pytest.raises(RuntimeError) as error:
        studio.bpy.ops.pliant.validate()
    assert studio.stale
    return str(error.value)


def _helper(studio, role="Nodes"):
    return studio["Jelly"].modifiers[0].node_group.nodes[role].inputs[0].default_value


def _key(studio, name):
    return studio.adapter("compat").keyed_curves(studio[name])[0].keyframe_points[1].co


# What holds the value, its name and new value; what the panel says at once; what Validate says.
_EDITS = {
    "mesh": (lambda s: s["Sheet"].data.vertices[5].co, "z", 1e-3, "Sheet.*mesh", "Sheet.*mesh"),
    "collider mesh": (
        lambda s: s["Ramp"].data.vertices[0].co,
        "z",
        0.1,
        "Ramp.*mesh",
        "Ramp.*mesh",
    ),
    "setting": (lambda s: s["Jelly"].pliant, "young", 6e4, "Jelly.*young", "Jelly.*young"),
    "kind": (lambda s: s["Brick"].pliant, "kind", "COLLIDER", "Brick.*kind", "Brick.*kind"),
    "no kind": (
        lambda s: s["Brick"].pliant,
        "kind",
        "NONE",
        "Brick.*no longer",
        "Brick.*no longer",
    ),
    "pins": (lambda s: s["Rope"].pliant, "pin_group", "", "Rope.*pin_group", "Rope.*pin_weights"),
    "place": (lambda s: s["Brick"].location, "x", -1.01, "Brick.*place", "Brick.*location"),
    "frame rate": (lambda s: s.scene.render, "fps", 25, "frame rate", "fps is 25"),
    "gravity": (lambda s: s.scene, "use_gravity", False, "gravity", "gravity"),
    "solver": (lambda s: s.scene.pliant, "solver", "LIVE", "solver", "solver"),
    "units": (lambda s: s.scene.unit_settings, "scale_length", 2, "Unit Scale", "Jelly|Ball"),
    "keyed setting": (lambda s: _key(s, "Jelly"), "y", 9, "Jelly.*damping", "Jelly.*damping"),
    "collider key": (lambda s: _key(s, "Ball"), "y", 1.4, "Ball.*animation", "Ball.*location"),
    "parent": (lambda s: s["Carrier"].location, "z", 0.1, "Ball.*place", "Ball.*location"),
    "turned off": (
        lambda s: s["Rope"].modifiers[0],
        "show_render",
        False,
        "Rope.*turned off",
        "Rope.*turned off",
    ),
    "time offset": (
        lambda s: _helper(s).modifiers[0],
        "frame_start",
        2,
        "Jelly.*frame_start",
        "Jelly.*frame_start of its Mesh Cache",
    ),
    "influence": (
        lambda s: _helper(s).modifiers[0],
        "factor",
        0.5,
        "Jelly.*factor",
        "Jelly.*factor",
    ),
    "path": (
        lambda s: _helper(s).modifiers[0],
        "filepath",
        "//x.pc2",
        "Jelly.*missing",
        "Jelly.*missing",
    ),
    "helper": (lambda s: _helper(s).location, "x", 1, "", "Jelly.*helper has been moved"),
    "binding": (
        lambda s: _helper(s, "Binding").data.attributes["weight_1"].data[0],
        "value",
        7,
        "",
        "Jelly.*binding",
    ),
    "node": (
        lambda s: s["Jelly"].modifiers[0].node_group.nodes["Set Position.001"],
        "mute",
        True,
        "",
        "Jelly.*node tree",
    ),
    "switch": (
        lambda s: s["Jelly"].modifiers[0].node_group.nodes["Playing"].outputs[0],
        "default_value",
        0,
        "",
        "Jelly.*node tree",
    ),
}


@pytest.mark.parametrize("edit", _EDITS)
def test_an_edit_is_named_and_reverting_it_revives_the_bake(shot, edit):
    find, name, value, at_once, in_full = _EDITS[edit]
    before = getattr(find(shot), name)
    setattr(find(shot), name, value)
    assert re.search(at_once, shot.stale)
    assert re.search(in_full, _refusal(shot))
    setattr(find(shot), name, before)
    assert not (at_once and shot.stale)
    assert shot.bpy.ops.pliant.validate() == {"FINISHED"} and not shot.stale


@pytest.mark.parametrize("edit", ["mesh", "setting", "place", "collider key"])
def test_an_edit_that_only_a_change_of_frame_evaluates_is_named(shot, edit):
    find, name, value, at_once, _ = _EDITS[edit]
    setattr(find(shot), name, value)
    shot.scene.frame_set(3)
    assert re.search(at_once, shot.stale)


def test_playing_reads_no_object_again(shot, monkeypatch):
    monkeypatch.setattr(shot.adapter("staleness.digests"), "of_object", None)
    for frame in range(1, 6):
        shot.scene.frame_set(frame)
        assert not shot.stale


def test_a_modifier_out_of_place_or_gone_is_named_and_attaching_mends_it(shot):
    stack = shot["Sheet"].modifiers
    stack.new("Smooth", "SUBSURF")
    assert _is_valid(shot)
    stack.move(1, 0)
    assert 'body "Sheet": its mesh has changed' in _refusal(shot)
    stack.remove(stack["Pliant"])
    assert 'body "Sheet": its Pliant modifier is missing' in _refusal(shot)
    shot.bpy.ops.pliant.attach(directory=str(shot.attached.folder))
    assert _is_valid(shot)


def test_a_flipped_byte_or_a_cut_in_any_file_is_named(shot):
    files = shot.adapter("bake.validate").bake_files(shot.scene)
    assert shot.attached.nodes_file("Rope") in files
    for path in files:
        whole = path.read_bytes()
        at = whole.index(b"origin") if path.suffix == ".json" else len(whole) - 1
        for damaged in (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], whole[:-3]):
            path.write_bytes(damaged)
            assert path.name in _refusal(shot)
        path.write_bytes(whole)
    assert shot.bpy.ops.pliant.validate() == {"FINISHED"}


def test_a_newer_format_is_told_as_such(shot):
    path = shot.attached.folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 99}))
    assert re.search("version 99.*Update Pliant", _refusal(shot))
    shot.scene.pliant.bake.format_version = 99
    assert "newer Pliant" in _refusal(shot) and "newer Pliant" in shot.stale


def test_frames_outside_the_bake_are_refused(shot):
    require_valid = shot.adapter("bake.validate").require_valid
    require_valid(shot.scene, range(1, 6))
    for frames in (range(3), range(4, 7)):
        with pytest.raises(shot.pliant.InputError, match=r"Frame [06] is outside the bake"):
            require_valid(shot.scene, frames)


def test_renames_cameras_lights_and_hidden_settings_do_no_harm(shot, tmp_path):
    bake, bpy = shot.attached, shot.bpy
    for place, obj in enumerate(sorted(shot.scene.objects, key=lambda obj: obj.name)):
        obj.name = f'{9 - place} "{obj.name}" ../%s'
    jelly = next(obj for obj in shot.scene.objects if "Jelly" in obj.name)
    jelly.modifiers[0].name, jelly.pliant.thickness, shot.scene.name = "Wobble", 0.5, "Take 2"
    shot.scene.pliant.linear_tolerance = 1e-9
    shot.key(jelly, "color", {1: (1, 0, 0, 1), 4: (0, 1, 0, 1)})
    for add in (bpy.ops.object.camera_add, bpy.ops.object.light_add):
        add()
        shot.key(bpy.context.object, "location", {1: (0, 0, 0), 4: (1, 2, 3)})
    for frame in (2, 4):
        shot.assert_plays(bake, "Jelly", frame, jelly)
        assert _is_valid(shot)
    shot.open(shot.save(tmp_path / "renamed.blend"))
    assert _is_valid(shot)


def test_undo_and_redo_do_no_harm_and_undo_revives(shot):
    ed, first = shot.bpy.ops.ed, shot.attached
    ed.undo_push()
    shot["Jelly"].pliant.young = 1e4
    assert shot.stale
    ed.undo_push()
    second = shot.bake()
    ed.undo_push()
    ed.undo()
    assert shot.stale and shot.attached.folder == first.folder
    ed.undo()
    shot.assert_plays(first, "Jelly", 5)
    assert _is_valid(shot)
    ed.redo()
    ed.redo()
    shot.assert_plays(second, "Jelly", 5)
    assert _is_valid(shot)


def test_a_duplicate_never_takes_its_originals_bake(shot):
    bake, jelly = shot.attached, shot["Jelly"]
    shot.select(jelly)
    shot.bpy.ops.object.duplicate()
    copy = shot.bpy.context.object
    copy.name, copy.location.y, jelly.name = "Jelly 2", -2, "Old"
    copy.name = "Jelly"
    assert shot.stale == 'body "Jelly": it is not in the bake.' and shot.stale in _refusal(shot)
    shot.assert_plays(bake, "Jelly", 5, jelly)
    assert not shot.adapter("playback.helper_objects").Rig.of(copy).is_baked
    again = shot.bake()
    assert again.bodies[-1] == "Jelly" and copy.pliant.body_id != jelly.pliant.body_id
    shot.assert_plays(again, "Jelly", 5, copy)


def test_nor_does_one_made_without_the_extension(shot, tmp_path):
    handlers, bake = shot.adapter("handlers"), shot.attached
    handlers.detach()
    try:
        shot.scene.collection.objects.link(copy := shot["Jelly"].copy())
        copy.name = "A copy"  # It is loaded before its original.
        path = shot.save(tmp_path / "copy" / "shot.blend")
    finally:
        handlers.attach()
    shot.open(path)
    shot.assert_plays(bake, "Jelly", 5)
    assert not shot.adapter("playback.helper_objects").Rig.of(shot["A copy"]).is_baked
    shot.bpy.data.objects.remove(shot["A copy"])
    assert _is_valid(shot)


def test_a_copied_scene_has_no_bake_and_the_original_keeps_its_own(shot):
    first = shot.scene
    shot.bpy.ops.scene.new(type="FULL_COPY")
    shot.scene.frame_set(1)
    with pytest.raises(RuntimeError, match="no bake"):
        shot.bpy.ops.pliant.validate()
    shot.bpy.context.window.scene = first
    assert _is_valid(shot)


def test_a_deleted_body_is_named(shot):
    shot.select(shot["Brick"])
    shot.bpy.ops.object.delete()
    assert "Brick" in shot.stale and "Brick" in _refusal(shot)
    assert "Brick" not in shot.bake().bodies


def test_a_first_target_is_named_at_once(shot):
    wrap = shot["Ramp"].modifiers.new("Wrap", "SHRINKWRAP")
    target = shot.add(name="Target", location=(9, 0, 0), resolution=0)
    shot.bake()
    wrap.target = target
    assert '"Ramp": its curve or target has changed' in shot.stale


def test_only_noise_in_the_last_digits_is_forgiven(shot):
    noise, bake, scene = shot.adapter("staleness.tolerance"), shot.attached, shot.described

    def nudged(factor):
        ball, *others = scene.bodies
        keys = shot.pliant.Keys((at, [factor * x for x in xyz]) for at, xyz in ball.location.keys)
        bodies = [dataclasses.replace(ball, location=keys), *others]
        return dataclasses.replace(scene, bodies=bodies)

    assert bake.differences(nudged(1 + 1e-6))
    assert not bake.differences(noise.without_noise(nudged(1 + 1e-6), bake))
    assert bake.differences(noise.without_noise(nudged(1 + 1e-4), bake))


def test_superseded_bakes_are_listed_and_deleted_only_when_asked(shot):
    shelf, first = shot.adapter("bake.unused_bakes"), shot.attached
    second = shot.bake()
    assert [*shelf.unused()] == [first.folder] and first.folder.is_dir()
    mine = first.folder.with_name("bake-notes")
    mine.mkdir()
    (mine / "notes.txt").write_text("mine")
    shot.bpy.ops.pliant.free_unused()
    assert sorted(mine.parent.iterdir()) == [second.folder, mine] and _is_valid(shot)


def test_free_deletes_only_what_pliant_made(shot, tmp_path):
    folder, precious = shot.attached.folder, tmp_path / "precious"
    precious.mkdir()
    for path in (precious / "work.txt", precious / "manifest.json", folder / "notes.txt"):
        path.write_text("{}")
    shot["Jelly"].name = "../../../precious"
    shot.scene.pliant.bake.folder = str(precious)
    caches = map(shot.adapter("playback.mesh_cache").mesh_cache, shot.scene.objects)
    paths = {modifier: modifier.filepath for modifier in caches if modifier}
    for modifier in paths:
        modifier.filepath = str(precious / "work.txt")
    with pytest.raises(RuntimeError, match="nothing was deleted"):
        shot.bpy.ops.pliant.free()
    for modifier, path in paths.items():
        modifier.filepath = path
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["files"][str(precious / "work.txt")] = manifest["files"]["notes.txt"] = {}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    shot.bpy.ops.pliant.free()
    assert [*folder.iterdir()] == [folder / "notes.txt"] and len([*precious.iterdir()]) == 2
    shot.scene.frame_set(1)
    assert_array_equal(shot.shown(shot["Brick"]), shot.modelled(shot["Brick"]))
