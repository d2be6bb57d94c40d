"""Do the sets err as often as they promise, patient after patient?"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy.stats import binom

from reliability.clinical.fitting.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.errors import InputError, checked_choice
from reliability.evaluation.studies.inputs import encoded
from reliability.hedging.online import OnlineRun, Tally, run_online
from reliability.models.record import TrainingSet
from reliability.parallel import Progress, parallel_map, silent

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


def online_protocol(
    cohort: Cohort, method: str | Method = "1nn", order: str = "shuffled", progress: Progress = silent
) -> OnlineStudy:
    """Predict each patient from those before it, then learn it. The guarantee holds for the shuffled order."""
    checked_choice("order", order, ("shuffled", "file"))
    method = Method.of(method)
    rows = np.random.default_rng(method.seed).permutation(len(cohort)) if order == "shuffled" else slice(None)
    (run,) = parallel_map(
        partial(online_run, method, encoded(cohort, method).among(rows)), [0], progress, portable=True
    )
    levels = []
    for epsilon in EPSILONS:
        low, high = binom.interval(BOUNDS, len(cohort), epsilon)
        levels.append(Level(epsilon, run.tally(epsilon), (int(low), int(high))))
    return OnlineStudy(method.title, order, len(cohort), tuple(levels))


def online_run(method: Method, rows: TrainingSet, known: int, progress: Progress) -> OnlineRun:
    if method.tuned:
        raise InputError("The on-line protocol cannot tune: it starts with no patients to tune on.")
    learner, by_label = method.learner(rows), method.label_conditional
    return run_online(
        learner,
        rows.X,
        rows.y,
        rows.n_labels,
        label_conditional=by_label,
        known=known,
        seed=method.seed,
        progress=progress,
    )
