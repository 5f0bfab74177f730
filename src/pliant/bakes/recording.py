"""Writes one body of a bake, a frame at a time."""

from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.bakes.staging import Staging
from pliant.formats import pc2
from pliant.model.model import BodyModel, Model
from pliant.model.pose import is_driven
from pliant.scene.fingerprint import plain_settings


class Recording:
    """Nodes are stored relative to where the body starts, which keeps float32's digits."""

    def __init__(self, staging: Staging, model: Model, body: BodyModel) -> None:
        self._staging, self._body = staging, body
        self._path = staging.folder / f"{model.bodies.index(body)}.pc2"
        self._origin = model.positions[body.nodes].mean(axis=0)
        self._points, self._samples = body.nodes.stop - body.nodes.start, 0
        self._still = (model.pins[body.nodes] == 1).all() and not is_driven(body.body)
        self._path.write_bytes(pc2.header(self._points, 0))

    def append(self, positions: Array) -> None:
        """From the positions of all the model's nodes."""
        if not (self._still and self._samples):
            with self._path.open("ab") as file:
                file.write(pc2.sample_bytes(positions[self._body.nodes] - self._origin))
            self._samples += 1

    def finish(self, effective: dict[str, Any]) -> dict[str, Any]:
        """Seals the files and returns the body's entry for the manifest."""
        with self._path.open("r+b") as file:
            file.write(pc2.header(self._points, self._samples))
        body, files = self._body, {"nodes": self._staging.seal(self._path, "nodes")}
        rest = {
            "triangles": body.triangles,
            "carriers": body.embedding.nodes,
            "weights": body.embedding.weights,
        }
        if len(body.form.edges):
            rest["edges"] = body.form.edges
        for role, array in rest.items():
            np.save(path := self._path.with_suffix(".npy"), array, allow_pickle=False)
            files[role] = self._staging.seal(path, role)
        return {
            "name": body.body.name,
            "kind": body.body.kind,
            "nodes": self._points,
            "samples": self._samples,
            "origin": self._origin.tolist(),
            "settings": plain_settings(body.body),
            "effective": effective,
            "files": files,
        }
