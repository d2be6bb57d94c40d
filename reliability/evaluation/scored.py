"""Every patient of a cohort, diagnosed and hedged out of sample. All summaries and studies start from this."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import compress

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.clinical.assessment import predict_route
from reliability.clinical.context import model_notes
from reliability.clinical.fitting.findings_model import Fields, FindingsModel, prepare
from reliability.clinical.fitting.method import Method
from reliability.clinical.fitting.routing import alike_in_gaps, for_each_route, route
from reliability.clinical.oversight import oversee
from reliability.cohorts.alignment import aligned, count_copies
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition import COHORT, LOCAL, Definition
from reliability.cohorts.encoding import only_fields, usable_fields
from reliability.cohorts.peers import peers_to_rule_out
from reliability.cohorts.setting import ChosenSetting, chosen_setting, settings_of
from reliability.errors import InputError
from reliability.evaluation.metrics import Estimate, Roc, auc_estimate, diagnostic_auc, roc
from reliability.hedging.calibrated import Predictions
from reliability.hedging.measures.ties import tied, tied_tre
from reliability.hedging.measures.tre import direct_reliability
from reliability.hedging.resampling.splitter import FOLDS, ROTATIONS, Splitter
from reliability.parallel import Progress, silent, stage
from reliability.physicians.baseline import baseline_course, cohort_course, has_tables
from reliability.physicians.course import Course, each_from_its_fold
from reliability.words import counted

_MOST_EFFORT = 5
_MOST_MODELS = 120
"""The two limits on the models that are trained for a cohort's patterns of gaps."""
PHYSICIANS = "Physicians"


@dataclass(frozen=True, eq=False)
class ScoredCohort:
    """One row a patient; two-dimensional arrays have a column for each label, but for `values`."""

    labels: tuple[str, ...]
    method: str
    epsilon: float
    threshold: float | None
    """TRE's threshold in the model that most patients had."""
    positions: Ints
    """Each patient's place in the cohort. One with no usable finding is not scored."""
    rows: Ints
    """Each patient's row in the cohort's file."""
    values: Floats
    y: Ints
    folds: Ints
    predictions: Predictions
    inflation: float
    """Of the variance of an AUC, as patients who score one another's models are not independent."""
    sets: Bools
    reliable: Bools
    may_reassure: Bools
    baseline_probabilities: Floats
    baseline_discriminants: Floats
    baseline_label: Ints
    """The label that the 0.9 / 0.1 rule settles on, or NO_LABEL."""
    notes: tuple[str, ...]
    learned_from: int
    """The rows on which the model that most patients had was trained."""
    too_few_to_rule_out: tuple[str, ...]
    """The labels that no model had enough peers with."""
    borrowers: int
    """Patients who were scored by the model of another pattern of gaps."""

    def auc(self, label: int | None = None, among: Bools | slice = slice(None)) -> Estimate | None:
        """The diagnostic AUC, or that of one label against the rest."""
        log_odds, y = self.predictions.log_odds[among], self.y[among]
        if label is None:
            return diagnostic_auc(log_odds, y, self.inflation)
        return auc_estimate(log_odds[:, label], y == label, self.inflation)

    def roc(self, label: int) -> Roc | None:
        return roc(self.predictions.log_odds[:, label], self.y == label, self.inflation)

    @property
    def right(self) -> Bools:
        return self.predictions.diagnosis == self.y

    @property
    def covered(self) -> Bools:
        """The set holds the true label."""
        return self.sets[np.arange(len(self.y)), self.y]

    @property
    def losses(self) -> dict[str, Bools]:
        """For the patients of each label, whether the set lacks it."""
        return {label: ~self.covered[self.y == at] for at, label in enumerate(self.labels)}

    @property
    def tre(self) -> Floats:
        """With ties restored, as are `re` and `baseline_re`."""
        return tied_tre(self.predictions.divergence)

    @property
    def re(self) -> Floats:
        return tied(direct_reliability(self.predictions.probabilities))

    @property
    def baseline_right(self) -> Bools:
        return self.baseline_probabilities.argmax(axis=1) == self.y

    @property
    def baseline_re(self) -> Floats:
        return tied(self.baseline_probabilities.max(axis=1))

    def unrecorded(self, cohort: Cohort) -> tuple[str, ...]:
        """The findings of `cohort` that no patient here has."""
        each = zip(cohort.definition.fields, np.all(np.isnan(self.values), axis=0), strict=True)
        return tuple(field.label for field, absent in each if absent and not field.rule_only)


