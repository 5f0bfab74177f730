import numpy as np
import pytest

import pliant
from pliant import ContactPair, InputError, Mesh
from tests.final_scenes import KINDS, body, crosses, final, run, sheet, start, straight
from tests.scenes import VACUUM, G, box, joined

FLOOR = body("collider", sheet((4, 4), (1, 1)), "floor", contact_material="ice")


def lying(kind, gap=0.001, **settings):
    half = {"cloth": 0.0005, "rod": 0.001}.get(kind, 0.1)
    return body(kind, **{"location": (0, 0, half + gap), "young": 1e6} | settings)


def pair(*materials, **settings):
    return {"contact_pairs": [ContactPair(materials=materials, **settings)]}


@pytest.mark.parametrize("other", ["ice", "ground"])
@pytest.mark.parametrize("friction", [None, 0, 0.1])
def test_a_pair_overrides_friction(other, friction):
    bodies = [lying("rigid", contact_material="wood"), FLOOR][: 1 + (other == "ice")]
    world = {"ground": other == "ground", "gravity": (3, 0, -G)}
    x = run(start(*bodies, **world, **pair(other, "wood", friction=friction)), 10)
    push = 0 if friction is None else 3 - friction * G
    assert x[:, 0].mean() == pytest.approx(push / 2 * (10 / 24) ** 2, rel=0.02, abs=1e-4)


@pytest.mark.parametrize("other", ["ice", "ground"])
def test_a_pair_that_is_off_passes_through(other):
    bodies = [lying("solid", gap=-0.05), FLOOR][: 1 + (other == "ice")]
    off = pair("default", other, enabled=False)
    x = run(start(*bodies, ground=other == "ground", **off), 10)
    assert x[:, 2].min() == pytest.approx(-0.05 - G / 2 * (10 / 24) ** 2, rel=1e-3)


def test_live_honours_pairs_with_the_ground():
    def moved(**settings):
        world = {"ground": True, "gravity": (3, 0, -G), **pair("default", "ground", **settings)}
        simulation = pliant.Simulation(pliant.Scene(bodies=[lying("cage", 0, young=1e5)], **world))
        return run(simulation, 12).mean(axis=0) - [0, 0, 0.1]

    assert moved() == pytest.approx([0, 0, 0], abs=0.02)
    assert moved(friction=0) == pytest.approx([3 / 8, 0, 0], abs=0.02)
    assert moved(enabled=False) == pytest.approx([3 / 8, 0, -G / 8], rel=0.03, abs=1e-3)


@pytest.mark.parametrize("by_pair", [False, True])
def test_resistance_is_the_pressure_that_halves_the_gap(by_pair):
    pressure = 1000 * 0.001 * G
    world = {"contact_resistance": pressure}
    world = pair("default", "ground", resistance=pressure) if by_pair else world
    x = run(start(lying("cloth", 0.01), ground=True, contact_distance=0.01, **world), 24)
    assert x[:, 2] - 0.0005 == pytest.approx(0.005, rel=0.05)


def test_unknown_and_repeated_pairs_are_refused():
    with pytest.raises(InputError, match=r'no body has contact_material "icy".*"ice"'):
        final(FLOOR, **pair("icy", "ground"))
    twice = [ContactPair(materials=names) for names in (("ice", "ground"), ("ground", "ice"))]
    with pytest.raises(InputError, match='"ground" and "ice" is given twice'):
        final(FLOOR, contact_pairs=twice)


def test_a_bake_records_the_table_in_force(tmp_path):
    bodies = lying("rigid", friction=0.02), FLOOR
    scene = final(*bodies, ground=True, frame_end=1, **pair("ice", "default", resistance=7))
    rows = pliant.bake(scene, tmp_path).manifest["contact"]
    table = {tuple(row["materials"]): (row["friction"], row["resistance"]) for row in rows}
    assert table["default", "ice"] == pytest.approx((0.1, 7))
    assert table["default", "ground"] == pytest.approx((0.1, 0))


@pytest.mark.parametrize("kind", KINDS)
def test_collision_offsets_add_to_the_gap(kind):
    floor = body("collider", sheet((4, 4), (1, 1)), "floor", collision_offset=0.02)
    skin = {"cloth": 0.0005, "rod": 0.001}.get(kind, 0)
    x = run(start(lying(kind, 0.04, collision_offset=0.01), floor), 12)
    assert x[:, 2].min() == pytest.approx(0.031 + skin, abs=3e-4)


def test_an_offset_wider_than_the_mesh_does_not_blow_cloth_up():
    cloth = lying("cloth", 0.21, collision_offset=0.2)
    x = run(start(cloth, ground=True), 12)
    assert x == pytest.approx(cloth.mesh.vertices + np.array([0, 0, 0.2015]), abs=1e-3)


