from fractions import Fraction

import numba
import numpy as np
import pytest

from pliant.contact.broad_phase.bvh import build_tree, facet_pairs, refit
from pliant.contact.broad_phase.simd_bvh import build_bundles
from pliant.contact.candidates import (
    EDGE_EDGE,
    VERTEX_FACET,
    Rules,
    corners_of,
    first_key,
    joined_keys,
)
from pliant.contact.collision_mesh_setup import build_surface
from pliant.contact.narrow_phase.ccd import NEVER, separation, time_of_impact
from pliant.contact.narrow_phase.ccd_pairs import CLEAR, trace_pairs
from pliant.contact.narrow_phase.detector import Detector
from pliant.geometry.vectors import row
from pliant.model.model import build_model
from tests.crews import crew_of
from tests.final_scenes import KINDS, body, final
from tests.scenes import data_file

QUERY_SETS = [
    "unit-tests",
    "erleben-cube-cliff-edges",
    "erleben-sliding-spike",
    "erleben-spike-crack",
    "erleben-spike-wedge",
    "erleben-wedges",
]


@numba.njit(error_model="numpy")
def measure(edges, p, offset):
    """From four points at the start and four at the end: the first distance and the impact."""
    start = row(p, 0), row(p, 1), row(p, 2), row(p, 3)
    end = row(p, 4), row(p, 5), row(p, 6), row(p, 7)
    return separation(edges, start)[0], time_of_impact(edges, start, end, offset, 1e-6)


@pytest.mark.parametrize("pair", ["vertex-face", "edge-edge"])
@pytest.mark.parametrize("name", QUERY_SETS)
def test_no_collision_of_the_benchmark_is_missed(name, pair):
    files = sorted(data_file(f"ccd/{name}/{pair}/data_0_0.csv").parent.glob("*.csv"))
    rows = [[*map(int, line.split(","))] for file in files for line in file.read_text().split()]
    points = np.array([[float(Fraction(*r[k : k + 2])) for k in (0, 2, 4)] for r in rows])
    truth = np.array([r[6] for r in rows[::8]], bool)
    found = np.array(
        [measure(pair == "edge-edge", p, 0.0)[1] < 1 for p in points.reshape(-1, 8, 3)]
    )
    assert found[truth].all() and not found.all()


@pytest.mark.parametrize("edges", [False, True])
def test_distances_match_the_ipc_toolkit(edges):
    ipctk = pytest.importorskip("ipctk")
    squared = ipctk.edge_edge_distance if edges else ipctk.point_triangle_distance
    samples = np.random.default_rng(0).normal(size=(600, 8, 3))
    if edges:  # Some are parallel.
        samples[::3, 3] = samples[::3, 2] + 0.7 * (samples[::3, 1] - samples[::3, 0])
    for p in samples:
        assert measure(edges, p, 0.0)[0] == pytest.approx(np.sqrt(squared(*p[:4])), rel=1e-7)


@pytest.mark.parametrize("edges", [False, True])
def test_the_time_of_impact_is_just_before_the_first_touch(edges):
    offset, hits = 0.1, 0
    for p in np.random.default_rng(1).normal(size=(200, 8, 3)):
        distance, time = measure(edges, p, offset)
        if distance > 2 * offset:
            shares = np.linspace(0, min(time, 1), 100)[:, None, None]
            gaps = [measure(edges, q, offset)[0] for q in p + shares * (p[[4, 5, 6, 7] * 2] - p)]
            assert min(gaps) > offset and (time == NEVER or gaps[-1] < offset + 2e-6)
            hits += time < 1
    assert hits > 10


