"""Heavy on light, and small and stiff, at the default settings."""

import numpy as np
import pytest

import pliant
from pliant import Keys, Mesh
from pliant.geometry import shapes
from tests.final_scenes import body, crosses, line, live, made_of, run, sheet, start, where
from tests.scenes import G, ball, box


@pytest.mark.parametrize("ratio", [100, 1000])
def test_a_stack_holds_a_heavy_box(ratio):
    boxes = [
        body(
            "rigid",
            box((0.1,) * 3),
            f"box {level}",
            rotation=(0, 0, 7 * level),
            location=(0.003 * (level % 2), 0, 0.051 + 0.102 * level),
            mass=0.1 * (ratio if level == 4 else 1),
        )
        for level in range(5)
    ]
    simulation = live(*boxes, ground=True)
    assert run(simulation, 48, "box 4").mean(axis=0) == pytest.approx((0, 0, 0.454), abs=1e-3)
    assert not crosses(simulation)


def test_a_dropped_weight_neither_crushes_nor_bounces_off_a_light_box():
    light = made_of("wood", box((0.1,) * 3), "light", location=(0, 0, 0.051))
    simulation = live(light, made_of("steel", box((0.4,) * 3), location=(0, 0, 0.5)), ground=True)
    run(simulation, 5)
    assert [run(simulation, 1)[:, 2].min() for _ in range(12)] == pytest.approx(
        [0.101] * 12, abs=2e-3
    )


def test_a_chain_of_rings_swings_a_thousand_times_its_weight():
    rings = [
        body(
            "rigid",
            Mesh(*shapes.torus(0.04, 0.008, 6)),
            f"ring {link}",
            rotation=(90, 0, 90 * (link % 2)),
            location=(0, 0, -0.061 * link),
            fixed=link == 0,
            mass=100 if link == 7 else 0.1,
            velocity=(0.3 * (link == 7), 0, 0),
        )
        for link in range(8)
    ]
    simulation = live(*rings)
    places = np.array([run(simulation, 1, "ring 7").mean(axis=0) for _ in range(48)])
    assert places[:, 2].min() > -0.46 and places[24:, 0].max() > 0.03
    assert not crosses(simulation)


def test_a_hammock_catches_a_steel_ball():
    hammock = made_of("cotton", sheet((1, 1), (16, 16)), "hammock", pins=[0, 16, 272, 288])
    simulation = live(hammock, made_of("steel", ball(0.05, 5), location=(0.02, 0.01, 0.5)))
    heights = [run(simulation, 1)[:, 2].mean() for _ in range(18)]
    assert -0.6 < min(heights) < heights[-1] - 0.1 and not crosses(simulation)


def test_a_weight_stretches_a_rope_by_its_modulus():
    points = np.outer(np.linspace(0, 1, 21), (0, 0, -1))
    tied = {"glue_to": "weight", "glue_two_way": True, "glue_weights": [(20, 1)]}
    rope = body("rod", line(points), radius=0.005, young=1e8, pins=[0], **tied)
    weight = body("rigid", box((0.1,) * 3), "weight", location=(0, 0, -1.05), air_drag=3)
    stretch = -1 - run(live(rope, weight), 72)[-1, 2]
    assert stretch == pytest.approx(1.04 * G / (1e8 * np.pi * 0.005**2), rel=0.2)


@pytest.mark.parametrize("solver", ["live", "final"])
def test_firm_glue_holds_a_weight_on_the_end_of_a_fine_cord(solver):
    tied = {"glue_to": "weight", "glue_two_way": True, "glue_weights": [(80, 1)]}
    cord = body("rod", line(np.outer(np.linspace(0, 0.5, 81), (0, 0, -1))), pins=[0], **tied)
    weight = body("rigid", box((0.1,) * 3), "weight", location=(0, 0, -0.55), air_drag=5)
    simulation = start(cord, weight, solver=solver)
    assert run(simulation, 24)[-1, 2] - simulation.positions("weight")[:, 2].max() < 1e-3


