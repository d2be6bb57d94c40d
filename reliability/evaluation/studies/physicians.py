"""Does the model settle more patients than the physicians' procedure, when it may make no more errors than they do?"""

from dataclasses import dataclass, field, replace

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.clinical.fitting.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.evaluation.bootstrap import RESAMPLES, bootstrap, checked_resamples, shares
from reliability.evaluation.metrics import Estimate, diagnostic_auc, rate_estimate
from reliability.evaluation.scored import ScoredCohort, baseline_short_name, score_cohort
from reliability.hedging.measures.auc import macro_auc
from reliability.hedging.resampling.splitter import each_fold
from reliability.hedging.verdict import NO_LABEL
from reliability.parallel import Progress, parallel_map, silent, stage
from reliability.physicians.baseline import has_tables


@dataclass(frozen=True)
class Settled:
    """One diagnosis, as one contender gives it with a mark of reliable."""

    label: str
    share: Estimate | None
    """Of the patients who have this label, the share so diagnosed."""
    errors: int
    """Patients so diagnosed who have another label."""
    lead: Estimate | None
    """`share`, less the physicians'."""


@dataclass(frozen=True)
class Contender:
    name: str
    matched: tuple[Settled, ...]
    """At the lowest thresholds that make no more errors than the physicians on these same patients."""
    cross_fitted: tuple[Settled, ...]
    """At such thresholds from the other folds. The errors then differ from the physicians'."""


@dataclass(frozen=True)
class Disagreement:
    """A patient whose likeliest diagnosis differs between the physicians and the model."""

    row: int
    truth: str
    physicians: str
    physicians_probability: float
    physicians_sure: bool
    model: str
    model_probability: float
    model_reliable: bool


@dataclass(frozen=True, eq=False)
class AgainstPhysicians:
    method: str
    outcome: str
    n: int
    baseline: str
    """Its name among the `aucs`."""
    estimated: bool
    """The cohort has no published tables, so simple Bayes stands in, and the model is not given its log-odds."""
    physicians: tuple[Settled, ...]
    contenders: tuple[Contender, ...]
    aucs: dict[str, Estimate | None]
    """Diagnostic AUCs."""
    input_gain: Estimate | None
    """What the physicians' log-odds add to the model's AUC."""
    disagreements: tuple[Disagreement, ...] = field(repr=False)


def against_physicians(
    cohort: Cohort,
    method: str | Method = "svm",
    prior: str | None = None,
    resamples: int = RESAMPLES,
    progress: Progress = silent,
) -> AgainstPhysicians:
    """The model, alone and given the physicians' log-odds, marking its diagnoses by RE and by TRE."""
    checked_resamples(resamples)
    plain = replace(Method.of(method), physicians_input=False)
    methods = {plain.title: plain}
    if has_tables(cohort):
        methods[f"{plain.title} + log-odds"] = replace(plain, physicians_input=True)
    done = parallel_map(
        lambda each, report: score_cohort(cohort, each, prior=prior, progress=report),
        list(methods.values()),
        stage(progress, 0, 0.5),
        portable=True,
    )
    models = dict(zip(methods, done, strict=True))
    first, y, labels = models[plain.title], models[plain.title].y, cohort.labels
    entries = {
        f"{name}, by {measure}": (scored, reliability)
        for name, scored in models.items()
        for measure, reliability in (("RE", scored.re), ("TRE", scored.tre))
    }

    def diagnoses(counts: Ints) -> list[Ints]:
        """The physicians', each contender's matched, and each contender's cross-fitted."""
        matched = (_settled(*entry, counts, np.ones(len(y), dtype=bool)) for entry in entries.values())
        return [first.baseline_label[:, None], *matched, *(_cross_fitted(*entry, counts) for entry in entries.values())]

    def settled_rightly(counts: Ints) -> list[list[Floats]]:
        return [
            [shares(given[y == label] == label, counts[y == label]) for label in range(len(labels))]
            for given in diagnoses(counts)
        ]

    everyone = diagnoses(np.ones((len(y), 1), dtype=np.intp))
    draws = bootstrap(settled_rightly, y, resamples, plain.seed, stage(progress, 0.5, 1))
    rankings = {name: scored.predictions.log_odds for name, scored in models.items()}
    input_gain = None
    if has_tables(cohort):
        both = bootstrap(
            lambda counts: [macro_auc(each, y, counts) for each in rankings.values()], y, resamples, plain.seed
        )
        input_gain = (both[1] - both[0]).estimate()

    def summary(position: int) -> tuple[Settled, ...]:
        given = everyone[position][:, 0]
        return tuple(
            Settled(
                label,
                rate_estimate(given[y == index] == index),
                int(np.sum(given[y != index] == index)),
                (draws[position, index] - draws[0, index]).estimate() if position else None,
            )
            for index, label in enumerate(labels)
        )

    return AgainstPhysicians(
        method=first.method,
        outcome=cohort.definition.outcome.column,
        n=len(y),
        baseline=baseline_short_name(cohort),
        estimated=not has_tables(cohort),
        physicians=summary(0),
        contenders=tuple(
            Contender(name, summary(index), summary(index + len(entries)))
            for index, name in enumerate(entries, start=1)
        ),
        aucs={baseline_short_name(cohort): diagnostic_auc(first.baseline_discriminants, y)}
        | {name: scored.auc() for name, scored in models.items()},
        input_gain=input_gain,
        disagreements=_disagreements(first),
    )


def _settled(scored: ScoredCohort, reliability: Floats, counts: Ints, patients: Bools) -> Ints:
    """(patients, resamples): the diagnosis, or NO_LABEL. Each diagnosis has its own cut, matched on `counts`."""
    y, diagnosis, cuts = scored.y, scored.predictions.diagnosis, []
    for label in range(len(scored.labels)):
        allowed = counts[(scored.baseline_label == label) & (y != label)].sum(axis=0)
        wrong = np.flatnonzero((diagnosis == label) & (y != label))
        wrong = wrong[np.argsort(-reliability[wrong])]
        # The first wrong diagnosis too many. Only what lies strictly above it passes, so that no tie is split.
        too_many = (counts[wrong].cumsum(axis=0) <= allowed).sum(axis=0)
        cuts.append(np.append(reliability[wrong], -np.inf)[too_many])
    given = diagnosis[patients]
    return np.where(reliability[patients, None] > np.array(cuts)[given], given[:, None], NO_LABEL)


def _cross_fitted(scored: ScoredCohort, reliability: Floats, counts: Ints) -> Ints:
    given = np.empty_like(counts)
    for held in each_fold(scored.folds):
        given[held] = _settled(scored, reliability, counts * ~held[:, None], held)
    return given


def _disagreements(scored: ScoredCohort) -> tuple[Disagreement, ...]:
    theirs, ours, labels = scored.baseline_probabilities.argmax(axis=1), scored.predictions.diagnosis, scored.labels
    return tuple(
        Disagreement(
            row=int(scored.rows[patient]),
            truth=labels[scored.y[patient]],
            physicians=labels[theirs[patient]],
            physicians_probability=float(scored.baseline_probabilities[patient].max()),
            physicians_sure=bool(scored.baseline_label[patient] != NO_LABEL),
            model=labels[ours[patient]],
            model_probability=float(scored.predictions.probabilities[patient].max()),
            model_reliable=bool(scored.reliable[patient]),
        )
        for patient in np.flatnonzero(theirs != ours)
    )
