"""An assessment in the words a doctor would write. All text is plain, and the page, terminal and PDF share it."""

from dataclasses import dataclass
from typing import Literal

from reliability.clinical.results import Assessment
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition import COHORT
from reliability.hedging.labels import alarming
from reliability.hedging.verdict import SURE, SURE_AT_LEAST
from reliability.reports.label_words import worded
from reliability.reports.numbers import chance, chance_range, patients_in_rows
from reliability.reports.patient.baseline_words import baseline_band
from reliability.words import counted, listed

INTENDED_USE = "For research and teaching. Not a certified medical device; the decision stays with the clinician."
ASSUMPTION = (
    "The error rate holds if this patient is like the cohort, and no test was skipped for a reason the model "
    "cannot see."
)


@dataclass(frozen=True)
class VerdictWords:
    tone: Literal["disease", "clear", "uncertain", "unlike", "flagged"]
    status: str
    headline: str
    sentences: tuple[str, ...]


@dataclass(frozen=True)
class Check:
    passed: bool
    name: str
    finding: str


def cohort_line(cohort: Cohort) -> str:
    patients = patients_in_rows(len(cohort), len(cohort) + cohort.repeats)
    return f"Cohort: {cohort.definition.title}, {patients}{', simulated, for teaching' * cohort.definition.simulated}."


def setting_line(result: Assessment) -> str:
    result = worded(result)
    label = result.followed
    peers = counted(sum(result.peers.values()), "confirmed patient")
    among = f" Ranked among this hospital's {peers} with such findings." * bool(result.local)
    return f"Setting: {result.setting_title}, where {chance(result.prevalence[label])} have {label}.{among}"


def not_considered(names: tuple[str, ...]) -> str:
    return f"Not considered: {listed(names) or 'any diagnosis that the cohort lacks'}."


def scope_line(result: Assessment) -> str:
    return f"{result.scope} {not_considered(result.not_considered)}".lstrip()


def verdict(result: Assessment) -> VerdictWords:
    """The headline follows the set: it names one diagnosis alone only when the set is that diagnosis alone."""
    result = worded(result)
    headline, *sentences = _what_remains(result)
    if result.rule_only and result.baseline.diagnosis not in (None, result.diagnosis):
        # What the model lacks may be the test that decides.
        headline, sentences = "The physicians' rule knows more than the model, and answers otherwise.", []
    too_few = "Too few local patients" if result.local else "Too few patients in the cohort"
    if len(result.too_few_to_rule_out) == len(result.probabilities):
        sentences.append(f"{too_few} to rule out any diagnosis.")
    elif result.too_few_to_rule_out:
        sentences.append(f"{too_few} to rule out: {listed(result.too_few_to_rule_out)}.")
    if rival := _rival(result):
        sentences.append(_disagreement(result, rival))
    if result.flags:
        return _flagged(result, headline, sentences)
    if result.unlike_cohort:
        warning = "This patient is unlike anyone in the cohort."
        return VerdictWords("unlike", "Do not rely on this", warning, ("Check the findings.", headline, *sentences))
    if result.reliable:
        is_disease = result.diagnosis == result.followed
        return VerdictWords("disease" if is_disease else "clear", "Reliable", headline, tuple(sentences))
    return VerdictWords("uncertain", "Not reliable on its own", headline, tuple(sentences))


def is_overruled(result: Assessment) -> bool:
    """Under a red flag only an answer that points to the disease, of two labels, may stand."""
    return bool(result.flags) and result.diagnosis != alarming(tuple(result.probabilities))


def _flagged(result: Assessment, headline: str, sentences: list[str]) -> VerdictWords:
    unlike = ["This patient is also unlike anyone in the cohort: check the findings."] * result.unlike_cohort
    if not is_overruled(result):
        return VerdictWords("flagged", "Red flag: do not rely on this", headline, (*sentences, *unlike))
    explanation = "The model cannot weigh a red flag, so nothing below rules out a serious cause."
    return VerdictWords(
        "flagged", "Red flag: do not rely on this", "This patient cannot be reassured.", (explanation, *unlike)
    )


