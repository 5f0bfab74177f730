"""Takes the frame on show, of Live or of a bake, as the state in which the bodies start."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pliant import InputError, Kind
from pliant.arrays import Array
from pliant.errors import about
from pliant.model.inputs import pace_of
from pliant.scene.start_state import StartState

from ..export import frame_eval, keyed_settings, members
from ..export.scene_export import label
from ..export.transforms import check_matrix
from ..geometry import shapes
from ..live import manager
from ..live.start_scene import is_animated, is_live
from ..playback import baked_bodies, start_state
from ..playback.helper_objects import Rig
from ..props import features, setting_values, time_range

if TYPE_CHECKING:
    from pliant.geometry.embedding import Embedding

    # What a body has played: its vertices, its frames, its nodes on each, and what has torn.
    _Played = tuple[Embedding, range, Callable[[int], Array], Callable[[int], Array | None]]

_MOVED = 1e-3  # Of a collider's size.


def frame_on_show(scene: Any) -> int:
    return int(time_range.played(scene, time_range.due(scene)))


def _takes_one(obj: Any, frame: int) -> bool:
    """Whether forces have moved it by this frame. A locked body is a collider to the rest."""
    rig = Rig.of(obj) if members.is_body(obj) else None
    if not rig or obj.pliant.fixed or baked_bodies.is_locked(obj):
        return False
    is_waiting = features.starts_late(obj) and frame < obj.pliant.start_frame
    return (rig.is_baked or is_live(rig)) and (bool(obj.pliant.start_state) or not is_waiting)


def _played(scene: Any, obj: Any, frame: int) -> "_Played":
    rig, metres = Rig.of(obj), setting_values.metres_a_unit(scene)
    assert rig
    if rig.is_baked:
        bake, name = baked_bodies.shown_source(obj, metres)
        return (
            bake.embedding(name),
            bake.frames,
            partial(bake.nodes, name),
            partial(bake.torn, name),
        )
    run = manager.player(scene).run
    if not run or rig.key not in run.bodies or frame not in run.cached:
        raise InputError(f"Live has not played it on frame {frame}. Play from the start frame.")
    if not rig.fits_its_mesh:
        raise InputError("its vertex count has changed. Play again from the start frame.")

    def nodes(frame: int) -> Array:
        return run.metres * run.nodes(rig.key, frame).astype(np.float64)

    return run.bodies[rig.key].embedding, run.cached, nodes, partial(run.torn, rig.key)


def _in_world(scene: Any, obj: Any, frame: int, seconds: Callable[[int], float]) -> StartState:
    from pliant.model import start_taking  # It needs Numba.

    vertices, frames, nodes, torn = _played(scene, obj, frame)
    frame, run, rig = min(max(frame, frames[0]), frames[-1]), manager.player(scene).run, Rig.of(obj)
    if features.can_tear(obj):
        start_taking.check_whole(np.asarray(torn(frame), np.bool_))
        vertices = vertices[: shapes.of(obj).vertex_count]
    if run and rig and not rig.is_baked and frame == frames[-1]:
        velocities = run.velocities(rig.key)
    else:
        velocities = start_taking.velocities_on(frame, frames, nodes, seconds)
    return start_taking.state_of(Kind(obj.pliant.kind.lower()), vertices, nodes(frame), velocities)


def _follows_animation(obj: Any) -> bool:
    """Even once it has been let go."""
    leads = obj.pliant.pins_follow or obj.pliant.attach_stiffness or features.is_link(obj)
    return features.has_target(obj) and (bool(leads) or not features.starts_late(obj))


def _matrix(obj: Any, depsgraph: Any) -> Array:
    return np.array(obj.evaluated_get(depsgraph).matrix_world, np.float64)


def _corners(obj: Any, depsgraph: Any) -> Array:
    matrix, box = _matrix(obj, depsgraph), np.array(obj.evaluated_get(depsgraph).bound_box)
    box = box if box.any() else np.eye(4, 3)
    return np.asarray(box @ matrix[:3, :3].T + matrix[:3, 3])


def take(scene: Any) -> tuple[list[Any], list[Any]]:
    """Returns the bodies that took one, and the colliders that are elsewhere on the start frame."""
    frame, everyone = frame_on_show(scene), members.of(scene)
    if not (bodies := [obj for obj in everyone if _takes_one(obj, frame)]):
        raise InputError(
            f'scene "{scene.name}": no body is simulated on frame {frame}. Prepare or unlock one, '
            "and play or bake it."
        )
    depsgraph, metres = frame_eval.depsgraph_of(scene), setting_values.metres_a_unit(scene)
    channels, fps = keyed_settings.Channels(scene, depsgraph, metres), setting_values.fps(scene)
    states = {}
    for obj in bodies:
        with about(label(obj), obj.name_full):
            if obj.library:
                raise InputError("it is linked. Press Prepare to override it.")
            states[obj] = _in_world(
                scene, obj, frame, lambda at: pace_of(channels.scene_at(at)) / fps
            )
    moving = [obj for obj in everyone if not members.is_body(obj) and is_animated(obj)]
    moving += baked_bodies.locked(scene)
    with frame_eval.visiting(scene, depsgraph, [*bodies, *moving]) as visit:
        visit(frame)
        matrices = {obj: _matrix(obj, depsgraph) for obj in bodies if _follows_animation(obj)}
        now = {obj: _corners(obj, depsgraph) for obj in moving}
        visit(time_range.first(scene))
        matrices = {obj: _matrix(obj, depsgraph) for obj in bodies} | matrices
        apart = {obj: abs(_corners(obj, depsgraph) - x).max() for obj, x in now.items()}
    for obj, matrix in matrices.items():
        with about(label(obj), obj.name_full):
            check_matrix(matrix)
        states[obj] = states[obj].unmapped(metres * matrix[:3, :3], metres * matrix[:3, 3])
    for obj, state in states.items():
        start_state.store(obj, state)
    return bodies, [obj for obj in moving if apart[obj] > _MOVED * np.ptp(now[obj], axis=0).max()]
