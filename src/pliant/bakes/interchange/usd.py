"""A bake as a USD stage, whose time codes are its frames."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Gf, Sdf, Tf, Usd, UsdGeom, Vt

from pliant.bakes.interchange.normals import corner_normals
from pliant.bakes.interchange.tracks import Frames, Track
from pliant.bakes.reading import Bake
from pliant.errors import InputError
from pliant.formats.files import replacing
from pliant.geometry.polylines import walk
from pliant.scene.body import Kind
from pliant.version import __version__

_ROOT = "/Pliant"
_UNSAVED_BYTES = 2**25  # USD holds samples in memory until a save, which appends them to the file.


def write(bake: Bake, tracks: Sequence[Track], path: Path, frames: Frames) -> list[Path]:
    with replacing(path) as scratch:
        layer = None
        try:
            layer = Sdf.Layer.CreateNew(str(scratch.absolute()))
            _write_stage(layer, bake, tracks, frames)
        except Tf.ErrorException as error:
            cause = error.args[0].commentary.strip()
            raise InputError(
                f"{path}: it cannot be written ({cause}). Choose another place."
            ) from None
        finally:
            if layer:
                layer.Clear()  # It lets go of the file, which Windows cannot move until then.
    return [path]


def _write_stage(layer: Any, bake: Bake, tracks: Sequence[Track], frames: Frames) -> None:
    stage = Usd.Stage.Open(layer)
    UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.z)
    UsdGeom.SetStageMetersPerUnit(stage, UsdGeom.LinearUnits.meters)
    stage.SetStartTimeCode(bake.frames[0])
    stage.SetEndTimeCode(bake.frames[-1])
    stage.SetTimeCodesPerSecond(bake.fps)
    stage.SetFramesPerSecond(bake.fps)
    layer.documentation = f"Written by Pliant {__version__}"
    stage.SetDefaultPrim(UsdGeom.Xform.Define(stage, _ROOT).GetPrim())
    names, unsaved = _prim_names(bake.bodies), 0
    for track in tracks:
        prim = _Prim(stage, f"{_ROOT}/{names[track.place]}", track)
        for frame in frames():
            unsaved += prim.add(frame)
            if unsaved > _UNSAVED_BYTES:
                layer.Save()
                unsaved = 0
    layer.Save()


def _prim_names(names: Iterable[str]) -> list[str]:
    """In ASCII, which every release of USD reads, and each unlike the others."""
    chosen: dict[str, None] = {}
    for name in names:
        letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
        unique = plain = re.sub(r"^(?=\d|$)|\W", "_", "".join(letters), flags=re.ASCII)
        number = 1
        while unique in chosen:
            unique = f"{plain}_{(number := number + 1)}"
        chosen[unique] = None
    return list(chosen)


class _Prim:
    """What does not change is a default value, and has no samples."""

    def __init__(self, stage: Any, path: str, track: Track) -> None:
        self._track, poses = track, track.poses
        self._order: Any = slice(None)
        self._schema = self._curves(stage, path) if track.radius else self._mesh(stage, path)
        self._schema.GetPrim().SetMetadata("displayName", track.label)
        # Apart, since a blend of two matrices shrinks a body that spins, as in motion blur.
        self._operations = [(self._schema.AddTranslateOp(), Gf.Vec3d, poses.locations)]
        if track.kind in (Kind.RIGID, Kind.COLLIDER):
            self._operations.append((self._schema.AddOrientOp(), Gf.Quatf, poses.quaternions()))
        if poses.are_scaled:
            self._operations.append((self._schema.AddScaleOp(), Gf.Vec3f, poses.scales))
        if not poses.are_animated:
            self._set_pose(0, Usd.TimeCode.Default())
        if not track.deforms:
            self._set_shape(track.bake.frames[0], Usd.TimeCode.Default())

    def _mesh(self, stage: Any, path: str) -> Any:
        mesh, triangles = UsdGeom.Mesh.Define(stage, path), self._track.triangles
        mesh.CreateFaceVertexCountsAttr(_integers(np.full(len(triangles), 3)))
        mesh.CreateFaceVertexIndicesAttr(_integers(triangles.ravel()))
        mesh.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
        mesh.CreateDoubleSidedAttr(self._track.kind in (Kind.CLOTH, Kind.COLLIDER))
        if not self._track.deforms:  # With none, readers shade a box as if it were round.
            normals = corner_normals(self._track.shape(self._track.bake.frames[0]), triangles)
            mesh.CreateNormalsAttr(Vt.Vec3fArray.FromNumpy(normals.astype(np.float32)))
            mesh.SetNormalsInterpolation(UsdGeom.Tokens.faceVarying)
        return mesh

    def _curves(self, stage: Any, path: str) -> Any:
        curves, track = UsdGeom.BasisCurves.Define(stage, path), self._track
        self._order, joined = walk(track.edges, len(track.vertices))
        ends = np.flatnonzero(~np.append(joined, False)) + 1
        curves.CreateTypeAttr(UsdGeom.Tokens.linear)
        curves.CreateCurveVertexCountsAttr(_integers(np.diff(ends, prepend=0)))
        widths = np.full(len(self._order), 2 * track.radius, np.float32)
        curves.CreateWidthsAttr(Vt.FloatArray.FromNumpy(widths))
        curves.SetWidthsInterpolation(UsdGeom.Tokens.vertex)
        return curves

    def add(self, frame: int) -> int:
        """Samples what changes, and returns about how many bytes of points that took."""
        track = self._track
        if track.poses.are_animated:
            self._set_pose(frame - track.bake.frames[0], frame)
        return self._set_shape(frame, frame) if track.deforms else 0

    def _set_pose(self, index: int, time: Any) -> None:
        for operation, value_type, values in self._operations:
            operation.Set(value_type(*values[index].tolist()), time)

    def _set_shape(self, frame: int, time: Any) -> int:
        points = np.ascontiguousarray(self._track.shape(frame)[self._order], np.float32)
        array, radius = Vt.Vec3fArray.FromNumpy(points), Gf.Vec3f(self._track.radius)
        low, high = UsdGeom.PointBased.ComputeExtent(array)
        self._schema.CreatePointsAttr().Set(array, time)
        self._schema.CreateExtentAttr().Set([low - radius, high + radius], time)
        return points.nbytes


def _integers(values: Any) -> Any:
    return Vt.IntArray.FromNumpy(np.ascontiguousarray(values, np.int32))
