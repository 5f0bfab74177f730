"""Writes a bake in progress, a frame at a time, so that any kill leaves its finished frames."""

import math
import os
import shutil
import time
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.bakes import folders, journal, manifest, readings
from pliant.bakes.checkpoint import write_checkpoint
from pliant.bakes.comparing import KEPT_ON_RESUMING, constraint_entries
from pliant.bakes.publishing import CHECKPOINT, RESERVE, listed
from pliant.bakes.reading import Bake
from pliant.bakes.steps import Step, stored_steps
from pliant.contact.filter import effective_pairs
from pliant.errors import InputError
from pliant.formats import pc2, retrying
from pliant.formats.npz import write_arrays
from pliant.model.inputs import Inputs
from pliant.model.model import BodyModel
from pliant.model.pose import is_driven
from pliant.model.simulation_mesh import SOFT, SimulationMesh
from pliant.scene.fingerprint import (
    fingerprint,
    part_digests,
    plain_settings,
    seam_digests,
)
from pliant.scene.scene import Scene
from pliant.solvers.simulation import Simulation
from pliant.version import __version__

# Checkpoints come at most this often, and less often where they would take more of the time.
CHECKPOINT_SECONDS, CHECKPOINT_SHARE = 1.0, 0.02
_ROUNDING = 1e-6  # Of a body's size. Nodes are stored as float32.


def _is_built_alike(body: BodyModel, entry: dict[str, Any], earlier: Bake, name: str) -> bool:
    """Whether an earlier bake's nodes are this body's. Another processor rounds otherwise."""
    last = earlier.frames[-1]
    nodes, shown = earlier.nodes(name, last), earlier.positions(name, last)
    if len(nodes) != entry["nodes"] or not np.array_equal(body.triangles, earlier.triangles(name)):
        return False
    carried = body.embedding.apply(nodes)
    if carried.shape != shown.shape:
        return False
    gap = max(abs(carried - shown).max(), abs(earlier.origin(name) - entry["origin"]).max())
    return bool(gap <= _ROUNDING * np.ptp(nodes, axis=0).max())


