"""The physicians' answer in words. It is never called reliable: that is said of the verdict alone."""

from reliability.hedging.verdict import SURE
from reliability.physicians.baseline import Baseline
from reliability.physicians.course import Score
from reliability.reports.numbers import chance, chance_range
from reliability.words import listed

SURE_WORDS = f"its probability of one diagnosis is above {SURE:.0%}"


def baseline_name(estimated: bool) -> str:
    return "Simple Bayes" if estimated else "Physicians' rule"


def baseline_title(baseline: Baseline) -> str:
    return f"{baseline_name(baseline.estimated)} ({baseline.table or 'estimated from the cohort'})"


def baseline_chance(baseline: Baseline, label: str | None = None) -> str:
    """Of `label`, or of the one that it follows."""
    if label in (None, baseline.about):
        return chance_range(baseline.steps[-1].low, baseline.steps[-1].high)
    return chance(baseline.probabilities[str(label)])


def baseline_band(baseline: Baseline, label: str | None = None) -> str:
    """Which side of the physicians' two lines the label's whole range is on."""
    if baseline.withheld:
        return "withheld, because of the red flag"
    if baseline.diagnosis is not None:
        return f"above {SURE:.0%}" if baseline.diagnosis == (label or baseline.about) else f"below {1 - SURE:.0%}"
    own = baseline.probabilities[label or baseline.about]
    if baseline.estimated and len(baseline.probabilities) == 2 and not 1 - SURE <= own <= SURE:
        return "not firm enough to count"
    return "in between" if len(baseline.probabilities) == 2 or own >= 1 - SURE else f"below {1 - SURE:.0%}"


def baseline_summary(baseline: Baseline, label: str | None = None) -> str:
    return f"{baseline_chance(baseline, label)} for {label or baseline.about}, {baseline_band(baseline, label)}"


def advice_words(baseline: Baseline, flagged: bool) -> str:
    """What the guideline does next, if the rule has one."""
    if not baseline.advice:
        return ""
    if flagged and not baseline.would_test:
        return "The guideline's advice to defer testing does not allow for a red flag."
    first, last = baseline.advice[0], baseline.advice[-1]
    done = f" Already done: {listed(baseline.advised_and_done)}." * bool(baseline.advised_and_done)
    if len(baseline.advice) == 1:
        return f"At this likelihood the guideline says: {first}.{done}"
    return f"The guideline's next step is left open by unknown findings: from “{first}” to “{last}”.{done}"


def score_words(scores: tuple[Score, ...]) -> str:
    def words(score: Score) -> str:
        points = str(score.low) if score.low == score.high else f"{score.low} to {score.high}"
        return f"{score.name}: {points} of {score.most} ({score.band})."

    return " ".join(map(words, scores))


def baseline_reading(baseline: Baseline) -> str:
    first, *tests = baseline.steps
    done = [step for step in tests if step.done]
    steps = "".join(f"; after {step.name} ({step.result}), {chance_range(step.low, step.high)}" for step in done)
    start = f"{baseline.method}. Probability of {baseline.about}: {chance_range(first.low, first.high)} at the start"
    others = listed([step.name for step in tests if step not in done])
    return f"{start}{steps}.{others and f' Not done: {others}.'}"
