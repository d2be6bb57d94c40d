"""Which reliability measure best tells right diagnoses from wrong ones?"""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.clinical.baseline import has_tables
from reliability.clinical.bayes_course import UNCERTAIN
from reliability.clinical.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.evaluation.metrics import Estimate, rate_estimate
from reliability.evaluation.scored import Scored, score_cohort
from reliability.evaluation.studies.bootstrap import RESAMPLES, Draws, area, bootstrap, checked_resamples
from reliability.evaluation.studies.spreading import spread
from reliability.hedging.threshold import best_threshold, cross_fitted_passes
from reliability.hedging.ties import tied
from reliability.models.defaults import checked_choice
from reliability.parallel import Progress, silent, stage

PROTOCOLS = {"cross-fitted": "Cross-fitted protocol", "paper": "The paper's protocol"}
PHYSICIANS = "Physicians"
TRE_AGAINST_RE = (("SVM TRE", "SVM RE"), ("RVM TRE retrained", "RVM RE"), ("RVM TRE incremental", "RVM RE"))
_RELIABLE, _ERRORS, _AUC, _GAIN = range(4)


@dataclass(frozen=True, eq=False)
class Measure:
    """One reliability measure on every patient, out of sample."""

    name: str
    reliability: Floats
    right: Bools
    folds: Ints
    rule: Bools | None = None
    """Who is marked reliable, where that is fixed in advance."""

    def passes(self, rows: Ints, protocol: str) -> Bools:
        """Which of `rows` are marked reliable, by a threshold chosen among them."""
        if self.rule is not None:
            return self.rule[rows]
        reliability, right = self.reliability[rows], self.right[rows]
        if protocol == "paper":
            return best_threshold(reliability, right).passes(reliability)
        return cross_fitted_passes(reliability, right, self.folds[rows])


@dataclass(frozen=True)
class ClassFigures:
    """The terms of the paper's Table 2, among the patients with one true label."""

    label: str
    reliable: Estimate | None
    """The share diagnosed rightly and marked reliable."""
    errors: Estimate | None
    """The share diagnosed wrongly and marked reliable."""
    auc: Estimate | None
    """Of the reliability ROC. None where no diagnosis was wrong, or none right."""


@dataclass(frozen=True)
class Figures:
    """A measure's figures; or, where `against` names another, the differences from that one's."""

    name: str
    against: str | None
    gain: Estimate | None
    """Information gain, in bits."""
    auc: Estimate | None
    by_class: tuple[ClassFigures, ...]


@dataclass(frozen=True, eq=False)
class MeasureComparison:
    protocol: str
    labels: tuple[str, ...]
    methods: tuple[str, ...]
    baseline: str
    """The name of the baseline's measure: the physicians, or simple Bayes where they have no published tables."""
    figures: dict[str, Figures]
    differences: dict[tuple[str, str], Figures]
    winner: Figures
    """The measure with the highest gain, against the next."""
    thresholds: dict[str, float | None]
    """Each model measure's threshold on all patients."""
    measures: tuple[Measure, ...] = field(repr=False)
    y: Ints = field(repr=False)


def compare_measures(
    cohort: Cohort,
    method: Method | None = None,
    protocol: str = "cross-fitted",
    resamples: int = RESAMPLES,
    progress: Progress = silent,
) -> MeasureComparison:
    """RE and TRE for the SVM and the RVM, with the physicians. `method` gives the kernel's settings and the seed.

    The paper's protocol is leave-one-out on plain models, with each threshold chosen on the results it is scored on.
    The cross-fitted one is the product's own models, with each threshold chosen without the patients it is scored on.
    """
    checked_choice("protocol", protocol, tuple(PROTOCOLS))
    checked_resamples(resamples)
    method = method or Method()
    if protocol == "paper":
        method = replace(method, calibrated=False, balanced=False, resampling="leave-one-out")
    rvm = replace(method, model="rvm", transduction="incremental")
    methods = (replace(rvm, transduction="retrain"), rvm, replace(method, model="svm"))
    retrained, incremental, svm = spread([partial(score_cohort, cohort, m) for m in methods], stage(progress, 0, 0.6))
    baseline = PHYSICIANS if has_tables(cohort) else "Simple Bayes"
    measures = (
        Measure(baseline, svm.baseline_re, svm.baseline_right, svm.folds, svm.baseline_label != UNCERTAIN),
        Measure("SVM RE", probability_lead(svm), svm.right, svm.folds),
        Measure("SVM TRE", svm.tre, svm.right, svm.folds),
        Measure("RVM RE", probability_lead(incremental), incremental.right, incremental.folds),
        Measure("RVM TRE retrained", retrained.tre, retrained.right, retrained.folds),
        Measure("RVM TRE incremental", incremental.tre, incremental.right, incremental.folds),
    )
    y, labels = cohort.outcome, cohort.labels
    draws = bootstrap(
        lambda rows: [_figures(measure, rows, y, len(labels), protocol) for measure in measures],
        y,
        resamples,
        method.seed,
        stage(progress, 0.6, 1),
    )
    own = {measure.name: draws[index] for index, measure in enumerate(measures)}
    pairs = (*TRE_AGAINST_RE, ("RVM TRE incremental", "RVM TRE retrained"), *((m.name, baseline) for m in measures[1:]))
    best, next_best = sorted(own, key=lambda name: -own[name].figures[-1, _GAIN, 0])[:2]
    return MeasureComparison(
        protocol=protocol,
        labels=labels,
        methods=(svm.method, incremental.method),
        baseline=baseline,
        figures={each.name: _own_figures(each, own[each.name], y, labels, protocol) for each in measures},
        differences={(a, b): _summary(a, b, own[a] - own[b], labels) for a, b in pairs},
        winner=_summary(best, next_best, own[best] - own[next_best], labels),
        thresholds={each.name: best_threshold(each.reliability, each.right).value for each in measures[1:]},
        measures=measures,
        y=y,
    )


