"""Which model each patient gets. Patients with the same findings known share one."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.clinical.fitting.findings_model import Fields, strata_of
from reliability.clinical.fitting.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.encoding import usable_fields
from reliability.cohorts.peers import peers_needed, with_enough_peers
from reliability.errors import InputError
from reliability.hedging.conformal import NO_STRATUM
from reliability.hedging.resampling.splitter import ROTATIONS
from reliability.parallel import Progress, parallel_map, silent, stage

Result = TypeVar("Result")

NO_FINDINGS = "No finding that this cohort records is given; at least one is needed."


def known_fields(cohort: Cohort, values: Floats) -> Fields:
    """The fields that one patient has and the cohort can teach."""
    return tuple(np.flatnonzero(np.isfinite(values) & usable_fields(cohort)).tolist())


def model_fields(cohort: Cohort, values: Floats, method: Method, epsilon: float, known: Fields | None = None) -> Fields:
    """The fields of this patient's model: those `known` for which it has enough peers."""
    method.check(cohort)
    if not (known := known or known_fields(cohort, values)):
        raise InputError(NO_FINDINGS)
    # A split ranks the patient among a third of its peers.
    needed = peers_needed(epsilon) * (ROTATIONS if method.plan(cohort).resampling == "split" else 1)
    strata, own = strata_of(cohort, known, cohort.values), strata_of(cohort, known, values[None])
    stratum = None if strata is None or own is None or own[0] == NO_STRATUM else strata == own[0]
    return with_enough_peers(cohort, known, needed, stratum)


def alike_in_gaps(cohort: Cohort, values: Floats) -> list[Ints]:
    """The patients in groups with the same known findings and stratum. One with no usable finding is in no group."""
    known = np.isfinite(values) & usable_fields(cohort)
    strata = strata_of(cohort, tuple(range(values.shape[1])), values)
    groups = defaultdict(list)
    for row in np.flatnonzero(known.any(axis=1)).tolist():
        groups[known[row].tobytes(), None if strata is None else strata[row]].append(row)
    return list(map(np.array, groups.values()))


def route(
    cohort: Cohort, values: Floats, method: Method, epsilon: float, groups: list[Ints] | None = None
) -> dict[Fields, Ints]:
    """The patients of each model. Each of `groups` goes where its first patient does."""
    routes = defaultdict(list)
    for rows in alike_in_gaps(cohort, values) if groups is None else groups:
        routes[model_fields(cohort, values[rows[0]], method, epsilon)].append(rows)
    return {fields: np.sort(np.concatenate(rows)) for fields, rows in routes.items()}


def for_each_route(
    work: Callable[[Fields, Ints, Progress], Result], routes: Mapping[Fields, Ints], progress: Progress = silent
) -> list[Result]:
    """`work` should keep no model, because a long list may need more of them than memory holds."""
    # A route that holds most of the patients keeps the cores busy on its own; the others run side by side.
    total = sum(map(len, routes.values()))
    largest = [fields for fields, rows in routes.items() if 2 * len(rows) > total]
    share = 1 / len(routes) if largest else 0
    first = [work(fields, routes[fields], stage(progress, 0, share)) for fields in largest]
    others = [fields for fields in routes if fields not in largest]
    return first + parallel_map(
        lambda fields, report: work(fields, routes[fields], report), others, stage(progress, share, 1)
    )
