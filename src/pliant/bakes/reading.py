"""Reads a bake."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pliant.arrays import Array
from pliant.bakes import manifest
from pliant.bakes.checkpoint import read_checkpoint
from pliant.bakes.colliders import BakedSurface
from pliant.bakes.comparing import differences
from pliant.bakes.folders import PARTIAL, UNFINISHED
from pliant.bakes.read_outs import BakedReadOuts
from pliant.bakes.report import ACCELERATION, SPEED, Report, check_thresholds, make_report
from pliant.bakes.steps import Step, read_steps, relabelled
from pliant.errors import InputError, about
from pliant.formats import pc2
from pliant.formats.npz import read_arrays
from pliant.model.simulation_mesh import SOFT, SimulationMesh
from pliant.model.state import State
from pliant.scene.body import Body
from pliant.scene.scene import Scene
from pliant.scene.settings import suggestion

if TYPE_CHECKING:
    from pliant.geometry.embedding import Embedding

_MOST_SHOWN = 5  # Differences in one message.


class Bake(BakedReadOuts):
    """A simulation on disk. Frames are read as they are asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._rest: dict[str, tuple[Embedding, Array]] = {}
        self._meshes: dict[str, SimulationMesh] = {}
        with self._reading():
            self.manifest = manifest.read_manifest(folder)
            first, last = self.manifest["frames"]
            self.frames = range(first, last + 1)
            settings = self.manifest["settings"]
            self.fps = float(settings["fps"])
            self.ground = float(settings["ground_height"]) if settings["ground"] else None
            self.messages: list[str] = list(self.manifest["messages"])
            self.fingerprint: str = self.manifest["fingerprint"]
            self.failure: str | None = self.manifest["failure"]  # Why it stopped early.
            self._entries = {entry["name"]: entry for entry in self.manifest["bodies"]}
            self.bodies: list[str] = list(self._entries)
            if not (self.fps > 0 and self.bodies and self.manifest["frame_end"] >= last):
                raise ValueError
            for entry in self._entries.values():
                size = self._file(entry, "nodes").stat().st_size
                if size != pc2.file_size(entry["nodes"], entry["samples"]):
                    name = entry["files"]["nodes"]
                    raise InputError(
                        f"{name} is cut off or damaged{self._holder(name)}. Bake again."
                    )
                if entry["samples"] not in (1, len(self.frames)) or not self.frames:
                    raise ValueError

    @property
    def is_complete(self) -> bool:
        """False for the finished frames of a bake that failed or was interrupted."""
        return not self.failure

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with about(self.folder):
            try:
                yield
            except InputError:
                raise
            except OSError as error:
                name = Path(error.filename or "a file").name
                raise InputError(f"{name} cannot be read ({error.strerror}). Bake again.") from None
            except (KeyError, TypeError, ValueError, IndexError, AttributeError, ArithmeticError):
                raise InputError(f"{manifest.NAME} does not match the files. Bake again.") from None

    def _entry(self, name: str) -> Any:
        if name not in self._entries:
            raise InputError(f'the bake has no body "{name}". {suggestion(str(name), self.bodies)}')
        return self._entries[name]

    def _file(self, entry: Any, role: str) -> Path:
        if not manifest.DATA_FILE.fullmatch(name := entry["files"][role]):
            raise ValueError
        return Path(self.folder, name)

    def _checked_file(self, entry: Any, role: str) -> Path:
        self._check(entry["files"][role])
        return self._file(entry, role)

    def _check(self, name: str) -> None:
        if not manifest.DATA_FILE.fullmatch(name):
            raise ValueError
        path, listed = self.folder / name, self.manifest["files"][name]
        if path.stat().st_size < listed["bytes"]:
            raise InputError(f"{name} is cut off{self._holder(name)}. Bake again.")
        if manifest.checksum(path) != listed["sha256"]:
            raise InputError(f"{name} is damaged{self._holder(name)}. Bake again.")

    def _holder(self, file: str) -> str:
        users = (name for name, entry in self._entries.items() if file in entry["files"].values())
        return next((f' (it belongs to body "{name}")' for name in users), "")

    def _array(self, entry: Any, role: str) -> Array:
        return np.asarray(np.load(self._checked_file(entry, role), allow_pickle=False))

    def _rest_data(self, name: str) -> tuple[Embedding, Array]:
        if name not in self._rest:
            from pliant.geometry.embedding import Embedding  # It needs Numba.

            with self._reading():
                entry = self._entry(name)
                carriers, weights, triangles = (
                    self._array(entry, r) for r in ("carriers", "weights", "triangles")
                )
                # Kernels check no index.
                if carriers.shape != weights.shape or carriers.shape[1:] not in ((4,), (8,)):
                    raise ValueError
                for indices, count in ((carriers, entry["nodes"]), (triangles, len(carriers))):
                    if ((indices < 0) | (indices >= count)).any():
                        raise ValueError
                self._rest[name] = Embedding(carriers, weights), triangles
        return self._rest[name]

    def embedding(self, name: str) -> Embedding:
        """The nodes that carry each of a body's vertices, and their weights."""
        return self._rest_data(name)[0]

    def node_count(self, name: str) -> int:
        with self._reading():
            return int(self._entry(name)["nodes"])

    def nodes_file(self, name: str) -> Path:
        """A PC2 file of a body's nodes less its `origin`. One that never moves has one sample."""
        with self._reading():
            return self._file(self._entry(name), "nodes")

    def origin(self, name: str) -> Array:
        with self._reading():
            return np.array(self._entry(name)["origin"], np.float64).reshape(3)

    def _check_frame(self, frame: int) -> None:
        if frame not in self.frames:
            raise InputError(
                f"the bake has frames {self.frames[0]} to {self.frames[-1]}, not {frame}."
            )

    def nodes(self, name: str, frame: int) -> Array:
        """The simulated points that carry a body, shape (nodes, 3)."""
        with self._reading():
            entry = self._entry(name)
            self._check_frame(frame)
            sample = min(int(frame) - self.frames.start, entry["samples"] - 1)
            stored = pc2.read_sample(self._file(entry, "nodes"), entry["nodes"], sample)
            if not (abs(stored) < 1e16).all():
                raise InputError(f"frame {frame} of {name} is damaged. Bake again.")
            return np.asarray(stored + np.array(entry["origin"], np.float64))

    def positions(self, name: str, frame: int) -> Array:
        """A body's vertices in the mesh's own order, shape (n, 3), in world space and metres."""
        return self._rest_data(name)[0].apply(self.nodes(name, frame))

    def sideways(self, name: str) -> Embedding | None:
        """For a rod that twists, what gives its `normals` from its nodes."""
        from pliant.geometry.embedding import Embedding  # It needs Numba.

        with self._reading():
            if "sideways" not in (entry := self._entry(name))["files"]:
                return None
            with self._checked_file(entry, "sideways").open("rb") as file:
                nodes, weights = map(read_arrays(file).__getitem__, ("nodes", "weights"))
            fits = nodes.shape == weights.shape == (len(self.embedding(name)), 6)
            if not fits or nodes.min() < 0 or nodes.max() >= entry["nodes"]:
                raise ValueError
            return Embedding(nodes, weights)

    def normals(self, name: str, frame: int) -> Array:
        """By vertex of a rod that twists, a direction across it that turns with its material."""
        from pliant.geometry.strands import normals_of

        points, nodes = self.positions(name, frame), self.nodes(name, frame)
        return normals_of(name, self.sideways(name), nodes, points, self.edges(name))

    def triangles(self, name: str) -> Array:
        """Shape (m, 3)."""
        return self._rest_data(name)[1].copy()

    def edges(self, name: str) -> Array:
        """A rod's edges, shape (m, 2). Other bodies have none."""
        with self._reading():
            entry = self._entry(name)
            return (
                self._array(entry, "edges")
                if "edges" in entry["files"]
                else np.zeros((0, 2), np.int32)
            )

    def collider(self, body: str, /, frames: range | None = None, **settings: Any) -> Body:
        """A body as a collider that moves as it was baked, for another scene to run against.

        It keeps the body's name and contact settings, but for those given. Beyond `frames`, which
        are by default all of the bake's, it stands still.
        """
        with self._reading():
            self._check(self._entry(body)["files"]["nodes"])
            surface = BakedSurface(self, body)
        return surface.collider(self.frames if frames is None else frames, **settings)

    def as_start(self, scene: Scene, frame: int) -> Scene:
        """The scene, in which each body that this bake moves starts as it is on a frame."""
        from pliant.bakes.starting import scene_from  # It needs Numba.

        return scene_from(self, scene, frame)

    def simulation_mesh(self, name: str) -> SimulationMesh:
        """The tets, triangles or edges that join the `nodes` of a solid, a cloth or a rod."""
        if name not in self._meshes:
            embedding = self.embedding(name)
            with self._reading():
                entry = self._entry(name)
                if entry["kind"] not in SOFT:
                    raise InputError(f'body "{name}" is not a solid, a cloth or a rod.')
                with self._checked_file(entry, "elements").open("rb") as file:
                    arrays = read_arrays(file)
                self._meshes[name] = SimulationMesh.restored(arrays, embedding, entry["nodes"])
        return self._meshes[name]

    def stretch(self, name: str, frame: int) -> Array:
        """By vertex of a solid, a cloth or a rod: above 1 where pulled, below 1 where squeezed."""
        return self.simulation_mesh(name).stretch(self.nodes(name, frame))

    def can_fail(self, name: str) -> bool:
        with self._reading():
            return "torn" in self._entry(name)["files"]

    def torn_frames(self, name: str) -> Array:
        """By vertex, the frame on which its material failed: float64, and infinite if it held."""
        intact = np.full(len(self.embedding(name)), np.inf)
        if not self.can_fail(name):
            return intact
        with self._reading():
            frames = self._array(self._entry(name), "torn")
            if frames.shape != intact.shape:
                raise ValueError
            return frames

    def torn(self, name: str, frame: int) -> Array:
        """By vertex, whether its material had failed by a frame."""
        with self._reading():
            self._check_frame(frame)
        return self.torn_frames(name) <= frame

    def stored_steps(self) -> Iterator[Step]:
        """`steps`, one at a time and with each body as its place in the scene."""
        with self._reading():
            if entry := self.manifest.get("substeps"):
                yield from read_steps(*(self._checked_file(entry, r) for r in ("steps", "timings")))

    def steps(self) -> list[dict[str, Any]]:
        """What Final recorded of each substep, rolled-back ones too. Live records none."""
        steps = list(self.stored_steps())
        with self._reading():
            return [relabelled(step, self.bodies) for step in steps]

    def checkpoint(self) -> State | None:
        """The last state that was kept at full precision, which `Simulation.restore` takes."""
        with self._reading():
            entry = self.manifest.get("checkpoint")
            return read_checkpoint(self._checked_file(entry, "checkpoint")) if entry else None

    def differences(self, scene: Scene) -> list[str]:
        """How a scene differs from the one baked, in what affects the motion. Reads no data.

        Bodies are matched by their place in the scene, so their names may differ.
        """
        if not isinstance(scene, Scene):
            raise InputError("a bake is compared with a pliant.Scene; see pliant.load_scene.")
        with self._reading():
            return differences(self.manifest, scene)

    def validate(self, scene: Scene | None = None) -> None:
        """Checks every byte and, given a scene, that it is the one baked. Raises `InputError`."""
        with self._reading():
            on_disk = manifest.read_manifest(self.folder)
            if not manifest.is_intact(on_disk):
                raise InputError(f"{manifest.NAME} is damaged. Bake again.")
            if on_disk != self.manifest:
                raise InputError(f"{manifest.NAME} has changed since it was opened. Open it again.")
        if scene is not None and (found := self.differences(scene)):
            more = f"; and {len(found) - _MOST_SHOWN} more" if len(found) > _MOST_SHOWN else ""
            raise InputError(
                f"{self.folder}: the scene is not the one baked: "
                f"{'; '.join(found[:_MOST_SHOWN])}{more}. Undo the change, or bake again."
            )
        with self._reading():
            used = {name for entry in self._entries.values() for name in entry["files"].values()}
            for name in sorted(used.union(self.manifest["files"])):
                self._check(name)

    def report(self, *, speed: float = SPEED, acceleration: float = ACCELERATION) -> Report:
        """Peaks are held against these thresholds, in m/s and m/s². 0 turns one off."""
        check_thresholds(thresholds := {"speed": speed, "acceleration": acceleration})
        with self._reading():
            return make_report(self.manifest, thresholds)


def open_bake(folder: str | os.PathLike[str]) -> Bake:
    path = Path(folder)
    begun = any(os.path.isdir(path / name) for name in (PARTIAL, UNFINISHED))  # noqa: PTH112
    if begun and not (path / manifest.NAME).exists():
        raise InputError(
            f"{path}: the bake there is not finished. Wait for it. If it has stopped, resume it, "
            "or read what it has with finished_frames. A recording of steps cannot be resumed."
        )
    return Bake(path)
