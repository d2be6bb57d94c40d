"""The baseline for a cohort with no published tables: simple Bayes, as in de Dombal's aid (BMJ 1972;2:9)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from reliability.arrays import Floats, Ints
from reliability.cohorts.definition import Definition
from reliability.physicians.course import Course, Stage

_QUARTILES = (0.25, 0.5, 0.75)
_TITLE = "Simple Bayes, estimated from this cohort's data"


@dataclass(frozen=True, eq=False)
class SimpleBayes:
    """Numbers are cut at their quartiles, and each count starts from one."""

    definition: Definition
    cuts: tuple[Floats, ...]
    log_prior: Floats
    log_likelihoods: tuple[Floats, ...]
    """For each field, (bins + 1, labels); the last row, for a gap, is zero."""

    @classmethod
    def learn(cls, definition: Definition, values: Floats, y: Ints) -> "SimpleBayes":
        n_labels = len(definition.outcome.labels)
        cuts, log_likelihoods = [], []
        for field, column in zip(definition.fields, values.T, strict=True):
            known = np.isfinite(column)
            if field.levels or not known.any():
                cuts.append(np.arange(len(field.levels) - 1.0))
            else:
                cuts.append(np.unique(np.quantile(column[known], _QUARTILES, method="lower")))
            cells = _bins(cuts[-1], column[known]) * n_labels + y[known]
            counts = np.bincount(cells, minlength=(len(cuts[-1]) + 1) * n_labels).reshape(-1, n_labels) + 1
            log_likelihoods.append(np.vstack([np.log(counts / counts.sum(axis=0)), np.zeros(n_labels)]))
        return cls(definition, tuple(cuts), np.log(np.bincount(y, minlength=n_labels) + 1), tuple(log_likelihoods))

    def course(self, values: Floats) -> Course:
        fields, patients = self.definition.fields, len(values)
        log_odds = np.tile(self.log_prior, (patients, 1))
        stages = [_stage("Before any finding", np.full(patients, "share of the cohort"), log_odds)]
        for step in (*self.definition.steps, None):
            members = [index for index, field in enumerate(fields) if field.step == step]
            if not members:
                continue
            for index in members:
                log_odds = log_odds + self.log_likelihoods[index][_bins(self.cuts[index], values[:, index])]
            known = np.isfinite(values[:, members]).sum(axis=1)
            results = np.array([f"{count} of {len(members)} findings" if count else "not done" for count in known])
            name = step or ("other findings" if self.definition.steps else "findings")
            stages.append(_stage(name[0].upper() + name[1:], results, log_odds))
        return Course(_TITLE, True, tuple(stages), ((),) * patients)


def _bins(cuts: Floats, column: Floats) -> Ints:
    return np.where(np.isnan(column), len(cuts) + 1, np.searchsorted(cuts, column))


def _stage(name: str, results: np.ndarray, log_odds: Floats) -> Stage:
    probabilities = softmax(log_odds, axis=1)
    return Stage(name, "", results, np.full(len(results), np.nan), probabilities, probabilities)
