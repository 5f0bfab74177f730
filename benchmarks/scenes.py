"""The scenes that are timed. Each runs at 24 fps with friction 0.5, over its own frame range."""

import dataclasses
import os
from pathlib import Path

import numpy as np

import pliant
from pliant.arrays import Array
from pliant.geometry import shapes
from pliant.geometry.measures import vertex_normals
from pliant.geometry.topology import sides
from pliant.model.pose import placed
from pliant.solvers.standard_scenes import ball, drape


def ball_24k() -> pliant.Scene:
    return ball(0.1)


def ball_176k() -> pliant.Scene:
    return ball(0.05)


def ball_1m() -> pliant.Scene:
    """With the substeps that its smaller cells need to show the same material."""
    return ball(2 / 71, substeps=18, frames=24)


def ball_1760k() -> pliant.Scene:
    return ball(2 / 87, substeps=22, frames=24)


def tet_ball(divisions: int) -> pliant.Mesh:
    """Of diameter 1: a cube of tets whose shells are blown up more and more toward the surface."""
    points, tets = shapes.tet_box((2, 2, 2), (divisions,) * 3)
    shell = abs(points).max(axis=1, keepdims=True)
    rounded = points * shell / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
    return pliant.Mesh(0.5 * (shell * rounded + (1 - shell) * points), tets=tets)


