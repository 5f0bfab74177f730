"""Scenes that start touching or crossing, and a judge of which faces cross."""

from fractions import Fraction

import numpy as np
from scipy.spatial import cKDTree

import pliant
from pliant import Mesh
from pliant.geometry.components import components
from tests.final_scenes import block, body, line, sheet
from tests.scenes import WEIGHTLESS, ball, box, data_file, joined

ROUNDING = 1e-12  # Metres. A vertex that was modelled on a face is that near to it, on either side.
TABLE = body("collider", box((1, 1, 0.5)), "table", location=(0, 0, -0.25))


def upright(mesh):
    """For a file whose Y is up."""
    return Mesh(mesh.vertices[:, [2, 0, 1]], mesh.triangles)


def part(mesh, kept):
    used, triangles = np.unique(mesh.triangles[kept], return_inverse=True)
    return Mesh(mesh.vertices[used], triangles.reshape(-1, 3))


def suzanne():
    mesh = upright(pliant.load_mesh(data_file("meshes/suzanne.obj")))
    mesh = Mesh(0.2 * (mesh.vertices - mesh.vertices.mean(axis=0)), mesh.triangles)
    return [body("solid", mesh, resolution=0.06, self_contact=True)], WEIGHTLESS


def dress():
    mesh = upright(pliant.load_mesh(data_file("meshes/garment_dress_knife_drape.obj")))
    shell = components(mesh.triangles, len(mesh.vertices))[mesh.triangles[:, 0]]
    worn = shell < 14  # The panels come first.
    return [body("cloth", part(mesh, worn)), body("collider", part(mesh, ~worn), "wearer")], {}


def balls(kind="solid", overlap=0.03):
    mesh, settings = ball(0.25, 6), {"resolution": 0.125} if kind == "solid" else {}
    other = body(kind, mesh, "other", location=(0.5 * (1 - overlap), 0, 0), **settings)
    return [body(kind, mesh, **settings), other], WEIGHTLESS


def sheet_on_box(**settings):
    return [body("cloth", sheet((0.8, 0.8), (8, 8)), **settings), TABLE], {}


def sheet_between_colliders():
    jaws = [
        body("collider", ball(0.2, 6), name, location=(0.01, 0.02, z))
        for name, z in (("upper", 0.15), ("lower", -0.15))
    ]
    return [body("cloth", sheet((0.6, 0.6), (12, 12))), *jaws], {}


def quads(divisions=1, one_body=False):
    flat = sheet((0.5, 0.5), (divisions, divisions))
    steep = Mesh(0.8 * flat.vertices[:, ::-1] + (0.013, 0.021, 0.034), flat.triangles)
    if one_body:
        return [body("cloth", joined((flat, 0), (steep, 0)))], WEIGHTLESS
    return [body("cloth", flat), body("cloth", steep, "other")], WEIGHTLESS


def standing(kind, on="collider"):
    lower = TABLE if on == "collider" else body(on, None, "lower", location=(0, 0, -0.1), young=1e6)
    upper = body(kind, location=(0, 0, 0.1), young=1e6)
    return [upper, lower], {"ground": on != "collider", "ground_height": -0.2}


def cubes(across=1, high=4):
    places = 0.2 * np.argwhere(np.ones((across, across, high))) + (0, 0, 0.1)
    cube = box((0.2, 0.2, 0.2))
    bodies = [body("rigid", cube, f"cube {n}", location=at) for n, at in enumerate(places)]
    return bodies, {"ground": True}


def rope_through_cloth():
    rope = line(np.linspace((0.013, 0.021, -0.29), (0.013, 0.021, 0.21), 11))
    return [body("rod", rope), body("cloth", sheet((0.6, 0.6), (6, 6)), "cloth")], WEIGHTLESS


def pinned_block():
    mesh = block((0.3, 0.3, 0.3), (3, 3, 3))
    top = np.flatnonzero(mesh.vertices[:, 2] > 0.14)
    return [body("solid", mesh, pins=top, location=(0, 0, 0.149)), TABLE], {}