@pytest.mark.parametrize(("length", "holds"), [(0.56, True), (0.75, False)])
def test_a_rope_on_a_drum_holds_up_to_the_capstan_ratio(length, holds):
    """With a short end of 0.2 m, half a turn and a friction of 0.3, that is 0.62 m."""
    r, turn = 0.054, np.linspace(np.pi, 0, 18)
    points = np.concatenate(
        [
            [(-r, 0, z) for z in np.linspace(-0.2, 0, 21)[:-1]],
            np.column_stack([r * np.cos(turn), 0 * turn, r * np.sin(turn)]),
            [(r, 0, z) for z in np.linspace(0, -length, round(length / 0.01) + 1)[1:]],
        ]
    )
    limp = {"young": 1e7, "bending_young": 1e3, "damping": 0}
    rope = body("rod", line(points), radius=0.003, friction=0.3, **limp)
    drum = Mesh(*shapes.capsule(0.05, 0.4, 32))
    drum = body("collider", drum, "drum", rotation=(90, 0, 0), friction=0.3)
    sunk = -length - run(live(rope, drum), 24)[-1, 2]
    assert sunk < 0.01 if holds else sunk > 0.1


def test_pads_pinch_up_a_cloth_that_lies_flat():
    def pad(side):
        path = [(1, 0.04, 0.03), (7, 0.04, 0.019), (25, 0.0052, 0.019), (31, 0.0052, 0.019)]
        keys = Keys([(f, (side * x, 0, z)) for f, x, z in [*path, (43, 0.0052, 0.25)]])
        shared = {"driven": True, "friction": 0.8, "contact_group": "hand"}
        return body("rigid", box((0.01, 0.02, 0.04)), f"pad {side}", location=keys, **shared)

    cloth = made_of("cotton", sheet((0.2, 0.2), (20, 20)), location=(0, 0, 0.002), friction=0.8)
    simulation = pliant.Simulation(
        pliant.Scene(bodies=[cloth, pad(-1), pad(1)], ground=True, ground_friction=0.2), warn=False
    )
    assert run(simulation, 48)[:, 2].max() > 0.22


def test_a_small_rubber_bar_has_its_stiffness():
    mesh = box((0.1, 0.01, 0.01), (20, 2, 2))
    bar = made_of("rubber", mesh, pins=where(mesh, lambda x, y, z: x < -0.049), air_drag=10)
    drop = (mesh.vertices - run(live(bar), 16))[:, 2].max()
    assert drop == pytest.approx(1.5 * 950 * G * 0.1**4 / (1.5e6 * 0.01**2), rel=0.15)


@pytest.mark.parametrize(("cloth", "load"), [("silk", "flesh"), ("cotton", "stone")])
def test_a_ball_bounces_calmly_off_a_draped_dome(cloth, load):
    dome = pliant.Body(
        name="dome", kind="collider", shape="sphere", scale=0.2, location=(0, 0, 0.2)
    )
    drape = made_of(cloth, sheet((0.5, 0.5), (16, 16)), "drape", location=(0, 0, 0.43))
    simulation = live(
        dome, drape, made_of(load, ball(0.1, 6), location=(0.05, 0.01, 0.8)), ground=True
    )
    for _ in range(12):
        simulation.step()
        assert np.linalg.norm(simulation.state().velocities, axis=1).max() < 5


@pytest.mark.parametrize("aside", [0, 0.001, 0.002])
def test_a_limb_that_sinks_into_a_body_slides_over_the_cloth_between(aside):
    torso, limb = box((0.6, 0.6, 0.2), (6, 6, 2)), ball(0.06, 6)
    faces = np.concatenate([torso.triangles, limb.triangles + len(torso.vertices)])
    path = [
        (1, (-0.1, aside, 0.2)),
        (7, (-0.1, 0, 0.145)),
        (19, (0.1, aside, 0.145)),
        (23, (0.1, 0, 0.25)),
    ]
    poses = [(f, np.concatenate([torso.vertices, limb.vertices + place])) for f, place in path]
    skin = body("collider", Mesh(poses[0][1], faces), "skin", deform=Keys(poses))
    mesh = sheet((0.4, 0.4), (20, 20))
    hem = where(mesh, lambda x, y, z: abs(x) > 0.199)
    cloth = made_of("cotton", mesh, location=(0, 0, 0.102), pins=hem)
    simulation = pliant.Simulation(pliant.Scene(bodies=[skin, cloth]), warn=False)
    for _ in range(36):
        simulation.step()
        assert simulation.stretch("it").max() < 1.3
    assert simulation.positions("it")[:, 2].min() > 0.1 and not crosses(simulation)
