"""Panels of cloth, and the selections that the tests sew."""

import numpy as np

from tests.blender import figures


def left(x, y, z):
    return x < x.min() + 1e-6


def right(x, y, z):
    return x > x.max() - 1e-6


def panel(studio, name="Panel", at=(0, 0, 1), cells=(4, 4), size=0.4, **settings):
    """A level square of cotton, with UVs."""
    grid = {"x_subdivisions": cells[0], "y_subdivisions": cells[1], "size": size, "location": at}
    obj = studio.body("CLOTH", "grid", name, resolution=0, **grid)
    studio.bpy.ops.pliant.apply_recipe(recipe="COTTON")
    for setting, value in settings.items():
        setattr(obj.pliant, setting, value)
    return obj


def joined(studio, first, *others):
    studio.select(first, *others)
    studio.bpy.ops.object.join()
    return first


def choose(studio, regions):
    """Goes to Edit Mode. By object, a function of its vertices' own X, Y and Z selects some."""
    if studio.bpy.context.mode != "OBJECT":
        studio.bpy.ops.object.mode_set(mode="OBJECT")
    chosen = {
        obj: np.flatnonzero(is_in(*studio.local(obj.data).T)) for obj, is_in in regions.items()
    }
    studio.adapter("window.selection").edit_together(studio.bpy.context, chosen)


def sew(studio, regions, **options):
    choose(studio, regions)
    assert studio.bpy.ops.pliant.sew(**options) == {"FINISHED"}
    studio.bpy.ops.object.mode_set(mode="OBJECT")


def facing(x, y, z):
    """The two borders of a `pair` that face each other."""
    return abs(x - 0.25) < 0.051


def pair(studio, cells=(4, 4), **settings):
    """Two panels in one object, 10 cm apart."""
    return joined(
        studio, panel(studio, **settings), panel(studio, "Other", (0.5, 0, 1), cells=cells)
    )


def gaps(stitches, first, second=None):
    (a, b, c), t = stitches[:, :3].astype(int).T, stitches[:, 3:]
    second = first if second is None else second
    return np.linalg.norm(first[a] - (1 - t) * second[b] - t * second[c], axis=1)


def pulled(studio, mirror=1, **settings):
    """A sheet whose right side is drawn away from its left, to twice its width."""
    sheet = panel(studio, "Sheet", cells=(8, 6), pins_follow=True, fail_stretch=1.2, **settings)
    sheet.scale.y = mirror
    figures.stage(studio, 16)
    figures.hook(studio, sheet, "Left", left, {1: (0, 0, 0)})
    figures.hook(studio, sheet, "Right", right, {1: (0, 0, 0), 16: (0.4, 0, 0)})
    return sheet
