import hashlib
import io
import json
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pliant import InputError, open_bake
from pliant.preview.pictures import write_preview
from tests.fuzzing import damaged, quick


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def write_version_1(folder, carrier=3):
    """As much of a bake as playing it needs, laid out as the manual says."""
    nodes = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)], "<f4")
    header = b"POINTCACHE2\0" + struct.pack("<iiffi", 1, 4, 0, 1, 2)
    data = {
        "nodes": header + nodes.tobytes() + (2 * nodes).tobytes(),
        "carriers": npy(np.array([(0, 1, 2, carrier)] * 3, "<i4")),
        "weights": npy(np.array([(1, 0, 0, 0), (0.5, 0.5, 0, 0), (0.25,) * 4], "<f8")),
        "triangles": npy(np.array([(0, 1, 2)], "<i4")),
    }
    names, files = {}, {}
    for role, content in data.items():
        digest = hashlib.sha256(content).hexdigest()
        names[role] = f"{role}-{digest[:16]}.{'pc2' if role == 'nodes' else 'npy'}"
        files[names[role]] = {"bytes": len(content), "sha256": digest}
        (folder / names[role]).write_bytes(content)
    body = {"name": "chip", "kind": "solid", "nodes": 4, "samples": 2, "origin": [10, 0, 0]}
    manifest = {
        "format": "pliant-bake",
        "version": 1,
        "pliant": "0.1.0",
        "fingerprint": "0" * 64,
        "frames": [7, 8],
        "frame_end": 8,
        "failure": None,
        "messages": [],
        "seconds": {"prepare": 0.5, "solve": 0.5},
        "settings": {"solver": "live", "fps": 30.0, "ground": True, "ground_height": 0.0},
        "bodies": [{**body, "settings": {}, "effective": {}, "files": names}],
        "files": files,
    }
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return {role: folder / name for role, name in {**names, "manifest": "manifest.json"}.items()}


def test_version_1_opens(tmp_path):
    write_version_1(tmp_path)
    bake = open_bake(tmp_path)
    assert (bake.frames, bake.bodies, bake.fps) == (range(7, 9), ["chip"], 30)
    assert bake.positions("chip", 8).tolist() == [[10, 0, 0], [11, 0, 0], [10.5, 0.5, 0.5]]
    assert bake.triangles("chip").tolist() == [[0, 1, 2]]


def test_a_wrong_frame_body_or_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="gone: no such folder"):
        open_bake(tmp_path / "gone")
    with pytest.raises(InputError, match="not a bake"):
        open_bake(tmp_path)
    write_version_1(tmp_path)
    for frame in (6, 9, -1, 7.5):
        with pytest.raises(InputError, match=f"frames 7 to 8, not {frame}"):
            open_bake(tmp_path).positions("chip", frame)
    with pytest.raises(InputError, match='Did you mean "chip"'):
        open_bake(tmp_path).triangles("chop")


@pytest.mark.parametrize(
    ("role", "edit", "cause"),
    [
        ("manifest", lambda data: data.replace(b'"version": 1', b'"version": 2'), "Update Pliant"),
        ("manifest", lambda data: data[:-9], "damaged"),
        ("manifest", lambda data: data.replace(b"[7, 8]", b"[7, 250]"), "does not match"),
        ("manifest", lambda data: data.replace(b'"nodes-', b'"../nodes-'), "does not match"),
        ("manifest", lambda data: data.replace(b"30.0", b"0"), "does not match"),
        ("nodes", lambda data: data[:-12], "cut off"),
        ("nodes", lambda data: data[:-4] + b"\xff" * 4, "frame 8 of chip is damaged"),
        ("nodes", None, "cannot be read"),
        ("weights", lambda data: data[:-1] + b"\0", "weights.* is damaged"),
    ],
)
def test_damage_is_named(tmp_path, role, edit, cause):
    path = write_version_1(tmp_path)[role]
    path.write_bytes(edit(path.read_bytes())) if edit else path.unlink()
    with pytest.raises(InputError, match=cause):
        open_bake(tmp_path).positions("chip", 8)


def test_an_index_outside_the_nodes_never_reaches_a_kernel(tmp_path):
    write_version_1(tmp_path, carrier=4)
    with pytest.raises(InputError, match="does not match"):
        open_bake(tmp_path).positions("chip", 8)


@pytest.mark.parametrize("role", ["manifest", "nodes"])
@quick
@given(data=st.data())
def test_damage_gives_a_picture_or_a_refusal(tmp_path, role, data):
    path, picture = write_version_1(tmp_path)[role], tmp_path / "a.png"
    path.write_bytes(data.draw(damaged(path.read_bytes())))
    picture.unlink(missing_ok=True)
    try:
        bake = open_bake(tmp_path)
        write_preview(bake, picture, bake.frames[-1:], 16)
    except InputError:
        assert not picture.exists()
    else:
        assert picture.exists()
