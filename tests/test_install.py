"""Pliant installs and runs away from its checkout."""

import subprocess
import sys

import pytest
from PIL import Image

from tools.environments import CONSTRAINTS, ROOT, Environment

pytestmark = pytest.mark.slow


def _wheel(folder):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    return next(folder.glob("*.whl"))


def _repository(_folder):
    if not (ROOT / ".git").exists():
        pytest.skip("this copy of the source is not a Git repository")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [_wheel, _repository], ids=["wheel", "git"])
def test_an_installed_pliant_runs_its_demo(source, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    python = Environment(tmp_path / "venv").python

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run(sys.executable, "-m", "venv", "venv")
    run(python, "-m", "pip", "install", "--constraint", CONSTRAINTS, source(tmp_path))
    assert run(python, "-c", "import pliant; print(pliant.__file__)").startswith(str(tmp_path))
    run(python.with_name("pliant"), "demo")
    (picture,) = tmp_path.glob("*.gif")
    with Image.open(picture) as animation:
        assert animation.n_frames > 24
