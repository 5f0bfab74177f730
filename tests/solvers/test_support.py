"""What this version cannot simulate is refused by name."""

import pytest

import pliant
from tests.scenes import scene


@pytest.mark.parametrize(
    ("unsupported", "named"),
    [
        (scene(world={"device": "gpu"}), 'device = "gpu"'),
    ],
)
@pytest.mark.parametrize("start", [pliant.Simulation, pliant.estimate])
def test_refused(unsupported, named, start):
    with pytest.raises(pliant.InputError, match=named):
        start(unsupported)
