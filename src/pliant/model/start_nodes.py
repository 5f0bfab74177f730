"""Puts a model's nodes into its bodies' start states, which are given by vertex.

The model stays as it was modelled: its rest shapes, its glue and the gaps within each body.
"""

from collections.abc import Mapping

import numpy as np

from pliant.arrays import Array
from pliant.geometry.node_fitting import at_own_points, least_squares, rigid_motion
from pliant.materials.contact_gap import LEAST_GAP
from pliant.model.bodies.framed_rod import FramedRod
from pliant.model.bodies.garment import Garment
from pliant.model.kinematic_targets import remembered_pose, targets
from pliant.model.model import BodyModel, Model, meets_ground, skin
from pliant.model.pose import is_driven
from pliant.scene.body import Kind
from pliant.scene.scene import Scene
from pliant.scene.start_state import StartState

Starts = Mapping[int, StartState]  # By the place of a body, in the world.
_INSTANT = 1e-4  # Seconds, over which the nodes' velocities are taken from the vertices'.
_ROUNDING = 1e-4  # Of a body's size.
_FAR = 0.02  # Likewise: a move to where animation holds it that is worth a message.
_SEWN_TRUST = 1e-3  # A vertex that is sewn on is shown at its stitch, and not on its own nodes.


def starts_of(scene: Scene) -> Starts:
    bodies = enumerate(scene.bodies)
    return {i: StartState.of(b, scene.frame_start) for i, b in bodies if b.has_start_state}


def started(model: Model, starts: Starts, frame: int) -> tuple[Array, Array, dict[str, str]]:
    """Positions, velocities and messages. What animation holds is where it has it on this frame."""
    positions, velocities, messages = model.positions.copy(), model.velocities.copy(), {}
    for index, body in enumerate(model.bodies):
        x, is_held = positions[body.nodes], model.pins[body.nodes] == 1
        if is_led := is_driven(body.body):
            x[:] = targets(model, body, remembered_pose(body, {}, "", frame))
        if not (start := starts.get(index)):
            continue
        nodes, speeds = nodes_in(body, start)
        size = float(np.ptp(body.discrete.positions, axis=0).max())
        held = body.body.held_vertices()
        apart = np.linalg.norm(body.embedding[held].apply(x) - start.vertices[held], axis=1)
        if is_led or apart.max(initial=0) < _ROUNDING * size:  # Other pins hold where they are.
            nodes[is_held] = x[is_held]
        if is_led and apart.max(initial=0) > _FAR * size:
            messages[f"{index}/held apart"] = (
                f"The pins of {body.body.name} start up to {apart.max():.2g} m from where its "
                "start state has them. Take that on a frame with the pose of the start frame"
            )
        x[:] = _above_ground(model, index, nodes, is_held)
        velocities[body.nodes] = speeds * ~is_held[:, None]
    return positions, velocities, messages


def own_nodes(body: BodyModel, start: StartState) -> bool:
    """Whether it has nodes that fit the body."""
    if len(start.nodes) != len(body.discrete.positions):
        return False
    error = abs(body.embedding.apply(start.nodes[:, :3]) - start.vertices).max()
    return bool(error < _ROUNDING * np.ptp(start.vertices, axis=0).max())


def nodes_in(body: BodyModel, start: StartState) -> tuple[Array, Array]:
    """Their places and velocities. Its own nodes serve for as long as they fit."""
    if own_nodes(body, start):
        return start.nodes[:, :3].copy(), start.nodes[:, 3:]
    before, now, after = (
        _fitted(body, start.vertices + seconds * start.velocities)
        for seconds in (-_INSTANT, 0, _INSTANT)
    )
    return now, (after - before) / (2 * _INSTANT)


def _fitted(body: BodyModel, vertices: Array) -> Array:
    form = body.discrete
    turn, shift = rigid_motion(form.embedding.apply(form.positions), vertices)
    carried = np.asarray(form.positions @ turn.T + shift)
    if body.body.kind is Kind.RIGID:
        return carried
    if len(form.tets):
        return np.asarray(form.posed((vertices - shift) @ turn) @ turn.T + shift)
    nodes = at_own_points(form.embedding, vertices, carried)
    if isinstance(form, FramedRod):
        return form.around(nodes[form.material])
    if not (isinstance(form, Garment) and len(stitches := body.body.stitches)):
        return nodes
    trust = np.ones(len(vertices))
    trust[stitches[:, 0].astype(np.int64)] = _SEWN_TRUST
    return least_squares(form.embedding, vertices, trust, nodes)


def _above_ground(model: Model, index: int, nodes: Array, is_held: Array) -> Array:
    """Live pushes out a slight depth by itself. A held body is lifted only where it sinks."""
    scene, body, gap = model.scene, model.bodies[index], float(model.gaps[index])
    if body.body.is_hair or not meets_ground(scene, body.body):
        return nodes
    level = scene.ground_height + skin(body.body)
    lowest = level + (0.1 * LEAST_GAP * gap if scene.exact else -gap)
    level += LEAST_GAP * gap * scene.exact
    points = body.embedding
    if body.discrete.cage:
        points = points.joined(points, body.cage.supports)
    heights = points.apply(nodes)[:, 2]
    if heights.min() >= lowest:
        return nodes
    lifts = np.full(len(nodes), level - heights.min())
    if (is_held & (body.discrete.volumes > 0)).any():
        lifts[:], depths = 0, (level - heights) * (heights < lowest)
        np.maximum.at(lifts, points.nodes, depths[:, None] * (points.weights != 0))
    nodes[:, 2] += lifts * ~is_held
    return nodes
