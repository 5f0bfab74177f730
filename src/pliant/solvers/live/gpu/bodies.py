"""The shaders that sweep elements, the ground and glue, level by level."""

from typing import Any

from pliant.compute.gpu.primitives import atomic_add, barrier, one, threads
from pliant.compute.gpu.shaders import Shader, shader
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.programs import Turn
from pliant.geometry.vectors import add, put, row, subtract
from pliant.solvers.live import grabbing, strains
from pliant.solvers.live.cells import relax_cells
from pliant.solvers.live.flesh import glue, solids
from pliant.solvers.live.flesh.arrays import FIBRES, TEARS
from pliant.solvers.live.frame import adopt_fit, ground_sweeps, move_anchor, plates_due
from pliant.solvers.live.gpu.levels import CREW, WIDE, shared, spread
from pliant.solvers.live.gpu.world import World
from pliant.solvers.live.ground import is_near, is_touching, renew_touch, solve_probe
from pliant.solvers.live.layout import BLOCKS, BODY, Elements, Layout
from pliant.solvers.live.rigid_motion import MOMENTS, fit_in_float32

_SLAB = 32  # Threads, which is about the elements in one of its levels.


def _cell_shader(sweep: Any, is_plain: bool) -> Shader:
    def relax_level(w: World, turn: Turn) -> None:
        s, flesh, levels = w.group.layout, w.group.flesh, w.plan.cells
        for job in spread(turn, levels.starts[turn.repeat], levels.starts[turn.repeat + 1]):
            element, body = levels.jobs[job]
            ports = s.places, s.moves, s.forces, s.cells.corners, s.cells.rest, s.cells.kept
            if is_plain:
                one(sweep, element, (*ports, s.steps[body]))
            else:
                muscle, tear = flesh.shifts[body, FIBRES], flesh.shifts[body, TEARS]
                own = flesh.fibres[muscle:], flesh.tensions[muscle:], flesh.tears[tear:]
                one(sweep, element, (*ports, *own, s.steps[body]))

    return shader(WIDE)(relax_level)


# By the owners of `Plan.cells`. The repeat is the level.
RELAX_CELLS = [_cell_shader(relax_cells, True)]
RELAX_CELLS += [_cell_shader(sweep, False) for _, sweep in sorted(solids.SWEEPS.items())]


def _relax_kind(
    w: World, turn: Turn, slab: int, kind: int, sweep: Any, own: Elements, blocks: tuple[int, int]
) -> None:
    s, levels, owner = w.group.layout, w.plan.strained, len(strains.STRAINED) * slab + kind
    step = s.steps[w.plan.slabs[slab, BODY]]
    for level in range(levels.firsts[owner], levels.firsts[owner + 1]):
        for job in shared(turn, levels.starts[level], levels.starts[level + 1]):
            element = levels.jobs[job]
            if LANES * blocks[0] <= element < LANES * blocks[1]:
                ports = s.places, s.moves, s.forces, own.corners, own.rest, own.kept, step
                one(sweep, element, ports)
        barrier()


@shader(_SLAB)
def relax_slabs(w: World, turn: Turn) -> None:
    """Cloth has some forty levels, too many for a dispatch each. So a workgroup takes a slab."""
    s, halves = w.group.layout, w.plan.halves
    for slab in range(halves[turn.repeat] + turn.task, halves[turn.repeat + 1], turn.tasks):
        b = w.plan.slabs[slab, BLOCKS:]
        due = plates_due(s.steps[w.plan.slabs[slab, BODY]], turn.round, b[2], b[3])
        _relax_kind(w, turn, slab, 0, strains.relax_plates, s.plates, due)
        _relax_kind(w, turn, slab, 1, strains.relax_membranes, s.membranes, (b[4], b[5]))
        _relax_kind(w, turn, slab, 2, strains.relax_bends, s.bends, (b[6], b[7]))
        _relax_kind(w, turn, slab, 3, strains.relax_stretches, s.stretches, (b[8], b[9]))


