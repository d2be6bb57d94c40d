"""Do the sets err as often as they promise, patient after patient? And are the patients exchangeable at all?"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy.stats import binom

from reliability.arrays import Floats, Ints
from reliability.clinical.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.errors import InputError
from reliability.evaluation.studies.inputs import all_fields, encoded, joined
from reliability.evaluation.studies.spreading import spread
from reliability.hedging.martingale import Martingale, simple_jumper
from reliability.hedging.online import OnlineRun, Tally, run_online
from reliability.models.defaults import checked_choice
from reliability.parallel import Progress, silent

EPSILONS = (0.2, 0.05, 0.01)
BOUNDS = 0.99
"""The chance that a valid predictor's final count of errors lies within its binomial bounds."""


@dataclass(frozen=True, eq=False)
class Level:
    epsilon: float
    tally: Tally = field(repr=False)
    bounds: tuple[int, int]

    @property
    def errors(self) -> int:
        return int(self.tally.errors[-1])

    @property
    def within_bounds(self) -> bool:
        return self.bounds[0] <= self.errors <= self.bounds[1]


@dataclass(frozen=True, eq=False)
class OnlineStudy:
    model: str
    order: str
    steps: int
    levels: tuple[Level, ...]


@dataclass(frozen=True, eq=False)
class DriftStudy:
    model: str
    second_cohort: bool
    findings: tuple[str, ...]
    """Those that were compared."""
    in_file_order: Martingale = field(repr=False)
    shuffled: Martingale = field(repr=False)
    """For one cohort a control, which should stay quiet. For a second cohort the test, free of how its file is sorted."""


def online_protocol(
    cohort: Cohort, method: str | Method = "1nn", order: str = "shuffled", progress: Progress = silent
) -> OnlineStudy:
    """Predict each patient from those before it, then learn it. The guarantee holds for the shuffled order."""
    checked_choice("order", order, ("shuffled", "file"))
    method = Method.of(method)
    task = partial(_run, method, encoded(cohort, method), cohort.outcome, len(cohort.labels), 0, order == "shuffled")
    (run,) = spread([task], progress)
    levels = []
    for epsilon in EPSILONS:
        low, high = binom.interval(BOUNDS, len(cohort), epsilon)
        levels.append(Level(epsilon, run.tally(epsilon), (int(low), int(high))))
    return OnlineStudy(method.title, order, len(cohort), tuple(levels))


def watch_for_drift(
    cohort: Cohort, method: str | Method = "1nn", test: Cohort | None = None, progress: Progress = silent
) -> DriftStudy:
    """The martingale along `cohort`; or along `test`, once all of `cohort` is learned."""
    method = Method.of(method)
    method.check(cohort)
    everyone, fields = (cohort, all_fields(cohort)) if test is None else joined(cohort, test)
    X, known = encoded(everyone, method, fields), 0 if test is None else len(cohort)
    tasks = [
        partial(_run, method, X, everyone.outcome, len(cohort.labels), known, shuffle) for shuffle in (False, True)
    ]
    in_file_order, shuffled = (simple_jumper(run.true_p_values) for run in spread(tasks, progress))
    findings = tuple(cohort.definition.fields[index].label for index in fields)
    return DriftStudy(method.title, test is not None, findings, in_file_order, shuffled)


def _run(method: Method, X: Floats, y: Ints, n_labels: int, known: int, shuffle: bool, progress: Progress) -> OnlineRun:
    if method.tuned:
        raise InputError("The on-line protocol cannot tune: it starts with no patients to tune on.")
    order = np.arange(len(y))
    if shuffle:
        np.random.default_rng(method.seed).shuffle(order[known:])
    return run_online(
        method.learner(X, y, n_labels),
        X[order],
        y[order],
        n_labels,
        label_conditional=method.label_conditional,
        known=known,
        seed=method.seed,
        progress=progress,
    )
