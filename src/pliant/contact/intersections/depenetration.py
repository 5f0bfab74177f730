"""Parts bodies that touch or slightly overlap, before the start frame, so that nothing gains speed.

Free bodies are moved whole, which strains nothing. Where that cannot be, a soft body's nodes are
pressed off the other surface. A move that would make any other facets meet is taken back.
"""

from dataclasses import replace

import numpy as np

from pliant.arrays import Array, arange
from pliant.contact.collision_mesh import Surface
from pliant.contact.intersections.containment import hulls_of
from pliant.contact.intersections.minimum_translation import least_moves, way_out
from pliant.contact.intersections.report import TOUCHING
from pliant.contact.intersections.static_query import CROSSED, Meetings, meetings, real_facets
from pliant.geometry.components import components
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import area_vectors
from pliant.materials.contact_gap import LEAST_GAP
from pliant.model.model import BodyModel, Model
from pliant.model.pose import is_driven
from pliant.scene.body import Kind
from pliant.scene.coupling import CouplingGraph, joined_pairs

# The deepest overlap that counts as slight. For a whole move, as a share of the smaller body; for
# a dent, of the dented body and of its edges.
_SLIGHT, _DENT, _DENT_EDGES = 0.05, 0.02, 0.5
_ROUNDS = 6