def probability_lead(scored: Scored) -> Floats:
    """RE, from the probabilities that made the diagnosis.

    A weighted, calibrated SVM does not change its diagnosis at an output of 0, so |2σ(f) − 1| would handicap RE.
    """
    ranked = np.sort(scored.hedges.probabilities, axis=1)
    return tied(ranked[:, -1] - ranked[:, -2])


@dataclass(frozen=True, eq=False)
class Sweep:
    """Every threshold that splits no tie, from the highest down."""

    thresholds: Floats
    answered: Floats
    """The share of patients at or above it."""
    accuracy: Floats
    """The share of those who are diagnosed rightly."""


def sweep(measure: Measure) -> Sweep:
    values, tie = np.unique(-measure.reliability, return_inverse=True)
    answered = np.bincount(tie).cumsum()
    return Sweep(-values, answered / len(tie), np.bincount(tie, measure.right).cumsum() / answered)


def class_shares(right: Bools, passes: Bools, members: Bools) -> tuple[Estimate | None, Estimate | None]:
    """Table 2's Reliable and Errors among `members`, with Wilson's intervals."""
    return rate_estimate((passes & right)[members]), rate_estimate((passes & ~right)[members])


def gain_of(passes: Bools, right: Bools) -> float:
    """What being marked reliable tells of being right, in bits; 0 if the marked are no more accurate."""
    return best_threshold(passes.astype(float), right).gain


def _figures(measure: Measure, rows: Ints, y: Ints, n_labels: int, protocol: str) -> Floats:
    """(labels + 1, 4); the last row is for all patients."""
    reliability, right, passes = measure.reliability[rows], measure.right[rows], measure.passes(rows, protocol)
    figures = np.zeros((n_labels + 1, 4))
    for label, members in enumerate(np.arange(n_labels)[:, None] == y[rows]):
        marked, size = right[members & passes], np.count_nonzero(members)
        figures[label, :_AUC] = np.count_nonzero(marked) / size, np.count_nonzero(~marked) / size
        figures[label, _AUC] = area(reliability[members], right[members])
    figures[-1, _AUC:] = area(reliability, right), gain_of(passes, right)
    return figures


def _summary(name: str, against: str | None, draws: Draws, labels: tuple[str, ...]) -> Figures:
    by_class = tuple(
        ClassFigures(label, *(draws[index, term].estimate() for term in (_RELIABLE, _ERRORS, _AUC)))
        for index, label in enumerate(labels)
    )
    return Figures(name, against, draws[-1, _GAIN].estimate(), draws[-1, _AUC].estimate(), by_class)


def _own_figures(measure: Measure, draws: Draws, y: Ints, labels: tuple[str, ...], protocol: str) -> Figures:
    """With Wilson's intervals on the shares, since the bootstrap's has no width at a count of 0."""
    figures, passes = _summary(measure.name, None, draws, labels), measure.passes(np.arange(len(y)), protocol)
    by_class = (
        ClassFigures(each.label, *class_shares(measure.right, passes, y == index), each.auc)
        for index, each in enumerate(figures.by_class)
    )
    return replace(figures, by_class=tuple(by_class))
