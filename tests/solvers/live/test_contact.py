"""Bodies against each other and against colliders in Live."""

import itertools

import numpy as np
import pytest

import pliant
from pliant import ContactPair, Keys, Mesh
from pliant.geometry import shapes
from pliant.solvers.live.collision import pair_cache
from tests.final_scenes import KINDS, body, crosses, line, live, run, sheet, straight, where
from tests.scenes import VACUUM, WEIGHTLESS, ball, box, joined

SMALL = {
    "cage": lambda **s: body("cage", ball(0.1, 6), resolution=0.05, **s),
    "rigid": lambda **s: body("rigid", ball(0.1, 6), **s),
    "cloth": lambda **s: body("cloth", sheet((0.2, 0.2), (6, 6)), **s),
    "rod": lambda **s: body("rod", straight(0.2, 7), radius=0.005, **s),
}


def bowl(divisions):
    vertices, triangles = shapes.ball(0.5, divisions)
    return Mesh(vertices, triangles[(vertices[triangles, 2] < 1e-9).all(axis=1)])


def apart_run(simulation, frames):
    for _ in range(frames):
        simulation.step()
        assert not crosses(simulation), f"frame {simulation.frame}"
    return simulation.positions("it")


def afloat(*bodies, **world):
    """Over a floor that is a collider, since Live lets surfaces rest right on the ground."""
    floor = body("collider", box((6, 6, 0.2)), "floor", location=(0, 0, -0.1))
    return live(*bodies, floor, **world)


@pytest.mark.parametrize("kind", SMALL)
@pytest.mark.parametrize("divisions", [8, 40])
def test_a_body_rests_in_a_bowl(kind, divisions):
    it = SMALL[kind](location=(0.15, 0, -0.1), air_drag=3)
    points = run(live(it, body("collider", bowl(divisions), "bowl")), 72)
    assert 0.485 < np.linalg.norm(points, axis=1).max() < 0.5
    assert points[:, 2].mean() < -0.33


@pytest.mark.parametrize("kind", SMALL)
@pytest.mark.parametrize("divisions", [12, 48])
def test_a_body_passes_through_a_torus_but_not_through_its_ring(kind, divisions):
    torus = body("collider", Mesh(*shapes.torus(0.5, 0.25, divisions)), "torus")
    through, onto = (
        run(live(SMALL[kind](location=(x, 0, 0.5)), torus, **VACUUM), 10) for x in (0, 0.5)
    )
    assert through[:, 2].mean() == pytest.approx(0.5 - 9.81 * (10 / 24) ** 2 / 2, abs=0.02)
    assert onto[:, 2].mean() > 0.2


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("how", ["keyed", "deforming", "dense"])
def test_a_belt_carries_a_body_by_friction_alone(kind, how):
    mesh, ends = box((6, 2, 0.2), (1, 1, 1) if how != "dense" else (60, 30, 2)), []
    motion = {"location": Keys([(1, (0, 0, -0.1)), (49, (1, 0, -0.1))])}
    if how == "deforming":
        shapes_ = Keys([(1, mesh.vertices), (49, mesh.vertices + np.array([1, 0, 0]))])
        motion = {"location": (0, 0, -0.1), "deform": shapes_}
    for friction in (0.8, 0):
        belt = body("collider", mesh, "belt", friction=friction, **motion)
        simulation = live(body(kind, location=(0, 0, 0.105), young=2e5), belt)
        first = run(simulation, 24)[:, 0].mean()
        ends.append(run(simulation, 20)[:, 0].mean() - first)
    assert ends == pytest.approx([0.5 * 20 / 24, 0], abs=0.005)


def test_a_collider_whose_faces_have_collapsed_is_refused_by_name():
    speck = body("collider", Mesh([(0, 0, 0), (0, 0, 0), (1, 0, 0)], [(0, 1, 2)]), "speck")
    with pytest.raises(pliant.InputError, match='"speck": the mesh has no faces'):
        live(body("rigid"), speck)


