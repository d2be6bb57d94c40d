"""The next-test estimates against what happened to patients who were no part of the cohort they came from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.clinical.assessment import assess_values
from reliability.clinical.fitting.findings_model import prepare
from reliability.clinical.fitting.method import Method
from reliability.clinical.fitting.routing import alike_in_gaps, model_fields
from reliability.clinical.next_test import LIKELY, estimate_step, next_test_models
from reliability.clinical.results import Assessment
from reliability.clinical.steps import check_work_up, fields_by_step, step_fields
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.encoding import only_fields
from reliability.cohorts.setting import chosen_setting
from reliability.errors import InputError
from reliability.evaluation.metrics import Estimate, auc_estimate, rate_estimate
from reliability.hedging.conformal import checked_epsilon
from reliability.hedging.resampling.splitter import Splitter, each_fold
from reliability.parallel import Progress, silent, stage

FOLDS = 5
_BANDS = (0.25, LIKELY, 0.75)


@dataclass(frozen=True)
class Forecast:
    """One held-out patient, not reliable `after` a step, and one later `step` that the patient had."""

    row: int
    after: str
    step: str
    chance: float | None
    settled: bool


@dataclass(frozen=True)
class Agreement:
    name: str
    n: int
    estimated: float
    observed: Estimate


@dataclass(frozen=True)
class NextTestCheck:
    """A patient can have several forecasts, so the intervals of `overall`, `by_band` and `auc` are rather narrow."""

    overall: Agreement | None
    by_step: tuple[Agreement, ...]
    by_band: tuple[Agreement, ...]
    auc: Estimate | None
    """How well the estimates told those who were settled from those who were not."""
    forecasts: tuple[Forecast, ...]

    @property
    def declined(self) -> int:
        """Forecasts with too few similar patients for an estimate."""
        return sum(forecast.chance is None for forecast in self.forecasts)


def check_next_tests(
    cohort: Cohort, model: str | Method = "svm", epsilon: float = 0.05, progress: Progress = silent
) -> NextTestCheck:
    """Each fifth of the cohort in turn is taken out, and treated as the patient page would treat new patients."""
    check_work_up(cohort)
    method, epsilon = Method.of(model), checked_epsilon(epsilon)
    if np.bincount(cohort.outcome).min() < FOLDS:
        raise InputError(f"Holding patients out needs at least {FOLDS} with each diagnosis.")
    folds = Splitter.of(cohort.values, cohort.outcome, method.seed).folds(FOLDS)
    forecasts: list[Forecast] = []
    for fold, held in enumerate(each_fold(folds)):
        report = stage(progress, fold / FOLDS, (fold + 1) / FOLDS)
        forecasts += _forecasts(cohort.among(~held), cohort.values[held], cohort.rows[held], method, epsilon, report)

    made = [forecast for forecast in forecasts if forecast.chance is not None]
    chances, settled = np.array([each.chance for each in made]), np.array([each.settled for each in made], dtype=bool)
    pairs = np.array([f"{each.step}, after {each.after}" for each in made])

    def agreements(groups: dict[str, Bools]) -> tuple[Agreement, ...]:
        return tuple(
            Agreement(name, int(members.sum()), float(chances[members].mean()), observed)
            for name, members in groups.items()
            if (observed := rate_estimate(settled[members]))
        )

    edges, band = (0, *_BANDS, 1), np.digitize(chances, _BANDS)
    return NextTestCheck(
        overall=next(iter(agreements({"all": np.ones(len(made), dtype=bool)})), None),
        by_step=agreements({pair: pairs == pair for pair in dict.fromkeys(pairs.tolist())}),
        by_band=agreements({f"{edges[k]:.0%} to {edges[k + 1]:.0%}": band == k for k in range(len(edges) - 1)}),
        auc=auc_estimate(chances, settled),
        forecasts=tuple(forecasts),
    )


def _forecasts(
    cohort: Cohort, values: Floats, rows: Ints, method: Method, epsilon: float, progress: Progress
) -> Iterator[Forecast]:
    """From each point of the work-up, for the patients who have every finding up to there."""
    points = list(fields_by_step(cohort).items())[:-1]
    for done, (point, known) in enumerate(points):
        complete = np.flatnonzero(np.isfinite(values[:, known]).all(axis=1))
        for group in alike_in_gaps(cohort, only_fields(values[complete], known)):
            own, seen = complete[group], only_fields(values[complete[group]], known)
            now = prepare(cohort, model_fields(cohort, seen[0], method, epsilon), method)
            unsettled = ~_settled(cohort, seen, method, epsilon)
            for step, fields in next_test_models(cohort, seen[0], method, epsilon).items():
                added = step_fields(cohort)[step]
                asked = np.isfinite(values[own][:, added]).any(axis=1) & unsettled
                if not asked.any():
                    continue
                after = prepare(cohort, fields, method)
                tests = estimate_step(step, now, after, seen[asked], chosen_setting(cohort), epsilon)
                settled = _settled(cohort, only_fields(values[own[asked]], (*known, *added)), method, epsilon)
                for row, test, happened in zip(rows[own[asked]].tolist(), tests, settled.tolist(), strict=True):
                    yield Forecast(row, point, step, test.chance, happened)
        progress((done + 1) / len(points))


def _settled(cohort: Cohort, values: Floats, method: Method, epsilon: float) -> Bools:
    results = assess_values(cohort, values, method, epsilon)
    return np.array([isinstance(result, Assessment) and result.reliable for result in results])
