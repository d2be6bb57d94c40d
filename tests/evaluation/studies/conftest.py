import pytest

from reliability import load_cohort
from reliability.cohorts.cohort import Cohort


@pytest.fixture(scope="session")
def part_of():
    return Cohort.among


@pytest.fixture(scope="session")
def cad():
    return load_cohort("cad")


@pytest.fixture(scope="session")
def small(cad, part_of):
    return part_of(cad, slice(100))
