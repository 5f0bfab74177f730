import re
from itertools import combinations
from pathlib import Path

import numpy as np

from tests.blender.garments import gaps
from tests.blender.test_as_drawn import crosses

PAGE = Path(__file__).parents[2] / "docs" / "garment-tutorial.md"


def follow(studio, *, bakes):
    studio.bpy.ops.wm.read_homefile(use_empty=True)
    script = "".join(re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL))
    exec(script if bakes else script.removesuffix("ops.pliant.bake()\n"), {})
    return [studio[name] for name in ("Figure", "Skirt", "Shirt")]


def assert_is_worn(studio, figure, skirt, shirt):
    """On the last frame."""
    stitches = next(body.seams for body in studio.described.bodies if body.name == "Shirt")
    body, below, above = map(studio.shown, (figure, skirt, shirt))
    assert len(stitches) > 40 and gaps(stitches, above).max() < 1e-4
    assert body[:, 1].mean() < -1 and abs(above[:, 1].mean() - body[:, 1].mean()) < 0.05
    assert 1.4 < above[:, 2].max() < 1.5 and above[:, 2].min() < below[:, 2].max() - 0.05
    waist = below[below[:, 2] > 1.01]
    around = above[abs(above[:, 2] - 1.02) < 0.025]
    assert (np.ptp(around, axis=0) > np.ptp(waist, axis=0))[:2].all()


def test_the_shirt_is_sewn_on_and_walks_in_live(studio):
    worn = follow(studio, bakes=False)
    studio.play(72)
    assert not studio.said(worn[-1])
    assert_is_worn(studio, *worn)


def test_the_baked_walk_crosses_nowhere(studio):
    worn = follow(studio, bakes=True)
    assert studio.bpy.ops.pliant.validate() == {"FINISHED"} and not studio.attached.messages
    for frame in range(1, 73):
        studio.scene.frame_set(frame)
        assert not any(crosses(studio, *pair) for pair in combinations(worn, 2)), frame
    assert_is_worn(studio, *worn)
