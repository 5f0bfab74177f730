"""The scenes that are timed. Each runs at 24 fps with friction 0.5, over its own frame range."""

import pliant
from pliant.geometry import shapes


def ball(resolution: float, substeps: int = 10, frames: int = 48) -> pliant.Scene:
    """A sphere of radius 1 m, dropped 0.5 m on the ground."""
    body = pliant.Body(
        name="ball",
        kind=pliant.Kind.SOLID,
        mesh=pliant.Mesh(*shapes.ball(1.0, 32)),
        location=(0, 0, 1.5),
        young=1e5,
        poisson=0.45,
        density=1000,
        resolution=resolution,
    )
    return pliant.Scene(bodies=[body], ground=True, substeps=substeps, frame_end=1 + frames)


def ball_24k() -> pliant.Scene:
    return ball(0.1)


def ball_176k() -> pliant.Scene:
    return ball(0.05)


def ball_1760k() -> pliant.Scene:
    """With the substeps that its smaller cells need to show the same material."""
    return ball(2 / 87, substeps=22, frames=24)
