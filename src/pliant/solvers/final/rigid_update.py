"""Moves rigid bodies along arcs. A straight step that turns one would also stretch it."""

import numpy as np

from pliant.arrays import Array


def along_arcs(x: Array, step: Array, rigid: Array, stretch: bool = True) -> Array:
    """`x + step` to first order. `rigid` holds the four nodes of each rigid body."""
    moved = x + step
    if not len(rigid):
        return moved
    centre, shift = x[rigid].mean(axis=1, keepdims=True), step[rigid].mean(axis=1, keepdims=True)
    arms, moves = x[rigid] - centre, step[rigid] - shift
    second = arms.swapaxes(1, 2) @ arms
    inertia = np.trace(second, axis1=1, axis2=2)[:, None, None] * np.eye(3) - second
    turn = np.linalg.solve(inertia, np.cross(arms, moves).sum(axis=1)[..., None]).swapaxes(1, 2)
    if stretch:
        arms = arms + moves - np.cross(turn, arms)
    half = np.linalg.norm(turn, axis=2, keepdims=True) / (2 * np.pi)
    swing = np.cross(turn, arms)  # Rodrigues' formula.
    moved[rigid] = (
        centre
        + shift
        + arms
        + np.sinc(2 * half) * swing
        + 0.5 * np.sinc(half) ** 2 * np.cross(turn, swing)
    )
    return moved
