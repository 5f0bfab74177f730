"""Prepare and Remove, and what they do with bad input."""

import time
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal


def _portrait(studio, obj):
    """Everything about an object that Pliant could have disturbed."""
    mesh, keys = obj.data, obj.data.shape_keys
    return {
        "vertices": studio.local(mesh).tobytes(),
        "shown": studio.shown(obj).tobytes(),
        "faces": [face.vertices[:] for face in mesh.polygons],
        "attributes": sorted(mesh.attributes.keys()),
        "uvs": [corner.uv[:] for layer in mesh.uv_layers for corner in layer.data],
        "keys": keys and [(k.value, [p.co[:] for p in k.data]) for k in keys.key_blocks],
        "modifiers": [(each.name, each.is_active) for each in obj.modifiers],
        "matrix": np.array(obj.matrix_world).tobytes(),
        "custom": (list(obj.keys()), list(mesh.keys())),
        "animated": obj.animation_data is not None,
        "file": studio.census(),
    }


def test_remove_restores_suzanne_exactly(studio):
    suzanne = studio.add("monkey", resolution=0, size=0.6, rotation=(0.2, 0.3, 0))
    suzanne.shape_key_add(name="Basis")
    suzanne.shape_key_add(name="Nudge").data[0].co.z += 0.1
    suzanne.modifiers.new("Smooth", "SUBSURF")
    before = _portrait(studio, suzanne)
    studio.prepare(suzanne)
    suzanne.pliant.young = 2e4
    suzanne.pliant.keyframe_insert("young")
    suzanne.pliant.driver_add("damping")
    studio.play(6)
    playing = _portrait(studio, suzanne)
    assert playing["shown"] != before["shown"]
    for untouched in ("vertices", "faces", "attributes", "uvs", "keys"):
        assert playing[untouched] == before[untouched]
    assert studio.bpy.ops.pliant.remove() == {"FINISHED"}
    assert _portrait(studio, suzanne) == before
    assert (suzanne.pliant.kind, suzanne.pliant.young) == ("NONE", 5e4)


def test_remove_keeps_the_users_own_keys(studio):
    cube = studio.prepare(studio.add())
    cube.keyframe_insert("location", index=0)
    cube.pliant.keyframe_insert("young")
    studio.bpy.ops.pliant.remove()
    curves = studio.adapter("compat").keyed_curves(cube)
    assert [curve.data_path for curve in curves] == ["location"]


def test_preparing_again_on_any_frame_starts_from_the_modelled_shape(studio):
    cube = studio.prepare(studio.add())
    studio.play(20)
    first, census = studio.shown(cube), studio.census()
    studio.prepare(cube)
    assert studio.scene.frame_current == 1
    assert_array_equal(studio.shown(cube), studio.modelled(cube))
    studio.play(20)
    assert_array_equal(studio.shown(cube), first)
    assert studio.census() == census


def test_a_batch_goes_in_name_order_and_on_past_a_failure(studio):
    last, bad, first = studio.add(name="C"), studio.add("circle", "B"), studio.add(name="A")
    batch = studio.adapter("live.prepare_batch").Batch([last, bad, first])
    shares = []
    while not batch.is_done:
        shares.append(batch.progress[0])
        batch.work(studio.scene, None)
    assert shares == [0, 1 / 3, 2 / 3]
    assert batch.prepared == ["A", "C"]
    assert [failure.split(":")[0] for failure in batch.failures] == ['body "B"']
    studio.bpy.ops.object.light_add()
    studio.prepare(last, bad, first, studio.bpy.context.object)
    assert [obj.pliant.kind for obj in (first, bad, last)] == ["SOLID", "NONE", "SOLID"]
    assert not bad.modifiers


def test_an_abandoned_batch_keeps_finished_bodies_and_leaves_no_half(studio):
    done, dropped = studio.add(name="A"), studio.add(name="B", resolution=0.05)
    batch = studio.adapter("live.prepare_batch").Batch([done, dropped])
    batch.work(studio.scene, None)
    census = studio.census()
    batch.work(studio.scene, 0)
    assert batch.prepared == ["A"] and not batch.is_done
    assert studio.census() == census and not dropped.modifiers and dropped.pliant.kind == "NONE"


_SPOILERS = {
    "no vertices": lambda obj: obj.data.clear_geometry(),
    "no faces": lambda obj: (obj.data.clear_geometry(), obj.data.vertices.add(3)),
    "vertex 2 .*NaN": lambda obj: obj.data.vertices.foreach_set(
        "co", [1] * 8 + [np.nan] + [1] * 15
    ),
    "scale.* is zero": lambda obj: setattr(obj, "scale", (1, 0, 1)),
    "resolution 1e-05 .*node_budget": lambda obj: setattr(obj.pliant, "resolution", 1e-5),
    'no vertex group "gone"': lambda obj: setattr(obj.pliant, "pin_group", "gone"),
    'modifier "Softbody" must come first': lambda obj: obj.modifiers.new("Softbody", "SOFT_BODY"),
    "newer Pliant": lambda obj: setattr(obj.pliant, "format_version", 999),
}


