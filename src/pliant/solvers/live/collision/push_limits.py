"""What contact may push with, where it cannot be satisfied.

Contacts that contradict each other would turn their errors into any speed and any force: in a rig
that passes through itself, under a crushing weight, or in a tangle that has no way out.
"""

import math

import numpy as np

from pliant.arrays import Array
from pliant.geometry.boxes import highest_near
from pliant.geometry.measures import area
from pliant.model.inputs import Inputs
from pliant.model.model import BodyModel, Model
from pliant.scene.body import Body, Kind
from pliant.solvers.live.collision.data import PushLimits
from pliant.solvers.live.substep_demand import Demand
from pliant.solvers.live.work_budget import EARTH

_PINCHING = 1.5e3  # Pa: a light grip, as in Final.
_FLESH = 250.0  # kg/m³: a limb has inertia, and presses harder by this times its speed squared.
_JOLT = 100.0  # m/s²: skin also bears what may lie on the cloth, at this acceleration.
_DENT, _TUG = 0.2, 0.1  # The strains with which a solid, and cloth or a rod, may be untangled.
# Of that, between two solids of which one is slender or will not part. The pushes on its two sides
# contradict each other, and would draw it inside out.
_GENTLE = 0.1
_SLENDER = 0.85  # In cells: the most thickness of such a one, as twice its volume over its area.
_RESIGNED = 0.02  # What is left of the strain for a solid that will not part, so that it can rest.
# The most ballast on one node: of the mass of a rigid body near it, and of that of a solid's cell.
_RIGID_BALLAST, _CELL_BALLAST = 0.02, 0.25


class PushLimiter:
    def __init__(self, model: Model, free: Array, sizes: Array, spacings: Array) -> None:
        bodies = model.scene.bodies
        starts = 0.0, np.inf, np.inf, np.inf, 0.0, 1.0, np.inf
        self.limits = PushLimits(*(np.full(len(bodies), start) for start in starts))
        self._free, self._toppling = free, np.sqrt(EARTH * sizes)
        self._is_thin = np.array([body.kind in (Kind.CLOTH, Kind.ROD) for body in bodies])
        self._masses = np.array([model.masses[body.nodes].sum() for body in model.bodies])
        cells = np.array([body.density for body in model.bodies]) * spacings**3
        is_solid = self._is_solid = free & [body.kind is Kind.SOLID for body in bodies]
        self._ballasts = free * np.where(
            is_solid, _CELL_BALLAST * cells, _RIGID_BALLAST * self._masses
        )
        self._areas = spacings**2
        self._is_slender = np.array([*map(_thickness, model.bodies)]) < _SLENDER * spacings
        self._sections = np.where(free, [*map(_strained_section, bodies, spacings)], np.inf)

    def begin_frame(self, inputs: Inputs, near: Array, paces: Array, stubborn: Array) -> None:
        """`paces` are the speeds of whole bodies."""
        paces = highest_near(near, paces)
        self._grips = (_PINCHING + _FLESH * paces**2) * self._areas
        self.limits.recovery[:] = self._free * (paces + self._toppling)
        self.limits.untangling[:] = self._sections * [own["young"] for own in inputs.bodies]
        gentle = np.where(self._is_slender | stubborn, _GENTLE * self.limits.untangling, 0.0)
        self.limits.parting[:] = np.where(self._is_solid, gentle, np.inf)
        self.limits.untangling[stubborn & ~self._is_thin] *= _RESIGNED

    def set_friction(self, body: int, demand: Demand, h: float) -> None:
        self.limits.promptness[body] = demand.promptness(h)
        self.limits.traction[body] = demand.traction

    def begin_group(self, inside: Array) -> None:
        thin = inside & self._is_thin
        self.limits.pinch[thin] = self._grips[thin] + _JOLT * self._masses[inside & ~thin].sum()
        self.limits.ballast[thin] = self._ballasts[inside & ~thin].max(initial=0.0)


def _thickness(body: BodyModel) -> float:
    if not body.plan:
        return math.inf
    vertices = body.embedding.apply(body.discrete.positions)
    return 2 * body.plan.extent.volume / area(vertices, body.triangles)


def _strained_section(body: Body, spacing: float) -> float:
    return {
        Kind.SOLID: _DENT * spacing**2,
        Kind.CLOTH: _TUG * spacing * body.thickness,
        Kind.ROD: _TUG * math.pi * body.radius**2,
    }.get(body.kind, math.inf)
