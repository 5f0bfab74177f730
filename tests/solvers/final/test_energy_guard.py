"""What the integrator gains is taken back, even beside things that supply energy of their own."""

from dataclasses import replace

import pytest

import pliant
from pliant import Keys
from pliant.solvers.final import time_step
from tests.final_scenes import body, sheet
from tests.flesh_scenes import WEIGHTLESS, bar, flesh, painted, spine, start
from tests.mechanisms import block, follow
from tests.scenes import ball

WIND = pliant.Field(kind="wind", rotation=(0, 45, 0), strength=0.5, flow=0.01)
RISE = Keys([(1, (0, 0, 0)), (25, (0, 0, 0.1))])
GROWTH = Keys([(1, bar().vertices), (25, 1.1 * bar().vertices)])
FLEXED = {"fibre_curve": spine(), "wave_speed": 0, "wave_phase": Keys([(1, 0), (25, 0.5)])}
SOURCES = {
    "rig": [flesh(deform=GROWTH, attach_stiffness=0.5)],
    "soft pins": [flesh(pin_weights=painted(bar(), lambda x, y, z: 0.5 + x))],
    "glue": [flesh(), flesh(name="layer", location=(0, 0, 0.1), glue_to="it")],
    "muscle": [flesh(**FLEXED)],
    "drive": [block("link", (0.1, 0.1, 0.1), RISE, driven=True)],
    "gas": [body("cloth", ball(0.1), "balloon", pressure=20)],
    "wind": [body("cloth", sheet(), "flag")],
}


def make_it_gain(monkeypatch):
    """The integrator then adds 2% to the speed of the last body in every step."""
    accept = time_step.accept

    def faulty(potential, x, record):
        outcome, owner = accept(potential, x, record), potential.island.owner
        gain = 0.02 * outcome.history.v * (owner == owner[-1])[:, None]
        return outcome._replace(history=outcome.history.kicked(gain))

    monkeypatch.setattr(time_step, "accept", faulty)


def last_speed(source):
    """Of a boulder that flies by, near enough to share their steps."""
    boulder = block("boulder", (2, 2, 2), (0, 1.6, 0), mass=1e3, velocity=(0.5, 0, 0))
    fields = [WIND] * (source == "wind")
    simulation = start("final", *SOURCES[source], boulder, fields=fields, **WEIGHTLESS)
    return follow(simulation, 24, lambda s: s.velocity("boulder").linear[0])[-1]


@pytest.mark.parametrize("source", SOURCES)
def test_a_gain_is_taken_back_beside_a_source(source, monkeypatch):
    true = last_speed(source)
    make_it_gain(monkeypatch)
    assert last_speed(source) == pytest.approx(true, rel=0.1)
    monkeypatch.setattr(time_step, "guarded", lambda _p, outcome, _s: (outcome.history, 0.0))
    assert last_speed(source) > 1.5 * true


@pytest.mark.parametrize("source", SOURCES)
def test_nothing_is_taken_of_what_a_source_supplies(source, monkeypatch):
    def last_pose():
        bodies = [replace(each, velocity=(0, 0.1, 0)) for each in SOURCES[source]]
        simulation = start("final", *bodies, fields=[WIND] * (source == "wind"), **WEIGHTLESS)
        return follow(simulation, 24, lambda s: s.positions(bodies[-1].name))

    guarded = last_pose()
    monkeypatch.setattr(time_step, "guarded", lambda _p, outcome, _s: (outcome.history, 0.0))
    assert guarded == pytest.approx(last_pose(), abs=5e-4)
