"""Where animation wants a body's driven nodes."""

from collections.abc import Mapping

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import SolveError
from pliant.geometry.rotations import rotation_matrix
from pliant.model.model import BodyModel, Model
from pliant.model.pose import Pose
from pliant.scene.body import Body, Kind
from pliant.scene.keys import value_at


def driven_nodes(model: Model, body: BodyModel) -> Array:
    """Counted from the body's first node."""
    if body.body.kind is Kind.COLLIDER or body.body.fixed:
        return arange(len(body.discrete.positions))
    following = np.flatnonzero((model.pins[body.nodes] == 1) & body.body.pins_follow)
    return np.unique(np.concatenate([following, *body.hooked]))


def targets(model: Model, body: BodyModel, pose: Pose) -> Array:
    """For all the body's nodes; those that nothing drives are where they started.

    The pose is one that `followed` or `remembered_pose` has given.
    """
    if body.body.kind is Kind.COLLIDER:
        return pose.place(body.discrete.positions if pose.vertices is None else pose.vertices)
    if body.body.is_link:
        location, rotation, _ = pose.transforms[0]
        return body.discrete.positions @ rotation_matrix(rotation).T + location
    start, frame = model.positions[body.nodes], model.scene.frame_start
    frame = max(frame, frame if body.body.start_frame is None else body.body.start_frame)
    positions = start.copy()
    if body.body.is_rigged or body.body.fixed:
        location, rotation, _ = pose.transforms[-1]
        shape = body.discrete.positions if pose.vertices is None else pose.vertices
        positions = shape @ rotation_matrix(rotation).T + (location + np.array([0, 0, body.lift]))
        if body.body.fixed:  # It stays as far aside as it was eased, to start clear of others.
            first = body.discrete.positions @ rotation_matrix(body.at_start.rotation).T
            return positions + (start - first - body.at_start.location - (0, 0, body.lift))
        nailed = (model.pins[body.nodes] == 1) & (not body.body.pins_follow)
        positions[nailed] = start[nailed]
    for row, (hook, nodes) in enumerate(zip(body.body.hooks, body.hooked, strict=True)):
        middle = body.embedding[hook.pins].apply(start).mean(axis=0)
        location, rotation = value_at(hook.location, frame), value_at(hook.rotation, frame)
        positions[nodes] = (
            pose.place((start[nodes] - middle) @ rotation_matrix(rotation), row) + middle - location
        )
    return positions


def remembered_pose(body: BodyModel, memory: Mapping[str, Array], prefix: str, frame: int) -> Pose:
    """The pose that a solver was last given, or else the scene's own."""
    if f"{prefix}transforms" not in memory:
        return _by_node(body, Pose.at(body.body, frame))
    return Pose(memory[f"{prefix}transforms"], memory.get(f"{prefix}vertices"))


def by_new_nodes(pose: Pose, olds: Array | None) -> Pose:
    """For a body that has been remeshed, if it has. `olds` is each new node's old one."""
    is_same = olds is None or pose.vertices is None
    return pose if is_same else Pose(pose.transforms, np.asarray(pose.vertices)[olds])


def _by_node(body: BodyModel, pose: Pose) -> Pose:
    if pose.vertices is None or body.body.kind is Kind.COLLIDER:
        return pose
    return Pose(pose.transforms, body.posed(pose.vertices * body.body.scale))


def followed(body: BodyModel, before: Pose, pose: Pose, frame: int) -> Pose:
    """With a rig's vertices turned into nodes."""
    check_pose(body.body, before, pose, frame)
    return _by_node(body, pose)


def check_pose(body: Body, before: Pose, pose: Pose, frame: int) -> None:
    """Stops a run whose animation cannot be followed."""
    problem, shape = None, body.mesh.vertices.shape if body.deform else None
    if (
        getattr(pose.vertices, "shape", None) != shape
        or pose.transforms.shape != before.transforms.shape
    ):
        problem = "changes its topology. Keep its vertices and faces fixed"
    elif not all(
        np.isfinite(array).all() for array in (pose.transforms, pose.vertices) if array is not None
    ):
        problem = "has a position that is not a number. Mend its animation"
    elif (pose.transforms[:, 2] * before.transforms[:, 2] <= 0).any():
        problem = "is scaled through zero. Keep each axis's sign"
    if problem:
        raise SolveError(f"On frame {frame}, {body.label} {problem}.")
