"""What holds for every panel, property and operator that the extension registers."""

import importlib
import re
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.blender import figures, garments
from tests.blender.robots.arms import ARM

ROOT = Path(__file__).parents[2]
KINDS = ("SOLID", "CLOTH", "ROD", "RIGID", "COLLIDER")
# In pixels, as measured in a sidebar of the default width.
CAPTION_WIDTH, SWITCH_WIDTH = 92, 120
# Found in the source, so that each is a test of its own. Another test holds them to Blender's list.
OPERATORS = sorted(
    name
    for path in (ROOT / "extension").rglob("*.py")
    for name in re.findall(r'bl_idname = "pliant\.(\w+)"', path.read_text(encoding="utf-8"))
)


def registered(studio, base):
    package, found = studio.adapter("handlers").__package__, [getattr(studio.bpy.types, base)]
    for each in found:
        found += each.__subclasses__()
    return [
        each
        for each in dict.fromkeys(found)
        if each.is_registered and (each.__module__.startswith(package) or "Pliant" in each.__name__)
    ]


def drawn(studio, *, only_open=False):
    """The whole tab, for the active object."""
    bpy, layout, panels = studio.bpy, figures.Layout(), registered(studio, "Panel")
    names = ("object", "scene", "preferences", "window_manager", "evaluated_depsgraph_get")
    context = SimpleNamespace(
        screen=SimpleNamespace(is_animation_playing=False),
        region=SimpleNamespace(width=10_000),
        **{name: getattr(bpy.context, name) for name in names},
    )

    def is_shown(panel):
        is_closed = only_open and "DEFAULT_CLOSED" in getattr(panel, "bl_options", ())
        parent = getattr(panel, "bl_parent_id", "")
        is_reached = not parent or is_shown(getattr(bpy.types, parent))
        return is_reached and not is_closed and getattr(panel, "poll", bool)(context)

    for panel in filter(is_shown, panels):
        layout.draw(panel, context)
    return layout


def with_everything_on(studio, kind):
    other, obj = studio.body("SOLID", location=(5, 0, 3)), studio.body(kind)
    body, world = obj.pliant, studio.scene.pliant
    body.glue_to, body.fibre_curve = other, figures.curve(studio, "Spine", [(0, 0, 0), (1, 0, 0)])
    body.attach_stiffness, body.fibre_layout, body.meshing = 0.5, "HELICAL", "CONFORMING"
    body.stiffness_group = obj.vertex_groups.new().name
    body.jiggle_group = body.stiffness_group
    body.sticky = body.driven = True
    world.solver, world.accuracy = "FINAL", "CUSTOM"
    pair = world.contact_pairs.add()
    for group in (body, pair):
        for name in studio.adapter("controls.property_groups").optional_settings(group):
            setattr(group, name, getattr(group, name))
    body.inertia = (1, 1, 1, 0, 0, 0)
    studio.select(obj)
    return obj


@pytest.mark.parametrize("kind", KINDS)
def test_each_setting_that_applies_is_shown_and_no_other(studio, kind):
    obj = with_everything_on(studio, kind)
    properties = studio.adapter("props.setting_values")
    shown = {name.removesuffix("_text") for name in drawn(studio).settings}
    obj.pliant.hair = True
    shown |= {*drawn(studio).settings}
    assert shown & properties.BODY_SETTINGS.keys() == properties.settings_for(kind).keys()
    assert shown >= properties.SCENE_SETTINGS.keys()


