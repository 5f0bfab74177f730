"""Forces, transforms, stress and energy, from a simulation and from its bake."""

from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import Body, Constraint, Inputs, Keys, Mesh
from pliant.bakes import recording
from pliant.geometry import shapes
from pliant.geometry.measures import areas_of
from tests.mechanisms import SOLVERS, Y, arm, block, follow, start
from tests.scenes import WEIGHTLESS, G, ball

TABLE = block("table", (1, 1, 0.1), (0, 0, -0.05), "collider")
CALM = {"rigid": {}, "solid": {"damping": 60, "air_drag": 20, "resolution": 0.05}}


@SOLVERS
@pytest.mark.parametrize("kind", CALM)
@pytest.mark.parametrize("support", ["ground", "table"])
def test_a_resting_body_is_borne_with_its_weight(solver, kind, support):
    bodies = [block("box", (0.2,) * 3, (0, 0, 0.101), kind, mass=2, **CALM[kind]), TABLE]
    simulation = start(solver, bodies[: 1 + (support == "table")], ground=support == "ground")
    force = follow(simulation, 18, lambda s: s.contact_force("box"))[-1]
    assert force == pytest.approx([0, 0, 2 * G], abs=0.01 * 2 * G)
    contacts = simulation.contacts("box")
    assert (contacts.bodies == ["box", support]).all()
    assert contacts.forces.sum(axis=0) == pytest.approx(force, abs=0.02 * 2 * G)
    assert abs(contacts.points[:, 2]).max() < 0.002 and contacts.normals[:, 2].min() > 0.99
    vertices, triangles = simulation.positions("box"), simulation.triangles("box")
    pressures = simulation.contact_pressure("box")
    assert areas_of(vertices[triangles]) @ pressures[triangles].mean(axis=1) == pytest.approx(
        2 * G, rel=0.02
    )
    assert pressures[vertices[:, 2] > 0.1].max() < 1e-6
    if support == "table":
        assert simulation.contact_force("table") == pytest.approx(-force)


@SOLVERS
def test_each_box_of_a_stack_feels_its_own_weight_in_all(solver):
    bodies = [block(f"{k}", (0.2,) * 3, (0, 0, 0.101 + 0.201 * k), mass=1 + k) for k in range(3)]
    simulation = start(solver, bodies, ground=True)
    forces = follow(simulation, 18, lambda s: [s.contact_force(f"{k}")[2] for k in range(3)])[-1]
    assert forces == pytest.approx(G * np.array([1, 2, 3]), rel=0.01)
    bottom = simulation.contacts("0")
    assert bottom.forces[bottom.bodies[:, 1] == "ground", 2].sum() == pytest.approx(6 * G, rel=0.01)


@SOLVERS
def test_the_forces_of_a_landing_add_up_to_its_momentum(solver):
    simulation = start(solver, [block("box", (0.2,) * 3, (0, 0, 0.6), mass=2), TABLE])
    forces = follow(simulation, 24, lambda s: s.contact_force("table")[2])
    assert not forces[:7].any() and forces.min() < -5 * 2 * G
    assert forces.mean() == pytest.approx(-2 * G, rel=0.01)


@SOLVERS
def test_friction_is_part_of_the_force(solver):
    sliding = block("box", (0.2, 0.2, 0.1), (0, 0, 0.051), mass=2, velocity=(3, 0, 0))
    force = follow(start(solver, [sliding], ground=True), 8, lambda s: s.contact_force("box"))[-1]
    assert force == pytest.approx([-G, 0, 2 * G], abs=0.3)


@SOLVERS
def test_a_transform_carries_the_mesh_and_a_velocity_is_its_rate(solver):
    motion = {"velocity": (1, 2, 3), "angular_velocity": (0, 0, 90), "scale": (1, 2, 3)}
    body = block(
        "box", (0.2,) * 3, (1, 0, 0), rotation=(0, 0, 30), centre_of_mass=(0.05, 0, 0), **motion
    )
    keyed = replace(TABLE, location=Keys([(1, (0, 0, -5)), (25, (2, 0, -5))]), scale=2)
    simulation = start(
        solver, [body, keyed, block("jelly", (0.1,) * 3, (9, 0, 0), "solid")], **WEIGHTLESS
    )
    follow(simulation, 6, lambda s: 0)
    for each in (body, keyed):
        matrix = simulation.transform(each.name)
        placed = each.mesh.vertices @ matrix[:3, :3].T + matrix[:3, 3]
        assert placed == pytest.approx(simulation.positions(each.name), abs=1e-6)
    assert np.array(simulation.velocity("box")) == pytest.approx(
        np.array([[1, 2, 3], [0, 0, np.pi / 2]]), abs=1e-3
    )
    assert simulation.velocity("table").linear == pytest.approx([2, 0, 0], abs=1e-3)
    with pytest.raises(
        pliant.InputError, match='"jelly" changes its shape, so it has no transform'
    ):
        simulation.transform("jelly")
    with pytest.raises(pliant.InputError, match='"box" has no stress'):
        simulation.stress("box")


