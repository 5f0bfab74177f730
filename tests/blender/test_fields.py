"""Blender's force fields move a body as they move Blender's particles."""

import numpy as np
import pytest

PLACES = [(1.5, 0.4, 2.0), (-0.6, 1.1, -0.9), (0.3, -2.6, 1.2), (0.5, 0.1, 0.9), (-3, -2, 3.5)]
FADING = {"falloff_power": 1.5, "use_min_distance": True, "distance_min": 0.7}
LIMITED = {"use_max_distance": True, "distance_max": 3, "falloff_power": 0.5}
CASES = {
    "force": ("FORCE", FADING),
    "attracting line": ("FORCE", {"shape": "LINE", "strength": -2, **LIMITED}),
    "plane": ("FORCE", {"shape": "PLANE", "flow": 2, **FADING}),
    "gravitation": ("FORCE", {"use_gravity_falloff": True, "z_direction": "NEGATIVE"}),
    "wind": ("WIND", FADING),
    "one-sided wind": ("WIND", {"shape": "POINT", "z_direction": "POSITIVE", **LIMITED}),
    "tube": ("WIND", {"falloff_type": "TUBE", "radial_falloff": 2, "use_radial_max": True,
                      "radial_max": 2.2, **FADING}),
    "cone": ("FORCE", {"falloff_type": "CONE", "radial_falloff": 0.3, "use_radial_min": True,
                       "radial_min": 20, **FADING}),
    "vortex": ("VORTEX", LIMITED),
    "point vortex": ("VORTEX", {"shape": "POINT", **FADING}),
}  # fmt: skip


def add_field(studio, kind, name=None, **settings):
    """In a collection within the scene's collection of fields."""
    bpy, scene = studio.bpy, studio.scene
    if not scene.pliant.fields:
        scene.pliant.fields = bpy.data.collections.new("Fields")
        scene.collection.children.link(scene.pliant.fields)
        scene.pliant.fields.children.link(bpy.data.collections.new("Within"))
    bpy.ops.object.effector_add(type=kind)
    obj = bpy.context.object
    obj.name = name or obj.name
    obj.users_collection[0].objects.unlink(obj)
    scene.pliant.fields.children[0].objects.link(obj)
    for setting, value in settings.items():
        setattr(obj.field, setting, value)
    return obj


def particle_accelerations(studio, places, velocity=(0, 0, 0)):
    mesh = studio.bpy.data.meshes.new("Emitter")
    mesh.from_pydata([tuple(place) for place in places], [], [])
    studio.scene.collection.objects.link(emitter := studio.bpy.data.objects.new("Emitter", mesh))
    emitter.modifiers.new("Particles", "PARTICLE_SYSTEM")
    own = emitter.particle_systems[0].settings
    own.count, own.frame_end, own.emit_from, own.use_emit_random = len(places), 1, "VERT", False
    own.normal_factor, own.object_align_factor, own.timestep = 0, velocity, 0.001
    speeds = []
    for frame in (1, 2, 3):
        studio.scene.frame_set(frame)
        shown = emitter.evaluated_get(studio.bpy.context.evaluated_depsgraph_get())
        speeds.append(np.array([each.velocity[:] for each in shown.particle_systems[0].particles]))
    studio.bpy.data.objects.remove(emitter)
    studio.scene.frame_set(1)
    return (speeds[2] - speeds[1]) / 0.001


def weightless(studio):
    studio.scene.use_gravity = studio.scene.pliant.ground = False


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(("solver", "metres"), [("LIVE", 1), ("FINAL", 1), ("LIVE", 0.1)])
def test_a_light_body_is_accelerated_as_a_particle_is(studio, case, solver, metres):
    weightless(studio)
    scene, (kind, settings), velocity = studio.scene, CASES[case], (0.3, 0, -0.2)
    scene.unit_settings.scale_length, scene.pliant.solver, scene.render.fps = metres, solver, 1000
    field = add_field(studio, kind, **{"strength": 3, **settings})
    field.location, field.rotation_euler, field.scale = (0.2, -0.1, 0.3), (0.4, -0.3, 1), (2, 2, 2)
    expected = particle_accelerations(studio, PLACES, velocity)
    assert abs(expected).max() > 0.3
    light = {"density": 500, "velocity": velocity, "young": 1e3}
    for place in PLACES:
        studio.body("SOLID", size=0.04, location=place, resolution=0.04, settings=light)

    def accelerations():
        simulation = studio.pliant.Simulation(studio.described)
        simulation.step()
        speeds = simulation.state().velocities / metres
        bodies = simulation.model.bodies
        return 1000 * np.array([speeds[body.nodes].mean(axis=0) - velocity for body in bodies])

    np.testing.assert_allclose(accelerations(), 2 * expected, rtol=0.02, atol=0.03)
    scene.pliant.fields = None
    np.testing.assert_allclose(accelerations(), 0, atol=0.001)


