"""Live for the whole file: a player for each scene, and what has been written to each rig."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import bpy

from ..playback import helper_objects, modifier_stack, node_tree, start_display, start_state
from ..playback.helper_objects import Rig
from ..props import features, time_range
from .frame_cache import Run
from .player import Player
from .start_scene import is_live

if TYPE_CHECKING:
    from pliant.model.discretisation import Discretisation
    from pliant.model.model import BodyModel

_players: dict[int, Player] = {}  # By the scene's session_uid.
# By rig. Holding a form, and so its cage, here is also what lets a restart reuse it.
_bound: dict[int, Discretisation] = {}
_shown: dict[int, tuple[Run, float]] = {}
_unsure: set[int] = set()  # Rigs whose helpers an undo may have put back.


def player(scene: Any) -> Player:
    if scene.session_uid not in _players:
        _players[scene.session_uid] = Player()
    return _players[scene.session_uid]


def forget() -> None:
    for store in (_players, _bound, _shown, _unsure):
        store.clear()


def distrust_helpers() -> None:
    _shown.clear()
    _unsure.update(_bound)


def release_unused() -> None:
    """Frees the helpers, cages and caches of bodies and scenes that are gone."""
    helper_objects.purge()
    keys = {rig.key for rig in helper_objects.rigs_in(bpy.data.objects)}
    for key in _bound.keys() - keys:
        del _bound[key]
        _shown.pop(key, None)
    used = {scene.session_uid for scene in bpy.data.scenes if helper_objects.rigs_in(scene.objects)}
    for scene in _players.keys() - used:
        del _players[scene]


def bind(rig: Rig, body: BodyModel) -> None:
    bound, form = _bound.get(rig.key), body.discrete
    if not bound or bound.embedding is not form.embedding or rig.key in _unsure:
        rig.bind(form.embedding, body.triangles if body.body.can_tear else None, form.normals)
        if form.normals:
            rig.store_rest_normals(form.normals.apply(form.positions) / body.body.scale)
        _bound[rig.key] = form
        _unsure.discard(rig.key)


def note_edits(scene: Any, depsgraph: Any) -> None:
    """Blender reports an edit to anything that a collider depends on as one to the collider."""
    playing = _players.get(scene.session_uid)
    if playing and (run := playing.run) and (run.moving or run.led):
        edits = (u for u in depsgraph.updates if u.is_updated_geometry or u.is_updated_transform)
        edited = {edit.id.original.session_uid for edit in edits}
        run.is_outdated |= not edited.isdisjoint({*run.moving, *run.sources})
    if playing and (run := playing.run) and (read := {*run.fields, *run.joints}):
        run.is_outdated |= any(u.id.original.session_uid in read for u in depsgraph.updates)


def update(scene: Any, depsgraph: Any, *, may_step: bool) -> None:
    """Brings the scene's bodies up to date once Blender has evaluated it."""
    helper_objects.separate_copies()
    if not (found := helper_objects.rigs_in(scene.objects)):
        return
    if player(scene).sandbox:
        return
    if time_range.is_at_start(scene):
        player(scene).visit_start(scene, found, depsgraph)
    elif may_step:
        player(scene).advance(scene, found, depsgraph)
    show(scene, found)


def holds_its_pose(scene: Any) -> bool:
    """Whether the frame is yet to be simulated, and the last one that was is on show."""
    playing = _players.get(scene.session_uid)
    if not playing or playing.sandbox or not (run := playing.run):
        return False
    last = run.simulation.frame
    if time_range.played(scene, time_range.now(scene)) <= max(last, time_range.first(scene)):
        return False
    return all(_shown.get(key) == (run, last) for key in run.bodies.keys() - run.colliders)


