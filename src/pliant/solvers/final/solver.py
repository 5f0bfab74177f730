"""The Final solver: groups the bodies into islands, and steps each."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from pliant.arrays import Array, norms
from pliant.compute.crew import Crew
from pliant.compute.team import Team
from pliant.contact.intersections.exemptions import Exemptions
from pliant.contact.surface_part import PartExceptions
from pliant.errors import SolveError
from pliant.geometry.boxes import overlapping
from pliant.materials.energy import Energy
from pliant.model.inputs import Inputs
from pliant.model.kinematic_targets import by_new_nodes, followed, remembered_pose, targets
from pliant.model.loads import Loads
from pliant.model.model import Model, skin
from pliant.model.pose import Pose, between, degrees_between, is_driven
from pliant.model.readings import Touching
from pliant.model.start_nodes import Starts, started
from pliant.model.state import State, memory_digest
from pliant.scene.body import Kind
from pliant.scene.scene import Device
from pliant.solvers.burdens import Burdens
from pliant.solvers.constraint_set import ConstraintSet, Touches
from pliant.solvers.core import Innermost
from pliant.solvers.final.contact.force_record import ForceRecord, mean_forces
from pliant.solvers.final.contact.touches import ground_room, touching
from pliant.solvers.final.culled_links import CulledLinks
from pliant.solvers.final.culled_skins import CulledSkins
from pliant.solvers.final.given_start import given_start
from pliant.solvers.final.initial_state import InitialState, initial_state, remeshed_state
from pliant.solvers.final.island import Island
from pliant.solvers.final.memory import inherited, recalled, remembered
from pliant.solvers.final.time_step import advance_frame
from pliant.solvers.final.tolerances import for_grasps, ignored_settings, tolerances_of
from pliant.solvers.islands import OUTWARD, islands_of, together
from pliant.solvers.joints.joint_set import joint_set
from pliant.solvers.material_state import MaterialState, already_shrunk
from pliant.solvers.protocol import Slackness
from pliant.solvers.step_record import StepRecord

Memory = dict[str, Array]
_TURN = 10.0  # Degrees a frame. What turns further bulges out of its boxes, so no skin is culled.
_TANGLES = "final/tangles/"
_EVOLVED = "final/evolved/"  # Rest shapes belong to the material, and outlive a change of pose.


class FinalSolver(Innermost):
    """A step builds a whole new state, so one that fails leaves the last frame as it was."""

    device = Device.CPU
    _pushes: list[list[ForceRecord]]  # By island, for the last frame.
    _forces: Array | None  # Their mean by body, once it has been asked for.

    def __init__(
        self, model: Model, threads: int | None = None, earlier: FinalSolver | None = None
    ) -> None:
        self._team: Team = earlier._team if earlier else Team(threads)
        self.crew: Crew = earlier.crew if earlier else Crew(self._team)
        self.records: list[StepRecord] = []
        if earlier:
            start = remeshed_state(earlier._start, model, self._team)
        else:
            start = initial_state(model, self._team)
        self._start: InitialState = start
        self.model = model = start.model
        self._distances, self._messages = start.distances, start.messages
        self.overlaps, self.material_state = start.overlaps, MaterialState(model)
        self.constraints, self.joints = ConstraintSet(model), joint_set(model)
        self._tangles: Exemptions | None = None
        self._moved = [index for index, body in enumerate(model.bodies) if is_driven(body.body)]
        self._still = np.array([(model.pins[body.nodes] == 1).all() for body in model.bodies])
        self._still[self._moved] = False
        self._passive = self._still | [
            b.kind is Kind.COLLIDER or b.fixed for b in model.scene.bodies
        ]
        self._links = CulledLinks(model)
        self._burdens = Burdens(model, start.enabled)
        self._islands: dict[tuple[int, ...], Island] = {}
        self.restore(model.start())

    def remeshed(self, model: Model) -> FinalSolver:
        return FinalSolver(model, earlier=self)

    def take_over(self, earlier: FinalSolver, state: State, olds: Mapping[int, Array]) -> None:
        """Contact forces build up again."""
        self.restore(state)
        memory, self.records = dict(self._state.memory), earlier.records
        for index in self._moved:
            body = earlier.model.bodies[index]
            pose = remembered_pose(body, state.memory, f"final/{index}/", state.frame)
            memory |= _kept_pose(index, by_new_nodes(pose, olds.get(index)))
        memory |= inherited(state.memory, len(self.model.bodies), olds)
        self._show(dataclasses.replace(self._state, memory=memory))
        self._pushes, self._forces = earlier._pushes, earlier._forces

    def begin(self, starts: Starts, frame: int) -> None:
        positions, velocities, notes = started(self.model, starts, frame)
        self._start, positions, tangles = given_start(self._start, positions, self._team)
        self._start.messages.update(notes)
        self._distances, self._messages = self._start.distances, self._start.messages
        self.overlaps = self._start.overlaps
        self.restore(State(frame, positions, velocities, already_shrunk(self.model.scene, frame)))
        self._tangles = tangles

    @property
    def frame(self) -> int:
        return self._state.frame

    def step(self, inputs: Inputs) -> None:
        state, self.records = self._state, []
        poses = {index: self._poses(index, inputs) for index in self._moved}
        inputs = self.material_state.begin_frame(inputs, state.positions, state.frame)
        goal = state.positions.copy()
        for index, (_, pose) in poses.items():
            goal[self.model.bodies[index].nodes] = targets(
                self.model, self.model.bodies[index], pose
            )
        firsts = [body.nodes.start for body in self.model.bodies]
        speeds = np.maximum.reduceat(norms(state.velocities), firsts)
        self._dashpots = self._burdens.dashpots(inputs, state.positions, speeds)
        reach, joining = self._reach(goal, speeds, inputs), self._links.joining
        self.constraints.begin_frame(inputs, state.positions)
        met = state.memory["final/met"] | overlapping(reach) & joining | self.constraints.coupled()
        if self.joints:
            self.joints.begin_frame(inputs)
            met |= self.joints.coupled
        goal = np.where(self.model.pins[:, None] == 1, goal, state.positions)
        rate, is_held = self.model.scene.fps / inputs.pace, self.model.pins[:, None] == 1
        ahead = np.where(is_held, goal, goal + state.velocities / rate)
        reached: dict[tuple[int, ...], Array] = {}
        bodies = self.model.scene.bodies
        self._turning = {i for i, own in poses.items() if degrees_between(bodies[i], *own) > _TURN}
        while True:
            groups = self._links.gathered(islands_of(met, self._still), reach)
            self._islands = {g: self._island(g, reach, ahead, reached.get(g)) for g in groups}
            after = State(
                state.frame + 1, goal.copy(), np.zeros_like(goal), memory := {"final/met": met}
            )
            self._touches: list[Touches] = []
            pushes = []
            try:
                for group, island in self._islands.items():
                    if not self._passive[list(group)].all():
                        memory |= self._advance(island, inputs, poses, after)
                        # They refer to the island, and a cycle would keep it long after its use.
                        records, island.force_records = island.force_records, []
                        pushes.append(records[-1 if self.model.scene.quasistatic else 0 :])
            except SolveError:
                if not self.model.scene.quasistatic or together(groups, self._still).all():
                    raise
                met = np.ones_like(met)  # It may have slid off toward a support that was left out.
                continue
            # A blow can send a body further than foreseen. The frame is then solved again.
            missed = overlapping(self._boxes(after.positions)) & ~together(groups, self._still)
            missed &= joining
            is_short = False
            for group, island in self._islands.items():
                kept = island.cull.patches
                reached[group] = kept | island.skins.reached(state.positions, after.positions)
                is_short |= not np.array_equal(kept, reached[group])
                memory |= {_patches_key(group): kept} if island.skins.is_needed else {}
            if not (missed.any() or is_short):
                break
            met = met | missed
        for index, (_, pose) in poses.items():
            memory |= _kept_pose(index, pose)
        self.material_state.end_frame(after.positions, after.frame)
        self.constraints.end_frame(self._touches, after.positions)
        if self.joints:
            self.joints.end_frame()
        if self._tangles:
            self._tangles = self._tangles.after(self._start.embedding.apply(after.positions))
        self._show(after)
        self._pushes = pushes
        self.inputs, self._forces, self._before = inputs, None, state.positions

    def _poses(self, index: int, inputs: Inputs) -> tuple[Pose, Pose]:
        """At the start of the frame and at its end."""
        body, memory = self.model.bodies[index], self._state.memory
        before = remembered_pose(body, memory, f"final/{index}/", self.frame)
        return before, followed(body, before, inputs.poses[body.body.name], self.frame + 1)

    def _boxes(self, after: Array) -> Array:
        """Around each body, both where it is and at `after`."""
        boxes = []
        for index, body in enumerate(self.model.bodies):
            hull = self._links.hulls.get(index)
            carried = body.embedding.apply if hull is None else hull.dot
            points = np.hstack([carried(x[body.nodes]).T for x in (self._state.positions, after)])
            points = np.ascontiguousarray(points)  # NumPy is slow along the first axis.
            margin = skin(body.body) + self.model.gaps[index]
            boxes.append((points.min(axis=1) - margin, points.max(axis=1) + margin))
        return np.array(boxes)

    def _reach(self, goal: Array, speeds: Array, inputs: Inputs) -> Array:
        """Generous boxes around where each body may get to in this frame."""
        scene, boxes = self.model.scene, self._boxes(goal)
        firsts = [body.nodes.start for body in self.model.bodies]
        loads = Loads.of(self.model, inputs)
        pushes = loads.most_pushes(self.model, self._state.positions)
        rate = scene.fps / inputs.pace
        travel = (speeds + (norms(loads.gravity) + pushes) / rate) / rate
        # A turn bulges out of the box. How far a drive will turn its body is known.
        moves = np.maximum.reduceat(norms(goal - self._state.positions), firsts)
        bulge = 0.5 * (boxes[:, 1] - boxes[:, 0]).max(axis=1)
        reach = 2 * travel + np.where(self._links.dense, moves + 0.1 * bulge, bulge)
        reach = reach[:, None, None] * OUTWARD
        if scene.quasistatic:  # A body falls all the way at once.
            ahead = OUTWARD * loads.gravity[:, None] + pushes[:, None, None]
            reach = np.where(ahead > 0, OUTWARD * np.inf, reach)
        return boxes + np.where(self._still[:, None, None], 0, reach)

    def _island(
        self, group: tuple[int, ...], reach: Array, ahead: Array, reached: Array | None
    ) -> Island:
        """`ahead` is where the nodes are heading, and `reached` an earlier try's patches."""
        bare, island = self._links.touch_nothing(group, reach), self._islands.get(group)
        lasting, state = self.constraints.lasting, self._state
        island = island if island and island.bare == bare else None
        skins = island.skins if island else CulledSkins(self.model, group, lasting, bare)
        patches = skins.foreseen(state.memory.get(_patches_key(group)), state.positions, ahead)
        patches = (patches if reached is None else reached) | (not self._turning.isdisjoint(group))
        if island and np.array_equal(island.cull.patches, patches):
            return island
        shared = self.model, self.material_state, lasting, self.joints
        return Island(*shared, group, self._moved, self._distances, self.crew, skins, patches)

    def _advance(
        self, island: Island, inputs: Inputs, poses: Mapping[int, tuple[Pose, Pose]], after: State
    ) -> Memory:
        """Writes the island's nodes into `after`, and returns what else it must remember."""
        state, model = self._state, self.model  # The island keeps `placed`, so that has no `self`.
        x = state.positions[island.nodes]

        def placed(index: int, share: float) -> Array:
            body = model.bodies[index]
            if index not in poses:
                return state.positions[body.nodes]
            return targets(model, body, between(body.body, *poses[index], share))

        @cache
        def targets_at(share: float) -> Array:
            places = x.copy()
            for index, first, held in zip(island.members, island.firsts, island.held, strict=True):
                if index in poses:
                    places[first : first + len(held)] = placed(index, share).take(held, axis=0)
            return places

        island.begin_frame(inputs, x, self._dashpots)
        if island.linkage:
            island.linkage.begin_frame(placed, island.stiffness, island.gap)
            choose = for_grasps if island.linkage.is_driven else tolerances_of
            island.tolerances = choose(self.model.scene)
        if self._tangles:
            whole, part = self._tangles.among(island.members), island.cull.part
            island.exceptions = whole if part.is_whole else PartExceptions(part, whole)

        def stored_as(own: int, energy: str) -> str:
            return f"{_EVOLVED}{island.members[own]}/{energy}"

        island.elasticity.set_evolved(lambda *key: state.memory.get(stored_as(*key), ()))
        rows = self._constrain(island, after.positions)
        motion = advance_frame(
            island, recalled(island, state), targets_at, after.frame, self.records
        )
        if island.linkage:
            island.linkage.end_frame()
        if island.skins.is_needed:
            nodes = island.skins.nodes
            after.velocities[nodes] = island.rate * (after.positions - state.positions)[nodes]
        after.positions[island.nodes] = motion.history.x
        after.velocities[island.nodes] = motion.history.v
        memory = remembered(island, motion)
        memory |= {stored_as(*key): rest for key, rest in island.elasticity.evolved().items()}
        self.constraints.forces[rows] = island.constraint_forces
        if self.constraints.senses[island.members].any():
            self._touches.append(touching(island, self.constraints.senses, motion.history.x))
        return memory

    def _constrain(self, island: Island, goal: Array) -> Array:
        """Gives the island its rows of the constraint table, and returns which they are."""
        constraints, start = self.constraints, self._state.positions
        if constraints.senses[island.members].any():
            x, members = start[island.nodes], np.array(island.members, np.int64)
            if constraints.wants_start:
                constraints.take_hold([touching(island, constraints.senses, x)], start)
            heights = constraints.ground_heights(members, goal, *ground_room(island, x))
            island.rules = island.rules._replace(ground=heights)
        if len(rows := constraints.rows_among(island.members)):
            island.constrain(constraints.table.taken(rows))
        return rows

    def _show(self, state: State) -> None:
        state.positions.flags.writeable = False
        self._state = state

    def positions(self) -> Array:
        return self._state.positions

    def velocities(self) -> Array:
        """What animation moves has its mean over the frame."""
        means = (self._state.positions - self._before) * (self.model.scene.fps / self.inputs.pace)
        return np.where(self.model.pins[:, None] < 1, self._state.velocities, means)

    def contact_forces(self) -> Array:
        if self._forces is None:
            self._forces = mean_forces(self._pushes, len(self.model.bodies))
        return self._forces

    def contacts(self) -> Touching:
        return Touching.joined([steps[-1].touching() for steps in self._pushes])

    def flowed(self, index: int, energy: Energy, rest: Array) -> Array:
        stored = self._state.memory.get(f"{_EVOLVED}{index}/{energy.name}", rest)
        return stored if stored.shape == rest.shape else rest

    def kept_forces(self, index: int, energy: Energy) -> None:
        """It keeps none, since its strains are true."""

    def slackness(self, index: int) -> Slackness:
        return Slackness()

    def torn_frames(self, index: int) -> Array:
        return self.material_state.torn_frames(index)

    def messages(self, inputs: Inputs) -> dict[str, str]:
        messages = self._messages
        scene = self.model.scene
        if ignored := ignored_settings(scene):
            messages["ignored"] = (
                f'{", ".join(ignored)} counts only with accuracy = "custom", and was ignored'
            )
        for record in self.records:
            for name in record.yielded:
                text = (
                    f"{name} fell behind its animation on frame {record.frame}, "
                    "since what it squeezed had no way out"
                )
                messages.setdefault(f"{name}/yielded", text)  # The first frame is the one to see.
        for record in {name: each for each in self.records for name in each.bodies}.values():
            for name in record.dented:  # One that heals within the frame is never seen.
                text = f"{name} is dented where it pinches cloth, first on frame {record.frame}"
                messages.setdefault(f"{name}/dented", text)
        return dict(messages)

    def effective(self, inputs: Inputs) -> list[dict[str, Any]]:
        scene = self.model.scene
        shared = {
            "substeps": scene.final_substeps if scene.quasistatic else scene.substeps,
            **dataclasses.asdict(tolerances_of(scene)),
        }
        return [
            {}
            if body.body.kind is Kind.COLLIDER
            else shared | ({"resolution": body.plan.cell_size} if body.plan else {})
            for body in self.model.bodies
        ]

    def state(self) -> State:
        memory = {**self._state.memory, "final/digest": self._digest(self._state)}
        memory |= self.material_state.memory() | self.constraints.memory()
        memory["final/forces"] = self.contact_forces()
        memory |= self.joints.memory() if self.joints else {}
        memory |= self._tangles.remembered(_TANGLES) if self._tangles else {}
        return _copy(dataclasses.replace(self._state, memory=memory))

    def _digest(self, state: State) -> Array:
        """Ties a memory to its pose and model, so that an edited or foreign state drops it."""
        return memory_digest(
            state.positions, state.velocities, self.model.positions, self._distances
        )

    def restore(self, state: State) -> None:
        count = len(self.model.bodies)
        self.material_state.recall(state.memory, state.frame)
        memory = dict(state.memory)
        is_known = np.array_equal(memory.pop("final/digest", ()), self._digest(state))
        self.inputs, self._pushes = (
            Inputs.at(self.model.scene, state.frame),
            list[list[ForceRecord]](),
        )
        self._forces = (
            np.array(memory["final/forces"]) if is_known and "final/forces" in memory else None
        )
        if self.joints:
            self.joints.recall(state, is_known, self.inputs)
        if not is_known:
            memory = {name: rest for name, rest in memory.items() if name.startswith(_EVOLVED)}
            memory["final/met"] = np.zeros((count, count), np.bool_)
        self.constraints.recall(memory)
        if untangler := self._start.untangler:
            vertices = self._start.embedding.apply(state.positions)
            self._tangles = untangler.recalled(memory, _TANGLES) or untangler.found(vertices)
        self._show(_copy(dataclasses.replace(state, memory=memory)))
        self.records, self._before = [], self._state.positions


def _patches_key(group: tuple[int, ...]) -> str:
    return f"final/{'+'.join(map(str, group))}/patches"


def _kept_pose(index: int, pose: Pose) -> Memory:
    return {f"final/{index}/{name}": a for name, a in vars(pose).items() if a is not None}


def _copy(state: State) -> State:
    x, v = (np.array(array, np.float64) for array in (state.positions, state.velocities))
    return State(
        state.frame, x, v, memory={name: array.copy() for name, array in state.memory.items()}
    )
