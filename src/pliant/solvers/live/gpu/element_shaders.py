"""The shaders that sweep elements and the ground, colour by colour."""

from collections.abc import Callable
from functools import cache, reduce
from typing import Any

from pliant.compute.gpu.primitives import atomic_add, barrier, one, threads
from pliant.compute.gpu.shaders import Shader, shader
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.programs import Turn
from pliant.geometry.vectors import add, put, row, subtract
from pliant.solvers.live.body_stages import adopt_fit, ground_sweeps, is_clamped, move_anchor
from pliant.solvers.live.collision.ground import is_near, is_touching, renew_touch, solve_probe
from pliant.solvers.live.constraints import grab
from pliant.solvers.live.damping import MOMENTS, fit_in_float32
from pliant.solvers.live.elements.cell_variants import cell_ports, cell_sweep
from pliant.solvers.live.elements.kinds import STRAIN_KINDS, StrainKind, kinds_in
from pliant.solvers.live.elements.strain_elements import sweep_of
from pliant.solvers.live.elements.strain_stages import blocks_due
from pliant.solvers.live.gpu.buffers import Buffers
from pliant.solvers.live.gpu.colouring import CREW, WIDE, shared, spread
from pliant.solvers.live.layout import BODY, SIGNATURE, Layout

_SLAB = 32  # Threads, which is about the elements in one of its colours.


@cache
def cell_shader(signature: int) -> Shader:
    """The repeat is the colour."""
    sweep = cell_sweep(signature)

    def relax_colour(w: Buffers, turn: Turn) -> None:
        colours = w.plan.cells
        for job in spread(turn, colours.starts[turn.repeat], colours.starts[turn.repeat + 1]):
            element, body = colours.jobs[job]
            one(sweep, element, cell_ports(w.group, body, 0))

    return shader(WIDE, weight=5)(relax_colour)


def _nothing(_w: Buffers, _turn: Turn, _slab: int) -> None:
    return


def _followed_by(before: Callable[..., None], kind: StrainKind) -> Callable[..., None]:
    sweep, place, is_limp = sweep_of(kind), kind.place, kind.relaxation.is_limp

    def relax_kind(w: Buffers, turn: Turn, slab: int) -> None:
        before(w, turn, slab)
        s, colours, owner = w.group.layout, w.plan.strained, len(STRAIN_KINDS) * slab + place
        own, step = s.strained[place], s.steps[w.plan.slabs[slab, BODY]]
        first, last = blocks_due(w.plan.slabs[slab], place, is_limp, step, turn.round)
        for colour in range(colours.firsts[owner], colours.firsts[owner + 1]):
            for job in shared(turn, colours.starts[colour], colours.starts[colour + 1]):
                element = colours.jobs[job]
                if LANES * first <= element < LANES * last:
                    ports = s.places, s.moves, s.forces, own.corners, own.rest, own.kept, step
                    one(sweep, element, ports)
            barrier()

    return relax_kind


@cache
def slab_shader(signature: int) -> Shader:
    """Cloth has some forty colours, too many for a dispatch each. So a workgroup takes a slab."""
    relax_slab: Callable[..., None] = reduce(_followed_by, kinds_in(signature), _nothing)

    def relax_slabs(w: Buffers, turn: Turn) -> None:
        halves = w.plan.halves
        for slab in range(halves[turn.repeat] + turn.task, halves[turn.repeat + 1], turn.tasks):
            if w.plan.slabs[slab, SIGNATURE] == signature:
                relax_slab(w, turn, slab)

    return shader(_SLAB, weight=64)(relax_slabs)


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


@shader(CREW, weight=32)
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
            fit_in_float32(
                part,
                part if is_clamped(s, part) else part + 1,
                (s.part_moments, s.freedom, s.fitted),
            )
            adopt_fit(s, part)