@pytest.mark.parametrize("kind", KINDS)
def test_each_caption_fits_and_each_number_shows_its_unit(studio, kind):
    with_everything_on(studio, kind)
    studio.bpy.context.object.pliant.resolution = 0
    blf, properties = importlib.import_module("blf"), studio.adapter("props.setting_values")
    blf.size(0, 11)
    settings = properties.BODY_SETTINGS | properties.SCENE_SETTINGS | properties.PAIR_SETTINGS
    for declared, text in drawn(studio).fields:
        room = SWITCH_WIDTH if declared.type == "BOOLEAN" else CAPTION_WIDTH
        assert bool(text) <= blf.dimensions(0, text)[0] <= room, text
        setting = settings.get(declared.identifier.removesuffix("_text"))
        unit = setting.unit.replace("degrees", "°") if setting else ""
        is_plain = unit in ("", "iterations", "trials") or not text
        assert is_plain or declared.unit != "NONE" or text.endswith(f"({unit})"), text


@pytest.mark.parametrize("kind", KINDS)
def test_a_newcomer_sees_a_few_controls(studio, kind):
    studio.body(kind)
    assert len(drawn(studio, only_open=True).settings) <= (8 if kind == "COLLIDER" else 6)


def test_every_property_option_and_operator_has_a_tooltip(studio):
    operators = [getattr(studio.bpy.ops.pliant, name).get_rna_type() for name in OPERATORS]
    assert dir(studio.bpy.ops.pliant) == OPERATORS
    bare = [each.identifier for each in operators if len(each.description) < 15]
    groups = [each.bl_rna for each in registered(studio, "PropertyGroup")]
    assert len(groups) > 10
    stored = ("PliantBake", "PliantMember")  # Records, which no panel shows.
    for owner in (each for each in groups if each.identifier not in stored):
        for each in owner.properties:
            is_part = each.type == "COLLECTION" or (each.type == "POINTER" and each.is_readonly)
            if each.is_runtime and not each.is_hidden and not is_part:
                parts = [each, *getattr(each, "enum_items", ())]
                bare += [f"{owner.identifier}.{p.identifier}" for p in parts if not p.description]
    assert not bare


def test_the_status_follows_live_and_the_bake(studio):
    def status():
        studio.bpy.context.view_layer.update()
        return " ".join(drawn(studio, only_open=True).lines)

    studio.scene.frame_end, studio.scene.pliant.substeps, cube = 4, 7, studio.add()
    assert "Nothing is prepared" in status()
    studio.prepare(cube)
    assert "Press Play; no bake" in status()
    studio.play(3)
    cost = rf"{len(studio.run.simulation.nodes('Cube'))} nodes, 7 substeps [\d,.]+ m?s a frame"
    assert re.search(f"{cost}; no bake", status())
    studio.bake()
    assert re.search(f"{cost}; baked", status())
    cube.pliant.young *= 2
    assert re.search(f"{cost}; bake is stale", status())


@pytest.mark.parametrize("state", ["empty", "camera", "mesh", "editing", "preparing"])
def test_a_disabled_button_says_why(studio, state, monkeypatch):
    ops = studio.bpy.ops
    if state == "camera":
        ops.object.camera_add()
    elif state != "empty":
        studio.add()
    if state == "editing":
        ops.object.mode_set(mode="EDIT")
    if state == "preparing":
        monkeypatch.setattr(studio.adapter("live.prepare_batch").Batch, "current", object())
    disabled = [op for name in OPERATORS if not (op := getattr(ops.pliant, name)).poll()]
    assert len(disabled) > 10
    for operator in disabled:
        with pytest.raises(RuntimeError, match=r"poll\(\) [A-Z]\w+ "):
            operator()


def _plain(studio, value):
    types = studio.bpy.types
    if isinstance(value, types.ID):
        return value.name
    if isinstance(value, types.PropertyGroup):
        names = [each.identifier for each in value.bl_rna.properties if each.is_runtime]
        names = [name for name in names if name != "sewn_to"]  # It is no seam without the meshes.
        return {name: _plain(studio, getattr(value, name)) for name in names}
    is_list = hasattr(value, "__len__") and not isinstance(value, str)
    return [_plain(studio, each) for each in value] if is_list else value


