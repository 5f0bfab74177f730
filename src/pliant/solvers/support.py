"""What each solver can simulate."""

from pliant.errors import InputError
from pliant.scene.body import Kind, Meshing
from pliant.scene.scene import Device, Scene, SolverName


def check_support(scene: Scene) -> None:
    """Refuses what the scene's solver cannot do, before any work is done."""
    if scene.solver is SolverName.FINAL:
        raise InputError('solver = "final" is not in this version of Pliant. Use "live".')
    if scene.device is Device.GPU:
        raise InputError('device = "gpu" is not in this version of Pliant. Use "cpu" or "auto".')
    for body in scene.bodies:
        if body.kind is not Kind.SOLID:
            raise InputError(
                f'{body.label}: Live cannot simulate kind = "{body.kind}". Use "solid".'
            )
        if body.meshing is not Meshing.CAGE:
            raise InputError(
                f'{body.label}: meshing = "{body.meshing}" is not in this version. Use "cage".'
            )
