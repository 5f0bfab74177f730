"""Writes a scene as a scene file that reads back exactly."""

import hashlib
import io
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.formats.files import file_names, replacing
from pliant.formats.npz import write_arrays
from pliant.formats.scene_file import VERSION
from pliant.geometry.measures import tet_volumes
from pliant.scene.body import Body, Kind, Shape
from pliant.scene.fingerprint import changed_settings
from pliant.scene.keys import Keys
from pliant.scene.mesh import Mesh
from pliant.scene.scene import Scene

_MOST_INLINE = 24  # Keys or vertex indices. More go to a file.


def save_scene(scene: Scene, path: str | os.PathLike[str]) -> None:
    """Writes a scene file, and its meshes and long lists into the folder `<stem>-data` beside it.

    Those files are named by their contents and the scene file is replaced last, so a save that
    fails leaves the earlier one whole.
    """
    if not isinstance(scene, Scene):
        raise InputError("save_scene needs a pliant.Scene, then the path to write.")
    file = Path(path)
    if not file.name or file.is_dir():
        raise InputError(f"{file}: this is a folder. Give a file name such as scene.toml.")
    writer = _Writer(file.with_name(f"{file_names([file.stem])[0]}-data"))
    text = "\n".join(writer.lines(scene)) + "\n"
    with replacing(file) as scratch:
        scratch.write_text(text, encoding="utf-8")


class _Writer:
    def __init__(self, data_folder: Path) -> None:
        self._data_folder = data_folder
        self._meshes: dict[Mesh, str] = {}

    def lines(self, scene: Scene) -> Iterator[str]:
        yield f"version = {VERSION}\n\n[scene]"
        yield from self._settings(scene)
        for body in scene.bodies:
            yield from self._body(body)
        for pair in scene.contact_pairs:
            yield f"\n[[contact_pair]]\nmaterials = {_literal(pair.materials)}"
            yield from self._settings(pair)
        for field in scene.fields:
            yield "\n[[field]]"
            yield from self._settings(field)
        for seam in scene.seams:
            yield f"\n[[seam]]\nbodies = {_literal(seam.bodies)}"
            yield from self._settings(seam)
        for constraint in scene.constraints:
            yield f"\n[[constraint]]\nbodies = {_literal(constraint.bodies)}"
            yield from self._settings(constraint)

    def _body(self, body: Body) -> Iterator[str]:
        name = body.name.encode("utf-8", "backslashreplace").decode()
        yield f"\n[[body]]\nname = {_literal(name)}\nkind = {_literal(body.kind)}"
        if body.kind is not Kind.COLLIDER or body.shape is Shape.MESH:
            if body.mesh not in self._meshes:
                self._meshes[body.mesh] = self._store("mesh", _mesh_arrays(body.mesh))
            yield f"mesh = {self._meshes[body.mesh]}"
        yield from self._settings(body)
        if body.deform:
            yield f"deform = {self._stored_keys(body.deform)}"
        for hook in body.hooks:
            yield "\n[[body.hook]]"
            yield from self._settings(hook)

    def _settings(self, owner: Any) -> Iterator[str]:
        for name in changed_settings(owner):
            yield f"{name} = {self._value(getattr(owner, name))}"

    def _value(self, value: Any) -> str:
        if isinstance(value, Keys):
            short = len(value.keys) <= _MOST_INLINE and np.ndim(value.keys[0][1]) < 2
            return f"{{ keys = {_literal(value.keys)} }}" if short else self._stored_keys(value)
        if isinstance(value, np.ndarray) and len(value) > _MOST_INLINE:
            return f"{{ file = {self._store('list', {'values': value})} }}"
        return _literal(value.tolist() if isinstance(value, np.ndarray) else value)

    def _stored_keys(self, keys: Keys) -> str:
        frames, values = zip(*keys.keys, strict=True)
        arrays = {"frames": np.array(frames), "values": np.array(values)}
        return f"{{ file = {self._store('keys', arrays)} }}"

    def _store(self, role: str, arrays: dict[str, Array]) -> str:
        """Returns the path as the scene file gives it."""
        write_arrays(buffer := io.BytesIO(), {name: _narrowed(a) for name, a in arrays.items()})
        name = f"{role}-{hashlib.sha256(buffer.getbuffer()).hexdigest()[:16]}.npz"
        with replacing(self._data_folder / name) as scratch:
            scratch.write_bytes(buffer.getbuffer())
        return _literal(f"{self._data_folder.name}/{name}")


def _mesh_arrays(mesh: Mesh) -> dict[str, Array]:
    arrays = {"vertices": mesh.vertices, "edges": mesh.edges, "triangles": mesh.triangles}
    arrays["uvs"] = mesh.uvs
    if len(mesh.tets):
        # Rounding can make a flat tet negative both ways round, and reading turns it once more.
        flat = tet_volumes(mesh.vertices, mesh.tets) < 0
        arrays["tets"] = np.where(flat[:, None], mesh.tets[:, [0, 1, 3, 2]], mesh.tets)
        del arrays["triangles"]
    return {name: array for name, array in arrays.items() if len(array)}


def _narrowed(array: Array) -> Array:
    """As float32 where that loses nothing, as with all that comes from Blender."""
    if array.dtype != np.float64:
        return array
    narrow = array.astype(np.float32)
    return narrow if np.array_equal(narrow, array) else array


def _literal(value: Any) -> str:
    """JSON spells these values as TOML does, but for two kinds of character."""
    text = json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{value!a} is not valid Unicode. Retype it.") from None
    return text
