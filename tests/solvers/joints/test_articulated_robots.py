"""Robots with motors in their joints, against MuJoCo and against statics."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

import pliant
from pliant import Inputs, Keys
from tests.final_scenes import crosses
from tests.grasps import allegro, own_hand
from tests.mechanisms import SOLVERS, articulated, block, follow, openings, start
from tests.robots import public_urdf
from tests.scenes import ROOT, G, data_file

HAND = ROOT / "examples" / "hand"
PANDA = "robots/panda/example-robot-data/robots/panda_description/urdf/panda.urdf"
READY = {
    "panda_joint2": -0.4,
    "panda_joint4": -1.8,
    "panda_joint6": 1.6,
    "panda_finger_joint1": 0.02,
}
# A file, where it starts, and the amplitude of each joint's torque.
SHAKEN = {
    "cart-pole": (
        lambda: data_file("robots/cartpole/cartpole.urdf"),
        {"cart_to_pole1": 0.3},
        [3, 0.3, 0.1],
    ),
    "panda": (lambda: data_file(PANDA), READY, [1, 1, 1, 0.5, 0.02, 0.02, 0.005, 0]),
}


def oracle(path, values):
    mujoco, root = pytest.importorskip("mujoco"), ElementTree.parse(path).getroot()
    for link in root.findall("link"):
        for shape in [*link.findall("visual"), *link.findall("collision")]:
            link.remove(shape)
    model = mujoco.MjModel.from_xml_string(ElementTree.tostring(root, encoding="unicode"))
    model.opt.timestep, model.opt.integrator = 1 / 4800, mujoco.mjtIntegrator.mjINT_RK4
    model.jnt_solref[:] = model.eq_solref[:] = (
        1e-3,
        1,
    )  # Its limits and gears are soft by default.
    data = mujoco.MjData(model)
    for index in range(model.njnt):
        data.qpos[index] = values[model.joint(index).name]
    return mujoco, model, data


@SOLVERS
@pytest.mark.parametrize(("name", "gravity"), [("cart-pole", -G), ("panda", 0), ("panda", 1)])
def test_a_robot_follows_mujoco_under_the_same_torques(solver, name, gravity):
    """Under its whole weight the arm would crash into its limits, which MuJoCo models apart."""
    path, pose, amplitudes = SHAKEN[name]
    robot = pliant.load_robot(path())
    mujoco, model, data = oracle(path(), robot.joint_values(pose))
    model.opt.gravity[2], names = gravity, [joint.name for joint in robot.joints if joint.is_free]
    parts = robot.articulated("robot", pose, motor="torque")._asdict()
    simulation = pliant.Simulation(pliant.Scene(**parts, solver=solver, gravity=(0, 0, gravity)))
    theirs, ours = [], []
    for frame in range(24):
        torques = amplitudes * np.sin(0.3 * frame + 1.7 * np.arange(len(names)) + 1)
        for joint, torque in zip(names, torques, strict=True):
            data.joint(joint).qfrc_applied = torque
        mujoco.mj_step(model, data, 200)
        simulation.step(Inputs(joints={"robot": dict(zip(names, torques, strict=True))}))
        theirs.append([data.joint(joint).qpos[0] for joint in names])
        ours.append([simulation.joints("robot")[joint].position for joint in names])
    errors = abs(np.subtract(ours, theirs)).max(axis=0) / np.ptp(theirs, axis=0)
    assert errors.max() < 0.02


@SOLVERS
@pytest.mark.parametrize("motor", ["position", "off"])
def test_a_quadruped_lands_and_stands_only_with_its_motors(solver, motor):
    robot, pose = pliant.load_robot(data_file("robots/quadruped/quadruped.urdf")), {}
    for leg in ("LF", "RF", "LH", "RH"):
        bend = 0.4 if leg[1] == "F" else -0.4
        pose |= {f"{leg}_HFE": bend, f"{leg}_KFE": -2 * bend}
    links, joints = robot.articulated(
        "dog", pose, free_base=True, location=(0, 0, 0.6), motor=motor
    )
    scene = pliant.Scene(bodies=links, constraints=joints, ground=True, solver=solver)
    simulation = pliant.Simulation(scene)
    heights = follow(
        simulation, 36 if motor == "position" else 12, lambda s: s.transform("dog/base")[2, 3]
    )
    if motor == "off":
        assert heights[-1] < 0.3
        return
    borne = sum(simulation.contact_force(link.name)[2] for link in links if "SHANK" in link.name)
    assert heights[-6:] == pytest.approx(0.468, abs=0.003) and np.ptp(heights[-6:]) < 1e-4
    assert borne == pytest.approx(G * sum(link.mass for link in links), rel=0.01)


def trotting(seconds):
    pose, eased = {}, min(2 * seconds, 1)
    for leg in ("LF", "RF", "LH", "RH"):
        phase = np.pi * (3 * seconds + (leg in ("RF", "LH")))
        bend = (0.4 if leg[1] == "F" else -0.4) * (1 + 0.6 * eased * max(np.sin(phase), 0))
        pose |= {f"{leg}_HFE": bend + 0.12 * eased * np.cos(phase), f"{leg}_KFE": -2 * bend}
    return pose


@SOLVERS
def test_the_ground_bears_a_trotting_quadrupeds_weight(solver):
    robot = pliant.load_robot(data_file("robots/quadruped/quadruped.urdf"))
    links, joints = robot.articulated("dog", trotting(0), free_base=True, location=(0, 0, 0.48))
    scene = pliant.Scene(bodies=links, constraints=joints, ground=True, solver=solver)
    simulation, borne = pliant.Simulation(scene), []
    for frame in range(96):
        simulation.step(Inputs(joints={"dog": trotting(frame / 24)}))
        borne.append(sum(simulation.contact_force(link.name)[2] for link in links))
    assert np.mean(borne) == pytest.approx(G * sum(link.mass for link in links), rel=0.04)


def grasp(scene, frames):
    """With the hand held still once it has lifted."""
    simulation = pliant.Simulation(scene)
    links = [body.name for body in scene.bodies[1:]]
    weight = G * simulation.model.masses[simulation.model.bodies[0].nodes].sum()
    forces = []
    for frame in range(frames):
        simulation.step()
        assert openings(simulation).max() < 1e-4
        assert not (scene.exact and frame % 6 == 0 and crosses(simulation))
        forces.append([simulation.contact_force(name) / weight for name in links])
    return simulation, dict(zip(links, np.mean(forces[-12:], axis=0), strict=True))


def lifting_only(scene):
    def held(keys):
        return Keys(key for key in keys.keys if key[0] <= 26) if isinstance(keys, Keys) else keys

    bodies = [replace(body, location=held(body.location)) for body in scene.bodies]
    return replace(scene, bodies=bodies)


@SOLVERS
def test_the_allegro_hand_lifts_a_soft_block_and_its_fingertips_feel_the_weight(solver):
    scene = lifting_only(articulated(replace(allegro("soft"), solver=solver)))
    simulation, forces = grasp(scene, 45)
    assert simulation.positions("block")[:, 2].mean() > 0.13
    touching = [name for name, force in forces.items() if force.any()]
    assert 2 <= sum(name.endswith("_tip") for name in touching) <= len(touching) <= 6
    assert sum(forces.values()) == pytest.approx([0, 0, -1], abs=0.03)


@SOLVERS
@pytest.mark.parametrize("effort", [0.3, 2])
def test_a_hand_grips_a_rigid_block_as_hard_as_its_motors_allow(solver, effort):
    scene = lifting_only(articulated(replace(own_hand("rigid"), solver=solver), max_effort=effort))
    simulation, forces = grasp(scene, 40)
    assert simulation.positions("block")[:, 2].mean() == pytest.approx(0.14, abs=0.005)
    assert abs(simulation.joints("hand").efforts).max() == pytest.approx(effort, rel=0.04)
    assert sum(forces.values()) == pytest.approx([0, 0, -1], abs=0.01)


@SOLVERS
@pytest.mark.parametrize("effort", np.linspace(0.27, 0.34, 8).round(2))
def test_a_block_that_slips_in_an_even_grip_does_not_roll(solver, effort):
    """The hand starts at 0.22 m/s. With friction of twice its weight, the block slips 2.5 mm."""
    scene = lifting_only(articulated(replace(own_hand("rigid"), solver=solver), max_effort=effort))
    poses = follow(pliant.Simulation(scene), 25, lambda s: s.transform("block"))
    assert poses[-1, 2, 3] - poses[12, 2, 3] == pytest.approx(0.11 - 0.0025, abs=0.002)
    assert abs(poses[:, 2, 1]).max() < 0.12


@SOLVERS
def test_a_blocked_finger_stays_in_one_piece(solver):
    robot = pliant.load_robot(HAND / "hand.urdf")
    pose = {f"{name}_knuckle": -0.62 for name in ("index", "middle", "ring", "thumb")}
    links, joints = robot.articulated("hand", pose, location=(0, 0, 0.135))
    post = block("post", (0.06,) * 3, (0, 0, 0.03), "collider")
    simulation = pliant.Simulation(
        pliant.Scene(bodies=[post, *links], constraints=joints, solver=solver)
    )
    shut = Inputs(joints={"hand": {"thumb_knuckle": 1.0}})
    assert follow(simulation, 12, lambda s: openings(s).max(), shut).max() < 1e-5
    knuckle = simulation.joints("hand")["thumb_knuckle"]
    assert -0.5 < knuckle.position < 0.5 and knuckle.effort == pytest.approx(2)
    assert np.linalg.norm(simulation.contact_force("post")) > 10


@SOLVERS
@pytest.mark.parametrize("self_contact", [False, True])
def test_fingers_pass_through_each_other_unless_self_contact_is_on(solver, self_contact):
    names = [f"{name}_knuckle" for name in ("middle", "thumb")]
    hand = pliant.load_robot(HAND / "hand.urdf").articulated(
        "hand", self_contact=self_contact, max_effort=0.3
    )
    simulation = pliant.Simulation(pliant.Scene(**hand._asdict(), solver=solver))
    follow(simulation, 12, lambda s: 0, Inputs(joints={"hand": dict.fromkeys(names, 1.0)}))
    reached = min(simulation.joints("hand")[name].position for name in names)
    assert reached < 0.8 if self_contact else reached == pytest.approx(1, abs=0.01)


@SOLVERS
def test_a_kinematic_robot_takes_commands_and_reports_its_joints(solver):
    scene = replace(own_hand("rigid"), solver=solver)
    simulation, own = pliant.Simulation(scene), pliant.Simulation(scene)
    simulation.step(Inputs(joints={"hand": {"index_bend": 0.1}}))
    follow(simulation, 3, lambda s: 0)
    joints = simulation.joints("hand")
    assert joints["index_bend"].position == pytest.approx(0.1, abs=0.01)
    assert joints["thumb_bend"].velocity == pytest.approx(0.15 * 24 / 9, rel=0.1)
    follow(own, 28, lambda s: 0)
    assert own.joints("hand")["thumb_knuckle"].effort > 0.1
    with pytest.raises(
        pliant.InputError, match=r'"index_bend" of "hand": it takes only a position'
    ):
        own.step(Inputs(joints={"hand": {"index_bend": {"torque": 1}}}))


@pytest.mark.parametrize(
    ("joints", "message"),
    [
        ({"hnad": {"index_bend": 0}}, r'no robot or body "hnad" has joints. Did you mean "hand"'),
        ({"hand": {"index_ben": 0}}, r'"hand" has no joint "index_ben". Did you mean "index_bend"'),
        ({"hand": {"index_bend": np.nan}}, r"its command is nan. Give a number"),
        ({"hand": {"index_bend": {"speed": 1}}}, r"Give a number"),
        ({"hand": {"index_curl": 0}}, r'it mimics "hand/index_bend"'),
        ({"index_bend": 0.5}, r"by robot and joint"),
    ],
)
def test_a_bad_command_is_refused_and_changes_nothing(joints, message):
    simulation = pliant.Simulation(pliant.load_scene(HAND / "articulated.toml"))
    with pytest.raises(pliant.InputError, match=message):
        simulation.step(Inputs(joints={"hand": {"thumb_bend": 1.5}} | joints))
    assert simulation.frame == 1
    simulation.step()
    assert simulation.joints("hand")["thumb_bend"].position < 0.45


def test_the_gymnasium_example_passes_its_checks_and_rewards_a_grasp():
    checker = pytest.importorskip("gymnasium.utils.env_checker")
    from examples.hand.grasp_env import GraspEnv, episode

    checker.check_env(env := GraspEnv(), skip_render_check=True)
    assert episode(env, -1) < 0.1 and episode(env, 1) > 9


@SOLVERS
def test_a_gripper_holds_a_rigid_block_with_all_the_effort_that_its_file_allows(solver):
    knuckle = "robotiq_85_left_knuckle_joint"
    links, joints = pliant.load_robot(public_urdf("robotiq")).articulated(
        "gripper",
        {knuckle: Keys([(1, 0), (12, 0.8)])},
        rotation=(0, 90, 0),
        location=Keys([(14, (0, 0, 0.16)), (20, (0, 0, 0.21))]),
    )
    held = block("block", (0.04, 0.04, 0.05), (-0.004, 0, 0.025), mass=0.1)
    simulation = start(solver, [held, *links], *joints, ground=True)
    angles = follow(simulation, 22, lambda own: own.joints("gripper")[knuckle].position)
    assert angles.max() < 0.49  # It meets the block at 0.48.
    assert simulation.transform("block")[:3, 3] == pytest.approx([-0.004, 0, 0.075], abs=1e-3)
    assert simulation.joints("gripper")[knuckle].effort == pytest.approx(1000, rel=0.02)
