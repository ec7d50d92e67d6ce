import pytest


@pytest.fixture
def setup(server_setup):
    return server_setup