def show(scene: Any, found: list[Rig]) -> None:
    """Shows the current frame, or else the nearest cached one. It never steps."""
    time, first = time_range.played(scene, time_range.now(scene)), time_range.first(scene)
    playing = player(scene)
    run = playing.run
    if playing.sandbox:
        run, time = playing.sandbox, math.inf
    nearest = run.nearest(time) if run else time
    for rig in found:
        key, live = rig.key, is_live(rig)
        if run and live and time > first and key in run.bodies:
            _show_played(rig, run, nearest)
            continue
        state = start_state.holder(rig.obj) if live and rig.obj.mode != "SCULPT" else None
        start_display.show(rig.modifier.node_group, state)
        is_rolled = (scene.pliant.pre_roll or state) and rig.obj.mode == "OBJECT"
        if run and live and is_rolled and time == first and key in run.bodies:
            _show_played(rig, run, nearest)
        # A file reopened in mid-shot has no run, and keeps the pose that it was saved in.
        elif not live or time <= first or run or key in _bound or playing.errors:
            rig.show_rest(_floor(scene, rig.obj) if live and time >= first else None)
            node_tree.set_failure(rig.modifier.node_group, live and features.can_fail(rig.obj))
            _shown.pop(key, None)


def shown(key: int) -> tuple[Run, float] | None:
    """The run and the time that a rig shows, unless it is at rest."""
    return _shown.get(key)


def _show_played(rig: Rig, run: Run, time: float) -> None:
    key, body = rig.key, run.bodies[rig.key]
    if (before := shown(key)) == (run, time):
        return
    bind(rig, body)
    is_new = not before or before[0] is not run
    (rig.show_nodes if is_new else rig.move_nodes)(run.nodes(key, time), body.embedding)
    if is_new or key in run.failing:
        rig.show_torn(run.torn(key, time))
    _shown[key] = run, time


def _floor(scene: Any, obj: Any) -> float | None:
    if not scene.pliant.ground or obj.pliant.fixed:
        return None
    return scene.pliant.ground_height + obj.pliant.collision_offset


def check_rendered(scene: Any, found: list[Rig]) -> None:
    """Tells the user of a frame that is rendered without having been played."""
    playing, frame = player(scene), int(time_range.played(scene, time_range.due(scene)))
    is_cached = playing.run and frame in playing.run.cached
    if frame > time_range.first(scene) and any(map(is_live, found)) and not is_cached:
        playing.unrendered = f"Frame {frame} was rendered unsimulated. Play it, then render."
        print(f"Pliant: {playing.unrendered}")


def errors(scene: Any, rig: Rig) -> list[str]:
    """What keeps a body from being simulated or shown."""
    if not rig.is_whole:
        return ["Its helpers are missing. Press Prepare."]
    if rig.is_baked:
        return []
    playing = player(scene)
    found = [playing.errors.get(rig.key), playing.errors.get(None)]
    found.append(playing.run.failure if playing.run else None)
    if amiss := modifier_stack.misplaced(rig.obj, rig.modifier):
        found.append(f"The {amiss}. Press Prepare.")
    if not time_range.is_at_start(scene) and is_live(rig) and not any(found):
        if playing.run and rig.key not in playing.run.bodies:
            found.append("It joins in once you return to the start frame.")
        elif not rig.fits_its_mesh:
            found.append("Its vertex count has changed. Return to the start frame.")
        elif playing.run and features.has_target(rig.obj) and rig.key not in playing.run.led:
            found.append("It follows its animation once you return to the start frame.")
        elif (
            playing.run
            and features.holds_gas(rig.obj)
            and not playing.run.bodies[rig.key].body.holds_gas
        ):
            found.append("It inflates once you return to the start frame.")
    return [text for text in found if text]


def messages(scene: Any) -> list[str]:
    """Where Live runs otherwise than asked."""
    playing = player(scene)
    said = [playing.unrendered, playing.notice, playing.drag_failure, *playing.notes]
    if run := playing.sandbox or playing.run:
        gone = (run.bodies[key].body.name for key in sorted(run.lost))
        said += [f"{name} is gone, but still acts until you return to the start." for name in gone]
        said += run.simulation.messages
    return [text for text in said if text]