def contents(studio):
    """All of the file that an operator may change, but for the selection and the frame."""
    data, curves = studio.bpy.data, studio.adapter("compat").every_curve
    studio.bpy.context.view_layer.update()
    is_locked = studio.adapter("playback.baked_bodies").is_locked
    found = {"texts": [(text.name, text.as_string()) for text in data.texts]}
    for block in (*data.scenes, *data.objects):
        if block.name.startswith(".Pliant"):
            continue
        groups = [each for each in block.bl_rna.properties if each.identifier.startswith("pliant")]
        own = {each.identifier: _plain(studio, getattr(block, each.identifier)) for each in groups}
        own["keys"] = [(c.data_path, len(c.keyframe_points)) for c in curves(block)]
        for name in ("modifiers", "timeline_markers", "users_collection"):
            own[name] = [each.name for each in getattr(block, name, ())]
        own["lock"] = hasattr(block, "modifiers") and is_locked(block)
        own["place"] = _plain(studio, getattr(block, "matrix_basis", None))
        if isinstance(mesh := getattr(block, "data", None), studio.bpy.types.Mesh):
            own["mesh"] = (
                len(mesh.vertices),
                sorted(studio.adapter("geometry.stitches").border_names(mesh)),
                studio.adapter("geometry.tet_attributes").has_tets(mesh),
            )
        if isinstance(block, studio.bpy.types.Scene):
            del own["pliant"]["active_collider"]
        found[block.name] = own
    return found


class Given:
    """What each operator needs beyond a prepared and selected cube. Each returns its arguments."""

    def __init__(self, studio, folder):
        self.studio, self.ops, self.folder = studio, studio.bpy.ops.pliant, folder

    def prepare(self):
        self.studio.add(location=(4, 0, 3))

    collider_add = prepare

    def collider_remove(self):
        self.prepare()
        self.ops.collider_add()

    def pin_group_remove(self):
        self.ops.pin_group_add()

    def contact_pair_remove(self):
        self.ops.contact_pair_add()

    def render_camera_remove(self):
        self.ops.render_camera_add()

    def rod_from_curve(self):
        self.studio.select(figures.curve(self.studio, "Curve", [(0, 0, 5), (1, 0, 5)]))

    def toggle_tube(self):
        self.studio.select(self.studio.line("Rope", (0, 0, 5), (1, 0, 5)))

    def toggle_automatic(self):
        return {"setting": "self_contact"}

    def clear_missing(self):
        self.studio["Cube"].pliant.glue_to_name = "Gone"

    def toggle_constraint_setting(self):
        self.ops.add_constraint(kind="SLIDER")
        return {"setting": "upper"}

    def clear_constraint_missing(self):
        self.ops.add_constraint(kind="SLIDER")
        self.studio.bpy.context.object.pliant_constraint.second_name = "Gone"

    def fit_range(self):
        self.studio.play(2)

    def apply_preset(self):
        self.ops.save_preset(name="Mine")
        self.studio["Cube"].pliant.young = 1e6
        return {"name": "Mine"}

    delete_preset = apply_preset

    def save_preset(self):
        return {"name": "Mine"}

    def validate(self):
        self.studio.bake()

    detach = free = jump_to_peak = mark_frames = lock = free_take = loop = validate

    def extend(self):
        self.studio.bake()
        self.studio.scene.frame_end += 1

    def unlock(self):
        self.studio.bake()
        self.ops.lock()

    def play_take(self):
        self.attach()

    def attach(self):
        folder = self.studio.bake().folder
        self.ops.detach()
        return {"directory": str(folder)}

    def free_unused(self):
        self.attach()

    def resume(self):
        folder = Path(self.attach()["directory"])

        def stop(frame):
            if frame == 2:
                raise KeyboardInterrupt

        (folder / "manifest.json").unlink()
        with suppress(KeyboardInterrupt):
            self.studio.pliant.bake(self.studio.described, folder, progress=stop)

    play_finished = resume

    def export(self):
        self.studio.bake()
        return {"directory": str(self.folder / "out")}

    def export_scene(self):
        return {"filepath": str(self.folder / "scene.toml")}

    def render(self):
        scene = self.studio.scene
        self.studio.bpy.ops.object.camera_add()
        scene.camera, scene.render.engine = self.studio.bpy.context.object, "CYCLES"
        scene.cycles.samples, scene.cycles.use_denoising = 1, False
        scene.render.resolution_percentage, scene.pliant_render.frame_end = 1, 1
        self.studio.save(self.folder / "shot.blend")
        self.studio.bake()

    render_queue = render

    def discard_tets(self):
        self.ops.make_tets()

    def import_tets(self):
        pliant, corners = self.studio.pliant, [(0, 0, 5), (1, 0, 5), (0, 1, 5), (0, 0, 6)]
        pliant.save_tets(pliant.Mesh(corners, tets=[(0, 1, 2, 3)]), self.folder / "one.mesh")
        return {"filepath": str(self.folder / "one.mesh")}

    def select_fault(self):
        self.studio.body("RIGID", "plane", location=(4, 0, 3))
        with pytest.raises(RuntimeError, match="closed surface"):
            self.ops.prepare()

    def sew(self):
        first, second = (garments.panel(self.studio, at=(x, 0, 3)) for x in (4, 5))
        garments.choose(self.studio, {first: garments.right, second: garments.left})

    def remove_seam(self):
        self.sew()
        self.ops.sew()
        self.studio.bpy.ops.object.mode_set(mode="OBJECT")

    select_seam = remove_seam

    def select_tangle(self):
        self.studio.prepare(self.studio.add(location=(0.5, 0.3, 3.2)))
        self.studio.play(2)

    def start_from_frame(self):
        self.studio.play(3)

    def clear_start_state(self):
        self.start_from_frame()
        self.ops.start_from_frame()

    def import_urdf(self):
        (path := self.folder / "arm.urdf").write_text(ARM)
        return {"filepath": str(path)}

    def save_pose(self):
        self.ops.import_urdf(**self.import_urdf())

    key_joints = review_joints = save_pose

    def apply_pose(self):
        self.save_pose()
        self.ops.save_pose()
        joint = self.studio.adapter("export.robot_parts").joints(self.studio.bpy.context.object)[0]
        joint.move(0.5)

    replace_pose = delete_pose = apply_pose

    def jump_to_finding(self):
        self.save_pose()
        joint = self.studio.adapter("export.robot_parts").joints(self.studio.bpy.context.object)[0]
        self.studio.key(joint.obj, "rotation_euler", {1: (0, 0, 0), 2: (0, 0, 1)})
        self.studio.scene.frame_set(1)
        self.ops.review_joints()


