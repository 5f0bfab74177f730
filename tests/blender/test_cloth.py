"""A cloth's tailoring: its measures, pattern, pressure and wind, and what makes a bake stale."""

import numpy as np
import pytest

from tests.blender import figures
from tests.blender.figures import both_solvers
from tests.blender.garments import facing, left, pair, panel, right, sew
from tests.blender.test_fields import add_field


def measures(obj):
    return obj.pliant.fabric_weight, obj.pliant.fabric_stretch, obj.pliant.fabric_bend


def keyed_as(obj, scale):
    obj.shape_key_add(name="Basis")
    key = obj.shape_key_add(name="Rest")
    key.value = 0
    for point in key.data:
        point.co.x *= scale
    return key


def ball(studio, **settings):
    obj = studio.body("CLOTH", "ico_sphere", "Ball", subdivisions=2, radius=0.2)
    studio.bpy.ops.pliant.apply_recipe(recipe="LATEX")
    for setting, value in settings.items():
        setattr(obj.pliant, setting, value)
    return obj


@pytest.mark.parametrize("metres", [1, 0.01])
def test_the_tailors_measures_show_a_recipe_as_it_was_measured(studio, metres):
    studio.scene.unit_settings.scale_length = metres
    cloth = panel(studio)
    assert measures(cloth) == pytest.approx((140, 200, 16), rel=0.01)
    studio.bpy.ops.pliant.apply_recipe(recipe="LEATHER")
    assert measures(cloth) == pytest.approx((800, 9000, 300), rel=0.01)


def test_each_measure_sets_its_own_modulus_and_leaves_the_others(studio):
    cloth = studio.body("CLOTH", "grid")
    weight, _, bend = measures(cloth)
    plain = studio.described.bodies[0].chosen_moduli
    cloth.pliant.fabric_stretch = 300
    assert measures(cloth) == pytest.approx((weight, 300, bend))
    cloth.pliant.fabric_weight, cloth.pliant.fabric_bend = 150, 2 * bend
    (body,) = studio.described.bodies
    assert (body.density, body.young) == pytest.approx((150, 3e5))
    assert body.shear_young == plain["shear_young"]
    assert body.bending_young == pytest.approx(2 * plain["bending_young"])


@both_solvers
def test_cloth_takes_the_shape_of_its_rest_key_or_its_uvs_or_shrinks_where_painted(studio, solver):
    figures.stage(studio, 12, gravity=False)
    keyed, mapped, painted = (panel(studio, at=(0, y, 1), damping=20) for y in (0, 1, 2))
    keyed.pliant.rest_key = keyed_as(keyed, 0.8).name
    keyed.scale = (1.5, 1, 1)
    for corner in mapped.data.uv_layers.new(name="Pattern").uv:
        corner.vector.x *= 0.64
    mapped.data.uv_layers.active_index, mapped.pliant.rest_shape = 1, "UV"
    figures.paint(studio, painted, "Half", lambda x, y, z: x > -0.01)
    painted.pliant.shrink_group = "Half"
    studio.key(painted.pliant, "shrink", {1: 0, 6: 0.1})
    a, b, c = (film[-1] for film in figures.simulated(studio, solver, keyed, mapped, painted))

    def lengths(points, *sides):
        runs = (points[side(*studio.local(painted.data).T)] for side in sides)
        return [np.linalg.norm(np.diff(run, axis=0), axis=1).sum() for run in runs]

    assert lengths(a, lambda x, y, z: y < -0.19, left) == pytest.approx((0.48, 0.4), abs=0.01)
    assert lengths(b, lambda x, y, z: y < -0.19, left) == pytest.approx((0.32, 0.5), abs=0.01)
    assert lengths(c, left, right) == pytest.approx((0.4, 0.36), abs=0.01)


@both_solvers
def test_pressure_that_is_keyed_from_nothing_inflates(studio, solver):
    figures.stage(studio, 10, gravity=False)
    obj = ball(studio)
    studio.key(obj.pliant, "pressure", {3: 0, 8: 600})
    (film,) = figures.simulated(studio, solver, obj)
    first, waiting, last = (figures.volume(obj, film[at]) for at in (0, 2, -1))
    assert waiting == pytest.approx(first, rel=1e-3) and last > 1.1 * first


def test_pressure_that_is_first_set_while_playing_waits_for_the_start_frame(studio):
    figures.stage(studio, 10, gravity=False)
    obj = studio.prepare(ball(studio))
    studio.play(3)
    obj.pliant.pressure = 600
    studio.play(6)
    assert studio.run.cached[-1] == 6 and "inflates once you return" in studio.said(obj)
    studio.replay(6)
    assert np.ptp(studio.shown(obj)[:, 2]) > 0.41 and not studio.said(obj)


