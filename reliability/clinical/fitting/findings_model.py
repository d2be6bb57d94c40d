"""A cohort's model for one set of findings, fitted once and shared.

A finding that the patient lacks is left out of the model, never filled in: filling in the commonest value would say
"the scan was normal". So each set of findings has its own model, peers, calibration and threshold.
"""

import threading
from dataclasses import dataclass, replace

import numpy as np
from cachetools import LRUCache, cached

from reliability.arrays import Bools, Floats, Ints
from reliability.clinical.fitting.inputs import Inputs
from reliability.clinical.fitting.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.encoding import usable_fields
from reliability.cohorts.peers import peer_rows, shares_for_local_peers, shares_for_peers, training_rows
from reliability.hedging.calibrated import CalibratedModel, Predictions, calibrated_model
from reliability.hedging.conformal import NO_STRATUM, Ranking
from reliability.hedging.local import localised
from reliability.hedging.predictor import Plan
from reliability.hedging.resampling.splitter import Splitter
from reliability.models.record import Size
from reliability.parallel import Progress, silent

Fields = tuple[int, ...]
"""Positions in a definition's fields, in ascending order."""

_CACHE_BYTES = 1_200_000_000
_MOST_MODELS = 100
"""Small models take milliseconds to fit again, so they are not left to fill all of the cache."""


@dataclass(frozen=True, eq=False)
class FindingsModel:
    cohort: Cohort
    fields: Fields
    method: Method
    inputs: Inputs
    calibrated: CalibratedModel

    @property
    def description(self) -> str:
        fit = self.calibrated.predictor.fit
        words = self.method.describe(self.calibrated.plan, Size(len(fit.y), fit.n_labels))
        local = self.cohort.local
        return words if local is None else f"{words}; here ranked instead among {len(local):,} local patients"

    def predict(self, values: Floats, progress: Progress = silent) -> Predictions:
        """Patients as (patients, all of the definition's fields)."""
        return self.calibrated.predict(self.inputs.encode(values), self.strata(values), self.uses_all(values), progress)

    def outputs(self, values: Floats) -> Floats:
        return self.calibrated.predictor.fit.outputs(self.inputs.encode(values))

    def uses_all(self, values: Floats) -> Bools:
        """Whether it has every finding of each patient that the cohort could teach."""
        others = np.setdiff1d(np.flatnonzero(usable_fields(self.cohort)), self.fields)
        return np.all(np.isnan(values[:, others]), axis=1)

    def strata(self, values: Floats) -> Ints | None:
        return strata_of(self.cohort, self.fields, values)


def prepare(
    cohort: Cohort, fields: Fields, method: Method, rotation: int = 0, progress: Progress = silent
) -> FindingsModel:
    """New patients get the first `rotation` of a split. The others let the rest of the cohort be scored."""
    method.check(cohort)
    plan = method.plan(cohort, rotation)
    return (_prepare if cohort.local is None else _localise)(cohort, fields, method, plan, progress=progress)


def forget_models(digest: str) -> None:
    """Those that hold the rows of this cohort, or of these local patients."""
    with _CONDITION:
        for key in [key for key in _MODELS if digest in key[0]]:
            del _MODELS[key]


def is_prepared(cohort: Cohort, fields: Fields, method: Method) -> bool:
    return _key(cohort.alone, fields, method, method.plan(cohort)) in _MODELS


def strata_of(cohort: Cohort, fields: Fields, values: Floats) -> Ints | None:
    definition = cohort.definition
    if definition.stratum is None or definition.index(definition.stratum) not in fields:
        return None
    return np.nan_to_num(values[:, definition.index(definition.stratum)], nan=NO_STRATUM).astype(np.intp)


def _key(cohort: Cohort, fields: Fields, method: Method, plan: Plan, progress: Progress = silent) -> tuple:
    return cohort.digest, fields, method, plan


def _bytes_held(model: FindingsModel) -> int:
    """An upper estimate: the kernel matrix and each machine's tableau, until the solver stops keeping all of them."""
    if model.cohort.local is not None:
        return _CACHE_BYTES // _MOST_MODELS
    squares = (8 + 2 * len(model.cohort.labels)) * len(model.cohort) ** 2
    held = min(squares, _CACHE_BYTES // 2) + 4 * model.calibrated.distance.X.nbytes
    return max(min(held, _CACHE_BYTES), _CACHE_BYTES // _MOST_MODELS)


_MODELS: LRUCache = LRUCache(_CACHE_BYTES, getsizeof=_bytes_held)
_CONDITION = threading.Condition(threading.RLock())


# The condition makes a second user who needs the same model wait for the first one's fit.
@cached(_MODELS, key=_key, condition=_CONDITION)
def _prepare(cohort: Cohort, fields: Fields, method: Method, plan: Plan, progress: Progress) -> FindingsModel:
    inputs, y, n_labels = Inputs.learn(cohort, fields, method), cohort.outcome, len(cohort.labels)
    strata, peers = strata_of(cohort, fields, cohort.values), peer_rows(cohort, fields)
    calibrated = calibrated_model(
        method.trainer(n_labels, inputs.encoder.directions),
        inputs.encode(cohort.values),
        np.ones_like(peers) if method.paper_protocol else training_rows(cohort, fields),
        Ranking(y, n_labels, method.label_conditional, strata, peers),
        Splitter.of(cohort.values, y, method.seed),
        shares_for_peers(cohort, fields),
        plan,
        progress,
    )
    return FindingsModel(cohort, fields, method, inputs, calibrated)


@cached(_MODELS, key=_key, condition=_CONDITION)
def _localise(cohort: Cohort, fields: Fields, method: Method, plan: Plan, progress: Progress) -> FindingsModel:
    model, local = _prepare(cohort.alone, fields, method, plan, progress=progress), cohort.local or cohort
    strata, peers = strata_of(cohort, fields, local.values), peer_rows(local, fields)
    ranking = Ranking(local.outcome, len(cohort.labels), method.label_conditional, strata, peers)
    shares = shares_for_local_peers(cohort, local, fields)
    calibrated = localised(model.calibrated, model.inputs.encode(local.values), ranking, shares)
    return replace(model, cohort=cohort, calibrated=calibrated)
