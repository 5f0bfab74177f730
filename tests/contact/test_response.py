import numpy as np
import pytest

from pliant.solvers.final.contact.augmented_lagrangian import (
    Penalties,
    Response,
    respond,
    trace_lines,
    work_along,
)
from pliant.solvers.final.contact.linearisation import Planes
from tests.crews import crew_of


def test_the_force_is_the_slope_of_the_energy_apart_sticking_and_sliding():
    random, count = np.random.default_rng(0), 40
    normal = random.normal(size=(count, 3))
    normal /= np.linalg.norm(normal, axis=1, keepdims=True)
    weights = np.column_stack([np.ones(count), -random.dirichlet((1, 1, 1), count)])
    corners = np.arange(4 * count, dtype=np.int64).reshape(-1, 4)
    planes = Planes(corners, weights, normal, *random.random((2, count)))
    springs = Penalties(*random.uniform(0.5, 3, (5, count)), random.normal(size=(count, 3)))
    start, x = 0.5 * random.normal(size=(2, 4 * count, 3))
    x, out = (
        3 * normal.repeat(4, axis=0) * (corners.ravel() % 8 == 0)[:, None] + x,
        Response.empty(count),
    )

    loop, nudges = (crew_of().ready, count), 1e-6 * np.eye(x.size).reshape(-1, *x.shape)
    ahead, behind = (
        np.array([respond(*loop, planes, springs, start, x + sign * d, out) for d in nudges])
        for sign in (1, -1)
    )
    respond(*loop, planes, springs, start, x, out)
    forces = weights[:, :, None] * (out.push[:, None] * normal + out.grip)[:, None]
    assert forces.ravel() == pytest.approx((behind - ahead) / 2e-6, abs=1e-6)
    sticking = np.linalg.norm(out.grip, axis=1) < 0.999 * springs.limit
    assert 0 < sticking.sum() < count and 0 < np.count_nonzero(out.push) < count
    assert np.linalg.eigvalsh(out.hessian).min() > -1e-12

    moves, lines, held = random.normal(size=x.shape), np.empty((count, 3, 3)), out.hessian.copy()
    relative = np.einsum("pc,pcx->px", weights, moves[corners])
    curvature = trace_lines(*loop, planes, springs, out, start, x, moves, lines)
    assert curvature == pytest.approx(np.einsum("pi,pij,pj", relative, held, relative))
    for share in (0.0, 0.3, 1.0):
        respond(*loop, planes, springs, start, x + share * moves, out)
        work = np.vdot(out.push[:, None] * normal + out.grip, relative)
        assert work_along(*loop, springs, lines, share) == pytest.approx(work)
