"""The arrays that Live's stages are given for the bodies, and the jobs that they are cut into."""

from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from pliant.arrays import Float32, Float64, Int32, Int64
from pliant.compute.declared import (
    Constant,
    InWorld,
    Lasting,
    Output,
    Scratch,
    State,
    Stretched,
    WorldPoints,
)
from pliant.solvers.live.elements.kinds import STRAIN_KINDS

# Columns of a batch, after which come the first and the end block of each kind of element.
BODY, SIGNATURE, COST, BLOCKS = range(4)
Lines: TypeAlias = Annotated[Float64, InWorld(lambda centre: np.outer([1, 0], centre))]


class Elements(NamedTuple):
    corners: Constant[Int32]
    rest: Constant[Float32]
    kept: State[Float32]  # The stress or the forces that warm-start the next substep.


class EvolvingElements(NamedTuple):
    corners: Constant[Int32]
    rest: Lasting[Float32]
    kept: State[Float32]


_BY_KIND = [(kind.name, EvolvingElements if kind.evolves else Elements) for kind in STRAIN_KINDS]
Strained: Any = NamedTuple("Strained", _BY_KIND)  # type: ignore[misc]


class Layout(NamedTuple):
    """Of the soft bodies. Each connected part is padded with weightless, held nodes."""

    places: Output[State[Float32]]  # By slot, from the body's origin.
    moves: Scratch[Float32]
    forces: State[Float32]
    motion: Output[State[Float32]]
    traits: Scratch[Float32]  # Only the anchors of hooks and attachments change.
    course: Scratch[Float32]
    part_moments: Scratch[Float64]  # By part.
    freedom: Constant[Float64]
    fitted: State[Float64]
    rigid: State[Float32]  # `fitted` again, in the nodes' precision.
    pivots: Constant[Int64]  # The slot of a pin that the part rides with, or -1.
    cells: Elements
    strained: Any  # A `Strained`.
    probe_nodes: Constant[Int32]  # By probe, heaviest node first.
    probe_weights: Constant[Float32]  # And two more; see `ground`.
    touch: State[Float32]
    near: Scratch[Int64]
    steps: Stretched[Float32]  # By body of the scene; see `uniforms`.
    origins: Constant[WorldPoints]
    slots: Constant[Int64]  # By node of the model; -1 where it is not soft.
    lines: Stretched[Lines]  # There, and for a hooked node: its place at time 0 and its velocity.


class Work(NamedTuple):
    """The rows of the layout that belong to some bodies, as lists of jobs."""

    chunks: Int64  # First block, end block, part and body.
    even: Int64  # Batches; see `colouring`.
    odd: Int64
    grounds: Int64  # Body, first probe and end probe.
    hooks: Int64  # Body and node.
    rigids: Int64  # Bodies.
