"""Finds the rest shape with which a rod has its modelled shape under gravity.

From each free end inward, statics gives the moment that a joint must bear, and its rest is turned
by just that much (Hadap 2006). Between two pins, the pins take whatever makes the moments least.
A rod that is too limp for this would need a wild rest shape, or would topple at the first touch.
It is stiffened where it must be, as by hairspray.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange, norms, units
from pliant.compute.algebra import Vec3
from pliant.geometry.strands import Strands
from pliant.materials.energy import Settings
from pliant.materials.rest_shape import Frames, RestShape
from pliant.materials.rod_stretch import ROD_STRETCH
from pliant.materials.rod_twist import joint_stiffness, matrix_of, turned, twisting_moduli

_MOST_TURN = 0.7  # Radians by which the rest differs, over all joints from a pin to an end.
_STEADINESS = 3.0  # It could bear at least this many times its weight without buckling.
_CERTAIN, _SLIGHT = 1e8, 1e-8  # Weights in the least squares, of what must hold and of a guess.
_ROUNDS = 6


class _Loads(NamedTuple):
    """By edge, from what lies ahead of it."""

    at_start: Array  # The moment about its start,
    at_end: Array  # and about its end.
    force: Array  # At its middle.
    toppling: Array  # The stiffness against turning that compression takes away, in N·m.


def styled(
    shape: RestShape,
    strands: Strands,
    axes: Array,
    weights: Array,
    is_held: Array,
    settings: Settings,
) -> Frames:
    """`axes` are the edges' frames. `weights` is the force on each node."""
    frames, x = shape.frames, shape.positions
    assert frames
    runs, is_clamp = _runs(strands, is_held), is_held[strands.edges].all(axis=1)
    loads = _loads(x, frames, runs, weights, is_held, is_clamp)
    (before, after), spans = frames.joints.T, strands.spans(x)
    own = np.where(is_clamp[after], before, after)
    is_hinge = is_held[strands.edges[after, 0]] & ~is_clamp[before] & ~is_clamp[after]
    moments = np.where(is_clamp[after, None], loads.at_end[before], loads.at_start[after])
    moments *= ~(is_hinge | is_clamp[own])[:, None]

    # The least stiffness that keeps a sum of `needs / stiffness` to 1 goes as their root.
    widths, (bending, twisting) = (
        norms(spans)[frames.joints].mean(axis=1),
        twisting_moduli(settings),
    )
    local, run = np.einsum("jik,ji->jk", axes[before], moments), runs.strand[own]
    needs = norms(local * (1, 1, bending / twisting)) / _MOST_TURN
    needs = np.sqrt(needs + _STEADINESS * loads.toppling[own] * ~is_clamp[own])
    shares = np.maximum(frames.shares, needs * np.bincount(run, needs * widths)[run] / bending)

    modelled = turns = list(frames.turns.T)
    half, moment = Vec3(0.0, 0.0, 0.0), Vec3(*(local * (widths / shares)[:, None]).T)
    for _ in range(_ROUNDS):
        stress = (1 / (1 + half.dot(half))) * (moment - half.cross(moment))
        compliance = joint_stiffness(matrix_of(turns), 1 / bending, 1 / twisting)
        turns = turned(-(half := 0.5 * compliance.apply(stress)), modelled)
    pulls = (loads.force * units(spans)).sum(axis=1) * ~is_clamp
    stretches = np.zeros(len(frames.stretches))
    rigidities = ROD_STRETCH.moduli(settings)[0] * shape.sections(strands.edges, 2)
    stretches[strands.edges[:, 0]] = np.maximum(pulls / rigidities, -0.5)
    return replace(frames, turns=np.column_stack(turns), shares=shares, stretches=stretches)


def styled_flexure(centres: Array, lengths: Array, gravity: Array) -> Array:
    """About the most `E I / (rho A)` that strands get, whose centres are so far from a pin."""
    needs = norms(np.cross(centres, gravity)) / _MOST_TURN
    return np.asarray(0.5 * lengths**2 * (needs + _STEADINESS * np.maximum(-centres @ gravity, 0)))


def _runs(strands: Strands, is_held: Array) -> Strands:
    """Cut at every pin."""
    is_first = is_held[strands.edges[:, 0]]
    is_first[strands.firsts[:-1]] = True
    firsts = np.append(np.flatnonzero(is_first), len(is_first))
    return Strands(strands.edges, np.cumsum(is_first) - 1, firsts)


def _loads(
    x: Array, frames: Frames, runs: Strands, weights: Array, is_held: Array, is_clamp: Array
) -> _Loads:
    (starts, ends, ghosts), run = frames.edges.T, runs.strand
    first, last = runs.firsts[:-1], runs.firsts[1:] - 1

    def ahead(values: Array) -> Array:
        return np.asarray(runs.totals(values)[run] - runs.running(values))

    x = x - x.mean(axis=0)
    forces = ahead(weights[ends] + weights[ghosts])
    moments = ahead(np.cross(x[ends], weights[ends]) + np.cross(x[ghosts], weights[ghosts]))
    moments -= np.cross(x[starts], forces)
    clamped = np.zeros(len(is_held), np.bool_)
    clamped[frames.edges[is_clamp, :2]] = True
    tips, sizes = ends[last], runs.totals(norms(runs.spans(x)))
    # The unknowns are a force, times the run's length, and a moment, both at its last vertex.
    levers = np.cross((x[tips][run] - x[starts])[:, None] / sizes[run, None, None], np.eye(3))
    rows = np.concatenate([levers.swapaxes(1, 2), np.tile(np.eye(3), (len(run), 1, 1))], axis=2)
    trust = np.ones(len(run))
    trust[first] += _CERTAIN * ~clamped[starts[first]]
    matrix = runs.totals(trust[:, None, None] * rows.swapaxes(1, 2) @ rows)
    right = -runs.totals(trust[:, None] * np.einsum("eij,ei->ej", rows, moments))
    is_loose, whole = ~is_held[starts[first]], forces[first] + weights[starts[first]]
    guess = -np.where(is_loose, 1.0, 0.5 * is_held[tips])[:, None] * whole * sizes[:, None]
    surely = np.where(is_loose | ~is_held[tips], _CERTAIN, _SLIGHT)
    diagonal = np.column_stack([surely, np.where(clamped[tips], 1.0, _CERTAIN)]).repeat(3, axis=1)
    matrix[:, arange(6), arange(6)] += diagonal
    right[:, :3] += surely[:, None] * guess
    wrenches = np.linalg.solve(matrix, right[:, :, None])[run, :, 0]

    bears = (~is_loose | is_held[tips])[run, None]  # What nothing holds simply falls.
    moments = bears * (moments + np.einsum("eij,ej->ei", rows, wrenches))
    forces = bears * (forces + wrenches[:, :3] / sizes[run, None] - 0.5 * weights[ghosts])
    works = -(forces * runs.spans(x)).sum(axis=1)
    toppling = np.where(is_loose[run], runs.running(works) + works, ahead(works))
    return _Loads(moments, bears * wrenches[:, 3:], forces, np.maximum(toppling, 0))
