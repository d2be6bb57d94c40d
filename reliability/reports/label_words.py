"""Labels that mean nothing alone, such as 1 or yes, are shown with the outcome's name."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from reliability.clinical.results import Assessment
from reliability.cohorts.definition import Definition
from reliability.tables.cells import SPELLINGS, YES_NO, is_number, key

Value = TypeVar("Value")


def label_words(outcome: str, label: str) -> str:
    is_code = is_number(label) or any(key(label) in spellings for spellings in SPELLINGS[YES_NO])
    return f"{outcome} = {label}" if is_code else label


def outcome_words(definition: Definition) -> list[str]:
    return [label_words(definition.outcome.column, label) for label in definition.outcome.labels]


def worded(result: Assessment) -> Assessment:
    """The assessment with its labels as a sentence needs them. For showing only: exports keep the user's labels."""
    words = {label: label_words(result.outcome, label) for label in result.probabilities}
    if all(label == text for label, text in words.items()):
        return result

    def renamed(by_label: Mapping[str, Value]) -> dict[str, Value]:
        return {words[label]: value for label, value in by_label.items()}

    baseline, matches = result.baseline, result.matches
    return replace(
        result,
        diagnosis=words[result.diagnosis],
        best_fit=words[result.best_fit],
        probabilities=renamed(result.probabilities),
        probability_intervals=renamed(result.probability_intervals),
        peers=renamed(result.peers),
        p_values=renamed(result.p_values),
        prevalence=renamed(result.prevalence),
        prediction_set=tuple(words[label] for label in result.prediction_set),
        too_few_to_rule_out=tuple(words[label] for label in result.too_few_to_rule_out),
        matches=matches and replace(matches, outcomes=renamed(matches.outcomes)),
        baseline=replace(
            baseline,
            about=words[baseline.about],
            diagnosis=words.get(baseline.diagnosis or ""),
            probabilities=renamed(baseline.probabilities),
        ),
    )
