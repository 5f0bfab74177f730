import pytest

from tests import interchange


@pytest.fixture(scope="session")
def shot(tmp_path_factory):
    return interchange.every_kind(tmp_path_factory.mktemp("every_kind"))


@pytest.fixture(scope="session")
def torn(tmp_path_factory):
    return interchange.torn(tmp_path_factory.mktemp("torn"))


@pytest.fixture(scope="session")
def named(tmp_path_factory):
    return interchange.named(tmp_path_factory.mktemp("named"))
