"""Skin that is glued to what lies under it, and slides there."""

import numpy as np
import pytest

from pliant import Keys, Mesh
from pliant.geometry import shapes
from tests.final_scenes import body, run, sheet, start
from tests.scenes import G, ball, box
from tests.solvers.live.gpu.scenes import gpu_or_skip

SOLVERS = pytest.mark.parametrize("solver", ["live", "final"])
GLUED = {"glue_to": "under", "young": 1e6, "attach_damping": 0}


def on_a_slab(kind, reach, damping=0, **world):
    """Gravity pulls the patch along the slab, and off it."""
    slab = body(kind, box((1, 1, 0.2), (2, 2, 1)), "under", fixed=kind != "collider")
    damped = {"attach_damping": damping}
    patch = body("cloth", location=(0, 0, 0.11), glue_slide=reach, **GLUED | damped)
    return start(slab, patch, gravity=(G / 2, 0, G), air_density=0, **world)


def check_slide(simulation):
    first = simulation.positions("it")
    moves = np.array([(run(simulation, 1) - first).mean(axis=0) for _ in range(14)])
    assert moves[2, 0] == pytest.approx(G / 4 * (3 / 24) ** 2, rel=0.05)
    assert moves[-1, 0] == pytest.approx(0.08, abs=0.002) and abs(moves[:, 2]).max() < 2e-4


@SOLVERS
@pytest.mark.parametrize("kind", ["collider", "cage"])
def test_it_slides_freely_as_far_as_it_may_and_never_lifts(solver, kind):
    check_slide(on_a_slab(kind, 0.08, solver=solver))
    fast = on_a_slab(kind, 0, solver=solver)
    assert abs(fast.positions("it") - run(fast, 6)).max() < 2e-4


@pytest.mark.filterwarnings("ignore:.*which is software")
def test_it_slides_on_a_gpu():
    gpu_or_skip()
    check_slide(on_a_slab("collider", 0.08, solver="live", device="gpu"))


@SOLVERS
def test_it_follows_a_curved_surface(solver):
    flat = sheet((0.1, 0.1), (6, 6))
    points, triangles = np.add(flat.vertices, (0, 0, 0.2)), flat.triangles
    cap = Mesh(0.202 * points / np.linalg.norm(points, axis=1, keepdims=True), triangles)
    bodies = body("collider", ball(0.2, 16), "under"), body("cloth", cap, glue_slide=0.1, **GLUED)
    simulation = start(*bodies, solver=solver, gravity=(1, 0, 0))
    radii = [np.linalg.norm(run(simulation, 1), axis=1) for _ in range(24)]
    assert simulation.positions("it")[:, 0].mean() > 0.07  # A plane would leave it 12 mm higher.
    assert abs(np.array(radii) - 0.202).max() < 0.0015


@SOLVERS
def test_it_stays_behind_while_a_limb_turns_under_it_but_is_carried_along(solver):
    turn, rise = (Keys([(1, (0, 0, 0)), (13, (0, 0, end))]) for end in (15, 0.3))
    limb = body("collider", ball(0.2, 12), "under", rotation=turn, location=rise)

    def turned(reach):
        skin = body("cloth", ball(0.203, 8), glue_slide=reach, **GLUED)
        simulation = start(limb, skin, solver=solver, air_density=0)
        first, last = simulation.positions("it"), run(simulation, 12)
        assert last[:, 2].mean() == pytest.approx(0.3, abs=0.002)
        return np.degrees(np.angle(((last @ (1, 1j, 0)) * (first @ (1, -1j, 0))).sum()))

    assert turned(0) == pytest.approx(15, abs=0.5) and abs(turned(0.1)) < 3


@SOLVERS
def test_a_slide_repeats_from_a_state(solver):
    first, second = (on_a_slab("collider", 0.08, solver=solver) for _ in range(2))
    run(first, 2)
    second.restore(first.state())
    assert np.array_equal(run(first, 4), run(second, 4))


@SOLVERS
def test_damping_holds_a_slide_to_its_terminal_speed(solver):
    simulation = on_a_slab("collider", 0.4, damping=1, solver=solver)
    before, after = (run(simulation, frames)[:, 0].mean() for frames in (8, 6))
    assert 4 * (after - before) == pytest.approx(G / 2 / 30, rel=0.03)


@SOLVERS
def test_a_sleeve_settles_in_the_crease_of_an_elbow(solver):
    def tube(radius, half, rings):
        profile = [(radius, z) for z in np.linspace(-half, half, rings)]
        return shapes.lathe(np.array([(0, -half), *profile, (0, half)]), 12)

    (arm, faces), (points, walls) = tube(0.22, 1, 21), tube(0.235, 0.6, 13)
    turns = np.exp(1.3j * np.clip(0.5 + arm[:, 2] / 0.4, 0, 1)) * (arm[:, 0] + 1j * arm[:, 2])
    bend = Keys([(1, arm), (10, np.column_stack([turns.real, arm[:, 1], turns.imag]))])
    sleeve = Mesh(points[1:-1], walls[((walls > 0) & (walls < len(points) - 1)).all(axis=1)] - 1)
    skin = body("cloth", sleeve, glue_to="under", glue_slide=0.1)
    simulation = start(
        body("collider", Mesh(arm, faces), "under", deform=bend), skin, solver=solver
    )
    before, after = (run(simulation, frames) for frames in (40, 1))
    assert abs(after - before).max() < 0.001
