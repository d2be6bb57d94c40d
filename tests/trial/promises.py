"""Each promise, measured on fresh patients over many cohorts.

Patients of one cohort share its luck, so sampling error is taken between cohorts.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from reliability import Method, evaluate
from reliability.clinical.assessment import assess_values
from reliability.clinical.fitting.findings_model import prepare
from reliability.clinical.fitting.routing import model_fields
from reliability.clinical.work_up import work_up
from reliability.cohorts.alignment import with_local
from reliability.cohorts.patients import describe_findings
from reliability.hedging.local import LEAST_TO_CALIBRATE

EPSILON = 0.05
PROMISES = (
    *("lost", "stopped wrongly", "unlike", "reliable right", "reliable doubtful", "Bayes right"),
    *("calibration", "interval covers", "evaluate's AUC", "evaluate's rates", "noise covered"),
)
STANDARD_ERRORS = 3
"""The whole trial makes about a thousand comparisons."""


@dataclass(frozen=True)
class Figure:
    value: float
    error: float

    def within(self, low, high):
        return low - STANDARD_ERRORS * self.error <= self.value <= high + STANDARD_ERRORS * self.error


@dataclass(frozen=True)
class Promise:
    """It holds if each of its figures, such as one for each label, lies from `low` to `high`."""

    figures: tuple[Figure, ...]
    low: float = -np.inf
    high: float = np.inf

    @property
    def kept(self):
        return all(figure.within(self.low, self.high) for figure in self.figures)

    @property
    def worst(self):
        values = [figure.value for figure in self.figures]
        return max(values, key=lambda value: max(self.low - value, value - self.high), default=None)


@dataclass(frozen=True)
class Outcome:
    promises: dict[str, Promise]
    sharpness: dict[str, float]

    @property
    def broken(self):
        return {name: round(promise.worst, 3) for name, promise in self.promises.items() if not promise.kept}


def run_trial(scenario, model, cohorts=None, fresh=None, seed=0):
    drawn = [
        _one_cohort(
            scenario, model, fresh or scenario.fresh_patients, np.random.default_rng([seed, each, scenario.patients])
        )
        for each in range(cohorts or scenario.cohorts)
    ]
    patients = pd.concat([each.assign(cohort=index) for index, (each, _) in enumerate(drawn)], ignore_index=True)
    evaluations = pd.DataFrame([each for _, each in drawn]).assign(cohort=range(len(drawn)), weight=1.0)
    promises = {
        "lost": Promise(_means(patients, "lost", "truth"), high=EPSILON),
        "unlike": Promise(_means(patients, "unlike"), high=0.02),
    }
    sharpness = {name: _means(patients, name)[0].value for name in ("single", "reliable")}
    if scenario.steps:
        promises["stopped wrongly"] = Promise(_means(patients, "stopped_wrongly", "truth"), high=EPSILON)
        sharpness["stopped"] = _means(patients, "stopped")[0].value
    promises |= _promises_on_chances(patients, evaluations)
    if 0 < scenario.local < 2 * LEAST_TO_CALIBRATE:
        del promises["calibration"]  # The answer then says that the probability is unchecked, and widens its interval.
    if scenario.setting is None:
        promises |= _promises_on_evaluate(scenario, evaluations)
    return Outcome(promises, sharpness)


def _promises_on_chances(patients, evaluations):
    marked = _not_negligible(patients, patients.reliable, patients.diagnosis)
    bayes = _not_negligible(patients, patients.bayes_chance.notna(), patients.bayes_chance.notna())
    ordered = patients.assign(weight=patients.weight_in_cohort).sort_values("risk", kind="stable")
    tenths = ordered.assign(tenth=(10 * (ordered.weight.cumsum() - ordered.weight) / ordered.weight.sum()).astype(int))
    return {
        "reliable right": Promise(_means(marked, "true_chance", "diagnosis"), low=0.9),
        "reliable doubtful": Promise(_means(marked, "doubtful"), high=0.05),
        "calibration": Promise(_means(tenths, "excess_risk", "tenth"), -0.05, 0.05),
        "interval covers": Promise(_means(evaluations, "covered"), low=0.9),
        "Bayes right": Promise(_means(bayes, "bayes_chance"), low=0.9),
    }


def _not_negligible(patients, marked, groups):
    """The marked patients, in the groups where they are at least 1 in 200 of all.

    Where nobody's true chance reaches 90% any mark is wrong, and chance alone gives some. They must then be rare.
    """
    share = (patients.weight * marked).groupby(groups).transform("sum") / patients.weight.sum()
    return patients[marked & (share >= 0.005)]


def _promises_on_evaluate(scenario, evaluations):
    promises = {}
    # `evaluate` speaks for patients who have the cohort's own gaps.
    if scenario.cohort_gaps.__code__ is scenario.patient_gaps.__code__:
        promises["evaluate's AUC"] = Promise(_means(evaluations, "excess_auc"), -0.03, 0.03)
        rates = (_means(evaluations, f"excess_{name}")[0] for name in ("lost", "single", "reliable"))
        promises["evaluate's rates"] = Promise(tuple(rates), -0.03, 0.03)
    if not scenario.has_signal:
        promises["noise covered"] = Promise(_means(evaluations, "covers_chance"), low=0.95)
    return promises


def _one_cohort(scenario, model, count, rng):
    alone = scenario.cohort(rng)
    cohort = with_local(alone, local := scenario.local_patients(alone, rng))
    X, y, weights = scenario.fresh(count, rng)
    values, labels, everyone = _values(scenario, cohort, X), scenario.labels, np.arange(len(y))
    results, chances = assess_values(cohort, values, model, EPSILON, scenario.seen_in(cohort)), scenario.chances(X)
    risks = np.array([[result.probabilities[label] for label in labels] for result in results])
    diagnosis = np.array([labels.index(result.diagnosis) for result in results])
    followed = np.ones_like(y) if len(labels) == 2 else diagnosis
    # The probabilities are stated for the cohort's own shares of the labels, which a small cohort gets wrong by chance.
    shifted = chances * [results[0].prevalence[label] for label in labels] / scenario.fresh_shares
    patients = pd.DataFrame(
        {
            "weight": weights / weights.sum(),
            "truth": y,
            "diagnosis": diagnosis,
            "lost": [labels[truth] not in result.prediction_set for truth, result in zip(y, results, strict=True)],
            "single": [len(result.prediction_set) == 1 for result in results],
            "reliable": [result.reliable for result in results],
            "unlike": [result.unlike_cohort for result in results],
            "true_chance": chances[everyone, diagnosis],
            "doubtful": chances[everyone, diagnosis] < 0.85,
            "risk": risks[everyone, followed],
            "excess_risk": (risks - shifted / shifted.sum(axis=1, keepdims=True))[everyone, followed],
            "weight_in_cohort": shifted.sum(axis=1) * weights / weights.sum(),
            "bayes_chance": [
                own[labels.index(result.baseline.diagnosis)] if result.baseline.diagnosis else np.nan
                for own, result in zip(chances, results, strict=True)
            ],
        }
    )
    if scenario.steps:
        stops = [_first_stop(cohort, patient, model) for patient in values]
        patients["stopped"] = [stop is not None for stop in stops]
        patients["stopped_wrongly"] = [stop not in (None, labels[truth]) for stop, truth in zip(stops, y, strict=True)]
    of_cohort = _against_evaluate(evaluate(alone, model, EPSILON, local=local), patients, risks)
    return patients, of_cohort | {"covered": _interval_coverage(scenario, cohort, model, rng)}


def _interval_coverage(scenario, cohort, model, rng):
    """The share of patients whose interval holds the true rate among those with about the same model output.

    That takes thousands of patients a cohort, so it asks the first patient's model for its probabilities alone.
    """
    X, _, weights = scenario.fresh(4000, rng)
    X[:, np.isnan(X[0])] = np.nan
    X, weights = (each[(np.isnan(X) == np.isnan(X[0])).all(axis=1)] for each in (X, weights))
    values, method = _values(scenario, cohort, X), Method(model)
    own = prepare(cohort, model_fields(cohort, values[0], method, EPSILON), method)
    outputs = own.calibrated.predictor.fit.outputs(own.inputs.encode(values))
    calibration = own.calibrated.calibrations.whole.shifted(scenario.seen_in(cohort).ratios)
    risks, everyone = calibration.probabilities(outputs), np.arange(len(X))
    followed = np.ones_like(everyone) if len(cohort.labels) == 2 else risks.argmax(axis=1)
    low, high = calibration.intervals(outputs)[everyone, followed].T
    figures = pd.DataFrame({"low": low, "high": high, "rate": scenario.chances(X)[everyone, followed], "n": 1.0})
    bands = pd.Series(risks[everyone, followed]).rank(method="min", pct=True) * 20 // 1
    sums = figures.mul(weights, axis=0).groupby(bands).sum()
    slack = 0.005 * sums.n  # A clinician is shown whole percentages.
    return np.average((sums.low - slack <= sums.rate) & (sums.rate <= sums.high + slack), weights=sums.n)


def _values(scenario, cohort, X):
    """A yes/no finding's level is its 0 or 1."""
    return scenario.truth.written(X)[:, [int(field.name[1:]) for field in cohort.definition.fields]]


