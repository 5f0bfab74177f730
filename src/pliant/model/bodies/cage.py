"""Plans and builds the cage of a solid."""

from __future__ import annotations

from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError, about
from pliant.geometry.cage import Cage, build_cage
from pliant.geometry.cleaning import one_sided
from pliant.geometry.orienting import oriented
from pliant.geometry.sizing import Extent
from pliant.scene.body import Body
from pliant.scene.fingerprint import array_digest

_MOST_BOX_CELLS = 200_000_000  # Building takes about 12 bytes for each cell of the bounding box.
_SMALLEST, _LARGEST = 1e-6, 1e6  # Body sizes in metres that float32 can simulate.

# While anything holds a cage, a restart or a copy of the body reuses it.
_built: WeakValueDictionary[tuple[str, float, int], Cage] = WeakValueDictionary()


def shaped(body: Body) -> tuple[Array, Array]:
    """The body's vertices once scaled, and its triangles wound as before any mirroring."""
    mirrored = np.prod(np.sign(body.scale)) < 0
    triangles = body.mesh.triangles[:, ::-1] if mirrored else body.mesh.triangles
    return body.mesh.vertices * body.scale, triangles.copy()


def _enclosing(body: Body) -> tuple[Array, Array]:
    vertices, triangles = shaped(body)
    return vertices, one_sided(vertices, triangles)


@dataclass(frozen=True, eq=False)
class CagePlan:
    """A cage's size, known before it is built."""

    body: Body
    extent: Extent
    cell_size: float
    turned: int  # How many triangles were wound against their neighbours.

    @staticmethod
    def of(body: Body) -> CagePlan:
        with about(body.label, body.name):
            if not len(body.mesh.triangles):
                raise InputError(
                    "the mesh has no faces, and a solid needs a surface. "
                    "Add faces, or export the file again if it is cut off."
                )
            vertices, triangles = _enclosing(body)
            extent = Extent.of(vertices, wound := oriented(vertices, triangles))
            if not extent.staircase > 0:
                raise InputError("every face of the mesh has zero area. Give it a real surface.")
            if not _SMALLEST <= extent.size.max() <= _LARGEST:
                raise InputError(
                    f"it is {extent.size.max():.3g} m long, but must be from {_SMALLEST:g} to "
                    f"{_LARGEST:g} m. Change its scale."
                )
        resolution = body.resolution and max(body.resolution, 1e-30)
        turned = np.count_nonzero(wound[:, 0] != triangles[:, 0])
        return CagePlan(body, extent, extent.cell_size(resolution), turned)

    @property
    def cells(self) -> float:
        return self.extent.cells(self.cell_size, self.body.hollow)

    @property
    def nodes(self) -> float:
        return self.extent.nodes(self.cell_size, self.body.hollow)

    @property
    def is_automatic(self) -> bool:
        return not self.body.resolution and not self.body.fixed

    def no_finer_than(self, resolution: float) -> CagePlan:
        return replace(self, cell_size=max(self.cell_size, self.extent.cell_size(resolution)))

    def within(self, cells: float) -> CagePlan:
        """With about so many cells, if it has more."""
        return self.no_finer_than(self.extent.resolution_for(cells))

    def refusal(self, problem: str, budget: float) -> InputError:
        """Offers a resolution that stays within `budget` nodes and a modest bounding box."""
        fits = max(self.extent.resolution_for(budget / 3), 2 * self.cell_size)
        while self.extent.grid(fits).prod() > _MOST_BOX_CELLS:
            fits *= 1.5
        asked = self.body.resolution or self.cell_size
        return InputError(
            f"{self.body.label}: resolution {asked:g} m {problem}. "
            f"The body is {self.extent.size.max():.3g} m long; try resolution = {fits:.2g}.",
            body=self.body.name,
        )

    def check_box(self, budget: float) -> None:
        if (cells := self.extent.grid(self.cell_size).prod()) > _MOST_BOX_CELLS:
            raise self.refusal(
                f"cuts its bounding box into {cells:.2g} cells, too many to hold", budget
            )

    def build(self) -> Cage:
        vertices, triangles = _enclosing(self.body)
        key = (array_digest(vertices, triangles), self.cell_size, self.body.hollow)
        if (cage := _built.get(key)) is None:
            cage = _built[key] = build_cage(vertices, triangles, self.cell_size, self.body.hollow)
        return cage


def check_budget(plans: list[CagePlan], nodes: list[float], budget: int) -> None:
    """Refuses a scene with too many nodes, naming the body that has the most."""
    if sum(nodes) > budget:
        amount = f"{sum(nodes):,.0f}" if sum(nodes) < 1e12 else f"{sum(nodes):.1e}"
        problem = f"brings the scene to about {amount} nodes, over its node_budget of {budget:,}"
        raise plans[int(np.argmax(nodes))].refusal(problem, budget / len(plans))
    for plan in plans:
        plan.check_box(budget / len(plans))
