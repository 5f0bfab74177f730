import os

import numpy as np
import pytest

from pliant.model.array_cache import ArrayCache


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PLIANT_CACHE_DIR", str(tmp_path))
    return tmp_path / "things"


def builds(shelf, key, on_disk=True, count=1000):
    """Whether fetching had to build. Either way, it must give the right arrays."""
    calls = []

    def build():
        calls.append(key)
        return {"first": np.arange(float(count)), "second": np.array(key)}

    arrays = shelf.fetch(key, build, on_disk=on_disk)
    assert np.array_equal(arrays["first"], np.arange(count)) and arrays["second"] == key
    assert not arrays["first"].flags.writeable
    return bool(calls)


def disk_only():
    return ArrayCache("things", most_in_memory=0, most_on_disk=20_000)


def test_memory_keeps_what_was_used_last():
    shelf = ArrayCache("things", most_in_memory=20_000, most_on_disk=0)
    assert [builds(shelf, key, on_disk=False) for key in "abacab"] == [1, 1, 0, 1, 0, 1]


def test_the_disk_keeps_what_was_used_last(folder):
    assert builds(disk_only(), "a") and builds(disk_only(), "b")
    os.utime(folder / "a.npz", (1, 1))
    os.utime(folder / "b.npz", (2, 2))
    assert not builds(disk_only(), "a") and builds(disk_only(), "c")
    assert sorted(file.name for file in folder.iterdir()) == ["a.npz", "c.npz"]


def test_damage_anywhere_gives_the_right_arrays(folder):
    builds(disk_only(), "a", count=4)
    whole = (folder / "a.npz").read_bytes()
    for at in range(0, len(whole), 7):
        (folder / "a.npz").write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        builds(disk_only(), "a", count=4)
    for length in (0, 100, len(whole) - 30):
        (folder / "a.npz").write_bytes(whole[:length])
        assert builds(disk_only(), "a", count=4) and not builds(disk_only(), "a", count=4)


def test_a_folder_that_cannot_be_written_costs_only_time(folder):
    folder.write_text("in the way")
    assert builds(disk_only(), "a") and builds(disk_only(), "a")
