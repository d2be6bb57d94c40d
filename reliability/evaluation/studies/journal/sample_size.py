"""Is the cohort large enough for its findings? By Riley's criteria, and by a learning curve."""

from dataclasses import dataclass
from math import ceil, log

import numpy as np
from scipy.special import xlogy

from reliability.arrays import Bools, Floats, Ints
from reliability.clinical.fitting.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.limits import FEWEST_WITH_A_LABEL
from reliability.evaluation.bootstrap import bootstrap
from reliability.evaluation.metrics import Estimate, auc_estimate
from reliability.evaluation.scored import all_fields
from reliability.evaluation.studies.inputs import encoded
from reliability.hedging.measures.auc import auc, placements
from reliability.hedging.measures.ties import tied
from reliability.hedging.probability.calibration import Z_95
from reliability.hedging.resampling.splitter import Splitter, each_fold
from reliability.models.record import TrainingSet
from reliability.parallel import Progress, parallel_map

SHRINKAGE, MARGIN, CAUTIOUS_SHARE = 0.9, 0.05, 0.15
_LEAST_R_SQUARED = 0.01
FOLDS = 5
_SHARES = (1 / 8, 1 / 4, 1 / 2, 1)


@dataclass(frozen=True)
class SampleSize:
    n: int
    events: int
    parameters: int
    r_squared: float
    """Cox and Snell's."""
    is_assumed: bool
    """The model showed no signal, so R² is Riley's cautious share of the most that it can be."""
    needed: tuple[int, int, int]


@dataclass(frozen=True)
class LearningCurve:
    sizes: tuple[int, ...]
    aucs: tuple[Estimate | None, ...]
    last_gain: Estimate | None
    """Of the AUC, from half of the training patients to all."""


def riley_sizes(parameters: int, prevalence: float, r_squared: float) -> tuple[int, int, int]:
    """For little shrinkage, for little optimism in R², and for a precise overall risk (Stat Med 2019;38:1276)."""
    for_optimism = r_squared / (r_squared + MARGIN * _most_r_squared(prevalence))
    first, second = (ceil(parameters / ((each - 1) * log(1 - r_squared / each))) for each in (SHRINKAGE, for_optimism))
    return first, second, ceil((Z_95 / MARGIN) ** 2 * prevalence * (1 - prevalence))


def sample_size(cohort: Cohort, risk: Floats, event: Bools) -> SampleSize:
    """R² is that of the out-of-sample risks, so it needs no correction for optimism."""
    fields = [cohort.definition.fields[index] for index in all_fields(cohort)]
    parameters, prevalence = sum(max(len(field.levels) - 1, 1) for field in fields), float(event.mean())
    most, likelihood = _most_r_squared(prevalence), np.exp(2 * np.log(np.where(event, risk, 1 - risk) + 1e-12).mean())
    # The second criterion has no solution at the very top.
    found = min(1 - (1 - most) / float(likelihood), 0.99 * most)
    r_squared = found if found >= _LEAST_R_SQUARED else CAUTIOUS_SHARE * most
    needed = riley_sizes(parameters, prevalence, r_squared)
    return SampleSize(len(event), int(event.sum()), parameters, r_squared, found < _LEAST_R_SQUARED, needed)


def _most_r_squared(prevalence: float) -> float:
    return float(1 - np.exp(2 * (xlogy(prevalence, prevalence) + xlogy(1 - prevalence, 1 - prevalence))))


def learning_curve(cohort: Cohort, method: Method, target: int, resamples: int, progress: Progress) -> LearningCurve:
    """Each fold is scored by models that learned from more and more of the other folds."""
    rows, y, event = encoded(cohort, method), cohort.outcome, cohort.outcome == target
    in_fold = each_fold(Splitter.of(cohort.values, y, method.seed).folds(FOLDS))
    order = np.random.default_rng(method.seed).permutation(len(y))
    subsets = [[_first(order[~held[order]], y, share) for held in in_fold] for share in _SHARES]
    pairs = [pair for of_share in subsets for pair in zip(of_share, in_fold, strict=True)]
    done = iter(parallel_map(lambda pair, _: _ranks(method, rows, *pair, target), pairs, progress, portable=True))
    ranks = np.empty((len(_SHARES), len(y)))
    for own in ranks:
        for held in in_fold:
            own[held] = next(done)
    draws = bootstrap(lambda counts: [auc(own, event, counts) for own in ranks[-2:]], y, resamples, method.seed)
    sizes = tuple(round(float(np.mean(list(map(len, of_share))))) for of_share in subsets)
    return LearningCurve(sizes, tuple(auc_estimate(own, event) for own in ranks), (draws[1] - draws[0]).estimate())


def _first(rows: Ints, y: Ints, share: float) -> Ints:
    by_label = (rows[y[rows] == label] for label in np.unique(y))
    return np.sort(np.concatenate([own[: max(ceil(share * len(own)), FEWEST_WITH_A_LABEL)] for own in by_label]))


def _ranks(method: Method, rows: TrainingSet, kept: Ints, held: Bools, target: int) -> Floats:
    """Within the fold, as each fold's model has a scale of its own."""
    fit = method.trainer(rows.n_labels, rows.directions)(rows.X[kept], rows.y[kept])
    outputs = tied(fit.outputs(rows.X[held]))[:, target]
    return placements(outputs, outputs)
