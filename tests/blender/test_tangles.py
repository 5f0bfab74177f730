"""A tangled start is simulated, marked in the viewport, and can be selected."""

import numpy as np
import pytest


@pytest.fixture
def tangled(studio):
    studio.scene.frame_end, studio.scene.pliant.ground = 3, False
    grid = {"x_subdivisions": 6, "y_subdivisions": 6, "size": 1}
    flat = studio.body("CLOTH", "grid", "Flat", location=(0, 0, 1), **grid)
    turned = {"location": (0.05, 0.02, 1.03), "rotation": (0, np.pi / 2, 0)}
    return flat, studio.body("CLOTH", "grid", "Steep", **turned, **grid)


@pytest.mark.parametrize("solver", ["LIVE", "FINAL"])
def test_the_place_is_marked_on_the_start_frame_and_a_button_selects_it(studio, tangled, solver):
    bpy, tangles = studio.bpy, studio.adapter("ui.intersection_overlay")
    assert not tangles.PLIANT_PT_tangles.poll(bpy.context)
    if solver == "LIVE":
        studio.prepare(*tangled)
        studio.play(3)
    else:
        studio.scene.pliant.solver = solver
        studio.bake()
        studio.scene.frame_set(3)
    assert tangles.PLIANT_PT_tangles.poll(bpy.context)
    assert not len(tangles.marks(bpy.context))

    assert bpy.ops.pliant.select_tangle(index=0, side=0) == {"FINISHED"}
    assert (bpy.context.object, bpy.context.mode) == (tangled[0], "EDIT_MESH")
    bpy.ops.object.mode_set(mode="OBJECT")
    chosen = {round(6 * v.co.x) for v in tangled[0].data.vertices if v.select}
    assert chosen == {0, 1}
    marks = tangles.marks(bpy.context)
    assert len(marks) > 5
    assert abs(marks[:, [0, 2]] - (0.05, 1)).max() < 1e-5
    bpy.context.window_manager.pliant_mark_tangles = False
    assert not len(tangles.marks(bpy.context))
    bpy.context.window_manager.pliant_mark_tangles = True
    with pytest.raises(RuntimeError, match="hidden or gone"):
        bpy.ops.pliant.select_tangle(index=5)


def test_a_strict_start_is_refused_by_name(studio, tangled):
    studio.scene.pliant.solver, studio.scene.pliant.strict_start = "FINAL", True
    with pytest.raises(RuntimeError, match='"Flat" and body "Steep" cross near'):
        studio.bake()
