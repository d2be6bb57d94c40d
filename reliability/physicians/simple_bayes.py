"""The baseline for a cohort with no published tables: simple Bayes, as in de Dombal's aid (BMJ 1972;2:9).

It counts related findings twice over, and learns noise from many. So its odds are calibrated out of sample, for each
set of findings, before the 0.9 / 0.1 rule sees them.
"""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from reliability.arrays import Bools, Floats, Ints
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.encoding import only_fields, usable_fields
from reliability.cohorts.peers import peer_rows, shares_for_local_peers, shares_for_peers, with_enough_peers
from reliability.cohorts.setting import ChosenSetting
from reliability.hedging.local import recalibrated
from reliability.hedging.probability.calibration import Calibrations, calibrate
from reliability.hedging.resampling.cross_fit import variance_inflation
from reliability.hedging.resampling.splitter import FOLDS, Splitter
from reliability.hedging.verdict import SURE, is_proven
from reliability.physicians.course import Course, Stage
from reliability.physicians.published import NOT_DONE

_QUARTILES = (0.25, 0.5, 0.75)
_TITLE = "Simple Bayes, estimated from this cohort's data and calibrated"
_DOUBTED = "Simple Bayes is over 90% sure, but the cohort is too small or uneven for that to be relied on."
_WHOLE = FOLDS
"""The table learned from every fold."""


class SimpleBayes:
    """Numbers are cut at their quartiles, and each count starts from one."""

    def __init__(self, cohort: Cohort) -> None:
        self._cohort, y, n_labels = cohort, cohort.outcome, len(cohort.labels)
        self._folds = Splitter.of(cohort.values, y, seed=0).folds()
        self._shares = np.bincount(y, minlength=n_labels) / len(y)
        self._cuts, self._tables = [], []
        for field, column, known in zip(cohort.definition.fields, cohort.values.T, cohort.recorded.T, strict=True):
            if field.levels or not known.any():
                cuts = np.arange(len(field.levels) - 1.0)
            else:
                cuts = np.unique(np.quantile(column[known], _QUARTILES, method="lower"))
            in_fold = np.zeros((FOLDS + 1, len(cuts) + 1, n_labels))
            np.add.at(in_fold, (self._folds[known], np.searchsorted(cuts, column[known]), y[known]), 1)
            counts = in_fold.sum(axis=0) - in_fold + 1
            self._cuts.append(cuts)
            self._tables.append(np.log(counts / counts.sum(axis=1, keepdims=True)))
        self._calibrations = lru_cache(maxsize=256)(self._calibrate)

    def evidence(self, values: Floats, fields: tuple[int, ...], without_fold: Ints | int = _WHOLE) -> Floats:
        """(patients, labels): the log-likelihoods of these fields, less their mean. A gap counts nothing."""
        total = np.zeros((len(values), len(self._shares)))
        for index in fields:
            column = values[:, index]
            own = self._tables[index][without_fold, np.searchsorted(self._cuts[index], np.nan_to_num(column))]
            total += np.where(np.isnan(column)[:, None], 0, own)
        return total - total.mean(axis=1, keepdims=True)

    def course(self, values: Floats, setting: ChosenSetting) -> Course:
        definition, patients = self._cohort.definition, len(values)
        stages = [_stage("Before any finding", "its prevalence", np.tile(setting.shares, (patients, 1)))]
        so_far: list[int] = []
        for step in (*definition.steps, None):
            if not (members := [index for index, field in enumerate(definition.fields) if field.step == step]):
                continue
            so_far += members
            known = np.isfinite(values[:, members]).sum(axis=1)
            results = [f"{count} of {len(members)} findings" if count else NOT_DONE for count in known]
            name = step or ("other findings" if definition.steps else "findings")
            probabilities, proven = self._estimate(only_fields(values, tuple(so_far)), setting)
            stages.append(_stage(name[0].upper() + name[1:], np.array(results), probabilities, known > 0))
        doubted = (probabilities * ~proven).max(axis=1) > SURE
        return Course(_TITLE, True, tuple(stages), tuple((_DOUBTED,) * each for each in doubted.tolist()), proven)

    def cross_fitted_course(self, routes: Mapping[tuple[int, ...], Ints]) -> Course:
        """The cohort's own patients, on the fields that each is listed under."""
        cohort = self._cohort
        probabilities, proven = _before_findings(tuple(self._shares), len(cohort))
        unfolded = probabilities.copy()
        for fields, rows in routes.items():
            evidence, calibrations = self.evidence(cohort.values, fields, self._folds), self._calibrations(fields)
            probabilities[rows] = calibrations.probabilities(evidence)[rows]
            proven[rows] = is_proven(probabilities[rows], calibrations.intervals(evidence[rows], rows))
            unfolded[rows] = calibrations.whole.probabilities(evidence[rows])
        return Course(_TITLE, True, (_stage("Findings", "", probabilities),), ((),) * len(cohort), proven, unfolded)

    def _estimate(self, values: Floats, setting: ChosenSetting) -> tuple[Floats, Bools]:
        probabilities, proven = _before_findings(setting.shares, len(values))
        patterns, own = np.unique(np.isfinite(values) & usable_fields(self._cohort), axis=0, return_inverse=True)
        for at in np.flatnonzero(patterns.any(axis=1)):
            rows, fields = own == at, with_enough_peers(self._cohort, tuple(np.flatnonzero(patterns[at]).tolist()))
            evidence = self.evidence(values[rows], fields)
            calibration = self._calibrations(fields).whole.shifted(setting.ratios)
            probabilities[rows] = calibration.probabilities(evidence)
            proven[rows] = is_proven(probabilities[rows], calibration.intervals(evidence))
        return probabilities, proven

    def _calibrate(self, fields: tuple[int, ...]) -> Calibrations:
        cohort, y = self._cohort, self._cohort.outcome
        evidence = self.evidence(cohort.values, fields, self._folds)
        inflation = variance_inflation(self.evidence(cohort.values, fields), y, evidence, y)
        own = calibrate(
            evidence, y, self._folds, peer_rows(cohort, fields), shares_for_peers(cohort, fields), inflation
        )
        if (local := cohort.local) is None:
            return own
        peers, shares = peer_rows(local, fields), shares_for_local_peers(cohort, local, fields)
        return recalibrated(own, self.evidence(local.values, fields), local.outcome, peers, shares)


def _before_findings(shares: tuple[float, ...], patients: int) -> tuple[Floats, Bools]:
    return np.tile(shares, (patients, 1)), np.zeros((patients, len(shares)), dtype=bool)


def _stage(name: str, results: NDArray[np.str_] | str, probabilities: Floats, done: Bools | bool = True) -> Stage:
    no_ratios = np.full(len(probabilities), np.nan)
    each_result, each_done = np.broadcast_to(results, no_ratios.shape), np.broadcast_to(done, no_ratios.shape)
    return Stage(name, "", each_result, each_done, no_ratios, probabilities, probabilities)
