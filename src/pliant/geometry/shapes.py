"""Generated meshes for demos, tests and benchmarks: vertices, then outward triangles."""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array, arange
from pliant.geometry import lattice
from pliant.geometry.topology import uncollapsed


def grid_triangles(index: Array) -> Array:
    """Two triangles for each square of a table of vertex indices."""
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def box(
    size: Sequence[float] = (1, 1, 1), divisions: Sequence[int] = (1, 1, 1)
) -> tuple[Array, Array]:
    """Centred on the origin."""
    counts = np.array(divisions, np.int64)
    index = arange((counts + 1).prod()).reshape(counts + 1)
    faces = []
    for axes in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        layers = index.transpose(axes)
        faces += [grid_triangles(layers[0].T), grid_triangles(layers[-1])]
    used, triangles = np.unique(np.concatenate(faces), return_inverse=True)
    places = np.stack(np.unravel_index(used, index.shape), axis=1)
    return (places / counts - 0.5) * size, triangles.reshape(-1, 3)


def tet_box(
    size: Sequence[float] = (1, 1, 1), divisions: Sequence[int] = (1, 1, 1)
) -> tuple[Array, Array]:
    """Vertices and tets, five for each cell. Centred on the origin."""
    cells, shape = (
        np.indices(tuple(divisions), np.int64).reshape(3, -1).T,
        np.array(divisions, np.int64) + 1,
    )
    corners = (
        cells[:, None] + np.stack([lattice.CORNERS, lattice.TURNED_CORNERS])[cells.sum(axis=1) % 2]
    )
    tets = (corners @ [shape[1] * shape[2], shape[2], 1])[:, lattice.TETS].reshape(-1, 4)
    return (np.indices(tuple(shape), np.int64).reshape(3, -1).T / divisions - 0.5) * size, tets


def ball(radius: float = 1.0, divisions: int = 16) -> tuple[Array, Array]:
    """A cube with `divisions` squares along each edge, blown up into a sphere."""
    vertices, triangles = box((2, 2, 2), (divisions,) * 3)
    vertices = np.tan(np.pi / 4 * vertices)  # Evens out the squares' sizes.
    return radius * vertices / np.linalg.norm(vertices, axis=1, keepdims=True), triangles


def capsule(
    radius: float = 1.0, half_length: float = 1.0, divisions: int = 15
) -> tuple[Array, Array]:
    """Along Z; `half_length` is that of the straight part. `divisions` must be odd."""
    vertices, triangles = ball(radius, divisions)
    vertices[:, 2] += half_length * np.sign(vertices[:, 2])
    return vertices, triangles


def lathe(profile: Array, divisions: int = 24) -> tuple[Array, Array]:
    """Rows of a radius and a Z, turned about the Z axis. The first and last are the poles, with
    the lower one first."""
    turn = np.exp(2j * np.pi * arange(divisions) / divisions)
    rings = (profile[1:-1, :1] * turn).ravel()
    sides = np.column_stack([rings.real, rings.imag, np.repeat(profile[1:-1, 1], divisions)])
    vertices = np.concatenate([[[0, 0, profile[0, 1]]], sides, [[0, 0, profile[-1, 1]]]])
    index = np.clip(arange(len(profile) * divisions) - divisions + 1, 0, len(vertices) - 1)
    around = np.pad(index.reshape(-1, divisions), ((0, 0), (0, 1)), "wrap")
    return vertices, uncollapsed(grid_triangles(around.T))


def sheet(size: Sequence[float] = (1, 1), divisions: Sequence[int] = (1, 1)) -> tuple[Array, Array]:
    """Level, and centred on the origin."""
    shape = np.array(divisions, np.int64) + 1
    flat = (np.indices(tuple(shape), np.int64).reshape(2, -1).T / divisions - 0.5) * size
    return np.column_stack([flat, np.zeros(len(flat))]), grid_triangles(
        arange(len(flat)).reshape(shape)
    )


def chain(count: int) -> Array:
    """The edges that join `count` vertices in order."""
    return np.column_stack([arange(count - 1), arange(1, count)])


def torus(major: float = 1.0, minor: float = 0.4, divisions: int = 24) -> tuple[Array, Array]:
    """Around the Z axis, with `divisions` vertices around the tube."""
    shape = (round(divisions * major / minor), divisions)
    around, tube = (
        2 * np.pi * np.indices(shape, np.float64).reshape(2, -1) / np.array(shape)[:, None]
    )
    reach = major + minor * np.cos(tube)
    vertices = np.stack(
        [reach * np.cos(around), reach * np.sin(around), minor * np.sin(tube)], axis=1
    )
    return vertices, grid_triangles(np.pad(arange(len(vertices)).reshape(shape), (0, 1), "wrap"))


def ponytail(length: float, count: int, points: int = 20) -> Array:
    """Strands that leave the origin along Y, arch over, and fan out as they hang."""
    random = np.random.RandomState(0)
    spread, angles = (
        np.sqrt(random.uniform(size=(count, 1))),
        random.uniform(0, 2 * np.pi, (count, 1)),
    )
    along = np.linspace(0, 1, points) * (1 - 0.3 * spread * random.uniform(size=(count, 1)))
    arcs, arch = length * along, 0.055
    bends = np.minimum(arcs / arch, np.pi / 2)
    radii = spread * np.interp(along, (0, 0.25, 0.6, 1), (0.016, 0.034, 0.038, 0.02))
    waves = 0.003 * along * np.sin(40 * arcs + random.uniform(0, 1.5, (count, 1)) + 2 * angles)
    out = arch + radii * np.sin(angles)
    drops = arcs - arch * bends
    places = radii * np.cos(angles) + waves, out * np.sin(bends), out * np.cos(bends) - arch - drops
    return np.stack(places, axis=-1)
