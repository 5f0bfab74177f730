from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import ContactPair, Hook, InputError, Keys, Mesh, State
from tests import tangled_scenes as made
from tests.final_scenes import KINDS, body, crosses, run, sheet
from tests.scenes import WEIGHTLESS, G, ball, box, data_file, joined
from tests.tangled_scenes import SCENES, TABLE, begin, crossings, everything

FALLING = {"gravity": (0, 0, -G), "ground": True, "ground_height": -0.4}
CALM = 0.6  # m/s. Live parts what overlaps by pushing it.
SLIGHT = [
    "balls", "rigid balls", "sheet on box", "solid on collider", "cage on collider",
    "solid on solid", "cage on cage", "pinned block", "tower", "heap",
]  # fmt: skip


def speeds(simulation, frames):
    """The greatest of each frame."""
    poses = [everything(simulation)]
    for _ in range(frames):
        simulation.step()
        poses.append(everything(simulation))
    return 24 * np.linalg.norm(np.diff(poses, axis=0), axis=2).max(axis=1)


def faces_in(pairs):
    return {face for pair in pairs for face in pair}


def test_the_judge_agrees_with_the_ipc_toolkit():
    for overlap, crossed in ((0.03, True), (-0.01, False)):
        simulation = begin(made.balls(overlap=overlap), "live")
        assert bool(crossings(simulation)) == crosses(simulation) == crossed


@pytest.mark.parametrize("name", SCENES)
def test_final_starts_at_rest_and_crosses_nothing_new(name):
    modelled = crossings(begin(SCENES[name](), "live"))
    simulation = begin(SCENES[name](), **WEIGHTLESS)
    for _ in range(4):
        assert speeds(simulation, 1) < 0.05
        assert crossings(simulation) <= modelled
        assert all(record.solved for record in simulation.solver.records)


@pytest.mark.parametrize("name", SCENES)
def test_live_starts_calmly(name):
    assert speeds(begin(SCENES[name](), "live", **WEIGHTLESS), 24).max() < CALM


def test_live_leaves_a_triangle_soup_at_rest():
    soup = body("cloth", pliant.load_mesh(data_file("meshes/soup.stl")), young=5e4)
    assert speeds(begin(([soup], WEIGHTLESS), "live"), 12).max() < 0.01


@pytest.mark.parametrize("name", SLIGHT)
def test_what_touches_or_barely_overlaps_is_eased_apart_and_then_bears_weight(name):
    simulation = begin(SCENES[name]())
    assert not simulation.overlaps
    assert "to start clear" in simulation.messages[0]
    for _ in range(6):
        assert not crosses(simulation)
        assert speeds(simulation, 1) < 0.1


def test_easing_moves_free_bodies_whole_and_no_further_than_needed():
    simulation = begin(made.balls())
    moves = simulation.solver.positions() - simulation.model.positions
    for each, sign in zip(simulation.model.bodies, (-1, 1), strict=True):
        assert np.ptp(moves[each.nodes], axis=0) == pytest.approx(0, abs=1e-12)
        assert sign * moves[each.nodes][0, 0] == pytest.approx(0.015 / 2, abs=4e-4)


def test_pins_stay_where_they_were_modelled():
    simulation = begin(made.sheet_on_box(pins=[0, 8]))
    x = run(simulation, 12)
    assert np.array_equal(x[[0, 8]], simulation.scene.bodies[0].mesh.vertices[[0, 8]])
    assert x[:, 2].min() > -1e-9


@pytest.mark.parametrize("turn", [0, 90, 180])
def test_a_sheet_on_any_face_of_a_box_is_put_outside_it(turn):
    cloth = body("cloth", Mesh(sheet().vertices / 2 + (0, 0, 0.5), sheet().triangles))
    crate = body("collider", box(), "crate")
    simulation = begin(([replace(cloth, rotation=(turn, 0, 0)), crate], {}))
    assert (abs(simulation.positions("it")).max(axis=1) > 0.5005).all()


def test_a_cube_leaves_a_corner_of_three_walls():
    walls = [(box(1.2 - 1.1 * axis), -0.15 * axis) for axis in np.eye(3)]
    corner = body("collider", joined(*walls), "corner")
    simulation = begin(([body("rigid", box((0.2,) * 3)), corner], {}))
    assert simulation.positions("it").min(axis=0) == pytest.approx(-0.09975, abs=1e-5)