def test_a_turntable_carries_a_body_round():
    spin = Keys([(1, (0, 0, 0)), (49, (0, 0, 180))])
    table = body(
        "collider", box((3, 3, 0.2)), "table", rotation=spin, location=(0, 0, -0.1), friction=4
    )
    centre = run(live(body("rigid", location=(0.5, 0, 0.101)), table), 48).mean(axis=0)
    assert centre == pytest.approx([-0.5, 0, 0.101], abs=0.04)


@pytest.mark.parametrize("kind", SMALL)
@pytest.mark.parametrize("speed", [3, 20])
def test_a_deforming_paddle_bats_a_body(kind, speed):
    mesh = sheet((1, 1), (6, 6))
    swung = mesh.vertices + np.outer(1 + 0.3 * mesh.vertices[:, 0], [0, 0, speed / 12])
    paddle = body("collider", mesh, "paddle", deform=Keys([(1, mesh.vertices), (3, swung)]))
    simulation = live(
        SMALL[kind](location=(0, 0, 0.15), young=1e6), paddle, **WEIGHTLESS, substep_budget=200
    )
    points = apart_run(simulation, 4)
    assert points[:, 2].min() > speed / 12


@pytest.mark.parametrize(("shift", "turn", "gap"), [(0, 0, 0), (0, 0, 0.02), (0.03, 10, 0.01)])
def test_five_rigid_boxes_stand_for_ten_seconds(shift, turn, gap):
    places = [(shift * (-1) ** k, 0, 0.15 + k * (0.3 + gap)) for k in range(5)]
    boxes = [
        body("rigid", box((0.3,) * 3), str(k), location=place, rotation=(0, 0, turn * k))
        for k, place in enumerate(places)
    ]
    simulation = live(*boxes, ground=True)
    settled = run(simulation, 48, "4")
    top = run(simulation, 192, "4")
    assert top.mean(axis=0) == pytest.approx([shift, 0, 1.354], abs=0.004)
    assert abs(top - settled).max() < 5e-4
    assert abs(simulation.state().velocities).max() < 5e-3


@pytest.mark.parametrize(
    ("lower", "upper"), [*itertools.product(["cage", "cloth", "rod", "rigid"], repeat=2)]
)
def test_every_kind_rests_on_every_other(lower, upper):
    thin = {"young": 2e5, "thickness": 0.004, "radius": 0.01, "air_drag": 2}
    first = body(lower, name="lower", location=(0, 0, 0.11), **thin)
    if lower == "rod":
        rails = Mesh(
            np.concatenate(
                [straight(0.6, 13).vertices + np.array([0, y, 0]) for y in (-0.08, 0.08)]
            ),
            edges=np.concatenate([shapes.chain(13), shapes.chain(13) + 13]),
        )
        first = body(lower, rails, "lower", location=(0, 0, 0.11), **thin)
    simulation = afloat(
        first, body(upper, location=(0, 0, 0.35), rotation=(0, 0, 80), density=300, **thin)
    )
    above, below = run(simulation, 48), simulation.positions("lower")
    assert not crosses(simulation)
    assert above[:, 2].max() > below[:, 2].max()


def test_a_coarse_jelly_does_not_hook_under_a_low_paddle():
    mesh = box((0.06, 1, 0.8))
    reach = [-0.8 + 1.6 * (3 - 2 * u) * u * u for u in np.linspace(0, 1, 9)]
    swing = Keys((1 + k, mesh.vertices + np.array([x, 0, 0.41])) for k, x in enumerate(reach))
    jelly = body("cage", box((0.5,) * 3), location=(0, 0, 0.25), resolution=0.25, young=3e5)
    simulation = live(jelly, body("collider", mesh, "paddle", deform=swing), ground=True)
    assert run(simulation, 14)[:, 0].min() > 1.5


def test_crossed_edges_hold_where_no_vertex_touches():
    beam = box((2, 0.1, 0.1))
    lower = body("rigid", beam, "lower", rotation=(45, 0, 0), fixed=True)
    upper = body("rigid", beam, rotation=(45, 0, 90), location=(0, 0, 0.2))
    assert apart_run(live(lower, upper), 8)[:, 2].mean() == pytest.approx(0.1424, abs=0.002)


