"""A body's frames as VTK's unstructured grids."""

from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules import vtkCommonCore, vtkCommonDataModel, vtkIOXML
from vtkmodules.util.numpy_support import numpy_to_vtk

from pliant.arrays import Array, arange
from pliant.bakes.interchange.tracks import Track
from pliant.scene.body import Kind

_CELL_TYPES = {
    2: vtkCommonDataModel.VTK_LINE,
    3: vtkCommonDataModel.VTK_TRIANGLE,
    4: vtkCommonDataModel.VTK_TETRA,
}


class Grids:
    def __init__(self, track: Track) -> None:
        self._track, bake, name = track, track.bake, track.name
        self._start, self._has_stress = track.positions(bake.frames[0]), bake.has_stress(name)
        self._torn = bake.torn_frames(name)[track.vertices] if bake.can_fail(name) else None
        elements, cells = _elements(track), vtkCommonDataModel.vtkCellArray()
        corners = elements.shape[1]
        offsets = (corners * arange(len(elements) + 1)).astype(np.int32)
        cells.SetData(_array(offsets), _array(elements.ravel().astype(np.int32)))
        self._grid = vtkCommonDataModel.vtkUnstructuredGrid()
        self._grid.SetCells(_CELL_TYPES[corners], cells)
        if track.radius:
            self._show("radius", np.full(len(self._start), track.radius, np.float32))

    def _show(self, name: str, values: Array) -> None:
        array = _array(values)
        array.SetName(name)
        self._grid.GetPointData().AddArray(array)

    def write(self, frame: int, path: Path) -> None:
        positions, points = self._track.positions(frame), vtkCommonCore.vtkPoints()
        points.SetData(_array(positions))
        self._grid.SetPoints(points)
        self._show("displacement", (positions - self._start).astype(np.float32))
        if self._has_stress:
            self._show("stress", self._track.stress(frame).astype(np.float32))
            self._grid.GetPointData().SetActiveScalars("stress")
        if self._torn is not None:
            self._show("torn", (self._torn <= frame).astype(np.uint8))
        writer = vtkIOXML.vtkXMLUnstructuredGridWriter()
        writer.SetInputData(self._grid)
        writer.SetDataModeToBinary()  # ParaView 5.11 can fail on the default, appended data.
        writer.SetCompressionLevel(1)  # Floats shrink little more at slower levels.
        writer.WriteToOutputStringOn()  # Python writes the file, since it says why that fails.
        writer.Write()
        path.write_bytes(writer.GetOutputString().encode())


def _array(values: Array) -> Any:
    return numpy_to_vtk(values, deep=True)


def _elements(track: Track) -> Array:
    """A solid's tets if their nodes are all vertices, which can be cut open. Else what is seen."""
    bake, name = track.bake, track.name
    if track.kind is Kind.SOLID and "elements" in bake.manifest["bodies"][track.place]["files"]:
        embedding, vertex_at = bake.embedding(name), np.full(bake.node_count(name), -1, np.int64)
        if (embedding.weights.max(axis=1) == 1).all():
            vertex_at[embedding.heaviest()] = track.vertices
            if ((tets := vertex_at[bake.simulation_mesh(name).elements]) >= 0).all():
                return tets
    return track.edges if track.radius else track.triangles
