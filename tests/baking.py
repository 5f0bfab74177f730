"""Scenes and checks that the tests of bakes share."""

import contextlib
import time
from dataclasses import replace

import pliant
from pliant import Hook, Keys
from tests.final_scenes import body, final
from tests.scenes import ball, drop, solid


def live_scene(frames=30):
    """Its jelly hardens until Live must warn, and its wall stores one sample."""
    scene = drop(
        {"frame_end": frames, "substep_budget": 64}, young=Keys([(3, 2e5), (9, 1e9), (20, 2e9)])
    )
    wall = solid(ball(), "wall", fixed=True, resolution=0.5, location=(5, 0, 1))
    return replace(scene, bodies=[*scene.bodies, wall])


def final_scene(frames=16):
    """A rope on a hook, a sheet that lands on a ball, and a brick that slides."""
    hook = Hook(pins=[0], location=Keys([(1, (0, 0, 0)), (30, (0, 0.3, 0))]))
    bodies = [
        body("rod", name="rope", location=(0, 2, 1), hooks=[hook]),
        body("cloth", name="sheet", location=(0, 0, 0.45)),
        body("collider", name="ball", location=(0, 0, 0.2)),
        body("rigid", name="brick", location=(2, 0, 0.12), velocity=(1, 0, 0)),
    ]
    return final(*bodies, ground=True, frame_end=frames)


def interrupt(scene, folder, frame, **options):
    """Bakes as far as `frame`, where Ctrl-C arrives."""

    def progress(reached):
        if reached == frame:
            raise KeyboardInterrupt

    with contextlib.suppress(KeyboardInterrupt):
        pliant.bake(scene, folder, progress=progress, **options)


def outcome(folder):
    """All that a folder holds, bit for bit, but for timings. Litter fails."""
    bake = pliant.open_bake(folder)
    bake.validate()
    found = {path.name for path in folder.iterdir()} - {".pliant-job"}
    assert found == {"manifest.json", *bake.manifest["files"]}
    files = {name: (folder / name).read_bytes() for name in found if name[:7] != "timings"}
    del files["manifest.json"]
    timed = ("seconds", "sha256", "files", "substeps")
    manifest = {key: value for key, value in bake.manifest.items() if key not in timed}
    steps = [step | {"seconds": sorted(step["seconds"])} for step in bake.steps()]
    return files, manifest, steps, replace(bake.report(), seconds=0, stages={}, bytes=0)


def until(condition, seconds=240):
    """The limit allows for compiling."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def flip(path, place=0.6):
    data = bytearray(path.read_bytes())
    data[int(place * len(data))] ^= 1
    path.write_bytes(data)


def cut(path, count=5):
    path.write_bytes(path.read_bytes()[:-count])