def baseline_short_name(cohort: Cohort) -> str:
    return PHYSICIANS if has_tables(cohort) else "Simple Bayes"


def all_fields(cohort: Cohort) -> tuple[int, ...]:
    if not (used := tuple(np.flatnonzero(usable_fields(cohort)).tolist())):
        raise InputError("No finding is recorded for enough patients to learn from.")
    return used


@dataclass(frozen=True, eq=False)
class _Answers:
    """One model's, for the patients at `positions`."""

    positions: Ints
    predictions: Predictions
    folds: Ints
    inflation: float
    method: str
    threshold: float | None
    notes: list[str]
    learned_from: int
    peers: Ints


def _about(model: FindingsModel) -> tuple[str, float | None, list[str], int, Ints]:
    predictor, threshold = model.calibrated.predictor, model.calibrated.threshold.value
    return model.description, threshold, model_notes(model), len(predictor.fit.y), predictor.ranking.peer_counts()


def score_cohort(
    cohort: Cohort,
    method: Method,
    epsilon: float = 0.05,
    prior: str | None = None,
    used: Fields | None = None,
    with_sets: bool = True,
    progress: Progress = silent,
) -> ScoredCohort:
    """Each patient as `assess` would answer a new one: by the model of its own findings, among those `used`.

    The physicians see the same findings. Without `with_sets` no label is ruled out, and nobody is reliable.
    """
    method.check(cohort)
    values = only_fields(cohort.values, used or all_fields(cohort))
    groups, borrowers = _affordable(cohort, values, method)
    routes = route(cohort, values, method, epsilon, groups)
    course = cohort_course(cohort, routes, values, prior)
    rotations = ROTATIONS if method.plan(cohort).resampling == "split" else 1

    def answer(own_fields: Fields, waiting: Ints, report: Progress) -> list[_Answers]:
        answers = []
        for rotation in range(rotations):
            turn = stage(report, rotation / rotations, (rotation + 1) / rotations)
            model = prepare(cohort, own_fields, method, rotation, stage(turn, 0, 0.3))
            record = model.calibrated.record
            rows, at, _ = np.intersect1d(record.rows, waiting, return_indices=True)
            if len(rows):
                own, uses_all = model.calibrated, model.uses_all(values[rows])
                predictions = own.predict_own(rows, uses_all, with_sets, stage(turn, 0.3, 1))
                answers.append(_Answers(rows, predictions, record.folds[at], own.inflation, *_about(model)))
            if not len(waiting := np.setdiff1d(waiting, rows)):
                break
        return answers

    answers = [each for of_route in for_each_route(answer, routes, progress) for each in of_route]
    note = (
        "The gaps fall in too many patterns to train a model for each, so the model of the nearest pattern scored "
        f"{counted(borrowers, 'patient')}."
    )
    notes = [note] * bool(borrowers)
    return _scored(
        cohort.definition, cohort, cohort.values, values, cohort.outcome, answers, course, epsilon, notes, borrowers
    )


def score_second_cohort(
    cohort: Cohort,
    test: Cohort,
    method: Method,
    epsilon: float = 0.05,
    prior: str | None = None,
    progress: Progress = silent,
) -> ScoredCohort:
    """Each of `test`'s patients assessed as a new one, on the findings it has.

    If they are the cohort's local patients too, each is ranked among those outside its fold.
    """
    values, y, notes = aligned(cohort, test)
    folds, references = np.zeros(len(y), dtype=np.intp), [cohort]
    if (local := cohort.local) is not None and np.array_equal(local.values, values, equal_nan=True):
        if len(local) < 2:
            raise InputError("One local patient cannot be ranked among the others.")
        folds = _folds(values, y)
        references = [replace(cohort, local=local.among(folds != fold)) for fold in np.unique(folds)]
    answers = []
    for fold, reference in enumerate(references):
        held = np.flatnonzero(folds == fold)
        report = stage(progress, fold / len(references), (fold + 1) / len(references))
        routes = {fields: held[rows] for fields, rows in route(reference, values[held], method, epsilon).items()}
        answers += for_each_route(partial(_answer_as_new, reference, method, values, fold), routes, report)
    if not answers:
        raise InputError("No patient of the second cohort has a finding that the first one records.")
    course = each_from_its_fold(
        [baseline_course(each, values, _own_setting(each, prior)) for each in references], folds
    )
    kept = np.concatenate([each.positions for each in answers])
    copies = count_copies(cohort, values[kept], y[kept])
    note = (
        f"Patients who equal one that the model learned from, in every finding and the outcome: {copies:,} of "
        f"{len(kept):,}. If they are the same people, these figures flatter it."
    )
    notes += [note] * bool(copies)
    return _scored(cohort.definition, test, values, values, y, answers, course, epsilon, notes)


