"""A worker is the same Python as its parent, whatever the variables say."""

import os
import subprocess
import sys
from pathlib import Path

import pliant

_PARENT = """
import sys
sys.path[:0] = sys.argv[1:]
from pliant.compute.processes import start_python
child = "import sys; print(sys.flags.no_user_site)"
worker = start_python(["-c", child], stdout=sys.stdout, stderr=sys.stderr)
sys.exit(worker.wait())
"""


def run_parent(flags, **variables):
    paths = [str(Path(pliant.__file__).parents[1]), *sys.path]
    command = [sys.executable, *flags, "-c", _PARENT, *paths]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_a_worker_ignores_the_variables_that_its_parent_ignores(tmp_path):
    """As Blender does, while another program may have set them for its own Python."""
    (tmp_path / "sitecustomize.py").write_text("print('customised')")
    done = run_parent(["-I"], PYTHONHOME=str(tmp_path), PYTHONPATH=str(tmp_path))
    assert (done.returncode, done.stdout.strip()) == (0, "1"), done.stderr


def test_a_worker_obeys_the_variables_that_its_parent_obeys(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('customised')")
    paths = [str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])]
    done = run_parent([], PYTHONPATH=os.pathsep.join(paths))
    assert (done.returncode, done.stdout.count("customised")) == (0, 2), done.stderr
