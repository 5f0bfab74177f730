"""Real Blender, with the extension installed from its ZIP into a scratch folder.

Nothing here or in the tests imports `pliant` before the ZIP is installed: in a bare environment
the ZIP is its only source.
"""

import importlib
import os
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from tools import extension_zip
from tools.installing import MODULE

HERE = Path(__file__).parent


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Blender puts the extension's wheels first on the path, which other tests must not see."""
    items.sort(key=lambda item: HERE in item.path.parents)


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    if not find_spec("bpy"):
        assert not os.environ.get("PLIANT_BARE_BLENDER"), "this environment should hold bpy"
        pytest.skip(f"bpy exists for Python 3.11 and 3.13 only, not {sys.version.split()[0]}")
    if built := os.environ.get("PLIANT_EXTENSION_ZIP"):
        return Path(built)
    output = tmp_path_factory.mktemp("zip") / "pliant.zip"
    return extension_zip.build(extension_zip.this_platform(), output)


@pytest.fixture(scope="session")
def bpy(archive, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BLENDER_USER_RESOURCES", str(tmp_path_factory.mktemp("blender")))
        # Without bytecode, every worker would compile Pliant and Numba from source again.
        if os.environ.get("PYTHONDONTWRITEBYTECODE"):
            patch.delenv("PYTHONDONTWRITEBYTECODE")
            patch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.mktemp("bytecode")))
        import bpy

        bpy.ops.extensions.package_install_files(
            filepath=str(archive), repo="user_default", enable_on_install=True
        )
        yield bpy
        # Blender hangs or crashes at exit with properties or handlers still registered.
        importlib.import_module("addon_utils").disable(MODULE)


