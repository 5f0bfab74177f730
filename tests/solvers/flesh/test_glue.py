import dataclasses

import numpy as np
import pytest

import pliant
from pliant import InputError, Keys
from pliant.geometry.rotations import rotation_matrix
from pliant.scene.fingerprint import fingerprint
from tests.final_scenes import body, crosses, sheet, straight, where
from tests.fingers import fork
from tests.flesh_scenes import (
    WEIGHTLESS,
    bar,
    both_solvers,
    flesh,
    painted,
    repeats_from_a_state,
    spine,
    start,
    track,
)
from tests.scenes import G, ball, box

PAD = bar((0.1, 0.1, 0.05), (4, 4, 2))


def beam(**settings):
    pins = where(bar(), lambda x, y, z: x < -0.19)
    return flesh(name="beam", young=1e6, pins=pins, damping=30, **settings)


@both_solvers
def test_layers_trail_a_falling_partner_by_under_a_millimetre(solver):
    def trails(glued):
        """The layers are weightless, so only the glue can bring them along."""
        fat = flesh(ball(0.13), "fat", gravity_scale=0, glue_to="muscle" * glued, hollow=2)
        skin = body("cloth", ball(0.14), "skin", gravity_scale=0, glue_to="fat" * glued)
        passing = [pliant.ContactPair(materials=("default", "default"), enabled=False)] * (
            not glued
        )
        simulation = start(solver, skin, fat, flesh(ball(0.1), "muscle"), contact_pairs=passing)
        track(simulation, 24, "skin")
        muscle = simulation.positions("muscle") - ball(0.1).vertices
        assert muscle[:, 2].mean() == pytest.approx(-G / 2, rel=0.03)
        layers = (simulation.positions(each.name) - each.mesh.vertices for each in (fat, skin))
        return max(abs(moved - muscle.mean(axis=0)).max() for moved in layers)

    assert trails(True) < 1e-3
    assert trails(False) > 4


@both_solvers
def test_only_two_way_glue_makes_the_partner_sag(solver):
    def sag(*layers):
        return -track(start(solver, beam(), *layers), 24, "beam")[-1, :, 2].min() - 0.05

    pad = flesh(PAD, location=(0.15, 0, 0.075), glue_to="beam", density=3000, damping=30)
    alone = sag()
    assert sag(pad) == pytest.approx(alone, rel=0.01)
    # By beam theory, for 1.5 kg at 7/8 of the length against the beam's own 4 kg.
    more = 1.5 / 4 * (7 / 8) ** 2 * (3 - 7 / 8) / 6 * 8
    assert sag(dataclasses.replace(pad, glue_two_way=True)) == pytest.approx(
        alone * (1 + more), rel=0.04
    )


@both_solvers
@pytest.mark.parametrize("kind", ["cage", "solid", "cloth", "rigid"])
def test_two_way_glue_keeps_momentum(solver, kind):
    pad = flesh(PAD, location=(0, 0, 0.01), velocity=(1, 0, 0), glue_to="base", glue_two_way=True)
    simulation = start(solver, body(kind, name="base", density=300), pad, **WEIGHTLESS)
    masses, first = simulation.model.masses, simulation.state().velocities
    track(simulation, 12)
    assert masses @ simulation.state().velocities == pytest.approx(masses @ first, abs=5e-3)
    shared = (masses @ first)[0] / masses.sum()
    assert simulation.positions("base")[:, 0].mean() == pytest.approx(shared / 2, rel=0.05)
    assert simulation.positions("it")[:, 0].mean() == pytest.approx(shared / 2, rel=0.05)


@both_solvers
@pytest.mark.parametrize("partner", ["turning", "deforming", "cloth"])
def test_a_layer_turns_with_a_collider_or_a_sheet(solver, partner):
    mesh, degrees = sheet((0.4, 0.4)), Keys([(1, (0, 0, 0)), (7, (90, 0, 0))])
    turned = Keys((n, mesh.vertices @ rotation_matrix(degrees.at(n)).T) for n in range(1, 8))
    base = {
        "turning": body("collider", mesh, "base", rotation=degrees),
        "deforming": body("collider", mesh, "base", deform=turned),
        "cloth": body("cloth", mesh, "base", deform=turned, attach_stiffness=1),
    }[partner]
    poses = track(start(solver, base, flesh(PAD, location=(0, 0.1, 0.03), glue_to="base")), 7)
    for frame in (3, 7):
        assert abs(poses[frame] - poses[0] @ rotation_matrix(degrees.at(frame + 1)).T).max() < 1e-3


@both_solvers
def test_fat_rides_a_muscle_and_soft_glue_lags(solver):
    def lengths(**settings):
        muscle = flesh(name="muscle", fibre_curve=spine(), wave_speed=0, wave_phase=0.5, damping=30)
        fat = flesh(bar((0.4, 0.14, 0.14)), young=5e3, glue_to="muscle", **settings)
        simulation = start(solver, muscle, fat, **WEIGHTLESS)
        return np.ptp(track(simulation, 12)[-1, :, 0]), np.ptp(simulation.positions("muscle")[:, 0])

    fat, muscle = lengths()
    assert fat == pytest.approx(muscle, abs=1e-3) and muscle < 0.34
    assert muscle + 0.005 < lengths(glue_stiffness=0.5)[0] < 0.39
    assert lengths(glue_stiffness=0)[0] == pytest.approx(0.4, abs=1e-5)


