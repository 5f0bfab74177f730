"""The arm, imported from a file that is then deleted."""

import pytest

from tests.blender.robots.arms import Imported, urdf


@pytest.fixture
def arm(studio, tmp_path):
    studio.scene.frame_end = 9
    imported = Imported(studio, path := urdf(tmp_path))
    path.unlink()
    return imported
