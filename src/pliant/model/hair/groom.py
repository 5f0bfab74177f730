"""A scene in which each groom is only its guides: a rod whose roots are pins on the scalp.

A guide stands for a wisp of hairs. It has their weight and stiffness, so it moves as one hair does,
and it touches and meets the air with the wisp's width.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pliant.arrays import Array, norms
from pliant.errors import InputError, about
from pliant.geometry.clustering import typical
from pliant.geometry.nearest import nearest_triangles
from pliant.geometry.rotations import rotation_matrix
from pliant.materials.rod_bend import bending_rigidity
from pliant.model.bodies.rod import check_unbranched
from pliant.model.contact_gaps import contact_gap
from pliant.model.elements import first_settings
from pliant.model.hair.guides import Guides, guides_of
from pliant.model.hair.hairs import Hairs
from pliant.model.hair.obstacles import Obstacle
from pliant.model.hair.roots import Roots
from pliant.model.pose import Pose, placed
from pliant.model.pre_roll import rolled_back
from pliant.scene.body import Body
from pliant.scene.keys import Keys, value_at
from pliant.scene.mesh import Mesh
from pliant.scene.scene import Scene
from pliant.scene.start_state import SETTINGS as START_SETTINGS

_TABLES = [
    f"{use}_weights" for use in ("pin", "attach", "distance", "stiffness", "friction", "radius")
]
_SHELTER = 4.0  # The hairs of a wisp feel the air this many times less than one alone.
# Guides that pass within this many edges of each other are tried for contact. A tight bundle gets
# fewer, so that such pairs are at most this many, or this share of all.
_REACH, _PAIRS, _SHARE = 0.4, 1000, 0.01
_WIDEST = 0.06  # Of the hairs' median length: the most radius of a wisp.
_DENSEST, _STIFFEST = 1e6, 1e13  # The most that a body may have.
_ANCHORS = np.linspace(0, 1, 3)  # Of a hair that has its own rig.
_GAPS = 1.5  # Guides start this many contact distances clear.


@dataclass(frozen=True, eq=False)
class Groom:
    hairs: Hairs
    guides: Guides
    sources: Array  # The point of the groom that each point of a guide stands for.
    carrier: Body  # The scalp, or else the groom.
    roots: Roots | None  # If that changes its shape.
    count: float  # Of the hairs in a wisp.
    body: Body

    @staticmethod
    def of(scene: Scene, body: Body, groomed_on: int) -> Groom:
        """It lies on its scalp as that is on a frame, which a pre-roll starts before."""
        with about(body.label, body.name):
            check_unbranched(body.mesh)
        frame, carrier = scene.frame_start, {b.name: b for b in scene.bodies}.get(body.scalp, body)
        points = placed(body, groomed_on if body.scalp else frame)
        if body.scalp:
            points = _as_rolled(points, body.mesh.edges, carrier, (groomed_on, frame))
        hairs = Hairs.of(points, body.mesh.edges)
        chosen = _chosen(hairs, body)
        wisp = body.fullness * min(hairs.spacing(chosen) / 2, _WIDEST * hairs.typical_length)
        wisp, settings = max(wisp, body.radius), first_settings(body)
        tried = hairs.at(chosen, hairs.lengths[chosen] * np.array([[0.5], [1]])).reshape(-1, 3)
        found = {b.name: Obstacle.of(b, frame, tried) for b in scene.bodies if b is not body}
        gravity = value_at(scene.gravity, frame)
        scalp = found.pop(body.scalp or _grown_from(found, hairs.at(chosen, 0 * chosen)), None)
        if scalp and body.scalp:
            with about(body.label, body.name):
                _check_roots(hairs, chosen, scalp, body.scalp)
        guides = guides_of(
            hairs,
            chosen,
            scalp=scalp,
            others=[*filter(None, found.values())],
            clearance=wisp + body.collision_offset + _GAPS * contact_gap(scene, body),
            floor=scene.ground_height if scene.ground else -math.inf,
            flexure=bending_rigidity(settings) / (body.density * math.pi * body.radius**2),
            gravity=body.keep_style * np.multiply(gravity, settings["gravity_scale"]),
            most_edges=body.guide_edges,
        )

        owners, steps = guides.by_point()
        arcs = guides.exits[owners] + steps.clip(0) * guides.pitches[owners]
        sources, roots = hairs.nearest_points(chosen[owners], arcs), None
        if carrier.deform or isinstance(carrier.scale, Keys):
            anchors = hairs.nearest_points(chosen[:, None], hairs.lengths[chosen, None] * _ANCHORS)
            if scalp and carrier is not body:
                anchors = scalp.triangles[
                    nearest_triangles(scalp.corners, hairs.points[anchors[:, 0]])
                ]
            x = _shape(carrier, Pose.at(carrier, frame))
            roots = Roots.of(x, anchors, owners, _own(carrier, frame, guides.points))
        count = _count(body, guides, wisp)
        own = Groom(hairs, guides, sources, carrier, roots, count, body)
        return replace(own, body=own._rod(body, frame, wisp))

    def _rod(self, body: Body, frame: int, wisp: float) -> Body:
        carrier, guides, settings = self.carrier, self.guides, first_settings(body)
        own: dict[str, Any] = {
            name: np.column_stack([range(len(self.sources)), body.painted(table)[self.sources]])
            for name in _TABLES
            if len(table := getattr(body, name))
        }
        for name in ("density", "young", "bending_young", "twist_young"):
            own[name] = settings[name] and min(self.count * settings[name], _STIFFEST)
        own |= dict.fromkeys(START_SETTINGS, ()) | {"deform": None}
        if self.roots:
            keyed = [keys for keys in (carrier.deform, carrier.scale) if isinstance(keys, Keys)]
            frames = sorted({key[0] for keys in keyed for key in keys.keys})
            own["deform"] = Keys((f, self.posed(Pose.at(carrier, f)).vertices) for f in frames)
        return replace(
            body,
            mesh=Mesh(_own(carrier, frame, guides.points), edges=guides.edges),
            location=carrier.location,
            rotation=carrier.rotation,
            scale=1.0,
            mass=None,
            pins=np.flatnonzero((guides.by_point()[1] <= 0) | np.isin(self.sources, body.pins)),
            pins_follow=True,
            hair=True,
            guides=np.zeros(0, np.int64),
            simplify=False,
            collision_offset=body.collision_offset + wisp - body.radius,
            **own,
        )

    def posed(self, pose: Pose) -> Pose:
        """The guides' pose, from their carrier's."""
        transforms = np.array([[*pose.transforms[-1, :2], (1, 1, 1)]], np.float64)
        return Pose(
            transforms, self.roots.carried(_shape(self.carrier, pose)) if self.roots else None
        )


def _grown_from(obstacles: dict[str, Obstacle | None], roots: Array) -> str:
    """The name of the one that is nearest to them, if any."""
    heights = {
        name: np.median(abs(own.heights(roots, 0)[0])) for name, own in obstacles.items() if own
    }
    return min(heights, key=heights.__getitem__, default="")


def _chosen(hairs: Hairs, body: Body) -> Array:
    """The hairs that become guides."""
    if len(body.guides):
        return np.unique(hairs.by_point()[0][body.guides])
    outlines, reach = hairs.outlines(), _REACH * hairs.typical_length / body.guide_edges
    chosen = typical(outlines, body.guide_count)
    pairs, most = (
        len(chosen) * hairs.crowding(chosen, reach),
        max(_PAIRS, _SHARE * len(chosen) ** 2),
    )
    return (
        chosen if pairs <= most else typical(outlines, int(len(chosen) * math.sqrt(most / pairs)))
    )


def _check_roots(hairs: Hairs, chosen: Array, scalp: Obstacle, name: str) -> None:
    ends = hairs.at(chosen, hairs.lengths[chosen] * np.array([[0], [1]]))
    roots, tips = (float(np.median(abs(scalp.heights(own, 0)[0]))) for own in ends)
    if roots > max(4 * tips, hairs.typical_length / 4):
        raise InputError(
            f'its hairs end on its scalp "{name}". Reverse them, so that each starts there.'
        )
    if roots > hairs.typical_length + np.ptp(scalp.corners, axis=(0, 1)).max() / 4:
        raise InputError(
            f'its roots lie {roots:.2g} m from its scalp "{name}". Move it there, or choose again.'
        )


def _as_rolled(points: Array, edges: Array, scalp: Body, frames: tuple[int, int]) -> Array:
    """From the first frame to the second, each hair as one piece with the skin at its root."""
    given, rolled = (placed(scalp, frame) for frame in frames)
    if np.array_equal(given, rolled) or not len(triangles := scalp.mesh.triangles):
        return points
    hairs = Hairs.of(points, edges)
    homes = nearest_triangles(given[triangles], points[hairs.path[hairs.firsts[:-1]]])
    return Roots.of(given, triangles[homes], hairs.by_point()[0], points).carried(rolled)


def _shape(body: Body, pose: Pose) -> Array:
    """In its own space, once scaled."""
    vertices = body.mesh.vertices if pose.vertices is None else pose.vertices
    return np.asarray(vertices * pose.transforms[-1, 2])


def _own(body: Body, frame: int, points: Array) -> Array:
    """From the world to that."""
    location, rotation = value_at(body.location, frame), value_at(body.rotation, frame)
    return np.asarray((points - location) @ rotation_matrix(rotation))


def _count(body: Body, guides: Guides, wisp: float) -> float:
    if body.mass:
        length = norms(np.diff(guides.points[guides.edges], axis=1)[:, 0]).sum()
        count = body.mass / (body.density * math.pi * body.radius**2 * length)
    else:
        count = min(_SHELTER * wisp / body.radius, (wisp / body.radius) ** 2)
    return float(np.clip(count, 1e-3, 0.99 * _DENSEST / body.density))


def groomed(scene: Scene) -> tuple[Scene, dict[int, Groom]]:
    """From the start of its pre-roll; and its grooms, by their places."""
    frame, scene = scene.frame_start, rolled_back(scene)
    grooms = {
        i: Groom.of(scene, body, frame) for i, body in enumerate(scene.bodies) if body.is_hair
    }
    bodies = [grooms[i].body if i in grooms else body for i, body in enumerate(scene.bodies)]
    return replace(scene, bodies=bodies) if grooms else scene, grooms