def test_a_shirt_that_is_a_copy_of_the_skin_is_lifted_off_it():
    skin = ball(0.2, 8)
    shirt = made.part(skin, skin.vertices[skin.triangles, 2].min(axis=1) > -0.12)
    simulation = begin(([body("cloth", shirt, young=5e4), body("collider", skin, "skin")], {}))
    assert not simulation.overlaps
    assert speeds(simulation, 6).max() < 0.3
    assert not crosses(simulation)


def test_a_cube_that_fills_a_slot_exactly_is_still_lifted_off_its_floor():
    sides = [
        body("collider", box((0.1, 1, 1)), f"side {x}", location=(x, 0, 0)) for x in (-0.15, 0.15)
    ]
    cube = body("rigid", box((0.2,) * 3), location=(0, 0, 0.1))
    simulation = begin(([cube, TABLE, *sides], {}))
    assert {each.bodies[1] for each in simulation.overlaps} == {"side -0.15", "side 0.15"}
    assert run(simulation, 6)[:, 2].min() > 0


def test_a_tangle_under_load_never_spreads_beyond_what_started_inside():
    simulation = begin(made.sheet_between_colliders())
    cloth, *jaws = simulation.scene.bodies
    x = everything(simulation)
    allowed, first = faces_in(crossings(simulation)), len(cloth.mesh.triangles)
    middles = cloth.mesh.vertices[cloth.mesh.triangles].mean(axis=1)
    allowed |= set(np.flatnonzero(np.linalg.norm(middles - jaws[0].location, axis=1) < 0.2))
    for jaw, other in (jaws, jaws[::-1]):  # The caps that reach through the sheet.
        heights = simulation.positions(jaw.name)[jaw.mesh.triangles, 2] * other.location[2]
        allowed |= set(first + np.flatnonzero(heights.min(axis=1) > 0))
        first += len(heights)
    assert len(allowed) < 0.35 * first
    for frame in range(1, 17):
        assert speeds(simulation, 1) < 1.5 * G * frame / 24
        assert faces_in(crossings(simulation)) <= allowed
    assert abs(everything(simulation) - x).max() > 0.1


@pytest.mark.parametrize(
    "name", ["suzanne", "deep balls", "quads of one body", "rope through cloth"]
)
def test_a_tangle_that_lands_does_not_grow(name):
    simulation = begin(SCENES[name](), **FALLING)
    count = len(crossings(simulation))
    for _ in range(12):
        assert speeds(simulation, 1) < 4  # A fall from its top gives 3.7.
        assert len(crossings(simulation)) <= 1.1 * count + 2
        assert all(record.solved for record in simulation.solver.records)


def plunger(kind):
    """Starts deep in a collider, which draws back and then returns."""
    mesh = sheet((0.3, 0.3), (6, 6)) if kind == "cloth" else ball(0.15, 4)
    path = Keys([(1, (0.25, 0.01, 0.02)), (7, (0.5, 0.01, 0.02)), (15, (0.2, 0.01, 0.02))])
    settings = {"resolution": 0.1} if kind == "cage" else {}
    it = body(kind, mesh, friction=0, air_drag=5, **settings)
    return [it, body("collider", ball(0.2, 5), "plunger", location=path)], WEIGHTLESS


@pytest.mark.parametrize("kind", ["cloth", "cage", "rigid"])
def test_what_has_separated_never_crosses_again(kind):
    simulation = begin(plunger(kind))
    before = simulation.positions("it")
    assert crosses(simulation)
    assert run(simulation, 6) == pytest.approx(before, abs=0.03)  # It is not dragged along.
    for _ in range(9):
        assert not crosses(simulation)
        simulation.step()
    assert abs(simulation.positions("it") - before).max() > 0.08
    assert not len(simulation.state().memory["final/tangles/patches"])


def test_a_rope_can_be_drawn_out_of_a_cloth_and_is_then_stopped_by_it():
    (rope, cloth), world = made.rope_through_cloth()
    path = Keys([(1, (0, 0, 0)), (7, (0, 0, -0.3)), (14, (0, 0, -0.15))])
    hooked = replace(rope, hooks=[Hook(pins=range(11), location=path)])
    simulation = begin(([hooked, cloth], world))
    assert abs(run(simulation, 6, "cloth")[:, 2]).max() < 0.01
    assert run(simulation, 7, "cloth")[:, 2].max() > 0.05
    assert not crossings(simulation)


