"""Lets a rigid ball or wheel touch by its true shape, whatever its facets."""

from pliant.compute.jit import helper, inlined
from pliant.geometry.closest_points import Points, Weights, combine, vertex_triangle
from pliant.geometry.vectors import NULL, Vector, across, add, dot, norm, row, scale, subtract
from pliant.solvers.live import rigid_body
from pliant.solvers.live.collision.collision_mesh import SAGITTA
from pliant.solvers.live.collision.data import CollisionData
from pliant.solvers.live.rims import AXIS, HUB, axle_vector, is_on_rim, is_wheel

_ALIKE = 0.9  # A cosine. No facet leans further from its rim than this.


@inlined
def is_ball(c: CollisionData, body: int) -> bool:
    return bool(c.mesh.traits[body, SAGITTA] > 0 and not is_wheel(c.bodies, body))


@inlined
def spare_padding(
    c: CollisionData, body: int, sign: float, w: Weights, p: Points, normal: Vector
) -> float:
    """Its features are padded by its sagitta. This much of that lies outside its true shape.

    `sign` is that of the weights of its side of the pair.
    """
    if body < 0 or c.mesh.traits[body, SAGITTA] == 0:
        return 0.0
    depth = _depth(c, body, sign, w, p, scale(-sign, normal))
    return float(max(c.mesh.traits[body, SAGITTA] - depth, 0.0))


@helper
def _depth(
    c: CollisionData, body: int, sign: float, w: Weights, p: Points, outward: Vector
) -> float:
    """How much further out than the pair's point its true shape reaches."""
    b, own = c.bodies, rigid_body.FIELDS * c.bodies.rows[body]
    hub, axis = row(b.states, own + rigid_body.CENTRE), NULL
    if is_wheel(b, body):
        hub, axis = add(hub, axle_vector(b, body, HUB)), axle_vector(b, body, AXIS)
    spoke, radius, way = NULL, 0.0, across(outward, axis)
    for k in range(4):
        corner = scale(max(sign * w[k], 0.0), across(subtract(p[k], hub), axis))
        spoke, radius = add(spoke, corner), radius + norm(corner)
    if not is_wheel(b, body):
        return float(row(b.states, own + rigid_body.TRAITS)[2] - dot(spoke, way))
    return float(radius * norm(way) - dot(spoke, way)) if is_on_rim(b, body, spoke, way) else 0.0


@helper
def rim_normal(
    c: CollisionData, wheel: int, sign: float, w: Weights, p: Points, normal: Vector
) -> Vector:
    """That of a wheel's true rim, where it meets a vertex or an edge."""
    b, edge = c.bodies, NULL
    axis, centre = (
        axle_vector(b, wheel, AXIS),
        rigid_body.FIELDS * b.rows[wheel] + rigid_body.CENTRE,
    )
    spoke, count = scale(-1.0, add(row(b.states, centre), axle_vector(b, wheel, HUB))), 0
    for k in range(4):
        if sign * w[k] < 0:
            spoke, edge = subtract(spoke, scale(sign * w[k], p[k])), subtract(p[k], edge)
            count += 1
    spoke, way = across(spoke, axis), across(scale(-sign, normal), axis)
    if count > 2 or not is_on_rim(b, wheel, spoke, way):
        return normal
    turned = add(normal, scale(sign, subtract(way, scale(norm(way) / norm(spoke), spoke))))
    if count == 2:
        turned = across(turned, scale(1 / norm(edge), edge))
    turned = scale(1 / (norm(turned) + 1e-300), turned)
    return turned if dot(turned, normal) > _ALIKE else normal


@inlined
def between_spheres(c: CollisionData, first: int, second: int) -> tuple[Vector, float]:
    """The normal and the padded distance of any pair between two balls."""
    offset, reach = NULL, 0.0
    for side in range(2):
        ball = second if side else first
        own = rigid_body.FIELDS * c.bodies.rows[ball]
        offset = add(offset, scale(1.0 - 2 * side, row(c.bodies.states, own + rigid_body.CENTRE)))
        reach += row(c.bodies.states, own + rigid_body.TRAITS)[2] - c.mesh.traits[ball, SAGITTA]
    return scale(1 / (norm(offset) + 1e-300), offset), norm(offset) - reach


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
