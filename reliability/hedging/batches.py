"""Patients in batches, so that memory stays bounded however many there are."""

import numpy as np

from reliability.arrays import Ints

_CELLS = 1_000_000
"""Entries in one (patients, cohort) array."""


def batches(patients: int, cohort_size: int, most: int = 512) -> list[Ints]:
    size = max(1, min(most, _CELLS // max(cohort_size, 1)))
    return [np.arange(start, min(start + size, patients)) for start in range(0, patients, size)]