class Recording:
    """Nodes are stored relative to where the body starts, which keeps float32's digits."""

    def __init__(
        self,
        folder: Path,
        scene: Scene,
        simulation: Simulation,
        prepare_seconds: float,
        is_resumable: bool = True,
    ) -> None:
        """The simulation's scene is this one, but for defaults that a resumed bake began with."""
        self._partial, self._simulation = folder / folders.PARTIAL, simulation
        self._partial.mkdir(exist_ok=True)
        self._journal = journal.Writer(self._partial)
        self._scene, self._files = scene, dict[str, Any]()
        self._places = {body.name: place for place, body in enumerate(scene.bodies)}
        self._causes: set[str] = set()
        self._bodies = [self._begin(n, body) for n, body in enumerate(simulation.model.bodies)]
        # By place, for each body that can fail: the vertices that the journal has as torn.
        self._torn = {
            place: np.zeros(len(body.embedding), bool)
            for place, body in enumerate(simulation.model.bodies)
            if body.body.can_fail
        }
        self.count = 0
        self.plan: dict[str, Any] = {
            "pliant": __version__,
            "fingerprint": fingerprint(scene),
            "frame_end": scene.frame_end,
            "seconds": {"prepare": prepare_seconds},
            "settings": plain_settings(scene),
            "contact_pairs": [
                {"materials": pair.materials, **plain_settings(pair)}
                for pair in scene.contact_pairs
            ],
            "contact": effective_pairs(scene, Inputs.at(scene, scene.frame_start)),
            "overlaps": [each.plain([*self._places]) for each in simulation.overlaps],
            "bodies": self._bodies,
            "files": self._files,
        }
        if scene.fields:
            self.plan["fields"] = [plain_settings(field) for field in scene.fields]
        if scene.seams:
            self.plan["seams"] = seam_digests(scene)
        if scene.constraints:
            self.plan["constraints"] = constraint_entries(scene)
        if scene.readings:
            # A scene file has no kinematic robots' joints, and a bake is the same from one.
            labels = simulation.joint_labels[: len(scene.constraints)]
            stressed = simulation.gauges.stressed
            self.plan["readings"] = {
                "version": readings.VERSION,
                "joints": labels,
                "stressed": stressed,
            }
            (self._partial / readings.NAME).write_bytes(b"")
        self.note_effective()
        self._began = time.perf_counter()
        self._checkpoint_due = self._began + (CHECKPOINT_SECONDS if is_resumable else math.inf)

    def _begin(self, index: int, body: BodyModel) -> dict[str, Any]:
        """Writes a body's rest data, and returns its entry for the manifest."""
        model, stated, files = self._simulation.model, self._scene.bodies[index], {}
        rest = {
            "triangles": body.triangles,
            "carriers": body.embedding.nodes,
            "weights": body.embedding.weights,
        }
        if len(body.discrete.edges):
            rest["edges"] = body.body.mesh.edges
        for role, array in rest.items():
            np.save(path := self._partial / f"{index}.npy", array, allow_pickle=False)
            files[role] = self._name(path, role)
        if body.body.kind in SOFT:
            stored = SimulationMesh.of(model, body).stored()
            write_arrays(path := self._partial / f"{index}.npz", stored, compressed=True)
            files["elements"] = self._name(path, "elements")
        if body.discrete.normals:
            write_arrays(path := self._partial / f"{index}.npz", vars(body.discrete.normals))
            files["sideways"] = self._name(path, "sideways")
        nodes = body.nodes.stop - body.nodes.start
        begun = {name: getattr(body.body, name) for name in KEPT_ON_RESUMING}
        begun = {name: value for name, value in begun.items() if value != getattr(stated, name)}
        journal.nodes_path(self._partial, index).write_bytes(pc2.header(nodes, 0))
        return {
            "name": body.body.name,
            "kind": body.body.kind,
            "nodes": nodes,
            "still": bool((model.pins[body.nodes] == 1).all())
            and not (is_driven(body.body) or stated.repainted),
            **({"can_fail": True} if body.body.can_fail else {}),
            "origin": model.positions[body.nodes].mean(axis=0).tolist(),
            "settings": plain_settings(stated),
            **({"begun_with": begun} if begun else {}),
            "digests": part_digests(body.body),
            "files": files,
        }

    def _name(self, path: Path, role: str) -> str:
        retrying.replace(path, self._partial / (name := listed(path, role, self._files)))
        return name

    def note_effective(self) -> None:
        """Records what the solver has chosen by now."""
        simulation = self._simulation
        chosen = simulation.solver.effective(Inputs.at(simulation.scene, simulation.frame))
        for entry, effective in zip(self._bodies, chosen, strict=True):
            entry["effective"] = effective

    def commit(self) -> None:
        """From here on, the frames outlive a kill."""
        reserve = self._partial / RESERVE
        try:  # Given back before publishing, so that a full disk has room for the manifest.
            reserve.write_bytes(os.urandom(2**15 + 2**12 * len(self._bodies)))
        except OSError:
            retrying.tidy([reserve])
        manifest.write_manifest(scratch := folders.new_scratch(self._partial), self.plan)
        retrying.replace(scratch, self._partial / folders.PLAN)

    def steps(self) -> list[Step]:
        """Of the last frame that was tried."""
        return stored_steps(self._simulation.solver.records, self._places)

    def append(self) -> None:
        """Adds the frame that the simulation is on."""
        simulation = self._simulation
        positions = simulation.solver.positions()
        samples = [
            pc2.sample_bytes(positions[body.nodes] - entry["origin"])
            if self._stores(entry)
            else b""
            for body, entry in zip(simulation.model.bodies, self._bodies, strict=True)
        ]
        torn = {place: simulation.torn(self._bodies[place]["name"]) for place in self._torn}
        gauges, is_read = simulation.gauges, "readings" in self.plan
        reading = (
            readings.encoded(gauges.table, gauges.stressed, len(self._scene.constraints))
            if is_read
            else b""
        )
        self._append(samples, reading, self.steps(), simulation.notes.items(), torn)
        if time.perf_counter() >= self._checkpoint_due:
            self.checkpoint()

    def _stores(self, entry: dict[str, Any]) -> bool:
        return not (entry["still"] and self.count)

    def _append(
        self,
        samples: Sequence[bytes],
        reading: bytes,
        steps: list[Step],
        notes: Iterable[tuple[str, str]],
        torn: dict[int, Array],
    ) -> None:
        new = {cause: text for cause, text in notes if cause not in self._causes}
        entry = {"steps": steps, "notes": new, "seconds": time.perf_counter() - self._began}
        if torn:
            entry["torn"] = {
                str(place): np.flatnonzero(now & ~self._torn[place]).tolist()
                for place, now in torn.items()
            }
        self._journal.append(samples, reading, entry)
        self._torn = torn
        self._causes |= new.keys()
        self.count += 1

    def take_over(self, earlier: Bake) -> None:
        """Copies an earlier bake of this scene up to its checkpoint, and goes on from there."""
        for own, body in zip(self._bodies, self._simulation.model.bodies, strict=True):
            if not _is_built_alike(body, own, earlier, earlier.bodies[self._places[own["name"]]]):
                raise InputError(
                    f'{earlier.folder}: body "{own["name"]}" is built otherwise here than where '
                    "this bake was begun. Resume it there, or bake afresh."
                )
        state, paths = earlier.checkpoint(), [earlier.nodes_file(name) for name in earlier.bodies]
        assert state
        self._simulation.restore(state)
        if not earlier.has_readings:
            self.plan.pop("readings", None)
        self._began -= earlier.manifest["seconds"]["solve"]
        notes = list(zip(earlier.manifest["causes"], earlier.messages, strict=True))
        failed = {place: earlier.torn_frames(earlier.bodies[place]) for place in self._torn}
        by_frame = groupby(earlier.stored_steps(), lambda step: step["frame"])
        upcoming = next(by_frame, None)
        for sample, frame in enumerate(range(earlier.frames.start, state.frame + 1)):
            steps = []
            if upcoming and upcoming[0] == frame:
                steps, upcoming = list(upcoming[1]), next(by_frame, None)
            samples = [
                pc2.read_sample(path, e["nodes"], sample).tobytes() if self._stores(e) else b""
                for path, e in zip(paths, self._bodies, strict=True)
            ]
            said = ((cause, text) for (at, cause), text in notes if at == frame)
            reading = earlier.stored_reading(frame) if "readings" in self.plan else b""
            self._append(
                samples, reading, steps, said, {at: each <= frame for at, each in failed.items()}
            )
        self.catch_up()
        # It stands until a later one can be written.
        stored = earlier.folder / earlier.manifest["checkpoint"]["files"]["checkpoint"]
        retrying.patiently(lambda: shutil.copyfile(stored, self._partial / CHECKPOINT))
        self.checkpoint()

    def catch_up(self) -> None:
        """Writes any frames that have had to wait."""
        self._journal.write(must=True)

    def checkpoint(self) -> None:
        """The frames reach the disk first, so that a checkpoint is never ahead of them.

        One that cannot be written leaves the last in place, which costs a resume only time.
        """
        if not self._journal.write(must=False):
            return
        began, scratch = time.perf_counter(), folders.new_scratch(self._partial)
        nodes = (journal.nodes_path(self._partial, n) for n in range(len(self._bodies)))
        try:
            write_checkpoint(scratch, self._simulation.state())
            others = [readings.NAME] * ("readings" in self.plan) + [journal.NAME]
            for path in (*nodes, *(self._partial / name for name in others), scratch):
                manifest.flush(path)
            retrying.replace(scratch, self._partial / CHECKPOINT)
        except OSError:
            retrying.tidy([scratch])
        now = time.perf_counter()
        self._checkpoint_due = now + max(CHECKPOINT_SECONDS, (now - began) / CHECKPOINT_SHARE)
