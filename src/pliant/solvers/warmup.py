"""Compiles the kernels ahead of need, by simulating tiny scenes.

Run as a module, it takes the names of milestones, by default all, and prints each as it is reached.
"""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from subprocess import DEVNULL, PIPE
from typing import Any

import numpy as np

from pliant.compute import claims
from pliant.compute.cores import thread_count
from pliant.compute.processes import own_input, start_python, wait_for_parent
from pliant.geometry.shapes import ball, box, chain, lathe, sheet
from pliant.scene.body import Body, Kind, Meshing
from pliant.scene.constraint import Constraint, MotorMode
from pliant.scene.field import Field
from pliant.scene.keys import Keys
from pliant.scene.mesh import Mesh
from pliant.scene.scene import Scene, SolverName


class Milestone(Enum):
    """What can run without compiling, once it is reached. They may be reached in any order."""

    LONE_SOLID = auto()  # In Live, with nothing but the ground to touch.
    SOLIDS = auto()
    CLOTH = auto()  # And rods, rigid bodies, colliders and fields, with no solid among them.
    LIVE = auto()  # Every kind of body together, with muscles, glue and failure.
    GARMENTS = auto()
    PLASTICITY = auto()
    HAIR = auto()  # And rods that twist.
    JOINTS = auto()
    FINAL = auto()  # All of those, in the other solver.


COMPILING = "compiling"  # Printed for each kernel that is missing.
_MODULE, _HELPING = "pliant.solvers.warmup", "--helping"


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


def _without_solids() -> list[Body]:
    """With a cape that follows its animation, and is glued to the other cloth."""
    mesh = Mesh(*sheet((0.5, 0.5), (3, 3)))
    waving = Keys([(1, mesh.vertices), (3, 1.01 * mesh.vertices)])
    own: dict[str, Any] = {"attach_stiffness": 0.5, "deform": waving, "glue_to": "cloth"}
    own["max_distance"] = 0.1
    cape = Body(name="cape", kind=Kind.CLOTH, mesh=mesh, location=(1.002, 0, 0.506), **own)
    return [*(body for body in _every_kind(24) if body.kind is not Kind.SOLID), cape]


def _tangled() -> list[Body]:
    """A sheet that lies exactly on a box, and another that is half inside it."""
    cloth = Mesh(*sheet((0.5, 0.5), (3, 3)))
    return [
        Body(name="crate", kind=Kind.COLLIDER, mesh=Mesh(*box()), location=(5, 0, 0)),
        Body(name="lying", kind=Kind.CLOTH, mesh=cloth, location=(5, 0, 0.5)),
        Body(name="sunk", kind=Kind.CLOTH, mesh=cloth, location=(5.5, 0, 0)),
    ]


def _worn() -> list[Body]:
    """A cloth that slides on a dense skin."""
    mesh = Mesh(*sheet((2, 2), (32, 32)))
    skin = Body(name="skin", kind=Kind.COLLIDER, mesh=mesh, deform=Keys([(1, mesh.vertices)]))
    own: dict[str, Any] = {"location": (0, 0, 0.003), "velocity": (1, 0, 0)}
    return [skin, Body(name="worn", kind=Kind.CLOTH, mesh=Mesh(*sheet((0.3, 0.3), (3, 3))), **own)]


def _plastic() -> list[Body]:
    line, cloth = np.linspace((0, 2, 0), (0.4, 2, 0), 4), Mesh(*sheet((0.5, 0.5), (3, 3)))
    return [
        replace(_solid("clay", 3), yield_stretch=1.03),
        Body(name="paper", kind=Kind.CLOTH, mesh=cloth, yield_angle=20),
        Body(name="wire", kind=Kind.ROD, mesh=Mesh(line, edges=chain(4)), yield_angle=2),
    ]


