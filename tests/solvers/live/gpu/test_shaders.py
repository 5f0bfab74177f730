"""The text of Live's shaders, as a card would get it. No GPU is needed."""

from types import SimpleNamespace

import pytest

from pliant.solvers.live import solver
from tests.compute.gpu.uniformity import faults_of
from tests.solvers.live.gpu.scenes import CASES, HEAVY

# Between them they have every kind of stage.
SCENES = ["crate on a tablecloth", "sticky", "self-contact", "ground", "attachment", "thrust"]
SCENES += ["sealed", "driven", "wind on a rigid body", "wind", "air", "rod", "grabbed solid"]


class RanError(Exception):
    pass


def sources(case, monkeypatch, pipelines, rows=0):
    codes = []

    def ask(commands):
        if commands[0][0] != "compile":
            raise RanError
        codes.append(commands[0][1])
        return len(codes), 0.0

    card = SimpleNamespace(is_software=False, most_threads=256, most_bytes=2**32, ask=ask)
    card.pipelines, card.free = pipelines, lambda _: None
    monkeypatch.setattr(solver, "gpu_for", lambda *_: card)
    simulation = case.start("gpu")
    simulation.solver.backend._rows = rows
    with pytest.raises(RanError):
        case.step(simulation)
    return codes


def test_every_barrier_is_in_uniform_control_flow(monkeypatch):
    pipelines = {}
    codes = sources(HEAVY["cloth on a crate"], monkeypatch, pipelines, rows=100_000)
    codes += [code for name in SCENES for code in sources(CASES[name], monkeypatch, pipelines)]
    assert sum("storageBarrier" in code for code in codes) >= 15
    assert [fault for code in codes for fault in faults_of(code)] == []
