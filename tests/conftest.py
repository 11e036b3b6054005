import os
from pathlib import Path

import pytest

lazy from augment.engine import resolve_direction
lazy from augment.translators.apertium import Apertium
lazy from xlembed.common.errors import UserError

# The test models are tiny, so thread synchronisation makes them many times slower on a loaded machine.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def data():
    """Return the directory of real corpora and vectors, or skip the test if it does not exist."""
    directory = Path(os.environ.get("XLCOREF_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not directory.is_dir():
        pytest.skip(f"no real data at {directory}; set XLCOREF_DATA")
    return directory


@pytest.fixture(scope="session")
def needs_apertium():
    """Return a function that skips the test unless the Apertium pair `source`-`target` is installed."""

    def skip_if_missing(source="es", target="pt"):
        try:
            Apertium(resolve_direction(source, target))
        except UserError as error:
            pytest.skip(str(error))

    return skip_if_missing


@pytest.fixture(scope="session", autouse=True)
def isolate_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XLCOREF_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