def _test_data() -> Path:
    return Path(os.environ.get("PLIANT_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")


def shot(name: str) -> pliant.Scene:
    """A scene file of the public test data."""
    return pliant.load_scene(_test_data() / name)


def skirt() -> pliant.Scene:
    """A cotton skirt that only friction holds on a dancer."""
    return shot("dancer/skirt.toml")


def dress(still: int = 40) -> pliant.Scene:
    """A pleated cotton dress of 14 panels is sewn onto that dancer, who stands still at first."""
    scene, folder = skirt(), _test_data() / "dancer"
    (_, dancer), seams = scene.bodies, np.load(folder / "dress_seams.npz")["values"]
    panels = {"mesh": pliant.load_mesh(folder / "dress.obj"), "seams": seams, "rest_shape": "uv"}
    assert dancer.deform
    later = pliant.Keys((frame + still, shape) for frame, shape in dancer.deform.keys)
    bodies = [
        pliant.Recipe.named("cotton").body(name="dress", **panels),
        dataclasses.replace(dancer, deform=later),
    ]
    return dataclasses.replace(scene, bodies=bodies, frame_end=scene.frame_end + still)


def draped_dress() -> Array:
    """Its vertices as its authors draped them."""
    dress, draped = (
        pliant.load_mesh(_test_data() / name).vertices
        for name in ("dancer/dress.obj", "meshes/garment_dress_knife_drape.obj")
    )
    x, y, z = draped[: len(dress)].T
    return np.column_stack([x, -z, y + 0.75])


def mohawk() -> pliant.Scene:
    """A mane of 2,228 hairs. Its wearer stands for 1 s, shakes for 2, and stands for 3."""
    folder, frames = _test_data() / "hair", np.arange(25, 74)
    swings = np.sin(np.pi * (frames - 25) / 6) * np.sin(np.pi * (frames - 25) / 48) ** 0.5
    places = pliant.Keys(
        (f, (0.06 * s, 0, 0)) for f, s in zip(frames.tolist(), swings, strict=True)
    )
    turns = pliant.Keys(
        (f, (0, 3 * s, 20 * s)) for f, s in zip(frames.tolist(), swings, strict=True)
    )
    skin, strands = (pliant.load_mesh(folder / name) for name in ("body.obj", "mohawk.npz"))
    bodies = [
        pliant.Recipe.named("straight_hair").body(name="hair", mesh=strands, scalp="body"),
        pliant.Body(
            name="body", kind=pliant.Kind.COLLIDER, mesh=skin, location=places, rotation=turns
        ),
    ]
    return pliant.Scene(bodies=bodies, frame_end=145)


def ponytail(count: int = 20_000) -> pliant.Scene:
    """A ponytail over a jersey shirt on that dancer. The shirt is its skin, lifted a little."""
    scene = skirt()
    dancer = scene.bodies[1]
    x, triangles = placed(dancer, scene.frame_start), dancer.mesh.triangles
    top = x[:, 2].max()
    is_covered = (abs(x[:, 0]) < 0.27) & (abs(top - 0.42 - x[:, 2]) < 0.22)
    is_covered &= np.linalg.norm(x - (0, 0.04, top - 0.17), axis=1) > 0.12
    used, faces = np.unique(triangles[is_covered[triangles].all(axis=1)], return_inverse=True)
    shirt = pliant.Mesh((x + 0.005 * vertex_normals(x, triangles))[used], faces.reshape(-1, 3))
    crown = x[(abs(x[:, 2] - top + 0.06) < 0.01) & (abs(x[:, 0]) < 0.02)]
    tie = crown[crown[:, 1].argmax()] * (0, 1, 1) - (0, 0.006, 0)
    hair = {
        "mesh": pliant.Mesh.of_strands(shapes.ponytail(0.42, count) + tie),
        "scalp": dancer.name,
    }
    bodies = [
        pliant.Recipe.named("straight_hair").body(name="hair", **hair),
        pliant.Recipe.named("jersey").body(name="shirt", mesh=shirt),
        dancer,
    ]
    return dataclasses.replace(scene, bodies=bodies)


def stack(mesh: pliant.Mesh | None = None, frames: int = 24) -> pliant.Scene:
    """Two soft balls, one dropped on the other: IPC's own sphere where the test data is present."""
    sphere = _test_data() / "tets" / "ipc_sphere1K.msh"
    mesh = mesh or (pliant.load_mesh(sphere) if sphere.is_file() else tet_ball(11))
    low, height = mesh.vertices[:, 2].min(), np.ptp(mesh.vertices[:, 2])
    places = {"lower": (0, 0, 0.05 - low), "upper": (0.1, 0, 0.1 + height - low)}
    material = {"kind": pliant.Kind.SOLID, "young": 1e5, "poisson": 0.4, "damping": 0}
    balls = [
        pliant.Body(name=name, mesh=mesh, location=place, **material)
        for name, place in places.items()
    ]
    return pliant.Scene(bodies=balls, solver="final", ground=True, substeps=2, frame_end=1 + frames)


def stack_13k() -> pliant.Scene:
    return stack(tet_ball(11))


def stack_138k() -> pliant.Scene:
    return stack(tet_ball(24))


def drape_20() -> pliant.Scene:
    """With a tenth of the vertices."""
    return drape(20)


def live_drape() -> pliant.Scene:
    return dataclasses.replace(drape(), solver="live", substeps=0)


def live_drape_128() -> pliant.Scene:
    """With four times the vertices."""
    return dataclasses.replace(drape(128), solver="live", substeps=0)


def live_drape_256() -> pliant.Scene:
    return dataclasses.replace(drape(256), solver="live", substeps=0)


def ball_24k_self() -> pliant.Scene:
    scene = ball_24k()
    return dataclasses.replace(
        scene, bodies=[dataclasses.replace(scene.bodies[0], self_contact=True)]
    )


def heap() -> pliant.Scene:
    """Twenty balls of about 3,000 tets each fall into a bin, in five layers of four."""
    mesh, shifts = (
        pliant.Mesh(*shapes.ball(0.25, 12)),
        np.random.default_rng(0).uniform(-1, 1, (20, 3)),
    )
    places = np.indices((5, 2, 2)).reshape(3, -1).T[:, ::-1] * 0.56 + (-0.28, -0.28, 0.3)
    material = {"kind": pliant.Kind.SOLID, "young": 1e5, "poisson": 0.45, "resolution": 0.5 / 9}
    balls = [
        pliant.Body(name=f"ball {index}", mesh=mesh, location=place, **material)
        for index, place in enumerate(places + 0.025 * shifts)
    ]
    vertices, triangles = shapes.box((1.3, 1.3, 4))
    walls = pliant.Mesh(vertices, triangles[np.ptp(vertices[triangles, 2], axis=1) > 0])
    bin_ = pliant.Body(name="bin", kind=pliant.Kind.COLLIDER, mesh=walls, location=(0, 0, 1.9))
    return pliant.Scene(bodies=[*balls, bin_], ground=True, frame_end=73)


def pile() -> pliant.Scene:
    return pliant.load_scene(Path(__file__).parents[1] / "examples" / "pile" / "pile.toml")


def grasp() -> pliant.Scene:
    return pliant.load_scene(Path(__file__).parents[1] / "examples" / "hand" / "rigid.toml")


def grasp_dense_arm() -> pliant.Scene:
    """The hand hangs from six overlapping links of 19,200 triangles each."""
    scene, mesh = grasp(), pliant.Mesh(*shapes.ball(0.06, 40))
    palm = scene.bodies[1]
    arm = [
        dataclasses.replace(
            palm,
            name=f"arm {k}",
            mesh=pliant.Mesh(mesh.vertices + np.array([0, 0, 0.1 + 0.03 * k]), mesh.triangles),
        )
        for k in range(6)
    ]
    return dataclasses.replace(scene, bodies=[*scene.bodies, *arm])


def stretch(simulation: pliant.Simulation, name: str) -> float:
    """The largest strain of an edge."""
    mesh = simulation.model.body(name).body.mesh
    edges = sides(mesh.triangles)
    before, after = (
        np.linalg.norm(np.diff(x[edges], axis=1), axis=2)
        for x in (mesh.vertices, simulation.positions(name))
    )
    return float((after / before).max() - 1)