def _what_remains(result: Assessment) -> list[str]:
    diagnosis, two_labels = result.diagnosis, len(result.probabilities) == 2
    likeliest = [] if two_labels else [f"{diagnosis} is the likeliest."]
    possible = [label for label in result.prediction_set if label not in result.too_few_to_rule_out]
    if result.reliable:
        return [f"The findings fit {diagnosis} only."]
    if result.checks.alone:
        doubt = "" if result.flags else ", but not firmly enough"
        return [f"The findings point to {diagnosis}{doubt}.", *_why_not(result)]
    if not result.prediction_set:
        return ["No diagnosis fits these findings well.", *likeliest]
    if len(result.prediction_set) == 1 and not possible:
        ruled_out = [label for label in result.probabilities if label not in result.prediction_set]
        return [f"The findings do not fit {listed(ruled_out, 'or')} well.", *likeliest]
    if len(result.prediction_set) == 1:
        (label,) = result.prediction_set
        lesser = "the less likely" if two_labels else "not the likeliest"
        shares = f": {chance(result.probabilities[label])}, up from {chance(result.prevalence[label])}"
        is_shown = label == result.followed and result.probabilities[label] > result.prevalence[label]
        return [f"The findings point to {label}, which is still {lesser}{shares * is_shown}.", *likeliest]
    if two_labels:
        return [f"Both remain possible: {listed(list(result.probabilities)[::-1])}."]
    if len(possible) == len(result.probabilities):
        return ["No diagnosis can be ruled out yet.", *likeliest]
    if len(possible) > 1:
        return [f"{len(possible)} diagnoses remain possible: {listed(possible)}.", *likeliest]
    if possible:
        return [f"{possible[0]} remains possible, and not every other diagnosis can be ruled out.", *likeliest]
    return ["There are too few patients to settle the diagnosis.", *likeliest]


def _why_not(result: Assessment) -> list[str]:
    passed, would_test = result.checks, result.baseline.would_test and result.diagnosis != result.followed
    reasons = {
        "The guideline does not put this patient low enough to defer testing.": would_test,
        "The model is not sure enough of this patient.": not passed.proven or not passed.stable,
        f"This patient is not quite like the cohort: {_familiarity(result)}.": not passed.familiar,
    }
    return [reason for reason, holds in reasons.items() if holds][:1]


def label_state(result: Assessment, label: str) -> str:
    if label in result.too_few_to_rule_out:
        return "too few to rule out"
    return "possible" if label in result.prediction_set else "ruled out"


def chance_with_interval(result: Assessment, label: str) -> str:
    own, interval = chance(result.probabilities[label]), chance_range(*result.probability_intervals[label])
    return own if own == interval else f"{own} (interval {interval})"


def _rival(result: Assessment) -> str | None:
    """The other diagnosis that the baseline clearly favours, if any."""
    baseline, last = result.baseline, result.baseline.steps[-1]
    favoured = max(baseline.probabilities, key=baseline.probabilities.__getitem__)
    return None if favoured == result.diagnosis or last.low < 0.5 < last.high else favoured


def _disagreement(result: Assessment, favoured: str) -> str:
    baseline = result.baseline
    name = "simple Bayes" if baseline.estimated else "the physicians' rule"
    seen = ", and saw findings that the model did not" * bool(result.rule_only)
    if len(result.probabilities) > 2:
        return f"The methods disagree: {name} favours {favoured}{seen}."
    side = baseline_band(baseline) if baseline.diagnosis else "over 50%" if favoured == baseline.about else "under 50%"
    return f"The methods disagree: {name} puts {baseline.about} {side}{seen}."


def checks(result: Assessment) -> tuple[Check, ...]:
    """The tests behind "reliable", each with what was found. Only a published rule can oppose the model."""
    result = worded(result)
    passed, remaining = result.checks, len(result.prediction_set)
    others = "nothing fits" if remaining == 0 else "another fits better" if remaining == 1 else f"{remaining} remain"
    if remaining > 1 and (few := len(result.too_few_to_rule_out)):
        others = f"{remaining} remain, {few} of them for want of patients"
    alone = f"all others are ruled out. {not_considered(result.not_considered).removesuffix('.')}"
    against = "favours another" if _rival(result) else "not low enough to defer testing"
    rule = Check(passed.unopposed, "Physicians' rule", "not against it" if passed.unopposed else against)
    return (
        *[Check(False, "Red flags", "raised")] * bool(result.flags),
        Check(passed.alone, "One diagnosis", alone if passed.alone else others),
        Check(passed.proven, "Likely enough", _likelihood(result)),
        Check(passed.stable, "Stable", stability(result).lower()),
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
    # The cohort's record is no evidence for a patient who is seen elsewhere.
    return f"{SURE:.0%} or more{record if passed.precedents and result.setting == COHORT and not result.local else ''}"


def _familiarity(result: Assessment) -> str:
    if result.checks.familiar:
        return "similar patients were seen"
    if result.unlike_cohort:
        return "no one similar was seen"
    return "a finding is beyond its range" if not result.checks.in_range else "too few had all of these findings"


def stability(result: Assessment) -> str:
    if result.tre_threshold is None:
        return "No threshold needed" if result.checks.stable else "No threshold"
    return "Above the threshold" if result.checks.stable else "Below the threshold"
