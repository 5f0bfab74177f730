import os
import subprocess
import sys

from pliant.compute import claims

KERNEL = """
import sys
from pliant.compute import claims
from pliant.compute.jit import kernel

@kernel
def double(x):
    return 2 * x

def on_claim():
    print("claiming", flush=True)
    sys.stdin.readline()

with claims.sharing(on_claim):
    print(double(2), sum(double.stats.cache_misses.values()))
"""


def test_two_processes_that_miss_a_kernel_compile_it_once(tmp_path):
    (tmp_path / "doubling.py").write_text(KERNEL)
    given = {
        "args": [sys.executable, "-B", "-c", "import doubling"],
        "env": os.environ | {"PLIANT_CACHE_DIR": str(tmp_path / "cache")},
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
    }
    with (
        subprocess.Popen(**given, cwd=tmp_path, text=True) as first,
        subprocess.Popen(**given, cwd=tmp_path, text=True) as second,
    ):
        assert first.stdout.readline() == second.stdout.readline() == "claiming\n"
        first.stdin.close(), second.stdin.close()
        assert sorted([first.stdout.read(), second.stdout.read()]) == ["4 0\n", "4 1\n"]


def test_a_claim_is_seen_until_it_is_released_or_sharing_ends(tmp_path):
    one, two = tmp_path / "one.lock", tmp_path / "two.lock"
    with claims.sharing():
        claims.claim(one), claims.claim(two)
        assert claims.is_taken(one)
        claims.release(one)
        assert not claims.is_taken(one) and claims.is_taken(two)
    with claims.sharing():
        assert not claims.is_taken(two)


def test_a_folder_that_cannot_hold_a_lock_stops_nothing(tmp_path):
    (tmp_path / "file").touch()
    with claims.sharing():
        claims.claim(path := tmp_path / "file" / "one.lock")
        assert not claims.is_taken(path)