@SOLVERS
def test_a_given_inertia_sets_how_a_torque_turns_a_body(solver):
    body = block("box", (0.2,) * 3, mass=3, inertia=(4, 5, 6, 0.1, 0, 0), centre_of_mass=(1, 0, 0))
    hinge = Constraint(bodies=["box"], location=(0, 0, 0), axis=Y, motor="torque", target=8)
    simulation = start(solver, [body], hinge, **WEIGHTLESS)
    energy = follow(simulation, 24, lambda s: s.energy().kinetic)[-1]
    assert simulation.joints("box").positions == pytest.approx(0.5, rel=1e-3)
    assert energy == pytest.approx(8 * 0.5, rel=0.01)


@SOLVERS
def test_a_column_bears_the_weight_above(solver):
    vertices, triangles = shapes.box((0.2, 0.2, 1))
    depths = np.array([0.25, 0.5, 0.75])
    mesh = Mesh(np.vstack([vertices, np.outer(0.5 - depths, (0, 0, 1))]), triangles)
    column = Body(
        name="column", kind="solid", mesh=mesh, location=(0, 0, 0.501), young=1e6, air_drag=30
    )
    simulation = start(solver, [column], ground=True)
    stresses = follow(simulation, 16, lambda s: s.stress("column")[-3:])
    assert stresses[-1] == pytest.approx(1000 * G * depths, rel=0.02)
    assert simulation.energy().elastic == pytest.approx(0.04 * (1000 * G) ** 2 / 6e6, rel=0.08)


@SOLVERS
def test_a_hanging_rope_and_a_hanging_sheet_bear_the_weight_below(solver):
    line = Mesh(np.linspace((0, 2, 0), (0, 2, 1), 21), edges=shapes.chain(21))
    sheet = Mesh(*shapes.sheet((1, 1), (20, 20)))
    top = np.flatnonzero(sheet.vertices[:, 1] == sheet.vertices[:, 1].max())
    bodies = [
        Body(name="rope", kind="rod", mesh=line, pins=[20], air_drag=20),
        Body(name="sheet", kind="cloth", mesh=sheet, pins=top, rotation=(90, 0, 0), air_drag=20),
    ]
    simulation = start(solver, bodies)
    follow(simulation, 24, lambda s: 0)
    assert simulation.stress("rope")[[5, 10, 15]] == pytest.approx(
        1000 * G * np.array([0.25, 0.5, 0.75]), rel=0.01
    )
    middle = abs(sheet.vertices[:, 1] - sheet.vertices[:, 1].mean()) < 0.06
    assert simulation.stress("sheet")[middle].mean() == pytest.approx(500 * G, rel=0.05)


@SOLVERS
def test_a_dent_that_stays_is_not_taken_for_stress(solver):
    own = {"young": 1e5, "yield_stretch": 1.05, "damping": 10, "resolution": 0.025}
    clay = Body(
        name="clay",
        kind="solid",
        mesh=ball(0.1, 12),
        location=(0, 0, 0.2),
        velocity=(0, 0, -3),
        **own,
    )
    simulation = start(solver, [clay], ground=True, warn=False)
    follow(simulation, 18, lambda s: 0)
    assert np.ptp(simulation.positions("clay")[:, 2]) < 0.14
    assert 0 < np.median(simulation.stress("clay")) < 0.05 * 1e5


@SOLVERS
def test_a_swinging_arm_keeps_its_energy(solver):
    energies = follow(arm(solver), 36, lambda s: s.energy())
    assert energies[:, 0].max() == pytest.approx(G, rel=0.02)
    assert abs(energies.sum(axis=1)).max() < 0.01 * G


def mixed(solver):
    bodies = [
        block("jelly", (0.2,) * 3, (0.6, 0, -0.4), "solid", resolution=0.1),
        *arm(solver).scene.bodies,
    ]
    return replace(
        arm(solver).scene, bodies=bodies, ground=True, ground_height=-0.501, frame_end=10
    )


def everything(source, *frame):
    joint = source.joints("arm", *frame)["hinge"]
    contacts = source.contacts(*frame)
    values = [source.contact_force("jelly", *frame), source.transform("arm", *frame), *joint]
    values += [source.velocity("arm", *frame), source.energy(*frame), *contacts[1:]]
    values += [
        source.stress("jelly", *frame) / 1000,
        source.contact_pressure("jelly", *frame) / 1000,
    ]
    return np.concatenate([*map(np.ravel, values), (contacts.bodies == "arm").ravel()])