@shader(CREW)
def drive(w: World, turn: Turn) -> None:
    group, grip, partial = w.group, w.group.grip, w.plan.partial
    for hook in shared(turn, 0, len(group.work.hooks)):
        move_anchor(group, hook, turn)
    if len(grip.nodes):
        place, velocity, lightness = grabbing.gripped(group.layout, grip, turn.member, threads())
        put(partial, 3 * turn.member, place)
        put(partial, 3 * turn.member + 1, velocity)
        partial[turn.member, 2, 0] = lightness
        barrier()
        lag, velocity, lightness = row(grip.goal, 0), (0.0, 0.0, 0.0), 0.0
        for member in range(threads()):
            lag = subtract(lag, row(partial, 3 * member))
            velocity = add(velocity, row(partial, 3 * member + 1))
            lightness += partial[member, 2, 0]
        change = grabbing.spring(grip, lag, velocity, lightness, group.h)
        grabbing.pull_nodes(group.layout, grip, change, turn.member, threads())


def _ground_ports(s: Layout, body: int) -> Any:
    return s.places, s.moves, s.probe_nodes, s.probe_weights, s.touch, s.steps[body]


@shader(WIDE)
def list_probes(w: World, turn: Turn) -> None:
    """Their order within a level is left to chance, and changes nothing."""
    s, plan = w.group.layout, w.plan
    for probe in spread(turn, 0, len(plan.probe_places)):
        body, level = plan.probe_places[probe]
        ports = _ground_ports(s, body)
        if body >= 0 and (is_touching(ports, probe) or is_near(ports, probe)):
            s.near[plan.probes.starts[level] + atomic_add(plan.near_counts, level, 1)] = probe


@shader(CREW)
def ground(w: World, turn: Turn) -> None:
    s, levels, counts = w.group.layout, w.plan.probes, w.plan.near_counts
    for owner in range(turn.task, len(w.group.work.grounds), turn.tasks):
        body, first, last = (
            w.group.work.grounds[owner, 0],
            levels.firsts[owner],
            levels.firsts[owner + 1],
        )
        ports = _ground_ports(s, body)
        for sweep in range(turn.repeat, 1 + ground_sweeps(s, body)):
            for level in range(first, last):
                start, count = levels.starts[level], counts[level]
                for job in shared(turn, start, start + count):
                    probe = s.near[job]
                    if sweep:
                        solve_probe(ports, probe)
                    elif is_touching(ports, probe):
                        renew_touch(probe, probe + 1, ports)
                if count:
                    barrier()
        barrier()
        for level in shared(turn, first, last if turn.repeat else first):
            counts[level] = 0


@shader(CREW)
def bond(w: World, turn: Turn) -> None:
    """Two-way glue goes back through its levels, as the CPU does through its nodes."""
    s, g, levels, h = w.group.layout, w.group.flesh.glue, w.plan.bonds, w.group.h
    for index in range(len(g.links)):
        link, first, last = g.links[index], levels.firsts[index], levels.firsts[index + 1]
        for visit in range(first, 2 * last - first - 1 if link[glue.TWO_WAY] else last):
            level = min(visit, 2 * last - 2 - visit)
            for job in shared(turn, levels.starts[level], levels.starts[level + 1]):
                if turn.repeat == 0 and visit < last:
                    glue.begin_bond(s, g, link, levels.jobs[job], turn.round * h)
                glue.solve_bond(s, g, link, levels.jobs[job], turn.round * h + h)
            barrier()


@shader(MOMENTS)
def fit_parts(w: World, turn: Turn) -> None:
    """A thread sums each moment."""
    s, moments = w.group.layout, w.group.moments
    for index in range(turn.task, len(w.plan.parts), turn.tasks):
        (part, first, last), total = w.plan.parts[index], 0.0
        for chunk in range(first, last):
            total += moments[chunk, turn.member, 0]
            moments[chunk, turn.member, 0] = 0
        s.part_moments[part, turn.member, 0] = total
        barrier()
        if turn.member == 0:
            fit_in_float32(part, part + 1, (s.part_moments, s.freedom, s.fitted))
            adopt_fit(s, part)
