"""Does the model settle more patients than the physicians' procedure, when it may make no more errors than they do?"""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.clinical.baseline import has_tables
from reliability.clinical.bayes_course import UNCERTAIN
from reliability.clinical.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.evaluation.metrics import Estimate, rate_estimate
from reliability.evaluation.scored import Scored, score_cohort
from reliability.evaluation.studies.bootstrap import RESAMPLES, bootstrap, checked_resamples, diagnostic_area
from reliability.evaluation.studies.measures import probability_lead
from reliability.evaluation.studies.spreading import spread
from reliability.parallel import Progress, silent, stage

AIM = 0.15
"""The lead over the physicians that the project aims at, in each class."""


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
    n: int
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
    tasks = [partial(score_cohort, cohort, each, prior=prior) for each in methods.values()]
    models = dict(zip(methods, spread(tasks, stage(progress, 0, 0.5)), strict=True))
    first, y, labels = models[plain.title], cohort.outcome, cohort.labels
    doctors = first.baseline_label
    entries = {
        f"{name}, by {measure}": (scored, reliability)
        for name, scored in models.items()
        for measure, reliability in (("RE", probability_lead(scored)), ("TRE", scored.tre))
    }

    def diagnoses(rows: Ints) -> list[Ints]:
        """The physicians', each contender's matched, and each contender's cross-fitted."""
        matched = (_settled(*entry, rows, rows) for entry in entries.values())
        return [doctors[rows], *matched, *(_cross_fitted(*entry, rows) for entry in entries.values())]

    def shares(rows: Ints) -> list[Floats]:
        return [np.bincount(y[rows], given == y[rows]) / np.bincount(y) for given in diagnoses(rows)]

    everyone = diagnoses(np.arange(len(y)))
    draws = bootstrap(shares, y, resamples, plain.seed, stage(progress, 0.5, 0.9))
    rankings = {"Simple Bayes" if len(models) == 1 else "Physicians": first.baseline_probabilities}
    rankings |= {name: scored.discriminants for name, scored in models.items()}
    areas = bootstrap(
        lambda rows: [diagnostic_area(each[rows], y[rows]) for each in rankings.values()],
        y,
        resamples,
        plain.seed,
        stage(progress, 0.9, 1),
    )

    def summary(position: int) -> tuple[Settled, ...]:
        given = everyone[position]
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
        n=len(y),
        estimated=not has_tables(cohort),
        physicians=summary(0),
        contenders=tuple(
            Contender(name, summary(index), summary(index + len(entries)))
            for index, name in enumerate(entries, start=1)
        ),
        aucs={name: areas[index].estimate() for index, name in enumerate(rankings)},
        input_gain=(areas[2] - areas[1]).estimate() if len(models) > 1 else None,
        disagreements=_disagreements(first),
    )


def _cut(of_wrong: Floats, allowed: int) -> float:
    """The lowest cut with at most `allowed` wrong diagnoses strictly above it, so that no tie is split."""
    return float(np.sort(of_wrong)[-1 - allowed]) if allowed < len(of_wrong) else -np.inf


def _settled(scored: Scored, reliability: Floats, chosen_on: Ints, rows: Ints) -> Ints:
    """The diagnosis of each of `rows`, or UNCERTAIN. Each diagnosis has its own cut, matched on `chosen_on`."""
    y, diagnosis, doctors = scored.y[chosen_on], scored.hedges.diagnosis, scored.baseline_label[chosen_on]
    allowed = np.bincount(doctors[(doctors != y) & (doctors != UNCERTAIN)], minlength=len(scored.labels))
    wrong = chosen_on[diagnosis[chosen_on] != y]
    cuts = np.array([_cut(reliability[wrong[diagnosis[wrong] == label]], most) for label, most in enumerate(allowed)])
    return np.where(reliability[rows] > cuts[diagnosis[rows]], diagnosis[rows], UNCERTAIN)


def _cross_fitted(scored: Scored, reliability: Floats, rows: Ints) -> Ints:
    given, folds = np.empty_like(rows), scored.folds[rows]
    for held in np.unique(folds)[:, None] == folds:
        given[held] = _settled(scored, reliability, rows[~held], rows[held])
    return given


def _disagreements(scored: Scored) -> tuple[Disagreement, ...]:
    theirs, ours, labels = scored.baseline_probabilities.argmax(axis=1), scored.hedges.diagnosis, scored.labels
    return tuple(
        Disagreement(
            row=int(scored.rows[patient]),
            truth=labels[scored.y[patient]],
            physicians=labels[theirs[patient]],
            physicians_probability=float(scored.baseline_probabilities[patient].max()),
            physicians_sure=bool(scored.baseline_label[patient] != UNCERTAIN),
            model=labels[ours[patient]],
            model_probability=float(scored.hedges.probabilities[patient].max()),
            model_reliable=bool(scored.reliable[patient]),
        )
        for patient in np.flatnonzero(theirs != ours)
    )
