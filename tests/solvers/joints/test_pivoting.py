"""Final settles which of many joints stick, without taking steps again."""

import numpy as np
import pytest

from pliant import Constraint, Keys
from tests.mechanisms import block, follow, start


@pytest.mark.parametrize(("count", "friction"), [(8, 0.3), (16, 1.0), (24, 0.1)])
def test_a_chain_of_stiff_joints_falls_in_a_heap_with_few_iterations_in_final(count, friction):
    """Dozens of rows stick and slip at once. Newton's method alone never settles which."""
    places = np.cumsum(np.random.default_rng(0).normal([0.15, 0, 0], 0.04, (count, 3)), axis=0)
    places[:, 2] += 0.3 - places[:, 2].min()
    links = [block(f"{k}", (0.1, 0.05, 0.05), place, mass=1) for k, place in enumerate(places)]
    joints = [
        Constraint(kind="ball", bodies=[f"{k}", f"{k + 1}"], location=place, friction=friction)
        for k, place in enumerate((places[1:] + places[:-1]) / 2)
    ]
    simulation, records = start("final", links, *joints, ground=True), []
    for _ in range(30):
        simulation.step()
        records += simulation.solver.records
        assert all(record.solved for record in records)
    assert np.mean([record.newton_iterations for record in records]) < 12
    assert simulation.energy().kinetic < 1e-6


def test_a_snake_of_weak_motors_needs_no_step_again_in_final():
    """On a long chain, pivoting every row at once goes round in a cycle."""
    links = [
        block(f"{k}", (0.045, 0.02, 0.02), (0.025 + 0.05 * k, 0, 0.0105), mass=0.1)
        for k in range(30)
    ]
    motor = {"axis": (0, 0, 1), "friction": 0.005, "motor": "position", "max_effort": 0.05}
    joints = [
        Constraint(
            bodies=[f"{k}", f"{k - 1}"],
            location=(0.05 * k, 0, 0.0105),
            target=Keys([(1, 0), *((f, 20 * np.sin(0.6 * k - 0.2 * f)) for f in range(8, 20, 2))]),
            **motor,
        )
        for k in range(1, 30)
    ]
    simulation = start("final", links, *joints, ground=True)
    assert follow(simulation, 16, lambda s: all(r.solved for r in s.solver.records)).all()
