"""Fibres and thrust. A cell has one fibre, which feels the mean of its five tets' deformation.

Like an element of cloth, a fibre takes back the force that it kept and solves for a new one.
"""

from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import Mat3, Scalar, Vec3, select, total
from pliant.compute.elements import element
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import kernel
from pliant.compute.ports import Columns, Rows, Uniforms
from pliant.compute.programs import Turn, portion, stage
from pliant.geometry import lattice
from pliant.materials.fibre import fibre_strain
from pliant.materials.wave import WAVE_FIELDS, fibre_direction, thrust_gain, wanted_length
from pliant.solvers.live import integrator
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.elements.flesh import HEADINGS
from pliant.solvers.live.elements.strain_elements import kept_share
from pliant.solvers.live.elements.tet_cells import gradient_of
from pliant.solvers.live.uniforms import Step

# Fields of `fibres`. The wanted length changes by the same amount in each substep of a frame.
_DIRECTION, _LENGTH, _CHANGE, _STIFFNESS = slice(0, 3), 3, 4, 5
FIELDS = 6
THRUST, TOP_SPEED = range(2, 4)  # Of the uniforms.

_MEAN_GRADIENTS = np.zeros((8, 3))
np.add.at(_MEAN_GRADIENTS, lattice.TETS, lattice.VOLUMES[:, None, None] * lattice.GRADIENTS)


@element(LANES)
def _tune(sites: Columns, fibres: Columns, frame: Uniforms) -> None:
    """A site is its station, side, two directions and fill. The frame is two waves, the pitch's
    cosine and sine, the fibres' modulus in shear moduli, and a substep's share of the frame.
    """
    before, after = (
        wanted_length(frame[first : first + WAVE_FIELDS], sites[0], sites[1])
        for first in (0, WAVE_FIELDS)
    )
    cosine, sine, modulus, share = frame[2 * WAVE_FIELDS : 2 * WAVE_FIELDS + 4]
    direction = fibre_direction(Vec3(*sites[2:5]), Vec3(*sites[5:8]), cosine, sine)
    fibres[0:FIELDS] = [*direction, before, share * (after - before), modulus * sites[8]]


@kernel
def tune(sites: Array, fibres: Array, frame: Array) -> None:
    _tune(0, len(sites), (sites, fibres, frame))


def relax_fibre(
    fibres: Columns,
    tensions: Columns,
    step: Step,
    x: list[Vec3],
    d: list[Vec3],
    inverse_mass: list[Scalar],
) -> tuple[list[Vec3], list[Vec3]]:
    """The corners' moves and kept forces. Letters are `tet_cells`'s; a stress has the fill."""
    b = [Vec3(*each) for each in _MEAN_GRADIENTS.tolist()]
    compliances = [step.courant_squared * each for each in inverse_mass]
    K = total(compliance * b_a.outer(b_a) for compliance, b_a in zip(compliances, b, strict=True))
    fibres[_LENGTH] = length = fibres[_LENGTH] + fibres[_CHANGE]
    Fn = (1 / step.cell) * gradient_of(x, b)
    strain, G = fibre_strain(Fn, Vec3(*fibres[_DIRECTION]), length)

    kept, k, GK = Mat3.of(tensions[0:9]), fibres[_STIFFNESS], G @ K
    strain, ratio = strain + G.dot(gradient_of(d, b)) / step.cell + GK.dot(kept), k * GK.dot(G)
    # The slope is the start's, which would overshoot in a cell that is far out of shape.
    P = select(abs(strain) < 3, k * strain / (1 + ratio), 0.0) * G
    D, P = step.cell * (P - kept), kept_share(ratio) * P
    tensions[0:9] = P.entries()
    moves = [
        d_a - compliance * D.apply(b_a)
        for d_a, compliance, b_a in zip(d, compliances, b, strict=True)
    ]
    return moves, [-P.apply(b_a) for b_a in b]


@element(LANES)
def _propel(
    places: Rows,
    forces: Rows,
    motion: Columns,
    traits: Columns,
    tet: Columns,
    weights: Columns,
    own: Uniforms,
    uniforms: Uniforms,
) -> None:
    """It is a force, since damping would take a change of velocity for wobble."""
    step, (*before, spare) = Step.read(uniforms), forces.get()
    x, v = [Vec3(*places.get(node)[:3]) for node in tet[:4]], Vec3(*motion[integrator.VELOCITY])
    gain = thrust_gain(x, weights[:3], v, own[THRUST], own[TOP_SPEED], step.h)
    force = (step.h * traits[integrator.MASS] / (step.courant_squared * step.cell)) * gain
    forces.set([*(Vec3(*before) + force), spare])


@stage(both=False)
def propel(group: Group, _contacts: Any, turn: Turn) -> None:
    s, flesh = group.layout, group.flesh
    for chunk in range(*portion(turn, len(group.work.chunks))):
        first, last, _, body = group.work.chunks[chunk]
        if flesh.uniforms[body, THRUST] > 0:
            own = first + flesh.shifts[body, HEADINGS]
            tets, weights = flesh.heading_nodes[own:], flesh.heading_weights[own:]
            mine = (s.forces[first * LANES :], s.motion[first:], s.traits[first:], tets, weights)
            ports = (s.places, *mine, flesh.uniforms[body], s.steps[body])
            _propel(0, last - first, ports)
