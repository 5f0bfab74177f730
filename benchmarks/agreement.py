"""How far Live settles from Final: `python -m benchmarks.agreement`.

Every body starts at rest and about where it first touches, so the motion is mostly deformation.
Both solvers run at their default settings.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

import pliant
from benchmarks.measuring import report
from pliant import Keys, Mesh
from pliant.geometry import shapes

_FRAMES = 72


def _body(name: str, kind: str, mesh: Mesh, **settings: Any) -> pliant.Body:
    calm = {} if kind == "collider" else {"air_drag": 6}
    return pliant.Body(name=name, kind=pliant.Kind(kind), mesh=mesh, **calm | settings)


def _line(length: float, count: int) -> Mesh:
    points = np.outer(np.linspace(-length / 2, length / 2, count), [1, 0, 0])
    return Mesh(points, edges=shapes.chain(count))


def weighted_jelly() -> pliant.Scene:
    """A rigid slab of 80 kg lies on a jelly block whose base is pinned."""
    mesh = Mesh(*shapes.box((0.5, 0.5, 0.4), (8, 8, 6)))
    base = np.flatnonzero(mesh.vertices[:, 2] < -0.199)
    jelly = _body("jelly", "solid", mesh, young=2e4, poisson=0.3, resolution=0.05, pins=base)
    slab = Mesh(*shapes.box((0.6, 0.6, 0.1)))
    return pliant.Scene(
        bodies=[jelly, _body("slab", "rigid", slab, location=(0, 0, 0.251), density=2220)]
    )


def pressed_ball() -> pliant.Scene:
    """A keyed plate presses a soft ball into a soft mat on the ground."""
    material = {"young": 5e4, "resolution": 0.04}
    mat = _body(
        "mat",
        "solid",
        Mesh(*shapes.box((0.8, 0.8, 0.2), (16, 16, 4))),
        location=(0, 0, 0.1),
        **material,
    )
    ball = _body("ball", "solid", Mesh(*shapes.ball(0.2, 12)), location=(0, 0, 0.402), **material)
    path = Keys([(1, (0, 0, 0.66)), (13, (0, 0, 0.5))])
    plate = _body("plate", "collider", Mesh(*shapes.box((1, 1, 0.1))), location=path)
    return pliant.Scene(bodies=[mat, ball, plate], ground=True)


def hammock() -> pliant.Scene:
    """A rigid ball of 14 kg lies in a cloth that is pinned all round."""
    mesh = Mesh(*shapes.sheet((1, 1), (20, 20)))
    rim = np.flatnonzero(abs(mesh.vertices).max(axis=1) > 0.499)
    cloth = _body("cloth", "cloth", mesh, young=1e6, poisson=0.3, pins=rim)
    ball = _body("ball", "rigid", Mesh(*shapes.ball(0.15, 8)), location=(0, 0, 0.152))
    return pliant.Scene(bodies=[cloth, ball])


def towel() -> pliant.Scene:
    """A cloth hangs over a rail."""
    cloth = _body("cloth", "cloth", Mesh(*shapes.sheet((1, 0.4), (40, 12))), young=1e6, poisson=0.3)
    rail = Mesh(*shapes.capsule(0.08, 0.5))
    return pliant.Scene(
        bodies=[
            cloth,
            _body("rail", "collider", rail, rotation=(90, 0, 0), location=(0, 0, -0.082)),
        ]
    )


def rope_on_jelly() -> pliant.Scene:
    """A rope hangs over a soft beam that is pinned at both ends."""
    mesh = Mesh(*shapes.box((0.15, 0.9, 0.15), (3, 18, 3)))
    ends = np.flatnonzero(abs(mesh.vertices[:, 1]) > 0.449)
    beam = _body("beam", "solid", mesh, young=2e5, resolution=0.03, pins=ends)
    rope = _body(
        "rope",
        "rod",
        _line(1, 41),
        radius=0.01,
        young=1e6,
        bending_young=2e5,
        location=(0, 0, 0.087),
    )
    return pliant.Scene(bodies=[beam, rope])


def washing_line() -> pliant.Scene:
    """A cloth hangs over a slack rope, whose ends a hook and a pin hold."""
    hook = pliant.Hook(pins=[0], location=Keys([(1, (0, 0, 0)), (13, (0.02, 0, 0))]))
    rope = _body("rope", "rod", _line(1, 31), radius=0.01, young=2e6, pins=[30], hooks=[hook])
    sheet = Mesh(*shapes.sheet((0.2, 0.6), (8, 24)))
    cloth = _body(
        "cloth", "cloth", sheet, young=1e6, bending_young=1e7, poisson=0.3, location=(0, 0, 0.012)
    )
    return pliant.Scene(bodies=[rope, cloth])


SCENES: list[Callable[[], pliant.Scene]] = [
    weighted_jelly, pressed_ball, hammock, towel, rope_on_jelly, washing_line
]  # fmt: skip


def distance(scene: pliant.Scene) -> tuple[float, float]:
    """The largest distance between a vertex in the two solvers, and the largest move, in metres."""
    moves = []
    for solver in ("live", "final"):
        simulation = pliant.Simulation(dataclasses.replace(scene, solver=solver))
        names = [body.name for body in scene.bodies if body.kind != "collider"]
        start = np.concatenate([simulation.positions(name) for name in names])
        for _ in range(_FRAMES):
            simulation.step()
        moves.append(np.concatenate([simulation.positions(name) for name in names]) - start)
    apart, moved = (np.linalg.norm(v, axis=1).max() for v in (moves[0] - moves[1], moves[1]))
    return float(apart), float(moved)


def main() -> None:
    figures = {}
    for build in SCENES:
        apart, moved = distance(build())
        figures |= {build.__name__: apart / moved, f"{build.__name__}_moved": moved}
    report(**figures)


if __name__ == "__main__":
    main()
