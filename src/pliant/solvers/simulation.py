"""Steps a scene frame by frame."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from pliant.arrays import Array
from pliant.contact.intersections.layering import layered
from pliant.errors import InputError, PliantWarning, about
from pliant.geometry.strands import normals_of
from pliant.model.contact_pressure import contact_pressure
from pliant.model.cues import as_first_painted
from pliant.model.hair.groom import groomed
from pliant.model.inputs import Inputs
from pliant.model.jiggle import Jiggle
from pliant.model.meshing.surface import check_surfaces
from pliant.model.model import Model, build_model, is_tailored
from pliant.model.overlap import Overlap
from pliant.model.pre_roll import rolled_back
from pliant.model.prestretch import Prestretch
from pliant.model.read_outs import ReadOuts
from pliant.model.readings import Contacts, Energy, JointStates, Velocity
from pliant.model.simulation_mesh import SOFT, SimulationMesh
from pliant.model.start_nodes import starts_of
from pliant.model.start_taking import check_whole, is_simulated, state_of, with_states
from pliant.model.state import State
from pliant.scene.scene import Device, Scene
from pliant.solvers.commands import Commands
from pliant.solvers.cued_solver import CuedSolver
from pliant.solvers.gauges import Gauges
from pliant.solvers.hair_solver import HairSolver
from pliant.solvers.jiggle_solver import JiggleSolver
from pliant.solvers.live.resolutions import fitted
from pliant.solvers.protocol import Remeshable, Solver
from pliant.solvers.tailoring.solver import TailoredSolver, parting_of

MESH_NOTE = "mesh/"  # How the key of a note on a mesh starts. Such a note is no warning.
_COMMANDS, _POSED = "commands/joints", "commands/pose/"  # In a state.
_LAG = "clock/lag"  # In a state: the seconds by which simulated time is behind the timeline.


def _solver_type(scene: Scene) -> Callable[[Model, int | None], Remeshable]:
    """Imported here, so that a scene loads only the kernels that it needs."""
    if scene.exact:
        from pliant.solvers.final.solver import FinalSolver

        return FinalSolver
    from pliant.solvers.live.solver import LiveSolver

    return LiveSolver


def model_for(scene: Scene) -> Model:
    """With the meshes that the scene's solver simulates."""
    return build_model(as_first_painted(rolled_back(scene)), None if scene.exact else fitted)


def _unrolled(scene: Scene) -> dict[str, str]:
    """Of the bodies that miss the pre-roll, for which the start states of others stand in."""
    left = (b for b in scene.bodies if is_simulated(b, scene.frame_start) and not b.has_start_state)
    return {
        f"{body.name}/unrolled": f"{body.name} starts as modelled, since there is no pre-roll "
        "while any body has a start state"
        for body in left
        if scene.pre_roll
    }


def _kinematic_joints(commands: Commands, solver: Solver, gauges: Gauges) -> Array:
    """As a method it would make a cycle, and a dropped simulation would keep its memory."""
    return commands.robots.readings(gauges.table, commands.positions(commands.held), solver.frame)