def test_a_spike_holds_a_cloth_between_its_vertices():
    spike = Mesh(
        [(0.03, 0.02, 0), (-0.02, 0, -1), (0.05, 0, -1), (0.02, 0.05, -1)],
        [(0, 1, 2), (0, 2, 3), (0, 3, 1), (1, 3, 2)],
    )
    cloth = body("cloth", sheet((0.6, 0.6), (6, 6)), location=(0, 0, 0.05), young=1e6, friction=1)
    assert apart_run(live(cloth, body("collider", spike, "spike")), 12)[:, 2].max() > -0.05


@pytest.mark.parametrize("floor", ["ground", "table"])
@pytest.mark.parametrize("kind", ["rigid", "cage"])
def test_a_heavy_body_rests_on_a_tablecloth(kind, floor):
    """It weighs a hundred thousand times what a vertex of the cloth does."""
    cloth = body(
        "cloth", sheet((1, 1), (20, 20)), "cloth", location=(0, 0, 0.002), density=200, young=2e6
    )
    load = body(
        kind, box((0.4,) * 3), location=(0.01, 0, 0.25), rotation=(0, 0, 25), young=1e6, damping=20
    )
    simulation = live(cloth, load, ground=True) if floor == "ground" else afloat(cloth, load)
    assert run(simulation, 48)[:, 2].min() > simulation.positions("cloth")[:, 2].min() + 5e-4
    assert not crosses(simulation)
    assert abs(simulation.state().velocities).max() < 0.05


@pytest.mark.parametrize("height", [0.002, 0.004, 0.007, 0.02, 0.3])
def test_a_fine_cloth_let_go_just_above_another_lands_on_it(height):
    mesh = sheet((0.3, 0.3), (30, 30))
    lower = body(
        "cloth", mesh, "lower", young=2e6, pins=where(mesh, lambda x, y, z: abs(x) > 0.149)
    )
    upper = body("cloth", sheet((0.2, 0.2), (20, 20)), location=(0.003, 0.002, height), young=2e6)
    simulation = live(lower, upper)
    assert apart_run(simulation, 12)[:, 2].min() > -0.05


def test_a_hammock_catches_a_heavy_box():
    mesh = sheet((1, 1), (16, 16))
    hammock = body(
        "cloth",
        mesh,
        "hammock",
        young=2e6,
        pins=where(mesh, lambda x, y, z: np.maximum(abs(x), abs(y)) > 0.499),
    )
    simulation = live(
        hammock, body("rigid", box((0.2,) * 3), location=(0, 0, 0.4), rotation=(20, 30, 0))
    )
    assert run(simulation, 72)[:, 2].min() > -0.25
    assert not crosses(simulation)


@pytest.mark.parametrize("self_contact", [True, False])
def test_a_falling_curtain_piles_on_itself(self_contact):
    cloth = body(
        "cloth",
        sheet((1, 0.3), (30, 8)),
        rotation=(0, 85, 0),
        location=(0, 0, 0.6),
        young=5e5,
        self_contact=self_contact,
    )
    simulation = afloat(cloth)
    run(simulation, 48)
    assert crosses(simulation) != self_contact


