"""Puts garments outside their wearer and each other, before the start frame.

From the innermost out, each garment's nodes are lifted off all that belongs under it, and take the
cloth around them along. Its rest shape stays as it was. What cannot be freed so is left tangled.
"""

from __future__ import annotations

import dataclasses
from itertools import combinations

import numpy as np

from pliant.arrays import Array, arange, units
from pliant.contact.collision_mesh_setup import build_surface, contact_faces
from pliant.contact.filter import contact_table
from pliant.contact.intersections.static_query import CROSSED, meetings, real_facets
from pliant.contact.intersections.underlay import Underlay
from pliant.geometry.boxes import overlapping
from pliant.geometry.cleaning import arealess
from pliant.geometry.topology import edges_of
from pliant.model.inputs import Inputs
from pliant.model.model import BodyModel, Model, skin
from pliant.scene.body import Kind

_DEEPEST = 0.15  # Of a garment's size. What lies deeper was not meant to be worn.
_SLIGHT = 2.0  # Times the room that it needs. A solver's own easing mends a shallower overlap.
_ROOM = 1.25  # Times the distance that contact keeps.
_ROUNDS, _SPREADINGS = 40, 6
_MOST_LEFT = 0.5  # The share of the crossings that may remain, if the lift is to be kept.


def layered(model: Model) -> Model:
    scene = model.scene
    is_cloth = [body.kind is Kind.CLOTH for body in scene.bodies]
    if scene.strict_start or not any(is_cloth) or len(scene.bodies) < 2:
        return model
    return _Dressing(model, np.array(is_cloth)).done()


def _surface(model: Model, body: BodyModel) -> tuple[Array, Array]:
    """Its points in the world, and the faces that have an area."""
    x, faces = model.positions[body.nodes], contact_faces(body.discrete)[1]
    x = x if len(body.discrete.faces) else body.embedding.apply(x)
    return x, faces[~arealess(x, faces)]


