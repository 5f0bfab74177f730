"""How much a frame may cost. Work is counted in sweeps of a cell, which no machine changes."""

import math

from pliant.model.bodies.cage import CagePlan
from pliant.model.discretisation import Discretisation
from pliant.scene.body import Body, Kind
from pliant.scene.scene import Scene

WORK = 2.4e6  # Of a frame of the bodies that touch each other.
REAL_TIME = 0.3 * WORK  # About what two cores play in real time. The rest is for blows and loads.
FEWEST, MOST = 64, 10_000  # The substeps that any body may have, and that none may exceed.
EARTH = 9.81  # m/s²: the scale of forces where there is less gravity.
OVERHEAD = 50  # The work of any body at all.
_OVERDRAFT = 3  # So many times the work is spent sooner than show a wrong stiffness.
_CELLS_A_FACET = 1.5  # Of cloth or a rod.
_OF_TWIST = 1.0  # What its frames add to that.
_CELLS_A_RIGID_FACET, _MOST_RIGID_FACETS = 0.2, 1000


def work_of(body: Body, shape: CagePlan | Discretisation) -> float:
    """Of a substep."""
    if isinstance(shape, CagePlan):
        return OVERHEAD + shape.cells
    if body.kind is Kind.RIGID:
        return OVERHEAD + _CELLS_A_RIGID_FACET * min(len(shape.triangles), _MOST_RIGID_FACETS)
    cells = _CELLS_A_FACET * (1 + _OF_TWIST * body.twists)
    return OVERHEAD + cells * (len(shape.faces) + len(shape.edges))


def affordable(scene: Scene, work: float, needed: float) -> int:
    """The most substeps for bodies that take this work, and need so many for their stiffness."""
    most = max(WORK / work, min(math.ceil(needed), _OVERDRAFT * WORK / work))
    return scene.substep_budget or int(min(max(most, FEWEST), MOST))
