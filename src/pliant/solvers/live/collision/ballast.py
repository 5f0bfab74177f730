"""Gives the nodes of cloth and rods the inertia that their load calls for (selective mass scaling).

Contacts are solved in turn, so what is left of an error is about the move that the load would give
a node in one substep. Under a heavy body that is many gaps, and layers would be mixed up. So a node
that is pressed carries *ballast*, enough that its load moves it about a gap. Ballast has no weight,
so it changes no resting shape.
"""

from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import inlined
from pliant.compute.programs import Turn, stage
from pliant.contact.candidates import pair_kind
from pliant.geometry.vectors import dot, row
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.collision_mesh import APART
from pliant.solvers.live.collision.data import SLICED, CollisionData, window
from pliant.solvers.live.collision.pair_cache import UNTANGLE, slice_of
from pliant.solvers.live.constraints.rows import COUNT, IMPULSE, NORMAL, PAIR, RIGID, TERMS
from pliant.solvers.live.integrator import BALLAST

LAYERS = 3  # Of cloth, to which ballast is handed on.
_FADING = 0.4  # What is left of it when new planes are placed.
_SHARED = 0.1  # A node with less of a row's weight gets none from it.
_MOST = 40.0  # In the masses of its body's heaviest node. With more, a crushed cloth can explode.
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
    """In layer 0 a solid or a rigid body presses on a node. In the others, such a node does."""
    rows, places, pair = c.rows, group.layout.places, c.rows.links[r, PAIR]
    a = c.mesh.surface.body[c.pairs.corners[pair, 0]]
    b = c.mesh.surface.body[c.pairs.corners[pair, 3]]
    is_heavy = rows.links[r, RIGID] >= 0 or c.mesh.traits[a, APART] + c.mesh.traits[b, APART] > 0
    if is_heavy == (layer > 0) or pair_kind(c.pairs.keys[pair]) == UNTANGLE:
        return
    push = dot(row(rows.terms, TERMS * r + IMPULSE), row(rows.terms, TERMS * r + NORMAL))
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
