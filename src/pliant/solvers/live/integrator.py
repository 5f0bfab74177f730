"""What happens to each node at the two ends of a substep.

A node is at `x + d`: `places` holds `x`, and `moves` holds `d` and the inverse mass. Velocity
never comes from a difference of float32 positions, which far from the origin would round to zero.
"""

import numpy as np

from pliant.compute.algebra import Vec3, rounded, select
from pliant.compute.elements import element
from pliant.compute.host import FLOAT32_LANES
from pliant.compute.ports import Columns, Rows, Sums, Uniforms
from pliant.solvers.live.damping import rigid_velocity
from pliant.solvers.live.uniforms import Step

BALLAST = 3  # The column of `places` with the least mass that a node is to seem to have.
# Fields of `motion`. The remainder is what rounding has left out of `x`.
VELOCITY, REMAINDER = slice(0, 3), slice(3, 6)
# Fields of `traits`. The damping is a factor on the body's.
MASS, FREE, FEATHER, ANCHOR, DAMPING, TRAITS = 0, 1, 2, slice(3, 6), 6, 7


@element(FLOAT32_LANES)
def predict(
    places: Rows,
    moves: Rows,
    forces: Rows,
    motion: Columns,
    traits: Columns,
    rigid: Uniforms,
    uniforms: Uniforms,
) -> None:
    """Damps, then moves each node by its velocity, gravity, pin and the kept stress."""
    step, (*place, ballast), v = Step.read(uniforms), places.get(), Vec3(*motion[VELOCITY])
    x, mass = Vec3(*place), traits[MASS] + 1e-20
    own = select(ballast > mass, mass / ballast, 1.0)
    v = v + np.minimum(step.damping * traits[DAMPING], 1.0) * (rigid_velocity(rigid, x) - v)
    v = (step.drag * traits[FREE]) * (
        v + (step.h * own) * Vec3(step.gravity_x, step.gravity_y, step.gravity_z)
    )
    motion[VELOCITY] = v

    # A pin's spring is implicit, so it acts as extra mass that would rather be at the anchor.
    # Drag is implicit too: it resists every force alike, and so changes no resting shape.
    freedom = traits[FREE] / (1 + step.h * step.h * step.drag * own * traits[FEATHER])
    inverse_mass = step.drag * freedom * own / mass
    d = freedom * (Vec3(*motion[REMAINDER]) + step.h * v) + (1 - freedom) * (
        Vec3(*traits[ANCHOR]) - x
    )
    d = d + (step.courant_squared * step.cell * inverse_mass) * Vec3(*forces.get()[:3])
    moves.set([*d, inverse_mass])
    forces.set([0.0] * 4)


@element(FLOAT32_LANES)
def integrate(places: Rows, moves: Rows, motion: Columns, uniforms: Uniforms) -> None:
    """Turns the corrections into velocity and adds the move to `x`, with compensation."""
    step, v = Step.read(uniforms), Vec3(*motion[VELOCITY])
    *place, ballast = places.get()
    x, d = Vec3(*place), Vec3(*moves.get()[:3])
    free = rounded(Vec3(*motion[REMAINDER]) + step.h * v)
    motion[VELOCITY] = v + (1 / step.h) * rounded(d - free)
    moved = rounded(x + d)
    motion[REMAINDER] = d - rounded(moved - x)
    places.set([*moved, ballast])


@element(FLOAT32_LANES)
def set_course(places: Rows, motion: Columns, course: Columns) -> None:
    """Notes the straight line along which contacts have been sought."""
    course[0:6] = [*places.get()[:3], *motion[VELOCITY]]


@element(FLOAT32_LANES)
def check_course(places: Rows, course: Columns, uniforms: Uniforms, strayed: Sums) -> None:
    step = Step.read(uniforms)
    expected = Vec3(*course[0:3]) + step.h * Vec3(*course[3:6])
    course[0:3] = expected
    off = Vec3(*places.get()[:3]) - expected
    strayed.add([np.maximum(off.dot(off) - step.leeway * step.leeway, 0.0)])
