"""How far Live strays from Final in motion: `python -m benchmarks.moving_agreement [NAME...]`.

Both solvers run at their default settings. Final also runs with gravity tilted by a thousandth of
a radian, which shows how much of the distance is chance.
"""

import dataclasses
import sys
from collections.abc import Callable

import numpy as np

import pliant
from benchmarks import scenes
from benchmarks.measuring import report
from pliant import Hook, Keys, Mesh, Recipe
from pliant.geometry import shapes


def _made_of(recipe: str, mesh: Mesh, **settings: object) -> pliant.Body:
    return Recipe.named(recipe).body(name=recipe, mesh=mesh, **settings)


def _rope(start: tuple[float, ...], end: tuple[float, ...], count: int) -> Mesh:
    return Mesh(np.linspace(start, end, count), edges=shapes.chain(count))


def pendulum() -> pliant.Scene:
    """A stone of 1.4 kg swings on a rope from 45 degrees."""
    tied = {"glue_to": "stone", "glue_two_way": True, "glue_weights": [(20, 1)]}
    rope = _made_of("rope", _rope((0, 0, 0), (0.7, 0, -0.7), 21), radius=0.004, pins=[0], **tied)
    stone = _made_of("stone", Mesh(*shapes.ball(0.05, 6)), location=(0.735, 0, -0.735))
    return pliant.Scene(bodies=[rope, stone], frame_end=49)


def shaken_jelly() -> pliant.Scene:
    """The plate under a jelly is pushed aside and back."""
    mesh = Mesh(*shapes.box((0.08, 0.08, 0.1), (8, 8, 10)))
    path = Keys([(1, (0, 0, 0)), (5, (0.03, 0, 0)), (9, (0, 0, 0))])
    base = Hook(pins=np.flatnonzero(mesh.vertices[:, 2] < -0.049), location=path)
    return pliant.Scene(bodies=[_made_of("jelly", mesh, hooks=[base])], frame_end=25)


def caught_ball() -> pliant.Scene:
    """A wooden ball of 2 kg falls 30 cm into a denim hammock."""
    cloth = _made_of("denim", Mesh(*shapes.sheet((1, 1), (20, 20))), pins=[0, 20, 420, 440])
    ball = _made_of("wood", Mesh(*shapes.ball(0.1, 6)), location=(0, 0, 0.4))
    return pliant.Scene(bodies=[cloth, ball], frame_end=25)


def drawn_curtain() -> pliant.Scene:
    """The rail of a curtain is moved half a metre in half a second."""
    mesh = Mesh(*shapes.sheet((1, 1), (24, 24)))
    path = Keys([(1, (0, 0, 0)), (13, (0, 0, 0.5))])
    rail = Hook(pins=np.flatnonzero(mesh.vertices[:, 1] > 0.499), location=path)
    curtain = _made_of("wool", mesh, hooks=[rail])
    return pliant.Scene(bodies=[curtain], gravity=(0, -9.81, 0), frame_end=49)


def tablecloth() -> pliant.Scene:
    """A cloth is pulled from under three props."""
    return scenes.shot("shots/tablecloth/tablecloth.toml")


def skirt() -> pliant.Scene:
    return scenes.skirt()


SCENES: list[Callable[[], pliant.Scene]] = [
    pendulum, shaken_jelly, caught_ball, drawn_curtain, tablecloth, skirt
]  # fmt: skip


def _moves(scene: pliant.Scene) -> np.ndarray:
    simulation = pliant.Simulation(scene, warn=False)
    names, frames = [body.name for body in scene.bodies if body.kind != "collider"], []
    for frame in scene.frames:
        if frame > scene.frame_start:
            simulation.step()
        frames.append(np.concatenate([simulation.positions(name) for name in names]))
    return np.array(frames) - frames[0]


def distances(scene: pliant.Scene) -> dict[str, float]:
    """Over all frames. The largest move is in metres, and the rest are shares of it."""
    final = dataclasses.replace(scene, solver="final")
    tilted = np.add(scene.gravity, (1e-3 * np.linalg.norm(scene.gravity), 0, 0))
    moves = _moves(final)
    figures = {"moved": (moved := float(np.linalg.norm(moves, axis=2).max()))}
    others = {"live": {"solver": "live"}, "tilted": {"gravity": tuple(tilted)}}
    for name, change in others.items():
        apart = np.linalg.norm(_moves(dataclasses.replace(final, **change)) - moves, axis=2)
        figures |= {name: apart.max() / moved, f"{name}_mean": apart.mean(axis=1).max() / moved}
    return figures


def main(*names: str) -> None:
    for build in SCENES:
        if build.__name__ in names or not names:
            report(**{f"{build.__name__}_{key}": v for key, v in distances(build()).items()})


if __name__ == "__main__":
    main(*sys.argv[1:])
