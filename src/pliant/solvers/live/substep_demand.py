"""How many substeps a body asks for, and how much softer it is shown when it cannot have them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pliant.arrays import norms
from pliant.compute.algebra import Vec3
from pliant.materials.energy import Energy
from pliant.materials.neo_hookean import lame
from pliant.model.bodies.cage import CagePlan
from pliant.model.bodies.framed_rod import FramedRod
from pliant.model.contact_gaps import contact_gap
from pliant.model.discretisation import Discretisation
from pliant.model.elements import elements_of, first_settings, settings_in
from pliant.scene.body import Body, Kind
from pliant.scene.scene import Scene
from pliant.solvers.live.constraints.motor_state import MOST_ACCELERATION
from pliant.solvers.live.elements.strain_elements import LAG, stiffness_ratio
from pliant.solvers.live.work_budget import (
    EARTH,
    FEWEST,
    MOST,
    REAL_TIME,
    WORK,
    affordable,
    work_of,
)

# The cells that a shear wave may cross in one substep. The sweep turns unstable at 0.55.
COURANT = 0.5
_WHOLE = LAG / (1 - LAG)  # Up to this stiffness ratio, cloth and rods keep their whole force.
# Strains that too few substeps add: the aim, that if it takes little work, and one worth saying.
_STRETCH, _FINE_STRETCH, _VISIBLE = 0.005, 0.0005, 0.1
_LITTLE = 0.03 * WORK
_SQUASHED = 0.03  # The strain of a rigid body in Final that is worth saying.
_SOFTER = 1.1  # Likewise.
_CRUSHING = 8  # The stress, in shear moduli, beyond which a load only crushes a solid further.
_FOLDING = 0.4  # Likewise, that from which it may fold the surface.
_OUTWEIGHED = 1.2  # Friction drags it through itself under a body this much heavier or denser.
_HARDEST = 60.0  # The most that a crushed tet gains, in shear moduli.
_FIBRE_SHARE = 1 / 6  # A cell's one fibre is far easier to solve than its five tets.
_CRISP = 2.5  # With the fewest substeps a solid wobbles 5% too slowly, and soon stops.
_CONTACT = 2  # What touching other bodies adds to a solid's substep, in their own work.
_FLOW_MARGIN = 2  # A tet that has flowed to half its height needs twice the substeps.
_SPLAT = 1.2  # A solid that strikes crumples unless its substeps follow this many times its speed.
_LAG, _LONGEST_LAG = 1.5, 0.1  # Of a solid's friction: in crossings by a shear wave, and seconds.
# A solid walks at the speed that gravity gives in such a crossing, taken to last between these
# times. The lag is faded out between these multiples of that speed.
_CROSSING, _SLIDING = (0.008, 0.034), (2.5, 5.0)
_HAIR_CALMING = 2000.0  # 1/s. Without it a hair rings in its second mode, and flickers.
_TAUT = 6.0  # Substeps for each radian of a loaded link's swing.
_SAG = 0.05  # Of the contact distance: what a body may fall in one substep.
# Contact distances that it may travel in one, as far as this much work goes.
_STRIDE, _SPARE = 2.0, 0.5 * REAL_TIME
_EDGE_QUANTILE = 0.4  # Just under the median, which on a grid of squares could be a diagonal.
_STIFF_QUANTILE = 0.8  # A few slivers must not set the pace of a whole sheet.
_SAMPLES = 509  # Elements that suffice for that quantile.
_CELLS_A_THREAD = 1500  # With less work each, threads lose more in waiting than they gain.

_MEASURED: WeakKeyDictionary[Discretisation, tuple[float, dict[Energy, float]]]
_MEASURED = WeakKeyDictionary()  # Choosing the meshes and stepping them both ask.


class Company(NamedTuple):
    """What a body is solved with."""

    touches: bool = False
    mass: float = 0.0  # Of the other moving bodies.
    push: float = 0.0  # m/s²: the most that force fields give it.
    work: float = 0.0  # Of a substep of the other moving bodies, in cells.
    speed: float = 0.0  # m/s: the most that any of them has, or the body itself.
    heaviest: float = 0.0  # The mass of the heaviest other one,
    densest: float = 0.0  # and the density of the densest that is no mere speck.


@dataclass(frozen=True)
class Demand:
    wanted: int  # Substeps, if they are automatic.
    needed: float  # The fewest that show the true stiffness.
    budget: int
    thin: bool = False  # Whether it is cloth or a rod, for which `needed` is that of bending.
    stretch: float = 0.0  # The strain that a single substep would add; it falls as their square.
    hanging: float = 0.0  # The substeps with which it can hang from one end.
    calming: float = 0.0  # 1/s: the rate at which ripples as short as an edge die away.
    friction_lag: float = 0.0  # s: over which friction averages the load that it goes by.
    traction: float = math.inf  # N: the most friction at one point of its surface.
    is_crowded: bool = False  # Whether another body may touch it,
    may_fold: bool = False  # and load it enough to fold its surface.
    remark: str | None = None
    yields: bool = False  # Whether it keeps a bend that its softness has let it take.

    def paced(self, pace: float) -> Demand:
        """For a frame that lasts this many times as long. Its substeps are as long as ever."""
        wanted, budget = (min(math.ceil(pace * own), MOST) for own in (self.wanted, self.budget))
        needed, stretch = pace * self.needed, pace * pace * self.stretch
        return replace(self, wanted=wanted, needed=needed, budget=budget, stretch=stretch)

    def substeps(self, scene: Scene) -> int:
        return scene.substeps or max(1, min(self.wanted, self.budget))

    def stride(self, substeps: int) -> int:
        """How seldom bending may be relaxed: five times as often as it must be, at least."""
        return max(1, min(int(substeps / max(5 * self.needed, 1e-9)), substeps // 20))

    def hardening(self, courant: float) -> float:
        """As much as the substep leaves room for, or a crushed tet would never rest.

        A solid on its own has none, since it then comes out of any knot that it is tied in.
        """
        return self.is_crowded * min(max((COURANT / courant) ** 2 - 1, 0.0), _HARDEST)

    def promptness(self, h: float) -> float:
        """The share of a change in its load that friction feels within a substep."""
        return h / (h + self.friction_lag)

    def softening(self, substeps: int) -> float:
        """The true stiffness over the simulated one."""
        return max(1.0, (self.needed / substeps) ** 2)

    def message(self, scene: Scene, name: str, substeps: int, overstretch: float) -> str | None:
        """`overstretch` is the strain that these substeps add."""
        fewest = math.ceil(max(self.needed, 3 * substeps * math.sqrt(overstretch / _VISIBLE)))
        cure = "use a coarser mesh" if self.thin else "make its Resolution coarser"
        if fewest <= MOST:
            setting = "Substeps" if scene.substeps else "Substep Budget"
            cure = f"raise {setting} to {fewest:,}, or {cure}"
        if (softening := self.softening(substeps)) >= _SOFTER:
            times = f"{softening:,.0f}" if softening >= 10 else f"{softening:.3g}"
            how = " in bending" * self.thin + ", so it yields sooner" * self.yields
            return f"Live shows {name} {times}x softer than Final{how}; {cure}"
        if overstretch >= _VISIBLE:
            return f"Live lets {name} stretch up to {overstretch:,.0%} more than Final; {cure}"
        return self.remark and f"Live shows {name} {self.remark}"


class DemandEstimator:
    """Works out one body's demand, from its cage's plan or else from its elements."""

    def __init__(
        self, scene: Scene, body: Body, shape: CagePlan | Discretisation, density: float
    ) -> None:
        self._density, self._gap = density, contact_gap(scene, body)
        self._scene, self._body, self._shape = scene, body, shape
        self._pinned = bool(len(body.pins) or len(body.pin_weights) or body.hooks or body.partner)
        self.work, self._mass = work_of(body, shape), max(density * _volume(shape), 1e-300)
        if isinstance(shape, CagePlan):
            self.size = float(shape.extent.size.max())
            return
        self.size = float(np.ptp(shape.embedding.apply(shape.positions), axis=0).max())
        if isinstance(shape, FramedRod):  # Each strand hangs by itself.
            lengths = norms(shape.strands.spans(shape.positions))
            self.size = min(self.size, float(shape.strands.totals(lengths).max()))
        if body.kind is not Kind.RIGID:
            if shape not in _MEASURED:
                _MEASURED[shape] = typical_edge(shape), _unit_ratios(body, shape, density)
            self._edge, self._ratios = _MEASURED[shape]

    @staticmethod
    def before_building(
        scene: Scene, body: Body, shape: CagePlan | Discretisation
    ) -> DemandEstimator:
        return DemandEstimator(scene, body, shape, body.density_for(_volume(shape)))

    def demand(
        self, world: Mapping[str, Any], values: Mapping[str, Any], company: Company
    ) -> Demand:
        """`world` and `values` are the scene's and the body's inputs for a frame."""
        scene, body = self._scene, self._body
        gravity = math.hypot(*world["gravity"]) * abs(values["gravity_scale"]) + company.push
        force = max(gravity, MOST_ACCELERATION if body.is_link else EARTH)
        resting = math.sqrt(force / (_SAG * self._gap)) / scene.fps
        resting *= 0.5 if body.kind is Kind.SOLID else 1.0
        striking = company.touches * company.speed / (_STRIDE * self._gap * scene.fps)
        resting = max(resting, min(striking, _SPARE / (self.work + company.work)))
        if isinstance(self._shape, CagePlan):
            return self._of_solid(self._shape.cell_size, values, company, gravity, resting)
        if body.kind is not Kind.RIGID:
            return self._of_thin(values, company, force, resting)
        soft = self._density * gravity * self.size > _SQUASHED * body.rigidity
        remark = "wholly rigid, but its rigidity lets it squash in Final; make it a solid"
        budget = affordable(scene, self.work + company.work, 0.0)
        # A heavy load makes a light link swing sideways as fast as a taut string.
        swinging = (
            _TAUT * math.sqrt(force * company.heaviest / (self._mass * self.size)) / scene.fps
        )
        return Demand(
            math.ceil(max(resting, swinging)), 0.0, budget, remark=remark if soft else None
        )

    def _of_solid(
        self,
        cell: float,
        values: Mapping[str, Any],
        company: Company,
        gravity: float,
        resting: float,
    ) -> Demand:
        """Pressure stiffens the material, so a body under a load carries faster waves."""
        scene, body = self._scene, self._body
        reach, squared = scene.fps * cell * COURANT, pacing_modulus(body, values) / self._density
        load = gravity * self.size if scene.ground or self._pinned or company.touches else 0.0
        blow = (_SPLAT * company.speed) ** 2
        pressure = load + company.speed**2
        borne = blow * company.touches + pressure * company.heaviest / self._mass
        load += max(min(borne, _CRUSHING * squared), blow * body.can_flow)
        wanted = max(math.sqrt(squared + load) / reach, resting * company.touches)
        margin, needed = _FLOW_MARGIN if body.can_flow else 1, math.sqrt(squared) / reach
        work = self.work + company.work
        wanted = max(
            margin * wanted, int(min(_CRISP * needed, _SPARE / (work + _CONTACT * company.work)))
        )
        lag = _friction_lag(self.size / math.sqrt(squared), company.speed, gravity)
        budget = affordable(scene, work, margin * needed)
        outweighed = max(company.heaviest / self._mass, company.densest / self._density)
        may_fold = company.touches and max(outweighed, 1) * pressure > _FOLDING * squared
        # More friction would shear a cell by its own width, and drag the surface through itself.
        traction = lame(values["young"], values["poisson"])[0] * cell**2
        return Demand(
            math.ceil(wanted),
            needed,
            budget,
            friction_lag=lag,
            traction=traction if may_fold and outweighed > _OUTWEIGHED else math.inf,
            is_crowded=company.touches,
            may_fold=may_fold,
        )

    def _of_thin(
        self, values: Mapping[str, Any], company: Company, force: float, resting: float
    ) -> Demand:
        scene, body, work = self._scene, self._body, self.work + company.work
        settings = settings_in(body, values)
        asked: dict[bool, list[float]] = {False: [], True: []}  # By whether the energy bends.
        for energy, ratio in self._ratios.items():
            assert energy.relaxation
            substeps = math.sqrt(ratio * energy.moduli(settings)[0] / _WHOLE) / scene.fps
            asked[energy.relaxation.bends].append(substeps)
        pulling, needed = max(asked[False]), max(asked[True], default=0.0)
        # Hanging from one end, with all that it may have to carry. A wave crosses an edge or so
        # in each substep.
        own = (1 - LAG) * force * self.size / (self._edge * scene.fps) ** 2
        stretch = own * (1 + self._pinned * company.mass / self._mass)
        if body.holds_gas:  # A ball's skin is as taut as if it hung under this gravity.
            stretch += own * abs(values["pressure"]) / (4 * self._density * body.thickness * force)
        enough = math.sqrt(stretch / _STRETCH)
        enough = max(enough, min(math.sqrt(stretch / _FINE_STRETCH), _LITTLE / work))
        is_cheap = pulling <= (scene.substep_budget or FEWEST)
        wanted = math.ceil(max(resting, needed, pulling if is_cheap else min(pulling, enough)))
        budget = affordable(scene, work, needed)
        is_exact = (scene.substeps or min(wanted, budget)) >= pulling
        return Demand(
            wanted,
            needed,
            budget,
            thin=True,
            stretch=0.0 if is_exact else stretch,
            hanging=math.sqrt(own / _STRETCH),
            # Ripples die as fast as the waves that a sheet's own weight lets it carry.
            calming=max(
                force * self.size / (self._edge**2 * scene.fps), _HAIR_CALMING * body.is_hair
            ),
            yields=body.yield_angle > 0,
        )


def _friction_lag(crossing: float, speed: float, gravity: float) -> float:
    """For a solid that a shear wave crosses in this time.

    Friction that follows the load at once feeds a solid's ringing, which then walks it down a slope
    (Adams 1995). So it goes by the load's mean (Prakash and Clifton 1993). That would weaken it in
    a blow, or where contacts come and go, so at speed there is no lag.
    """
    walking = gravity * min(max(crossing, _CROSSING[0]), _CROSSING[1]) + 1e-300
    return min(_LAG * crossing, _LONGEST_LAG) * float(np.interp(speed / walking, _SLIDING, (1, 0)))


def _volume(shape: CagePlan | Discretisation) -> float:
    return shape.extent.volume if isinstance(shape, CagePlan) else float(shape.volumes.sum())


def pacing_modulus(body: Body, values: Mapping[str, Any]) -> float:
    """The shear modulus, or what the fibres ask of a substep in its place."""
    mu: float = lame(values["young"], values["poisson"])[0]
    return max(mu, _FIBRE_SHARE * values["fibre_young"]) if body.has_fibres else mu


def typical_edge(discrete: Discretisation) -> float:
    corners = discrete.positions[discrete.edges]
    corners = corners if len(corners) else discrete.rest_shape.triangles[:, [0, 1, 2, 0]]
    lengths = np.linalg.norm(np.diff(corners, axis=1), axis=2)
    return float(np.quantile(lengths, _EDGE_QUANTILE))


def _unit_ratios(body: Body, discrete: Discretisation, density: float) -> dict[Energy, float]:
    """The stiffness ratio of all but the stiffest few elements, for a modulus and a step of 1."""
    mobilities, ratios = 1 / np.maximum(density * discrete.volumes, 1e-100), {}
    settings = first_settings(body)
    if body.keep_style:  # Any element that was too soft would let it droop.
        mobilities[discrete.spread(1.0 * body.held_vertices()) > 0] = 0
    for energy, nodes, rest in elements_of(body, discrete.rest_shape):
        assert energy.relaxation
        sample = slice(None, None, 1 if body.keep_style else 1 + len(nodes) // _SAMPLES)
        own = energy.moduli(settings)
        moduli = energy.relaxation.unit_moduli or [modulus / own[0] for modulus in own]
        x = [Vec3(*corner) for corner in discrete.positions[nodes[sample]].transpose(1, 2, 0)]
        strains = energy.relaxation.strains(x, list(rest[sample].T), moduli)
        largest = stiffness_ratio(strains, list(mobilities[nodes[sample]].T))[1]
        ratios[energy] = float(np.quantile(largest, 1 if body.keep_style else _STIFF_QUANTILE))
    return ratios


def useful_threads(cells: float, patches: int = 0) -> int:
    return max(1, int(cells + 6 * patches) // _CELLS_A_THREAD)


def pressure_relief(lam: float) -> float:
    """The share of stored pressure to forget each substep, for `lam` = lambda / mu.

    Forgetting costs accuracy. A half is stable up to Poisson 0.45, and 0.68 up to 0.499.
    """
    return 0.5 + 0.25 * max(0.0, 1 - 9 / max(lam, 9))
