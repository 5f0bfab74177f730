"""The gas in cloth, in Live. Each connected part is a chamber.

Its pressure takes one implicit step on the volume that the nodes are heading for. As in a stiff
element, only a share of the last pressure is taken to be balanced by the cloth.
"""

from typing import NamedTuple

from pliant.arrays import Float64, Int32, Int64
from pliant.compute.declared import Constant, Input, Scratch, State
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import inlined
from pliant.geometry.vectors import NULL, Vector, add, cross, dot, put, row, scale, subtract
from pliant.solvers.live.elements.strain_elements import LAG
from pliant.solvers.live.integrator import FREE, MASS
from pliant.solvers.live.layout import Layout

# A part's `Gas`, then the force for a newton, and one over the unit of mass.
STEADY, AMOUNT, VOLUME, VISCOSITY, PER_NEWTON, PER_MASS, GAS_FIELDS = range(7)
_SMALLEST = 0.01  # Of a sealed volume. The law is taken no further.


class Gases(NamedTuple):
    laws: Input[Float64]  # By part, as are the pressures.
    pressures: State[Float64]
    fan_starts: Constant[Int64]  # By slot: the other two corners of each closed face around it.
    fans: Constant[Int32]
    shares: Constant[Float64]  # By slot, of the pressure.
    slopes: Scratch[Float64]  # Of the volume, times those.
    sums: Scratch[Float64]  # By a chunk's first block: the volume, its rate, and its mobility.


@inlined
def _place(s: Layout, slot: int) -> Vector:
    return s.places[slot, 0], s.places[slot, 1], s.places[slot, 2]


@inlined
def measure(s: Layout, g: Gases, first: int, last: int, part: int) -> None:
    sums, centre = NULL, (s.rigid[part, 0], s.rigid[part, 1], s.rigid[part, 2])
    for slot in range(LANES * first, LANES * last):
        x, slope, block, lane = _place(s, slot), NULL, slot // LANES, slot % LANES
        for k in range(g.fan_starts[slot], g.fan_starts[slot + 1]):
            arms = subtract(_place(s, g.fans[k, 0]), x), subtract(_place(s, g.fans[k, 1]), x)
            slope = add(slope, cross(arms[0], arms[1]))
        slope = scale(g.shares[slot] / 6, slope)
        put(g.slopes, slot, slope)
        v = s.motion[block, 0, lane], s.motion[block, 1, lane], s.motion[block, 2, lane]
        mobility = s.traits[block, FREE, lane] / (s.traits[block, MASS, lane] + 1e-20)
        volume = dot(subtract(x, centre), slope) / 3
        sums = add(sums, (volume, dot(v, slope), mobility * dot(slope, slope)))
    put(g.sums, first, sums)


@inlined
def renew_pressure(g: Gases, part: int, sums: Vector, h: float) -> None:
    law, old = g.laws[part], g.pressures[part]
    volume = max(sums[0] + h * sums[1], _SMALLEST * law[VOLUME])
    wanted = law[STEADY] + law[AMOUNT] * (law[VOLUME] - volume) / (law[VOLUME] * volume)
    mobility = h * sums[2] * law[PER_MASS]
    stiff, viscous = h * mobility * law[AMOUNT] / (volume * volume), mobility * law[VISCOSITY]
    kept = viscous + min(LAG * (1 + stiff), stiff)
    g.pressures[part] = (wanted - law[VISCOSITY] * sums[1] + kept * old) / (1 + stiff + viscous)


@inlined
def press(s: Layout, g: Gases, first: int, last: int, part: int) -> None:
    force = g.pressures[part] * g.laws[part, PER_NEWTON]
    for slot in range(LANES * first, LANES * last):
        push = scale(force, row(g.slopes, slot))
        for axis in range(3):
            s.forces[slot, axis] += push[axis]
