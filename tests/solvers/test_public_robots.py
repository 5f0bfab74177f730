import numpy as np
import pytest

import pliant
from tests.robots import every_public_robot, public_urdf
from tests.scenes import run


@pytest.mark.parametrize("solver", ["live", "final"])
@every_public_robot
def test_a_public_robot_starts_and_follows_its_joints(name, solver):
    robot = pliant.load_robot(public_urdf(name))
    ends = {
        joint.name: joint.rest + (0.02 if joint.rest < joint.upper else -0.02)
        for joint in robot.joints
        if joint.is_free
    }
    joints = {key: pliant.Keys([(1, robot.joint(key).rest), (5, end)]) for key, end in ends.items()}
    simulation = pliant.Simulation(pliant.Scene(bodies=robot.bodies("r", joints), solver=solver))
    run(simulation, 5, f"r/{next(link.name for link in robot.links if link.mesh)}")
    poses = robot.link_poses(ends)
    for link in (link for link in robot.links if link.mesh):
        target = link.mesh.vertices @ poses[link.name][:3, :3].T + poses[link.name][:3, 3]
        assert np.linalg.norm(simulation.positions(f"r/{link.name}") - target, axis=1).max() < 5e-4
