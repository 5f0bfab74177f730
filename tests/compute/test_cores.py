import os
import struct

import pytest

from pliant.compute import cores


@pytest.mark.parametrize(
    ("ranks", "hardware_threads", "threads"),
    [
        pytest.param((0,) * 8, 16, 8, id="two threads a core"),
        pytest.param((1,) * 8 + (0,) * 8, 24, 12, id="two kinds of core"),
        pytest.param((5200,) * 2 + (4900,) * 6 + (3900,) * 4, 20, 10, id="favoured cores"),
        pytest.param((0,) * 2, 4, 4, id="a small laptop"),
        pytest.param((0,), 2, 2, id="a small virtual machine"),
        pytest.param((0,) * 64, 128, 16, id="a workstation"),
        pytest.param((0,) * 8, 3, 3, id="most cores closed to us"),
        pytest.param((), 6, 6, id="unknown"),
    ],
)
def test_cores_count_for_what_they_are_worth(ranks, hardware_threads, threads):
    assert cores.threads_for(ranks, hardware_threads) == threads


def test_linux_counts_a_core_once_and_only_if_it_is_open_to_us(tmp_path):
    listed = [("0-1", 4900), ("0-1", 4900), ("2", 3600), ("3", 3600)]
    for number, (siblings, speed) in enumerate(listed):
        files = {"topology/thread_siblings_list": siblings, "cpufreq/cpuinfo_max_freq": speed}
        for name, value in files.items():
            (file := tmp_path / f"cpu{number}" / name).parent.mkdir(parents=True)
            file.write_text(f"{value}\n")
    assert cores.linux_ranks(tmp_path, [0, 1, 2]) == (4900, 3600)


def test_windows_records_of_any_size_give_their_efficiency_class():
    kinds = [(48, 1, 1), (64, 1, 1), (48, 0, 0)]
    records = (struct.pack("<IIBB", 0, *kind).ljust(kind[0], b"\0") for kind in kinds)
    assert list(cores.windows_ranks(b"".join(records))) == [1, 1, 0]


@pytest.mark.smoke
def test_this_machine_has_threads(monkeypatch):
    monkeypatch.delenv("PLIANT_THREADS", raising=False)
    assert min(len(cores._usable()), 4) <= cores.thread_count() <= os.cpu_count()