@pytest.mark.parametrize("solver", ["live", "final"])
def test_a_restored_tangle_goes_on_bit_for_bit(solver):
    def fresh():
        return begin(made.quads(6), solver, **FALLING)

    simulation = fresh()
    run(simulation, 7)
    state, expected = simulation.state(), run(simulation, 5)
    for restored in (simulation, fresh()):
        restored.restore(state)
        assert np.array_equal(run(restored, 5), expected)


def test_an_edited_state_has_its_tangles_found_anew():
    simulation = begin(made.quads(6))
    state = simulation.state()
    state.positions[simulation.model.body("other").nodes] += (0.1, 0, 0)
    simulation.restore(State(state.frame, state.positions, state.velocities))
    assert speeds(simulation, 3).max() < 0.01


def test_a_distant_body_changes_no_bit_of_a_tangle():
    bodies, world = made.sheet_between_colliders()
    far = body("rigid", None, "far", location=(100, 0, 0))
    alone, together = (run(begin((each, world)), 4) for each in (bodies, [far, *bodies]))
    assert np.array_equal(alone, together)


@pytest.mark.parametrize("solver", ["live", "final"])
class TestStrictStart:
    @pytest.mark.parametrize("kind", KINDS)
    def test_names_the_bodies_and_the_place(self, solver, kind):
        wall = body("collider", sheet(), "wall", rotation=(0, 90, 0), location=(0.013, 0.02, 0.03))
        with pytest.raises(InputError, match=r'"wall" and body "it" cross near \(0.013, ') as error:
            begin(([wall, it := body(kind)], {}), solver, strict_start=True)
        assert error.value.body == "it"
        x = it.mesh.vertices[list(error.value.vertices), 0]
        assert x.min() < 0.013 < x.max()

    def test_refuses_touching_and_self_crossing(self, solver):
        with pytest.raises(InputError, match='body "it" and body "table" touch'):
            begin(made.sheet_on_box(), solver, strict_start=True)
        with pytest.raises(InputError, match='body "it" crosses itself near') as error:
            begin(made.quads(6, one_body=True), solver, strict_start=True)
        assert 0 < len(error.value.faces) < 40

    def test_lets_pass_what_is_apart_or_not_meant_to_touch(self, solver):
        assert not begin(made.balls(overlap=-0.01), solver, strict_start=True).overlaps
        off = [ContactPair(materials=("default", "default"), enabled=False)]
        assert not begin(made.balls(), solver, strict_start=True, contact_pairs=off).overlaps


@pytest.mark.parametrize("solver", ["live", "final"])
def test_the_messages_and_the_report_say_where(solver, tmp_path):
    scene = replace(begin(made.quads(6), solver).scene, frame_end=2)
    with pytest.warns(pliant.PliantWarning, match=r"it starts crossing other near \(0.013, "):
        report = pliant.bake(scene, tmp_path).report()
    (overlap,) = report.overlaps
    assert overlap.bodies == ("it", "other")
    assert overlap.points[:, [0, 2]] == pytest.approx(np.tile([0.013, 0], (len(overlap.points), 1)))
    assert abs(scene.bodies[0].mesh.vertices[overlap.vertices[0], 0]).max() < 0.09
    assert any(line.startswith("Tangled at the start near (0.013") for line in report.lines())


def test_what_is_very_near_but_apart_is_kept_apart():
    """Pins keep the sheet from being eased, and its thickness is in the table."""
    cloth = body("cloth", sheet((0.8, 0.8), (8, 8)), pins=[0, 8], location=(0, 0, 2e-5))
    lid = body("collider", box((1, 1, 0.1)), "lid", location=(0, 0, 0.05 + 4e-5))
    simulation = begin(([cloth, TABLE, lid], {}))
    assert simulation.overlaps
    run(simulation, 4)
    assert not crossings(simulation)


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["live", "final"])
def test_a_draped_dress_starts_calmly_and_in_final_stays_outside_its_wearer(solver):
    """Its panels are not joined, and touch and cross all along their seams."""
    simulation = begin(made.dress(), solver)
    before = crossings(simulation) if solver == "final" else None
    assert speeds(simulation, 1) < (G / 24 if solver == "final" else CALM)
    if before:
        after = crossings(simulation)
        assert len(after) <= len(before)
        assert max(faces_in(after)) < len(simulation.triangles("it"))