@pytest.mark.parametrize("self_contact", [None, False])
def test_a_body_collides_with_itself_unless_told_not_to(self_contact):
    lower = sheet((1, 1), (2, 2))
    mesh = joined((lower, (0, 0, 0)), (sheet((0.3, 0.3), (2, 2)), (0, 0, 0.05)))
    x = run(start(body("cloth", mesh, pins=range(9), self_contact=self_contact), **VACUUM), 10)
    expected = 0.002 if self_contact is None else 0.05 - G / 2 * (10 / 24) ** 2
    assert x[9:, 2] == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_a_body_exactly_on_the_ground_just_rests(kind):
    height = 2 if kind in ("cloth", "rod") else 2.1
    simulation = start(body(kind, location=(0, 0, height), young=1e7), ground=True, ground_height=2)
    before = simulation.positions("it")
    for _ in range(12):
        assert run(simulation, 1) == pytest.approx(before, abs=1e-4)
    assert not simulation.messages


def test_cloth_that_starts_crossing_itself_runs_with_a_message():
    flat = sheet((0.4, 0.4), (3, 3))
    mesh = joined((flat, (0, 0, 0)), (Mesh(flat.vertices[:, ::-1], flat.triangles), 0.01))
    with pytest.warns(pliant.PliantWarning, match="it starts crossing itself"):
        simulation = start(body("cloth", mesh, location=(0, 0, 0.2)), ground=True)
    assert 0 < run(simulation, 6)[:, 2].min() < 0.003


@pytest.mark.parametrize("solver", ["live", "final"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_quasistatic_body_is_on_the_ground_at_once(kind, solver):
    bodies = [lying(kind, 0.3, young=1e9, velocity=(1, 0, 0))]
    scene = pliant.Scene(bodies=bodies, solver=solver, quasistatic=True, ground=True)
    simulation = pliant.Simulation(scene)
    x = run(simulation, 1)
    assert 0 < x[:, 2].min() < 0.0025 and not crosses(simulation)
    assert x[:, :2] == pytest.approx(bodies[0].mesh.vertices[:, :2], abs=1e-3)
    assert run(simulation, 2) == pytest.approx(x, abs=1e-4)


@pytest.mark.parametrize(
    ("others", "world"),
    [
        ([], {}),
        ([body("cloth", name="other", location=(0, 0, 1))], {}),
        ([], {"ground": True, "gravity": (0, 0, G)}),
    ],
)
def test_a_quasistatic_body_that_nothing_holds_is_refused(others, world):
    with pytest.raises(InputError, match='body "it": nothing holds it'):
        start(lying("rigid"), *others, quasistatic=True, **world)


def test_a_quasistatic_body_that_misses_its_support_stops_the_run():
    shelf = body("collider", box(), "shelf", location=(5, 0, 0))
    with pytest.raises(pliant.SolveError, match=r'no balance of forces on frame 2.*body "it"'):
        start(body("rod", straight(0.4, 3)), shelf, quasistatic=True).step()


def test_a_quasistatic_body_falls_all_the_way_to_a_distant_support():
    high = body("rigid", location=(0.5, 0, 5))
    assert run(start(high, FLOOR, quasistatic=True), 1)[:, 2].min() == pytest.approx(1e-3, abs=2e-4)


def test_a_quasistatic_drape_stays_put_when_given_inertia():
    cloth = body("cloth", sheet((0.6, 0.6), (8, 8)), location=(0, 0, 0.25))
    bodies = cloth, body("collider", name="ball")
    simulation = start(*bodies, quasistatic=True)
    x = run(simulation, 1)
    (falling := start(*bodies)).restore(simulation.state())
    assert run(falling, 12) == pytest.approx(x, abs=2e-3) and x[:, 2].min() < 0
    assert run(simulation, 1) == pytest.approx(x, abs=1e-3) and not crosses(simulation)
    assert not simulation.state().velocities.any()


def test_a_quasistatic_body_slides_off_a_ramp_into_a_distant_tray():
    ramp = body("collider", sheet((3, 1), (1, 1)), "ramp", rotation=(0, 30, 0), friction=0)
    tray = body("collider", sheet((6, 2), (1, 1)), "tray", location=(4, 0, -2), friction=4)
    cube = body("rigid", box((0.1,) * 3), location=(-1, 0, 0.7), rotation=(0, 30, 0))
    x = run(start(cube, ramp, tray, quasistatic=True), 1)
    assert x[:, 2].min() == pytest.approx(-1.999, abs=2e-4)


@pytest.mark.parametrize("kind", ["cage", "cloth", "rigid"])
def test_a_stray_vertex_below_the_ground_lifts_nothing(kind):
    whole = body(kind).mesh
    mesh = Mesh([*whole.vertices, (0, 0, -1)], whole.triangles)
    x = run(start(lying(kind, mesh=mesh), ground=True), 4)
    assert x[:-1, 2].min() == pytest.approx(0.001, abs=6e-4)


def test_a_refusal_says_when_clearing_the_ground_caused_it():
    with pytest.raises(InputError, match=r"it was lifted 0\.00025 m to clear the ground"):
        start(
            lying("rigid", 0), lying("rigid", 0.2002, name="upper"), ground=True, strict_start=True
        )
