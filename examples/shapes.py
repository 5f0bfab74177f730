"""Bakes a dropped ball, a dropped ring and a pinned bar, all made in code.

python examples/shapes.py out
pliant preview out -o shapes.gif
"""

import sys

import numpy as np

import pliant
from pliant.geometry import shapes

bar = pliant.Mesh(*shapes.box((1.1, 0.25, 0.2), divisions=(22, 5, 4)))
bodies = [
    pliant.Body(
        name="ball",
        kind="solid",
        mesh=pliant.Mesh(*shapes.ball(radius=0.35)),
        location=(-1, -0.5, 0.9),
        young=2e4,
    ),
    pliant.Body(
        name="ring",
        kind="solid",
        mesh=pliant.Mesh(*shapes.torus(major=0.3, minor=0.12)),
        rotation=(80, 0, 25),
        location=(0, 0, 0.9),
        young=1e5,
    ),
    pliant.Body(
        name="bar",
        kind="solid",
        mesh=bar,
        location=(1.15, 0.3, 0.75),
        pins=np.flatnonzero(bar.vertices[:, 0] == bar.vertices[:, 0].min()),
        young=1e6,
        resolution=0.05,
    ),
]
bake = pliant.bake(pliant.Scene(bodies=bodies, ground=True), sys.argv[1] if sys.argv[1:] else "out")
print(f"Baked {len(bake.frames)} frames into {bake.folder}")
