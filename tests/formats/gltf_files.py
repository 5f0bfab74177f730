"""Small glTF files, built from arrays."""

import base64
import json
import struct

import numpy as np

POINTS = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)], "<f4")
FACES = np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)], "<u2")
_COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
_SHAPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Gltf:
    """One node with a unit tetrahedron, for a test to change."""

    def __init__(self, points=POINTS, corners=FACES, **node):
        self.data, self.node = b"", {"mesh": 0, **node}
        self.root = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": []}
        self.primitive = {
            "attributes": {"POSITION": self.add(points)},
            "indices": self.add(np.array(corners, "<u2").ravel()),
        }
        self.mesh, self.position = {"primitives": [self.primitive]}, self.root["accessors"][0]
        self.root |= {"scenes": [{"nodes": [0]}], "nodes": [self.node], "meshes": [self.mesh]}

    def view(self, array):
        views = self.root["bufferViews"]
        views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": array.nbytes})
        self.data += array.tobytes() + bytes(-array.nbytes % 4)
        return len(views) - 1

    def add(self, rows):
        rows = rows if isinstance(rows, np.ndarray) else np.array(rows, "<f4")
        self.root["accessors"].append(
            {
                "bufferView": self.view(rows),
                "componentType": _COMPONENTS[rows.dtype.str[1:]],
                "count": len(rows),
                "type": _SHAPES[rows[0].size],
            }
        )
        return len(self.root["accessors"]) - 1

    def root_node(self, **node):
        self.root["nodes"].append(node)
        self.root["scenes"][0]["nodes"].append(index := len(self.root["nodes"]) - 1)
        return index

    def text(self, uri=None):
        uri = uri or f"data:application/octet-stream;base64,{base64.b64encode(self.data).decode()}"
        return json.dumps(self.root | {"buffers": [{"byteLength": len(self.data), "uri": uri}]})

    def binary(self):
        text = json.dumps(self.root | {"buffers": [{"byteLength": len(self.data)}]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.data), b"BIN\0") + self.data
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