class Simulation:
    """A scene in motion, starting on its start frame.

    Where it runs otherwise than asked, it says so in `messages` and, unless `warn` is false, with
    a `PliantWarning`. The number of `threads` changes the speed, never the result.
    """

    def __init__(self, scene: Scene, *, threads: int | None = None, warn: bool = True) -> None:
        if not isinstance(scene, Scene):
            raise InputError(
                "Simulation needs a pliant.Scene; pliant.load_scene reads one from a file."
            )
        check_surfaces(scene.bodies)
        self.scene, self._rolled = scene, rolled_back(scene)
        guided, grooms = groomed(scene)
        jiggle = Jiggle.of(guided)
        self.model, self._lag = layered(model_for(jiggle.scene)), 0.0
        self._prestretch = Prestretch(self.model)
        solver = _solver_type(scene)(self.model, threads)
        if any(body.start_frame is not None or body.repainted for body in scene.bodies):
            solver = CuedSolver.of(solver)
        self.solver: Solver = solver
        notes = self.model.mesh_notes
        if any(is_tailored(scene, body) for body in scene.bodies):
            self.solver = TailoredSolver(solver)
        if jiggle.pads:
            self.solver = JiggleSolver(guided, jiggle, self.solver)
        if grooms:
            self.solver = HairSolver(self._rolled, grooms, self.solver)
        self.model = self.model if self.solver is solver else self.solver.model
        self._warn, self._meshes = warn, dict[str, SimulationMesh]()
        self._messages = {MESH_NOTE + text: text for text in notes}
        self._note({text: text for text in (*self.model.messages, *self._prestretch.messages)})
        if starts := starts_of(scene):
            self.solver.begin(starts, scene.frame_start)
            self._lag = (scene.frame_start - self._rolled.frame_start) / scene.fps
            self._note(_unrolled(scene))
        self._note(self.solver.messages(Inputs.at(scene, scene.frame_start + 1)))
        self._commands, self._posed = Commands(scene), dict[str, Array]()
        self.gauges = Gauges(self.solver, partial(_kinematic_joints, self._commands, self.solver))
        self.joint_labels = self._commands.labels
        self._names = [body.name for body in scene.bodies]
        self._read = ReadOuts(self.gauges.table, self._names, self.joint_labels)
        self.observers: list[Callable[[], None]] = []  # Each is called after every step.
        while self.frame < scene.frame_start:
            self.step()

    def _note(self, messages: dict[str, str]) -> None:
        for cause, text in messages.items():
            if self._warn and cause not in self._messages:
                warnings.warn(text, PliantWarning, stacklevel=3)
            self._messages[cause] = text

    @property
    def messages(self) -> list[str]:
        return list(self._messages.values())

    @property
    def notes(self) -> dict[str, str]:
        """The messages, by a key for each cause."""
        return dict(self._messages)

    @property
    def overlaps(self) -> list[Overlap]:
        """Where bodies start tangled, with each other or with themselves."""
        return list(self.solver.overlaps)

    @property
    def frame(self) -> int:
        return self.solver.frame

    @property
    def seconds(self) -> float:
        """Simulated since the start frame, or the start of the pre-roll."""
        return (self.frame - self._rolled.frame_start) / self.scene.fps - self._lag

    @property
    def device(self) -> Device:
        """Where the next frame will run: `"cpu"` or `"gpu"`."""
        return self.solver.device

    def step(self, inputs: Inputs | None = None) -> None:
        """Advances one frame. By default the inputs are the scene's own values at that frame."""
        own = Inputs.at(self._rolled, self.frame + 1)
        if not isinstance(inputs, Inputs | None):
            raise InputError(
                "step takes a pliant.Inputs, such as Inputs(joints={...}), or nothing."
            )
        posed = [*inputs.poses] if inputs else []
        inputs = inputs.over(own, self._rolled, self._posed) if inputs else own
        held = self._commands.after(inputs.joints)
        inputs = self._commands.applied(inputs, held, self.frame + 1)
        lag = self._lag + (1 - inputs.pace) / self.scene.fps
        self.solver.step(self._prestretch.eased(replace(inputs, seconds=inputs.seconds - lag)))
        self._lag, self._commands.held = lag, held
        self._posed = {name: inputs.poses[name].transforms for name in posed}
        self.gauges.forget()
        self._note(self.solver.messages(inputs))
        for observer in self.observers:
            observer()

    def nodes(self, name: str) -> Array:
        """The simulated points that carry a body, shape (nodes, 3), read-only."""
        return self.solver.positions()[self.model.body(name).nodes]

    def positions(self, name: str) -> Array:
        """A body's vertices in the mesh's own order, shape (n, 3), in world space and metres.

        In cloth that can tear, copies follow them, so that each corner of a triangle has its own.
        """
        return self.model.body(name).embedding.apply(self.nodes(name))

    def normals(self, name: str) -> Array:
        """By vertex of a rod that twists, a direction across it that turns with its material."""
        body, nodes, points = self.model.body(name), self.nodes(name), self.positions(name)
        return normals_of(name, body.discrete.normals, nodes, points, body.body.mesh.edges)

    def triangles(self, name: str) -> Array:
        return self.model.body(name).triangles.copy()

    def simulation_mesh(self, name: str) -> SimulationMesh:
        """The tets, triangles or edges that join the `nodes` of a solid, a cloth or a rod."""
        if name not in self._meshes:
            self._meshes[name] = SimulationMesh.of(self.model, self.model.body(name))
        return self._meshes[name]

    def stretch(self, name: str) -> Array:
        """By vertex of a solid, a cloth or a rod: above 1 where pulled, below 1 where squeezed."""
        return self.simulation_mesh(name).stretch(self.nodes(name))

    def contact_force(self, name: str) -> Array:
        """Of all that touches a body, in newtons: the mean over the last frame, shape (3,)."""
        return self._read.contact_force(name)

    def contacts(self, name: str | None = None) -> Contacts:
        """Between bodies, as the last frame ended. Given a body, only its own, with it first."""
        return self._read.contacts(name)

    def contact_pressure(self, name: str) -> Array:
        """By vertex, in Pa."""
        body = self.model.body(name)
        mesh = self.simulation_mesh(name) if body.body.kind in SOFT else None
        return contact_pressure(
            self._read.touching(name), self.positions(name), body.triangles, mesh
        )

    def transform(self, name: str) -> Array:
        """Of a rigid body or a collider, from its mesh's own space to the world, shape (4, 4)."""
        return self._read.transform(name)

    def velocity(self, name: str) -> Velocity:
        return self._read.velocity(name)

    def stress(self, name: str) -> Array:
        """By vertex of a solid, a cloth or a rod: von Mises's, in Pa."""
        return self._read.stress(name, self.model.body(name).embedding)

    def energy(self, name: str | None = None) -> Energy:
        """Of one body, or of all."""
        return self._read.energy(name)

    def joints(self, owner: str) -> JointStates:
        """Of a robot, or of the constraints on a body."""
        return self._read.joints(owner)

    def torn_frames(self, name: str) -> Array:
        """By vertex, the frame on which the material there failed, or infinity."""
        return self.solver.torn_frames(self.model.bodies.index(self.model.body(name)))

    def torn(self, name: str) -> Array:
        """By vertex, whether the material there has failed."""
        return self.torn_frames(name) <= self.frame

    def as_start(self) -> Scene:
        """The scene, in which each body starts where it is now, and as fast."""
        state, states = self.solver.state(), {}
        for index, (body, own) in enumerate(zip(self.scene.bodies, self.model.bodies, strict=True)):
            if is_simulated(body, self.frame):
                with about(body.label, body.name):
                    check_whole(self.torn(body.name) & body.can_tear)
                places = state.positions[own.nodes] + parting_of(state, index)
                motion = places, state.velocities[own.nodes]
                vertices = own.embedding[: len(body.mesh.vertices)]
                states[body.name] = state_of(body.kind, vertices, *motion)
        return with_states(self.scene, self.frame, states)

    def state(self) -> State:
        """A copy of everything that changes. Restoring it repeats the motion bit for bit."""
        state = self.solver.state()
        own = {_LAG: np.array(self._lag)} if self._lag else {}
        own |= {_COMMANDS: self._commands.held.copy()} if self._commands.are_held else {}
        own |= {f"{_POSED}{self._names.index(k)}": rows.copy() for k, rows in self._posed.items()}
        return replace(state, memory={**state.memory, **own})

    def restore(self, state: State) -> None:
        state = state.checked(self.model.positions.shape)
        self._lag = float((memory := dict(state.memory)).pop(_LAG, 0.0))
        self._commands.recall(memory.pop(_COMMANDS, None))
        keys = {name: f"{_POSED}{index}" for index, name in enumerate(self._names)}
        self._posed = {name: memory.pop(key) for name, key in keys.items() if key in memory}
        self.solver.restore(replace(state, memory=memory))
        self.gauges.forget()
