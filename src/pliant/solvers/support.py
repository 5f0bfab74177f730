"""What each solver can simulate."""

from pliant.errors import about
from pliant.model.meshing.surface import closed_surface, needs_meshing
from pliant.scene.body import Body
from pliant.scene.scene import Scene


def check_support(scene: Scene) -> None:
    """Refuses what the scene's solver cannot do, before any work is done."""
    for body in scene.bodies:
        with about(body.label, body.name):
            _check_body(body)


def _check_body(body: Body) -> None:
    if needs_meshing(body):  # In Live too, so that what is previewed can be baked.
        closed_surface(body)