def test_the_broad_phase_finds_exactly_what_brute_force_does():
    model = build_model(final(*(body(kind, name=kind) for kind in KINDS)))
    surface, random = build_surface(model, model.bodies)[0], np.random.default_rng(0)
    start, end = surface.start + 0.02 * random.normal(size=(2, *surface.start.shape))
    enabled = ~np.diag([False, True, False, False, True, False])
    tree, found = build_tree(surface, start), np.zeros((len(surface.facets) ** 2, 2), np.int64)
    refit(tree, surface, start, end, 0.01)
    count = facet_pairs(tree, surface, enabled, 0, len(tree.body), found)

    corners = np.stack([start, end])[:, surface.facets]
    reach = surface.radius[surface.facets][..., None] + 0.005
    low, high = (corners - reach).min(axis=2), (corners + reach).max(axis=2)
    parted = (low[:, :, None] > high[:, None]).all(axis=0).any(axis=2)
    owner = surface.body[surface.facets[:, 0]]
    expected = np.argwhere(np.triu(~parted & ~parted.T & enabled[np.ix_(owner, owner)], 1))
    assert sorted(np.sort(tree.hierarchy.order[found[:count]]).tolist()) == expected.tolist()
    assert 100 < count < parted.sum()


def every_pair(surface, enabled):
    """The keys of all pairs of features that share no vertex and may touch."""
    vertex, facet = np.indices((len(surface.start), len(surface.facets)), np.int64).reshape(2, -1)
    first, second = np.int64(np.triu_indices(len(surface.edges), 1))
    keys = np.append(
        joined_keys(VERTEX_FACET, vertex, facet), joined_keys(EDGE_EDGE, first, second)
    )
    a, b, c, d = corners_of(surface, keys).T
    one_body, edges = surface.body[a] == surface.body[d], keys >= first_key(EDGE_EDGE)
    apart = np.where(edges, (b != c) & (b != d), (a != b) & ~(one_body & surface.probe[a]))
    return keys[apart & (a != c) & (a != d) & (c != d) & enabled[surface.body[a], surface.body[d]]]


@pytest.mark.parametrize(("distance", "is_cramped"), [(0, False), (1e5, False), (0, True)])
def test_the_detector_finds_exactly_what_tracing_every_pair_does(monkeypatch, distance, is_cramped):
    """The first body stays behind, so that float32 cannot tell the others' features apart."""
    if is_cramped:
        monkeypatch.setattr("pliant.contact.narrow_phase.detector._ROOM", 0)
        monkeypatch.setattr("pliant.contact.narrow_phase.detector._PAIRS_AT_ONCE", 10)
    bodies = [
        body(kind, name=kind, location=(distance * bool(n), 0, 0)) for n, kind in enumerate(KINDS)
    ]
    model = build_model(final(*bodies))
    surface, random = build_surface(model, model.bodies)[0], np.random.default_rng(0)
    enabled = ~np.diag([False, True, False, False, True, False])
    enabled[-1] = enabled[:, -1] = False
    rules, keys = Rules(enabled, np.full((6, 6), 1e-3), np.zeros(5)), every_pair(surface, enabled)
    before, after = surface.start + 0.004 * random.normal(size=(2, *surface.start.shape))
    bulges = np.zeros(len(rules.ground))
    detector, counts = Detector(build_bundles(surface, before), surface, rules, crew_of(2)), set()
    for share in (1, 0.3, 0.02, 0.02, 0, 0.1):  # Of the vertices, that leave their margin.
        sizes = np.where(random.random((len(after), 1)) < share, 0.02, 1e-3)
        before, after = 0.8 * before + 0.2 * after, after + sizes * random.normal(size=after.shape)
        given, times = (
            (surface, rules, bulges, keys, np.zeros(0), before, after),
            np.empty(len(keys)),
        )
        trace_pairs(crew_of().ready, len(keys), *given, times)
        hits = detector.detect(before, after, 1e-3)
        assert np.array_equal(hits.keys, keys[times < CLEAR])
        assert np.array_equal(hits.times, times[times < CLEAR])
        counts.add(len(hits.keys))
    assert len(counts) > 3 and 0 < min(counts) < 100 < max(counts)
