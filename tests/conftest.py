import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_tables():
    """The folder of public tables, which are not part of the repository."""
    folder = os.environ.get("MDCORE_TEST_DATA")
    if not folder:
        pytest.skip("MDCORE_TEST_DATA does not name a folder with the public data sets")
    return Path(folder) / "tables"
