"""The ground, felt by probes on the visible surface.

Probes share nodes, so they run in turn. They are solved before the elastic sweep, so that tets
see the ground's push, and again after it, so that the ground has the last word. Each keeps its
impulse as the next substep's first guess, and a probe that sticks keeps the spot it sticks to, so
that leftover error cannot add up to creep.
"""

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import Scalar, Vec3, select, total
from pliant.compute.elements import element
from pliant.compute.jit import helper, inlined
from pliant.compute.ports import Columns, Rows, Uniforms
from pliant.contact.friction import within_cone
from pliant.solvers.live.integrator import BALLAST
from pliant.solvers.live.uniforms import Step

TOUCH_FIELDS = 6
_IMPULSE, _PUSH, _SPOT, _LOAD = slice(0, 3), 2, slice(3, 5), 5  # The last is a mean, and a force.
_CELL, _GROUND = Step._fields.index("cell"), Step._fields.index("ground")
_ROUGHNESS = Step._fields.index("roughness")
_RENEWED = 0.7  # A whole impulse keeps crushed, light cells chattering.
_FAR = 3.0  # In cells: a probe whose heaviest node is this high cannot be near the ground.
_NEAR = 0.25  # In cells: how far the elastic sweep is expected to move a probe.
LEAST_FELT = 0.7  # Of a push that has only just risen.
_STUCK = 0.999  # Of the friction cone. A sliding impulse lies on it, to within rounding.
_LEAST_COMPLIANCE = (
    0.02  # A probe that hangs almost wholly on pins would lever its free nodes away.
)


def _push(moves: Rows, nodes: Columns, weights: Columns, impulse: Vec3) -> None:
    for node, weight in zip(nodes[:4], weights[:4], strict=True):
        *d, inverse_mass = moves.get(node)
        moves.set([*(Vec3(*d) + (weight * inverse_mass) * impulse), inverse_mass], node)


def _offset(places: Rows, nodes: Columns, weights: Columns, origin: Vec3) -> Vec3:
    pairs = zip(nodes[:4], weights[:4], strict=True)
    return total(weight * (Vec3(*places.get(node)[:3]) - origin) for node, weight in pairs)


def _step_at(weights: Columns, uniforms: Uniforms) -> Step:
    """After a probe's weights come its share of the friction, and how much thinner it is."""
    step = Step.read(uniforms)
    return step._replace(friction=step.friction * weights[4], ground=step.ground - weights[5])


def _felt(touch: Columns, step: Step, push: Scalar) -> Scalar:
    """The push that friction goes by."""
    felt = np.maximum(_mean(touch, step, push), LEAST_FELT * push)
    return np.minimum(felt, step.traction / (step.friction + 1e-6))


def _mean(touch: Columns, step: Step, push: Scalar) -> Scalar:
    return (1 - step.promptness) * (step.h * step.h) * touch[_LOAD] + step.promptness * push


@element(1)
def renew_touch(
    places: Rows, moves: Rows, nodes: Columns, weights: Columns, touch: Columns, uniforms: Uniforms
) -> None:
    """Applies most of the last impulse again. A probe that slid or left forgets its spot."""
    impulse, here = Vec3(*touch[_IMPULSE]), Vec3(*places.get(nodes[0])[:3])
    here = here + _offset(places, nodes, weights, here)
    step = _step_at(weights, uniforms)
    felt, mean = _felt(touch, step, impulse.z), _mean(touch, step, impulse.z)
    touch[_LOAD : _LOAD + 1] = [select(impulse.z > 0, mean / (step.h * step.h), touch[_LOAD])]
    most = select(impulse.z > 0, _STUCK * step.friction * felt, 0.0)
    stuck = Vec3(impulse.x, impulse.y, 0.0).norm() < most
    touch[_SPOT] = [
        select(stuck, old, new) for old, new in zip(touch[_SPOT], (here.x, here.y), strict=True)
    ]
    touch[_IMPULSE] = _RENEWED * impulse
    _push(moves, nodes, weights, _RENEWED * impulse)


@element(1)
def solve_touch(
    places: Rows, moves: Rows, nodes: Columns, weights: Columns, touch: Columns, uniforms: Uniforms
) -> None:
    """Finds the impulse that holds a probe on its spot, within what Coulomb's law allows."""
    step, before = _step_at(weights, uniforms), Vec3(*touch[_IMPULSE])
    spot_x, spot_y = touch[_SPOT]
    rows = list(zip(weights[:4], (moves.get(node) for node in nodes[:4]), strict=True))
    phase = (0.2 * spot_x + 0.07 * spot_y) / step.cell
    height = step.ground + step.roughness * abs(2 * (phase - np.floor(phase)) - 1)
    error = _offset(places, nodes, weights, Vec3(spot_x, spot_y, height))
    error = error + total(weight * Vec3(*row[:3]) for weight, row in rows)
    compliance: Scalar = total(weight * weight * row[3] for weight, row in rows)
    ballasts = [np.maximum(places.get(node)[BALLAST], 1.0) for node in nodes[:4]]
    unladen: Scalar = total(w * w * row[3] * b for (w, row), b in zip(rows, ballasts, strict=True))
    is_free = unladen > _LEAST_COMPLIANCE * step.drag * step.yielding
    wanted = before - select(is_free, 1 / compliance, 0.0) * error
    push = np.maximum(wanted.z, 0.0)
    most = select(push > 0, step.friction * _felt(touch, step, push), 0.0)
    grip = within_cone(Vec3(wanted.x, wanted.y, 0.0), most)
    impulse = Vec3(grip.x, grip.y, push)
    touch[_IMPULSE] = impulse
    _push(moves, nodes, weights, impulse - before)


@helper
def _height(ports: tuple[Array, ...], probe: int) -> float:
    """Above the ground. It only spares idle probes their solve."""
    places, moves, nodes, weights, _, step = ports
    height: float = -step[_GROUND] - step[_ROUGHNESS]
    for corner in range(4):
        node = nodes[probe, corner, 0]
        height += weights[probe, corner, 0] * (places[node, 2] + moves[node, 2])
    return height


@inlined
def is_touching(ports: tuple[Array, ...], probe: int) -> bool:
    return bool(ports[4][probe, _PUSH, 0] > 0)


@inlined
def is_near(ports: tuple[Array, ...], probe: int) -> bool:
    places, moves, nodes, _, _, step = ports
    heaviest = nodes[probe, 0, 0]
    return not (
        places[heaviest, 2] + moves[heaviest, 2] > step[_GROUND] + _FAR * step[_CELL]
        or _height(ports, probe) > _NEAR * step[_CELL]
    )


@inlined
def solve_probe(ports: tuple[Array, ...], probe: int) -> None:
    if not is_touching(ports, probe):
        if _height(ports, probe) >= 0:
            return
        renew_touch(probe, probe + 1, ports)
    solve_touch(probe, probe + 1, ports)


@helper
def begin_touches(ports: tuple[Array, ...], first: int, last: int, near: Array) -> None:
    """Renews the probes that touch, and lists those that may, ending the list with -1."""
    count = 0
    for probe in range(first, last):
        if is_touching(ports, probe):
            renew_touch(probe, probe + 1, ports)
        elif not is_near(ports, probe):
            continue
        near[count] = probe
        count += 1
    near[count] = -1


@helper
def solve_touches(ports: tuple[Array, ...], near: Array) -> None:
    for probe in near:
        if probe < 0:
            break
        solve_probe(ports, probe)
