"""Where animation wants a body's driven nodes."""

from collections.abc import Mapping

import numpy as np

from pliant.arrays import Array
from pliant.errors import SolveError
from pliant.geometry.rotations import rotation_matrix
from pliant.model.model import BodyModel, Model
from pliant.model.pose import Pose
from pliant.scene.body import Kind


def driven_nodes(body: BodyModel) -> Array:
    """Counted from the body's first node."""
    if body.body.kind is Kind.COLLIDER:
        return np.arange(len(body.form.rest))
    return np.unique(np.concatenate(body.hooked))


def targets(model: Model, body: BodyModel, pose: Pose) -> Array:
    """For all the body's nodes; those that nothing drives are where they started."""
    if body.body.kind is Kind.COLLIDER:
        return pose.place(body.form.rest if pose.vertices is None else pose.vertices)
    start, first = model.positions[body.nodes], Pose.at(body.body, model.scene.frame_start)
    positions = start.copy()
    for row, (hook, nodes) in enumerate(zip(body.body.hooks, body.hooked, strict=True)):
        middle = body.embedding[hook.pins].apply(start).mean(axis=0)
        location, rotation, _ = first.transforms[row]
        positions[nodes] = (
            pose.place((start[nodes] - middle) @ rotation_matrix(rotation), row) + middle - location
        )
    return positions


def remembered_pose(body: BodyModel, memory: Mapping[str, Array], prefix: str, frame: int) -> Pose:
    """The pose that a solver was last given, or else the scene's own."""
    if f"{prefix}transforms" not in memory:
        return Pose.at(body.body, frame)
    return Pose(memory[f"{prefix}transforms"], memory.get(f"{prefix}vertices"))


def check_pose(body: BodyModel, before: Pose, pose: Pose, frame: int) -> None:
    """Stops a run whose animation cannot be followed."""
    problem = None
    if (
        getattr(pose.vertices, "shape", None) != getattr(before.vertices, "shape", None)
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
        raise SolveError(f"On frame {frame}, {body.body.label} {problem}.")
