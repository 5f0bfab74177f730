"""A small scene for each feature of Live, and what to change to switch that feature off."""

import dataclasses
from typing import NamedTuple

import numpy as np
import pytest

import pliant
from pliant import Field, Grab, Hook, Inputs, Keys
from pliant.compute.gpu.device import DeviceError, open_gpu
from pliant.geometry.shapes import lathe
from tests.final_scenes import body, sheet, straight
from tests.flesh_scenes import bar, elbow, spine
from tests.scenes import ball, box, joined
from tests.strands import hair, head, helix
from tests.wigs import wig


def gpu_or_skip():
    try:
        return open_gpu()
    except DeviceError as error:
        pytest.skip(f"needs a GPU or Mesa's lavapipe: {error}")


def overheard(gpu, monkeypatch):
    """A list that gains the commands of each exchange with the GPU."""
    exchanges, ask = [], gpu.ask
    monkeypatch.setattr(gpu, "ask", lambda commands: exchanges.append(commands) or ask(commands))
    return exchanges


class Case(NamedTuple):
    scene: pliant.Scene
    off: dict  # Settings of the body "it", or else of the scene.
    frames: int = 6
    grab: Grab | None = None

    def without(self):
        if not self.off:
            return self._replace(grab=None)
        world = {k: v for k, v in self.off.items() if hasattr(self.scene, k)}
        own = {k: v for k, v in self.off.items() if k not in world}
        bodies = [dataclasses.replace(b, **own) if b.name == "it" else b for b in self.scene.bodies]
        return self._replace(scene=dataclasses.replace(self.scene, **{"bodies": bodies} | world))

    def start(self, device):
        return pliant.Simulation(dataclasses.replace(self.scene, device=device), warn=False)

    def step(self, simulation, frames=1):
        for _ in range(frames):
            simulation.step(Inputs({}, [{}] * len(self.scene.bodies), grab=self.grab))
        return np.concatenate([simulation.positions(b.name) for b in self.scene.bodies])

    def end(self, device):
        return self.step(self.start(device), self.frames)


def scene(*bodies, **world):
    return pliant.Scene(bodies=bodies, **{"substeps": 12} | world)


def against(other, it, frames=6, **world):
    """The control is the same body with nothing to touch."""
    return Case(scene(it, other, **world), {"bodies": [it]}, frames)


def cage(mesh=None, **settings):
    return body("cage", mesh, **{"resolution": 0.1, "young": 2e4} | settings)


COIL = pliant.Mesh.of_strands([helix(0.08, 0.06, 2, 10)])
NOD = pliant.Keys([(1, (0, 0, 0)), (7, (20, 0, 0))])
BAR = bar(divisions=(8, 2, 2))
ROOT = np.flatnonzero(BAR.vertices[:, 0] < -0.199)
WEIGHTLESS = {"gravity": (0, 0, 0)}
CLOTH = sheet((0.6, 0.6), (8, 8))
EDGE = np.flatnonzero(CLOTH.vertices[:, 0] < -0.299)
RIM = np.flatnonzero(abs(CLOTH.vertices).max(axis=1) > 0.299)
HALVES, STITCHES = joined((CLOTH, 0), (CLOTH, (0.7, 0, 0))), [(72 + n, 81 + n) for n in range(9)]
BALLOON = {"young": 1e5, "pressure": 100, "damping": 20, "self_contact": False}
TABLE = body("collider", box((1, 1, 0.1)), "table", location=(0, 0, -0.05))
RISING = Keys([(1, (0, 0, 0)), (7, (0.1, 0, 0.15))])


def flesh(**settings):
    return cage(BAR, **{"resolution": 0.05} | settings)


def cloth(mesh=CLOTH, **settings):
    return body("cloth", mesh, **{"self_contact": False, "young": 1e6} | settings)


def rod(**settings):
    return body("rod", **{"mesh": straight(0.6, 13), "radius": 0.01, "young": 1e7} | settings)


