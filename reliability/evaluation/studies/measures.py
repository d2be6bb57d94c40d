"""Which reliability measure best tells right diagnoses from wrong ones?"""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.clinical.fitting.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.errors import checked_choice
from reliability.evaluation.bootstrap import RESAMPLES, Draws, bootstrap, checked_resamples, shares
from reliability.evaluation.metrics import Estimate, auc_estimate, rate_estimate
from reliability.evaluation.scored import baseline_short_name, score_cohort
from reliability.hedging.measures.auc import auc
from reliability.hedging.measures.threshold import best_threshold, cross_fitted_passes, information_gain
from reliability.hedging.verdict import NO_LABEL
from reliability.parallel import Progress, parallel_map, silent, stage

PROTOCOLS = {"cross-fitted": "Cross-fitted protocol", "paper": "The paper's protocol"}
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

    def passes(self, counts: Ints, protocol: str) -> Bools:
        """(patients, resamples): who is marked reliable, by a threshold chosen within each resample."""
        if self.rule is not None:
            return self.rule[:, None] & (counts > 0)
        passes, order = np.zeros(counts.shape, dtype=bool), np.argsort(-self.reliability)
        for resample, drawn in enumerate(counts[order].T):
            rows = order.repeat(drawn)
            reliability, right = self.reliability[rows], self.right[rows]
            if protocol == "paper":
                passes[rows, resample] = best_threshold(reliability, right).passes(reliability)
            else:
                passes[rows, resample] = cross_fitted_passes(reliability, right, self.folds[rows])
        return passes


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
    outcome: str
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
        method = replace(method, balanced=False, paper_protocol=True)
    rvm = replace(method, model="rvm", transduction="incremental")
    methods = (replace(rvm, transduction="retrain"), rvm, replace(method, model="svm"))
    # One after another, each on all cores: side by side, the retrained RVM would soon be left alone on one.
    retrained, incremental, svm = (
        parallel_map(
            lambda own, report: score_cohort(cohort, own, with_sets=False, progress=report),
            [each],
            stage(progress, *span),
            portable=True,
        )[0]
        for each, span in zip(methods, pairwise((0, 0.7, 0.8, 0.85)), strict=True)
    )
    baseline = baseline_short_name(cohort)
    measures = (
        Measure(baseline, svm.baseline_re, svm.baseline_right, svm.folds, svm.baseline_label != NO_LABEL),
        Measure("SVM RE", svm.re, svm.right, svm.folds),
        Measure("SVM TRE", svm.tre, svm.right, svm.folds),
        Measure("RVM RE", incremental.re, incremental.right, incremental.folds),
        Measure("RVM TRE retrained", retrained.tre, retrained.right, retrained.folds),
        Measure("RVM TRE incremental", incremental.tre, incremental.right, incremental.folds),
    )
    y, labels = svm.y, cohort.labels
    draws = bootstrap(
        lambda counts: parallel_map(lambda measure, _: _figures(measure, counts, y, len(labels), protocol), measures),
        y,
        resamples,
        method.seed,
        stage(progress, 0.85, 1),
    )
    own = {measure.name: draws[index] for index, measure in enumerate(measures)}
    pairs = (*TRE_AGAINST_RE, ("RVM TRE incremental", "RVM TRE retrained"), *((m.name, baseline) for m in measures[1:]))
    best, next_best = sorted(own, key=lambda name: -own[name].figures[-1, _GAIN, 0])[:2]
    return MeasureComparison(
        protocol=protocol,
        outcome=cohort.definition.outcome.column,
        labels=labels,
        methods=(svm.method, incremental.method),
        baseline=baseline,
        figures={each.name: _own_figures(each, own[each.name][-1, _GAIN], y, labels, protocol) for each in measures},
        differences={(a, b): _difference(a, b, own[a] - own[b], labels) for a, b in pairs},
        winner=_difference(best, next_best, own[best] - own[next_best], labels),
        thresholds={each.name: best_threshold(each.reliability, each.right).value for each in measures[1:]},
        measures=measures,
        y=y,
    )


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


def gains(passes: Bools, right: Bools, counts: Ints | int = 1) -> Floats:
    """The bits that each column of `passes` tells of being right; 0 if the marked are no more accurate."""
    drawn = np.broadcast_to(counts, passes.shape)
    marked = passes * drawn
    return information_gain(marked.sum(axis=0), marked[right].sum(axis=0), drawn.sum(axis=0), drawn[right].sum(axis=0))


def _figures(measure: Measure, counts: Ints, y: Ints, n_labels: int, protocol: str) -> Floats:
    """(labels + 1, 4, resamples); the last row is for all patients."""
    reliability, right, passes = measure.reliability, measure.right, measure.passes(counts, protocol)
    figures = np.zeros((n_labels + 1, 4, counts.shape[1]))
    for label, members in enumerate(np.arange(n_labels)[:, None] == y):
        figures[label, _RELIABLE] = shares(passes[members] & right[members, None], counts[members])
        figures[label, _ERRORS] = shares(passes[members] & ~right[members, None], counts[members])
        figures[label, _AUC] = auc(reliability[members], right[members], counts[members])
    figures[-1, _AUC:] = auc(reliability, right, counts), gains(passes, right, counts)
    return figures


def _difference(name: str, against: str, draws: Draws, labels: tuple[str, ...]) -> Figures:
    by_class = tuple(
        ClassFigures(label, *(draws[index, term].estimate() for term in (_RELIABLE, _ERRORS, _AUC)))
        for index, label in enumerate(labels)
    )
    return Figures(name, against, draws[-1, _GAIN].estimate(), draws[-1, _AUC].estimate(), by_class)


def _own_figures(measure: Measure, gain: Draws, y: Ints, labels: tuple[str, ...], protocol: str) -> Figures:
    """With Wilson's and DeLong's intervals, since the bootstrap's has no width at a share of 0 or an AUC of 1."""
    reliability, right = measure.reliability, measure.right
    passes = measure.passes(np.ones((len(y), 1), dtype=np.intp), protocol)[:, 0]
    by_class = tuple(
        ClassFigures(label, *class_shares(right, passes, members), auc_estimate(reliability[members], right[members]))
        for label, members in zip(labels, np.arange(len(labels))[:, None] == y, strict=True)
    )
    return Figures(measure.name, None, gain.estimate(), auc_estimate(reliability, right), by_class)
