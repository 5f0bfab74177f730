import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"


def test_the_scarf_ends_over_the_ring_in_live_and_in_the_bake(studio):
    bpy = studio.bpy
    bpy.ops.wm.read_homefile(use_empty=True)
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1], {})
    ring, scarf = bpy.data.objects["Torus"], bpy.data.objects["Grid"]

    def check():
        studio.replay(36)
        jelly, silk = studio.shown(ring)[:, 2], studio.shown(scarf)[:, 2]
        assert (jelly.min(), jelly.max()) == pytest.approx((0, 0.04), abs=0.004)
        assert 0 < silk.max() - jelly.max() < 0.025 and 0 <= silk.min() < 0.005

    check()
    bpy.ops.pliant.detach()
    check()
    assert not studio.said(ring) and not studio.said(scarf)
