"""Bakes that the tests of exports and of the view share."""

import warnings

import numpy as np

import pliant
from pliant import Hook, Keys, Mesh
from pliant.arrays import units
from tests.final_scenes import body, final, made_of, sheet
from tests.scenes import ball, box

FIRST, LAST, FPS = -2, 9, 30
POSED = ("brick", "paddle")
DEFORMING = ("jelly", "block", "flag", "rope", "quad")
STILL = ("rock", "wall")
RADIUS = 0.02
NAMES = [
    *("a b", "a_b", "a_b_2", "a/b", "1st", "é", "e", "熊", "犬"),
    *('<b>&"x"', "two\nlines", "../up", "\0", "\ud800"),
]
LABELS = [*NAMES[:-2], "\\x00", "\\ud800"]


def keys(first, last):
    return Keys([(FIRST, first), (LAST, last)])


def every_kind(folder, offset=0.0, **world):
    """Nothing touches. The brick spins twice over, and the paddle is mirrored and stretches."""
    angles = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    ring = 0.2 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    tail = np.outer([0.4, 0.5, 0.3, 0.6], (1, 0, 0))  # Its vertices are not in order along it.
    edges = [*((n, (n + 1) % 8) for n in range(8)), (10, 8), (9, 11), (8, 9)]
    quad, brick = sheet((0.4, 0.3), (1, 1)), box((0.4, 0.3, 0.2))
    bent = quad.vertices + np.outer([0, 0, 0, 0.2], (0, 0, 1))

    def at(place):
        return (offset + 1.2 * (place % 3), 1.2 * (place // 3), 1)

    bodies = [
        body("cage", name="jelly", location=at(0), pins=[0], young=2e4),
        body("solid", name="block", location=at(1), pins=[0, 1, 2], resolution=0.1),
        body("cloth", name="flag", location=at(2), pins=[0, 3]),
        body(
            "rod",
            Mesh(np.vstack([ring, tail]), edges=edges),
            "rope",
            location=at(3),
            pins=[0, 10],
            radius=RADIUS,
        ),
        body(
            "rigid",
            Mesh(brick.vertices + np.array([0.1, 0, 0]), brick.triangles),
            "brick",
            location=at(4),
            rotation=(10, 20, 30),
            angular_velocity=(0, 0, 2000),
        ),
        body(
            "collider",
            box((0.4, 0.3, 0.2)),
            "paddle",
            location=at(5),
            rotation=keys((30, 0, 10), (80, 40, 200)),
            scale=keys((-1, 0.5, 1), (-0.5, 1.5, 1)),
        ),
        body("collider", quad, "quad", location=at(6), deform=keys(quad.vertices, bent)),
        body("collider", name="rock", location=at(7), rotation=(20, 0, 0)),
        body("cage", name="wall", location=at(8), fixed=True),
    ]
    scene = final(*bodies, solver="live", frame_start=FIRST, frame_end=LAST, fps=FPS, **world)
    return baked(scene, folder)


def baked(scene, folder):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pliant.PliantWarning)
        return pliant.bake(scene, folder / "shot")


def torn(folder):
    """A sheet of 35 vertices that is pulled in two."""
    mesh = sheet((0.4, 0.3), (6, 4))
    left, right = (np.flatnonzero(side * mesh.vertices[:, 0] > 0.19) for side in (-1, 1))
    hook = Hook(pins=right, location=Keys([(1, (0, 0, 0)), (12, (0.3, 0, 0))]))
    cloth = body("cloth", mesh, "cloth", pins=left, hooks=[hook], fail_stretch=1.2)
    return baked(final(cloth, solver="live", frame_end=12), folder)


def furry():
    """Twenty hairs of five points, on a head that nods."""
    ways = np.random.default_rng(0).normal(size=(20, 3)) + np.array([0, 0, 2])
    strands = units(ways)[:, None] * np.linspace(0.1, 0.2, 5)[:, None]
    fur = made_of("fur", Mesh.of_strands(strands), "fur", scalp="head", guide_count=4)
    head = body("collider", ball(0.1), "head", rotation=keys((0, 0, 0), (60, 0, 0)))
    return final(fur, head, solver="live", frame_end=3)


def named(folder):
    """One frame of a collider for each of `NAMES`, at its place in that list along X."""
    bodies = [body("collider", box(), name, location=(n, 0, 0)) for n, name in enumerate(NAMES)]
    return baked(final(*bodies, solver="live", frame_end=1), folder)


def falling(folder, frames, **world):
    return baked(final(body("cloth", pins=[0]), solver="live", frame_end=frames, **world), folder)


def corners(bake, name, frame):
    """Of each triangle or edge. They are the same however the vertices are numbered."""
    elements = bake.edges(name) if len(bake.edges(name)) else bake.triangles(name)
    return bake.positions(name, frame)[elements]
