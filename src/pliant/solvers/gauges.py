"""Works out the tables of a simulation's read-outs, each when it is first asked for in a frame."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np

from pliant.arrays import Array, arange
from pliant.model import read_outs
from pliant.model.loads import gravity_scale
from pliant.model.model import Model
from pliant.model.pose import keeps_shape
from pliant.model.readings import JOINT_FIELDS, Touching
from pliant.scene.body import Kind
from pliant.scene.body_options import SOFT
from pliant.solvers import gauge_kernels
from pliant.solvers.protocol import Core, Solver
from pliant.solvers.stresses import Loading, StressGauge

_MOMENTS = "moments"


class _Bodies:
    """What is constant for the model of a solver."""

    def __init__(self, model: Model) -> None:
        self.model, bodies = model, model.bodies
        self.firsts = np.array([body.nodes.start for body in bodies], np.int64)
        self.owners = np.repeat(arange(len(bodies)), np.diff(self.firsts, append=len(model.masses)))
        totals = np.add.reduceat(model.masses, self.firsts)[self.owners]
        weights = np.where(totals > 0, model.masses, 1.0)
        shares = weights / np.add.reduceat(weights, self.firsts)[self.owners]
        self.weights = np.column_stack([shares, model.masses * (model.pins < 1)])
        whole = [
            i for i, b in enumerate(bodies) if b.body.kind is Kind.RIGID or keeps_shape(b.body)
        ]
        self.whole = np.array(whole, np.int64)  # The bodies that four nodes carry.
        self.is_rigid = np.array([bodies[i].body.kind is Kind.RIGID for i in whole], np.bool_)
        rests = np.array([bodies[i].discrete.positions for i in whole]).reshape(-1, 4, 3)
        self.middles = rests.mean(axis=1)
        self.arms = rests - self.middles[:, None]
        self.scales = np.ones((len(whole), 1, 3))
        for place in np.flatnonzero(self.is_rigid):
            self.scales[place] = bodies[whole[place]].at_start.scale
        self.gauges: dict[int, StressGauge] = {}


class Gauges:
    def __init__(self, solver: Solver, joints: Callable[[Gauges], Array]) -> None:
        """`joints` gives the rows of the joints that are no constraints."""
        self._solver, self._other_joints = solver, joints
        self._count = len(solver.model.bodies)
        self._bodies: _Bodies | None = None
        self.forget()

    def forget(self) -> None:
        """Once the frame has changed."""
        self._tables: dict[str, Array] = {}
        self._loadings: dict[int, Loading] = {}

    @property
    def _core(self) -> Core:
        return self._solver.core

    @property
    def _own(self) -> _Bodies:
        if not self._bodies or self._bodies.model is not self._core.model:
            self._bodies = _Bodies(self._core.model)
        return self._bodies

    @cached_property
    def stressed(self) -> list[int]:
        """The bodies that have a stress."""
        bodies = enumerate(self._solver.model.scene.bodies)
        return [index for index, body in bodies if body.kind in SOFT and not body.is_hair]

    def table(self, name: str) -> Array:
        if name not in self._tables:
            self._tables |= self._worked_out(name)
        return self._tables[name]

    def _worked_out(self, name: str) -> Mapping[str, Array]:
        if name in read_outs.CONTACTS:
            return dict(zip(read_outs.CONTACTS, self._touching(), strict=True))
        if name.startswith("stress/"):
            return {name: self._stress(int(name.partition("/")[2]))}
        ways = {
            _MOMENTS: self._moments,
            read_outs.FORCES: self._forces,
            read_outs.TRANSFORMS: self._transforms,
            read_outs.VELOCITIES: self._velocities,
            read_outs.ENERGIES: self._energies,
            read_outs.JOINTS: self._joints,
        }
        return {name: ways[name]()}

    def _forces(self) -> Array:
        totals = np.zeros((self._count, 3))
        np.add.at(totals, self._solver.shown_bodies, self._core.contact_forces())
        return totals

    def _touching(self) -> Touching:
        own = self._core.contacts()
        return Touching.joined(
            [own._replace(bodies=np.append(self._solver.shown_bodies, -1)[own.bodies])]
        )

    def _transforms(self) -> Array:
        """From each mesh's own space. A rigid body's is the rigid motion nearest to its nodes'."""
        own, tables = self._own, np.zeros((len(self._own.firsts), 3, 4))
        x = self._core.positions()[own.firsts[own.whole, None] + arange(4)]
        centres, arms = x.mean(axis=1), own.arms.swapaxes(1, 2)
        moments = (x - centres[:, None]).swapaxes(1, 2) @ own.arms
        left, _, right = np.linalg.svd(moments)
        linear = np.where(
            own.is_rigid[:, None, None], left @ right, moments @ np.linalg.inv(arms @ own.arms)
        )
        tables[own.whole, :, :3] = linear * own.scales
        tables[own.whole, :, 3] = centres - np.einsum("bij,bj->bi", linear, own.middles)
        return tables[: self._count]

    def _moments(self) -> Array:
        own, core = self._own, self._core
        sums = np.zeros((len(own.firsts), gauge_kernels.MOMENTS, 3))
        motion = (np.array(each, np.float64) for each in (core.positions(), core.velocities()))
        x, v, gravity = *motion, np.array([core.inputs.scene["gravity"]], np.float64)
        gauge_kernels.add_moments(own.firsts, own.owners, own.weights, x, v, gravity, sums)
        return sums

    def _velocities(self) -> Array:
        """Those of the rigid motion that has each body's momentum."""
        sums = self.table(_MOMENTS)
        centres, linear = sums[:, gauge_kernels.CENTRE], sums[:, gauge_kernels.VELOCITY]
        second = sums[:, gauge_kernels.SECOND : gauge_kernels.ENERGIES]
        second = second - centres[:, :, None] * centres[:, None]
        traces = np.trace(second, axis1=1, axis2=2)[:, None, None]
        momenta = sums[:, gauge_kernels.MOMENTUM] - np.cross(centres, linear)
        inertias = (traces * (1 + 1e-12) + 1e-300) * np.eye(3) - second
        angular = np.linalg.solve(inertias, momenta[:, :, None])[:, :, 0]
        return np.stack([linear, angular], axis=1)[: self._count]

    def _energies(self) -> Array:
        core, model = self._core, self._core.model
        table = self.table(_MOMENTS)[:, gauge_kernels.ENERGIES].copy()
        table[:, 1] *= -np.array([*map(gravity_scale, model.scene.bodies, core.inputs.bodies)])
        for index, body in enumerate(model.scene.bodies[: self._count]):
            table[index, 2] = self._loading(index).energy if body.kind in SOFT else 0.0
        if core.joints:
            np.add.at(
                table[:, 2], core.joints.bodies[:, 0], core.joints.spring_energies(core.positions())
            )
        return table[: self._count]

    def _loading(self, index: int) -> Loading:
        if index not in self._loadings:
            own = self._own
            if index not in own.gauges:
                own.gauges[index] = StressGauge(own.model, index)
            self._loadings[index] = own.gauges[index].read(self._core)
        return self._loadings[index]

    def _stress(self, index: int) -> Array:
        if index not in self.stressed:
            return np.zeros(0)
        return self._solver.by_shown_node(index, self._loading(index).stress)

    def _joints(self) -> Array:
        own = self._core.joints.readings() if self._core.joints else np.zeros((0, JOINT_FIELDS))
        return np.concatenate([own, self._other_joints(self)])
