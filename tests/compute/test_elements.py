import numba
import numpy as np
import pytest

from pliant.compute.algebra import Mat3, Vec3, select
from pliant.compute.cores import thread_count
from pliant.compute.elements import element
from pliant.compute.ports import Columns, Rows, Sums, Uniforms, pack, unpack
from pliant.errors import InputError


@pytest.mark.parametrize(
    ("width", "real"), [(1, np.float32), (4, np.float64), (8, np.float32), (16, np.float32)]
)
def test_every_port_gives_what_plain_numpy_does(width, real):
    @element(width)
    def sweep(rows: Rows, index: Columns, own: Columns, shared: Uniforms, sums: Sums) -> None:
        *point, spare = rows.get(index[0])
        moved = Mat3.of(own[:9]).apply(Vec3(*point))
        rows.set([*select(spare > 0, shared[1] * moved, -moved), np.sqrt(abs(spare))], index[0])
        own[9] = np.maximum(Mat3.of(own[:9]).det(), 0.0)
        sums.add([moved.norm()])

    random = np.random.default_rng(0)
    rows, own = random.normal(size=(64, 4)), random.normal(size=(32, 10))
    index, matrices = random.permutation(64)[:32], own[:, :9].reshape(-1, 3, 3)
    moved = np.einsum("nji,nj->ni", matrices, rows[index, :3])
    expected = rows.copy()
    expected[index] = np.c_[
        np.where(rows[index, 3:] > 0, 2, -1) * moved, abs(rows[index, 3]) ** 0.5
    ]

    for call in (sweep, numba.njit(lambda start, stop, arrays: sweep(start, stop, arrays))):
        columns = pack(index[:, None], width, np.int32), pack(own, width, real)
        arrays = rows.astype(real), *columns, np.array([0, 2], real), np.zeros((1, width), real)
        call(0, 32 // width, arrays)
        assert arrays[0] == pytest.approx(expected, abs=1e-5)
        assert unpack(arrays[2])[:, 9] == pytest.approx(np.linalg.det(matrices).clip(0), abs=1e-5)
        assert arrays[4].sum() == pytest.approx(np.linalg.norm(moved, axis=1).sum(), rel=1e-5)


def test_matrix_algebra_matches_numpy():
    A, B = np.random.default_rng(0).normal(size=(2, 3, 3))
    a, b = Mat3.of(A.T.ravel()), Mat3.of(B.T.ravel())
    for result, expected in (
        (a @ b.T, A @ B.T),
        (a.cofactor(), np.linalg.det(A) * np.linalg.inv(A).T),
        ((a @ a.T).symmetric_inverse(), np.linalg.inv(A @ A.T)),
        (a.a.outer(b.c), np.outer(A[:, 0], B[:, 2])),
    ):
        assert pytest.approx(expected) == np.reshape(result.entries(), (3, 3)).T


def test_the_thread_count_can_be_set(monkeypatch):
    monkeypatch.setenv("PLIANT_THREADS", " 3 ")
    assert thread_count() == 3
    for text in ("0", "-1", "many", "1.5"):
        monkeypatch.setenv("PLIANT_THREADS", text)
        with pytest.raises(InputError, match="PLIANT_THREADS"):
            thread_count()
