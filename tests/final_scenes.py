"""Scenes and measures with every kind of body. The solver is Final unless they say otherwise."""

import dataclasses

import numpy as np
import pytest

import pliant
from pliant import Body, Mesh, Recipe
from pliant.geometry import shapes
from pliant.scene.settings import settings_of
from tests.scenes import G, ball, box


def final(*bodies, **world):
    return pliant.Scene(bodies=bodies, **{"solver": "final", **world})


def start(*bodies, **world):
    return pliant.Simulation(final(*bodies, **world))


def live(*bodies, **world):
    return start(*bodies, solver="live", **world)


def sheet(size=(1, 1), divisions=(8, 8)):
    return Mesh(*shapes.sheet(size, divisions))


def block(size=(1, 1, 1), divisions=(2, 2, 2)):
    vertices, tets = shapes.tet_box(size, divisions)
    return Mesh(vertices, tets=tets)


def line(points):
    return Mesh(points, edges=shapes.chain(len(points)))


def straight(length=1.0, count=21):
    return line(np.outer(np.linspace(-length / 2, length / 2, count), [1, 0, 0]))


def body(kind, mesh=None, name="it", **settings):
    """With no mesh, a small one about 0.4 m across. A "cage" is a solid with a surface mesh.

    So that a test can try every kind, each is given only the settings that it has.
    """
    defaults = {
        "solid": lambda: block((0.4, 0.3, 0.2)),
        "cage": lambda: box((0.4, 0.3, 0.2)),
        "cloth": lambda: sheet((0.4, 0.3), (4, 3)),
        "rod": lambda: straight(0.4, 9),
        "rigid": lambda: box((0.4, 0.3, 0.2)),
        "collider": lambda: ball(0.2, 6),
    }
    if kind == "cage":
        settings = {"resolution": 0.1, **settings}
    kind, mesh = kind.replace("cage", "solid"), mesh or defaults[kind]()
    foreign = [n for n, each in settings_of(Body).items() if each.kinds and kind not in each.kinds]
    own = {n: value for n, value in settings.items() if n not in foreign or n.startswith("pin")}
    return Body(name=name, kind=kind, mesh=mesh, **own)


def made_of(recipe, mesh, name="it", **settings):
    return Recipe.named(recipe).body(name=name, mesh=mesh, **settings)


KINDS = ["solid", "cage", "cloth", "rod", "rigid"]


def run(simulation, frames, name="it"):
    for _ in range(frames):
        simulation.step()
    return simulation.positions(name)


def where(mesh, test):
    """The vertices whose x, y and z pass a test."""
    return np.flatnonzero(test(*mesh.vertices.T))


def crosses(simulation, ground=True):
    """Whether any surfaces cross, by the IPC Toolkit. Those of one contact group may."""
    ipctk = pytest.importorskip("ipctk")
    points, triangles, edges, count = [], [], [], 0
    for each in simulation.scene.bodies:
        points.append(simulation.positions(each.name))
        triangles.append(simulation.triangles(each.name) + count)
        edges.append(each.mesh.edges + count)
        count += len(points[-1])
    points, triangles = np.concatenate(points), np.concatenate(triangles)
    edges = np.concatenate([*edges, *([ipctk.edges(triangles)] if len(triangles) else [])])
    scene = simulation.scene  # In Live a body rests right on the ground.
    below = scene.ground and points[:, 2].min() < scene.ground_height - 1e-6 * (not scene.exact)
    mesh = ipctk.CollisionMesh(points, edges, triangles)
    if any(each.contact_group for each in scene.bodies):
        names = [each.contact_group for each in scene.bodies for _ in each.mesh.vertices]
        patches = [names.index(name) if name else own for own, name in enumerate(names)]
        mesh.can_collide = ipctk.make_vertex_patches_filter(np.array(patches, np.int32))
    return (ground and below) or ipctk.has_intersections(mesh, points)


def run_apart(scene, each_frame=lambda simulation: None):
    """Runs a whole scene, checking every frame for crossings."""
    simulation = pliant.Simulation(scene)
    for frame in scene.frames[1:]:
        simulation.step()
        assert not crosses(simulation), f"frame {frame}"
        each_frame(simulation)
    return simulation


ELASTICA = {1: 0.12456, 3: 0.36462, 10: 1.06680, 30: 2.54721}  # Tip drop over reach, by load.


def cantilever(kind, load, count, mesh=None, world=None, **settings):
    """One metre from the middle of its pinned edge to its tip; `load` is the elastica's G."""
    spacing = 1 / (count - 0.5)
    if kind == "rod":
        mesh = line(np.outer(spacing * (np.arange(count + 1) - 0.5), [1, 0, 0]))
        settings |= {"radius": 0.005, "bending_young": 1000 * G * 4 / (0.005**2 * load)}
    else:
        strip = sheet((count * spacing, 3 * spacing), (count, 3))
        mesh = mesh or Mesh(
            strip.vertices + np.array([1 - count * spacing / 2, 0, 0]), strip.triangles
        )
        settings |= {"thickness": 0.002, "bending_young": 1000 * G * 12 / (0.002**2 * load)}
    pins, tip = where(mesh, lambda x, y, z: x < spacing), where(mesh, lambda x, y, z: x > 0.9999)
    return start(body(kind, mesh, young=1e8, poisson=0, pins=pins, **settings), **world or {}), tip


def slope(kind, friction, floor, damping=1, **world):
    angle = np.arctan(0.5)
    rest = {"cloth": 0.0015, "rod": 0.002}.get(kind, 0.101)
    slider = body(
        kind,
        friction=friction,
        young=1e7,
        damping=damping,
        location=(0, 0, rest),
        rotation=(0, 0, 0 if kind == "rod" else 25),
    )
    if floor == "ground":
        gravity = (G * np.sin(angle), 0, -G * np.cos(angle))
        return start(
            slider, ground=True, ground_friction=friction, gravity=gravity, **world
        ), np.array([1, 0, 0])
    along, normal = (
        np.array([np.cos(angle), 0, -np.sin(angle)]),
        np.array([np.sin(angle), 0, np.cos(angle)]),
    )
    tilt = {"rotation": (0, np.degrees(angle), 0)}
    ramp = body("collider", sheet((4, 2), (12, 5)), "ramp", friction=friction, **tilt)
    return start(dataclasses.replace(slider, location=rest * normal, **tilt), ramp, **world), along
