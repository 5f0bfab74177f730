"""Moves rigid bodies along arcs. A straight step that turns one would also stretch it."""

import numpy as np

from pliant.arrays import Array

_NEXT, _LAST = [1, 2, 0], [2, 0, 1]


def _cross(a: Array, b: Array) -> Array:
    """NumPy's own takes five times as long for so few."""
    return np.asarray(a[..., _NEXT] * b[..., _LAST] - a[..., _LAST] * b[..., _NEXT])


def turns_of(arms: Array, moves: Array) -> Array:
    """By body, the small rotation that best fits the moves of its arms."""
    second = arms.swapaxes(1, 2) @ arms
    inertia = np.trace(second, axis1=1, axis2=2)[:, None, None] * np.eye(3) - second
    return np.linalg.solve(inertia, _cross(arms, moves).sum(axis=1)[..., None])[..., 0]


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