@pytest.mark.parametrize("solver", ["live", "final", "quasistatic"])
def test_a_rope_glued_by_one_end_carries_a_weight(solver):
    mesh = straight(0.4, 17)
    rope = body(
        "rod", mesh, rotation=(0, 90, 0), radius=0.01, young=1e7, pins=[0], glue_to="weight",
        glue_two_way=True, glue_weights=[(16, 1)], air_drag=5,
    )  # fmt: skip
    weight = body("rigid", box((0.1,) * 3), "weight", location=(0, 0, -0.24), air_drag=5)
    world = {"live": {"substeps": 200}, "quasistatic": {"quasistatic": True}}.get(solver, {})
    simulation = start("live" if world else "final", rope, weight, **world)
    stretch = -0.2 - track(simulation, 24)[-1, 16, 2]
    assert stretch == pytest.approx((1 + 0.126 / 2) * G * 0.4 / (1e7 * np.pi * 1e-4), rel=0.1)
    assert simulation.positions("weight")[:, 2].mean() == pytest.approx(-0.24 - stretch, abs=3e-4)


@both_solvers
def test_a_heavy_solid_glued_both_ways_to_a_hammock_settles_in_shape(solver):
    mesh, solid = sheet((0.5, 0.5), (6, 6)), bar(divisions=(8, 2, 2))
    corners = where(mesh, lambda x, y, z: abs(x * y) > 0.06)
    hammock = body("cloth", mesh, "hammock", pins=corners, young=1e7, air_drag=10)
    glue = {"glue_to": "hammock", "glue_two_way": True}
    load = flesh(solid, resolution=0.05, location=(0, 0, 0.06), young=1e6, air_drag=10, **glue)
    poses = track(start(solver, load, hammock), 30)
    assert -0.1 < (poses[-1] - poses[0])[:, 2].mean() < -0.01
    assert abs(poses[-1] - poses[-2]).max() < 1e-3
    assert np.ptp(poses[-1], axis=0) == pytest.approx((0.4, 0.1, 0.1), abs=0.015)


@pytest.mark.parametrize("side", [-1, 1])
def test_a_plaster_stays_on_its_own_finger_where_two_share_a_cell(side):
    mesh = fork(0.02)
    x, y, _ = mesh.vertices.T
    spread = mesh.vertices + np.outer(np.sign(y) * np.maximum(x - 0.2, 0), (0, 0.3, 0))
    deform = Keys([(1, mesh.vertices), (6, spread)])
    hand = flesh(mesh, "hand", resolution=0.14, deform=deform, attach_stiffness=1)
    plaster = body("cloth", sheet((0.1, 0.1)), location=(0.9, 0.065 * side, 0.105), glue_to="hand")
    poses = track(start("live", hand, plaster), 7)
    assert (poses[-1] - poses[0])[:, 1] == pytest.approx(
        0.3 * side * (poses[0, :, 0] - 0.2), abs=0.005
    )


@both_solvers
def test_a_flap_falls_through_its_partner_unless_it_also_collides(solver):
    mesh = sheet((0.2, 0.08), (8, 4))

    def lowest(**settings):
        weights = painted(mesh, lambda x, y, z: 1.0 * (x < -0.09))
        flap = body(
            "cloth", mesh, location=(0, 0, 0.06), glue_to="base", glue_weights=weights, **settings
        )
        simulation = start(solver, flesh(name="base", fixed=True), flap)
        return track(simulation, 10)[:, :, 2].min(), simulation

    assert lowest()[0] < -0.05
    height, simulation = lowest(glue_contact=True)
    assert height > 0.049 and not crosses(simulation)


def test_layers_are_lifted_out_of_the_ground_together():
    simulation = start(
        "live", flesh(ball(0.1), "core"), flesh(ball(0.13), glue_to="core"), ground=True
    )
    for name in ("core", "it"):
        assert simulation.positions(name)[:, 2].mean() == pytest.approx(0.13, abs=1e-4)


@both_solvers
@pytest.mark.parametrize("two_way", [False, True])
def test_glue_repeats_from_a_state(solver, two_way):
    pad = flesh(
        PAD, location=(0.15, 0, 0.075), glue_to="beam", glue_two_way=two_way, glue_stiffness=0.7
    )
    assert repeats_from_a_state(start(solver, beam(), pad))


def test_bad_glue_is_named():
    a, b = flesh(name="a", glue_to="b"), flesh(name="b", glue_to="a")
    for bodies, words in (
        ([a, b], 'cycle, from "a" to "b" to "a"'),
        ([flesh(name="a", glue_to="a")], 'cycle, from "a" to "a"'),
        (
            [flesh(glue_to="musle"), flesh(name="muscle")],
            'no body has that name. Did you mean "muscle"',
        ),
        ([a, body("rod", name="b")], "Glue the rod to it instead"),
    ):
        with pytest.raises(InputError, match=words):
            pliant.Scene(bodies=bodies)


def test_renaming_a_partner_keeps_the_fingerprint_and_changing_it_does_not():
    def digest(first, partner):
        bodies = [flesh(name=first), flesh(name="other"), flesh(glue_to=partner)]
        return fingerprint(pliant.Scene(bodies=bodies))

    assert digest("a", "a") == digest("b", "b") != digest("a", "other")


@both_solvers
def test_a_layer_keeps_up_with_a_partner_that_lands_and_skids(solver):
    core = flesh(ball(0.1), "core", location=(0, 0, 0.15), velocity=(1, 0, -2))
    cap = flesh(PAD, location=(0, 0, 0.22), young=5e3, glue_to="core")
    simulation = start(solver, core, cap, ground=True)
    bond = simulation.solver.model.constraints[0]
    for _ in range(8):
        simulation.step()
        x = simulation.solver.positions()
        assert abs(x[bond.nodes] - bond.anchors.apply(x)).max() < 1e-3
        assert all(record.solved for record in simulation.solver.records)