SCENES = {
    "suzanne": suzanne,
    "balls": balls,
    "rigid balls": lambda: balls("rigid"),
    "deep balls": lambda: balls(overlap=0.3),
    "sheet on box": sheet_on_box,
    "pinned sheet on box": lambda: sheet_on_box(pins=[0, 8]),
    "sheet between colliders": sheet_between_colliders,
    "quads": quads,
    "fine quads": lambda: quads(6),
    "quads of one body": lambda: quads(6, one_body=True),
    "solid on collider": lambda: standing("solid"),
    "cage on collider": lambda: standing("cage"),
    "solid on solid": lambda: standing("solid", "solid"),
    "cage on cage": lambda: standing("cage", "cage"),
    "pinned block": pinned_block,
    "tower": cubes,
    "heap": lambda: cubes(2, 2),
    "rope through cloth": rope_through_cloth,
}


def begin(made, solver="final", **world):
    bodies, own = made
    scene = pliant.Scene(bodies=bodies, solver=solver, **own | world)
    return pliant.Simulation(scene, warn=False)


def everything(simulation):
    return np.concatenate([simulation.positions(each.name) for each in simulation.scene.bodies])


def _signs(a, b, c, d):
    """Of the tets' volumes. Those that rounding could decide are found in rational numbers."""
    rows = np.stack([b - a, c - a, d - a], axis=1)
    volumes = np.linalg.det(rows)
    for n in np.flatnonzero(abs(volumes) <= 1e-12 * abs(rows).max(axis=(1, 2), initial=0) ** 3):
        p, q, r = (
            [Fraction(x) - Fraction(y) for x, y in zip(k[n], a[n], strict=True)] for k in (b, c, d)
        )
        exact = sum(p[i] * (q[i - 2] * r[i - 1] - q[i - 1] * r[i - 2]) for i in range(3))
        volumes[n] = (exact > 0) - (exact < 0)
    return np.sign(volumes)


def crossings(simulation):
    """Pairs of faces or rod edges that cross, counted through the bodies. Colliders may."""
    faces, moves, count = [], [], 0
    for each in simulation.scene.bodies:
        own = (
            each.mesh.edges[:, [0, 1, 1]] if each.kind == "rod" else simulation.triangles(each.name)
        )
        _, firsts, twins = np.unique(each.mesh.vertices, True, True, axis=0)
        faces.append(firsts[twins.ravel()][own] + count)
        moves.append(np.full(len(own), each.kind != "collider"))
        count += len(each.mesh.vertices)
    faces, moves, x = np.concatenate(faces), np.concatenate(moves), everything(simulation)
    low, high = x[faces].min(axis=1), x[faces].max(axis=1)
    middles, widths = (low + high) / 2, (high - low).max(axis=1)
    near = cKDTree(middles).query_ball_point(middles, widths, p=np.inf)
    f, g = np.repeat(np.arange(len(near)), list(map(len, near))), np.concatenate(near)
    kept = (moves[f] | moves[g]) & (low[f] <= high[g]).all(axis=1) & (low[g] <= high[f]).all(axis=1)
    pairs, found = np.unique(np.sort([f[kept], g[kept]], axis=0), axis=1), set()
    for f, g in (pairs, pairs[::-1]):
        for side in range(3):
            ends = faces[f][:, [side, side - 1]]
            apart = (ends[:, :, None] != faces[g][:, None]).all(axis=(1, 2))
            rows = np.flatnonzero(apart & (faces[g, 1] != faces[g, 2]))
            (p, q), corners = x[ends[rows].T], x[faces[g[rows]].T]
            normals = np.cross(corners[1] - corners[0], corners[2] - corners[0])
            heights = ((np.array([p, q]) - corners[0]) * normals).sum(axis=2)
            level = ROUNDING * np.linalg.norm(normals, axis=1)
            through = (heights.min(axis=0) < -level) & (heights.max(axis=0) > level)
            p, q, corners = p[through], q[through], corners[:, through]
            turns = np.array([_signs(p, q, corners[k - 1], corners[k]) for k in range(3)])
            hit = rows[through][(turns >= 0).all(axis=0) | (turns <= 0).all(axis=0)]
            found |= set(map(tuple, np.sort([f[hit], g[hit]], axis=0).T.tolist()))
    return found
