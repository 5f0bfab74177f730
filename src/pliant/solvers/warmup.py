"""Compiles the kernels ahead of need. Run as a module, it prints its progress from 0 to 1."""

from collections.abc import Iterator

from pliant.geometry.shapes import box
from pliant.model.model import build_model
from pliant.scene.body import Body, Kind
from pliant.scene.mesh import Mesh
from pliant.scene.scene import Scene
from pliant.solvers.simulation import Simulation


def compile_kernels() -> Iterator[float]:
    """Simulates a small open box, which reaches every kernel, yielding the share done."""
    yield 0.05
    vertices, triangles = box()
    body = Body(name="box", kind=Kind.SOLID, mesh=Mesh(vertices, triangles[2:]), resolution=0.5)
    scene = Scene(bodies=[body], ground=True, ground_height=-0.5)
    build_model(scene)
    yield 0.5
    simulation = Simulation(scene)
    yield 0.95
    simulation.step()
    yield 1.0


if __name__ == "__main__":
    for share in compile_kernels():
        print(share, flush=True)
