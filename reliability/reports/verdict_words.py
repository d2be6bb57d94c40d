"""An assessment in the words a doctor would write. All text is plain, and the page, terminal and PDF share it."""

from dataclasses import dataclass
from typing import Literal

from reliability.clinical.records import Assessment
from reliability.cohorts.cohort import Cohort
from reliability.hedging.verdict import SURE, SURE_AT_LEAST
from reliability.physicians.baseline import Baseline
from reliability.reports.label_words import worded
from reliability.reports.numbers import chance, chance_range, level, listed, p_value_text, patients_in_rows, tre_text

INTENDED_USE = "For research and teaching. Not a certified medical device; the decision stays with the clinician."
ASSUMPTION = (
    "The error rate holds if this patient is like the cohort, and no test was skipped for a reason the model "
    "cannot see."
)


@dataclass(frozen=True)
class VerdictWords:
    tone: Literal["reliable", "uncertain", "unlike"]
    status: str
    headline: str
    sentences: tuple[str, ...]


@dataclass(frozen=True)
class Check:
    passed: bool
    name: str
    finding: str


@dataclass(frozen=True)
class Card:
    name: str
    value: str
    detail: str
    meaning: str


def cohort_line(cohort: Cohort) -> str:
    patients = patients_in_rows(len(cohort), len(cohort) + cohort.repeats)
    return f"Cohort: {cohort.definition.title}, {patients}{', simulated, for teaching' * cohort.definition.simulated}."


def verdict(result: Assessment) -> VerdictWords:
    """The headline follows the set: it names one diagnosis alone only when the set is that diagnosis alone."""
    result = worded(result)
    headline, *sentences = _what_remains(result)
    if len(result.too_few_to_rule_out) == len(result.probabilities):
        sentences.append("Too few patients in the cohort to rule out any diagnosis.")
    elif result.too_few_to_rule_out:
        sentences.append(f"Too few patients in the cohort to rule out: {listed(result.too_few_to_rule_out)}.")
    if disagreement := _disagreement(result):
        sentences.append(disagreement)
    if result.unlike_cohort:
        warning = "This patient is unlike anyone in the cohort."
        return VerdictWords("unlike", "Do not rely on this", warning, ("Check the findings.", headline, *sentences))
    if result.reliable:
        return VerdictWords("reliable", "Reliable", headline, tuple(sentences))
    return VerdictWords("uncertain", "Not reliable on its own", headline, tuple(sentences))


def _what_remains(result: Assessment) -> list[str]:
    diagnosis, two_labels = result.diagnosis, len(result.probabilities) == 2
    likeliest = f"{diagnosis} is the {'likelier' if two_labels else 'likeliest'}: {_against_cohort(result, diagnosis)}."
    possible = [label for label in result.prediction_set if label not in result.too_few_to_rule_out]
    if result.checks.alone:
        return [f"The findings fit {diagnosis} only.", f"Probability {_against_cohort(result, diagnosis)}."]
    if not result.prediction_set:
        return ["No diagnosis fits these findings well.", likeliest]
    if len(result.prediction_set) == 1 and not possible:
        ruled_out = [label for label in result.probabilities if label not in result.prediction_set]
        return [f"The findings do not fit {listed(ruled_out, 'or')} well.", likeliest]
    if len(result.prediction_set) == 1:
        (label,) = result.prediction_set
        lesser = "the less likely" if two_labels else "not the likeliest"
        shares = f"{chance(result.probabilities[label])}, against {chance(result.prevalence[label])} in the cohort"
        return [f"The findings point to {label}, which is still {lesser}: {shares}.", likeliest]
    if two_labels:
        return [f"Both remain possible: {listed(result.prediction_set)}.", likeliest]
    if len(possible) == len(result.probabilities):
        return ["No diagnosis can be ruled out yet.", likeliest]
    if len(possible) > 1:
        return [f"{len(possible)} diagnoses remain possible: {listed(possible)}.", likeliest]
    if possible:
        return [f"{possible[0]} remains possible, and not every other diagnosis can be ruled out.", likeliest]
    return ["The cohort is too small to settle the diagnosis.", likeliest]


def _against_cohort(result: Assessment, label: str) -> str:
    return f"{chance_with_interval(result, label)}, against {chance(result.prevalence[label])} in the cohort"


def chance_with_interval(result: Assessment, label: str) -> str:
    own, interval = chance(result.probabilities[label]), chance_range(*result.probability_intervals[label])
    return own if own == interval else f"{own} (interval {interval})"


def baseline_name(estimated: bool) -> str:
    return "Simple Bayes" if estimated else "Physicians' rule"


def _disagreement(result: Assessment) -> str | None:
    baseline = result.baseline
    favoured = max(baseline.probabilities, key=baseline.probabilities.__getitem__)
    last = baseline.steps[-1]
    if favoured == result.diagnosis or last.low < 0.5 < last.high:
        return None
    name = "simple Bayes" if baseline.estimated else "the physicians' rule"
    return f"The methods disagree: {name} favours {favoured}, at {chance(baseline.probabilities[favoured])}."


