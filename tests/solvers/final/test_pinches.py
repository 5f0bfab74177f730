"""Where a rig passes through itself with cloth between, it dents, and lets the cloth go."""

import numpy as np
import pytest

import pliant
from pliant import Keys, Mesh, Recipe
from pliant.geometry.topology import sides
from tests.final_scenes import body, crosses, final, run, sheet, where
from tests.scenes import ball, box


def limbs(path):
    """Two balls of one mesh. The upper one is moved along `path`, from 2 cm above the other."""
    one = ball(0.05, 6)
    count, apart = len(one.vertices), np.array([0, 0, 0.06])
    vertices = np.concatenate([one.vertices - apart, one.vertices + apart])
    mesh = Mesh(vertices, np.concatenate([one.triangles, one.triangles + count]))
    is_upper = (np.arange(2 * count) >= count)[:, None]
    deform = Keys([(frame, vertices + is_upper * np.array(move)) for frame, move in path])
    return body("collider", mesh, "limbs", deform=deform, contact_group="")


def dents(simulation):
    rig = simulation.scene.bodies[-1]
    pose = pliant.Pose.at(rig, simulation.frame)
    return np.linalg.norm(simulation.positions(rig.name) - pose.place(pose.vertices), axis=1)


def test_a_hand_that_drags_through_a_hip_dents_both_and_does_not_snag():
    mesh = sheet((0.3, 0.3), (16, 16))
    cloth = Recipe.named("cotton").body(
        name="it", mesh=mesh, pins=where(mesh, lambda x, y, z: abs(x) > 0.149)
    )
    path = [(1, (0, 0, 0)), (7, (0, 0, -0.045)), (15, (0.06, 0, -0.045)), (19, (0.06, 0, 0.02))]
    simulation = pliant.Simulation(final(cloth, limbs(path)), warn=False)
    edges, most = sides(mesh.triangles), 0

    def lengths(x):
        return np.linalg.norm(np.diff(x[edges], axis=1), axis=2)

    for _ in range(26):
        assert (lengths(run(simulation, 1)) / lengths(mesh.vertices)).max() < 1.2
        most = np.maximum(most, dents(simulation))
    lower, upper = most.reshape(2, -1)
    assert 0.005 < lower.max() < 0.025 and 0.005 < upper.max() < 0.025
    assert (most > 1e-4).mean() < 0.4, "only where they pinch"
    assert dents(simulation).max() < 1e-4 and not crosses(simulation)
    assert simulation.messages == ["limbs is dented where it pinches cloth, first on frame 4"]


@pytest.mark.parametrize("load", ["rigid", "rope"])
def test_a_weight_on_cloth_or_on_a_rope_dents_nothing(load):
    slab = box((0.3, 0.3, 0.1), (8, 8, 2))
    rising = Keys([(1, slab.vertices), (9, slab.vertices + np.array([0, 0, 0.05]))])
    rig = body("collider", slab, "slab", deform=rising, location=(0, 0, -0.05))
    if load == "rigid":
        anvil = body("rigid", box((0.05,) * 3), "anvil", mass=20, location=(0, 0, 0.028))
        bodies = body("cloth", sheet((0.2, 0.2)), location=(0, 0, 0.0015)), anvil
    else:
        bodies = [body("rod", radius=0.005, young=1e7, pins=[0, 8], location=(0, 0, 0.006))]
    simulation = pliant.Simulation(final(*bodies, rig))
    run(simulation, 12)
    assert dents(simulation).max() < 1e-4
