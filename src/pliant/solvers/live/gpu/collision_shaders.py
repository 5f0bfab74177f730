"""The shaders that search for contacts and give them their planes.

A thread searches for one facet, twice: first to count its pairs, and then, once all the counts
before it are known, to write them. The list is then the same in every run.
"""

from pliant.compute.gpu.primitives import atomic_add, atomic_swap, barrier, threads
from pliant.compute.gpu.shaders import shader
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.programs import RUNNING, Turn
from pliant.contact.broad_phase.bvh import fit_branches
from pliant.solvers.live.collision import broad_phase, pair_cache, refresh
from pliant.solvers.live.collision.contact_planes import place_plane
from pliant.solvers.live.collision.data import AHEAD, DUE, LOOK, SEARCH, window
from pliant.solvers.live.collision.mass_scaling import mark_grounded
from pliant.solvers.live.collision.patch_bvh import PATCH
from pliant.solvers.live.collision.vertex_motion import place_vertices
from pliant.solvers.live.constraints.impulses import bind
from pliant.solvers.live.constraints.rows import NO_BODY, PAIR
from pliant.solvers.live.gpu.buffers import Buffers
from pliant.solvers.live.gpu.colouring import CREW, WIDE, shared, spread


@shader(1)
def begin(w: Buffers, turn: Turn) -> None:
    refresh.begin_substep(w.group, w.contacts, turn)
    w.contacts.control[SEARCH] += w.gates[DUE]


@shader(1)
def end(w: Buffers, turn: Turn) -> None:
    refresh.end_substep(w.group, w.contacts, turn)


def _remember(w: Buffers, turn: Turn, time: float, search: int) -> None:
    c, pairs, memory, tally = w.contacts, w.contacts.pairs, w.contacts.memory, w.sorting.tally
    tally[0] = 0
    for job in range(len(c.vertex_spans)):
        for v in shared(turn, c.vertex_spans[job, 0], c.vertex_spans[job, 1]):
            place_vertices(w.group.layout, c.mesh, c.vertices, (v, v + 1), time, 0.0, search)
    barrier()
    for pair in shared(turn, 0, pairs.counts[0]):
        if pair_cache.is_memorable(pairs, pair, c.vertices.before):
            pair_cache.note_pair(pairs, pair, memory, atomic_add(tally, 0, 1))
    barrier()
    memory.sizes[0] = tally[0]


@shader(CREW, weight=32)
def remember(w: Buffers, turn: Turn) -> None:
    _remember(w, turn, w.group.substeps * w.group.h, w.contacts.control[SEARCH])


@shader(CREW, DUE, weight=32)
def index_memory(w: Buffers, turn: Turn) -> None:
    if turn.round:
        _remember(w, turn, turn.round * w.group.h, w.contacts.control[SEARCH] - 1)
    memory = w.contacts.memory
    mask = memory.sizes[1] = pair_cache.table_size(memory.sizes[0]) - 1
    for place in shared(turn, 0, mask + 1):
        memory.table[place] = -1
    barrier()
    for entry in shared(turn, 0, memory.sizes[0]):
        place, homeless = pair_cache.home_of(memory.keys[entry], mask), entry
        while homeless >= 0:  # Whatever it ousts moves on in its stead.
            homeless, place = atomic_swap(memory.table, place, homeless), (place + 1) & mask


@shader(WIDE, DUE)
def box(w: Buffers, turn: Turn) -> None:
    c = w.contacts
    broad_phase.set_courses(w.group, c, turn)
    for job in range(turn.task, len(c.vertex_spans), turn.tasks):
        for v in shared(turn, c.vertex_spans[job, 0], c.vertex_spans[job, 1]):
            broad_phase.box_vertices(w.group, c, v, v + 1, turn)


@shader(WIDE, DUE)
def fit_patches(w: Buffers, turn: Turn) -> None:
    c = w.contacts
    for job in range(turn.task, len(c.node_spans), turn.tasks):
        for node in shared(turn, c.node_spans[job, 0], c.node_spans[job, 1]):
            broad_phase.fit_nodes(c, node, node + 1)


@shader(CREW, DUE)
def fit_trees(w: Buffers, turn: Turn) -> None:
    colours = w.sorting.branches
    for colour in range(colours.firsts[1]):
        for job in shared(turn, colours.starts[colour], colours.starts[colour + 1]):
            fit_branches(w.contacts.mesh.tree, colours.jobs[job], colours.jobs[job] + 1)
        barrier()


@shader(WIDE, DUE, weight=64)
def find(w: Buffers, turn: Turn) -> None:
    """The repeat is twice the batch of facets, and one more to write them."""
    c, places, h, writes = w.contacts, w.sorting.places, w.group.h, turn.repeat & 1
    time, length, thread = turn.round * h, c.control[AHEAD] * h, threads() * turn.task + turn.member
    job = (turn.repeat >> 1) * threads() * turn.tasks + thread
    if job < len(places) - 1:
        first = places[job] if writes else 0
        last = min(places[job + 1], len(c.pairs.keys)) if writes else 0
        if first < last or not writes:
            leaf, only = c.leaves[job // PATCH], job % PATCH
            s = w.group.layout
            count = broad_phase.search_leaf(c, s, leaf, only, thread, time, length, first, last)
            if not writes:
                places[job] = count


@shader(CREW, DUE)
def add_up(w: Buffers, turn: Turn) -> None:
    """Turns the counts into places, and stops the frame if the list has too little room."""
    places, sums, pairs = w.sorting.places, w.sorting.sums, w.contacts.pairs
    share = (len(places) - 1) // threads() + 1
    own, total = range(share * turn.member, min(share * (turn.member + 1), len(places) - 1)), 0
    for job in own:
        total += places[job]
    sums[turn.member, 0], total = total, 0
    barrier()
    for member in range(turn.member):
        total += sums[member, 0]
    for job in own:
        places[job], total = total, total + places[job]
    if turn.member == threads() - 1:
        places[-1], pairs.counts[0] = total, min(total, len(pairs.keys))
        if total > len(pairs.keys):
            w.gates[RUNNING], pairs.counts[0] = 0, total


@shader(WIDE, LOOK)
def place(w: Buffers, turn: Turn) -> None:
    group, c = w.group, w.contacts
    time, length, only = turn.round * group.h, window(group, c, turn) * group.h, c.control[SEARCH]
    for job in range(turn.task, len(c.vertex_spans), turn.tasks):
        for v in shared(turn, c.vertex_spans[job, 0], c.vertex_spans[job, 1]):
            place_vertices(group.layout, c.mesh, c.vertices, (v, v + 1), time, length, only)


@shader(WIDE, LOOK, weight=2)
def place_planes(w: Buffers, turn: Turn) -> None:
    """A pair's row has the pair's own number."""
    c, s, h, substeps = w.contacts, w.group.layout, w.group.h, window(w.group, w.contacts, turn)
    for pair in spread(turn, 0, c.pairs.counts[0]):
        c.rows.links[pair, PAIR] = -1
        if place_plane(c, s, pair, pair, turn.round * h, h, substeps):
            bind(c.bodies, s, c.rows, (pair, pair + 1), h, NO_BODY)


@shader(WIDE, LOOK)
def find_backing(w: Buffers, turn: Turn) -> None:
    chunks = w.group.work.chunks
    for chunk in range(turn.task, len(chunks), turn.tasks):
        for slot in shared(turn, LANES * chunks[chunk, 0], LANES * chunks[chunk, 1]):
            mark_grounded(w.group, w.contacts, chunks[chunk, 3], slot)
