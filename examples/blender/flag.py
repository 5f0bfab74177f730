"""Flag

A flag flies in a gusty wind.

Press Space to play. The wind is one of Blender's own force fields. Its Strength is the speed of the
air in m/s, and its Noise Amount makes the gusts.

Try: lower the wind's Strength, or raise the flag's Weight.

Control: set Scene > Air to 0, and with no air to carry the wind it hangs.
"""

import math

import bpy
import numpy as np

from .kit import checks, rigging, shapes, stage

LENGTH, WIDTH, TOP = 0.9, 0.6, 1.5


def build():
    scene = stage.set_up(
        frames=96, backdrop="#bfe0f5", look_at=(0.4, 0, 1.15), width=1.45, turn=14, tilt=6
    )
    # It starts with ripples, since a flat sheet would stand out from the pole even with no air.
    x, z, _ = shapes.grid(LENGTH, WIDTH, 24, 16).T
    points = np.stack(
        [x + LENGTH / 2, 0.04 * np.sin(12 * x + 6 * z) * (x / LENGTH + 0.5), z], axis=-1
    )
    look = stage.material("Yellow", "#ffc933", roughness=0.8)
    flag = shapes.sheet("Flag", points, look, (0.012, 0, TOP - WIDTH / 2))
    cross = stage.material("Red", "#d92f45", roughness=0.8)
    shapes.colour(flag, cross, lambda x, y, z: (abs(x - 0.3) < 0.075) | (abs(z) < 0.075))
    flag.pliant.kind = "CLOTH"
    stage.made_of(flag, "COTTON").pin_group = rigging.paint(flag, "Hoist", lambda x, y, z: x < 1e-4)

    steel = stage.steel()
    shapes.cylinder("Pole", 0.012, TOP + 0.03, steel)
    shapes.ball("Knob", 0.026, steel, (0, 0, TOP + 0.04))

    bpy.ops.object.effector_add(type="WIND", location=(-0.6, 0, 1.2), radius=0.1)
    wind = bpy.context.object
    wind.rotation_euler = (0, math.pi / 2, 0.1)
    wind.field.strength, wind.field.noise, wind.field.seed = 7, 0.7, 1
    scene.pliant.fields = bpy.data.collections.new("Winds")
    scene.pliant.fields.objects.link(wind)
    return shapes.smoothed(flag)


POSTER = 48
CHECK = checks.Check(
    what="On average the flag reaches out by", unit="cm", at_least=70,
    control="Air is 0", control_at_most=50,
)  # fmt: skip


def measure():
    return 100 * np.mean([points[:, 0].max() for points in checks.film("Flag", 60)[36:]])


def switch_off():
    bpy.context.scene.pliant.air_density = 0
