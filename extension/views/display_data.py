"""What a body on show is made of, from its bake, from Live's run, or from how it is modelled."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np

import pliant
from pliant.arrays import Array
from pliant.model.simulation_mesh import SOFT, SimulationMesh
from pliant.scene.fingerprint import array_digest

from ..export import scene_export
from ..export.transforms import Pose
from ..geometry import meshes, tet_attributes
from ..live import manager, warmup
from ..live.start_scene import is_live
from ..playback import baked_bodies, node_tree, vertex_source
from ..playback.helper_objects import Rig, rigs_in
from ..props import setting_values
from ..window import modal_jobs
from ..window.redraw import redraw_viewports

if TYPE_CHECKING:
    from pliant.geometry.embedding import Embedding
    from pliant.model.model import BodyModel, Model


@dataclass(frozen=True, eq=False)
class Source:
    """It holds no Blender data."""

    soft: SimulationMesh | None  # A rigid body has none.
    embedding: Embedding
    triangles: Array
    is_fixed: bool
    reach: float  # Beyond its vertices, in metres.
    unit: float  # Metres to a unit of the mesh of the rig's nodes helper.
    start: Array | None = None  # Its nodes in the world, in metres, if it is not being played.

    @property
    def corners(self) -> int:
        """Of each of its elements."""
        return self.soft.elements.shape[1] if self.soft else 0

    @cached_property
    def digest(self) -> str:
        arrays = self.soft.stored().values() if self.soft else ()
        return f"{self.unit!r} {array_digest(*arrays)}"


_baked: dict[int, Source | str] = {}  # By rig.
_played: dict[int, tuple[BodyModel, Source]] = {}
_resting: dict[int, Source | str] = {}
_current: set[int] = set()  # Those resting that nothing has edited since.
_due: set[int] = set()


def forget() -> None:
    for store in (_baked, _played, _resting, _current, _due):
        store.clear()
    modal_jobs.unwatch(_settle)


def note_edit() -> None:
    _current.clear()
    for key in [key for key, found in _baked.items() if isinstance(found, str)]:
        del _baked[key]


def keep_only(keys: set[int]) -> None:
    for store in (_baked, _played, _resting):
        for key in store.keys() - keys:
            del store[key]


def is_playing(rig: Rig) -> bool:
    return bool(rig.modifier.node_group.nodes[node_tree.PLAYING].outputs[0].default_value)


def _of_model(model: Model, body: BodyModel, unit: float, start: Array | None) -> Source:
    from pliant.model.model import skin  # It needs Numba.

    soft = SimulationMesh.of(model, body) if body.body.kind in SOFT else None
    own = body.embedding, body.triangles, body.body.fixed, skin(body.body)
    return Source(soft, *own, unit, start)


def _of_bake(obj: Any) -> Source | str:
    try:
        bake, name = baked_bodies.source_of(obj)
        entry = bake.manifest["bodies"][bake.bodies.index(name)]
        kind, settings = entry["kind"], entry["settings"]
        soft = bake.simulation_mesh(name) if kind in SOFT else None
        own = {"cloth": settings["thickness"] / 2, "rod": settings["radius"]}.get(kind, 0)
        reach = own + settings["collision_offset"]
        shape = bake.embedding(name), bake.triangles(name)
        return Source(soft, *shape, settings["fixed"], reach, 1.0)
    except pliant.InputError as error:
        return str(error)
    except LookupError:
        return "Its bake does not describe it. Bake again."


def _of_rest(scene: Any, obj: Any, depsgraph: Any) -> Source | str:
    """With the cage that Live would play, unless it has tets of its own for Final."""
    from pliant.model.start_nodes import started, starts_of
    from pliant.solvers.simulation import model_for

    metres = setting_values.metres_a_unit(scene)
    try:
        body = scene_export.describe_body(obj, Pose.of(obj, depsgraph), metres)
        alone = scene_export.describe_scene(scene, [scene_export.unglued(body)])
        if tet_attributes.has_tets(obj.data):
            alone = dataclasses.replace(alone, solver=scene.pliant.solver)
        model = model_for(alone)
    except pliant.PliantError as error:
        return str(error)
    start = started(model, starts_of(alone), alone.frame_start)[0]
    return _of_model(model, model.bodies[0], metres, start)


def _settle() -> float | None:
    """Building a cage is too slow for each step of a drag, and may not be done while drawing."""
    scene = bpy.context.scene
    due = [rig for rig in rigs_in(scene.objects) if rig.key in _due and not is_playing(rig)]
    if not warmup.is_ready(rig.obj for rig in due):
        return modal_jobs.POLL_SECONDS
    depsgraph = bpy.context.evaluated_depsgraph_get()
    for rig in due:
        before, now = _resting.get(rig.key), _of_rest(scene, rig.obj, depsgraph)
        _resting[rig.key] = now
        _current.add(rig.key)
        if getattr(before, "digest", before) != getattr(now, "digest", now):
            rig.obj.update_tag()  # Its view follows.
    _due.clear()
    redraw_viewports()
    return None


def of(scene: Any, rig: Rig, depsgraph: Any) -> Source | str | None:
    """Or why it cannot be had, or None while it is being worked out."""
    key = rig.key
    if rig.is_baked:
        if key not in _baked:
            _baked[key] = _of_bake(rig.obj)
        return _baked[key]
    if is_playing(rig):
        player = manager.player(scene)
        if not (run := player.sandbox or player.run) or key not in run.bodies or not is_live(rig):
            return "It shows the pose that it was saved in. Play from the start frame."
        if key not in _played or _played[key][0] is not run.bodies[key]:
            body = run.bodies[key]
            _played[key] = body, _of_model(run.simulation.model, body, run.metres, None)
        return _played[key][1]
    if key not in _current and rig.obj.mode != "EDIT":
        if bpy.app.background:
            _resting[key] = _of_rest(scene, rig.obj, depsgraph)
            _current.add(key)
        else:
            _due.add(key)
            modal_jobs.watch(_settle)
    return _resting.get(key)


def nodes(scene: Any, rig: Rig, source: Source, depsgraph: Any) -> Array | None:
    """As the viewport has them, in the world and in metres."""
    if source.start is not None:
        return source.start
    helper = rig.helper(node_tree.NODES).evaluated_get(depsgraph)
    stored = helper.data.attributes.get("position")
    if not stored:
        return None
    count = vertex_source.first_row(rig.modifier.node_group)
    own = meshes.read(stored.data, "vector", np.float32)[:count].astype(np.float64)
    if len(own) != (len(source.soft.rest) if source.soft else 4):
        return None
    matrix = np.array(helper.matrix_world)
    return setting_values.metres_a_unit(scene) * (own @ matrix[:3, :3].T + matrix[:3, 3])
