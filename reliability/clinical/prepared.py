"""A cohort's model for one set of known findings, fitted once and shared.

A finding that the patient lacks is left out of the model, never filled in: filling in the commonest value would say
"the scan was normal". So each set of findings has its own model, calibration and threshold.
"""

import threading
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache, cached

from reliability.arrays import Bools, Floats, Ints
from reliability.clinical.inputs import Inputs
from reliability.clinical.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.encoding import usable_fields
from reliability.hedging.conformal import NO_STRATUM, Ranking
from reliability.hedging.hedger import Hedger, Hedges, Plan
from reliability.hedging.out_of_sample import build_hedger
from reliability.parallel import Progress, silent

_CACHE_BYTES = 1_200_000_000
_MOST_MODELS = 100
"""Small models take milliseconds to fit again, so they are not left to fill all of the cache."""


@dataclass(frozen=True, eq=False)
class Prepared:
    cohort: Cohort
    fields: tuple[int, ...]
    method: Method
    inputs: Inputs
    hedger: Hedger

    @property
    def description(self) -> str:
        return self.method.describe(self.hedger.plan, len(self.cohort), len(self.cohort.labels))

    def hedge(self, values: Floats, progress: Progress = silent) -> Hedges:
        """Patients as (patients, all of the definition's fields)."""
        return self.hedger.hedge(self.inputs.encode(values), self.strata(values), progress)

    def strata(self, values: Floats) -> Ints | None:
        return strata_of(self.cohort, self.fields, values)


def fields_used(usable: Bools, values: Floats) -> tuple[int, ...]:
    """The fields that one patient has and the cohort can teach."""
    return tuple(np.flatnonzero(np.isfinite(values) & usable).tolist())


def fields_by_step(cohort: Cohort) -> dict[str, tuple[int, ...]]:
    """For each step of the work-up, the usable fields known once it is done. A field with no step comes first."""
    definition, usable = cohort.definition, usable_fields(cohort)
    known = {index for index, field in enumerate(definition.fields) if field.step is None and usable[index]}
    steps = {}
    for step in definition.steps:
        if added := {index for index, field in enumerate(definition.fields) if field.step == step and usable[index]}:
            known |= added
            steps[step] = tuple(sorted(known))
    return steps


def prepare(
    cohort: Cohort, fields: tuple[int, ...], method: Method, thorough: bool = False, progress: Progress = silent
) -> Prepared:
    return _prepare(cohort, fields, method, _plan(cohort, method, thorough), progress=progress)


def is_prepared(cohort: Cohort, fields: tuple[int, ...], method: Method) -> bool:
    return _key(cohort, fields, method, _plan(cohort, method, thorough=False)) in _MODELS


def _plan(cohort: Cohort, method: Method, thorough: bool) -> Plan:
    method.check(cohort)
    return method.plan(len(cohort), len(cohort.labels), thorough)


def strata_of(cohort: Cohort, fields: tuple[int, ...], values: Floats) -> Ints | None:
    definition = cohort.definition
    if definition.stratum is None or definition.index(definition.stratum) not in fields:
        return None
    return np.nan_to_num(values[:, definition.index(definition.stratum)], nan=NO_STRATUM).astype(np.intp)


def _key(cohort: Cohort, fields: tuple[int, ...], method: Method, plan: Plan, progress: Progress = silent) -> tuple:
    return cohort.digest, fields, method, plan


def _bytes_held(prepared: Prepared) -> int:
    """An upper estimate: the kernel matrix and each machine's tableau, until the solver stops keeping all of them."""
    squares = (8 + 2 * len(prepared.cohort.labels)) * len(prepared.cohort) ** 2
    held = min(squares, _CACHE_BYTES // 2) + 3 * prepared.hedger.distance.X.nbytes
    return max(held, _CACHE_BYTES // _MOST_MODELS)


_MODELS: LRUCache = LRUCache(_CACHE_BYTES, getsizeof=_bytes_held)


# The condition makes a second user who needs the same model wait for the first one's fit.
@cached(_MODELS, key=_key, condition=threading.Condition())
def _prepare(cohort: Cohort, fields: tuple[int, ...], method: Method, plan: Plan, progress: Progress) -> Prepared:
    inputs = Inputs.learn(cohort, fields, method)
    X, y, n_labels = inputs.encode(cohort.values), cohort.outcome, len(cohort.labels)
    ranking = Ranking(y, n_labels, method.label_conditional, strata_of(cohort, fields, cohort.values))
    hedger = build_hedger(method.learner(X, y, n_labels), X, ranking, method.plan_on(X, plan), progress)
    return Prepared(cohort, fields, method, inputs, hedger)
