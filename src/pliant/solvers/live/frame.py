"""One frame of one solid, as a single kernel call that a team of threads shares."""

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.compute.team import claim, share, wait
from pliant.solvers.live.cells import relax_cells
from pliant.solvers.live.ground import begin_touches, solve_touches
from pliant.solvers.live.layout import Layout
from pliant.solvers.live.nodes import integrate, predict
from pliant.solvers.live.rigid_motion import fit, measure

_PREDICT, _GROUND_BEFORE, _EVEN_CELLS, _ODD_CELLS, _GROUND_AFTER, _INTEGRATE, _FIT, _STAGES = range(
    8
)


@kernel
def advance(
    board: Array, member: int, solid: Layout, step: Array, substeps: int, ground: bool
) -> None:
    """With no substeps, it only fits the rigid motion to the state as it stands."""
    phase = 0
    for turn in range(substeps * _STAGES if substeps else 2):
        stage = turn % _STAGES if substeps else _INTEGRATE + turn
        if not ground and stage in (_GROUND_BEFORE, _GROUND_AFTER):
            continue
        task = claim(board, member, phase)
        while task >= 0:
            if stage in (_EVEN_CELLS, _ODD_CELLS):
                half = stage - _EVEN_CELLS
                batches = solid.batches[solid.halves[half] : solid.halves[half + 1] + 1]
                first, last = share(board, task, batches[0], batches[-1])
                _cells(solid, step, _whole(batches, first), _whole(batches, last))
            elif stage in (_PREDICT, _INTEGRATE):
                for chunk in range(*share(board, task, 0, len(solid.chunks))):
                    _nodes(solid, step, chunk, stage, substeps > 0)
            elif task == 0 and stage == _FIT:
                _fit(solid)
            elif task == 0:
                _ground(solid, step, stage == _GROUND_BEFORE)
            task = claim(board, member, phase)
        wait(board, member, phase)
        phase += 1


@helper
def _whole(batches: Array, block: int) -> int:
    """The start of the batch nearest to a block, since no two threads may share a batch."""
    nearest: int = batches[0]
    for start in batches:
        if abs(start - block) < abs(nearest - block):
            nearest = start
    return nearest


@helper
def _cells(s: Layout, step: Array, first: int, last: int) -> None:
    relax_cells(first, last, (s.places, s.moves, s.forces, s.corners, s.fill, s.stresses, step))


@helper
def _nodes(s: Layout, step: Array, chunk: int, stage: int, moved: bool) -> None:
    first, last, rigid = s.chunks[chunk, 0], s.chunks[chunk, 1], s.rigid[s.chunks[chunk, 2]]
    if stage == _PREDICT:
        predict(first, last, (s.places, s.moves, s.forces, s.motion, s.traits, rigid, step))
        return
    if moved:
        integrate(first, last, (s.places, s.moves, s.motion, step))
    measure(first, last, (s.places, s.motion, s.traits, rigid, s.chunk_moments[chunk]))


@helper
def _fit(s: Layout) -> None:
    for chunk in range(len(s.chunks)):
        for field in range(s.chunk_moments.shape[1]):
            moment = 0.0
            for lane in range(s.chunk_moments.shape[2]):
                moment += s.chunk_moments[chunk, field, lane]
                s.chunk_moments[chunk, field, lane] = 0
            s.part_moments[s.chunks[chunk, 2], field, 0] += moment
    fit(0, len(s.rigid), (s.part_moments, s.freedom, s.fitted))
    for part in range(len(s.rigid)):
        for field in range(s.rigid.shape[1]):  # Both copies of the centre must round alike.
            s.rigid[part, field] = s.fitted[part, field, 0]
            s.fitted[part, field, 0] = s.rigid[part, field]
        for field in range(s.part_moments.shape[1]):
            s.part_moments[part, field, 0] = 0


@helper
def _ground(s: Layout, step: Array, begin: bool) -> None:
    ports = (s.places, s.moves, s.probe_nodes, s.probe_weights, s.touch, step)
    if begin:
        begin_touches(ports, s.near)
    solve_touches(ports, s.near)