class Studio:
    """An empty scene, and the steps that a user takes in it."""

    def __init__(self, bpy):
        self.bpy = bpy
        bpy.ops.wm.read_homefile(use_empty=True)
        self.scene.pliant.ground = True

    @property
    def scene(self):
        return self.bpy.context.scene

    @property
    def pliant(self):
        return importlib.import_module("pliant")

    @staticmethod
    def adapter(name):
        return importlib.import_module(f"{MODULE}.{name}")

    def add(self, shape="cube", name=None, location=(0, 0, 3), resolution=0.5, **options):
        getattr(self.bpy.ops.mesh, f"primitive_{shape}_add")(location=location, **options)
        obj = self.bpy.context.object
        obj.name = name or obj.name
        if resolution:
            obj.pliant.resolution = resolution
        return obj

    def select(self, *objects):
        self.bpy.context.view_layer.update()
        for obj in self.scene.objects:
            obj.select_set(obj in objects)
        self.bpy.context.view_layer.objects.active = objects[0]

    def prepare(self, *objects):
        self.select(*objects)
        assert self.bpy.ops.pliant.prepare() == {"FINISHED"}
        return objects[0]

    def play(self, last):
        for frame in range(self.scene.frame_current + 1, last + 1):
            self.scene.frame_set(frame)

    def replay(self, last):
        self.scene.frame_set(self.scene.frame_start)
        self.play(last)

    @staticmethod
    def local(mesh):
        flat = np.empty(3 * len(mesh.vertices), np.float32)
        mesh.vertices.foreach_get("co", flat)
        return flat.reshape(-1, 3).astype(np.float64)

    def _world(self, obj, mesh):
        matrix = np.array(obj.matrix_world, np.float64)
        return self.local(mesh) @ matrix[:3, :3].T + matrix[:3, 3]

    def shown(self, obj):
        """The vertices that the viewport draws, in world space."""
        evaluated = obj.evaluated_get(self.bpy.context.evaluated_depsgraph_get())
        assert len(evaluated.data.vertices) >= len(obj.data.vertices)
        return self._world(evaluated, evaluated.data)

    def modelled(self, obj):
        self.bpy.context.view_layer.update()
        return self._world(obj, obj.data)

    def in_library(self, obj, steps, scene=None, **settings):
        """Where the library alone takes the object's mesh, given as it is in its own space."""
        pliant = self.pliant
        mesh = pliant.Mesh(self.local(obj.data), [t.vertices[:] for t in obj.data.loop_triangles])
        defaults = {"location": obj.location[:], "resolution": obj.pliant.resolution}
        body = pliant.Body(name="body", kind="solid", mesh=mesh, **defaults | settings)
        world = pliant.Scene(bodies=[body], **{"ground": True} | (scene or {}))
        simulation = pliant.Simulation(world, warn=False)
        for _ in range(steps):
            simulation.step()
        return simulation.positions("body")

    @property
    def run(self):
        return self.adapter("live.manager").player(self.scene).run

    def said(self, obj):
        """The errors and messages that the panel shows for a body."""
        live, rig = (
            self.adapter("live.manager"),
            self.adapter("playback.helper_objects").Rig.of(obj),
        )
        return " ".join([*live.errors(self.scene, rig), *live.messages(self.scene)])

    def body(self, kind, shape="cube", name=None, settings=None, **options):
        """Given its kind as a script would, and never prepared."""
        obj = self.add(shape, name, **options)
        for setting, value in {"kind": kind, **(settings or {})}.items():
            setattr(obj.pliant, setting, value)
        return obj

    def line(self, name, start, end, count=9):
        mesh = self.bpy.data.meshes.new(name)
        points = np.linspace(start, end, count).tolist()
        mesh.from_pydata(points, [(i, i + 1) for i in range(count - 1)], [])
        obj = self.bpy.data.objects.new(name, mesh)
        self.scene.collection.objects.link(obj)
        obj.pliant.kind, obj.pliant.radius = "ROD", 0.02
        return obj

    def empty(self, name, **settings):
        obj = self.bpy.data.objects.new(name, None)
        self.scene.collection.objects.link(obj)
        for setting, value in settings.items():
            setattr(obj.pliant, setting, value)
        return obj

    @staticmethod
    def key(owner, path, keys):
        for frame, value in keys.items():
            setattr(owner, path, value)
            owner.keyframe_insert(path, frame=frame)

    def every_kind(self, last=12):
        """For Final: a jelly, a cloth, a rope and a brick, a mesh for a ramp and a rising ball."""
        self.scene.pliant.solver, self.scene.frame_end = "FINAL", last
        self.body("SOLID", name="Jelly", size=0.5, location=(0, 0, 0.6), resolution=0.25)
        sheet = {"x_subdivisions": 8, "y_subdivisions": 8, "size": 1, "location": (1.3, 0, 0.7)}
        self.body("CLOTH", "grid", "Sheet", **sheet)
        rope = self.line("Rope", (-0.5, 0.9, 1), (0.5, 0.9, 1))
        rope.vertex_groups.new(name="Root").add([0, 1], 1, "REPLACE")
        rope.pliant.pin_group = "Root"
        self.body("RIGID", name="Brick", size=0.4, location=(-1, 0, 0.6), rotation=(0.4, 0.3, 0))
        self.body("COLLIDER", "plane", "Ramp", size=1, location=(0, 0, 0.15), rotation=(0.2, 0, 0))
        ball = self.empty("Ball", kind="COLLIDER", shape="SPHERE")
        ball.scale = (0.25, 0.25, 0.25)
        self.key(ball, "location", {1: (1.3, 0, 0.3), last: (1.3, 0, 0.4)})

    def __getitem__(self, name):
        return self.bpy.data.objects[name]

    def save(self, path, **options):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.bpy.ops.wm.save_as_mainfile(filepath=str(path), **options)
        return path

    def open(self, path):
        self.bpy.ops.wm.open_mainfile(filepath=str(path))

    def bake(self):
        assert self.bpy.ops.pliant.bake() == {"FINISHED"}
        return self.attached

    @property
    def attached(self):
        return self.adapter("bake.validate").attached_bake(self.scene)

    @property
    def described(self):
        """The `pliant.Scene` that a bake would be given."""
        sampling = self.adapter("bake.shot")
        return sampling.describe_shot(self.scene, sampling.timeline_of(self.scene)).scene

    @property
    def stale(self):
        """Why the panel calls the bake stale."""
        self.bpy.context.view_layer.update()
        return " ".join(self.adapter("bake.watcher").problems(self.scene))

    def assert_plays(self, bake, name, frame, obj=None, metres=1):
        self.scene.frame_set(frame)
        shown = metres * self.shown(obj or self[name])
        np.testing.assert_allclose(shown, bake.positions(name, frame), rtol=0, atol=1e-5)

    def census(self):
        kinds = ("objects", "meshes", "node_groups", "shape_keys", "actions", "collections")
        return {kind: sorted(getattr(self.bpy.data, kind).keys()) for kind in kinds}


@pytest.fixture
def studio(bpy, capsys):
    yield Studio(bpy)
    # Blender prints an exception in a handler and carries on.
    assert "Traceback" not in (printed := capsys.readouterr().err), printed


@pytest.fixture(scope="session")
def new_studio(bpy):
    """For fixtures that outlast a test."""
    return lambda: Studio(bpy)
