import numpy as np
from numpy.testing import assert_array_equal

from pliant.compute.ports import pack, unpack
from pliant.solvers.live.plastic_state import PlasticColumns, PlasticState


def test_creases_reach_a_layout_of_another_width_and_order():
    random = np.random.default_rng(0)
    table = random.random((20, 3), np.float32)
    narrow = np.concatenate([np.arange(20), [19] * 4])
    wide = np.concatenate([random.permutation(20), [3] * 12])
    given, taking = pack(table[narrow], 8, np.float32), pack(np.ones((32, 3)), 16, np.float32)
    state = PlasticState({"cloth": PlasticColumns(taking, [0, 2], wide)})
    state.recall(PlasticState({"cloth": PlasticColumns(given, [0, 2], narrow)}).memory())
    assert_array_equal(unpack(taking)[:, [0, 2]], table[wide][:, [0, 2]])
    assert (unpack(taking)[:, 1] == 1).all()
    state.recall({"cloth": table[:19, :2]})
    assert (taking == 1).all()
