import tomllib

import numba
from packaging.requirements import Requirement

from tools.environments import ROOT


def test_no_later_series_of_numba_is_accepted_than_the_one_that_is_tested():
    """Pliant uses private parts of it."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    (accepted,) = (each.specifier for each in map(Requirement, listed) if each.name == "numba")
    major, minor = numba.version_info.short
    assert numba.__version__ in accepted and f"{major}.{minor + 1}" not in accepted