def test_a_winds_noise_and_seed_act_alike_in_live_and_in_a_bake(studio):
    def played():
        studio.replay(8)
        return studio.shown(cloth)

    figures.stage(studio, 8, gravity=False)
    wind, cloth = add_field(studio, "WIND", strength=3), studio.prepare(panel(studio))
    calm = played()
    studio.key(wind.field, "noise", {1: 0, 3: 2})
    gusty = played()
    wind.field.seed += 1
    other = played()
    assert min(figures.gap(calm, gusty), figures.gap(gusty, other)) > 0.01
    assert figures.gap(studio.bake().positions("Panel", 8), other) < 1e-4


def _move_a_uv(studio):
    studio["Panel"].data.uv_layers.active.uv[0].vector.x -= 0.01
    studio["Panel"].data.update()


def _repaint(studio):
    studio["Panel"].vertex_groups["Half"].add([0], 0.5, "REPLACE")
    studio["Panel"].data.update()


EDITS = {
    "sewing": lambda s: sew(s, {s["Panel"]: facing}, reverse=True),
    "seam to another": lambda s: sew(s, {s["Panel"]: right, s["Third"]: left}),
    "UV map": _move_a_uv,
    "shrink_group": _repaint,
    "rest shape key": lambda s: setattr(s["Third"].pliant, "rest_key", "Rest"),
    "pressure": lambda s: setattr(s["Third"].pliant, "pressure", 1),
    "fail_stretch": lambda s: setattr(s["Third"].pliant, "fail_stretch", 2),
    "layer": lambda s: setattr(s["Third"].pliant, "layer", 1),
    "air_density": lambda s: setattr(s.scene.pliant, "air_density", 1),
    "noise": lambda s: setattr(s["Wind"].field, "seed", s["Wind"].field.seed + 1),
}


def test_each_new_input_restarts_live_and_makes_a_bake_stale(studio):
    ops, cloth = studio.bpy.ops.pliant, pair(studio, (4, 7), rest_shape="UV", shrink_group="Half")
    figures.stage(studio, 2)
    figures.paint(studio, cloth, "Half", lambda x, y, z: x > 0)
    sew(studio, {cloth: facing})
    keyed_as(panel(studio, "Third", (1, 0, 1)), 0.9)
    add_field(studio, "WIND", "Wind", noise=1)
    studio.prepare(cloth, studio["Third"])
    for name, change in EDITS.items():
        studio.replay(2)
        run = studio.run
        studio.replay(2)
        assert studio.run is run
        folder = studio.bake().folder
        assert not studio.stale and ops.validate() == {"FINISHED"}
        change(studio)
        assert name in studio.stale
        with pytest.raises(RuntimeError, match=r"changed|baked as"):
            ops.validate()
        ops.detach()
        studio.replay(2)
        assert studio.run not in (run, None) and folder.is_dir()


@pytest.mark.parametrize("fault", ["no area in its UVs", "encloses no volume"])
def test_a_bad_pattern_or_seal_is_refused_and_can_be_selected(studio, fault):
    cloth, is_sealed = panel(studio), "volume" in fault
    cloth.pliant.sealed, cloth.pliant.rest_shape = is_sealed, "MESH" if is_sealed else "UV"
    for corner in cloth.data.uv_layers.active.uv[:4]:
        corner.vector = (0, 0)
    with pytest.raises(RuntimeError, match=f'"Panel".*{fault}'):
        studio.bpy.ops.pliant.prepare()
    studio.bpy.ops.pliant.select_fault(object="Panel")
    assert cloth.data.total_face_sel == (16 if is_sealed else 1)


@pytest.mark.parametrize(
    ("setting", "value", "said"),
    [
        ("rest_key", "Gone", 'no shape key "Gone"'),
        ("shrink_group", "Gone", 'no vertex group "Gone" to shrink'),
        ("rest_shape", "UV", "UV Map, but it has none"),
    ],
)
def test_what_a_pattern_names_must_exist(studio, setting, value, said):
    cloth = panel(studio, **{setting: value})
    cloth.data.uv_layers.remove(cloth.data.uv_layers[0])
    assert said in figures.sidebar(studio, cloth)[1]
    for refusing in (studio.bpy.ops.pliant.prepare, studio.bpy.ops.pliant.bake):
        with pytest.raises(RuntimeError, match=said):
            refusing()
