"""Lets a rigid ball touch by its true sphere, whatever its facets."""

from pliant.compute.jit import inlined
from pliant.geometry.closest_points import Points, Weights, combine, vertex_triangle
from pliant.geometry.vectors import Vector, add, dot, norm, row, scale, subtract
from pliant.solvers.live import rigid_body
from pliant.solvers.live.collision.collision_mesh import SAGITTA
from pliant.solvers.live.collision.data import CollisionData


@inlined
def room_in_ball(c: CollisionData, body: int, point: Vector, inward: Vector) -> float:
    """A ball's features are padded by its sagitta. This much of that lies outside its sphere."""
    if body < 0 or c.mesh.traits[body, SAGITTA] == 0:
        return 0.0
    own, states = rigid_body.FIELDS * c.bodies.rows[body], c.bodies.states
    height = dot(subtract(row(states, own + rigid_body.CENTRE), point), inward)
    depth = row(states, own + rigid_body.TRAITS)[2] - height
    return float(max(c.mesh.traits[body, SAGITTA] - depth, 0.0))


@inlined
def from_sphere(
    c: CollisionData, ball: int, is_first: bool, edges: bool, w: Weights, p: Points
) -> tuple[Weights, Vector, float]:
    """A pair's weights, normal and padded distance, with the ball's feature taken as its sphere.

    What wraps around a ball would else be pushed aside by the tilt of its facets.
    """
    own = rigid_body.FIELDS * c.bodies.rows[ball]
    centre = row(c.bodies.states, own + rigid_body.CENTRE)
    offset = subtract(p[0], centre)
    if edges:
        end, other = (p[2], p[3]) if is_first else (p[0], p[1])
        edge = subtract(other, end)
        t = min(max(dot(subtract(centre, end), edge) / (dot(edge, edge) + 1e-300), 0.0), 1.0)
        offset = scale(-1.0 if is_first else 1.0, subtract(add(end, scale(t, edge)), centre))
        w = (w[0], w[1], t - 1, -t) if is_first else (1 - t, t, w[2], w[3])
    elif is_first:
        w = vertex_triangle((centre, p[1], p[2], p[3]))
        offset = combine(w, (centre, p[1], p[2], p[3]))
    length, radius = norm(offset), row(c.bodies.states, own + rigid_body.TRAITS)[2]
    return w, scale(1 / (length + 1e-300), offset), length - radius + c.mesh.traits[ball, SAGITTA]
