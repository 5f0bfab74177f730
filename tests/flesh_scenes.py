"""Limbs, muscles and measures for the tests of characters, which run in both solvers."""

import numpy as np
import pytest

import pliant
from pliant import Keys
from pliant.geometry.measures import signed_volume
from pliant.geometry.rotations import rotation_matrix
from tests.final_scenes import body
from tests.scenes import box

both_solvers = pytest.mark.parametrize("solver", ["live", "final"])
WEIGHTLESS = {"gravity": (0, 0, 0)}


def start(solver, *bodies, **world):
    return pliant.Simulation(pliant.Scene(bodies=bodies, solver=solver, **world), warn=False)


def bar(size=(0.4, 0.1, 0.1), divisions=(16, 4, 4)):
    """A box's surface, with enough vertices to show how it bends."""
    return box(size, divisions)


def flesh(mesh=None, name="it", **settings):
    return body("cage", mesh or bar(), name, **{"resolution": 0.025, **settings})


def spine(length=0.4):
    return [(-length / 2, 0, 0), (length / 2, 0, 0)]


def painted(mesh, weight):
    """A table of weights, from a function of x, y and z."""
    return np.column_stack([np.arange(len(mesh.vertices)), weight(*mesh.vertices.T)])


def bent(mesh, degrees, blend=0.06):
    """Skinned to two bones that meet at the origin, of which that along +X turns up."""
    weight = np.clip(0.5 + mesh.vertices[:, :1] / (2 * blend), 0, 1)
    turned = mesh.vertices @ rotation_matrix((0, -degrees, 0)).T
    return mesh.vertices + weight * (turned - mesh.vertices)


def elbow(mesh, keys):
    """From (frame, degrees) keys, sampled on every frame."""
    angles = Keys(keys)
    return Keys((n, bent(mesh, angles.at(n))) for n in range(keys[0][0], keys[-1][0] + 1))


def track(simulation, frames, name="it"):
    """The vertices on this frame and on each of the next."""
    poses = [simulation.positions(name)]
    for _ in range(frames):
        simulation.step()
        poses.append(simulation.positions(name))
    return np.array(poses)


def volume(simulation, name="it"):
    return signed_volume(simulation.positions(name), simulation.triangles(name))


def repeats_from_a_state(simulation, before=3, after=3, name="it"):
    """Whether a new simulation goes on bit for bit from this one's state."""
    track(simulation, before, name)
    other = pliant.Simulation(simulation.scene, warn=False, threads=1)
    other.restore(simulation.state())
    return np.array_equal(track(simulation, after, name), track(other, after, name))