def folded():
    """A strip whose free half lies over its pinned half."""
    mesh = sheet((1.2, 0.3), (12, 3))
    x, y, _ = mesh.vertices.T
    points = np.column_stack([abs(x), y * np.where(x > 0, 0.8, 1), 0.04 * (x > 0)])
    return body("cloth", pliant.Mesh(points, mesh.triangles), pins=np.flatnonzero(x <= 0))


def blown(it, kind, **field):
    return Case(scene(it, fields=[Field(kind=kind, **field)], **WEIGHTLESS), {"fields": []})


APART = {
    "solid": Case(scene(flesh(pins=ROOT)), {"young": 4e4}),
    "damping and drag": Case(scene(flesh(pins=ROOT, damping=20, air_drag=3)), {"damping": 0}),
    "painted": Case(
        scene(flesh(pins=ROOT, stiffness_weights=[(v, 1.0) for v in ROOT], softest=0.4)),
        {"stiffness_weights": []},
    ),
    "keyed": Case(scene(flesh(pins=ROOT, young=Keys([(1, 2e4), (3, 5e3)]))), {"young": 2e4}),
    "feathered pins": Case(scene(flesh(pin_weights=[(v, 0.3) for v in ROOT])), {"pin_weights": []}),
    "hook": Case(
        scene(flesh(hooks=[Hook(pins=ROOT, location=RISING)])), {"hooks": [], "pins": ROOT}
    ),
    "ground": Case(
        scene(cage(location=(0, 0, 0.15), velocity=(1, 0, 0)), ground=True), {"friction": 0}
    ),
    "cloth": Case(scene(cloth(pins=EDGE)), {"young": 1e3}),
    "stiff cloth": Case(
        scene(cloth(pins=[*EDGE, *EDGE + 9], bending_young=1e9), substeps=24), {"bending_young": 0}
    ),
    "rod": Case(scene(rod(pins=[0, 1], self_contact=False)), {"bending_young": 1e3}),
    "attachment": Case(
        scene(flesh(attach_stiffness=0.5, deform=elbow(BAR, [(1, 0), (7, 60)]))),
        {"attach_stiffness": 0.1},
    ),
    "following pins": Case(
        scene(
            flesh(
                pins=np.flatnonzero(BAR.vertices[:, 0] > 0.199),
                pins_follow=True,
                deform=elbow(BAR, [(1, 0), (7, 60)]),
            )
        ),
        {"deform": elbow(BAR, [(1, 0), (7, 0)])},
    ),
    "fibres": Case(
        scene(flesh(fibre_curve=spine(), wave_speed=2), **WEIGHTLESS), {"contraction": 0}
    ),
    "thrust": Case(scene(flesh(fibre_curve=spine(), thrust=5), **WEIGHTLESS), {"thrust": 0}),
    "failure": Case(
        scene(flesh(pins=ROOT, rotation=(0, 90, 0), young=5e3, fail_stretch=1.3)),
        {"fail_stretch": 0},
    ),
    "failing fibres": Case(
        scene(
            flesh(
                pins=ROOT,
                rotation=(0, 90, 0),
                young=5e3,
                fail_stretch=1.3,
                fibre_curve=spine(),
                fibre_young=1e3,
            )
        ),
        {"fail_stretch": 0},
    ),
    "dents": Case(
        scene(flesh(pins=ROOT, rotation=(0, 90, 0), young=5e3, yield_stretch=1.3)),
        {"yield_stretch": 0},
    ),
    "creases": Case(
        scene(cloth(pins=[*EDGE, *EDGE + 9], bending_young=1e11, yield_angle=0.5), substeps=24),
        {"yield_angle": 0},
    ),
    "kinks": Case(
        scene(rod(pins=[0, 1], young=1e8, yield_angle=1, self_contact=False), substeps=48),
        {"yield_angle": 0},
    ),
    "glue": Case(
        scene(flesh(glue_to="base", location=(0, 0, -0.1)), flesh(name="base", pins=ROOT)),
        {"glue_to": ""},
    ),
    "two-way glue": Case(
        scene(
            flesh(glue_to="base", glue_two_way=True, location=(0, 0, -0.1)),
            flesh(name="base", pins=[*ROOT, *np.flatnonzero(BAR.vertices[:, 0] > 0.199)]),
        ),
        {"glue_two_way": False},
    ),
    "glue on a rigid body": Case(
        scene(
            flesh(glue_to="base", glue_two_way=True, location=(0, 0, -0.1), velocity=(0, 1, 0)),
            body("rigid", BAR, "base"),
            **WEIGHTLESS,
        ),
        {"glue_two_way": False},
    ),
    "air": Case(scene(cloth(density=100), rod(name="rod", location=(0, 2, 0))), {"air_density": 0}),
    "pressure": Case(scene(cloth(pins=RIM, young=2e5, pressure=40)), {"pressure": 0}),
    "sealed": Case(
        scene(body("cloth", ball(0.3, 4), **BALLOON, sealed=True), **WEIGHTLESS), {"sealed": False}
    ),
    "shrink": Case(scene(cloth(pins=EDGE, young=1e5, shrink=0.2), **WEIGHTLESS), {"shrink": 0}),
    "seam": Case(
        scene(cloth(mesh=HALVES, pins=EDGE, seams=STITCHES), **WEIGHTLESS),
        {"bodies": [cloth(mesh=HALVES, pins=EDGE)]},
    ),
    "twist": Case(
        scene(rod(mesh=COIL, pins=[0, 1], keep_bends=True, young=1e8), substeps=96),
        {"twist_young": 0},
    ),
    "hair": Case(
        scene(hair(wig(20), name="it"), head(rotation=NOD), substeps=60),
        {"keep_style": False},
    ),
    "wind": blown(cloth(pins=EDGE), "wind", strength=5),
    "force": blown(cage(location=(1, 0, 0)), "force", strength=5, falloff_power=1),
    "vortex": blown(rod(location=(1, 0, 0)), "vortex", strength=5),
    "turbulence": blown(cage(), "turbulence", strength=10),
    "wind on a rigid body": blown(body("rigid"), "wind", strength=5),
    "grabbed solid": Case(scene(cage()), {}, grab=Grab("it", [0], (0.3, 0, 0.3))),
    "grabbed rigid body": Case(
        scene(body("rigid", location=(40, 0, 0))), {}, grab=Grab("it", [0], (40.3, 0, 0.3))
    ),
    "driven": Case(
        scene(
            body(
                "rigid",
                driven=True,
                location=RISING,
                rotation=Keys([(1, (0, 0, 0)), (7, (0, 0, 90))]),
            )
        ),
        {"location": (0, 0, 0)},
    ),
}
WHEEL = pliant.Mesh(*lathe(np.array([(0, -0.1), (0.1, -0.1), (0.1, 0.1), (0, 0.1)]), 16))
# Contacts take turns in another order on a GPU, so these agree less closely.
TOUCHING = {
    "limit": Case(
        scene(cloth(pins=EDGE, young=2e4, rotation=(0, 90, 0), stretch_limit=0.02, air_drag=9)),
        {"stretch_limit": 0},
    ),  # It snaps taut, as a contact does.
    "rigid on the ground": Case(
        scene(body("rigid", location=(0, 0, 0.1), velocity=(1, 0, 0)), ground=True), {"friction": 0}
    ),
    "wheel on a collider": against(
        TABLE, body("rigid", WHEEL, location=(0, 0, 0.101), rotation=(90, 3, 0), velocity=(1, 0, 0))
    ),
    "solid on a collider": against(TABLE, cage(location=(0, 0, 0.15))),
    "rod on a collider": against(TABLE, rod(location=(0.3, 0, 0.03))),
    "cloth on a ball": against(
        body("collider", ball(0.2, 6), "ball", location=(0, 0, -0.22)), cloth(air_drag=3)
    ),
    "dense collider": against(
        body("collider", ball(0.5, 24), "ball", location=(0, 0, -0.5)), cage(location=(0, 0, 0.12))
    ),
    "turning collider": against(
        dataclasses.replace(TABLE, rotation=Keys([(1, (0, 0, 0)), (7, (0, 0, 70))])),
        body("rigid", location=(0, 0, 0.101)),
    ),
    "deforming collider": against(
        body("collider", BAR, "arm", deform=elbow(BAR, [(1, 0), (7, 20)])),
        cage(box((0.2, 0.08, 0.1)), location=(0, 0, 0.102), resolution=0.05),
    ),
    "two solids": against(
        cage(name="base", location=(0, 0, 0.1)),
        cage(box((0.2, 0.2, 0.2)), location=(0, 0, 0.32)),
        ground=True,
    ),
    "two rigid bodies": against(
        body("rigid", name="base", location=(0, 0, 0.1)),
        body("rigid", box((0.2, 0.2, 0.2)), location=(0, 0, 0.32)),
        ground=True,
    ),
    "rigid in a hammock": against(
        cloth(name="net", pins=RIM),
        body("rigid", box((0.2, 0.2, 0.1)), location=(0, 0, 0.052), density=200),
    ),
    "crate on a tablecloth": Case(
        scene(
            body("rigid", box((0.2, 0.2, 0.1)), location=(0, 0, 0.06), velocity=(0.5, 0, 0)),
            cloth(name="cloth", location=(0, 0, 0.001), pins=EDGE),
            ground=True,
        ),
        {"friction": 0},
    ),
    "solid on a rug": Case(
        scene(
            cage(location=(0, 0, 0.103), velocity=(0.3, 0, 0)),
            cloth(name="cloth", location=(0, 0, 0.001), pins=EDGE),
            ground=True,
        ),
        {"friction": 0},
    ),
    "self-contact": Case(scene(folded(), substeps=24), {"self_contact": False}),
    "sticky": Case(
        scene(
            cage(location=(0, 0, -0.151)), dataclasses.replace(TABLE, sticky=True, location=RISING)
        ),
        {"location": (0, 0, -0.2)},
    ),
    "tangled start": against(TABLE, cage(location=(0, 0, 0.08)), **WEIGHTLESS),
    "far from the origin": against(
        dataclasses.replace(TABLE, location=(1000, -1000, 499.95)),
        body("rigid", location=(1000, -1000, 500.12), velocity=(0.5, 0, 0)),
    ),
}
CASES = APART | TOUCHING


