"""The scene that `pliant demo` drops."""

from pliant.geometry.shapes import torus
from pliant.scene.body import Body, Kind
from pliant.scene.mesh import Mesh
from pliant.scene.scene import Scene


def demo_scene() -> Scene:
    ring = Body(
        name="jelly ring",
        kind=Kind.SOLID,
        mesh=Mesh(*torus(major=0.3, minor=0.13, divisions=32)),
        rotation=(62, 10, 15),
        location=(0, 0, 0.95),
        young=6e4,
        damping=1.5,
    )
    return Scene(bodies=[ring], ground=True, frame_end=72)
