"""One bake at a time, and none kept out by a dead one, on disks that lock well and badly."""

import errno
import subprocess

import pytest

import pliant
from pliant import InputError
from pliant.bakes.freeing import free
from pliant.compute.processes import start_python
from tests import disks
from tests.baking import outcome
from tests.scenes import ROOT, drop

DISKS = {
    "local": (0, False),
    "unstable IDs": (0, True),
    "ENOSYS": (errno.ENOSYS, False),
    "ENOLCK": (errno.ENOLCK, False),
    "ENOTSUP and unstable IDs": (errno.ENOTSUP, True),
}


@pytest.fixture(params=DISKS)
def disk(request, monkeypatch):
    """Code that gives another process the same disk."""
    code, is_unstable = DISKS[request.param]
    lines = ["from tests import disks"]
    if code:
        disks.refuse_locks(code, monkeypatch.setattr)
        lines.append(f"disks.refuse_locks({code})")
    if is_unstable:
        disks.shuffle_file_ids(monkeypatch.setattr)
        lines.append("disks.shuffle_file_ids()")
    return "\n".join(lines)


def test_a_second_bake_is_refused_and_harms_no_frame(disk, tmp_path):
    folder, refusals = tmp_path / "share" / "out", []

    def intrude(frame):
        for second in (lambda: pliant.bake(drop(young=1e5), folder), lambda: free(folder)):
            if frame == 5:
                with pytest.raises(InputError, match="another bake is being written") as refusal:
                    second()
                refusals.append(refusal)

    pliant.bake(drop(), folder, progress=intrude)
    assert len(refusals) == 2
    assert outcome(folder) == outcome(pliant.bake(drop(), tmp_path / "whole").folder)
    assert free(folder) and not folder.exists()


def test_a_bake_keeps_others_out_until_it_is_killed(disk, tmp_path):
    folder, seen = tmp_path / "share" / "out", []
    program = f"""
import sys, time
sys.path.append({str(ROOT)!r})
{disk}
import pliant
from pliant.bakes import recording
from tests.scenes import drop
recording.CHECKPOINT_SECONDS, recording.CHECKPOINT_SHARE = 0, 1e9

def pause(frame):
    if frame == 5:
        print("paused", flush=True)
        time.sleep(600)

pliant.bake(drop(), sys.argv[1], progress=pause)
"""
    with start_python(["-c", program, str(folder)], stdout=subprocess.PIPE, text=True) as first:
        try:
            assert first.stdout.readline() == "paused\n"
            with pytest.raises(InputError, match="another bake is being written"):
                pliant.bake(drop(), folder, resume=True)
        finally:
            first.kill()
    pliant.bake(drop(), folder, resume=True, progress=seen.append)
    assert seen == list(range(6, 13))
    assert outcome(folder) == outcome(pliant.bake(drop(), tmp_path / "whole").folder)


def test_another_machines_mark_is_never_broken_but_is_named(tmp_path, monkeypatch):
    disks.refuse_locks(errno.ENOLCK, monkeypatch.setattr)
    (mark := tmp_path / ".pliant-lock-owner").write_bytes(b"2000000000\nelsewhere\n")
    with pytest.raises(InputError, match=r"If it has ended, delete .*\.pliant-lock-owner"):
        pliant.bake(drop(), tmp_path)
    mark.unlink()
    assert outcome(pliant.bake(drop(), tmp_path).folder)