@pytest.mark.parametrize("self_contact", [True, False])
def test_parts_of_one_solid_meet_only_with_self_contact(self_contact):
    two = joined((ball(0.2, 8), 0), (ball(0.2, 8), (0, 0, 0.7)))
    it = body(
        "cage", two, location=(0, 0, 0.2), resolution=0.08, self_contact=self_contact, damping=10
    )
    upper = run(live(it, ground=True), 12)[len(two.vertices) // 2 :]
    assert (upper[:, 2].min() > 0.25) == self_contact


def test_a_rope_coils_without_passing_through_itself():
    heights = np.linspace(0.02, 1.5, 76)
    rope = line(np.column_stack([0.01 * np.sin(9 * heights), 0.01 * np.cos(7 * heights), heights]))
    simulation = afloat(body("rod", rope, radius=0.008, young=1e6, bending_young=1e5))
    points = run(simulation, 72)
    assert not simulation.solver._collision.mesh.normals[:75].any()  # They would hide pairs.
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    assert distances[np.triu_indices(len(points), 2)].min() > 0.014


def test_colliding_bodies_keep_their_momentum():
    first = body(
        "rigid", name="a", velocity=(3, 0, 0), rotation=(10, 20, 30), location=(-0.5, 0.1, 0)
    )
    simulation = live(first, body("cage"), **WEIGHTLESS)
    before = simulation.model.masses @ simulation.state().velocities
    assert run(simulation, 12)[:, 0].mean() > 0.3
    after = simulation.model.masses @ simulation.state().velocities
    assert after == pytest.approx(before, abs=0.005 * before[0])


def test_contact_pairs_switch_contact_off_and_set_friction():
    floor = body(
        "collider", box((6, 2, 0.2)), "floor", contact_material="ice", location=(0, 0, -0.1)
    )
    slider = body("rigid", location=(0, 0, 0.101), velocity=(1, 0, 0))
    ends = [
        run(
            live(slider, floor, contact_pairs=[ContactPair(materials=("ice", "default"), **pair)]),
            24,
        )
        for pair in ({"friction": 0.2}, {"enabled": False})
    ]
    assert ends[0][:, 0].mean() == pytest.approx(1 / (2 * 0.2 * 9.81), rel=0.03)
    assert ends[1][:, 2].mean() < -4


@pytest.mark.parametrize("kind", SMALL)
def test_a_body_inside_a_closed_room_stays_inside(kind):
    room = body("collider", None, "room", shape="box", scale=0.5)
    points = run(live(SMALL[kind](velocity=(3, 1, 0)), room), 24)
    assert abs(points).max() < 0.502


@pytest.mark.parametrize("kind", SMALL)
@pytest.mark.filterwarnings("ignore:.*starts crossing")
def test_what_starts_inside_a_collider_comes_out_gently(kind):
    rock = body("collider", box((2, 2, 1)), "rock", location=(0, 0, -0.5))
    simulation = live(SMALL[kind](location=(0, 0, 0.02), rotation=(0, 50, 0)), rock)
    highest = max(run(simulation, 1)[:, 2].max() for _ in range(48))
    assert simulation.positions("it")[:, 2].min() > (
        -0.002 if kind == "cage" else 0
    )  # It is thinned.
    assert highest < 0.3


@pytest.mark.parametrize("kind", ["cage", "rigid"])
@pytest.mark.filterwarnings("ignore:.*starts crossing")
def test_overlapping_balls_part(kind):
    balls = [
        body(kind, ball(0.2, 8), name, location=(x, 0, 0))
        for name, x in (("it", 0), ("other", 0.33))
    ]
    simulation = live(*balls, **WEIGHTLESS)
    run(simulation, 24)
    assert not crosses(simulation)
    assert abs(simulation.state().velocities).max() < 1


@pytest.mark.filterwarnings("ignore:.*starts crossing")
def test_sheets_that_have_crossed_come_apart():
    flat = sheet((1, 1), (20, 20))
    dip = 0.02 - 0.06 * np.exp(-((flat.vertices[:, :2] - 0.013) ** 2).sum(axis=1) / 0.02)
    dented = Mesh(flat.vertices + np.outer(dip, [0, 0, 1]), flat.triangles)
    above = Mesh(flat.vertices + np.array([0, 0, 0.02]), flat.triangles)
    sheets = body("cloth", flat, air_drag=5), body("cloth", above, "other", air_drag=5)
    simulation = pliant.Simulation(pliant.Scene(bodies=sheets, **WEIGHTLESS), warn=False)
    x = np.concatenate([flat.vertices, dented.vertices])
    simulation.restore(pliant.State(1, x, 0 * x))
    assert crosses(simulation)
    run(simulation, 48)
    assert not crosses(simulation)


@pytest.mark.filterwarnings("ignore::pliant.PliantWarning")
@pytest.mark.parametrize("kind", SMALL)
def test_a_crushing_or_a_cannon_shot_never_explodes(kind):
    press = Keys([(1, (0, 0, 0.4)), (6, (0, 0, 0.05)), (12, (0, 0, 0.05)), (14, (0, 0, 1))])
    crushed = afloat(
        SMALL[kind](location=(0, 0, 0.11)),
        body("collider", box((2, 2, 0.2)), "press", location=press),
    )
    assert abs(run(crushed, 36)).max() < 20
    mesh = sheet((1, 1), (12, 12))
    net = body("cloth", mesh, "net", young=1e6, pins=where(mesh, lambda x, y, z: abs(x) > 0.499))
    shot = live(SMALL[kind](location=(0, 0, 1), velocity=(0, 0, -100)), net, substep_budget=64)
    assert abs(run(shot, 72, "net")).max() < 1
    assert abs(shot.state().velocities).max() < 140


def busy(**options):
    mesh = sheet((1.2, 1.2), (40, 40))
    plate = Keys([(1, (0, 0, 0.75)), (8, (0, 0, 0.45)), (14, (0, 0, 0.9))])
    bodies = [
        body("cage", ball(0.2, 10), location=(0, 0, 0.2), resolution=0.04),
        body("cloth", mesh, "cloth", location=(0, 0, 0.45), young=2e5),
        body("rigid", name="box", location=(0.5, 0, 0.6), density=20),
        body("rod", name="rod", location=(-0.3, 0.3, 0.5)),
        body("collider", box((0.3, 0.3, 0.1)), "plate", location=plate, sticky=True),
    ]
    scene = pliant.Scene(bodies=bodies, ground=True)
    return pliant.Simulation(scene, warn=False, **options)


def test_the_bits_depend_on_neither_threads_nor_a_restore():
    one, two, again = busy(threads=1), busy(threads=3), busy()
    run(one, 9), run(two, 9)
    again.restore(one.state())
    for simulation in (one, two, again):
        run(simulation, 5)
    assert np.array_equal(one.state().positions, two.state().positions)
    assert np.array_equal(one.state().positions, again.state().positions)


def test_lists_that_overflow_grow_and_change_no_bit(monkeypatch):
    expected = run(busy(), 9, "cloth")
    monkeypatch.setattr(pair_cache, "FIRST_ROOM", 32)
    assert np.array_equal(run(busy(), 9, "cloth"), expected)


def wad_beside_a_sheet():
    """One cloth, nearly all of whose pairs lie in a few patches."""
    layers = [(sheet((0.006, 0.006), (6, 6)), (1, 0, 0.0021 * k)) for k in range(5)]
    wad = body("cloth", joined((sheet((1, 1), (40, 40)), 0), *layers), "wad")
    return pliant.Simulation(pliant.Scene(bodies=[wad], substeps=4), warn=False)


def test_contacts_that_crowd_into_one_slice_are_all_kept(monkeypatch):
    sliced = wad_beside_a_sheet()
    run(sliced, 1, "wad")
    counts = sliced.solver._collision.contacts.pairs.counts.copy()
    monkeypatch.setattr(pair_cache, "SLICES", 1)
    whole = wad_beside_a_sheet()
    assert np.array_equal(run(whole, 1, "wad"), sliced.positions("wad"))
    assert counts.sum() == whole.solver._collision.contacts.pairs.counts[0]
    assert counts[-1] and counts.max() > pair_cache.AMPLE_ROOM // len(counts)


def test_more_contacts_than_can_be_kept_stop_the_run_by_name(monkeypatch):
    monkeypatch.setattr(pair_cache, "MOST_PAIRS", 20_000)
    with pytest.raises(pliant.SolveError, match=r'body "wad" is so crumpled.* 20,000 pairs'):
        wad_beside_a_sheet().step()


@pytest.mark.parametrize("kind", KINDS)
def test_a_distant_body_changes_nothing(kind):
    it = body(kind, location=(0, 0, 0.3), rotation=(20, 30, 0))
    far = body("rigid", name="far", location=(100, 0, 1))
    assert np.array_equal(run(live(it, ground=True), 16), run(live(far, it, ground=True), 16))