def _folds(values: Floats, y: Ints) -> Ints:
    """Dealt through the labels in turn, so that a handful of patients still fall in several."""
    folds = np.empty(len(y), dtype=np.intp)
    folds[np.lexsort((Splitter.of(values, y, 0).places, y))] = np.arange(len(y)) % FOLDS
    return folds


def _own_setting(cohort: Cohort, prior: str | None = None) -> ChosenSetting:
    return chosen_setting(cohort, LOCAL if LOCAL in settings_of(cohort) else COHORT, prior=prior)


def _answer_as_new(
    cohort: Cohort, method: Method, values: Floats, fold: int, own_fields: Fields, rows: Ints, report: Progress
) -> _Answers:
    model, predictions = predict_route(cohort, own_fields, method, values[rows], report)
    moved = model.calibrated.in_setting(predictions, _own_setting(cohort).ratios)
    return _Answers(rows, moved, np.full_like(rows, fold), 1.0, *_about(model))


def is_slow_to_score(cohort: Cohort, method: Method) -> bool:
    """Each pattern of gaps needs a model."""
    return method.is_slow(cohort) or method.effort(cohort) * len(alike_in_gaps(cohort, cohort.values)) > _MOST_EFFORT


def _affordable(cohort: Cohort, values: Floats, method: Method) -> tuple[list[Ints], int]:
    """The commonest patterns of gaps, each joined by the rarer ones nearest to it; and how many patients joined."""
    known = np.isfinite(values)
    groups = sorted(
        alike_in_gaps(cohort, values), key=lambda rows: (-len(rows), -known[rows[0]].sum(), known[rows[0]].tobytes())
    )
    most = int(np.clip(_MOST_EFFORT / method.effort(cohort), 1, _MOST_MODELS))
    common, patterns = [[rows] for rows in groups[:most]], known[[rows[0] for rows in groups[:most]]]
    for rows in groups[most:]:
        common[np.count_nonzero(patterns != known[rows[0]], axis=1).argmin()].append(rows)
    return list(map(np.concatenate, common)), sum(map(len, groups[most:]))


def _scored(
    definition: Definition,
    source: Cohort,
    values: Floats,
    seen: Floats,
    y: Ints,
    answers: Sequence[_Answers],
    course: Course,
    epsilon: float,
    notes: list[str],
    borrowers: int = 0,
) -> ScoredCohort:
    """`values`, those `seen`, `y` and `course` are for all of `source`'s patients, in the terms of `definition`."""
    positions = np.concatenate([each.positions for each in answers])
    order, sizes = np.argsort(positions), [len(each.positions) for each in answers]
    kept, main = positions[order], answers[int(np.argmax(sizes))]
    predictions = Predictions(
        *(
            np.concatenate([getattr(each.predictions, part.name) for each in answers])[order]
            for part in fields(Predictions)
        )
    )
    oversight = oversee(definition, seen[kept], predictions, course.opinion[kept], epsilon)
    most_peers = np.max([each.peers for each in answers], axis=0)
    if unscored := len(source) - len(kept):
        notes = [
            *notes,
            f"Not scored, for want of a finding that the model can use: {unscored:,} of {len(source):,}.",
        ]
    return ScoredCohort(
        labels=definition.outcome.labels,
        method=main.method,
        epsilon=epsilon,
        threshold=main.threshold,
        positions=kept,
        rows=source.rows[kept],
        values=values[kept],
        y=y[kept],
        folds=np.concatenate([each.folds for each in answers])[order],
        predictions=predictions,
        inflation=float(np.average([each.inflation for each in answers], weights=sizes)),
        sets=oversight.verdicts.sets,
        reliable=oversight.verdicts.reliable,
        may_reassure=oversight.may_reassure,
        baseline_probabilities=course.probabilities[kept],
        baseline_discriminants=course.discriminants[kept],
        baseline_label=course.reliable_label[kept],
        notes=(*notes, *(note for note in main.notes if all(note in each.notes for each in answers))),
        learned_from=main.learned_from,
        too_few_to_rule_out=tuple(compress(definition.outcome.labels, most_peers < peers_to_rule_out(epsilon))),
        borrowers=borrowers,
    )
