"""The arrays of all soft bodies, and the jobs that they are cut into."""

from __future__ import annotations

from typing import NamedTuple

from pliant.arrays import Array, Int32Array

# Columns of a batch, after which come the first and the end block of each kind of element.
BODY, COST, BLOCKS = range(3)


class Elements(NamedTuple):
    corners: Int32Array
    rest: Array
    kept: Array


class Layout(NamedTuple):
    places: Array  # By slot, from the body's origin. Parts are padded with weightless, held nodes.
    moves: Array
    forces: Array
    motion: Array
    traits: Array
    course: Array
    part_moments: Array  # By part. These three are float64.
    freedom: Array
    fitted: Array
    rigid: Array  # `fitted` again, in the nodes' precision.
    pivots: Array  # The slot of a pin that the part rides with, or -1.
    cells: Elements
    plates: Elements  # And the rest of `STRAINED`.
    membranes: Elements
    bends: Elements
    stretches: Elements
    probe_nodes: Int32Array  # By probe, heaviest node first.
    probe_weights: Array
    touch: Array
    near: Array
    steps: Array  # By body of the scene.
    origins: Array
    slots: Array  # By node of the model; -1 where it is not soft.
    lines: Array  # There, and for a hooked node: its place at time 0, then its velocity.


class Work(NamedTuple):
    """The rows of the layout that belong to one body, as lists of jobs."""

    chunks: Array  # First block, end block, part and body.
    even: Array  # Batches; see `schedule`.
    odd: Array
    grounds: Array  # Body, first probe and end probe.
    hooks: Array  # Body and node.
