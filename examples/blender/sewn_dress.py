"""Sewn Dress

Two flat panels are sewn into a dress around a tailor's form.

Press Space to play. The seams draw shut while the cloth is weightless, and then it drapes. They are
loose edges, made in Edit Mode with Sewing and Pattern > Sew.

Try: choose the recipe Silk or Denim, or raise Shrink, which gathers the painted waist.

Control: delete the loose edges, and the panels drop to the floor.
"""

import numpy as np

from .kit import checks, rigging, shapes, stage, tailoring

HEM, WAIST, ARMPIT, SHOULDER = 0.5, 1.04, 1.26, 1.46
# Half a panel's width, by height.
CUT = {HEM: 0.42, WAIST: 0.215, 1.18: 0.245, ARMPIT: 0.245, 1.33: 0.17, SHOULDER: 0.16}


def build():
    stage.set_up(frames=72, backdrop="#cfe3dc", look_at=(0, 0, 0.98), width=1.75, turn=28, tilt=8)
    _form()
    dress = shapes.join(_panel("Dress", -0.15, 0.11), _panel("Back", 0.15, 0.05))
    dress.pliant.kind = "CLOTH"
    body = stage.made_of(dress, "COTTON")
    body.shrink_group = rigging.paint(dress, "Waist", lambda x, y, z: 1.5 - abs(z - WAIST) / 0.05)
    body.shrink = 0.1

    def is_outer(x, z):
        return x > np.interp(z, [*CUT], [*CUT.values()]) - 1e-4

    for side in (-1, 1):
        tailoring.sew(dress, lambda x, y, z, s=side: is_outer(s * x, z) & (z < ARMPIT + 0.01))
        tailoring.sew(dress, lambda x, y, z, s=side: (z > SHOULDER - 1e-4) & (s * x > 0))
    return shapes.smoothed(dress)


def _form():
    profile = [(0, 0.76), (0.16, 0.77), (0.175, 0.86), (0.16, 0.95), (0.125, 1.05), (0.14, 1.14),
               (0.16, 1.23), (0.165, 1.3), (0.185, 1.37), (0.17, 1.41), (0.06, 1.45),
               (0.05, 1.53), (0, 1.54)]  # fmt: skip
    form = shapes.lathe(
        "Form", profile, stage.material("Linen", "#e9dcc5", roughness=0.9), sides=24
    )
    for vertex in form.data.vertices:
        vertex.co.y *= np.interp(vertex.co.z, (1.25, 1.4, 1.46), (0.72, 0.42, 0.9))
    form.pliant.kind, form.pliant.collision_offset = "COLLIDER", 0.006
    wood = stage.material("Wood", stage.WOOD)
    shapes.cylinder("Pole", 0.018, 0.77, wood)
    shapes.cylinder("Foot", 0.18, 0.03, wood)


def _panel(name, y, neckline):
    across, z = np.meshgrid(np.linspace(-1, 1, 17), np.linspace(HEM, SHOULDER, 30))
    x = across * np.interp(z, [*CUT], [*CUT.values()])
    scoop = np.sqrt(np.maximum(1 - (across / 0.5) ** 2, 0)) * np.interp(z, (1.15, SHOULDER), (0, 1))
    points = np.stack([x, y + 0 * x, z - neckline * scoop], axis=-1)
    look = stage.material(f"{name} red", "#d2344b", roughness=0.85)
    panel = shapes.sheet(name, points if y < 0 else points[:, ::-1], look)
    trim = stage.material(f"{name} trim", "#fff4ea", roughness=0.85)
    shapes.colour(panel, trim, lambda x, y, z: (abs(z - WAIST) < 0.025) | (abs(z - 0.58) < 0.02))
    return panel


POSTER = 60
CHECK = checks.Check(
    what="The hem hangs above the floor by", unit="cm", at_least=40,
    control="Its loose edges are deleted", control_at_most=5,
)  # fmt: skip


def measure():
    """After two seconds, or as soon as it lands."""
    for _ in checks.play(48):
        if (height := 100 * checks.shown(checks.find("Dress"))[:, 2].min()) < 1:
            break
    return height


def switch_off():
    tailoring.unpick(checks.find("Dress"))
