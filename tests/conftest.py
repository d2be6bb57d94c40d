import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of real files that the project may not ship."""
    folder = os.environ.get("HEDGEDX_REFERENCE_DATA", "")
    if not folder or not Path(folder).is_dir():
        pytest.skip("HEDGEDX_REFERENCE_DATA does not name the folder of reference files")
    return Path(folder)
