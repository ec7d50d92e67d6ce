import pytest


@pytest.fixture(params=["embedded", "server"])
def setup(request):
    """Every test of behaviour runs on both set-ups."""
    return request.getfixturevalue("server_setup") if request.param == "server" else {}
