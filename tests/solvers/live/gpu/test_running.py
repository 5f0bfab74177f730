"""What a run on a GPU promises, beyond agreeing with the CPU."""

import dataclasses

import numpy as np
import pytest

import pliant
from pliant.solvers.live.collision import pair_cache
from tests.final_scenes import body
from tests.scenes import G, box, run
from tests.solvers.live.gpu.scenes import (
    CASES,
    Case,
    cage,
    cloth,
    gpu_or_skip,
    overheard,
    rod,
    scene,
)

gpu = pytest.fixture(autouse=True)(gpu_or_skip)


@pytest.mark.parametrize("make", [cage, cloth, rod])
def test_free_fall_is_exact_far_from_the_origin(make):
    case = Case(scene(make(location=(1000, -1000, 500), damping=0, air_drag=0), air_density=0), {})
    simulation, steps = case.start("gpu"), 12 * 24
    drop = simulation.positions("it") - case.step(simulation, 24)
    exact = G * steps * (steps + 1) / 2 / steps**2
    assert drop == pytest.approx(np.tile([0, 0, exact], (len(drop), 1)), abs=2e-5 * exact)


def test_the_compensated_sum_survives_the_shader_compiler():
    """Each substep moves a node by less than half a float32 step of its place."""
    speed, h = 1e-6, 1 / (24 * 12)
    big = cage(box((2, 2, 2)), resolution=1, velocity=(speed, 0, 0), damping=0, air_drag=0)
    case = Case(scene(big, gravity=(0, 0, 0)), {})
    assert np.float32(1) + np.float32(speed * h) == 1
    simulation = case.start("gpu")
    before = simulation.positions("it")
    moved = case.step(simulation, 48) - before
    assert moved[:, 0].mean() == pytest.approx(2 * speed, rel=0.05)


def test_a_column_shortens_by_its_weight():
    young, height = 1e5, 1.0
    column = body(
        "cage", box((0.2, 0.2, height)), location=(0, 0, height / 2), resolution=0.1, young=young,
        poisson=0, density=1000, air_drag=20,
    )  # fmt: skip
    simulation = Case(scene(column, ground=True, substeps=0), {}).start("gpu")
    shortening = height - run(simulation, 36, "it")[:, 2].max()
    assert shortening == pytest.approx(1000 * G * height**2 / (2 * young), rel=0.05)


@pytest.mark.parametrize("name", ["ground", "failing fibres", "rigid in a hammock", "sticky"])
def test_a_restored_state_repeats_the_motion_bit_for_bit(name):
    case = CASES[name]
    first, second = case.start("gpu"), case.start("gpu")
    case.step(first, 3)
    second.restore(first.state())
    assert np.array_equal(case.step(first, 3), end := case.step(second, 3))
    assert np.array_equal(end, case.end("gpu"))


@pytest.mark.parametrize(("first", "then"), [("cpu", "gpu"), ("gpu", "cpu")])
def test_a_state_moves_between_devices(first, then):
    case = CASES["two solids"]
    one, other = case.start(first), case.start(then)
    case.step(one, 3)
    other.restore(one.state())
    assert case.step(other, 3) == pytest.approx(case.step(one, 3), abs=3e-3)


@pytest.mark.parametrize("name", ["solid", "attachment", "deforming collider", "sticky"])
def test_a_frame_is_one_exchange_with_one_readback(name, gpu, monkeypatch):
    case = CASES[name]
    simulation = case.start("gpu")
    case.step(simulation)
    exchanges = overheard(gpu, monkeypatch)
    case.step(simulation, 4)
    reads = [[each[0] for each in commands].count("read") for commands in exchanges if commands]
    assert reads == [1] * 4


@pytest.mark.parametrize("name", ["cloth on a ball", "sticky"])
def test_a_list_of_pairs_that_overflows_grows_and_changes_nothing(name, monkeypatch):
    case = CASES[name]
    roomy = case.end("gpu")
    monkeypatch.setattr(pair_cache, "FIRST_ROOM", 4)
    simulation = case.start("gpu")
    assert np.array_equal(case.step(simulation, case.frames), roomy)
    assert len(simulation.solver._collision.contacts.pairs.keys) > 4


def test_more_pairs_than_a_gpu_holds_hand_over_to_the_cpu(monkeypatch):
    case = CASES["cloth on a ball"]
    monkeypatch.setattr(pair_cache, "FIRST_ROOM", 4)
    monkeypatch.setattr(pair_cache, "AMPLE_ROOM", 16)
    simulation = case.start("gpu")
    assert case.step(simulation, case.frames) == pytest.approx(case.end("cpu"), abs=0.01)
    assert simulation.device == "cpu"
    assert any("too many contacts" in message for message in simulation.messages)


def test_a_scene_too_large_for_the_card_runs_on_the_cpu(gpu, monkeypatch):
    monkeypatch.setattr(gpu, "most_bytes", 1000)
    simulation = (case := CASES["solid"]).start("gpu")
    assert case.step(simulation, case.frames) == pytest.approx(case.end("cpu"), abs=1e-6)
    assert simulation.device == "cpu" and "in one buffer" in simulation.messages[-1]


@pytest.mark.filterwarnings("ignore:Live runs on .* software")
def test_a_bake_on_a_gpu_plays_back(tmp_path):
    case = CASES["ground"]
    world = dataclasses.replace(case.scene, device="gpu", frame_end=1 + case.frames)
    baked = pliant.bake(world, tmp_path / "bake")
    assert baked.positions("it", 1 + case.frames) == pytest.approx(case.end("gpu"), abs=1e-6)
