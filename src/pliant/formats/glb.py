"""Binary glTF: every mesh of the default scene, placed by its nodes, unposed."""

import io

import numpy as np

from pliant.errors import InputError
from pliant.scene.mesh import Mesh


def read_glb(data: bytes) -> Mesh:
    try:
        import trimesh  # Here, because importing it takes half a second.
    except ImportError:  # As in Blender, whose extension does not bundle it.
        raise InputError("reading GLB needs trimesh. Export the mesh as STL or OBJ.") from None

    if data[:4] != b"glTF" or int.from_bytes(data[8:12], "little") > len(data):
        raise InputError("it is not a whole GLB file. It may be cut off; export it again.")
    try:
        with np.errstate(all="ignore"):
            scene = trimesh.load(io.BytesIO(data), "glb", process=False, skip_materials=True)
            vertices, triangles, count = [np.zeros((0, 3))], [np.zeros((0, 3), np.int64)], 0
            for matrix, name in (scene.graph[node] for node in sorted(scene.graph.nodes_geometry)):
                if isinstance(part := scene.geometry[name], trimesh.Trimesh):
                    vertices.append(part.vertices @ matrix[:3, :3].T + matrix[:3, 3])
                    triangles.append(
                        count + part.faces[:, :: -1 if np.linalg.det(matrix) < 0 else 1]
                    )
                    count += len(part.vertices)
    except Exception as error:  # trimesh raises whatever a damaged file happens to cause.
        raise InputError(
            f"the GLB file is damaged ({error}). Export it again, uncompressed."
        ) from None
    return Mesh(np.concatenate(vertices), np.concatenate(triangles))
