"""Drag without a window. `tools/window/drag.py` adds the mouse."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


class Hand:
    """It looks along Y from (0, -8, 1), and aims at points of the world."""

    def __init__(self, studio, metres=1, *, flat=False):
        self.studio, self.dragging = studio, studio.adapter("live.drag_session")
        to_eye = np.array([[1, 0, 0, 0], [0, 0, 1, -1], [0, -1, 0, -8], [0, 0, 0, 1]])
        lens = np.array([[2, 0, 0, 0], [0, 2, 0, 0], [0, 0, -1.0002, -0.02], [0, 0, -1, 0]])
        lens = np.diag([0.25, 0.25, -0.01, 1]) if flat else lens
        matrix = lens @ to_eye @ np.diag([metres, metres, metres, 1])
        self.view = studio.adapter("live.picking").View(matrix, (800, 800))
        self.session = self.dragging.start(studio.scene)

    def grab(self, point, off=(0, 0)):
        pixel = self.view.pixels(np.array(point, float)) + off
        return self.session.grab(self.view, pixel, lambda obj: obj.visible_get())

    def move(self, point, frames):
        self.session.move(self.view, self.view.pixels(np.array(point, float)))
        self.wait(frames)

    def wait(self, frames):
        for _ in range(frames):
            self.session.advance(1 / 24)
            self.studio.bpy.context.view_layer.update()

    @property
    def held(self):
        return self.session.run.bodies[self.session.hold.key].body.name


def _cube(studio, name, location, kind="SOLID", size=1, **settings):
    options = {"size": size, "location": location, "resolution": size / 2}
    return studio.prepare(studio.body(kind, "cube", name, settings, **options))


def _centre(studio, obj):
    return studio.shown(obj).mean(axis=0)


@pytest.mark.parametrize("flat", [False, True])
def test_a_click_takes_the_front_body_at_the_clicked_point(studio, flat):
    _cube(studio, "A", (0, 2, 1), size=2)
    front = _cube(studio, "B", (0, 0, 0.5))
    _cube(studio, "C", (0, 5, 1))
    _cube(studio, "Post", (0, -3, 0.8), fixed=True)
    hand = Hand(studio, flat=flat)
    assert hand.grab((0.2, -0.5, 0.7)) and hand.held == "B"
    assert_allclose(hand.session.held_point(), (0.2, -0.5, 0.7), atol=1e-5)
    assert hand.grab((0.9, 1, 1.8)) and hand.held == "A"
    assert not hand.grab((3, 0, 1))
    front.hide_set(True)
    assert hand.grab((0.2, -0.5, 0.7)) and hand.held == "A"


def test_a_rod_is_picked_by_nearness_on_the_screen(studio):
    _cube(studio, "Behind", (0, 2, 1), size=2)
    studio.prepare(studio.line("Rope", (-2, 0, 1), (2, 0, 1)))
    _cube(studio, "Before", (-1.5, -2, 1))
    hand = Hand(studio)
    assert hand.grab((0.3, 0, 1), off=(0, 9)) and hand.held == "Rope"
    assert_allclose(hand.session.held_point(), (0.3, 0, 1), atol=1e-3)
    assert hand.grab((0.3, 0, 1), off=(0, 20)) and hand.held == "Behind"
    assert hand.grab((-1.8, 0, 1)) and hand.held == "Before"


@pytest.mark.parametrize("kind", ["SOLID", "RIGID", "CLOTH", "ROD"])
def test_every_kind_follows_the_cursor_in_the_plane_that_faces_the_view(studio, kind):
    if kind == "ROD":
        obj = studio.line("Rope", (-0.5, -0.5, 0.7), (0.5, -0.5, 0.7))
    elif kind == "CLOTH":
        obj = studio.body(kind, "grid", size=1, location=(0, -0.5, 0.6), rotation=(np.pi / 2, 0, 0))
    else:
        obj = studio.body(kind, settings={"young": 1e6}, size=1, location=(0, 0, 0.5))
    studio.prepare(obj)
    hand = Hand(studio)
    assert hand.grab((0.1, -0.5, 0.7))
    hand.move((1.5, -0.5, 2.5), 72)
    assert_allclose(hand.session.hold.target, (1.5, -0.5, 2.5), atol=1e-4)
    assert_allclose(hand.session.held_point(), (1.5, -0.5, 2.5), atol=0.15)
    assert np.linalg.norm(_centre(studio, obj) - (1.5, -0.5, 2.5)) < 1


@pytest.mark.parametrize("metres", [1, 0.01])
def test_a_release_throws_while_the_rest_simulates_and_the_timeline_waits(studio, metres):
    studio.scene.unit_settings.scale_length, unit = metres, 1 / metres
    thrown = _cube(studio, "Thrown", (0, 0, 0.5 * unit), "RIGID", unit)
    falling = _cube(studio, "Falling", (0, 5 * unit, 30 * unit), size=unit)
    hand = Hand(studio, metres)
    assert hand.grab(unit * np.r_[0, -0.5, 0.5])
    for step in range(1, 25):
        hand.move(unit * np.r_[step / 8, -0.5, 0.5 + step / 8], 1)
    hand.session.release()
    before = _centre(studio, thrown)
    hand.wait(12)
    assert metres * (_centre(studio, thrown) - before)[0] == pytest.approx(1.5, rel=0.15)
    assert 30 - metres * _centre(studio, falling)[2] == pytest.approx(9.81 / 2 * 1.5**2, rel=0.03)
    assert studio.scene.frame_current == 1


def test_it_keeps_time_with_the_clock_but_never_falls_far_behind(studio):
    _cube(studio, "Cube", (0, 0, 9))
    session = Hand(studio).session
    for _ in range(100):
        session.advance(0.0101)
    assert session.run.simulation.frame == 25
    session.advance(60)
    assert session.run.simulation.frame == 27


def test_walls_and_pins_win(studio):
    studio.body(
        "COLLIDER", "plane", "Wall", size=20, location=(1, 0, 0), rotation=(0, np.pi / 2, 0)
    )
    cube = _cube(studio, "Cube", (0, 0, 0.5))
    rope = studio.line("Rope", (-3, 0, 2), (-3, 0, 1))
    rope.vertex_groups.new(name="Root").add([0], 1, "REPLACE")
    rope.pliant.pin_group, rope.pliant.young = "Root", 1e6
    studio.prepare(rope)
    hand = Hand(studio)
    hand.grab((0, -0.5, 0.5))
    for _ in range(48):
        hand.move((4, -0.5, 1), 1)
        assert studio.shown(cube)[:, 0].max() < 1.01
    assert studio.shown(cube)[:, 0].max() > 0.98
    assert hand.grab(studio.shown(rope)[-1]) and hand.held == "Rope"
    hand.move((-6, 0, 2), 48)
    assert_allclose(studio.shown(rope)[0], (-3, 0, 2), atol=1e-5)
    assert -4.2 < studio.shown(rope)[-1, 0] < -3.7


def test_it_goes_on_from_the_frame_on_show_and_leaves_no_trace(studio):
    lift = studio.body("COLLIDER", name="Lift", size=1)
    studio.key(lift, "location", {1: (4, 0, -2), 12: (0, 0, 0.5)})
    cube = _cube(studio, "Cube", (0, 0, 4))
    studio.play(13)
    next_height = _centre(studio, cube)[2]
    studio.play(20)
    played, run, census = studio.shown(cube), studio.run, studio.census()
    modelled, described = studio.modelled(cube), studio.described
    studio.scene.frame_set(12)
    before, hand = studio.shown(cube), Hand(studio)
    assert_allclose(studio.shown(cube), before, atol=1e-6)
    hand.wait(1)
    assert _centre(studio, cube)[2] == pytest.approx(next_height, abs=0.015)
    hand.wait(48)
    assert studio.shown(cube)[:, 2].min() == pytest.approx(1, abs=0.1)
    assert hand.grab(_centre(studio, cube))
    hand.move((3, 0, 3), 24)
    hand.dragging.stop()
    assert_array_equal(studio.shown(cube), before)
    studio.replay(20)
    assert studio.run is run and studio.census() == census and not cube.animation_data
    assert_array_equal(studio.shown(cube), played)
    assert_array_equal(studio.modelled(cube), modelled)
    fingerprint = studio.adapter("live.player").fingerprint
    assert fingerprint(studio.described) == fingerprint(described)


_ENDINGS = {
    "undo": lambda studio, _: studio.bpy.ops.ed.undo(),
    "delete": lambda studio, _: studio.bpy.data.objects.remove(studio["Cube"]),
    "remove": lambda studio, _: studio.bpy.ops.pliant.remove(),
    "edit mode": lambda studio, _: studio.bpy.ops.object.mode_set(mode="EDIT"),
    "play": lambda studio, _: studio.play(2),
    "save": lambda studio, path: studio.open(studio.save(path / "shot.blend")),
    "load": lambda studio, _: studio.bpy.ops.wm.read_homefile(use_empty=True),
}


@pytest.mark.parametrize("ending", _ENDINGS)
def test_it_ends_safely(studio, tmp_path, ending):
    _cube(studio, "Other", (4, 0, 9))
    _cube(studio, "Cube", (0, 0, 0.5))
    for _ in range(2):
        studio.bpy.ops.ed.undo_push()
    hand = Hand(studio)
    assert hand.grab((0, 0, 0.5))
    hand.move((0, 0, 3), 12)
    assert hand.dragging.is_armed() and _centre(studio, studio["Other"])[2] < 8
    _ENDINGS[ending](studio, tmp_path)
    hand.move((1, 0, 3), 2)
    assert not hand.dragging.is_armed()
    if ending != "load":
        assert _centre(studio, studio["Other"])[2] > 8.9


def test_a_failed_solve_ends_it_with_a_message(studio, monkeypatch):
    cube = _cube(studio, "Cube", (0, 0, 0.5))
    hand = Hand(studio)

    def fail(_inputs):
        raise studio.pliant.SolveError("it blew up.")

    monkeypatch.setattr(hand.session.run.simulation, "step", fail)
    hand.wait(1)
    assert not hand.dragging.is_armed() and "Drag has ended: it blew up." in studio.said(cube)


def test_with_nothing_to_drag_it_says_so(studio):
    _cube(studio, "Cube", (0, 0, 0.5), live=False)
    with pytest.raises(studio.pliant.InputError, match="Prepare a body"):
        Hand(studio)
    assert not studio.bpy.ops.pliant.drag.poll()