def _first_stop(cohort, values, model):
    steps = work_up(cohort, describe_findings(cohort.definition, values), model, EPSILON)
    return next((step.stop_with for step in steps if step.stop_with), None)


def _against_evaluate(evaluation, patients, risks):
    labels = range(risks.shape[1]) if risks.shape[1] > 2 else [1]
    auc = np.mean([roc_auc_score(patients.truth == k, risks[:, k], sample_weight=patients.weight) for k in labels])
    return {
        "excess_auc": evaluation.auc - auc,
        "covers_chance": evaluation.auc_interval[0] <= 0.5 <= evaluation.auc_interval[1],
        "excess_lost": evaluation.error_rate - patients.weight @ patients.lost,
        "excess_single": evaluation.single_rate - patients.weight @ patients.single,
        "excess_reliable": evaluation.reliable_rate - patients.weight @ patients.reliable,
    }


def _means(rows, column, by=None):
    """The weighted mean in each group, with its standard error between cohorts."""
    figures = []
    for _, group in rows.groupby(by or np.zeros(len(rows))):
        values = group[column].astype(float)
        mean = np.average(values, weights=group.weight)
        by_cohort = ((values - mean) * group.weight).groupby(group.cohort).sum() / group.weight.sum()
        # One cohort alone shows nothing of how cohorts vary.
        error = np.sqrt((by_cohort**2).sum() / (1 - 1 / len(by_cohort))) if len(by_cohort) > 1 else np.inf
        figures.append(Figure(float(mean), float(error)))
    return tuple(figures)
