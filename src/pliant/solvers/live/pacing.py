"""How many substeps a solid takes, and how much softer it is shown when it cannot have them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pliant.materials.neo_hookean import lame
from pliant.model.caging import CagePlan
from pliant.scene.scene import Scene

# The cells that a shear wave may cross in one substep. The sweep turns unstable at 0.55.
COURANT = 0.5


@dataclass(frozen=True)
class Pace:
    substeps: int
    needed: int  # The fewest that show the true stiffness.
    courant: float  # As simulated.
    softening: float  # The true stiffness over the simulated one.

    @staticmethod
    def of(
        scene: Scene, plan: CagePlan, world: Mapping[str, Any], values: Mapping[str, Any]
    ) -> Pace:
        """`world` and `values` are the scene's and the body's inputs for a frame."""
        body, reach = plan.body, scene.fps * plan.cell_size
        speed_squared = lame(values["young"], values["poisson"])[0] / body.density
        cells_a_frame = math.sqrt(speed_squared) / reach
        # Pressure stiffens the material, so a body crushed by its own weight carries faster waves.
        supported = scene.ground or len(body.pins) or len(body.pin_weights)
        load = math.hypot(*world["gravity"]) * float(plan.extent.size.max()) if supported else 0.0
        wanted = math.ceil(math.sqrt(speed_squared + load) / reach / COURANT)
        substeps = scene.substeps or min(wanted, scene.substep_budget)
        courant = min(cells_a_frame / substeps, COURANT)
        softening = (cells_a_frame / substeps / courant) ** 2
        return Pace(substeps, math.ceil(cells_a_frame / COURANT), courant, softening)

    def message(self, name: str) -> str | None:
        if self.softening < 1.01:
            return None
        times = f"{self.softening:,.0f}" if self.softening >= 10 else f"{self.softening:.3g}"
        return (
            f"Live shows {name} {times}x softer than Final; "
            f"it needs {self.needed:,} substeps or a coarser resolution"
        )


def useful_threads(cells: int) -> int:
    """With fewer than 1,500 cells each, threads lose more in waiting than they gain."""
    return max(1, cells // 1500)


def pressure_relief(lam: float) -> float:
    """The share of stored pressure to forget each substep, for `lam` = lambda / mu.

    Forgetting costs accuracy. A half is stable up to Poisson 0.45, and 0.68 up to 0.499.
    """
    return 0.5 + 0.25 * max(0.0, 1 - 9 / max(lam, 9))
