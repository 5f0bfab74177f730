"""Rods and grooms, and measures of them."""

import numpy as np

import pliant
from tests.scenes import ball

STEADY = {"air_drag": 6, "self_contact": False}


def rod(points, closed=False, name="rod", **settings):
    edges = np.column_stack([np.arange(len(points)), np.arange(1, len(points) + 1) % len(points)])
    mesh = pliant.Mesh(points, edges=edges if closed else edges[:-1])
    return pliant.Body(name=name, kind="rod", mesh=mesh, **settings)


def line(length, edges):
    return np.linspace((0, 0, 0), (length, 0, 0), edges + 1)


def helix(radius, pitch, turns, edges_a_turn):
    """It hangs from its first point."""
    angles = np.linspace(0, 2 * np.pi * turns, turns * edges_a_turn + 1)
    return np.column_stack(
        [radius * np.cos(angles), radius * np.sin(angles), -pitch * angles / (2 * np.pi)]
    )


def turning(pins, degrees, frames, **more):
    return pliant.Hook(
        pins=pins, rotation=pliant.Keys([(1, (0, 0, 0)), (1 + frames, (degrees, 0, 0))]), **more
    )


def start(solver, *bodies, **world):
    world = {"air_density": 0} | world
    return pliant.Simulation(pliant.Scene(bodies=bodies, solver=solver, **world), warn=False)


def run(simulation, frames, name="rod"):
    for _ in range(frames):
        simulation.step()
    return simulation.positions(name)


def least_gap(x, edges):
    """Between two edges that share no vertex, by dense samples along one of them."""
    first, second = np.triu_indices(len(edges), 1)
    is_apart = ~(edges[first, :, None] == edges[second, None]).any(axis=(1, 2))
    (a, b), (c, d) = (x[edges[own[is_apart]]].swapaxes(0, 1) for own in (first, second))
    points = np.linspace(a, b, 17) - c
    along = ((points * (d - c)).sum(axis=2) / ((d - c) ** 2).sum(axis=1)).clip(0, 1)
    return np.linalg.norm(points - along[:, :, None] * (d - c), axis=2).min()


def head(**settings):
    return pliant.Body(name="head", kind="collider", mesh=ball(0.1, 6), **settings)


def hair(strands, recipe="straight_hair", **settings):
    mesh = strands if isinstance(strands, pliant.Mesh) else pliant.Mesh.of_strands(strands)
    own = {"name": "hair", "mesh": mesh, "scalp": "head", "guide_count": 30} | settings
    return pliant.Recipe.named(recipe).body(**own)
