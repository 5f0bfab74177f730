"""The substeps that a group of bodies shares: the most that any of them asks for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pliant.arrays import Array
from pliant.materials.motor import Motor
from pliant.model.inputs import Inputs
from pliant.model.model import Model
from pliant.scene.body import Body, Kind
from pliant.solvers.live.substep_demand import Company, Demand, DemandEstimator
from pliant.solvers.live.work_budget import MOST, REAL_TIME

_SUBSTEPS, _TOUCHES, _OTHERS, _WORK, _SPEED, _HEAVIEST, _DENSEST = range(7)
_ASKED, _OVERSTRETCH, _COLUMNS = range(7, 10)  # What the last frame showed, at a pace of 1.
# The overstretch of a body's worst elements. Twice that is accepted to stay in real time.
_AIMS = {Kind.CLOTH: 0.025, Kind.ROD: 0.01}
_OF_A_LIMIT, _INFLATED = 0.1, 0.05  # The share that it may be of a strain that matters, and one.
_SPECK = 0.02  # Of the heaviest body in a group. What weighs less folds nothing.
_GRIPPED = 0.1  # The share of a cloth or a rod that fingers are taken to hold.
_STRUNG = 10.0  # Substeps for each radian of such a swing.
_JOINTED = 0.25  # Of the force of joints, whose contacts are swept until they settle.
_WORN = 1.8  # A garment hangs by a few edges, whose stretch shows less than a sheet's does.
_WORN_WORK = 1.7 * REAL_TIME  # What stretch is left in its gathers and pinches, no substeps cure.
_HEADROOM, _SLACK, _EASING = 1.1, 0.85, 0.92  # Substeps rise at once and fall slowly.
_SHORTFALL = 1.1  # A frame that needed this many times its substeps, and can have them, is redone.


def _aim(body: Body) -> float:
    """It must not hide a limit, a tear or the shape that pressure gives."""
    strains = [body.stretch_limit, max(body.fail_stretch - 1, 0), _INFLATED * body.holds_gas]
    own = [_OF_A_LIMIT * strain for strain in strains if strain and body.kind is Kind.CLOTH]
    return min([_AIMS.get(body.kind, 1.0), *own])


class SubstepPlanner:
    def __init__(self, model: Model, free: Sequence[int], sections: Mapping[int, float]) -> None:
        """`sections` are the cross-sections of the driven bodies."""
        self._sections, self._gaps = sections, model.gaps
        self._scene, bodies = model.scene, {index: model.bodies[index] for index in free}
        self._estimators = {
            i: DemandEstimator(model.scene, b.body, b.plan or b.discrete, b.density)
            for i, b in bodies.items()
        }
        self._masses = np.array([model.masses[body.nodes].sum() for body in model.bodies])
        self._densities = np.array([b.density * (b.body.kind not in _AIMS) for b in model.bodies])
        self.pushes = np.zeros(len(model.bodies))  # Of force fields, for the frame in hand.
        self.speeds = np.zeros(len(model.bodies))  # Likewise.
        self.presses, self.tensions = np.zeros((2, len(model.bodies)))  # Likewise; see `JointSet`.
        self._works = np.zeros(len(model.bodies))
        self._works[[*free]] = [each.work for each in self._estimators.values()]
        self._own_aims = np.array([*map(_aim, model.scene.bodies)])
        self._aims = self._own_aims.copy()
        self._is_skin = np.array([body.is_skin for body in model.scene.bodies])
        self._demands: dict[int, Demand] = {}
        self._budgets, self._floors = np.zeros((2, len(model.bodies)))
        self._pace = 1.0
        self.recall({})

    def begin_frame(self, pushes: Array, speeds: Array, pace: float) -> None:
        self.pushes, self.speeds, self._floors[:], self._pace = pushes, speeds, 0, pace

    def _demand(self, index: int, inputs: Inputs) -> Demand:
        touches, others, *more = self._last[index, _TOUCHES:_ASKED].tolist()
        company = Company(bool(touches), others, float(self.pushes[index]), *more)
        demand = self._estimators[index].demand(inputs.scene, inputs.bodies[index], company)
        return demand.paced(inputs.pace)

    def agree(self, members: Sequence[int], inputs: Inputs) -> tuple[dict[int, Demand], int]:
        """The demands of the members that forces move, and their substeps."""
        free = [index for index in members if index in self._estimators]
        self._last[free, _TOUCHES] = len(members) > 1
        if inputs.grab:  # A firm grip needs short steps, as contact does.
            self._last[[b.name == inputs.grab.body for b in self._scene.bodies], _TOUCHES] = 1
        self._last[free, _OTHERS] = self._masses[free].sum() - self._masses[free]
        *_, second, first = 0.0, *np.sort(self._masses[free])
        self._last[free, _HEAVIEST] = np.where(self._masses[free] < first, first, second)
        is_weighty = self._masses[free] > _SPECK * self._masses[free].max()
        self._last[free, _DENSEST] = (self._densities[free] * is_weighty).max()
        is_worn = self._is_skin[[*members]].any() and not self._densities[free].any()
        self._aims[free] = self._own_aims[free] * (_WORN if self._is_skin[[*members]].any() else 1)
        self._last[free, _WORK] = self._works[free].sum() - self._works[free]
        self._last[free, _SPEED] = self.speeds[[*members]].max()
        demands = {index: self._demand(index, inputs) for index in free}
        if forces := [
            Motor.of(self._sections[i], inputs.bodies[i]).force for i in free if i in self._sections
        ]:
            gaps = np.minimum(
                self._gaps, self._gaps[[i for i in free if i in self._sections]].min()
            )
            demands = {i: self._pinched(i, demands[i], max(forces), gaps[i]) for i in free}
        if (force := _JOINTED * self.presses[free].max()) and self._touch(members):
            gap = self._gaps[free].min()
            demands = {i: self._pinched(i, demands[i], force, gap) for i in free}
        if self.tensions[free].any():
            demands = {i: self._strung(i, demands[i]) for i in free}
        budget = max(demand.budget for demand in demands.values())
        foreseen = max(each.wanted for each in demands.values())
        if is_worn and not self._scene.substep_budget:
            budget = min(
                budget, max(foreseen, int(self._pace * _WORN_WORK / self._works[free].sum()))
            )
        self._budgets[free] = budget
        wanted = max(self._pace * self._last[free, _ASKED].max(), foreseen)
        wanted = max(min(wanted, budget), self._floors[free].max(), 1)
        self._last[free, _SUBSTEPS] = substeps = self._scene.substeps or math.ceil(wanted)
        self._demands |= demands
        return demands, substeps

    def agree_all(
        self, groups: Sequence[Sequence[int]], inputs: Inputs
    ) -> tuple[dict[int, Demand], int]:
        """For groups that do not touch, but take their substeps together."""
        agreed = [self.agree(members, inputs) for members in groups]
        demands = {index: demand for own, _ in agreed for index, demand in own.items()}
        self._last[[*demands], _SUBSTEPS] = substeps = max(count for _, count in agreed)
        return demands, substeps

    def _strung(self, index: int, demand: Demand) -> Demand:
        """A link under tension swings sideways as fast as a piece of taut string."""
        if self._scene.bodies[index].kind is not Kind.RIGID:
            return demand
        rate = math.sqrt(
            self.tensions[index] / (self._masses[index] * self._estimators[index].size)
        )
        wanted = math.ceil(self._pace * min(_STRUNG * rate / self._scene.fps, MOST))
        return replace(demand, wanted=max(demand.wanted, wanted))

    def _touch(self, members: Sequence[int]) -> bool:
        """Whether the ground, or anything but one mechanism, may be among these."""
        return bool(self._scene.ground or np.ptp(self.presses[[*members]]) > 0)

    def _pinched(self, index: int, demand: Demand, force: float, gap: float) -> Demand:
        """A drive sinks into a light body by about what it would move it in a substep."""
        scene = self._scene
        if scene.bodies[index].kind is Kind.SOLID or index in self._sections:
            return demand
        rate = math.sqrt(force / (self._masses[index] * gap * (_GRIPPED if demand.thin else 1)))
        most = REAL_TIME / (self._works[index] + self._last[index, _WORK]) if demand.thin else MOST
        return replace(
            demand, wanted=max(demand.wanted, math.ceil(self._pace * min(rate / scene.fps, most)))
        )

    def double(self, bodies: Array) -> bool:
        """For the frame in hand, beyond the automatic budget. Says whether any can have more."""
        taken = self._last[bodies, _SUBSTEPS]
        twice = np.minimum(2 * taken, self._scene.substep_budget or MOST)
        self._floors[bodies] = np.maximum(self._floors[bodies], twice)
        return bool((self._floors[bodies] > taken).any())

    def tighten(self, overstretch: Array) -> bool:
        """Says whether the frame in hand was stretched far more than the budget need allow."""
        taken = self._last[:, _SUBSTEPS]
        wanted = np.minimum(taken * np.sqrt(overstretch / (2 * self._aims)), self._budgets)
        short = wanted > _SHORTFALL * taken
        self._floors[short] = np.minimum(_HEADROOM * wanted, self._budgets)[short]
        return bool(short.any())

    def end_frame(self, overstretch: Array) -> None:
        """Overstretch falls as the square of the substeps."""
        taken = self._last[:, _SUBSTEPS] / self._pace
        asked = np.maximum(self._last[:, _ASKED], self._floors / self._pace)
        shortfall = np.sqrt(overstretch / self._aims)
        in_time = REAL_TIME / (self._last[:, _WORK] + self._works + 1) / np.maximum(taken, 1)
        shortfall = np.clip(in_time / _HEADROOM, shortfall / math.sqrt(2), shortfall)
        asked = np.minimum(asked, taken) * np.where(shortfall < _SLACK, _EASING, 1.0)
        self._last[:, _ASKED] = np.where(shortfall > 1, _HEADROOM * shortfall * taken, asked)
        self._last[:, _OVERSTRETCH] = overstretch

    def latest(
        self, inputs: Inputs, bodies: Sequence[int] = ()
    ) -> dict[int, tuple[Demand, int, float]]:
        """Each body's demand, substeps and overstretch in the last frame, or else on its own."""
        found = {}
        for index in bodies or self._estimators:
            demand = self._demands.get(index) or self._demand(index, inputs)
            substeps = int(self._last[index, _SUBSTEPS]) or demand.substeps(self._scene)
            found[index] = demand, substeps, float(self._last[index, _OVERSTRETCH])
        return found

    def memory(self) -> dict[str, Array]:
        return {"agreed": self._last.copy()}

    def recall(self, memory: Mapping[str, Array]) -> None:
        fresh = np.zeros((len(self._masses), _COLUMNS))
        kept = memory.get("agreed", fresh)
        self._last = kept.copy() if kept.shape == fresh.shape else fresh
        self._demands.clear()
