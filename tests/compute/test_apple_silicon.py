import json
import os
import subprocess
import sys

import pytest

from tests.scenes import ROOT


@pytest.mark.slow
def test_every_kernel_compiles_for_apple_silicon(tmp_path):
    eight_lanes = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}
    printed = subprocess.check_output(
        [sys.executable, "-m", "tests.compute.apple_silicon"],
        env=os.environ | eight_lanes | {"PLIANT_CACHE_DIR": str(tmp_path), "PLIANT_THREADS": "1"},
        cwd=ROOT,
    )
    found = json.loads(printed)
    assert found["kernels"] > 140 and found["missed"] == []
