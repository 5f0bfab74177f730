"""Scenes that try hard to make surfaces cross."""

import numpy as np

import pliant
from pliant import Hook, Keys, Mesh
from pliant.geometry import shapes
from tests.final_scenes import block, body, final, line, sheet, where
from tests.scenes import WEIGHTLESS, ball, box, data_file


def twisted_mat(kind):
    """Each end makes one full turn, the opposite way to the other."""
    mesh = block((1, 1, 0.013), (19, 19, 1)) if kind == "solid" else sheet((1, 0.5), (32, 16))
    hooks = [
        Hook(
            pins=where(mesh, lambda x, y, z, s=side: s * x > 0.499),
            rotation=Keys([(1, (0, 0, 0)), (97, (360 * side, 0, 0))]),
        )
        for side in (-1, 1)
    ]
    return final(
        body(kind, mesh, young=2e4 if kind == "solid" else 1e6, poisson=0.4, hooks=hooks),
        frame_end=97,
        **WEIGHTLESS,
    )


def knot(count=240):
    """An open trefoil, 8 mm thick, whose ends are pulled until it takes up 6 cm of the rod."""
    t = np.linspace(np.pi + 0.35, 3 * np.pi - 0.35, 2000)
    loop = 0.03 * np.column_stack(
        [np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), -np.sin(3 * t)]
    )
    out = np.array([np.sign(loop[0, 0]), 0, 0])
    points = np.vstack([loop[0] + 0.1 * out, loop, loop[-1] - 0.1 * out])
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    points = np.column_stack(
        [np.interp(np.linspace(0, along[-1], count), along, axis) for axis in points.T]
    )
    pull = (along[-1] - abs(points[0, 0] - points[-1, 0]) - 0.06) / 2 * out
    hooks = [
        Hook(pins=[end], location=Keys([(1, (0, 0, 0)), (61, side * pull)]))
        for end, side in ((0, 1), (count - 1, -1))
    ]
    rod = body(
        "rod", line(points), radius=0.004, young=1e7, bending_young=1e5, friction=0.2, hooks=hooks
    )
    return final(rod, frame_end=72, **WEIGHTLESS)


def shot(kind):
    mesh = sheet((1, 1), (32, 32))
    cloth = body(
        "cloth",
        mesh,
        young=1e7,
        poisson=0.3,
        pins=where(mesh, lambda x, y, z: np.maximum(abs(x), abs(y)) > 0.499),
    )
    extra = {"resolution": 0.025, "young": 1e7} if kind == "cage" else {}
    bullet = body(
        kind, ball(0.05, 6), "ball", location=(0.01, 0.02, 0.5), velocity=(0, 0, -100), **extra
    )
    return final(cloth, bullet, frame_end=13)


def cubes_in_a_bowl(count=100):
    vertices, triangles = shapes.ball(0.6, 10)
    bowl = Mesh(vertices, triangles[(vertices[triangles, 2] <= 1e-9).all(axis=1)])
    turns, cube = np.random.default_rng(0).uniform(0, 90, (count, 3)), box((0.1, 0.1, 0.1))
    places = 0.18 * (np.indices((4, 5, 5)).reshape(3, -1).T[:, ::-1] - [2, 2, -0.55])
    cubes = [
        body("rigid", cube, f"cube {n}", location=places[n], rotation=turns[n])
        for n in range(count)
    ]
    return final(*cubes, body("collider", bowl, "bowl"), frame_end=73)


def erleben(case):
    """Erleben's degenerate contacts (2018). The files have Y up. The falling body is named "it"."""

    def mesh(name):
        return pliant.load_mesh(data_file(f"tets/erleben/{name}"))

    def obstacle(name):
        return body("collider", mesh(name), "obstacle", rotation=(90, 0, 0), friction=0)

    def spike(tip, **settings):
        location = np.add(tip, (0, 0, 3))
        return body(
            "solid",
            mesh("spike.msh"),
            rotation=(-90, 0, 0),
            location=location,
            young=1e7,
            friction=0,
            **settings,
        )

    def cube(location, **settings):
        return body(
            "solid",
            block(divisions=(1, 1, 1)),
            location=location,
            young=1e7,
            friction=0,
            **settings,
        )

    bodies = {
        "spikes": lambda: [spike((0, 0, 3.1)), obstacle("spike.obj")],
        "spike in a crack": lambda: [spike((0, 0, 0.6)), obstacle("crack.obj")],
        "spike along a crack": lambda: [
            spike((0, 1.5, 0.01), velocity=(0, -2, 0)),
            obstacle("crack.obj"),
        ],
        "cube on the cliff": lambda: [cube((0, 0, 1.1)), obstacle("cliff.obj")],
        "cube off the cliff": lambda: [
            cube((0, 0, 1.001), velocity=(1, 0, 0)),
            obstacle("cliff.obj"),
        ],
        "cube on a cube": lambda: [
            cube((0, 0, 1.1)),
            body("solid", block(divisions=(1, 1, 1)), "obstacle", fixed=True),
        ],
    }[case]()
    return final(*bodies, frame_end=25)
