"""Validate and Render, and the render queue."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest


def add_camera(studio, name, location=(0, -12, 2), rotation=(np.pi / 2, 0, 0)):
    studio.bpy.ops.object.camera_add(location=location, rotation=rotation)
    studio.bpy.context.object.name = name
    return studio.bpy.context.object


def add_texture(studio, path):
    """An image file that the world uses."""
    image = studio.bpy.data.images.new("Sky", 4, 4)
    image.filepath_raw = str(path)
    image.save()
    studio.scene.world = studio.bpy.data.worlds.new("World")
    if studio.bpy.app.version < (5, 0):
        studio.scene.world.use_nodes = True
    studio.scene.world.node_tree.nodes.new("ShaderNodeTexEnvironment").image = image
    return image


@pytest.fixture(scope="module")
def shot_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("shot") / "shot"


@pytest.fixture
def blend(studio, shot_folder, tmp_path):
    """A saved file with a falling cube, baked once over frames 1 to 12."""
    if not shot_folder.exists():
        scene, render = studio.scene, studio.scene.render
        scene.frame_end, render.engine = 12, "BLENDER_WORKBENCH"
        render.resolution_x, render.resolution_y, render.resolution_percentage = 129, 97, 50
        render.film_transparent, scene.display.render_aa = True, "OFF"
        studio.body("SOLID")
        scene.camera = add_camera(studio, "Front")
        studio.save(shot_folder / "shot.blend")
        studio.bake()
        studio.save(shot_folder / "shot.blend")
    studio.open(path := shutil.copytree(shot_folder, tmp_path / "-a #{shot} é") / "shot.blend")
    yield path
    studio.adapter("render.queue").forget()


@pytest.fixture
def queueing(studio):
    return studio.adapter("render.queue")


def jobs(blend):
    return sorted(blend.parent.glob("shot_renders/*"))


def stamps(job):
    """A new one for each image that is rendered again."""
    return {
        p.relative_to(job / "images").as_posix(): p.stat().st_mtime_ns
        for p in job.glob("images/*/*")
    }


def pixels(studio, path):
    image = studio.bpy.data.images.load(str(path))
    found = np.array(image.pixels).reshape(image.size[1], image.size[0], 4)
    studio.bpy.data.images.remove(image)
    return found


def in_this_blender(studio, frame, path):
    studio.scene.frame_set(frame)
    studio.scene.render.filepath = str(path)
    assert studio.bpy.ops.pliant.render(write_still=True) == {"FINISHED"}
    return pixels(studio, path)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def test_a_valid_bake_renders_its_motion(studio, blend, tmp_path):
    scene = studio.scene
    scene.render.filepath, scene.frame_step = str(tmp_path / "out" / "f"), 11
    assert studio.bpy.ops.pliant.render(animation=True) == {"FINISHED"}
    first, last = (pixels(studio, path)[..., 3] for path in sorted(tmp_path.glob("out/*")))
    assert first.nonzero()[0].mean() > last.nonzero()[0].mean() + 4


@pytest.mark.parametrize("operator", ["render", "render_queue"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda s: setattr(s["Cube"].pliant, "young", 7), "young is 7"),
        (lambda s: flip(s.attached.nodes_file("Cube")), "is damaged"),
        (lambda s: setattr(s["Cube"].modifiers[0], "show_render", False), "turned off"),
        (lambda s: setattr(s.scene, "frame_end", 13), "Frame 13 is outside the bake"),
        (lambda s: s.bpy.ops.pliant.detach(), "no bake"),
        (lambda s: s.bpy.data.objects.remove(s["Front"]), "no active camera"),
    ],
    ids=["stale", "damaged", "off", "outside", "detached", "camera"],
)
def test_nothing_is_rendered_from_a_bake_that_cannot_be_trusted(
    studio, blend, tmp_path, operator, spoil, cause
):
    studio.scene.render.filepath = str(tmp_path / "out" / "f")
    spoil(studio)
    options = {"animation": True} if operator == "render" else {}
    with pytest.raises(RuntimeError, match=cause):
        getattr(studio.bpy.ops.pliant, operator)(**options)
    assert not (tmp_path / "out").exists() and not jobs(blend)


def test_a_still_outside_the_bake_is_refused(studio, blend):
    studio.scene.frame_set(40)
    with pytest.raises(RuntimeError, match="Frame 40 is outside the bake"):
        studio.bpy.ops.pliant.render()


def test_the_range_follows_the_timeline_until_it_is_edited(studio, blend):
    settings = studio.scene.pliant_render
    assert (settings.frame_start, settings.frame_end, settings.follows_timeline) == (1, 12, True)
    settings.frame_start, studio.scene.frame_end = 0, 9
    studio.open(studio.save(blend))
    settings = studio.scene.pliant_render
    assert (settings.frame_start, settings.frame_end, settings.follows_timeline) == (0, 9, False)
    settings.frame_start = 10
    with pytest.raises(RuntimeError, match="before its start"):
        studio.bpy.ops.pliant.render_queue()
    settings.follows_timeline = True
    assert settings.frame_start == 1 and not studio.stale


def test_the_queue_renders_the_unsaved_scene_and_changes_nothing(studio, blend, tmp_path):
    bpy, scene, saved = studio.bpy, studio.scene, blend.read_bytes()
    top = add_camera(studio, "../Top", (0, 0, 9), (0, 0, 0))
    add_camera(studio, "Unused")
    for _ in range(3):
        bpy.ops.pliant.render_camera_add()
    settings = scene.pliant_render
    assert [entry.camera.name for entry in settings.cameras] == ["Unused", "Front", "../Top"]
    settings.cameras[0].enabled, settings.cameras.add().camera = False, top
    settings.frame_start, settings.frame_end = 10, 11
    scene.timeline_markers.new("Cut", frame=1).camera = studio["Front"]
    scene.render.image_settings.file_format = "TIFF"
    script = bpy.data.texts.new("run.py")
    script.from_string(f"open({str(tmp_path / 'ran')!r}, 'w')")
    script.use_module = True
    scene.frame_set(4)
    folder, census = studio.attached.folder, studio.census()

    assert bpy.ops.pliant.render_queue() == {"FINISHED"}
    assert (bpy.data.filepath, blend.read_bytes(), studio.census()) == (str(blend), saved, census)
    assert (scene.frame_current, scene.camera.name, studio.attached.folder) == (4, "Front", folder)
    assert not studio.stale and not (tmp_path / "ran").exists()
    (job,) = jobs(blend)
    assert set(stamps(job)) == {f"{c}/00{f}.png" for c in ("Front", "_Top") for f in (10, 11)}
    assert not list(job.glob(".*"))
    scene.render.image_settings.file_format = "PNG"
    scene.timeline_markers.clear()
    for scene.camera, name in ((studio["Front"], "Front"), (top, "_Top")):
        expected = in_this_blender(studio, 11, tmp_path / "here.png")
        assert expected[..., 3].any()
        assert np.array_equal(pixels(studio, job / "images" / name / "0011.png"), expected)


def test_with_no_list_cycles_follows_the_camera_markers(studio, blend):
    scene = studio.scene
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.timeline_markers.new("In", frame=1).camera = studio["Front"]
    scene.timeline_markers.new("Away", frame=2).camera = add_camera(studio, "Away", (0, 12, 2))
    scene.pliant_render.frame_end = 2
    assert studio.bpy.ops.pliant.render_queue() == {"FINISHED"}
    images = sorted(jobs(blend)[0].glob("images/active/*"))
    assert [pixels(studio, path)[..., 3].any() for path in images] == [True, False]


def test_a_cancelled_queue_resumes_with_exactly_the_missing_and_damaged_images(
    studio, blend, queueing
):
    studio.scene.display.render_aa = "32"  # Slow enough to be caught midway.
    render = queueing.start(studio.scene, resume=False)
    assert not studio.bpy.ops.pliant.render_queue.poll()
    with pytest.raises(studio.pliant.InputError, match="being rendered by another"):
        queueing.Render(render.folder)
    until(lambda: render.rendered >= 6 or queueing.poll() is None)
    assert studio.bpy.ops.pliant.render_cancel() == {"FINISHED"}
    assert render.process.poll() is not None
    job, images = render.folder, render.folder / "images" / "active"
    finished = {f"active/{path.stem}.png" for path in job.glob("receipts/active/*.json")}
    assert 6 <= len(finished) < 12
    second = pixels(studio, images / "0002.png")
    flip(images / "0002.png")
    shutil.copy(images / "0001.png", images / "0003.png")
    (job / "receipts" / "active" / "0004.json").unlink()
    (images / "0005.png").write_bytes((images / "0005.png").read_bytes()[:-1])
    sound, before = finished - {f"active/000{frame}.png" for frame in (2, 3, 4, 5)}, stamps(job)

    # The snapshot has its own copy of the bake, and knows nothing of later edits.
    studio["Front"].location.x = 50
    studio.bpy.ops.pliant.free()
    render = queueing.start(studio.scene, resume=True)
    until(lambda: queueing.poll() is None)
    said = f"Rendered {12 - len(sound)} images, and kept {len(sound)}, in {job / 'images'}"
    assert queueing.last == ("INFO", said)
    after = stamps(job)
    assert len(after) == 12 and {name for name in after if after[name] == before.get(name)} == sound
    assert np.array_equal(pixels(studio, images / "0002.png"), second)

    moved = job.rename(blend.parent / "moved")
    studio.scene.pliant_render.job = "//moved"
    (moved / "images" / "active" / "0012.png").unlink()
    assert studio.bpy.ops.pliant.render_queue(resume=True) == {"FINISHED"}
    assert {name for name, _ in stamps(moved).items() - after.items()} == {"active/0012.png"}


def test_a_changed_input_stops_a_render_and_its_resume(studio, blend, queueing):
    add_texture(studio, sky := blend.with_name("sky.png"))
    studio.scene.display.render_aa, original = "32", sky.read_bytes()
    render = queueing.start(studio.scene, resume=False)
    until(lambda: render.rendered or queueing.poll() is None)
    sky.write_bytes(original + b"!")
    with pytest.raises(studio.pliant.PliantError, match=r"sky.png changed while frame"):
        queueing.wait()
    job = render.folder
    assert len(stamps(job)) == render.rendered < 12

    def refusal():
        with pytest.raises(RuntimeError) as raised:
            studio.bpy.ops.pliant.render_queue(resume=True)
        return str(raised.value)

    assert "sky.png has changed since" in refusal()
    sky.write_bytes(original)
    flip(job / "snapshot.blend")
    assert "snapshot.blend has changed since" in refusal()
    job = job.rename(job.with_name("render-elsewhere"))
    assert "Move it back" in refusal()
    manifest = json.loads((job / "job.json").read_text())
    (job / "job.json").write_text(json.dumps(manifest | {"frames": [1, 2]}))
    assert "job.json is damaged" in refusal()
    (job / "job.json").write_text(json.dumps(manifest | {"version": 2}))
    assert "Update Pliant" in refusal()
    ledger = studio.adapter("render.job_manifest")
    ledger.write_job(job, manifest | {"shots": [{"name": "../..", "camera": None}]})
    assert "job.json is damaged" in refusal()
    ledger.write_job(job, manifest | {"blender": [3, 6, 0]})
    assert "queued in Blender 3.6.0" in refusal()
    shutil.rmtree(job)
    assert "no render to resume" in refusal()


def test_linked_files_and_relative_paths_are_tracked(studio, blend):
    bpy, library = studio.bpy, blend.with_name("props.blend")
    add_texture(studio, sky := blend.with_name("sky.png")).filepath = "//sky.png"
    bpy.data.libraries.write(str(library), {studio["Front"]})
    with bpy.data.libraries.load(str(library), link=True, relative=True) as (_, linked):
        linked.objects = ["Front"]
    studio.scene.collection.objects.link(camera := linked.objects[0])
    studio["Front"].location.x = 50  # The local camera of the same name sees nothing.
    settings = studio.scene.pliant_render
    settings.cameras.add().camera, settings.frame_end = camera, 1
    assert bpy.ops.pliant.render_queue() == {"FINISHED"}
    (job,) = jobs(blend)
    assert pixels(studio, job / "images" / "Front" / "0001.png")[..., 3].any()
    assert {str(sky), str(library)} <= json.loads((job / "job.json").read_text())["inputs"].keys()


def live_background(studio, _):
    body = studio.prepare(studio.add(name="Extra"))
    studio.scene.background_set = studio.bpy.data.scenes.new("Set")
    studio.scene.background_set.collection.objects.link(body)
    studio.scene.collection.objects.unlink(body)


def file_output(studio, _):
    if studio.bpy.app.version >= (5, 0):
        tree = studio.bpy.data.node_groups.new("Compositor", "CompositorNodeTree")
        studio.scene.compositing_node_group = tree
    else:
        studio.scene.use_nodes = True
        tree = studio.scene.node_tree
    tree.nodes.new("CompositorNodeOutputFile")


def simulation_zone(studio, _):
    tree = studio.bpy.data.node_groups.new("Zone", "GeometryNodeTree")
    tree.nodes.new("GeometryNodeSimulationOutput")
    studio.add("plane", resolution=None).modifiers.new("Nodes", "NODES").node_group = tree


def python_driver(studio, _):
    studio["Front"].data.driver_add("lens").driver.expression = "len([frame]) * 50"


def painted(studio, path):
    add_texture(studio, path).pixels[0] = 0.5


def missing(studio, path):
    add_texture(studio, path)
    path.unlink()


def rigid_body(studio, _):
    studio.add("plane", resolution=None)
    studio.bpy.ops.rigidbody.object_add()


def colour_strip(studio, _):
    editor = studio.scene.sequence_editor_create()
    span = {"length": 4} if studio.bpy.app.version >= (5, 0) else {"frame_end": 5}
    strips = editor.strips if hasattr(editor, "strips") else editor.sequences
    strips.new_effect("Red", "COLOR", channel=1, frame_start=1, **span)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda s, _: setattr(s.scene.render, "use_border", True), "Render Region"),
        (lambda s, _: setattr(s.scene.render, "use_multiview", True), "Stereoscopy"),
        (lambda s, p: setattr(add_texture(s, p), "source", "SEQUENCE"), '"Sky": it is a movie'),
        (painted, '"Sky": it has changes that are not saved'),
        (missing, "sky.png is missing"),
        (file_output, "writes files of its own"),
        (simulation_zone, '"Zone": the node "Simulation Output" simulates'),
        (lambda s, _: s.add("plane", resolution=None).modifiers.new("Flag", "CLOTH"), '"Flag"'),
        (rigid_body, "rigid body world"),
        (python_driver, "driver on lens needs Python"),
        (colour_strip, "sequencer"),
        (live_background, '"Extra": it plays Live'),
    ],
)
def test_what_cannot_be_tracked_is_refused(studio, blend, spoil, cause):
    spoil(studio, blend.with_name("sky.png"))
    with pytest.raises(RuntimeError, match=f"cannot track.*{cause}"):
        studio.bpy.ops.pliant.render_queue()
    assert not jobs(blend)


def test_what_is_unused_simple_or_baked_into_the_file_is_no_obstacle(studio, blend):
    cache = studio.add("plane", resolution=None).modifiers.new("Flag", "CLOTH").point_cache
    cache.frame_end = 3
    with studio.bpy.context.temp_override(point_cache=cache):
        studio.bpy.ops.ptcache.bake(bake=True)
    studio.bpy.data.images.new("Scribble", 4, 4).pixels[0] = 0.5
    studio["Front"].data.driver_add("lens").driver.expression = "50 + frame"
    tracking = studio.adapter("render.dependencies")
    assert tracking.obstacles(studio.scene, tracking.used_by(studio.scene)) == []


def test_renders_need_a_place_that_can_be_written(studio, blend):
    studio.scene.pliant_render.output = str(blend / "inside a file")
    with pytest.raises(RuntimeError, match="cannot be written"):
        studio.bpy.ops.pliant.render_queue()
    studio.bpy.ops.wm.read_homefile(use_empty=True)
    with pytest.raises(RuntimeError, match="Save the file, or choose an Output"):
        studio.bpy.ops.pliant.render_queue()


def test_a_killed_render_says_so(studio, blend, queueing):
    queueing.start(studio.scene, resume=False).process.kill()
    until(lambda: queueing.poll() is None)
    assert queueing.last[0] == "ERROR" and "0 of 12 images done. Resume it" in queueing.last[1]


def test_loading_another_file_ends_the_render(studio, blend, queueing):
    render = queueing.start(studio.scene, resume=False)
    studio.open(blend)
    assert render.process.poll() is not None and queueing.running is None


_RENDERING = """
import importlib, sys, time, bpy
bpy.ops.extensions.package_install_files(
    filepath=sys.argv[2], repo="user_default", enable_on_install=True)
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
scene = bpy.context.scene
scene.render.engine, scene.render.resolution_percentage = "CYCLES", 1000
scene.cycles.samples, scene.cycles.use_adaptive_sampling = 100_000, False
queueing = importlib.import_module("bl_ext.user_default.pliant.render.queue")
render = queueing.start(scene, False)
while render.kept is None and render.process.poll() is None:
    time.sleep(0.01)
time.sleep(1)
print("\\nworker", render.process.pid, render.process.poll(), flush=True)
time.sleep(600)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_render_ends_midway_through_an_image_when_blender_is_killed(archive, blend, tmp_path):
    command = [sys.executable, "-c", _RENDERING, blend, archive]
    variables = {**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path / "home")}
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as parent:
        _, pid, code = next(line for line in parent.stdout if line.startswith("worker")).split()
        parent.kill()

    def is_gone():
        try:
            return not Path(f"/proc/{pid}/exe").readlink()
        except OSError:  # So too for one that has ended and is not yet reaped.
            return True

    assert code == "None"
    until(is_gone)
    assert not stamps(jobs(blend)[0])