def checks(result: Assessment) -> tuple[Check, ...]:
    """The tests behind "reliable", each with what was found. Only a published rule can oppose the model."""
    result = worded(result)
    passed, remaining = result.checks, len(result.prediction_set)
    others = "nothing fits" if remaining == 0 else "another fits better" if remaining == 1 else f"{remaining} remain"
    rule = Check(passed.unopposed, "Physicians' rule", "not against it" if passed.unopposed else "favours another")
    return (
        Check(passed.alone, "One diagnosis", "all others are ruled out" if passed.alone else others),
        Check(passed.proven, "Likely enough", _likelihood(result)),
        Check(passed.stable, "Stable", _stability(result).lower()),
        Check(passed.familiar, "Like the cohort", _familiarity(result)),
        *[rule] * (not result.baseline.estimated),
    )


def _likelihood(result: Assessment) -> str:
    passed = result.checks
    if (probability := result.probabilities[result.diagnosis]) < SURE:
        return f"{'just ' * (chance(probability) == chance(SURE))}under the {SURE:.0%} needed"
    if not passed.proven:
        return f"its interval reaches under {SURE_AT_LEAST:.0%}, as too few patients bear it out"
    record = f", which was right for {passed.precedents_right} of {passed.precedents} cohort patients"
    return f"{SURE:.0%} or more{record if passed.precedents else ''}"


def _familiarity(result: Assessment) -> str:
    if result.checks.familiar:
        return "similar patients were seen"
    if result.unlike_cohort:
        return "no one similar was seen"
    return "a finding is beyond its range" if not result.checks.in_range else "too few had all of these findings"


def _stability(result: Assessment) -> str:
    if result.tre_threshold is None:
        return "No threshold needed" if result.checks.stable else "No threshold"
    return "Above the threshold" if result.checks.stable else "Below the threshold"


def cards(result: Assessment) -> tuple[Card, ...]:
    """The figures that stand side by side under the verdict."""
    result = worded(result)
    return _probability(result), _tre(result), _conformal(result), _baseline(result.baseline)


def _probability(result: Assessment) -> Card:
    labels = list(result.probabilities)
    label = labels[1] if len(labels) == 2 else result.diagnosis
    detail = f"95% interval: {chance_range(*result.probability_intervals[label])}."
    if matches := result.matches:
        had = matches.outcomes[label]
        detail += f" Observed in {had} of the {matches.patients} cohort patients with the same categorical findings."
    meaning = f"The {result.model_title}'s estimate, calibrated on patients it had not seen."
    return Card(f"Model: probability of {label}", chance(result.probabilities[label]), detail, meaning)


def _tre(result: Assessment) -> Card:
    if result.tre_threshold is not None:
        threshold = f"threshold {tre_text(result.tre_threshold)}"
    elif result.checks.stable:
        threshold = "no diagnosis in the cohort was wrong"
    else:
        threshold = "on these findings, stable diagnoses were no more often right"
    rank = "anyone in" if result.tre_percentile == 100 else f"{chance(result.tre_percentile / 100)} of"
    place = "Less stable than nearly all of" if result.tre_percentile < 1 else f"At least as stable as {rank}"
    detail = f"{place} the cohort. TRE {tre_text(result.tre)}; {threshold}."
    meaning = "Transductive reliability: how little the model moves when taught its own answer."
    return Card("Stability (TRE)", _stability(result), detail, meaning)


def _conformal(result: Assessment) -> Card:
    value = f"{chance(result.confidence, 1)} · {chance(result.credibility, 1)}"
    meaning = "Confidence: how firmly all else is ruled out. Credibility: how typical a case of it this is."
    return Card("Confidence · credibility", value, f"In the best fit, {result.best_fit}.", meaning)


def baseline_chance(baseline: Baseline) -> str:
    return chance_range(baseline.steps[-1].low, baseline.steps[-1].high)


def baseline_summary(baseline: Baseline) -> str:
    return f"{baseline_chance(baseline)} for {baseline.about}, {baseline.verdict}"


def _baseline(baseline: Baseline) -> Card:
    rule = "By the rule, over 90% is a reliable positive and under 10% a reliable negative."
    detail = f"{baseline.verdict.capitalize()}{', estimated from the cohort' if baseline.estimated else ''}."
    name = f"{baseline_name(baseline.estimated)}: probability of {baseline.about}"
    return Card(name, baseline_chance(baseline), detail, rule)


def p_values_reading(result: Assessment) -> str:
    by_fit = sorted(worded(result).p_values.items(), key=lambda item: -item[1])
    values = "; ".join(f"{p_value_text(p_value)} for {label}" for label, p_value in by_fit)
    return (
        f"A p-value says how well the findings fit a diagnosis; it is not the chance of having it. At or below "
        f"ε = {result.epsilon:g} the diagnosis is ruled out, which loses the true one in at most "
        f"{level(result.epsilon)} of patients. Here: {values}."
    )


def baseline_reading(baseline: Baseline) -> str:
    steps = "; ".join(f"{step.name} ({step.result}) {chance(step.probability)}" for step in baseline.steps[1:])
    start = f"{baseline.method}. Probability of {baseline.about}: {chance(baseline.steps[0].probability)} at the start"
    return f"{start}; {steps}." if steps else f"{start}."