def crate(name="crate", **settings):
    return body("rigid", box((0.8, 0.8, 0.2)), name, **{"density": 100} | settings)


def drum(radius, sides=96):
    """Every corner of its ends can touch at once."""
    k, angles = np.arange(sides), np.linspace(0, 2 * np.pi, sides, endpoint=False)
    ring, m = radius * np.column_stack([np.cos(angles), np.sin(angles), 0 * k]), (k + 1) % sides
    up, hub = np.array([0, 0, 0.05]), np.full(sides, 2 * sides)
    walls = (k, m, m + sides), (k, m + sides, k + sides)
    faces = *walls, (m, k, hub), (k + sides, m + sides, hub + 1)
    return pliant.Mesh(np.vstack([ring - up, ring + up, -up, up]), np.hstack(faces).T)


# In these, hundreds of contacts meet one rigid body.
SHEET = sheet((0.6, 0.6), (16, 16))
HEAVY = {
    "cloth on a crate": against(
        crate(location=(0, 0, 0.1)),
        cloth(SHEET, location=(0, 0, 0.205), velocity=(0.3, 0, 0)),
        frames=4,
        ground=True,
    ),
    "two drums": against(
        body("rigid", drum(0.2), "base", location=(0, 0, 0.05)),
        body("rigid", drum(0.15), location=(0, 0, 0.16)),
        frames=4,
        ground=True,
    ),
    "cloth against a raft": against(
        crate(location=(0, 0, -0.11), density=2),
        cloth(SHEET, velocity=(0, 0, -0.5), density=1000),
        frames=4,
        air_density=0,
        **WEIGHTLESS,
    ),
}
