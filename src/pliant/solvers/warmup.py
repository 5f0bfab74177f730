"""Compiles the kernels ahead of need. Run as a module, it prints its progress from 0 to 1."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum
from subprocess import DEVNULL, PIPE
from typing import Any

import numpy as np

from pliant.compute import claims
from pliant.compute.cores import thread_count
from pliant.compute.processes import own_input, start_python, wait_for_parent
from pliant.geometry.shapes import ball, box, chain, sheet
from pliant.scene.body import Body, Kind, Meshing
from pliant.scene.field import Field
from pliant.scene.keys import Keys
from pliant.scene.mesh import Mesh
from pliant.scene.scene import Scene, SolverName


class Milestone(Enum):
    """What can run without compiling, once the progress has reached its value."""

    LONE_SOLID = 0.2  # In Live, with nothing but the ground to touch.
    SOLIDS = 0.5
    LIVE = 0.65
    FINAL = 0.9
    PLASTICITY = 1.0  # And garments, in both solvers.


_MODULE = "pliant.solvers.warmup"
# The order of each process that helps. Live's stages can be shared out, but most other kernels are
# met one after another, so each begins somewhere else.
_ROUTES = (
    (Milestone.SOLIDS, Milestone.FINAL, Milestone.PLASTICITY),
    (Milestone.LIVE, Milestone.PLASTICITY),
    (Milestone.FINAL,),
)
# The processor time that each of `compile_kernels`' reports took to come, with nothing compiled.
_SECONDS = (1, 17, 0, 1, 46, 0, 0, 24, 2, 0, 5, 27, 0, 10, 6)
_TRUSTED = 10  # Seconds of those. Until more have been timed, the pace stays near 1.
_CACHED = 0.15  # A step that takes less than this share of its time was loaded, not compiled.


class Forecast:
    """The time left of compiling everything, at the pace that this machine has shown so far."""

    def __init__(self, now: float) -> None:
        self._reports = [now]

    def note(self, now: float) -> None:
        """At each report of progress."""
        self._reports.append(now)

    def seconds_left(self, now: float) -> float:
        reports = self._reports[: len(_SECONDS) + 1]
        usual, taken = np.array(_SECONDS, float), np.diff([*reports, now])[: len(_SECONDS)]
        done = len(reports) - 1
        is_timed = taken > _CACHED * usual[: len(taken)]
        is_timed[done:] = taken[done:] > usual[done : done + 1]  # The one under way, if overdue.
        pace = (_TRUSTED + taken[is_timed].sum()) / (_TRUSTED + usual[: len(taken)][is_timed].sum())
        under_way = np.maximum(pace * usual[done : done + 1] - taken[done:], 0).sum()
        return float(under_way + pace * usual[done + 1 :].sum())


def _solid(name: str, x: float) -> Body:
    """An open box, which reaches the kernels that close holes."""
    vertices, triangles = box()
    mesh = Mesh(vertices, triangles[2:])
    return Body(name=name, kind=Kind.SOLID, mesh=mesh, resolution=0.5, location=(x, 0, 0))


def _forked() -> Body:
    """Three boxes in a U, whose prongs lie in the same cells."""
    vertices, triangles = box((1, 0.2, 0.2))
    side = np.array([0, 0.15, 0])
    parts = [vertices - side, vertices + side, vertices * (0.1, 2, 0.9) - (0.5, 0, 0)]
    faces = np.concatenate([triangles + n * len(vertices) for n in range(3)])
    mesh = Mesh(np.concatenate(parts), faces)
    return Body(name="fork", kind=Kind.SOLID, mesh=mesh, resolution=0.5)


def _touching_solids() -> list[Body]:
    """The ball is much denser than its cage, so it is thinned. It is checked for tets too."""
    dense = Mesh(*ball(0.5, 24))
    other = Body(name="ball", kind=Kind.SOLID, mesh=dense, resolution=0.5, location=(1, 0, 0))
    return [_solid("box", 0), replace(other, meshing=Meshing.CONFORMING)]


def _every_kind(divisions: int) -> list[Body]:
    def body(name: str, kind: Kind, mesh: Mesh, *location: float, **settings: Any) -> Body:
        return Body(name=name, kind=kind, mesh=mesh, location=location, **settings)

    cube, line = Mesh(*box()), np.linspace((0, 0, 0), (0.4, 0, 0), 4)
    bulge = Keys([(1, cube.vertices), (3, 1.01 * cube.vertices)])
    flesh = {"attach_stiffness": 0.5, "deform": bulge, "fibre_curve": line, "fail_stretch": 1.001}
    return [
        _solid("box", 0),
        body("flesh", Kind.SOLID, cube, -3, 0, 0, resolution=0.5, glue_to="box", **flesh),
        body("muscle", Kind.SOLID, cube, -3, 3, 0, resolution=1, fibre_curve=line, poisson=0.495),
        body("weak", Kind.SOLID, cube, -3, -3, 0, resolution=1, fail_stretch=2),
        body("cloth", Kind.CLOTH, Mesh(*sheet((0.5, 0.5), (3, 3))), 1.002, 0, 0.502),
        body("rod", Kind.ROD, Mesh(line, edges=chain(4)), 0.8, 0.4, 0.502),
        body("rigid", Kind.RIGID, cube, 1.002, 0, 0, driven=True),
        body("glue", Kind.COLLIDER, Mesh(*ball(0.5, divisions)), 0, 1.0005, 0, sticky=True),
        body("bulge", Kind.COLLIDER, cube, 0, -1.002, 0, deform=bulge),
        body("plate", Kind.COLLIDER, Mesh(*sheet()), 0, 0, 0.6),
    ]


def _tangled() -> list[Body]:
    """A sheet that lies exactly on a box, and another that is half inside it."""
    cloth = Mesh(*sheet((0.5, 0.5), (3, 3)))
    return [
        Body(name="crate", kind=Kind.COLLIDER, mesh=Mesh(*box()), location=(5, 0, 0)),
        Body(name="lying", kind=Kind.CLOTH, mesh=cloth, location=(5, 0, 0.5)),
        Body(name="sunk", kind=Kind.CLOTH, mesh=cloth, location=(5.5, 0, 0)),
    ]


def _plastic() -> list[Body]:
    line, cloth = np.linspace((0, 2, 0), (0.4, 2, 0), 4), Mesh(*sheet((0.5, 0.5), (3, 3)))
    return [
        replace(_solid("clay", 3), yield_stretch=1.03),
        Body(name="paper", kind=Kind.CLOTH, mesh=cloth, yield_angle=20),
        Body(name="wire", kind=Kind.ROD, mesh=Mesh(line, edges=chain(4)), yield_angle=2),
    ]


def _garments() -> list[Body]:
    """Two panels through a crate, which are sewn at once, inflated and torn."""
    vertices, triangles = sheet((0.5, 0.5), (3, 3))
    count, aside = len(vertices), np.array([0.501, 0, 0])
    mesh = Mesh(np.vstack([vertices, vertices + aside]), np.vstack([triangles, triangles + count]))
    seams = np.array([(count - 4 + n, count + n) for n in range(4)])
    own: dict[str, Any] = {"pressure": 1, "stretch_limit": 0.1, "fail_stretch": 1 + 1e-9}
    return [
        Body(name="crate", kind=Kind.COLLIDER, mesh=Mesh(*box()), location=(0, 6, -0.48)),
        Body(name="sail", kind=Kind.CLOTH, mesh=mesh, seams=seams, location=(0, 6, 0), **own),
    ]


def _simulate(milestone: Milestone) -> Iterator[float]:
    """A tiny scene, yielding the share that is done of it."""
    from pliant.solvers.estimate import estimate
    from pliant.solvers.simulation import Simulation

    live, final = SolverName.LIVE, SolverName.FINAL
    bodies, solvers = {
        Milestone.LONE_SOLID: ([_forked()], [live]),
        Milestone.SOLIDS: (_touching_solids(), [live]),
        Milestone.LIVE: (_every_kind(24), [live]),
        Milestone.FINAL: ([*_every_kind(3), *_tangled()], [final]),
        Milestone.PLASTICITY: ([*_plastic(), *_garments()], [live, final]),
    }[milestone]
    fields = [Field()] * (milestone is Milestone.LIVE)
    scene = Scene(bodies=bodies, fields=fields, ground=True, ground_height=-0.5)
    estimate(replace(scene, solver=solvers[0]))
    yield 0.2
    simulations = [Simulation(replace(scene, solver=solver), warn=False) for solver in solvers]
    yield 0.8
    for simulation in 2 * simulations:
        simulation.step()
    yield 1.0


def compile_kernels(last: Milestone = Milestone.LONE_SOLID) -> Iterator[float]:
    """For each milestone up to `last`, yielding the share done of all.

    As soon as a kernel is missing, further processes help, one for each further core.
    """
    with contextlib.ExitStack() as stack:
        routes = [*_ROUTES[: thread_count() - 1]]

        def call_for_help() -> None:
            while routes:
                names = [each.name for each in routes.pop() if each.value <= last.value]
                if names:
                    with contextlib.suppress(OSError):
                        helper = start_python(["-m", _MODULE, *names], stdin=PIPE, stderr=DEVNULL)
                        stack.enter_context(helper)
                        stack.callback(helper.kill)

        stack.enter_context(claims.sharing(call_for_help))
        done = 0.0
        for milestone in (each for each in Milestone if each.value <= last.value):
            for share in _simulate(milestone):
                yield milestone.value - (1 - share) * (milestone.value - done)
            done = milestone.value


def _help(names: list[str]) -> None:
    def end_with_parent(pipe: int) -> None:
        wait_for_parent(pipe)
        os._exit(0)

    threading.Thread(target=end_with_parent, args=(own_input(),), daemon=True).start()
    with claims.sharing():
        for name in names:
            list(_simulate(Milestone[name]))


if __name__ == "__main__":
    if sys.argv[1:]:
        _help(sys.argv[1:])
    else:
        for share in compile_kernels(Milestone.PLASTICITY):
            print(share, flush=True)
