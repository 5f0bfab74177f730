"""Sorts the contacts into domains that threads can solve at once, and a border between them.

The rows come in the order of the surface, and are dealt out evenly. A node belongs to the domain of
the first row that has it, and a row whose nodes belong to two domains is on the border. None of
that depends on the threads.
"""

from pliant.compute.jit import helper, inlined
from pliant.compute.programs import Turn, stage
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.data import DOMAINS, LOOK, PUSHES, SLICED, SWEEPS, CollisionData
from pliant.solvers.live.collision.pair_cache import slice_of
from pliant.solvers.live.constraints.rows import COUNT, RIGID

BORDER = DOMAINS
_FEWEST_ROWS = 600  # To share.
_MOST_SWEEPS, _SPARE_ROWS = 4, 600  # Few contacts are swept more often.


@inlined
def sweeps_for(c: CollisionData, rows: int) -> int:
    return int(max(c.control[SWEEPS], min(_SPARE_ROWS // (rows + 1), _MOST_SWEEPS)))


@helper
def _deal(c: CollisionData, count: int) -> None:
    """Leaves each row's domain in the second row of `order`, in the order of the slices."""
    rows, owners, seen = c.rows, c.owners, 0
    for slot in range(len(owners)):
        owners[slot] = -1
    for part in range(c.control[SLICED]):
        for r in range(*slice_of(c.pairs, rows.counts, part)):
            domain = -1
            for k in range(rows.links[r, COUNT]):
                owner = owners[rows.nodes[r, k]]
                if owner >= 0:
                    domain = owner if domain < 0 or domain == owner else BORDER
            dealt = DOMAINS * seen // count
            if rows.links[r, RIGID] >= 0 or 0 <= domain < dealt - 1:
                domain = BORDER  # An early domain would otherwise spread over all that it touches.
            domain = dealt if domain < 0 else domain
            for k in range(rows.links[r, COUNT] * (domain != BORDER)):
                owners[rows.nodes[r, k]] = domain
            rows.order[1, seen], seen = domain, seen + 1


@stage(alone=True, gate=LOOK)
def sort_into_domains(_group: Group, c: CollisionData, _turn: Turn) -> None:
    rows, starts, count = c.rows, c.domain_starts, 0
    for part in range(c.control[SLICED]):
        count += rows.counts[part]
    # Cages and rigid bodies take more sweeps, and in a pile most of their rows are on the border.
    is_shared = count >= _FEWEST_ROWS and c.control[SWEEPS] == 1
    c.gates[PUSHES] = 1 + 2 * sweeps_for(c, count) * is_shared
    if is_shared:
        _deal(c, count)
    for domain in range(len(starts)):
        starts[domain] = 0
    for k in range(count):
        rows.order[1, k] = rows.order[1, k] if is_shared else BORDER
        starts[rows.order[1, k] + 2] += 1
    for domain in range(2, len(starts)):
        starts[domain] += starts[domain - 1]
    seen = 0
    for part in range(c.control[SLICED]):
        for r in range(*slice_of(c.pairs, rows.counts, part)):
            rows.order[0, starts[rows.order[1, seen] + 1]] = r
            starts[rows.order[1, seen] + 1] += 1
            seen += 1