@SOLVERS
def test_a_bake_gives_what_the_simulation_did_and_so_does_one_that_was_resumed(
    solver, tmp_path, monkeypatch
):
    scene = mixed(solver)
    simulation, bake = pliant.Simulation(scene, warn=False), pliant.bake(scene, tmp_path / "whole")
    for frame in scene.frames[1:]:
        simulation.step()
        assert everything(bake, frame) == pytest.approx(everything(simulation), rel=1e-3, abs=1e-4)
    assert bake.contact_force("jelly", 10).any() and bake.has_stress("jelly")
    monkeypatch.setattr(recording, "CHECKPOINT_SECONDS", 0)
    pliant.bake(replace(scene, frame_end=5), tmp_path / "parts")
    resumed = pliant.bake(scene, tmp_path / "parts", resume=True)
    assert resumed.manifest["readings"] == bake.manifest["readings"]


def test_a_bake_without_readings_says_so_and_is_the_same_scene(tmp_path):
    bake = pliant.bake(replace(mixed("live"), readings=False), tmp_path / "bake")
    bake.validate(mixed("live"))
    assert not (bake.has_readings or bake.has_stress("jelly"))
    with pytest.raises(pliant.InputError, match="stores no forces, joints, stress or energy"):
        bake.contact_force("jelly", 2)


def test_a_program_records_its_own_steps(tmp_path):
    simulation = arm("live")
    simulation.step()
    with pliant.record(simulation, tmp_path / "run"):
        angles = follow(
            simulation,
            60,
            lambda s: s.joints("arm").positions[0],
            Inputs(joints={"arm": {"hinge": -1}}),
        )
    simulation.step()
    bake = pliant.open_bake(tmp_path / "run")
    bake.validate()
    assert bake.frames == range(2, 63) and bake.is_complete
    assert [bake.joints("arm", frame).positions[0] for frame in bake.frames[1:]] == [*angles]
    assert bake.positions("arm", 62) == pytest.approx(simulation.positions("arm"), abs=1e-5)
    with pytest.raises(pliant.InputError, match="recorded from a program's own steps"):
        pliant.bake(simulation.scene, tmp_path / "run", resume=True)


def test_a_recording_that_ends_in_an_error_leaves_the_last_bake(tmp_path):
    simulation, folder = arm("live"), tmp_path / "run"
    pliant.bake(replace(simulation.scene, frame_end=3), folder)
    before = (folder / "manifest.json").read_bytes()
    with pytest.raises(ZeroDivisionError), pliant.record(simulation, folder):
        follow(simulation, 5, lambda s: 1 / (s.frame - 5))
    assert (folder / "manifest.json").read_bytes() == before
    assert pliant.open_bake(folder / "unfinished").frames == range(1, 6)


@SOLVERS
@pytest.mark.parametrize("wrap", [pliant.Pose, np.asarray])
def test_a_matrix_is_a_pose_and_turns_the_short_way(solver, wrap):
    spinning = replace(TABLE, rotation=Keys([(1, (0, 0, 0))]), scale=2)
    simulation = start(solver, [spinning, block("box", (0.1,) * 3, (0.5, 0, 0.101))])
    for frame in range(1, 41):
        cosine, sine = np.cos(0.1 * frame), np.sin(0.1 * frame)
        matrix = np.array(
            [[cosine, -sine, 0, 0], [sine, cosine, 0, 0], [0, 0, 1, -0.05], [0, 0, 0, 1]]
        )
        simulation.step(Inputs(poses={"table": wrap(matrix)}))
        assert np.linalg.norm(simulation.velocity("box").linear) < 2
    assert simulation.transform("table") == pytest.approx(matrix @ np.diag([2, 2, 2, 1]), abs=1e-3)


@pytest.mark.parametrize(
    ("pose", "message"),
    [
        (np.eye(3), r"shape \(3, 3\). Give 1, each as"),
        (np.diag([1, 1, -1, 1]), "mirrors"),
        ("up", "Give 1"),
    ],
)
def test_a_pose_that_is_none_is_refused(pose, message):
    simulation = start("live", [block("link", (0.1,) * 3, driven=True)])
    with pytest.raises(pliant.InputError, match=f'body "link": its pose .*{message}'):
        simulation.step(Inputs(poses={"link": pliant.Pose(pose)}))


@SOLVERS
def test_the_landing_of_a_jointed_body_adds_up_to_its_momentum(solver):
    rail = Constraint(kind="slider", bodies=["box"], axis=(0, 0, 1))
    simulation = start(solver, [block("box", (0.2,) * 3, (0, 0, 1.1), mass=2)], rail, ground=True)
    forces = follow(simulation, 24, lambda s: s.contact_force("box")[2])
    assert forces.mean() == pytest.approx(2 * G, rel=0.02)
