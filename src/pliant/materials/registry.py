"""Every energy. Both solvers build their layouts and kernels from this list."""

from pliant.materials.elastoplastic import ELASTOPLASTIC
from pliant.materials.fibre import FIBRE
from pliant.materials.membrane import MEMBRANE
from pliant.materials.neo_hookean import NEO_HOOKEAN
from pliant.materials.plate import PLATE
from pliant.materials.rigidity import RIGIDITY
from pliant.materials.rod_bend import ROD_BEND
from pliant.materials.rod_ghost import ROD_GHOST
from pliant.materials.rod_stretch import ROD_STRETCH
from pliant.materials.rod_torsion import ROD_TORSION
from pliant.materials.rod_twist import ROD_TWIST
from pliant.materials.strain_limit import STRAIN_LIMIT

# A kind's first energy joins all its nodes. Live sweeps that one last, to have the last word.
ENERGIES = (
    NEO_HOOKEAN,
    ELASTOPLASTIC,
    FIBRE,
    RIGIDITY,
    STRAIN_LIMIT,
    MEMBRANE,
    PLATE,
    ROD_GHOST,
    ROD_STRETCH,
    ROD_BEND,
    ROD_TORSION,
    ROD_TWIST,
)
