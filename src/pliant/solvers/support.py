"""What each solver can simulate."""

from pliant.errors import InputError, about
from pliant.scene.body import Body, Kind, Meshing
from pliant.scene.scene import Device, Scene


def check_support(scene: Scene) -> None:
    """Refuses what the scene's solver cannot do, before any work is done."""
    if scene.device is Device.GPU and not scene.exact:
        raise InputError('device = "gpu" is not in this version of Pliant. Use "cpu" or "auto".')
    for body in scene.bodies:
        with about(body.label, body.name):
            _check_body(body)


def _check_body(body: Body) -> None:
    if body.kind is Kind.SOLID and body.meshing is Meshing.CONFORMING and not len(body.mesh.tets):
        raise InputError('meshing = "conforming" needs a tet mesh file. Give one, or use "cage".')