def test_turbulence_has_the_strength_and_the_scale_of_blender_s(studio):
    weightless(studio)
    add_field(
        studio, "TURBULENCE", strength=2, size=1.5, seed=1
    )  # Blender takes one from the clock.
    places = np.random.default_rng(0).uniform(-20, 20, (1500, 3))
    places = np.concatenate([places, places + np.array([0.3, 0.3, 0.2])])
    studio.body("SOLID")
    simulation = studio.pliant.Simulation(studio.described)
    loads = studio.pliant.model.loads.Loads.of(
        simulation.model, studio.pliant.Inputs.at(simulation.scene, 1)
    )
    ours = loads.taken(np.zeros(len(places), int)).at(places)[0]
    theirs = particle_accelerations(studio, places)
    assert ours.std() == pytest.approx(theirs.std(), rel=0.15)
    alike = [np.corrcoef(*pushes.reshape(2, -1))[0, 1] for pushes in (ours, theirs)]
    assert alike[0] == pytest.approx(alike[1], abs=0.12)


def blown_cube(studio):
    weightless(studio)
    studio.scene.frame_end = 8
    wind = add_field(studio, "WIND", "Fan", strength=20)
    return studio.prepare(studio.add()), wind


@pytest.mark.parametrize("hidden", [False, True])
def test_live_follows_an_animated_field_as_a_bake_does(studio, hidden):
    cube, wind = blown_cube(studio)
    studio.key(wind, "rotation_euler", {1: (0, 0, 0), 8: (0, 1.5, 0)})
    studio.key(wind.field, "strength", {1: 5, 8: 40})
    studio.key(cube.pliant, "field_scale", {1: 1, 8: 2})
    wind.hide_viewport = hidden
    studio.replay(3)
    studio.scene.frame_set(8)
    played = studio.shown(cube)
    assert (played - studio.modelled(cube)).mean(axis=0)[[0, 2]].min() > 0.2
    simulation = studio.pliant.Simulation(studio.described)
    for _ in range(7):
        simulation.step()
    np.testing.assert_allclose(played, simulation.positions(cube.name), atol=1e-5)


def test_live_drops_what_an_edit_to_a_field_outdates(studio):
    cube, wind = blown_cube(studio)

    def risen():
        studio.bpy.context.view_layer.update()
        studio.replay(6)
        return (studio.shown(cube) - studio.modelled(cube))[:, 2].mean()

    first, run = risen(), studio.run
    assert first > 0.3 and risen() == first and studio.run is run
    wind.field.strength = 40
    assert risen() == pytest.approx(2 * first, rel=1e-3)
    studio.bpy.data.objects.remove(wind)
    studio.play(8)
    assert not studio.said(cube) and risen() == pytest.approx(0, abs=1e-6)


def test_gravity_scale_acts_on_one_body(studio):
    cube, other = studio.add(), studio.add(location=(5, 0, 3))
    cube.pliant.gravity_scale = -1
    studio.prepare(cube, other)
    studio.play(6)
    rises = [(studio.shown(obj) - studio.modelled(obj))[:, 2].mean() for obj in (cube, other)]
    assert rises[0] > 0.2 and rises[0] == pytest.approx(-rises[1], rel=1e-3)


def test_a_change_to_a_field_makes_a_bake_stale(studio, tmp_path):
    cube, wind = blown_cube(studio)
    studio.key(wind.field, "strength", {1: 5, 8: 40})
    studio.save(tmp_path / "shot.blend")
    bake = studio.bake()
    assert (bake.positions(cube.name, 8) - bake.positions(cube.name, 1))[:, 2].min() > 0.2
    wind.name = "Renamed"
    studio.scene.frame_set(5)
    assert not studio.stale
    studio.adapter("bake.validate").require_valid(studio.scene)
    wind.field.flow = 3
    assert "set of force fields has changed" in studio.stale
    with pytest.raises(studio.pliant.InputError, match='field "Renamed": flow is 3'):
        studio.adapter("bake.validate").require_valid(studio.scene)


def test_the_panel_counts_what_acts_and_names_what_does_not(studio):
    add_field(studio, "VORTEX", "Fan", noise=1)
    add_field(studio, "WIND", noise=1)
    add_field(studio, "MAGNET", "Magnet")
    studio.scene.pliant.fields.objects.link(studio.empty("Stray"))
    count, notes = studio.adapter("ui.force_panel").summary(studio.scene)
    assert count == "Acting: 2 of 4"
    assert [note[:26] for note in notes] == [
        "Magnet is a Magnetic field",
        "Stray is not a force field",
        "Fan: its Noise Amount is i",
    ]
