import os
from pathlib import Path

import pytest
from hypothesis import settings

from reliability import load_cohort
from reliability.cohorts.download import fetch

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

SLOW_FOLDERS = ("trial", "browser", "cli", "install")


def pytest_collection_modifyitems(items):
    """The slow files first, so that no worker is left alone with one at the end."""
    order = {folder: place for place, folder in enumerate(SLOW_FOLDERS)}
    items.sort(key=lambda item: order.get(item.path.parent.name, len(order)))


@pytest.fixture(scope="session")
def reference_data():
    """The folder of real files that the project may not ship."""
    folder = os.environ.get("HEDGEDX_REFERENCE_DATA", "")
    if not folder or not Path(folder).is_dir():
        pytest.skip("HEDGEDX_REFERENCE_DATA does not name the folder of reference files")
    return Path(folder)


@pytest.fixture(scope="session")
def fetched(reference_data, tmp_path_factory):
    """A data folder that holds the cohort which is not shipped."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HEDGEDX_DATA", str(folder := tmp_path_factory.mktemp("fetched")))
        fetch("appendicitis", reference_data / "appendicitis" / "app_data.xlsx")
    return folder


@pytest.fixture
def appendicitis(fetched, monkeypatch):
    monkeypatch.setenv("HEDGEDX_DATA", str(fetched))
    return load_cohort("appendicitis")
