"""Garments that start through their wearer, or through each other."""

import numpy as np
import pytest

import pliant
from tests.garments import BOTH, COTTON, cloth, crosses, panel, run, start, strains
from tests.scenes import WEIGHTLESS, ball, data_file

BODY = pliant.Body(name="body", kind="collider", mesh=ball(1, 10), scale=(0.15, 0.15, 0.6))


def tube(radius, wobble=0.0, heights=(-0.12, 0.12), around=36, lobes=3, inward=False):
    """Its radius wavers from side to side and from top to bottom."""
    turn, z = np.meshgrid(np.arange(around) * 2 * np.pi / around, np.linspace(*heights, 9))
    radii = radius + wobble * np.sin(lobes * turn + 20 * z)
    x = np.stack([radii * np.cos(turn), radii * np.sin(turn), z], axis=2).reshape(-1, 3)
    grid = np.arange(len(x)).reshape(9, around)
    a, b, c, d = grid[:-1], np.roll(grid, -1, 1)[:-1], np.roll(grid, -1, 1)[1:], grid[1:]
    triangles = np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3)
    return pliant.Mesh(x, triangles[:, ::-1] if inward else triangles)


def radius(simulation, name):
    return np.linalg.norm(simulation.positions(name)[:, :2], axis=1).mean()


@BOTH
@pytest.mark.parametrize("around", [14, 36])
def test_a_garment_that_starts_through_its_wearer_is_put_outside_and_stays_so(solver, around):
    mesh = tube(0.15, 0.015, around=around)
    simulation = start(solver, cloth(mesh, **COTTON), BODY, **WEIGHTLESS)
    assert not crosses(simulation) and not simulation.overlaps
    assert any("to start outside body" in text for text in simulation.messages)
    assert np.linalg.norm(simulation.positions("cloth") - mesh.vertices, axis=1).max() < 0.03
    x = run(simulation, 12)
    assert not crosses(simulation) and strains(mesh, x).max() < 0.1


@BOTH
@pytest.mark.parametrize("outer", ["shirt", "skirt"])
@pytest.mark.parametrize("worn", [True, False])
def test_garments_come_untangled_in_the_order_of_their_layers(solver, outer, worn):
    shirt = cloth(tube(0.17, 0.012, inward=True), "shirt", layer=int(outer == "shirt"), **COTTON)
    skirt = cloth(tube(0.17, 0.012, lobes=2), "skirt", layer=int(outer == "skirt"), **COTTON)
    simulation = start(solver, shirt, skirt, *[BODY] * worn, **WEIGHTLESS)
    inner = "skirt" if outer == "shirt" else "shirt"
    assert not crosses(simulation) and radius(simulation, outer) > radius(simulation, inner)
    run(simulation, 8, outer)
    assert radius(simulation, outer) > radius(simulation, inner)
    assert solver == "live" or not crosses(simulation)


def test_with_no_order_set_the_one_that_is_mostly_outside_stays_there():
    wide, slim = cloth(tube(0.18, 0.012), "wide"), cloth(tube(0.17, 0.012, lobes=2), "slim")
    for bodies in ((wide, slim), (slim, wide)):
        simulation = start("final", *bodies, BODY)
        assert not crosses(simulation)
        assert np.array_equal(simulation.positions("slim"), slim.mesh.vertices)


def test_a_higher_layer_that_lies_wholly_under_a_lower_one_is_brought_out():
    simulation = start(
        "final", cloth(tube(0.17), "vest", layer=1), cloth(tube(0.175), "shirt"), BODY
    )
    assert radius(simulation, "vest") > radius(simulation, "shirt") and not crosses(simulation)


def test_only_the_part_that_overlaps_is_moved_and_pins_never_are():
    mesh = tube(0.17, 0.012, (0.05, 0.45))
    shirt = cloth(mesh, "shirt", layer=1, pins=range(len(mesh.vertices) - 36, len(mesh.vertices)))
    simulation = start("final", shirt, cloth(tube(0.17, 0.012, lobes=2), "skirt"))
    moves = np.linalg.norm(simulation.positions("shirt") - mesh.vertices, axis=1)
    assert not crosses(simulation) and moves[mesh.vertices[:, 2] > 0.3].max() < 2e-3
    assert moves[-36:].max() == 0


def test_a_sheet_that_cuts_a_body_in_half_is_left_tangled():
    mesh = panel((0.6, 0.6))[0]
    simulation = start("final", cloth(mesh), BODY)
    assert np.array_equal(simulation.positions("cloth"), mesh.vertices) and simulation.overlaps


def test_a_skirt_that_is_too_small_is_put_outside_a_real_body():
    dancer, skirt = (pliant.load_mesh(data_file(f"dancer/{n}.obj")) for n in ("body", "skirt"))
    middle = skirt.vertices.mean(axis=0)
    small = pliant.Mesh(middle + (skirt.vertices - middle) * (0.85, 0.85, 1), skirt.triangles)
    wearer = pliant.Body(name="body", kind="collider", mesh=dancer)
    assert start("final", cloth(small), wearer, strict_start=False).overlaps == []
    with pytest.raises(pliant.InputError, match="cross"):
        start("final", cloth(small), wearer, strict_start=True)
