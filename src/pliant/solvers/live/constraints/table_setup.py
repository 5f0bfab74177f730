"""Turns rows of the model's constraint table into what Live's stage reads."""

import numpy as np

from pliant.arrays import Array
from pliant.model.constraints.table import Constraints
from pliant.solvers.live.constraints.rows import NO_BODY, new_rows
from pliant.solvers.live.constraints.table import ConstraintTable


def table_for(given: Constraints, forces: Array, h: float, reaches: Array) -> ConstraintTable:
    """`reaches` is, by body, the most error that a hard row corrects in a substep.

    So a row pulls only so hard, and a collider leaves behind a body that is caught on something.
    """
    (stiffness, kept), (firsts, lasts) = given.stepped(h), given.runs()
    passive = np.where(given.one_way[firsts], given.bodies[firsts, 1], NO_BODY)
    with np.errstate(divide="ignore"):
        compliance = 1 / (h * h * stiffness)
    reach = np.where(given.is_hard, reaches[given.bodies].max(axis=1), np.inf)
    return ConstraintTable(
        np.column_stack([firsts, lasts, passive]).astype(np.int64),
        given.nodes,
        given.weights,
        given.frames,
        given.offsets,
        given.normals,
        np.column_stack([compliance, kept, h * h * given.force_limit, given.max_length, reach]),
        given.max_length.copy(),
        forces,
        new_rows(len(forces)),
    )
