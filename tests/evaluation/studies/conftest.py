from dataclasses import replace

import pytest

from reliability import load_cohort


@pytest.fixture(scope="session")
def part_of():
    return lambda cohort, rows: replace(
        cohort, values=cohort.values[rows], outcome=cohort.outcome[rows], rows=cohort.rows[rows]
    )


@pytest.fixture(scope="session")
def cad():
    return load_cohort("cad")


@pytest.fixture(scope="session")
def small(cad, part_of):
    return part_of(cad, slice(100))
