import pytest

import pliant


@pytest.fixture
def load(tmp_path):
    """Writes a mesh file, and reads it."""

    def load(name, data):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return pliant.load_mesh(tmp_path / name)

    return load
