import json
import tarfile
from pathlib import Path

HERE = Path(__file__).parent


def unpack(name, folder):
    """Returns what the release read back from these files."""
    with tarfile.open(HERE / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return json.loads((folder / "recorded.json").read_bytes())
