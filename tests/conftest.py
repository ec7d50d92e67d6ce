import gc
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

pytest.register_assert_rewrite("tests.support.given")

# As in the command, Python's default would spend much of the time on looking for garbage.
gc.set_threshold(50_000)

UNIT = Path(__file__).resolve().with_name("unit")


def pytest_configure(config):
    """The shared fixtures import the API and the stores, which takes longer than all the unit tests do."""
    chosen = [(config.invocation_params.dir / argument.partition("::")[0]).resolve() for argument in config.args]
    if not all(path.is_relative_to(UNIT) for path in chosen):
        config.pluginmanager.import_plugin("tests.support.fixtures")


def pytest_collection_finish():
    """The modules and the tests stay to the end, so no collection has to walk them again."""
    gc.freeze()
