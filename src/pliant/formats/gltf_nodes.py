"""Where a glTF file's nodes stand, and the order in which their primitives are joined.

A bake's fingerprint covers its mesh's vertex order and every bit of its coordinates, so neither
the order nor the arithmetic here may change.
"""

import re
from functools import cache, reduce
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.formats.gltf_data import Document
from pliant.formats.transforms import affine, quaternion_matrices

INSTANCING = "EXT_mesh_gpu_instancing"
_DEEPEST = 1000  # Each node's matrix is multiplied out from its root.
_NEGLIGIBLE = 1e-8  # A step this near the identity is left out of a product.
_EXACT, _ROUNDED = 1e-13, 1e-5  # Between them, a matrix is a rotation that float32 has bent.


class Tree:
    def __init__(self, document: Document) -> None:
        self._document, self._nodes = document, document.root.get("nodes", [])
        self._own = cache(lambda index: _own_matrix(document.item("nodes", index)))
        self._parents: dict[int, int] = {}
        for index, node in enumerate(self._nodes):
            for child in node.get("children", ()):
                if self._parents.setdefault(child, index) != index:
                    raise _not_a_tree(child)

    def primitives(self) -> list[tuple[int, Any]]:
        """Those of the default scene, each with its node, sorted by the nodes' names."""
        labels = _Labels()
        names = [labels.claim(node.get("name", str(n))) for n, node in enumerate(self._nodes)]
        if "world" in names:  # The scene's own label.
            names[names.index("world")] = labels.claim("world")
        found = {}
        for index in self._shown():
            if "mesh" in (node := self._nodes[index]):
                own = self._document.item("meshes", node["mesh"])["primitives"]
                for primitive in own:
                    label = labels.claim(names[index]) if len(own) > 1 else names[index]
                    found[label] = index, primitive
        return [found[label] for label in sorted(found)]

    def _shown(self) -> list[int]:
        root = self._document.root
        if root.get("scenes"):
            waiting = list(self._document.item("scenes", root.get("scene", 0)).get("nodes", ()))
        else:
            waiting = [index for index in range(len(self._nodes)) if index not in self._parents]
        shown: dict[int, None] = {}
        while waiting:
            if (index := waiting.pop()) not in shown:
                waiting += self._document.item("nodes", index).get("children", ())
                shown[int(index)] = None  # JSON may write 1 as 1.0.
        return list(shown)

    def matrix(self, index: int) -> Array:
        """From a node's space to the scene's."""
        node, path = self._document.item("nodes", index), [index]
        while path[-1] in self._parents:
            path.append(self._parents[path[-1]])
            if len(path) > _DEEPEST:
                raise _not_a_tree(index)
        steps = [self._own(each) for each in path]
        own = self._document.item("meshes", node["mesh"])["primitives"] if "mesh" in node else ()
        if len(steps) > 1 or len(own) > 1:
            steps = [step for step in steps if not abs(step - np.eye(4)).max() <= _NEGLIGIBLE]
        matrix = reduce(lambda inner, outer: outer @ inner, steps or [np.eye(4)]).copy()
        linear = matrix[:3, :3]
        if _EXACT < abs(linear @ linear.T - np.eye(3)).max() < _ROUNDED:
            left, _, right = np.linalg.svd(linear)
            linear[:] = left @ right
        return matrix

    def copies(self, index: int) -> Array:
        """A matrix for each time that a node's mesh is shown."""
        matrices = self.matrix(index)[None]
        if not (instancing := self._nodes[index].get("extensions", {}).get(INSTANCING)):
            return matrices
        shapes = {"translation": "VEC3", "rotation": "VEC4", "scale": "VEC3"}
        given = {
            key: self._document.numbers(instancing["attributes"][key.upper()], shape)
            for key, shape in shapes.items()
            if key.upper() in instancing["attributes"]
        }
        if len({len(rows) for rows in given.values()}) > 1:
            raise ValueError
        return _moved(matrices, given)


class _Labels:
    """Tells equal names apart by numbering them."""

    def __init__(self) -> None:
        self._taken = {""}
        self._last: dict[str, int] = {}

    def claim(self, name: str | None) -> str:
        label = name = str(name or "")
        stem, number = name or "geometry", self._last.get(name, 0)
        if not number and (numbered := re.fullmatch(r"(.*)_(\d+)", name)):
            stem, number = numbered[1], int(numbered[2])
        while label in self._taken:
            self._last[name] = number = number + 1
            label = f"{stem}_{number}"
        self._taken.add(label)
        return label


def _own_matrix(node: Any) -> Array:
    matrix = np.array(node.get("matrix", np.eye(4)), np.float64).reshape(1, 4, 4).swapaxes(1, 2)
    widths = {"translation": 3, "rotation": 4, "scale": 3}
    given = {k: np.array(node[k], np.float64).reshape(1, n) for k, n in widths.items() if k in node}
    return _moved(affine(matrix), given)[0]


def _moved(matrices: Array, given: dict[str, Array]) -> Array:
    """Scales, then turns, then shifts, and then applies `matrices`."""
    if "translation" in given:
        shifts = np.tile(np.eye(4), (len(given["translation"]), 1, 1))
        shifts[:, :3, 3] = given["translation"]
        matrices = matrices @ shifts
    if "rotation" in given:
        matrices = matrices @ quaternion_matrices(given["rotation"])
    if "scale" in given:
        factors = np.column_stack([given["scale"], np.ones(len(given["scale"]))])
        matrices = matrices * factors[:, None, :]
    return matrices


def _not_a_tree(index: int) -> InputError:
    return InputError(
        f"its node {index} has two parents, holds itself, or is over {_DEEPEST:,} deep. "
        "Join the parts into one mesh, and export it again."
    )
