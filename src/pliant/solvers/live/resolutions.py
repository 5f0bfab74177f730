"""Chooses meshes that Live can afford at their true stiffness.

A coarse body of the right stiffness previews better than a fine limp one. So while a crowd's
substeps cost too much, the bodies that need the most are coarsened, and after them the largest.
"""

import math
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.model.bodies.cage import CagePlan
from pliant.model.bodies.proxy import proxy_of
from pliant.model.contact_gaps import contact_gap
from pliant.model.crowds import FEWEST_CELLS, crowds_of
from pliant.model.discretisation import Discretisation
from pliant.model.inputs import Inputs
from pliant.model.model import Shapes
from pliant.scene.body import Body, Kind
from pliant.scene.scene import Scene
from pliant.scene.seam import sewn_vertices
from pliant.solvers.live.substep_demand import Company, DemandEstimator, typical_edge
from pliant.solvers.live.work_budget import FEWEST, MOST, OVERHEAD, REAL_TIME, work_of

_STEP = 1.1  # By which a spacing grows at a time.
_FEWEST_EDGES, _FEWEST_FACES = 4, 200  # Of a proxy.
_WORN = 4.0  # A garment hangs by a few edges, and needs this many times the substeps of a sheet.
_LEAST_GAIN = 1.2  # In spacing. For less, a proxy is not worth its irregular edges.
_DIMENSIONS = {Kind.SOLID: 2.6, Kind.CLOTH: 2.0, Kind.ROD: 1.0}  # A cage is much of it surface.


class _Cost(NamedTuple):
    """Of a body at its finest."""

    work: float
    dimension: float = 0.0  # The power of the spacing by which the work falls.
    waves: float = 0.0  # Substeps that fall as the spacing grows,
    bending: float = 0.0  # and as its square does.
    coarsest: float = 1.0  # The most by which the spacing may grow,
    spared: float = 1.0  # and the most for the sake of other bodies.


def fitted(scene: Scene, shapes: Shapes) -> Shapes:
    inputs, shapes = Inputs.at(scene, scene.frame_start + 1), dict(shapes)
    moving = [i for i, b in enumerate(scene.bodies) if not b.fixed and b.kind is not Kind.COLLIDER]
    skins = [i for i, b in enumerate(scene.bodies) if b.is_skin]
    counted = moving + skins
    for crowd in crowds_of(scene, [scene.bodies[index] for index in counted]):
        if not (members := [counted[place] for place in crowd if place < len(moving)]):
            continue
        swing = _WORN if len(members) < len(crowd) else 1.0
        costs = [_cost(scene, i, shapes[scene.bodies[i].name], inputs, swing) for i in members]
        for index, factor in zip(members, _factors(scene, np.array(costs)), strict=True):
            body = scene.bodies[index]
            shapes[body.name] = _coarser(scene, body, shapes[body.name], factor)
    return shapes


def _cost(
    scene: Scene, index: int, shape: CagePlan | Discretisation, inputs: Inputs, swing: float
) -> _Cost:
    body = scene.bodies[index]
    work = work_of(body, shape) - OVERHEAD
    if body.kind is Kind.RIGID:
        return _Cost(work)
    estimator = DemandEstimator.before_building(scene, body, shape)
    demand = estimator.demand(inputs.scene, inputs.bodies[index], Company())
    dimension = _DIMENSIONS[body.kind]
    if isinstance(shape, CagePlan):
        most = shape.within(FEWEST_CELLS).cell_size / shape.cell_size if shape.is_automatic else 1
        return _Cost(work, dimension, demand.needed * (1 + body.can_flow), 0.0, most, most)
    if body.kind is Kind.ROD:
        most = len(shape.edges) / _FEWEST_EDGES if body.simplify else 1
        return _Cost(work, dimension, 0.0, demand.needed, max(most, 1))
    is_free = body.simplify and not body.can_tear  # A tear follows the mesh's own edges.
    most = math.sqrt(len(shape.faces) / _FEWEST_FACES) if is_free else 1
    return _Cost(work, dimension, swing * demand.hanging, demand.needed, max(most, 1))


def _factors(scene: Scene, costs: Array) -> Array:
    """By how much each body's spacing is to grow."""
    work, dimension, waves, bending, coarsest, spared = costs.T
    factors, granted = np.ones(len(costs)), max(FEWEST, scene.substeps or scene.substep_budget)
    while True:
        needs, works = np.maximum(waves / factors, bending / factors**2), work / factors**dimension
        if needs.max() <= max(granted, min(REAL_TIME / (OVERHEAD + works).sum(), MOST)):
            return factors
        chosen, limits = (needs > needs.max() / _STEP) & (factors < coarsest), coarsest
        if not chosen[needs.argmax()]:
            works, limits = works * (factors < spared), spared
            chosen = works > works.max() / _STEP
        if not chosen.any():
            return factors
        factors[chosen] = np.minimum(factors * _STEP, limits)[chosen]


def _coarser(
    scene: Scene, body: Body, shape: CagePlan | Discretisation, factor: float
) -> CagePlan | Discretisation:
    if isinstance(shape, CagePlan):
        return shape.no_finer_than(factor * shape.cell_size)
    if body.kind is Kind.ROD:  # Otherwise some edges would stay as short, and set the pace.
        factor = math.ceil(factor)
    if factor < _LEAST_GAIN:
        return shape
    tolerance = max(contact_gap(scene, body), body.radius * (body.kind is Kind.ROD)) / 2
    sewn = sewn_vertices(scene.seams, body.name)
    return proxy_of(body, shape, factor * typical_edge(shape), tolerance, sewn)
