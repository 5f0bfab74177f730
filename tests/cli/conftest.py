import signal
import sys
from pathlib import Path

import pytest

from pliant.cli.app import main
from tests.scenes import box, obj_text


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds cube.obj. Gives its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    Path("cube.obj").write_text(obj_text(box()))

    def run(command):
        words = command.split() if isinstance(command, str) else command
        monkeypatch.setattr(sys, "argv", ["pliant", *words])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run
