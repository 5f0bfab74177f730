"""Every energy."""

from pliant.materials.hinge import HINGE
from pliant.materials.membrane import MEMBRANE
from pliant.materials.neo_hookean import NEO_HOOKEAN
from pliant.materials.rigidity import RIGIDITY
from pliant.materials.rod_bend import ROD_BEND
from pliant.materials.rod_stretch import ROD_STRETCH

ENERGIES = (NEO_HOOKEAN, RIGIDITY, MEMBRANE, HINGE, ROD_STRETCH, ROD_BEND)
