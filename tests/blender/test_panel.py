"""What the panel says: in its own words, once, and only while it is true."""

import re
from types import SimpleNamespace

import pytest

from tests.blender import figures
from tests.blender.test_interface import KINDS, drawn, registered, with_everything_on


def text(studio):
    studio.bpy.context.view_layer.update()
    return " ".join(drawn(studio, only_open=True).lines)


@pytest.fixture
def estimates(studio):
    yield (module := studio.adapter("bodies.estimates"))
    module.forget()


def test_compiling_shows_its_stage_and_the_time_left(studio, monkeypatch):
    warmup = studio.adapter("live.warmup")
    assert " left" not in text(studio)
    count = len(every := tuple(warmup.Milestone))
    for pending, seconds, expected in (
        (every, 200, f"1/{count} Solids, 3 min left"),
        (every[:2:-1], 41, f"4/{count} Final, 40 s left"),
        ((warmup.Milestone.GARMENTS,), 0, f"{count}/{count} Garments, 5 s left"),
    ):
        forecast = SimpleNamespace(seconds_left=lambda _now, s=seconds: s, share=lambda _now: 0.5)
        process = SimpleNamespace(poll=lambda: None)
        worker = SimpleNamespace(pending=pending, forecast=forecast, process=process)
        worker.is_compiling = False
        monkeypatch.setattr(warmup, "_worker", worker)
        assert expected in text(studio)


def _widen(obj):
    for vertex in obj.data.vertices:
        vertex.co.x *= 3
    obj.data.update()


@pytest.mark.parametrize("edit", [_widen, lambda obj: setattr(obj.pliant, "resolution", 0.25)])
def test_an_estimate_is_withdrawn_by_an_edit_until_it_is_made_again(studio, estimates, edit):
    cube = studio.body("SOLID")
    estimates.refresh()
    before = re.search(r"About \d+ nodes", text(studio))[0]
    edit(cube)
    assert "Estimating" in text(studio) and "nodes" not in text(studio)
    estimates.refresh()
    assert re.search(r"About \d+ nodes", text(studio))[0] != before


def test_an_estimate_is_not_made_again_for_an_edit_that_changes_nothing(studio, estimates):
    cube = studio.prepare(studio.add())
    estimates.refresh()
    before = estimates.latest(studio.scene, cube)
    cube.update_tag()
    studio.bpy.context.view_layer.update()
    estimates.refresh()
    assert before and estimates.latest(studio.scene, cube) is before


@pytest.mark.parametrize("active", ["nothing", "camera", "collider", "mesh"])
def test_prepare_is_named_only_beside_its_button(studio, active):
    {
        "nothing": dict,
        "camera": studio.bpy.ops.object.camera_add,
        "collider": lambda: studio.body("COLLIDER"),
        "mesh": studio.add,
    }[active]()
    has_button = "pliant.prepare" in drawn(studio).buttons
    assert ("Press Prepare" in text(studio)) == has_button == (active == "mesh")


def test_resolution_reads_automatic_and_starts_from_what_that_chose(studio, estimates):
    cube, toggle = studio.add(resolution=0), studio.bpy.ops.pliant.toggle_automatic
    assert "resolution" not in figures.sidebar(studio, cube)[0]
    assert drawn(studio, only_open=True).buttons["pliant.toggle_automatic"].setting == "resolution"
    nodes = estimates.estimate(studio.scene, cube).nodes
    toggle(setting="resolution")
    assert cube.pliant.resolution > 0 and "resolution" in figures.sidebar(studio, cube)[0]
    assert estimates.estimate(studio.scene, cube).nodes == nodes
    toggle(setting="resolution")
    assert cube.pliant.resolution == 0


@pytest.mark.parametrize("kind", KINDS[:3])
def test_no_switch_has_a_panels_caption(studio, kind):
    with_everything_on(studio, kind)
    switches = {caption for each, caption in drawn(studio).fields if each.type == "BOOLEAN"}
    assert "Animated Pins" in switches
    assert not switches & {panel.bl_label for panel in registered(studio, "Panel")}


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("Raise substeps or young.", "Raise substeps or Stiffness."),
        ("its Stiffness (young) has changed", "its Stiffness has changed"),
        (
            "Set attach_stiffness or pins_follow",
            "Set Follow Animation > Stiffness or Animated Pins",
        ),
        ("To hold it, set fixed = true.", "To hold it, turn Fixed on."),
        ('only with accuracy = "custom", and', "only with Accuracy at Custom, and"),
        ("attach_weights has changed", "Attach Group has changed"),
        ('body "young": see /a/node_budget/b or node_budget.txt', None),
    ],
)
def test_a_message_uses_the_panels_captions(studio, said, shown):
    assert studio.adapter("controls.wording").in_captions(said) == (shown or said)


def test_a_refusal_is_shown_in_captions_and_raised_in_pythons_names(studio, estimates):
    studio.add(resolution=1e-4)
    estimates.refresh()
    assert "Node Budget" in text(studio) and "node_budget" not in text(studio)
    with pytest.raises(RuntimeError, match="node_budget"):
        studio.bpy.ops.pliant.prepare()


def test_like_messages_are_one_and_unlike_ones_stay_apart(studio):
    merged = studio.adapter("controls.wording").merged
    soft = [f'body "Letter {n}": it is {n + 1.5} times too soft.' for n in range(30)]
    faceless = [f"The collider {name} has no faces" for name in ("Ann", "Bo", "Cy")]
    unlike = [f'body "A": its {name} has changed.' for name in ("mesh", "mass", "kind")]
    assert merged([*soft, *unlike, *faceless], ["Ann", "Bo", "Cy"]) == [
        'body "Letter 0": it is 1.5 times too soft. And 29 more like it: '
        '"Letter 1", "Letter 2", "Letter 3", …',
        *unlike,
        "The collider Ann has no faces. And 2 more like it: Bo, Cy",
    ]


def test_a_bakes_warnings_stay_in_view_for_as_long_as_it_plays(studio, tmp_path):
    studio.scene.frame_end, studio.scene.pliant.substep_budget = 2, 2
    for number in range(30):
        studio.empty(f"Marker {number}", kind="COLLIDER")
    studio.body("SOLID", settings={"young": 1e9})
    (solvers,) = studio.bake().messages
    studio.open(studio.save(tmp_path / "shot.blend"))
    shown = text(studio)
    assert studio.adapter("controls.wording").in_captions(solvers) in shown
    assert shown.count("has no faces") == 1 and "29 more like it" in shown
    assert "2 warnings under Bake" in shown
    studio.bpy.ops.pliant.detach()
    assert "has no faces" not in text(studio) and "under Bake" not in text(studio)
