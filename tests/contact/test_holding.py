import numpy as np
import pytest

from pliant import Body, Scene
from pliant.contact.adhesion.bonds import AdhesiveBonds, updated
from pliant.geometry.embedding import Embedding
from pliant.geometry.rotations import rotation_matrix
from pliant.model.constraints.table import weighted
from pliant.model.inputs import Inputs
from pliant.model.model import build_model
from tests.final_scenes import body
from tests.scenes import box, joined

GAP, BASE = np.array([(0, 0, 0.001), (0, 0, -0.5)])


class Rig:
    """A block of 1 m with cells of 0.25 m, standing on a collider, posed by hand."""

    def __init__(self, mesh=None, **settings):
        block = body("cage", mesh or box(divisions=(16, 16, 4)), resolution=0.25)
        settings = {"sticky": True, "break_distance": 0.1, **settings}
        floor = Body(
            name="floor", kind="collider", shape="box", location=(0, 0, -1.501), **settings
        )
        scene = Scene(bodies=[floor, block])
        self.model, self.inputs = build_model(scene), Inputs.at(scene, 2)
        self.x, (floor, self.block) = self.model.positions.copy(), self.model.bodies
        vertices = self.block.embedding.apply(self.x[self.block.nodes])
        base = np.flatnonzero(vertices[:, 2] < -0.499)
        own = self.block.embedding[base]
        under = Embedding.in_tets(vertices[base] - GAP, self.x[floor.nodes], floor.discrete.tets)
        blank = np.zeros((len(base), 8), np.int32)
        self.nodes = np.hstack([own.nodes + self.block.nodes.start, under.nodes, blank])
        self.weights = np.hstack([own.weights, -under.weights, blank])

    def update(self, holds=None, sign=1):
        holds = holds or AdhesiveBonds.none()
        pairs = self.nodes, sign * self.weights
        return updated(self.model, holds, *pairs, self.x, self.inputs, weighted(*pairs, self.x))

    def stretch(self, factors):
        """About the middle of its base."""
        start = self.model.positions[self.block.nodes]
        self.x[self.block.nodes] = (start - BASE) * factors + BASE


@pytest.mark.parametrize("sign", [1, -1])
def test_holds_are_a_cell_apart_and_do_not_pile_up(sign):
    rig = Rig()
    holds = rig.update(sign=sign)
    assert len(rig.nodes) == 289 and len(holds.nodes) == 25
    assert set(holds.body) == {1} and set(holds.collider) == {0}
    assert holds.offset == pytest.approx(np.tile(GAP, (25, 1)))
    assert weighted(holds.nodes, holds.weights, rig.x) == pytest.approx(holds.offset)
    assert np.array_equal(rig.update(holds).weights, holds.weights)


def test_only_a_sticky_collider_holds():
    assert not len(Rig(sticky=False).update().nodes)


def test_with_no_pairs_the_holds_last():
    rig = Rig()
    holds = rig.update()
    rig.nodes, rig.weights = rig.nodes[:0], rig.weights[:0]
    assert len(rig.update(holds).nodes) == 25 and not len(rig.update().nodes)


def test_offsets_turn_with_the_collider():
    rig = Rig()
    holds, turn = rig.update(), rotation_matrix((70, 20, 130))
    rig.x = rig.x @ turn.T + (3, 2, 1)
    assert rig.update(holds).offset == pytest.approx(holds.offset @ turn.T)


@pytest.mark.parametrize(("height", "count"), [(1.09, 25), (1.11, 0), (0.3, 25)])
def test_it_lets_go_when_drawn_out_and_does_not_take_hold_again(height, count):
    rig = Rig()
    holds = rig.update()
    rig.stretch((1, 1, height))
    assert len((holds := rig.update(holds)).nodes) == count
    assert len(rig.update(holds).nodes) == count


def test_a_bulge_is_not_drawing_out():
    rig = Rig()
    holds, nodes = rig.update(), rig.block.nodes
    rig.stretch((1, 1, 0.5))
    rig.x[nodes, :2] *= 1 + (rig.x[nodes, 2:] > -0.49) * 0.5
    assert len(rig.update(holds).nodes) == 25


def test_a_loose_part_may_fall_away():
    rig = Rig(joined((box(divisions=(4, 4, 4)), 0), (box(), (0, 0, 2))))
    holds = rig.update()
    rig.x[rig.block.nodes, 2] += 5 * (rig.x[rig.block.nodes, 2] > 1)
    assert len(rig.update(holds).nodes) == 25
