"""Draws figures with K3D."""

import os
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import k3d
import numpy as np

from pliant.arrays import Array, units
from pliant.errors import InputError
from pliant.formats.files import replacing
from pliant.preview.false_colour import STOPS
from pliant.preview.figures import Figure
from pliant.preview.palette import BODY_COLOURS, GREY
from pliant.scene.body import Kind

MOST_TUBES = 5000  # Edges of a rod. The page builds its tubes anew on each frame.
_FIELD_OF_VIEW = 35.0  # In degrees.
_TOWARD_CAMERA = units(np.array([0.5, -0.87, 0.45]))
# K3D keeps its time slider within two closed folders. This opens it at the top of the panel.
_SHOW_SLIDER = """{
    const folder = K3DInstance.timeSeriesAnimationGUI;
    if (folder) K3DInstance.gui.$children.prepend(folder.open().domElement);
}"""


class View:
    """A notebook shows it, and `save` makes a web page of it. `plot` is K3D's own, to add to."""

    def __init__(
        self, figures: Sequence[Figure], frames: range, fps: float, most_stress: float | None
    ) -> None:
        self.frames = frames
        self._times = [str((frame - frames[0]) / fps) for frame in frames]
        stresses = [float(each.max()) for figure in figures for each in figure.stresses]
        self._most_stress = most_stress or max(stresses, default=0) or 1.0
        low, high = _bounds(figures)
        middle, reach = (low + high) / 2, np.linalg.norm(high - low) / 2
        eye = middle + _TOWARD_CAMERA * reach / np.sin(np.radians(_FIELD_OF_VIEW / 2))
        self.plot = k3d.plot(
            fps=fps,
            time_interpolation=False,
            grid=[*low.tolist(), *high.tolist()],
            grid_auto_fit=False,
            camera_auto_fit=False,
            camera_fov=_FIELD_OF_VIEW,
            additional_js_code=_SHOW_SLIDER,
        )
        self.plot.camera = [*eye.tolist(), *middle.tolist(), 0, 0, 1]
        colours = cycle(BODY_COLOURS)
        for figure in figures:
            is_grey = figure.kind is Kind.COLLIDER or stresses
            self.plot += self._drawn(figure, np.full(3, GREY) if is_grey else next(colours))
        unit = ", stress in Pa" if stresses else ""
        caption = self._series([f"Frame {frame}{unit}" for frame in frames])
        self.plot += k3d.text2d(
            caption, position=(0.01, 0.01), color=0, is_html=True, label_box=False, name="Caption"
        )

    def _series(self, values: Sequence[Any]) -> Any:
        return values[0] if len(values) == 1 else dict(zip(self._times, values, strict=True))

    def _drawn(self, figure: Figure, colour: Array) -> Any:
        red, green, blue = np.rint(255 * colour).astype(np.int64).tolist()
        look: dict[str, Any] = {"color": red << 16 | green << 8 | blue}
        if figure.stresses:
            look = {
                "attribute": self._series(figure.stresses),
                "color_map": np.column_stack([np.linspace(0, 1, len(STOPS)), STOPS])
                .ravel()
                .tolist(),
                "color_range": [0.0, self._most_stress],
            }
        mesh = self._series(figure.shapes), figure.elements.astype(np.uint32)
        if figure.radius:
            shader = "mesh" if len(figure.elements) <= MOST_TUBES else "simple"
            drawn = k3d.lines(*mesh, "segment", width=figure.radius, shader=shader, **look)
        else:
            drawn = k3d.mesh(*mesh, side="double", **look)
        drawn.name = figure.label
        drawn.model_matrix = self._series([each.astype(np.float32) for each in figure.matrices])
        return drawn

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Writes one HTML file that needs no Python and no network."""
        if (target := Path(path)).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{target}: a view is saved as a web page. End its name in .html.")
        with replacing(target) as scratch:
            scratch.write_text(self.plot.get_snapshot(compression_level=1), "utf-8")
        return target

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.plot._repr_mimebundle_(**options)

    def __repr__(self) -> str:
        return f"<pliant view of frames {self.frames[0]} to {self.frames[-1]}>"


def _bounds(figures: Sequence[Figure]) -> tuple[Array, Array]:
    """The low and high corners of a box around the whole motion, which grid and camera keep to."""
    corners = []
    for figure in figures:
        boxes = np.array([(shape.min(axis=0), shape.max(axis=0)) for shape in figure.shapes])
        low, high = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
        matrices = np.array(figure.matrices)
        middles = matrices[:, :3, :3] @ (low + high) / 2 + matrices[:, :3, 3]
        reaches = abs(matrices[:, :3, :3]) @ (high - low) / 2 + figure.radius
        corners += [(middles - reaches).min(axis=0), (middles + reaches).max(axis=0)]
    return np.min(corners, axis=0), np.max(corners, axis=0)
