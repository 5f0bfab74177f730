import numpy as np
import pytest

from pliant import InputError, export_bake
from tests.baking import flip
from tests.interchange import DEFORMING, FIRST, FPS, LABELS, LAST, RADIUS, corners, falling

pygltflib = pytest.importorskip("pygltflib")
Rotation = pytest.importorskip("scipy.spatial.transform").Rotation


class Played:
    """A file as the specification says to play it."""

    def __init__(self, bake, folder):
        (self.path,) = export_bake(bake, folder, "gltf")
        self.file = pygltflib.GLTF2.load(self.path)
        self.nodes = {node.name: node for node in self.file.nodes}
        self.samplers = {
            (self.file.nodes[each.target.node].name, each.target.path): clip.samplers[each.sampler]
            for clip in self.file.animations
            for each in clip.channels
        }

    def view(self, index, component):
        view, kind = self.file.bufferViews[index], {5125: "<u4", 5126: "<f4"}[component]
        return np.frombuffer(self.file.binary_blob(), kind, view.byteLength // 4, view.byteOffset)

    def array(self, index):
        accessor = self.file.accessors[index]
        if sparse := accessor.sparse:
            values = np.zeros(accessor.count)
            places = self.view(sparse.indices.bufferView, sparse.indices.componentType)
            values[places] = self.view(sparse.values.bufferView, accessor.componentType)
            return values
        rows = self.view(accessor.bufferView, accessor.componentType).reshape(accessor.count, -1)
        if accessor.min:
            assert [accessor.min, accessor.max] == [rows.min(0).tolist(), rows.max(0).tolist()]
        return rows

    def value(self, name, path, seconds):
        if not (sampler := self.samplers.get((name, path))):
            return getattr(self.nodes[name], path, None)
        times = self.array(sampler.input).ravel()
        (key,) = np.flatnonzero(abs(times - seconds) < 1e-6)
        return self.array(sampler.output).reshape(len(times), -1)[key].astype(float)

    def primitive(self, name):
        return self.file.meshes[self.nodes[name].mesh].primitives[0]

    def corners(self, name, seconds):
        """With Z up again."""
        primitive = self.primitive(name)
        points = self.array(primitive.attributes.POSITION).astype(float)
        if primitive.targets:
            targets = [self.array(target["POSITION"]) for target in primitive.targets]
            points += np.tensordot(self.value(name, "weights", seconds), targets, 1)
        scale = self.value(name, "scale", seconds)
        turn = Rotation.from_quat(self.value(name, "rotation", seconds))
        points = turn.apply(points * (1 if scale is None else scale))
        x, y, z = (points + self.value(name, "translation", seconds)).T
        width = {pygltflib.LINES: 2, pygltflib.TRIANGLES: 3}[primitive.mode]
        return np.column_stack([x, -z, y])[self.array(primitive.indices).reshape(-1, width)]


@pytest.mark.parametrize("which", ["shot", "torn"])
def test_every_body_plays_as_it_was_baked(request, tmp_path, which):
    played = Played(bake := request.getfixturevalue(which), tmp_path)
    for name in bake.bodies:
        for index, frame in enumerate(bake.frames):
            expected = corners(bake, name, frame)
            assert played.corners(name, index / bake.fps) == pytest.approx(expected, abs=5e-6)


def test_only_what_changes_is_animated(shot, tmp_path):
    played = Played(shot, tmp_path)
    assert set(played.samplers) == {
        *((name, "weights") for name in DEFORMING),
        *((name, path) for name in ("brick", "paddle") for path in ("translation", "rotation")),
        ("paddle", "scale"),
    }
    assert tuple(name for name in shot.bodies if played.primitive(name).targets) == DEFORMING
    (scene,) = played.file.scenes
    assert scene.nodes == list(range(len(shot.bodies)))
    assert scene.extras == {"fps": FPS, "frame_start": FIRST, "frame_end": LAST}


def test_a_rod_has_its_radius(shot, tmp_path):
    played = Played(shot, tmp_path)
    radii = played.array(played.primitive("rope").attributes._RADIUS)
    assert radii.ravel() == pytest.approx([RADIUS] * 12)
    assert played.nodes["rope"].extras == {"radius": RADIUS}


def test_another_reader_finds_the_first_frame_with_y_up(shot, tmp_path):
    (path,) = export_bake(shot, tmp_path, "gltf", bodies=["brick"])
    (mesh,) = pytest.importorskip("trimesh").load(path, process=False).dump()
    x, y, z = shot.positions("brick", FIRST).T
    assert mesh.vertices == pytest.approx(np.column_stack([x, z, -y]), abs=1e-6)
    assert mesh.volume == pytest.approx(0.4 * 0.3 * 0.2)


def test_any_name_is_kept_as_text_and_a_still_scene_has_no_animation(named, tmp_path):
    played = Played(named, tmp_path)
    assert list(played.nodes) == LABELS and not played.file.animations


def test_a_file_grows_no_faster_than_its_frames(tmp_path):
    bakes = [falling(tmp_path / str(count), count) for count in (100, 200)]
    short, long = (export_bake(bake, tmp_path, "gltf")[0].stat().st_size for bake in bakes)
    assert long < 2.05 * short


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("glb.LARGEST", r'\(100% for body "it"\), and a \.glb holds at most 4\. .* USD'),
        ("gltf.MOST_FRAMES", r'body "it" deforms for 12 frames.* USD'),
    ],
)
def test_too_much_is_refused_before_the_bake_is_read_through(tmp_path, monkeypatch, limit, cause):
    bake = falling(tmp_path, 12)
    flip(bake.nodes_file("it"))
    monkeypatch.setattr(f"pliant.bakes.interchange.{limit}", 11)
    with pytest.raises(InputError, match=cause):
        export_bake(bake, tmp_path / "out", "gltf")
    assert not (tmp_path / "out").exists()


def test_a_file_that_only_its_json_makes_too_large_is_refused(shot, tmp_path, monkeypatch):
    (path,) = export_bake(shot, tmp_path, "gltf")
    before = path.read_bytes()
    monkeypatch.setattr("pliant.bakes.interchange.glb.LARGEST", len(before) - 1)
    with pytest.raises(InputError, match="holds at most"):
        export_bake(shot, tmp_path, "gltf")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before
