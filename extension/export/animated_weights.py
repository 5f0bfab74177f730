"""The library's tables of weights, from the groups and attributes that modifiers paint."""

from typing import Any

import numpy as np

from pliant.arrays import Array

from ..geometry import meshes, weight_names
from ..geometry.shapes import check_kept, weights_in
from ..playback import stack_output
from ..props import features
from . import members


def painted_friction(obj: Any, depsgraph: Any) -> Array | None:
    """Of a collider, by the vertices that its modifiers give."""
    if not (group := obj.pliant.friction_group) or obj.type != "MESH":
        return None
    weight_names.check(obj, group, "grip by")
    evaluated = obj.evaluated_get(depsgraph)
    check_kept(obj, group, rows := weights_in(evaluated, evaluated.data, group))
    return np.reshape([(0, 0), *rows], (-1, 2))


def tables(obj: Any, depsgraph: Any, count: int) -> dict[str, Array]:
    """On the frame that `depsgraph` shows, for `count` vertices. Empty if no modifier paints."""
    if not members.is_body(obj):
        frictions = painted_friction(obj, depsgraph)
        return {} if frictions is None else {"friction_weights": frictions}
    if not (weights := stack_output.repainted(obj, depsgraph, count)):
        return {}
    named = {features.GROUPS[name]: [group] for name, group in features.groups(obj).items()}
    named |= {"pin_weights": groups} if (groups := meshes.pin_groups(obj)) else {}
    # To the library, a table with no rows means everywhere alike.
    return {
        setting: np.reshape([(0, 0), *(row for group in own for row in weights[group])], (-1, 2))
        for setting, own in named.items()
    }
