"""What the 3D view draws of one body."""

from typing import NamedTuple

from pliant.arrays import Array
from pliant.scene.body import Kind


class Figure(NamedTuple):
    """Each list has an entry for every frame that is shown, or one for them all."""

    label: str
    kind: Kind
    elements: Array  # Triangles, or a rod's edges.
    radius: float  # A rod's, and otherwise 0.
    shapes: list[Array]
    matrices: list[Array]  # From the shapes' space to the world.
    stresses: list[Array]  # By vertex, in pascals. With none, it has a plain colour.
