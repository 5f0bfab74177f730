"""Pairs of edges are left out only where vertices and faces do their work."""

import numpy as np
import pytest

from pliant import Mesh
from pliant.contact.candidates import EDGE_EDGE, kinds_of
from pliant.geometry import shapes
from tests.final_scenes import body, crosses, live, run
from tests.scenes import WEIGHTLESS


def over_a_roof(slope, **settings):
    """A sheet that is creased along Y, 1.2 mm over a blunt roof whose ridge runs along X."""
    corners, triangles = shapes.box((0.6, 0.4, 0.2), (1, 2, 1))
    corners[:, 2] -= 0.1 + 0.15 * abs(corners[:, 1])
    points, faces = shapes.sheet((0.2, 0.2), (2, 1))
    points[:, 2] = 0.0012 + max(-0.1 * slope, 0) + slope * abs(points[:, 0])
    it = body("cloth", Mesh(points, faces), young=1e9, thickness=4e-4, **settings)
    return live(it, body("collider", Mesh(corners, triangles), "roof"), **WEIGHTLESS)


@pytest.mark.parametrize(("slope", "is_kept"), [(0.15, True), (-0.15, False)])
def test_a_crease_is_tried_as_a_ridge_but_not_as_a_valley(slope, is_kept):
    simulation = over_a_roof(slope)
    simulation.step()
    contacts = simulation.solver._collision.contacts
    pairs = slice(contacts.pairs.counts[0])
    corners = contacts.pairs.corners[pairs][kinds_of(contacts.pairs.keys[pairs]) == EDGE_EDGE]
    assert len(corners)
    assert (contacts.mesh.surface.start[corners[:, :2], 0] == 0).all(axis=1).any() == is_kept


def test_two_blunt_ridges_that_meet_between_their_vertices_do_not_cross():
    simulation = over_a_roof(0.15, velocity=(0, 0, -0.2))
    for _ in range(6):
        points = run(simulation, 1)
        assert not crosses(simulation)
    assert np.median(points[:, 2]) > 0