@pytest.mark.parametrize("cause", _SPOILERS)
def test_bad_input_is_named_and_changes_nothing(studio, cause):
    obj = studio.add(name="100% {odd}")
    _SPOILERS[cause](obj)
    before = _portrait(studio, obj)
    with pytest.raises(RuntimeError, match=r'body "100% \{odd\}": .*' + cause):
        studio.bpy.ops.pliant.prepare()
    assert _portrait(studio, obj) == before
    assert obj.pliant.kind == "NONE"


def test_a_failed_prepare_keeps_the_earlier_one(studio):
    cube = studio.prepare(studio.add())
    census = studio.census()
    cube.pliant.resolution = 1e-5
    with pytest.raises(RuntimeError, match="node_budget"):
        studio.bpy.ops.pliant.prepare()
    cube.pliant.resolution = 0.5
    studio.play(5)
    assert studio.census() == census and studio.shown(cube)[:, 2].mean() < 2.9


def test_the_estimate_comes_before_building_and_only_after_a_change(studio):
    estimates, timers = studio.adapter("bodies.estimates"), studio.bpy.app.timers
    ball = studio.add("ico_sphere", resolution=0.15, subdivisions=3)
    assert estimates.latest(studio.scene, ball) is None
    assert timers.is_registered(estimates.refresh)
    timers.unregister(estimates.refresh)  # Timers do not run without a window.
    estimates.refresh()
    solid = estimates.latest(studio.scene, ball)
    assert not timers.is_registered(estimates.refresh) and not ball.modifiers
    studio.prepare(ball)
    studio.play(2)
    assert solid.nodes == pytest.approx(len(studio.run.simulation.nodes(ball.name)), rel=0.2)
    ball.pliant.resolution = 1e-5
    assert estimates.latest(studio.scene, ball) is None
    assert timers.is_registered(estimates.refresh)
    estimates.refresh()
    assert "node_budget" in estimates.latest(studio.scene, ball)


@pytest.fixture
def compiling(studio, monkeypatch):
    """The warm-up, with workers that compile for ever. It lists the order of each in `orders`."""
    warmup, orders = studio.adapter("live.warmup"), []

    def worker(order):
        orders.append([each.name for each in order])
        process = SimpleNamespace(poll=lambda: None)
        forecast = warmup.Forecast(order, time.monotonic())
        own = {"pending": tuple(order), "process": process, "forecast": forecast}
        return SimpleNamespace(is_compiling=True, end=lambda: None, **own)

    monkeypatch.setattr(warmup, "_Worker", worker)
    monkeypatch.setattr(warmup, "orders", orders, raising=False)
    yield warmup
    warmup.stop()


def test_a_scene_waits_only_for_the_kernels_that_it_needs(studio, compiling):
    cube, needed = studio.prepare(studio.add()), set()
    additions = (
        ({"LONE_SOLID"}, lambda: None),
        ({"SOLIDS"}, lambda: studio.prepare(studio.add(location=(5, 0, 3)))),
        ({"CLOTH", "LIVE"}, lambda: studio.body("COLLIDER", location=(9, 0, 0))),
        ({"PLASTICITY"}, lambda: setattr(cube.pliant, "yield_stretch", 1.1)),
    )
    for names, add in additions:
        add()
        needed |= names
        for milestone in compiling.Milestone:
            compiling._work_on([milestone])
            studio.replay(2)
            waits = "once the kernels are compiled" in studio.said(cube)
            assert waits == (milestone.name in needed), milestone
        compiling.stop()


def test_the_open_scenes_kernels_go_first_and_the_worker_restarts_once(studio, compiling):
    sail = studio.body("CLOTH", "grid", settings={"stretch_limit": 0.1})
    compiling.start()
    compiling._worker.is_compiling = False
    assert compiling._poll() and not compiling.is_ready([sail]) and len(compiling.orders) == 1
    compiling._worker.is_compiling = True
    compiling._poll()
    usual, hurried = compiling.orders
    assert hurried[:2] == ["CLOTH", "GARMENTS"] and sorted(hurried) == sorted(usual)
    cube = studio.body("SOLID")
    for _ in range(2):
        assert not compiling.is_ready([cube]) and not compiling.is_ready([sail])
    assert len(compiling.orders) == 2, "the lone solid was next anyway"


def test_the_warm_up_worker_reports_progress_and_can_be_stopped(studio):
    warmup, cube = studio.adapter("live.warmup"), studio.prepare(studio.add())
    warmup.start()
    try:
        process = warmup._worker.process
        assert warmup.progress() < 0.1
        studio.scene.frame_set(2)
        assert "once the kernels are compiled" in studio.said(cube)
        assert process.wait() == 0
        assert warmup.progress() is None
        studio.scene.frame_set(3)
        assert studio.run.simulation.frame == 3
        warmup.start()
        process = warmup._worker.process
    finally:
        warmup.stop()
    assert process.poll() not in (None, 0)