class Depenetration:
    def __init__(self, model: Model, surface: Surface, carriers: Embedding, enabled: Array) -> None:
        self._model, self._surface, self._carriers = model, surface, carriers
        self._enabled, self._hulls = enabled, hulls_of(surface)
        self._between = enabled & ~np.eye(len(enabled), dtype=np.bool_)
        self._gap = LEAST_GAP * float(model.gaps.min())
        counts = [len(body.discrete.positions) for body in model.bodies]
        self._owner = np.repeat(arange(len(counts)), counts)
        self._glued = CouplingGraph(model.scene.bodies).pairs()

    def eased(self) -> Model:
        model = self._model
        shifted, firsts = self._shifted(model.positions), [b.nodes.start for b in model.bodies]
        shifts = (shifted - model.positions)[firsts]
        return replace(model, positions=self._dented(shifted), shifts=shifts)

    def _met(self, nodes: Array, enabled: Array) -> Meetings:
        surface, reach = self._surface, TOUCHING * float(self._model.gaps.min())
        x = self._carriers.apply(nodes)
        return meetings(surface, x, enabled, real_facets(surface), reach, thick=True)

    def _heights(self, nodes: Array) -> Array:
        """How far each vertex may go down."""
        surface, level = self._surface, self._model.scene.ground_height + self._gap
        heights = np.maximum(self._carriers.apply(nodes)[:, 2] - surface.radius - level, 0)
        return np.where(self._enabled[surface.body, -1], heights, np.inf)

    def _shifted(self, start: Array) -> Array:
        """Bodies that stay tangled move as one. The ground is the last body."""
        count, surface, nodes = len(self._hulls), self._surface, start
        held = np.array([*map(self._is_held, self._model.bodies), True])
        heights = np.full(count, np.inf)
        np.minimum.at(heights, surface.body, self._heights(start))
        rows = [(a, -1, 0, 0, 1, -heights[a]) for a in np.flatnonzero(heights < np.inf)]
        tied, moves = set(map(tuple, np.sort(self._glued))), np.zeros((count + 1, 3))
        met = self._met(nodes, self._between)
        first = set(map(tuple, met.bodies(surface)))
        tied |= self._mechanisms(held, met.bodies(surface))
        wedged: set[tuple[int, ...]] = set()
        for _ in range(_ROUNDS):
            bodies, x = met.bodies(surface), self._carriers.apply(nodes)
            if not (fresh := sorted(set(map(tuple, bodies)) - tied - wedged)):
                break
            for a, b in fresh:
                move = None
                if not (held[a] and held[b]):
                    move = self._way_out(x, a, b, met.facets[(bodies == (a, b)).all(axis=1)])
                if move is None:
                    tied.add((a, b))
                else:
                    way = move / (np.linalg.norm(move) + 1e-300)
                    rows.append((a, b, *way, way @ (move + moves[a] - moves[b])))
            moves, wedged = self._agreed(np.array(rows, float).reshape(-1, 6), held, tied)
            met = self._met(nodes := start + moves[self._owner], self._between)
        # Whatever else still meets must do so just as it was modelled.
        wedged &= first
        while slid := [
            body
            for pair in set(map(tuple, met.bodies(surface))) - wedged
            for body in pair
            if (moves[pair[0]] != moves[pair[1]]).any()
        ]:
            moves[slid] = 0
            met = self._met(nodes := start + moves[self._owner], self._between)
        return nodes

    def _mechanisms(self, held: Array, meeting: Array) -> set[tuple[int, ...]]:
        """The jointed pairs of rigid bodies, but for those of a mechanism that meets itself."""
        scene = self._model.scene
        is_free = ~held[:-1] & [body.kind is Kind.RIGID for body in scene.bodies]
        pairs = np.sort(joined_pairs(scene.bodies, scene.constraints))
        pairs = pairs[is_free[pairs].all(axis=1)]
        labels = components(pairs, len(is_free))
        first, second = labels[meeting].T
        return set(map(tuple, pairs[~np.isin(labels[pairs[:, 0]], first[first == second])]))

    def _is_held(self, body: BodyModel) -> bool:
        """A loose vertex is pinned only for want of any mass."""
        pins = self._model.pins[body.nodes][body.discrete.volumes > 0]
        return not len(pins) or bool(pins.any()) or is_driven(body.body)

    def _way_out(self, x: Array, a: int, b: int, met: Array) -> Array | None:
        hulls = self._hulls[a], self._hulls[b]
        most = _SLIGHT * min(hull.size for hull in hulls) + sum(hull.radius for hull in hulls)
        return way_out(self._surface, x, hulls, met, self._gap, most + 2 * self._gap)

    def _agreed(
        self, rows: Array, held: Array, tied: set[tuple[int, ...]]
    ) -> tuple[Array, set[tuple[int, ...]]]:
        """Each body's move, and the pairs that are wedged: they cannot part, but may slide.

        A row is two bodies, a direction, and how far they should part along it.
        """
        bodies = rows[:, :2].astype(np.int64)
        group = components(np.array(sorted(tied), np.int64).reshape(-1, 2), len(held))
        free, pairs = np.bincount(group, held) == 0, group[bodies]
        live = np.flatnonzero((pairs[:, 0] != pairs[:, 1]) & free[pairs].any(axis=1))
        moves, wedged = least_moves(
            free, pairs[live], rows[live, 2:5], rows[live, 5], 1e-6 * self._gap
        )
        moves[abs(moves) < TOUCHING * self._gap] = 0
        return moves[group], set(map(tuple, bodies[live[wedged]]))

    def _dented(self, start: Array) -> Array:
        met = self._met(start, self._between)
        if not len(met.facets):
            return start
        carriers, nodes = self._carriers, start.copy()
        soft = np.array([body.body.kind is not Kind.RIGID for body in self._model.bodies])
        soft[self._glued[:, 0]] = False
        free, most = soft[self._owner] & (self._model.pins == 0), self._deepest_dents()
        for _ in range(_ROUNDS):
            vertices, moves = self._presses(met, carriers.apply(nodes), most, free)
            carried = abs(carriers.weights[vertices]) > 1e-6
            moved, moves = carriers.nodes[vertices][carried], moves[np.nonzero(carried)[0]]
            order = np.argsort(-np.linalg.norm(moves, axis=1), kind="stable")
            moved, firsts = np.unique(moved[order], return_index=True)
            goal = nodes[moved] + moves[order[firsts]]
            fits = np.linalg.norm(goal - start[moved], axis=1) < most[self._owner[moved]]
            if not (fits := fits & free[moved]).any():
                break
            nodes[moved[fits]] = goal[fits]
            met = self._met(nodes, self._between)
        return self._harmless(start, nodes) if (nodes != start).any() else start

    def _deepest_dents(self) -> Array:
        surface, most = self._surface, []
        for hull, body in zip(self._hulls, self._model.bodies, strict=True):
            ends = surface.start[surface.facets[hull.facets, :2]]
            edge = np.median(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1))
            edge = body.cage.cell_size if body.discrete.cage else edge
            most.append(min(_DENT * hull.size, _DENT_EDGES * edge) + hull.radius + 2 * self._gap)
        return np.array(most)

    def _presses(self, met: Meetings, x: Array, most: Array, free: Array) -> tuple[Array, Array]:
        """Vertices, and moves that would take them off the facets that theirs meet."""
        surface, bodies = self._surface, met.bodies(self._surface)
        yields = np.bincount(self._owner, free) > 0
        found = [(np.zeros(0, np.int64), np.zeros((0, 3)))]
        for pair in np.unique(bodies, axis=0):
            # Cloth and rods give way to what is closed, and otherwise the later body does.
            side = max((1, 0), key=lambda k: (yields[pair[k]], not self._hulls[pair[k]].is_closed))
            own, other = self._hulls[pair[side]], self._hulls[pair[1 - side]]
            facets = met.facets[(bodies == pair).all(axis=1)]
            vertices = surface.facets[facets[:, side]]
            corners = other.corners[np.searchsorted(other.facets, facets[:, 1 - side])]
            normals = area_vectors(x, corners)
            normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
            heights = np.einsum("pcx,px->pc", x[vertices] - x[corners[:, :1]], normals)
            if not other.is_closed:  # Toward the side that most of it is on, or else upward.
                lean = heights.sum() + self._gap * normals[:, 2].sum()
                normals, heights = (-normals, -heights) if lean < 0 else (normals, heights)
            needed = own.radius + other.radius + self._gap - heights
            # Each facet leaves by the plane that is nearest to letting it go.
            order = np.argsort(needed.max(axis=1), kind="stable")
            best = order[np.unique(facets[order, side], return_index=True)[1]]
            vertices, normals, needed = vertices[best], normals[best], needed[best]
            slight = (needed.max(axis=1) < most[pair[side]]) & normals.any(axis=1)
            # The shallow fringe of a deep overlap is not worth a dent.
            strips = components(vertices, len(x))[vertices[:, 0]]
            slight &= (np.bincount(strips, slight) > 0.75 * np.bincount(strips))[strips]
            rows, corner = np.nonzero((needed > 0) & slight[:, None])
            found.append((vertices[rows, corner], needed[rows, corner, None] * normals[rows]))
        vertices, moves = map(np.concatenate, zip(*found, strict=True))
        return vertices, moves

    def _harmless(self, start: Array, nodes: Array) -> Array:
        """With the nodes put back that made a new crossing or went into the ground."""
        surface, carriers, among = self._surface, self._carriers, real_facets(self._surface)
        reach = TOUCHING * float(self._model.gaps.min())

        def crossings(at: Array) -> Array:
            met = meetings(surface, carriers.apply(at), self._enabled, among, reach)
            return (met.facets @ (len(surface.facets), 1)) * 2 + (met.distances == CROSSED)

        before, lowest = crossings(start), carriers.apply(start)[:, 2] - self._heights(start)
        while True:
            new = np.setdiff1d(crossings(nodes), before) // 2
            corners = surface.facets[np.concatenate(np.divmod(new, len(surface.facets)))]
            sunk = np.flatnonzero(carriers.apply(nodes)[:, 2] < lowest - reach)
            wrong = carriers.nodes[np.concatenate([corners.ravel(), sunk])]
            if (nodes[wrong] == start[wrong]).all():
                return nodes
            nodes[wrong] = start[wrong]
