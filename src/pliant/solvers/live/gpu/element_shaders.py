"""The shaders that sweep elements, the ground and glue, colour by colour."""

from typing import Any

from pliant.compute.gpu.primitives import atomic_add, barrier, one, threads
from pliant.compute.gpu.shaders import Shader, shader
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.programs import Turn
from pliant.geometry.vectors import add, put, row, subtract
from pliant.solvers.live.body_stages import adopt_fit, ground_sweeps, move_anchor, plates_due
from pliant.solvers.live.collision.ground import is_near, is_touching, renew_touch, solve_probe
from pliant.solvers.live.constraints import glue, grab
from pliant.solvers.live.damping import MOMENTS, fit_in_float32
from pliant.solvers.live.elements import cell_variants, strain_elements
from pliant.solvers.live.elements.flesh import FIBRES, TEARS
from pliant.solvers.live.elements.tet_cells import relax_cells
from pliant.solvers.live.gpu.buffers import Buffers
from pliant.solvers.live.gpu.colouring import CREW, WIDE, shared, spread
from pliant.solvers.live.layout import BLOCKS, BODY, Elements, Layout

_SLAB = 32  # Threads, which is about the elements in one of its colours.


def _cell_shader(sweep: Any, is_plain: bool) -> Shader:
    def relax_colour(w: Buffers, turn: Turn) -> None:
        s, flesh, colours = w.group.layout, w.group.flesh, w.plan.cells
        for job in spread(turn, colours.starts[turn.repeat], colours.starts[turn.repeat + 1]):
            element, body = colours.jobs[job]
            ports = s.places, s.moves, s.forces, s.cells.corners, s.cells.rest, s.cells.kept
            if is_plain:
                one(sweep, element, (*ports, s.steps[body]))
            else:
                muscle, tear = flesh.shifts[body, FIBRES], flesh.shifts[body, TEARS]
                own = flesh.fibres[muscle:], flesh.tensions[muscle:], flesh.tears[tear:]
                one(sweep, element, (*ports, *own, s.steps[body]))

    return shader(WIDE)(relax_colour)


# By the owners of `Plan.cells`. The repeat is the colour.
RELAX_CELLS = [_cell_shader(relax_cells, True)]
RELAX_CELLS += [_cell_shader(sweep, False) for _, sweep in sorted(cell_variants.SWEEPS.items())]


def _relax_kind(
    w: Buffers, turn: Turn, slab: int, kind: int, sweep: Any, own: Elements, blocks: tuple[int, int]
) -> None:
    s, colours, owner = w.group.layout, w.plan.strained, len(strain_elements.STRAINED) * slab + kind
    step = s.steps[w.plan.slabs[slab, BODY]]
    for colour in range(colours.firsts[owner], colours.firsts[owner + 1]):
        for job in shared(turn, colours.starts[colour], colours.starts[colour + 1]):
            element = colours.jobs[job]
            if LANES * blocks[0] <= element < LANES * blocks[1]:
                ports = s.places, s.moves, s.forces, own.corners, own.rest, own.kept, step
                one(sweep, element, ports)
        barrier()


@shader(_SLAB)
def relax_slabs(w: Buffers, turn: Turn) -> None:
    """Cloth has some forty colours, too many for a dispatch each. So a workgroup takes a slab."""
    s, halves = w.group.layout, w.plan.halves
    for slab in range(halves[turn.repeat] + turn.task, halves[turn.repeat + 1], turn.tasks):
        b = w.plan.slabs[slab, BLOCKS:]
        due = plates_due(s.steps[w.plan.slabs[slab, BODY]], turn.round, b[2], b[3])
        _relax_kind(w, turn, slab, 0, strain_elements.relax_plates, s.plates, due)
        _relax_kind(w, turn, slab, 1, strain_elements.relax_membranes, s.membranes, (b[4], b[5]))
        _relax_kind(w, turn, slab, 2, strain_elements.relax_bends, s.bends, (b[6], b[7]))
        _relax_kind(w, turn, slab, 3, strain_elements.relax_stretches, s.stretches, (b[8], b[9]))


@shader(CREW)
def drive(w: Buffers, turn: Turn) -> None:
    group, grip, partial = w.group, w.group.grip, w.plan.partial
    for hook in shared(turn, 0, len(group.work.hooks)):
        move_anchor(group, hook, turn)
    if len(grip.nodes):
        place, velocity, lightness = grab.gripped(group.layout, grip, turn.member, threads())
        put(partial, 3 * turn.member, place)
        put(partial, 3 * turn.member + 1, velocity)
        partial[turn.member, 2, 0] = lightness
        barrier()
        lag, velocity, lightness = row(grip.goal, 0), (0.0, 0.0, 0.0), 0.0
        for member in range(threads()):
            lag = subtract(lag, row(partial, 3 * member))
            velocity = add(velocity, row(partial, 3 * member + 1))
            lightness += partial[member, 2, 0]
        change = grab.spring(grip, lag, velocity, lightness, group.h)
        grab.pull_nodes(group.layout, grip, change, turn.member, threads())


def _ground_ports(s: Layout, body: int) -> Any:
    return s.places, s.moves, s.probe_nodes, s.probe_weights, s.touch, s.steps[body]


@shader(WIDE)
def list_probes(w: Buffers, turn: Turn) -> None:
    """Their order within a colour is left to chance, and changes nothing."""
    s, plan = w.group.layout, w.plan
    for probe in spread(turn, 0, len(plan.probe_places)):
        body, colour = plan.probe_places[probe]
        ports = _ground_ports(s, body)
        if body >= 0 and (is_touching(ports, probe) or is_near(ports, probe)):
            s.near[plan.probes.starts[colour] + atomic_add(plan.near_counts, colour, 1)] = probe


@shader(CREW)
def ground(w: Buffers, turn: Turn) -> None:
    s, colours, counts = w.group.layout, w.plan.probes, w.plan.near_counts
    for owner in range(turn.task, len(w.group.work.grounds), turn.tasks):
        body, first, last = (
            w.group.work.grounds[owner, 0],
            colours.firsts[owner],
            colours.firsts[owner + 1],
        )
        ports = _ground_ports(s, body)
        for sweep in range(turn.repeat, 1 + ground_sweeps(s, body)):
            for colour in range(first, last):
                start, count = colours.starts[colour], counts[colour]
                for job in shared(turn, start, start + count):
                    probe = s.near[job]
                    if sweep:
                        solve_probe(ports, probe)
                    elif is_touching(ports, probe):
                        renew_touch(probe, probe + 1, ports)
                if count:
                    barrier()
        barrier()
        for colour in shared(turn, first, last if turn.repeat else first):
            counts[colour] = 0


@shader(CREW)
def bond(w: Buffers, turn: Turn) -> None:
    """Two-way glue goes back through its colours, as the CPU does through its nodes."""
    s, g, colours, h = w.group.layout, w.group.flesh.glue, w.plan.bonds, w.group.h
    for index in range(len(g.links)):
        link, first, last = g.links[index], colours.firsts[index], colours.firsts[index + 1]
        for visit in range(first, 2 * last - first - 1 if link[glue.TWO_WAY] else last):
            colour = min(visit, 2 * last - 2 - visit)
            for job in shared(turn, colours.starts[colour], colours.starts[colour + 1]):
                if turn.repeat == 0 and visit < last:
                    glue.begin_bond(s, g, link, colours.jobs[job], turn.round * h)
                glue.solve_bond(s, g, link, colours.jobs[job], turn.round * h + h)
            barrier()


@shader(MOMENTS)
def fit_parts(w: Buffers, turn: Turn) -> None:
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
