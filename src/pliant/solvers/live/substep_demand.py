"""How many substeps a body asks for, and how much softer it is shown when it cannot have them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pliant.compute.algebra import Vec3
from pliant.geometry.topology import sides
from pliant.materials.energy import Energy
from pliant.materials.neo_hookean import lame
from pliant.model.bodies.cage import CagePlan
from pliant.model.contact_gaps import contact_gap
from pliant.model.discretisation import Discretisation
from pliant.model.elements import elements_of, settings_in
from pliant.scene.body import Body, Kind
from pliant.scene.scene import Scene
from pliant.solvers.live.constraints.motor_state import MOST_ACCELERATION
from pliant.solvers.live.elements.strain_elements import LAG, stiffness_ratio

# The cells that a shear wave may cross in one substep. The sweep turns unstable at 0.55.
COURANT = 0.5
_EARTH = 9.81  # m/s²: the scale of forces where there is less gravity.
_WHOLE = LAG / (1 - LAG)  # Up to this stiffness ratio, cloth and rods keep their whole force.
_STRETCH, _VISIBLE = 0.005, 0.03  # Strains that few substeps add: aimed for, and worth a message.
_FIBRE_SHARE = 1 / 6  # A cell's one fibre is far easier to solve than its five tets.
_FLOW_MARGIN = 2  # A tet that has flowed to half its height needs twice the substeps.
_SPLAT = 1.2  # Clay that strikes crumples unless its substeps follow this many times its speed.
_BUDGET = 64  # The substeps that any body may have, unless the scene sets a budget.
# A solid may have up to so many, if they fit into so many sweeps of a cell a frame. What yields
# would keep the marks of being shown softer, so it is given more than plays in real time.
_SOLID_BUDGET, _YIELDING_BUDGET = (512, 5e5), (10_000, 2e6)
_CELLS_A_FACET, _CELLS_A_BODY = 1.5, 50  # The work of cloth or a rod, and of any body at all.
_SAG = 0.05  # Of the contact distance: what a body may fall in one substep.
_EDGE_QUANTILE = 0.4  # Just under the median, which on a grid of squares could be a diagonal.
_STIFF_QUANTILE = 0.8  # A few slivers must not set the pace of a whole sheet.
_SAMPLES = 509  # Elements that suffice for that quantile.
_CELLS_A_THREAD = 1500  # With less work each, threads lose more in waiting than they gain.


class Company(NamedTuple):
    """What a body is solved with."""

    touches: bool = False
    mass: float = 0.0  # Of the other moving bodies.
    push: float = 0.0  # m/s²: the most that force fields give it.
    work: float = 0.0  # Of a substep of the other moving bodies, in cells.
    speed: float = 0.0  # m/s: the most that any of them has, or the body itself.


@dataclass(frozen=True)
class Demand:
    wanted: int  # Substeps, if they are automatic.
    needed: float  # The fewest that show the true stiffness.
    thin: bool = False  # Whether it is cloth or a rod, for which `needed` is that of bending.
    stretch: float = 0.0  # The strain that a single substep would add; it falls as their square.
    calming: float = 0.0  # 1/s: the rate at which ripples as short as an edge die away.
    remark: str | None = None
    yields: bool = False  # Whether it keeps a bend that its softness has let it take.
    budget: int = _BUDGET

    def substeps(self, scene: Scene) -> int:
        return scene.substeps or max(1, min(self.wanted, scene.substep_budget or self.budget))

    def stride(self, substeps: int) -> int:
        """How seldom bending may be relaxed: five times as often as it must be, at least."""
        return max(1, min(int(substeps / max(5 * self.needed, 1e-9)), substeps // 20))

    def softening(self, substeps: int) -> float:
        """The true stiffness over the simulated one."""
        return max(1.0, (self.needed / substeps) ** 2)

    def message(self, name: str, substeps: int) -> str | None:
        fewest = max(self.needed, math.sqrt(self.stretch / _STRETCH))
        cure = f"it needs {math.ceil(fewest):,} substeps or a coarser "
        cure += "mesh" if self.thin else "resolution"
        if (softening := self.softening(substeps)) >= (1.2 if self.thin else 1.01):
            times = f"{softening:,.0f}" if softening >= 10 else f"{softening:.3g}"
            how = " in bending" * self.thin + ", so it yields sooner" * self.yields
            return f"Live shows {name} {times}x softer than Final{how}; {cure}"
        if (strain := self.stretch / substeps**2) >= _VISIBLE:
            return f"Live lets {name} stretch up to {strain:,.0%} more than Final; {cure}"
        return self.remark and f"Live shows {name} {self.remark}"


class DemandEstimator:
    """Works out one body's demand, from its cage's plan or else from its elements."""

    def __init__(
        self, scene: Scene, body: Body, shape: CagePlan | Discretisation, density: float
    ) -> None:
        self._density, self._gap = density, contact_gap(scene, body)
        self._scene, self._body, self._shape = scene, body, shape
        self._pinned = bool(len(body.pins) or len(body.pin_weights) or body.hooks or body.partner)
        if isinstance(shape, CagePlan):
            self.size, self.work = float(shape.extent.size.max()), _CELLS_A_BODY + shape.cells
            return
        self.work = _CELLS_A_BODY + _CELLS_A_FACET * (len(shape.faces) + len(shape.edges))
        self.size = float(np.ptp(shape.embedding.apply(shape.positions), axis=0).max())
        if body.kind is not Kind.RIGID:
            self._edge, self._ratios = typical_edge(shape), _unit_ratios(body, shape, density)
            self._mass = self._density * float(shape.volumes.sum())

    def _budget(self, company: Company) -> int:
        yields = self._body.can_flow or self._body.yield_angle
        if not yields and self._body.kind is not Kind.SOLID:
            return _BUDGET
        most, work = _YIELDING_BUDGET if yields else _SOLID_BUDGET
        return int(np.clip(work / (self.work + company.work), _BUDGET, most))

    def demand(
        self, world: Mapping[str, Any], values: Mapping[str, Any], company: Company
    ) -> Demand:
        """`world` and `values` are the scene's and the body's inputs for a frame."""
        scene, body = self._scene, self._body
        gravity = math.hypot(*world["gravity"]) * abs(values["gravity_scale"]) + company.push
        force = max(gravity, MOST_ACCELERATION if body.is_link else _EARTH)
        resting = math.sqrt(force / (_SAG * self._gap)) / scene.fps
        budget = self._budget(company)
        if isinstance(self._shape, CagePlan):
            reach = scene.fps * self._shape.cell_size * COURANT
            speed_squared = pacing_modulus(body, values) / self._density
            # Pressure stiffens the material, so a body under its own weight carries faster waves.
            load = gravity * self.size if scene.ground or self._pinned or company.touches else 0.0
            load += (_SPLAT * company.speed) ** 2 * body.can_flow
            wanted = max(math.sqrt(speed_squared + load) / reach, 0.5 * resting * company.touches)
            wanted *= _FLOW_MARGIN if body.can_flow else 1
            return Demand(math.ceil(wanted), math.sqrt(speed_squared) / reach, budget=budget)
        if body.kind is Kind.RIGID:
            soft = self._density * gravity * self.size > _VISIBLE * body.rigidity
            remark = "wholly rigid, but its rigidity lets it squash in Final; make it a solid"
            return Demand(math.ceil(resting), 0.0, remark=remark if soft else None)

        settings = settings_in(body, values)
        asked: dict[bool, list[float]] = {False: [], True: []}  # By whether the energy bends.
        for energy, ratio in self._ratios.items():
            assert energy.relaxation
            substeps = math.sqrt(ratio * energy.moduli(settings)[0] / _WHOLE) / scene.fps
            asked[energy.relaxation.bends].append(substeps)
        pulling, needed = max(asked[False]), max(asked[True], default=0.0)
        # Hanging from one end, with all that it may have to carry. A wave crosses an edge or so
        # in each substep.
        load = force * self.size * (1 + self._pinned * company.mass / self._mass)
        stretch = (1 - LAG) * load / (self._edge * scene.fps) ** 2
        is_affordable = pulling <= (scene.substep_budget or _BUDGET)
        enough = pulling if is_affordable else math.sqrt(stretch / _STRETCH)
        wanted = max(resting, needed, min(pulling, enough))
        exact = Demand(math.ceil(wanted), 0, budget=budget).substeps(scene) >= pulling
        # As Final's steps damp the waves that a sheet's own weight lets it carry.
        calming = force * self.size / (self._edge**2 * scene.fps)
        stretch, yields = 0.0 if exact else stretch, body.yield_angle > 0
        return Demand(
            math.ceil(wanted), needed, True, stretch, calming, yields=yields, budget=budget
        )


def pacing_modulus(body: Body, values: Mapping[str, Any]) -> float:
    """The shear modulus, or what the fibres ask of a substep in its place."""
    mu: float = lame(values["young"], values["poisson"])[0]
    return max(mu, _FIBRE_SHARE * values["fibre_young"]) if body.has_fibres else mu


def typical_edge(discrete: Discretisation) -> float:
    edges = discrete.edges if len(discrete.edges) else sides(discrete.faces)
    lengths = np.linalg.norm(np.diff(discrete.positions[edges], axis=1), axis=2)
    return float(np.quantile(lengths, _EDGE_QUANTILE))


def _unit_ratios(body: Body, discrete: Discretisation, density: float) -> dict[Energy, float]:
    """The stiffness ratio of all but the stiffest few elements, for a modulus and a step of 1."""
    masses, ratios = np.maximum(density * discrete.volumes, 1e-100), {}
    for energy, nodes, rest in elements_of(body, discrete.rest_shape):
        assert energy.relaxation
        sample = slice(None, None, 1 + len(nodes) // _SAMPLES)
        x = [Vec3(*corner) for corner in discrete.positions[nodes[sample]].transpose(1, 2, 0)]
        strains = energy.relaxation.strains(x, list(rest[sample].T), energy.relaxation.unit_moduli)
        largest = stiffness_ratio(strains, list(1 / masses[nodes[sample]].T))[1]
        ratios[energy] = float(np.quantile(largest, _STIFF_QUANTILE))
    return ratios


def useful_threads(cells: float, patches: int = 0) -> int:
    return max(1, int(cells + 6 * patches) // _CELLS_A_THREAD)


def pressure_relief(lam: float) -> float:
    """The share of stored pressure to forget each substep, for `lam` = lambda / mu.

    Forgetting costs accuracy. A half is stable up to Poisson 0.45, and 0.68 up to 0.499.
    """
    return 0.5 + 0.25 * max(0.0, 1 - 9 / max(lam, 9))
