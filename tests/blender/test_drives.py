"""Driven rigid bodies, whose target is the object's own animation."""

import numpy as np
import pytest

from tests.blender.figures import gap, sidebar

LAST = 10
TRACKING = 5e-4  # Metres.


def _block(studio, name, y):
    return studio.body("RIGID", name=name, size=0.1, location=(0, y, 1), settings={"driven": True})


def _swing(studio, obj, y):
    studio.key(obj, "location", {1: (0, y, 1), LAST: (0.1, y, 1.05)})
    studio.key(obj, "rotation_euler", {1: (0, 1.2, 0), LAST: (0.3, 2, 0.2)})  # Through gimbal lock.
    return obj


def _blocks(studio):
    """One moved by each of keys, a parent, a constraint and a driver."""
    studio.scene.frame_end = LAST
    keyed = _swing(studio, _block(studio, "Keyed", 0), 0)
    child, copy = _block(studio, "Child", 0), _block(studio, "Copy", 2)
    child.parent, child.location = _swing(studio, studio.empty("Parent"), 1), (0.1, 0, 0)
    child.scale = (1, -2, 1)
    copy.constraints.new("COPY_TRANSFORMS").target = _swing(studio, studio.empty("Guide"), 2)
    computed = _block(studio, "Computed", 3)
    computed.driver_add("location", 0).driver.expression = "0.1 * (1 - cos((frame - 1) / 4))"
    studio.scene.frame_set(1)
    return [keyed, child, copy, computed]


def _worst_lag(studio, blocks):
    lags = []
    for frame in range(1, LAST + 1):
        studio.scene.frame_set(frame)
        lags += [gap(studio.shown(each), studio.modelled(each)) for each in blocks]
    return max(lags)


@pytest.mark.parametrize("solver", ["LIVE", "FINAL"])
def test_it_tracks_keys_a_parent_a_constraint_and_a_driver(studio, solver):
    blocks, studio.scene.pliant.solver = _blocks(studio), solver
    starts = [studio.modelled(each) for each in blocks]
    if solver == "LIVE":
        studio.prepare(*blocks)
    else:
        bake = studio.bake()
    assert _worst_lag(studio, blocks) < TRACKING
    for each, start in zip(blocks, starts, strict=True):
        if solver == "LIVE":
            assert not studio.said(each)
            solved = studio.run.simulation.positions(each.name)
        else:
            solved = bake.positions(each.name, LAST)
        assert gap(studio.shown(each), solved) < 1e-5 and gap(solved, start) > 0.1


def test_what_shows_is_the_solved_pose_and_not_the_target(studio):
    block = studio.prepare(_block(studio, "Block", 0))
    studio.key(block, "location", {1: (0, 0, 0.1), 6: (0, 0, -0.1)})
    studio.replay(LAST)
    assert studio.modelled(block)[:, 2].min() == pytest.approx(-0.15)
    assert studio.shown(block)[:, 2].min() == pytest.approx(0, abs=2e-3)


def test_a_keyed_strength_lets_go_and_an_undriven_body_ignores_its_keys(studio):
    held, loose = _block(studio, "Held", 0), _swing(studio, _block(studio, "Loose", 1), 1)
    loose.pliant.driven = False
    studio.key(held.pliant, "drive_strength", {4: held.pliant.drive_strength, 5: 0})
    studio.prepare(held, loose)
    studio.play(4)
    assert studio.shown(held)[:, 2].mean() == pytest.approx(1, abs=TRACKING)
    studio.play(LAST)
    assert studio.shown(held)[:, 2].mean() < 0.85
    assert studio.shown(loose)[:, 0].mean() == pytest.approx(0, abs=1e-4)
    assert {"driven", "drive_strength", "turn_strength"} <= sidebar(studio, held)[0]
    assert "drive_strength" not in sidebar(studio, loose)[0]


def _lift_last_key(studio, obj):
    curve = studio.adapter("compat").keyed_curves(obj)[2]
    curve.keyframe_points[-1].co.y += 0.05
    curve.update()


EDITS = {
    "Keyed": lambda studio: _lift_last_key(studio, studio["Keyed"]),
    "Child": lambda studio: _lift_last_key(studio, studio["Parent"]),
    "Copy": lambda studio: _lift_last_key(studio, studio["Guide"]),
    "Computed": lambda studio: setattr(
        studio["Computed"].animation_data.drivers[0].driver, "expression", "(frame - 1) / 200"
    ),
}


def test_an_edit_to_what_moves_it_restarts_live_and_makes_a_bake_stale(studio):
    blocks = _blocks(studio)
    studio.prepare(*blocks)
    studio.play(3)
    for name, edit in EDITS.items():
        run = studio.run
        studio.replay(3)
        assert studio.run is run
        edit(studio)
        studio.replay(3)
        assert studio.run is not run, name
    studio.bake()
    assert not studio.stale
    for name in ("Child", "Copy", "Keyed"):
        EDITS[name](studio)
        assert f'body "{name}": its place or animation has changed' in studio.stale
    with pytest.raises(RuntimeError, match=r"location"):
        studio.bpy.ops.pliant.validate()


def test_an_exported_scene_holds_the_targets(studio, tmp_path):
    blocks = _blocks(studio)
    studio.bpy.ops.pliant.export_scene(filepath=str(tmp_path / "drives.toml"))
    simulation = studio.pliant.Simulation(studio.pliant.load_scene(tmp_path / "drives.toml"))
    for _ in range(LAST - 1):
        simulation.step()
    studio.scene.frame_set(LAST)
    lags = [gap(simulation.positions(each.name), studio.modelled(each)) for each in blocks]
    assert np.max(lags) < TRACKING
