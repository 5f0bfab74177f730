"""Gives pressed nodes the inertia that their load calls for (selective mass scaling).

Contacts are solved in turn, so what is left of an error is about the move that the load would give
a node in one substep. Under a heavy body that is many gaps, and layers would be mixed up. So a node
that is pressed carries *ballast*, enough that its load moves it about a gap. Ballast has no weight,
so it changes no resting shape. It is for cloth, rods, and a solid that is crushed to its core.
A solid's nodes jostle, and can gain energy by it. So they have none in a frame that has done so, or
that could not be done again.
"""

from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import inlined
from pliant.compute.programs import Turn, stage
from pliant.contact.candidates import pair_kind
from pliant.geometry.vectors import dot, row
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.collision_mesh import APART, SPACING
from pliant.solvers.live.collision.data import LOADS_CORES, SLICED, CollisionData, window
from pliant.solvers.live.collision.pair_cache import UNTANGLE, slice_of
from pliant.solvers.live.constraints.rows import COUNT, IMPULSE, NORMAL, PAIR, RIGID, TERMS
from pliant.solvers.live.integrator import BALLAST

LAYERS = 3  # Of cloth, to which ballast is handed on.
_FADING = 0.4  # What is left of it when new planes are placed.
_SHARED = 0.1  # A node with less of a row's weight gets none from it.
_MOST = 40.0  # In the masses of its body's heaviest node. With more, a crushed cloth can explode.
_CRUSHED_GAP = 0.05  # In cells.
_HANDED = 0.7  # The share that the next layer gets.


@stage(alone=True)
def weigh(group: Group, c: CollisionData, turn: Turn) -> None:
    if window(group, c, turn) > 1:
        return
    for chunk in range(len(group.work.chunks)):
        for slot in range(group.work.chunks[chunk, 0] * LANES, group.work.chunks[chunk, 1] * LANES):
            fade(group, slot)
    for layer in range(LAYERS):
        for part in range(c.control[SLICED]):
            for r in range(*slice_of(c.pairs, c.rows.counts, part)):
                load(group, c, r, layer)


@inlined
def fade(group: Group, slot: int) -> None:
    left = _FADING * group.layout.places[slot, BALLAST]
    group.layout.places[slot, BALLAST] = left if left > 1e-6 else 0.0


@inlined
def load(group: Group, c: CollisionData, r: int, layer: int) -> None:
    pair, terms = c.rows.links[r, PAIR], c.rows.terms
    a = c.mesh.surface.body[c.pairs.corners[pair, 0]]
    b = c.mesh.surface.body[c.pairs.corners[pair, 3]]
    push = dot(row(terms, TERMS * r + IMPULSE), row(terms, TERMS * r + NORMAL))
    if a == b and c.mesh.traits[a, APART] > 0:
        _load_solid(group, c, r, a, push * (layer == 0) * c.control[LOADS_CORES])
    elif pair_kind(c.pairs.keys[pair]) != UNTANGLE:
        _load_thin(group, c, r, a, b, push, layer)


@inlined
def _load_solid(group: Group, c: CollisionData, r: int, body: int, push: float) -> None:
    rows, places = c.rows, group.layout.places
    cells = c.bodies.inverse_masses[body] * push / (_CRUSHED_GAP * c.mesh.traits[body, SPACING])
    for k in range(rows.links[r, COUNT] if push > 0 else 0):
        slot, weight = rows.nodes[r, k], abs(rows.shares[r, k, 0])
        places[slot, BALLAST] = min(places[slot, BALLAST] + weight * cells, _MOST)


@inlined
def _load_thin(
    group: Group, c: CollisionData, r: int, a: int, b: int, push: float, layer: int
) -> None:
    """In layer 0 a solid or a rigid body presses on a node. In the others, such a node does."""
    rows, places = c.rows, group.layout.places
    is_heavy = rows.links[r, RIGID] >= 0 or c.mesh.traits[a, APART] + c.mesh.traits[b, APART] > 0
    if is_heavy == (layer > 0):
        return
    gap = c.mesh.rules.distance[a, b]
    first = second = 0.0
    for k in range(0 if is_heavy else rows.links[r, COUNT]):
        slot, weight = rows.nodes[r, k], rows.shares[r, k, 0]
        mass = weight * places[slot, BALLAST] * c.thin_masses[slot]
        first, second = first + max(mass, 0.0), second - min(mass, 0.0)
    for k in range(rows.links[r, COUNT] if push > 0 or first + second > 0 else 0):
        slot, weight = rows.nodes[r, k], rows.shares[r, k, 0]
        if c.thin_masses[slot] > 0:
            mass = places[slot, BALLAST] * c.thin_masses[slot]
            if is_heavy:
                mass += abs(weight) * push / gap
            elif abs(weight) > _SHARED:
                mass = max(mass, _HANDED * (second if weight > 0 else first))
            most = max(c.limits.ballast[a], c.limits.ballast[b])
            places[slot, BALLAST] = min(min(mass, most) / c.thin_masses[slot], _MOST)
