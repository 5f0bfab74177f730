"""Turns a bake into an animated GIF or a PNG."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from pliant.arrays import Array, arange
from pliant.bakes.reading import Bake
from pliant.errors import InputError
from pliant.formats.files import replacing
from pliant.preview.camera import Camera
from pliant.preview.false_colour import colours_at, place_of
from pliant.preview.looks import Look
from pliant.preview.palette import BODY_COLOURS, GREY
from pliant.preview.shading import shade

_AZIMUTH, _ELEVATION = 30, 22
_FASTEST_GIF = 50  # Frames a second. Players slow down anything faster.


def check_picture_path(path: Path) -> None:
    if path.suffix.lower() not in (".gif", ".png"):
        raise InputError(f"{path}: a preview's name must end in .gif or .png.")


def preview_frames(bake: Bake, path: Path, frame: int | None) -> Sequence[int]:
    """A GIF shows all frames and a PNG the last, unless one `frame` is chosen."""
    if frame is not None:
        return [frame]
    if path.suffix.lower() == ".png":
        return bake.frames[-1:]
    return bake.frames[:: math.ceil(bake.fps / _FASTEST_GIF)]


def write_preview(
    bake: Bake,
    path: Path,
    frames: Sequence[int],
    width: int = 480,
    progress: Callable[[int], None] | None = None,
    *,
    stretch: float | None = None,
) -> None:
    """With `stretch`, soft bodies are red where pulled to that ratio, and blue at its inverse."""
    if stretch is not None and not 1 < stretch < math.inf:
        raise InputError(f"stretch is {stretch:g}, but must be a ratio above 1. Try 1.25.")
    check_picture_path(path)
    with replacing(path) as scratch:
        stage = Stage(bake, frames, width, stretch)
        if path.suffix.lower() == ".png":
            stage.draw(0).save(scratch)
            return
        # One palette for all frames keeps the colours from flickering.
        samples = [
            np.asarray(stage.draw(index))
            for index in sorted({0, len(frames) // 2, len(frames) - 1})
        ]
        palette = Image.fromarray(np.concatenate(samples)).quantize(
            255, Image.Quantize.MAXCOVERAGE, kmeans=1
        )
        pictures = []
        for index, frame in enumerate(frames):
            pictures.append(stage.draw(index).quantize(palette=palette, dither=Image.Dither.NONE))
            if progress:
                progress(frame)
        # GIF counts in hundredths of a second; rounding the running time keeps the true rate.
        stride = frames[1] - frames[0] if len(frames) > 1 else 1
        ticks = np.diff(np.rint(arange(len(frames) + 1) * stride * 100 / bake.fps))
        durations = [10 * min(int(tick), 60_000) for tick in ticks]
        pictures[0].save(
            scratch, save_all=True, append_images=pictures[1:], duration=durations, loop=0
        )


def _tile(size: float) -> float:
    """A round length for the floor's squares."""
    unit = 10 ** math.floor(math.log10(max(size, 1e-9) / 3))
    return unit * max(step for step in (1, 2, 5) if step * unit <= size / 3 or step == 1)


class Stage:
    """The camera stands still, unless the bodies travel so far that they would be specks."""

    def __init__(
        self, bake: Bake, frames: Sequence[int], width: int, stretch: float | None = None
    ) -> None:
        self._stretch = stretch
        self._bake, self._frames, self._shape = bake, frames, (2 * (width * 3 // 4), 2 * width)
        self._looks = [Look(bake, name) for name in bake.bodies]
        counts = [len(look.vertices(frames[0])) for look in self._looks]
        faces = [look.triangles for look in self._looks]
        offsets = np.cumsum(counts) - counts
        self._triangles = np.concatenate(
            [f + o for f, o in zip(faces, offsets, strict=True)]
        ).astype(np.int32)
        coloured = np.array([not look.is_collider for look in self._looks])
        colours = np.where(
            coloured[:, None], BODY_COLOURS[(np.cumsum(coloured) - 1) % len(BODY_COLOURS)], GREY
        )
        self._colours = np.repeat(colours, [len(f) for f in faces], axis=0)

        boxes = np.array([(v.min(axis=0), v.max(axis=0)) for v in map(self._vertices, frames)])
        size = np.ptp(boxes, axis=1).max(axis=0)
        self._tile = _tile(size.max())
        self.box = whole = np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
        if np.ptp(whole, axis=0).max() > 5 * size.max():
            self._boxes = boxes.mean(axis=1, keepdims=True) + np.outer([-0.75, 0.75], size)
        else:
            self._boxes = np.broadcast_to(whole, boxes.shape)

    def look_at(self, box: Array) -> None:
        """Shows this box, given by its low and high corners, in place of the bodies' own."""
        self._boxes = np.broadcast_to(box, self._boxes.shape)
        self._tile = _tile(np.ptp(box, axis=0).max())

    def _vertices(self, frame: int) -> Array:
        return np.concatenate([look.vertices(frame) for look in self._looks])

    def _coloured(self, frame: int) -> Array:
        if self._stretch is None:
            return self._colours
        return np.concatenate(
            [
                colours_at(place_of(look.stretch(frame), self._stretch))
                if look.is_soft
                else np.full((len(look.triangles), 3), GREY)
                for look in self._looks
            ]
        )

    def draw(self, index: int) -> Image.Image:
        """Drawn at twice the size and shrunk, which smooths the edges."""
        corners = np.array(list(product(*self._boxes[index].T)))
        camera = Camera.framing(corners, _AZIMUTH, _ELEVATION, self._shape)
        frame = self._frames[index]
        vertices, colours = self._vertices(frame), self._coloured(frame)
        picture = shade(
            camera, vertices, self._triangles, colours, self._bake.ground, float(self._tile)
        )
        return Image.fromarray(picture).reduce(2)
