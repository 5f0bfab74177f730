import base64
import re
import sys

import numpy as np
import pytest

import pliant
from pliant import InputError
from tests import interchange
from tests.final_scenes import body, live
from tests.interchange import DEFORMING, FIRST, FPS, LABELS, LAST, RADIUS, corners

# K3D's traits compare empty arrays.
pytestmark = pytest.mark.filterwarnings("ignore:The truth value of an empty array")


@pytest.fixture(autouse=True)
def k3d():
    return pytest.importorskip("k3d")


@pytest.fixture(scope="module")
def shot(tmp_path_factory):
    return interchange.every_kind(tmp_path_factory.mktemp("every_kind"))


def drawn(plot):
    return {each.name: each for each in plot.objects}


def at(series, seconds):
    if not isinstance(series, dict):
        return series
    (value,) = (value for time, value in series.items() if abs(float(time) - seconds) < 1e-9)
    return value


def shown(figure, seconds=0):
    matrix = at(figure.model_matrix, seconds)
    return (at(figure.vertices, seconds) @ matrix[:3, :3].T + matrix[:3, 3])[figure.indices]


def test_a_saved_page_holds_every_frame_of_the_bake_within_its_grid(shot, tmp_path, k3d):
    page = pliant.view(shot).save(tmp_path / "shot.html").read_text("utf-8")
    assert not re.search(r"<script[^>]* src=", page)
    plot, data = k3d.plot(), re.search(r"var data = '(.*)'", page)[1]
    plot.load_binary_snapshot(base64.b64decode(data))
    figures, (low, high) = drawn(plot), np.reshape(plot.grid, (2, 3))
    for frame in shot.frames:
        seconds = (frame - FIRST) / FPS
        assert at(figures["Caption"].text, seconds) == f"Frame {frame}"
        for name in shot.bodies:
            expected = corners(shot, name, frame)
            assert shown(figures[name], seconds) == pytest.approx(expected, abs=5e-6)
            assert (low - 1e-5 < expected).all() and (expected < high + 1e-5).all()
    assert tuple(n for n in shot.bodies if isinstance(figures[n].vertices, dict)) == DEFORMING
    assert (figures["rope"].width, figures["rope"].shader) == (RADIUS, "mesh")


def test_a_notebook_is_given_the_plots_widget(shot):
    view = pliant.view(shot, bodies="brick")
    data, _ = pytest.importorskip("IPython.core.formatters").DisplayFormatter().format(view)
    assert data["application/vnd.jupyter.widget-view+json"]["model_id"] == view.plot.model_id


def test_stress_has_one_scale_for_all_bodies_and_frames(shot):
    figures, soft = drawn(pliant.view(shot, stress=True).plot), ("jelly", "block", "flag", "rope")
    most = max(shot.stress(name, frame).max() for name in soft for frame in shot.frames)
    for name in soft:
        values = at(figures[name].attribute, (LAST - FIRST) / FPS)
        assert values == pytest.approx(shot.stress(name, LAST), rel=1e-6)
        assert figures[name].color_range == pytest.approx([0, most]) and most > 100
    assert not len(figures["brick"].attribute)
    assert drawn(pliant.view(shot, stress=500).plot)["jelly"].color_range == [0, 500]


def test_a_simulation_shows_its_present_frame():
    bodies = [
        body(kind, name=kind, location=(n, 0, 0), pins=[0])
        for n, kind in enumerate(("cloth", "rod"))
    ]
    simulation = live(*bodies, body("rigid", name="brick", location=(3, 0, 0)))
    for _ in range(4):
        simulation.step()
    figures = drawn(pliant.view(simulation, stress=True).plot)
    assert figures["Caption"].text == "Frame 5, stress in Pa"
    for name in ("cloth", "rod", "brick"):
        elements = bodies[1].mesh.edges if name == "rod" else simulation.triangles(name)
        assert shown(figures[name]) == pytest.approx(simulation.positions(name)[elements], abs=1e-6)
    assert figures["cloth"].attribute == pytest.approx(simulation.stress("cloth"), rel=1e-6)
    with pytest.raises(InputError, match="only its present frame"):
        pliant.view(simulation, frames=range(1, 2))
    with pytest.raises(InputError, match="cloht"):
        pliant.view(simulation, bodies="cloht")


def test_hair_is_shown_without_stress_and_a_bake_that_stores_none_is_refused(tmp_path):
    scene = interchange.furry()
    for subject in (interchange.baked(scene, tmp_path), pliant.Simulation(scene, warn=False)):
        fur = drawn(pliant.view(subject, stress=True).plot)["fur"]
        assert shown(fur).shape == (80, 2, 3) and not len(fur.attribute)
    with pytest.raises(InputError, match=r"stores no stress.*readings on"):
        pliant.view(interchange.falling(tmp_path, 2, readings=False), stress=True)


def test_chosen_frames_play_at_the_true_rate(shot):
    figures = drawn(pliant.view(shot, bodies=["flag", "brick"], frames=range(3, 10, 3)).plot)
    assert list(figures) == ["flag", "brick", "Caption"]
    for name in ("flag", "brick"):
        assert shown(figures[name], 6 / FPS) == pytest.approx(corners(shot, name, 9), abs=5e-6)


def test_a_large_bake_skips_frames_and_says_so_and_its_hair_is_lines(shot, monkeypatch):
    monkeypatch.setattr("pliant.preview.viewing.MOST_BYTES", 4 * 12 * 12)
    monkeypatch.setattr("pliant.preview.viewer.MOST_TUBES", 10)
    with pytest.warns(pliant.PliantWarning, match="one frame in 3"):
        view = pliant.view(shot, bodies="rope")
    rope = drawn(view.plot)["rope"]
    assert view.frames == shot.frames[::3] and (len(rope.vertices), rope.shader) == (4, "simple")


def test_torn_cloth_and_any_name_are_shown(tmp_path):
    torn = interchange.torn(tmp_path)
    cloth = drawn(pliant.view(torn, stress=True).plot)["cloth"]
    assert shown(cloth, 11 / 24) == pytest.approx(corners(torn, "cloth", 12), abs=1e-6)
    assert len(at(cloth.attribute, 0)) == len(at(cloth.vertices, 0))
    view = pliant.view(interchange.named(tmp_path))
    assert list(drawn(view.plot))[:-1] == LABELS
    assert '<b>&"x"' not in view.save(tmp_path / "names.html").read_text("utf-8")


def test_what_cannot_be_shown_is_refused_by_name(shot, tmp_path, monkeypatch):
    for subject, options, cause in [
        (shot.folder, {}, "needs a pliant.Bake"),
        (shot, {"stress": -1}, "stress is -1"),
        (shot, {"stress": "yes"}, "stress is 'yes'"),
        (shot, {"bodies": ["jely"]}, 'Did you mean "jelly"'),
        (shot, {"bodies": []}, "bodies is empty"),
        (shot, {"frames": range(5, 50)}, r"within range\(-2, 10\)"),
        (shot, {"frames": 3}, "frames is 3"),
    ]:
        with pytest.raises(InputError, match=cause):
            pliant.view(subject, **options)
    with pytest.raises(InputError, match=r"End its name in \.html"):
        pliant.view(shot).save(tmp_path / "shot.png")
    monkeypatch.setitem(sys.modules, "k3d", None)
    with pytest.raises(InputError, match=r"needs k3d, which is not installed.*\.\[view\]"):
        pliant.view(shot)
