"""A 3D view of a bake or a simulation, for a notebook or a web page."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from pliant.bakes.interchange.tracks import Track, label_of
from pliant.bakes.reading import Bake
from pliant.errors import InputError, PliantWarning
from pliant.formats import extras
from pliant.model.simulation_mesh import SOFT
from pliant.preview.figures import Figure
from pliant.scene.body import Kind
from pliant.solvers.simulation import Simulation

if TYPE_CHECKING:
    from pliant.preview.viewer import View

MOST_BYTES = 200 * 2**20  # A page holds its frames as one string, which Chrome ends at 512 MB.


def view(
    subject: Bake | Simulation,
    *,
    stress: bool | float = False,
    bodies: Iterable[str] | None = None,
    frames: range | None = None,
) -> View:
    """A bake with a time slider, or a simulation's present frame. A notebook shows the result.

    With `stress`, solids, cloth and rods are coloured by von Mises stress, up to the greatest that
    is shown or to a number of pascals. By default, a bake too large for a page skips frames evenly.
    """
    if not isinstance(subject, Bake | Simulation):
        raise InputError(
            "view needs a pliant.Bake or a pliant.Simulation; pliant.open_bake opens a folder."
        )
    if stress is not False and not (isinstance(stress, Real) and 0 < stress < math.inf):
        raise InputError(f"stress is {stress!r}, but must be True, or pascals above 0.")
    extras.require("view")
    from pliant.preview.viewer import View

    every = subject.bodies if isinstance(subject, Bake) else [b.name for b in subject.scene.bodies]
    names = [bodies] if isinstance(bodies, str) else every if bodies is None else bodies
    if not (names := list(dict.fromkeys(names))):
        raise InputError("bodies is empty. Name at least one, or leave it out to show all.")
    if isinstance(subject, Bake):
        tracks = [Track(subject, name) for name in names]
        frames = _affordable(subject, tracks, bool(stress)) if frames is None else frames
        _check_frames(subject, frames)
        figures, fps = [_baked(track, frames) for track in tracks], subject.fps
        if stress:
            _add_stresses(subject, tracks, figures, frames)
    elif frames is not None:
        raise InputError("a simulation has only its present frame. Bake it to choose frames.")
    else:
        frames, fps = range(subject.frame, subject.frame + 1), subject.scene.fps
        figures = [_present(subject, name, bool(stress)) for name in names]
    return View(figures, frames, fps, None if isinstance(stress, bool) else float(stress))


def _check_frames(bake: Bake, frames: range) -> None:
    is_rising = isinstance(frames, range) and frames and frames.step > 0
    if not (is_rising and frames[0] in bake.frames and frames[-1] in bake.frames):
        raise InputError(f"frames is {frames!r}, but must be a rising range within {bake.frames}.")


def _affordable(bake: Bake, tracks: Sequence[Track], stress: bool) -> range:
    vertices = sum(len(track.vertices) for track in tracks if track.deforms)
    room = max(MOST_BYTES // max((16 if stress else 12) * vertices, 1), 1)
    frames = bake.frames[:: math.ceil(len(bake.frames) / room)]
    if len(frames) < len(bake.frames):
        warnings.warn(
            f"{bake.folder}: it is too large for a page, so the view has one frame in "
            f"{frames.step}. Choose frames or bodies to see the others.",
            PliantWarning,
            stacklevel=3,
        )
    return frames


def _baked(track: Track, frames: range) -> Figure:
    matrices, shaped = track.poses.matrices(), frames if track.deforms else track.bake.frames[:1]
    if track.poses.are_animated:
        matrices = matrices[[frame - track.bake.frames[0] for frame in frames]]
    return Figure(
        track.label,
        track.kind,
        track.edges if track.radius else track.triangles,
        track.radius,
        [track.shape(frame).astype(np.float32) for frame in shaped],
        list(matrices),
        [],
    )


def _add_stresses(
    bake: Bake, tracks: Sequence[Track], figures: Sequence[Figure], frames: range
) -> None:
    """All bodies go through a frame together, since a bake stores their stresses in one record."""
    if not bake.has_readings:
        raise InputError(
            f"{bake.folder}: it stores no stress. Bake again, with the scene's readings on."
        )
    pairs = [pair for pair in zip(tracks, figures, strict=True) if bake.has_stress(pair[0].name)]
    for frame in frames:
        for track, figure in pairs:
            if track.deforms or not figure.stresses:
                figure.stresses.append(track.stress(frame).astype(np.float32))


def _present(simulation: Simulation, name: str, stress: bool) -> Figure:
    points = simulation.positions(name)
    (body,) = (body for body in simulation.scene.bodies if body.name == name)
    is_rod, matrix = body.kind is Kind.ROD, np.eye(4)
    matrix[:3, 3] = points.mean(axis=0)
    is_stressed = stress and body.kind in SOFT and not body.is_hair
    return Figure(
        label_of(name),
        body.kind,
        body.mesh.edges if is_rod else simulation.triangles(name),
        body.radius if is_rod else 0.0,
        [(points - matrix[:3, 3]).astype(np.float32)],
        [matrix],
        [simulation.stress(name).astype(np.float32)] if is_stressed else [],
    )