class _Dressing:
    def __init__(self, model: Model, is_cloth: Array) -> None:
        self._model, self._is_cloth, scene = model, is_cloth, model.scene
        inputs, count = Inputs.at(scene, scene.frame_start + 1), len(scene.bodies)
        self._enabled = contact_table(scene, inputs, range(count)).enabled[:-1, :-1]
        shown = [body.embedding.apply(model.positions[body.nodes]) for body in model.bodies]
        boxes = np.array([(x.min(axis=0), x.max(axis=0)) for x in shown])
        has_faces = np.array([body.kind is not Kind.ROD for body in scene.bodies])
        self._near = self._enabled & overlapping(boxes) & has_faces & ~np.eye(count, dtype=np.bool_)
        self._deepest = _DEEPEST * np.ptp(boxes, axis=1).max(axis=1)
        self._layers = [body.layer for body in scene.bodies]

    def done(self) -> Model:
        cloths = np.flatnonzero(self._is_cloth & self._near.any(axis=1)).tolist()
        is_ordered = len({self._layers[index] for index in cloths}) > 1
        if not is_ordered and not any(len(self._crossed(i, self._near[i])) for i in cloths):
            return self._model
        others = np.flatnonzero(self._near[cloths].any(axis=0) & ~self._is_cloth).tolist()
        found = {i: Underlay.wearer(*_surface(self._model, self._model.bodies[i])) for i in others}
        under = {index: own for index, own in found.items() if own}
        wearers = [*under.values()]
        for index in self._order(cloths, wearers):
            self._lift(index, {i: own for i, own in under.items() if self._near[index, i]})
            under[index] = self._underlay(index, wearers)
        return self._model

    def _underlay(self, index: int, wearers: list[Underlay]) -> Underlay:
        return Underlay.garment(*_surface(self._model, self._model.bodies[index]), wearers)

    def _nodes(self, index: int) -> Array:
        return self._model.positions[self._model.bodies[index].nodes]

    def _order(self, cloths: list[int], wearers: list[Underlay]) -> list[int]:
        """Of two in one layer, the outer is the one of which more lies outside the other."""
        wins = dict.fromkeys(cloths, 0)
        underlays = {index: self._underlay(index, wearers) for index in cloths}
        for a, b in (pair for pair in combinations(cloths, 2) if self._near[pair]):
            shares = []
            for own, other in ((a, b), (b, a)):
                heights = underlays[other].heights(self._nodes(own))[0]
                heights = heights[abs(heights) < self._deepest[own]]
                shares.append((heights > 0).sum() / (len(heights) + 1))
            wins[a if shares[0] > shares[1] else b] += 1
        return sorted(cloths, key=lambda index: (self._layers[index], wins[index]))

    def _crossed(self, index: int, others: Array, room: float | None = None) -> Array:
        """Rows of three of a garment's nodes, and a body that the face crosses or comes near."""
        model, x = self._model, self._nodes(index)
        bodies, faces = [index], [model.bodies[index].discrete.faces]
        for other in np.setdiff1d(np.flatnonzero(others), index):
            points, own = _surface(model, model.bodies[other])
            is_over, is_under = points[own] > x.max(axis=0), points[own] < x.min(axis=0)
            if len(own := own[~(is_over.all(axis=1) | is_under.all(axis=1)).any(axis=1)]):
                bodies, faces = [*bodies, other], [*faces, own]
        surface, carriers = build_surface(model, [model.bodies[each] for each in bodies], faces)
        enabled = np.zeros((len(bodies) + 1,) * 2, np.bool_)
        enabled[0, :-1] = enabled[:-1, 0] = others[bodies]
        given = surface, surface.start, enabled, real_facets(surface)
        met = meetings(*given, room or 0.0, thick=bool(room))
        met = met if room else met.taken(met.distances == CROSSED)
        owners = np.array(bodies)[met.bodies(surface)[:, 1]]
        return np.column_stack([carriers.nodes[surface.facets[met.facets[:, 0]], 0], owners])

    def _lift(self, index: int, under: dict[int, Underlay]) -> None:
        start, body = self._model, self._model.bodies[index]
        crossed, gaps = self._crossed(index, self._near[index]), start.gaps
        rooms = {
            i: _ROOM * (skin(body.body) + skin(start.bodies[i].body) + min(gaps[i], gaps[index]))
            for i in under
        }
        is_due, is_swapped = np.zeros(len(gaps), np.bool_), False
        for other, underlay in under.items():
            depth = -underlay.heights(self._nodes(index))[0]
            if self._is_cloth[other] and self._layers[other] < self._layers[index]:
                is_due[other] = ((depth > 0) & (depth < self._deepest[index])).any()
                is_swapped |= is_due[other]
            if other in crossed[:, 3] and depth.max() < self._deepest[index]:
                is_due[other] |= self._is_cloth[other] or depth.max() > _SLIGHT * rooms[other]
        if not is_due.any():
            return
        counted = np.isin(arange(len(gaps)), [index, *under]) | ~self._is_cloth
        counted &= self._near[index] | (self._enabled[index, index] & (arange(len(gaps)) == index))
        fewest = max(_MOST_LEFT * len(self._crossed(index, counted)), 0.5 * is_swapped)
        best, is_due = start, is_due | np.isin(arange(len(gaps)), self._clear_of(index, under))
        for _ in range(_ROUNDS):
            moves = self._moves(index, {i: under[i] for i in np.flatnonzero(is_due)}, rooms)
            positions = self._model.positions.copy()
            positions[body.nodes] += moves
            self._model = dataclasses.replace(start, positions=positions)
            if (left := len(self._crossed(index, counted))) <= fewest:
                best, fewest = self._model, left
            if not moves.any():
                break
        self._model = best
        if best is not start:
            most = np.linalg.norm(best.positions - start.positions, axis=1).max()
            names = " and ".join(start.bodies[i].body.name for i in np.flatnonzero(is_due))
            text = f"{body.body.name} was moved by up to {most:.2g} m to start outside {names}"
            self._model = dataclasses.replace(best, messages=(*start.messages, text))

    def _clear_of(self, index: int, under: dict[int, Underlay]) -> list[int]:
        """Those that it lies outside of, or nearly, and must not be moved into."""
        lowest = {i: own.heights(self._nodes(index))[0].min() for i, own in under.items()}
        return [i for i, height in lowest.items() if height > -self._deepest[index]]

    def _moves(self, index: int, under: dict[int, Underlay], rooms: dict[int, float]) -> Array:
        """One round's. A face that a bump pokes through is lifted a little whole."""
        model, x = self._model, self._nodes(index)
        body, wanted = model.bodies[index], np.zeros_like(x)
        is_due = np.isin(arange(len(model.bodies)), [*under])
        poked = self._crossed(index, is_due, 0.25 * float(model.gaps.min()))
        for other, underlay in under.items():
            heights, ups = underlay.heights(x)
            lifts = np.where(heights < 0.5 * rooms[other], rooms[other] - heights, 0.0)
            lifts[heights < -self._deepest[index]] = 0
            own = poked[poked[:, 3] == other, :3]
            lifts[own] = np.maximum(lifts[own], rooms[other])
            is_more = lifts > np.linalg.norm(wanted, axis=1)
            wanted[is_more] = (lifts[:, None] * ups)[is_more]
        edges = edges_of(body.discrete.faces)
        hubs, ends = np.concatenate([edges, edges[:, ::-1]]).T
        moves, needs = wanted, np.linalg.norm(wanted, axis=1, keepdims=True)
        counts, is_free = np.bincount(hubs, minlength=len(x))[:, None], model.pins[body.nodes] < 1
        for _ in range(_SPREADINGS):
            sums = np.column_stack([np.bincount(hubs, axis, len(x)) for axis in moves[ends].T])
            moves = (moves + sums) / (1 + counts)
            moves = np.maximum(np.linalg.norm(moves, axis=1, keepdims=True), needs) * units(moves)
            moves *= is_free[:, None]
        return moves
