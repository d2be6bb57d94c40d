"""The figures under a verdict. Each is about the same diagnosis, or names its own."""

from dataclasses import dataclass

from reliability.clinical.results import Assessment
from reliability.cohorts.definition import COHORT
from reliability.reports.label_words import worded
from reliability.reports.numbers import capitalised, chance, chance_range, in_100, level, p_value_text, tre_text
from reliability.reports.patient.baseline_words import (
    advice_words,
    baseline_band,
    baseline_chance,
    baseline_title,
    score_words,
)
from reliability.reports.patient.verdict_words import stability
from reliability.words import listed


@dataclass(frozen=True)
class Card:
    name: str
    value: str
    detail: str
    meaning: str


def cards(result: Assessment) -> tuple[Card, ...]:
    """The model's and the physicians' probability; then TRE, confidence, credibility and the set."""
    result = worded(result)
    best_fit = f"In the best fit, {result.best_fit}."
    possible = listed(result.prediction_set, "or") or "none fits"
    return (
        _probability(result),
        _baseline(result),
        _tre(result),
        Card("Confidence", capitalised(chance(result.confidence, 1)), best_fit, "How firmly all else is ruled out."),
        Card("Credibility", capitalised(chance(result.credibility, 1)), best_fit, "How typical a case of it this is."),
        Card(f"Set at ε = {level(result.epsilon)}", capitalised(possible), "", "What the model cannot rule out."),
    )


def _probability(result: Assessment) -> Card:
    label = result.followed
    detail = f"patients like this one. The 95% interval is {chance_range(*result.probability_intervals[label])}."
    meaning = "The model does not allow for the red flag." if result.flags else ""
    if result.rule_only and not meaning:
        meaning = f"It did not see {len(result.rule_only)} of the findings, which only the rule can use."
    # Rates in the cohort say nothing of a patient who is seen elsewhere.
    if (matches := result.matches) and result.setting == COHORT and not meaning:
        meaning = (
            f"Seen in {matches.outcomes[label]} of the {matches.patients} cohort patients with the same categories."
        )
    return Card(f"{label}, by the model", capitalised(in_100(result.probabilities[label])), detail, meaning)


def _baseline(result: Assessment) -> Card:
    baseline, label = result.baseline, result.followed
    meaning = f"{advice_words(baseline, bool(result.flags))} {score_words(baseline.scores)}".strip()
    return Card(
        baseline_title(baseline),
        capitalised(baseline_chance(baseline, label)),
        f"for {label}: {baseline_band(baseline, label)}.",
        meaning,
    )


def _tre(result: Assessment) -> Card:
    if result.tre_threshold is not None:
        threshold = f"threshold {tre_text(result.tre_threshold)}"
    else:
        threshold = "stable diagnoses were no more often right" if not result.checks.stable else "none was wrong"
    rank = "anyone in" if result.tre_percentile == 100 else f"{chance(result.tre_percentile / 100)} of"
    place = "Less stable than nearly all of" if result.tre_percentile < 1 else f"As stable as {rank}"
    detail = f"{place} the cohort. TRE {tre_text(result.tre)}; {threshold}."
    return Card("Stability (TRE)", stability(result), detail, "How little the model moves when taught its own answer.")


def card_line(card: Card) -> str:
    value = f"{card.value} {card.detail}" if card.detail[:1].islower() else f"{card.value}. {card.detail}"
    return f"{card.name}: {value}".rstrip()


def p_values_reading(result: Assessment) -> str:
    by_fit = sorted(worded(result).p_values.items(), key=lambda item: -item[1])
    values = "; ".join(f"{p_value_text(p_value)} for {label}" for label, p_value in by_fit)
    return (
        f"A p-value says how well the findings fit a diagnosis; it is not the chance of having it. At or below "
        f"ε = {result.epsilon:g} the diagnosis is ruled out, which loses the true one in at most "
        f"{level(result.epsilon)} of patients. Here: {values}."
    )
