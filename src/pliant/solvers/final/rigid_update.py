"""Moves rigid bodies along arcs. A straight step that turns one would also stretch it."""

import numpy as np

from pliant.arrays import Array
from pliant.solvers.final.multistep import History

_NEXT, _LAST = [1, 2, 0], [2, 0, 1]


def _cross(a: Array, b: Array) -> Array:
    """NumPy's own takes five times as long for so few."""
    return np.asarray(a[..., _NEXT] * b[..., _LAST] - a[..., _LAST] * b[..., _NEXT])


def turns_of(arms: Array, moves: Array) -> Array:
    """By body, the small rotation that best fits the moves of its arms."""
    second = arms.swapaxes(1, 2) @ arms
    inertia = np.trace(second, axis1=1, axis2=2)[:, None, None] * np.eye(3) - second
    return np.linalg.solve(inertia, _cross(arms, moves).sum(axis=-2)[..., None])[..., 0]


def torques_of(arms: Array, spins: Array, accelerations: Array) -> Array:
    """By body, its angular acceleration: the turn that is left without the centripetal part."""
    return turns_of(arms, accelerations - _cross(spins[:, None], _cross(spins[:, None], arms)))


def rigid_part(x: Array, vectors: Array) -> Array:
    """By body and node: without what would strain it."""
    arms = x - x.mean(axis=1, keepdims=True)
    return vectors.mean(axis=1, keepdims=True) + _cross(turns_of(arms, vectors)[:, None], arms)


def along_arcs(x: Array, step: Array, rigid: Array, stretch: bool = True) -> Array:
    """`x + step` to first order. `rigid` holds the four nodes of each rigid body."""
    moved = x + step
    if not len(rigid):
        return moved
    centre, shift = x[rigid].mean(axis=1, keepdims=True), step[rigid].mean(axis=1, keepdims=True)
    arms, moves = x[rigid] - centre, step[rigid] - shift
    turn = turns_of(arms, moves)[:, None]
    if stretch:
        arms = arms + moves - _cross(turn, arms)
    half = np.linalg.norm(turn, axis=2, keepdims=True) / (2 * np.pi)
    swing = _cross(turn, arms)  # Rodrigues' formula.
    moved[rigid] = (
        centre
        + shift
        + arms
        + np.sinc(2 * half) * swing
        + 0.5 * np.sinc(half) ** 2 * _cross(turn, swing)
    )
    return moved


def spinning_afresh(history: History, rigid: Array) -> History:
    """With the past that these bodies would have had, had they always spun as they do now.

    Each keeps its momentum and the force and the torque on it.
    """
    x, v, a = history.x[rigid], history.v[rigid], history.acceleration[rigid]
    arms = x - x.mean(axis=1, keepdims=True)
    spins = turns_of(arms, v)
    torques = torques_of(arms, spins, a)
    return moving_rigidly(history, rigid, v.mean(axis=1), spins, a.mean(axis=1), torques)


def moving_rigidly(
    history: History, rigid: Array, travels: Array, spins: Array, pulls: Array, torques: Array
) -> History:
    """Gives these bodies such velocities and such accelerations, linear and angular."""
    arms, spin = history.x[rigid] - history.x[rigid].mean(axis=1, keepdims=True), spins[:, None]
    swing = _cross(spin, arms)
    inward, velocity = _cross(spin, swing), travels[:, None] + swing
    acceleration = pulls[:, None] + inward + _cross(torques[:, None], arms)
    fresh = {"v": velocity, "slope": velocity, "jerk": _cross(spin, inward)}
    fresh |= {"acceleration": acceleration, "curvature": acceleration}
    arrays = {name: getattr(history, name).copy() for name in fresh}
    for name, array in arrays.items():
        array[rigid] = fresh[name]
    return history._replace(**arrays)