NEED_A_WINDOW = ("drag", "cancel", "render_cancel")  # They act on work that runs beside it.
# Once these are undone, the cube has lost its bake's files, lacks its partner, or is hidden.
LEAVE_IT_STILL = ("free", "free_take", "clear_missing", "discard_tets")


@pytest.mark.parametrize("name", [name for name in OPERATORS if name not in NEED_A_WINDOW])
def test_an_operator_is_undone_and_redone_and_live_plays_on(studio, tmp_path, name):
    ops, studio.scene.frame_end = studio.bpy.ops, 3
    studio.prepare(studio.add(resolution=1))
    arguments = getattr(Given(studio, tmp_path), name, dict)() or {}
    ops.ed.undo_push()
    before = contents(studio)
    ops.ed.undo_push()
    operator = getattr(ops.pliant, name)
    assert operator(**arguments) == {"FINISHED"}
    after = contents(studio)
    assert after == before or "UNDO" in operator.bl_options
    ops.ed.undo_push()
    ops.ed.undo()
    assert contents(studio) == before
    drawn(studio)
    ops.ed.redo()
    assert contents(studio) == after
    drawn(studio)
    ops.ed.undo()
    studio.replay(3)
    assert studio.shown(studio["Cube"])[:, 2].mean() < 2.99 or name in LEAVE_IT_STILL
