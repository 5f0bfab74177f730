"""A bake as binary glTF, with one animation. A body that deforms has a morph target a frame."""

import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np
import pygltflib

from pliant.arrays import Array, arange
from pliant.bakes.interchange.glb import Container, appended, check_size
from pliant.bakes.interchange.tracks import Frames, Track
from pliant.bakes.reading import Bake
from pliant.errors import InputError
from pliant.formats.files import replacing
from pliant.version import __version__

MOST_FRAMES = 2**16  # Each has a weight for every target, and those are counted in 32 bits.
# glTF has Y up, so its axes are Pliant's X, Z and -Y.
_AXES, _SIGNS = [0, 2, 1], np.array([1.0, 1.0, -1.0])


def check(bake: Bake, tracks: Sequence[Track], path: Path) -> None:
    """Refuses what a file cannot hold, before anything is written."""
    count = len(bake.frames)
    if count > MOST_FRAMES and (soft := [track for track in tracks if track.deforms]):
        raise InputError(
            f'{path}: body "{soft[0].name}" deforms for {count:,} frames, and glTF holds at most '
            f"{MOST_FRAMES:,}. Export as USD."
        )
    sizes = [
        12 * len(track.vertices) * (count if track.deforms else 1)
        + 4 * (track.triangles.size + track.edges.size)
        + 28 * count * track.poses.are_animated
        for track in tracks
    ]
    largest = tracks[sizes.index(max(sizes))]
    check_size(path, sum(sizes), f' ({max(sizes) / sum(sizes):.0%} for body "{largest.name}")')


def write(bake: Bake, tracks: Sequence[Track], path: Path, frames: Frames) -> list[Path]:
    with replacing(path) as scratch, tempfile.TemporaryFile(dir=path.parent) as spool:
        scene = _Scene(bake, path.stem, spool)
        for track in tracks:
            scene.add(track, frames)
        with scratch.open("wb") as file:
            scene.container.save(file, path)
    return [path]


def _y_up(vectors: Array) -> Array:
    return np.asarray(vectors[:, _AXES] * _SIGNS)


class _Scene:
    def __init__(self, bake: Bake, name: str, spool: IO[bytes]) -> None:
        self._bake, self._name = bake, name
        timing = {"fps": bake.fps, "frame_start": bake.frames[0], "frame_end": bake.frames[-1]}
        # The default material is a rough metal, which is nearly black in most viewers.
        grey = pygltflib.PbrMetallicRoughness(
            baseColorFactor=[0.8, 0.8, 0.8, 1.0], metallicFactor=0.0, roughnessFactor=0.5
        )
        self._document = pygltflib.GLTF2(
            asset=pygltflib.Asset(generator=f"Pliant {__version__}"),
            scene=0,
            scenes=[pygltflib.Scene(name=name, extras=timing)],
            materials=[
                pygltflib.Material(name="Pliant", pbrMetallicRoughness=grey, doubleSided=True)
            ],
        )
        self.container = Container(self._document, spool)

    def add(self, track: Track, frames: Frames) -> None:
        poses, quaternions = track.poses, track.poses.quaternions()
        placing = {
            "translation": _y_up(poses.locations),
            "rotation": np.column_stack([_y_up(quaternions[:, 1:]), quaternions[:, 0]]),
        }
        if poses.are_scaled:
            placing["scale"] = poses.scales[:, _AXES]
        node = pygltflib.Node(
            name=track.label,
            mesh=appended(self._document.meshes, self._mesh(track, frames)),
            extras={"radius": track.radius} if track.radius else {},
            **{path: values[0].tolist() for path, values in placing.items()},
        )
        self._document.scenes[0].nodes.append(index := appended(self._document.nodes, node))
        if track.deforms:
            self._animate(index, "weights", self._weights)
        if poses.are_animated:
            for path, values in placing.items():
                self._animate(index, path, self.container.accessor(values))

    def _mesh(self, track: Track, frames: Frames) -> Any:
        store, start = self.container.accessor, self._bake.frames[0]
        first = _y_up(track.shape(start)).astype(np.float32)
        attributes = {"POSITION": store(first, pygltflib.ARRAY_BUFFER, bounded=True)}
        if track.radius:
            radii = np.full(len(first), track.radius)
            attributes["_RADIUS"] = store(radii, pygltflib.ARRAY_BUFFER)
        elements = track.edges if track.radius else track.triangles
        primitive = pygltflib.Primitive(
            attributes=pygltflib.Attributes(**attributes),
            indices=store(elements.ravel(), pygltflib.ELEMENT_ARRAY_BUFFER),
            mode=pygltflib.LINES if track.radius else pygltflib.TRIANGLES,
            material=0,
        )
        names = []
        for frame in frames():
            if track.deforms and frame != start:
                moves = _y_up(track.shape(frame)) - first
                target = store(moves, pygltflib.ARRAY_BUFFER, bounded=True)
                primitive.targets.append({"POSITION": target})
                names.append(f"Frame {frame}")
        return pygltflib.Mesh(
            name=track.label, primitives=[primitive], extras={"targetNames": names} if names else {}
        )

    @cached_property
    def _times(self) -> int:
        return self.container.accessor(
            arange(len(self._bake.frames)) / self._bake.fps, bounded=True
        )

    @cached_property
    def _weights(self) -> int:
        """The first frame has no target, and each later one has its own alone."""
        targets = len(self._bake.frames) - 1
        places = targets + (targets + 1) * arange(targets)
        return self.container.ones_among_zeros(places, (targets + 1) * targets)

    def _animate(self, node: int, path: str, values: int) -> None:
        if not self._document.animations:
            self._document.animations.append(pygltflib.Animation(name=self._name))
        (animation,) = self._document.animations
        sampler = pygltflib.AnimationSampler(input=self._times, output=values)
        target = pygltflib.AnimationChannelTarget(node=node, path=path)
        animation.channels.append(
            pygltflib.AnimationChannel(sampler=appended(animation.samplers, sampler), target=target)
        )