def _hairy() -> list[Body]:
    strands = np.linspace([(0, 4, 0), (0.02, 4, 0)], [(0.1, 4, 0.1), (0.12, 4, 0.1)], 4, axis=1)
    own: dict[str, Any] = {"mesh": Mesh.of_strands(strands), "scalp": "head", "guide_count": 1}
    return [
        Body(name="head", kind=Kind.COLLIDER, mesh=Mesh(*box()), location=(0, 4, -0.5)),
        Body(name="hair", kind=Kind.ROD, hair=True, keep_style=True, **own),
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


def _linked() -> list[Body | Constraint]:
    """A door on two hinges that a torque drives into its limit, flush with its frame.

    A wheel stands on that.
    """
    wheel = Mesh(*lathe(np.array([(0, -0.1), (0.1, -0.1), (0.1, 0.1), (0, 0.1)])))
    cube, own = Mesh(*box()), dict[str, Any](bodies=["door"], axis=(0, 0, 1))
    return [
        Body(name="frame", kind=Kind.COLLIDER, mesh=cube, location=(1, 8, 1)),
        Body(name="door", kind=Kind.RIGID, mesh=cube, location=(0, 8, 1), friction=0),
        Body(name="wheel", kind=Kind.RIGID, mesh=wheel, location=(1, 8, 1.6), rotation=(90, 0, 0)),
        Constraint(location=(0, 8, 1), motor=MotorMode.TORQUE, target=9, upper=1e-3, **own),
        Constraint(location=(0, 8, 2), **own),
    ]


def reach(milestone: Milestone) -> None:
    """In this process alone."""
    from pliant.compute import crew
    from pliant.solvers.estimate import estimate
    from pliant.solvers.simulation import Simulation

    casts: dict[Milestone, Sequence[Sequence[Body | Constraint]]] = {
        Milestone.LONE_SOLID: [[_forked()]],
        Milestone.SOLIDS: [_touching_solids()],
        Milestone.CLOTH: [[*_without_solids(), *_tangled()]],
        Milestone.LIVE: [_every_kind(24)],
        Milestone.GARMENTS: [_garments()],
        Milestone.PLASTICITY: [_plastic()],
        Milestone.HAIR: [_hairy()],
        Milestone.JOINTS: [_linked()],
        Milestone.FINAL: [
            _linked(),
            [*_every_kind(3), *_tangled()],
            [*_plastic(), *_garments()],
            [*_worn(), *_hairy()],
        ],
    }
    solver = SolverName.FINAL if milestone is Milestone.FINAL else SolverName.LIVE
    fields = [Field()] * (milestone in (Milestone.CLOTH, Milestone.LIVE))
    crew.rehearse()
    for cast in casts[milestone]:
        bodies = [each for each in cast if isinstance(each, Body)]
        joints = [each for each in cast if isinstance(each, Constraint)]
        scene = Scene(
            bodies=bodies,
            constraints=joints,
            fields=fields,
            solver=solver,
            ground=True,
            ground_height=-0.5,
        )
        estimate(scene)
        simulation = Simulation(scene, warn=False)
        simulation.step()
        simulation.step()
        simulation.energy()
        for body in bodies if milestone is not Milestone.LONE_SOLID else ():
            simulation.contact_pressure(body.name)


def _routes(order: Sequence[Milestone], helpers: int) -> list[list[Milestone]]:
    """The order of each process that helps.

    Live's stages can be shared out, but most other kernels are met one after another. So two go
    straight to the first milestone with many stages, and the rest is approached from both ends.
    """
    rest: list[Milestone] = [each for each in order if each is not Milestone.LONE_SOLID]
    found = [[*rest[:1], *rest[:0:-1]], rest, rest[::-1]]
    return [route for route in found[:helpers] if route]


def compile_in_order(
    order: Sequence[Milestone], on_missing: Callable[[], None] = lambda: None
) -> Iterator[Milestone]:
    """Yields each as it is reached. Once a kernel is missing, other processes help."""
    with contextlib.ExitStack() as stack:
        idle = _routes(order, thread_count() - 1)

        def call_for_help() -> None:
            on_missing()
            while idle:
                command = ["-m", _MODULE, _HELPING, *(each.name for each in idle.pop())]
                with contextlib.suppress(OSError):
                    helper = start_python(command, stdin=PIPE, stderr=DEVNULL)
                    stack.enter_context(helper)
                    stack.callback(helper.kill)

        stack.enter_context(claims.sharing(call_for_help))
        for milestone in order:
            reach(milestone)
            yield milestone


def compile_kernels(last: Milestone = Milestone.LONE_SOLID) -> Iterator[Milestone]:
    """In the usual order, up to `last`."""
    return compile_in_order([each for each in Milestone if each.value <= last.value])


def _help(order: Sequence[Milestone]) -> None:
    def end_with_parent(pipe: int) -> None:
        wait_for_parent(pipe)
        os._exit(0)

    threading.Thread(target=end_with_parent, args=(own_input(),), daemon=True).start()
    with claims.sharing():
        for milestone in order:
            reach(milestone)


def _report(order: Sequence[Milestone]) -> None:
    from pliant.compute import host

    if host.SHIPPED is None:
        for milestone in compile_in_order(order, lambda: print(COMPILING, flush=True)):
            print(milestone.name, flush=True)
    else:
        print(*(milestone.name for milestone in order), sep="\n", flush=True)
        reach(Milestone.LONE_SOLID)  # Python keeps the bytecode of what it imports for this.


if __name__ == "__main__":
    named = [Milestone[name] for name in sys.argv[1:] if name != _HELPING]
    (_help if _HELPING in sys.argv else _report)(named or [*Milestone])
