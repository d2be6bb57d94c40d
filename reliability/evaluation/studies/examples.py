"""The talk's table: every label's p-value for a few test examples, some classified rightly and some wrongly."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from reliability.arrays import Bools
from reliability.clinical.fitting.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.errors import InputError
from reliability.evaluation.metrics import Estimate, rate_estimate
from reliability.evaluation.scored import all_fields
from reliability.evaluation.studies.inputs import encoded, joined
from reliability.hedging.conformal import Ranking, confidence, credibility
from reliability.hedging.resampling.splitter import Splitter
from reliability.models.record import TrainingSet
from reliability.parallel import Progress, parallel_map, silent, stage

TALK = Method(loss="hinge", kernel="poly", degree=5, label_conditional=False, balanced=False, scaling="common")
_MOST_EXAMPLES = 50


@dataclass(frozen=True)
class Example:
    row: int
    truth: str
    best_fit: str
    p_values: tuple[float, ...]
    confidence: float
    credibility: float


@dataclass(frozen=True)
class ExampleTable:
    model: str
    labels: tuple[str, ...]
    learned_from: int
    tested_on: int
    error_rate: Estimate | None
    """Of the bare model, on all test rows."""
    examples: tuple[Example, ...]


def example_p_values(
    cohort: Cohort,
    method: str | Method = TALK,
    test: Cohort | None = None,
    examples: int = 2,
    progress: Progress = silent,
) -> ExampleTable:
    """Full conformal p-values of the first `examples` test rows that the model gets right, and the first it gets wrong.

    Without `test`, a seeded tenth of the cohort is held out.
    """
    method = Method.of(method)
    if not 1 <= examples <= _MOST_EXAMPLES:
        raise InputError(f"examples is {examples}; it must be from 1 to {_MOST_EXAMPLES}.")
    if method.tuned:
        raise InputError("Full conformal p-values cannot be tuned: tuning must not see the patients ranked.")
    method.check(cohort)
    everyone, fields = (cohort, all_fields(cohort)) if test is None else joined(cohort, test)
    rows = encoded(everyone, method, fields)
    tenth = Splitter.of(rows.X, everyone.outcome, method.seed).folds() == 0
    held = tenth if test is None else np.arange(len(everyone)) >= len(cohort)
    return parallel_map(partial(_table, everyone, rows, held, method), [examples], progress, portable=True)[0]


def _table(
    cohort: Cohort, rows: TrainingSet, held: Bools, method: Method, examples: int, progress: Progress
) -> ExampleTable:
    X, y, labels, tested = rows.X, rows.y, cohort.labels, np.flatnonzero(held)
    fit = method.trainer(len(labels), rows.directions)(X[~held], y[~held])
    progress(0.2)
    wrong = fit.outputs(X[held]).argmax(axis=1) != y[held]
    ranking = Ranking(y[~held], len(labels), method.label_conditional)

    def example(patient: int) -> Example:
        trial = fit.try_patients(X[[patient]])
        p_values = ranking.full_p_values(trial)[0]
        return Example(
            row=int(cohort.rows[patient]),
            truth=labels[y[patient]],
            best_fit=labels[np.lexsort((trial.outputs[0], p_values))[-1]],
            p_values=tuple(p_values.tolist()),
            confidence=float(confidence(p_values)),
            credibility=float(credibility(p_values)),
        )

    chosen = [*tested[~wrong][:examples], *tested[wrong][:examples]]
    done = parallel_map(lambda patient, _: example(patient), chosen, stage(progress, 0.2, 1))
    return ExampleTable(method.title, labels, len(y) - len(tested), len(tested), rate_estimate(wrong), tuple(done))
