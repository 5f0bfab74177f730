"""Owns the contact kernels' arrays, and what they carry from one frame to the next."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.programs import FRESH, RUNNING
from pliant.contact.candidates import corners_of
from pliant.contact.filter import bounce_table, contact_table
from pliant.errors import SolveError
from pliant.model.inputs import Inputs
from pliant.model.model import Model
from pliant.solvers.live.collision import data, pair_cache
from pliant.solvers.live.collision.collision_mesh import APART, CORE, MARGIN, SIZE, SPACING
from pliant.solvers.live.collision.collision_mesh_setup import build_collision_mesh
from pliant.solvers.live.collision.data import CollisionData
from pliant.solvers.live.collision.patch_bvh import PATCH, leaves_of
from pliant.solvers.live.collision.push_limits import PushLimiter
from pliant.solvers.live.collision.vertex_motion import Vertices
from pliant.solvers.live.constraints.rows import ConstraintRows, new_rows
from pliant.solvers.live.dynamic_bodies import DynamicBodies
from pliant.solvers.live.substep_demand import Demand

_VERTICES_A_JOB, _NODES_A_JOB, _LEAVES_A_SLICE = 256, 32, 8
# Planes are placed about this often in a frame, or before a body travels this share of its spacing.
_LOOKS, _TRAVEL = 12, 0.8
# The most searches in a frame: this many, or one for each stride of this many spacings.
_SEARCHES, _CAGE_SEARCHES = (24, 1.0), (3, 1.6)
_SHELL_SEARCHES = 3, 0.2  # A shell has no inside, so a solid that it misses falls through.
_WORN_SEARCHES = 6, 1.0  # Some node in its gathers is always off its course, but never by far.
_REACHES = 0.1, 3.0  # In margins: for a rigid body, and for a soft one.
_RIGID_LOOKS = 40  # A plane does not turn with its body.
# Between rigid bodies with this ratio of masses, contacts are swept until they settle: at most this
# many times the ratio's root, and with this many visits to a row in a frame.
_UNEVEN, _SWEEPS, _VISITS = 4.0, 12, 600_000
_NONE = np.zeros(0, np.int64)


class CollisionPipeline:
    def __init__(self, model: Model, dynamics: DynamicBodies, enabled: Array, threads: int) -> None:
        self.mesh = mesh = build_collision_mesh(model, dynamics.softs, dynamics.rows, enabled)
        start, count = mesh.surface.start, len(model.bodies)
        self._leaves = leaves_of(mesh.tree.hierarchy)
        self._vertex_starts = np.searchsorted(mesh.surface.body, arange(count + 1))
        # A rigid body's vertices can move further than its nodes.
        levers = np.maximum.reduceat(abs(mesh.weights).sum(axis=1), self._vertex_starts[:-1])
        self.leeways = mesh.traits[:, MARGIN] / levers
        # Of two bodies that forces move, the one with more patches looks for the other.
        self._free = free = mesh.traits[:, MARGIN] > 0
        self._is_shell = ~free & ~mesh.sided[free].all(axis=0)
        rank = np.where(free, np.argsort(np.argsort(np.diff(mesh.roots), kind="stable")), -1)
        self._leads = mesh.rules.enabled.copy()
        self._on_demand = self._leads.diagonal() & ~enabled.diagonal()
        self._leads[:-1, :-1] &= free[:, None] & (rank[:, None] >= rank)
        self._leads[:-1, -1] &= dynamics.rows >= 0
        # By group: its fields of the contacts, and each slice's share of the room for pairs.
        self._jobs: dict[tuple[int, ...], tuple[dict[str, Any], Array]] = {}
        self._is_worn = np.array([body.is_skin or body.is_hair for body in model.scene.bodies])
        self._labels = [body.label for body in model.scene.bodies]
        self.limiter = PushLimiter(model, free, mesh.traits[:, SIZE], mesh.traits[:, SPACING])
        self.contacts = CollisionData(
            mesh,
            Vertices(start.copy(), start.copy(), *np.zeros((3, len(start)), np.int64)),
            *self._stores(pair_cache.FIRST_ROOM),
            dynamics.bodies,
            np.zeros((len(dynamics.layout.places), 3)),
            dynamics.thin_masses(),
            np.zeros(enabled.shape),
            np.zeros(enabled.shape),
            self.limiter.limits,
            np.zeros(count, np.int64),
            self._leads.copy(),
            np.zeros(data.CONTROLS, np.int64),
            np.ones(data.GATES, np.int64),
            np.zeros(len(dynamics.layout.places), np.int32),
            np.zeros(data.DOMAINS + 3, np.int64),
            np.zeros((threads, PATCH * PATCH + 1, 2), np.int64),
            np.zeros((threads, 15 * PATCH * PATCH + 1), np.int64),
            *(_NONE,) * 3,
            *(_NONE.reshape(0, 2),) * 2,
        )
        self._scene, self._surfaces = model.scene, list[Any]()
        # By body, the most error that a hard constraint corrects in a substep.
        self.reaches = mesh.traits[:, MARGIN] * np.where(dynamics.rows >= 0, *_REACHES)
        self.recall({})

    @staticmethod
    def _stores(
        room: int,
    ) -> tuple[pair_cache.PairCache, ConstraintRows, pair_cache.WarmStart]:
        return (
            pair_cache.new_pairs(room),
            new_rows(room, pair_cache.SLICES),
            pair_cache.new_memory(room),
        )

    @property
    def has_cores(self) -> bool:
        return bool(self.mesh.traits[:, CORE].any())

    def begin_frame(self, inputs: Inputs, near: Array, speeds: Array) -> None:
        surfaces = [inputs.scene["ground_friction"]]
        surfaces += [(own["friction"], own["bounce"]) for own in inputs.bodies]
        if surfaces != self._surfaces:  # The tables grow as the square of the bodies.
            every, self._surfaces = range(len(near)), surfaces
            self.contacts.friction[:] = contact_table(self._scene, inputs, every).friction
            self.contacts.bounce[:] = bounce_table(self._scene, inputs, every)
        self._speeds, self._rate = speeds, self._scene.fps / inputs.pace
        self.contacts.leads[:-1, :-1] = self._leads[:-1, :-1] & near
        self._spans_before = self._spans.copy()
        self._doubted = np.zeros(len(near), np.bool_)
        self.begin_try()

    def doubt(self, suspects: Array) -> bool:
        """Later tries of the frame keep the true masses here. Says whether that is new."""
        is_new = not self._doubted[suspects].all()
        self._doubted[suspects] = True
        return is_new

    def begin_try(self) -> None:
        self._spans[:], self.contacts.crossed[:] = self._spans_before, 0
        self._engaged: list[tuple[Array, Array, Array]] = []

    def prepare(self, body: int, demand: Demand, h: float) -> None:
        self.limiter.set_friction(body, demand, h)
        if self._on_demand[body]:  # The search would take as long as all the rest.
            self.contacts.leads[body, body] = demand.may_fold

    def begin_group(self, members: tuple[int, ...], moving: Sequence[int], substeps: int) -> None:
        if members not in self._jobs:
            self._jobs = dict(list(self._jobs.items())[-len(self._free) :])
            jobs = self._jobs_of(members, moving)
            slices = min(1 + len(jobs["leaves"]) // _LEAVES_A_SLICE, pair_cache.SLICES)
            self._jobs[members] = jobs, np.ones(slices, np.int64)
        jobs, self._shares = self._jobs[members]
        c = self.contacts = self.contacts._replace(**jobs)
        inside = np.zeros(len(self._free), np.bool_)
        inside[c.moving] = self._free[c.moving]
        mine = inside[self._bodies]
        self._fill(self._keys[mine], self._values[mine])
        self._divide_room()
        c.control[data.SLICED] = len(self._shares)
        c.control[data.SPAN] = round(substeps * self._spans[inside].min())
        c.control[data.BACKS] = is_trusted = not self._doubted[inside].any()
        c.control[data.LOADS_CORES] = is_trusted and not self._scene.substeps
        c.gates[:] = 1
        self._set_rhythm(inside, substeps)
        self.limiter.begin_group(inside)

    def _set_rhythm(self, inside: Array, substeps: int) -> None:
        """How often to search, place planes and sweep them, for the bodies that forces move."""
        control, traits = self.contacts.control, self.mesh.traits[inside]
        rigid, caged = (self.contacts.bodies.rows[inside] >= 0).any(), traits[:, APART] > 0
        travel = self._speeds[self.contacts.moving].max() / (self._rate * traits[:, SPACING].min())
        window = max(1, int(substeps / max(_LOOKS, travel / _TRAVEL)))
        control[data.WINDOW] = max(1, min(window, substeps // _RIGID_LOOKS)) if rigid else window
        # A cage's light nodes leave their course at every blow, but its pairs reach further.
        is_worn = self._is_worn[self.contacts.members].any() and not (rigid or caged.any())
        fewest, stride = _CAGE_SEARCHES if caged.all() else _WORN_SEARCHES if is_worn else _SEARCHES
        if caged.all() and self._is_shell[self.contacts.members].any():
            fewest, stride = _SHELL_SEARCHES
        searches = max(fewest, int(min(travel / stride, substeps)))  # Long sweeps meet everything.
        control[data.LEAST] = max(window, -(-substeps // searches))
        control[data.SWEEPS] = 2 if rigid or caged.any() else 1
        masses = 1 / self.contacts.bodies.inverse_masses[inside & (self.contacts.bodies.rows >= 0)]
        control[data.MOST_SWEEPS] = control[data.SETTLES] = 0
        # What sweeps leave undone of a blow would be gained as energy.
        is_bouncy = rigid and self.contacts.bounce.diagonal()[:-1][inside].any()
        if is_bouncy or (rigid and masses.max() > _UNEVEN * masses.min()):
            control[data.MOST_SWEEPS] = min(_SWEEPS * np.sqrt(masses.sum() / masses.min()), _VISITS)
        control[data.ROW_VISITS] = _VISITS // substeps

    def _jobs_of(self, members: tuple[int, ...], moving: Sequence[int]) -> dict[str, Any]:
        def cut(starts: Array, size: int) -> Array:
            spans = [
                (first, min(first + size, starts[body + 1]))
                for body in touching
                for first in range(starts[body], starts[body + 1], size)
            ]
            return np.array(spans, np.int64).reshape(-1, 2)

        alone = len(members) == 1 and not self._leads[members[0], [members[0], -1]].any()
        touching = [] if alone else moving
        owners = self.mesh.tree.body[self._leaves]
        return {
            "members": np.array(members, np.int64),
            "moving": np.array(moving, np.int64),
            "leaves": self._leaves[np.isin(owners, touching) & self._free[owners]],
            "vertex_spans": cut(self._vertex_starts, _VERTICES_A_JOB),
            "node_spans": cut(self.mesh.roots, _NODES_A_JOB),
        }

    def _fill(self, keys: Array, values: Array) -> None:
        if len(keys) > len(self.contacts.memory.keys):
            self.make_room(len(keys))
        memory, count = self.contacts.memory, len(keys)
        memory.sizes[0], memory.keys[:count], memory.values[:count] = count, keys, values

    def _remembered(self) -> tuple[Array, Array]:
        memory = self.contacts.memory
        return memory.keys[: memory.sizes[0]].copy(), memory.values[: memory.sizes[0]].copy()

    def make_room(self, wanted: int) -> None:
        """Replaces the lists with longer ones, in which only the memory is kept."""
        kept, room = self._remembered(), len(self.contacts.pairs.keys)
        room = max(room, wanted, min(4 * max(room, wanted // 2), pair_cache.AMPLE_ROOM))
        pairs, rows, memory = self._stores(room)
        self.contacts = self.contacts._replace(pairs=pairs, rows=rows, memory=memory)
        self._fill(*kept)

    def resume_search(self) -> int:
        """Makes room for what the search that stopped the frame wanted, and gives its substep."""
        c = self.contacts
        wanted = c.pairs.counts[: len(self._shares)]
        if wanted.sum() > pair_cache.MOST_PAIRS:
            leaf = c.leaves[len(c.leaves) * wanted.argmax() // len(wanted)]
            raise SolveError(
                f"{self._labels[self.mesh.tree.body[leaf]]} is so crumpled or crowded that over "
                f"{pair_cache.MOST_PAIRS:,} pairs of its vertices, edges and faces may touch. "
                "Use a coarser mesh, or turn off its self_contact."
            )
        # Half of the room is shared evenly, so three times the need leaves every slice a margin.
        self._shares[:] = wanted + wanted.sum() // len(wanted) + 1
        self.make_room(3 * int(self._shares.sum()) // 2)
        self._divide_room()
        c.gates[RUNNING], c.gates[FRESH] = 1, 0
        return int(c.control[data.SUBSTEP])

    def _divide_room(self) -> None:
        pairs, ends = self.contacts.pairs, np.cumsum(self._shares)
        pairs.starts[1 : len(ends) + 1] = len(pairs.keys) * ends // ends[-1]

    def end_group(self, substeps: int) -> None:
        c = self.contacts
        own = c.moving[self._free[c.moving]]
        self._spans[own] = min(c.control[data.SPAN] / substeps, 1.0)
        self._engaged.append(self._with_bodies(*self._remembered()))

    def _with_bodies(self, keys: Array, values: Array) -> tuple[Array, Array, Array]:
        corners = corners_of(self.mesh.surface, keys)
        first, second = self.mesh.surface.body[corners[:, [0, 3]]].T
        return keys, values, np.where(self._free[first], first, second)

    def recollect(self) -> None:
        """Takes the engaged pairs of all bodies from the kernels' memory, in any order."""
        keys, values = self._remembered()
        order = np.argsort(keys)
        self._keys, self._values, self._bodies = self._with_bodies(keys[order], values[order])

    def end_frame(self) -> None:
        if self._engaged:
            columns = zip(*self._engaged, strict=True)
            self._keys, self._values, self._bodies = map(np.concatenate, columns)

    def memory(self) -> dict[str, Array]:
        kept = {"keys": self._keys, "values": self._values, "bodies": self._bodies}
        return {name: array.copy() for name, array in (kept | {"spans": self._spans}).items()}

    def recall(self, memory: Mapping[str, Array]) -> None:
        self._keys, self._bodies = memory.get("keys", _NONE), memory.get("bodies", _NONE)
        self._values = memory.get("values", self.contacts.memory.values[:0]).copy()
        self._spans = memory.get("spans", np.ones(len(self._free))).copy()
