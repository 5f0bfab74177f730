"""Opens a saved shot in a Blender that lacks the extension."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np


def rendered_without_extension(folder, frame):
    """Each object's vertices in the folder's `shot.blend`."""
    script = Path(__file__).with_name("shown_without_extension.py")
    done = subprocess.run(
        [sys.executable, script, folder, str(frame)],
        env={**os.environ, "BLENDER_USER_RESOURCES": str(folder / "nothing")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return np.load(folder / "rendered.npz")
