"""The shaders that fill the `schedule` whenever planes are placed.

Within a tile, each row has a ticket, and joins the next colour once no row that it meets has a
better one (Luby 1986). Tickets and tiles follow from the rows' numbers, so the result repeats.
"""

from pliant.compute.gpu.primitives import atomic_add, atomic_max, barrier, threads
from pliant.compute.gpu.shaders import shader
from pliant.compute.programs import RUNNING, Turn
from pliant.solvers.live.collision.data import LOOK
from pliant.solvers.live.constraints.rows import COUNT, PAIR, RIGID
from pliant.solvers.live.gpu.buffers import Buffers
from pliant.solvers.live.gpu.colouring import CREW, WIDE, shared, spread
from pliant.solvers.live.gpu.schedule import (
    HARD,
    KINDS,
    LAST,
    MOST_TILES,
    SOFT,
    is_tiled,
    span_of,
    ticket,
    tile_at,
    tiles_for,
    tiles_in,
)

_SHUFFLE = 37  # Odd. If each tile outbid the one before it, a phase would free one layer of a pile.


def _kind_of(w: Buffers, pair: int) -> int:
    """It is -1 if the pair has no row."""
    links = w.contacts.rows.links
    is_hard = (links[pair, COUNT] == 0) & (links[pair, RIGID] >= 0)
    return int(is_hard) if links[pair, PAIR] >= 0 else -1


@shader(CREW, LOOK, weight=32)
def list_rows(w: Buffers, turn: Turn) -> None:
    """The repeat says whether the frame has dispatches for tiles. If it needs them, it stops."""
    s, sums, pairs = w.sorting.schedule, w.sorting.sums, w.contacts.pairs.counts[0]
    share = pairs // threads() + 1
    own, soft, hard = range(share * turn.member, min(share * (turn.member + 1), pairs)), 0, 0
    for pair in own:
        kind = _kind_of(w, pair)
        soft, hard = soft + (kind == SOFT), hard + (kind == HARD)
    sums[turn.member, SOFT], sums[turn.member, HARD] = soft, hard
    barrier()
    soft = hard = softs = hards = 0
    for member in range(threads()):
        if member == turn.member:
            soft, hard = softs, hards
        softs, hards = softs + sums[member, SOFT], hards + sums[member, HARD]
    is_many = softs + hards > s.few
    for pair in own:
        kind = _kind_of(w, pair)
        place = soft if kind == SOFT else softs + hard
        if kind >= 0:
            s.listed[place], s.phases[place] = pair, 0 if is_many else LAST
        soft, hard = soft + (kind == SOFT), hard + (kind == HARD)
    for mover in shared(turn, 0, len(s.owners) if is_many else 0):
        s.owners[mover] = 0
    if turn.member == 0:
        s.starts[HARD], s.starts[KINDS], s.peak[0] = (
            softs,
            softs + hards,
            max(s.peak[0], softs + hards),
        )
        for kind in range(KINDS):
            count = max(softs if kind == SOFT else hards, 1)
            s.sizes[kind] = -(-count // tiles_for(count, s.few)) if is_many else count
        if is_many and not turn.repeat:
            w.gates[RUNNING] = 0


def _moved(w: Buffers, r: int) -> range:
    """Its nodes are counted from 0, and its rigid bodies back from -1."""
    links = w.contacts.rows.links
    return range(-(links[r, RIGID] >= 0) - (links[r, RIGID + 1] >= 0), links[r, COUNT])


def _mover(w: Buffers, r: int, k: int) -> int:
    if k >= 0:
        return w.contacts.rows.nodes[r, k]
    return len(w.contacts.backing) + w.sorting.copies.links[r, RIGID - 1 - k]


def _bid(phase: int, tile: int) -> int:
    return (phase + 1) * MOST_TILES + tile * _SHUFFLE % MOST_TILES


@shader(WIDE, LOOK)
def bid(w: Buffers, turn: Turn) -> None:
    """Each tile asks for all that its waiting rows move. The repeat is the phase."""
    s, phase = w.sorting.schedule, turn.repeat
    for place in spread(turn, 0, s.starts[KINDS] if is_tiled(s) else 0):
        if s.phases[place] == phase:
            r, own = s.listed[place], _bid(phase, tile_at(s, place, phase)[1])
            for k in _moved(w, r):
                atomic_max(s.owners, _mover(w, r, k), own)


def _admit(w: Buffers, turn: Turn, tile: int, span: tuple[int, int], tally: int) -> None:
    """Lists the rows that run in this phase, and leaves the others for the next."""
    s, phase = w.sorting.schedule, turn.repeat
    for place in shared(turn, *span):
        if s.phases[place] == phase:
            r, is_own = s.listed[place], True
            if phase < LAST:
                for k in _moved(w, r):
                    is_own &= s.owners[_mover(w, r, k)] == _bid(phase, tile)
            if is_own:
                s.waiting[0, span[0] + atomic_add(s.tallies, tally, 1)] = r
            else:
                s.phases[place] = phase + 1


def _colour_tile(w: Buffers, turn: Turn, kind: int, tile: int) -> None:
    s, phase = w.sorting.schedule, turn.repeat
    first, last = span_of(s, kind, phase, tile)
    won = 2 * (kind * MOST_TILES + tile)
    lost = won + 1
    s.tallies[won] = s.tallies[lost] = 0
    barrier()
    _admit(w, turn, tile, (first, last), lost)
    barrier()
    colour, earlier, count = 0, 0, s.tallies[lost]
    while count > 0:
        waiting, later = s.waiting[colour & 1], s.waiting[1 - (colour & 1)]
        earlier += count
        for job in shared(turn, first, first + count):
            r = waiting[job]
            for k in _moved(w, r):
                atomic_max(s.claims, _mover(w, r, k), ticket(r))
        barrier()
        for job in shared(turn, first, first + count):
            r, wins = waiting[job], True
            for k in _moved(w, r):
                wins &= s.claims[_mover(w, r, k)] == ticket(r)
            if wins:
                s.jobs[phase, first + atomic_add(s.tallies, won, 1)] = r
                for k in _moved(w, r):
                    s.claims[_mover(w, r, k)] = 0
            else:
                later[first + atomic_add(s.tallies, lost, 1) - earlier] = r
        barrier()
        s.ends[phase, first + colour] = first + s.tallies[won]
        # The best ticket always wins. But a driver that has cut a loop short must not hang here.
        colour, count = colour + 1, min(s.tallies[lost] - earlier, count - 1)
    s.colours[phase, kind, tile] = colour


@shader(CREW, LOOK, weight=128)
def colour_tiles(w: Buffers, turn: Turn) -> None:
    """The repeat is the phase."""
    s = w.sorting.schedule
    for kind in range(KINDS if is_tiled(s) or turn.repeat == LAST else 0):
        for tile in range(turn.task, tiles_in(s, kind, turn.repeat), turn.tasks):
            _colour_tile(w, turn, kind, tile)
