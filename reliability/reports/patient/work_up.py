"""One patient's work-up, in words and charts."""

from collections.abc import Sequence
from dataclasses import replace

from reliability.clinical.results import Assessment
from reliability.clinical.work_up import WorkUpStep
from reliability.reports.charts.plot import Plot, Side, wrapped
from reliability.reports.charts.series import points
from reliability.reports.label_words import label_words, worded
from reliability.reports.numbers import capitalised, chance, level
from reliability.reports.patient.baseline_words import baseline_chance, baseline_name, baseline_summary
from reliability.reports.patient.charts import open_ranges, probability_axis, steps_axis
from reliability.reports.patient.verdict_words import verdict
from reliability.reports.report import Chart, Column, Report, ReportTable
from reliability.words import listed

STOP_ONLY_WHEN_TOLD = (
    "Each look at a patient is one more chance to lose the true diagnosis, so stopping needs firmer evidence than a "
    "single answer does."
)
_TICK_CHARACTERS = 56
"""What fits across the chart, for all steps together."""


def work_up_report(steps: Sequence[WorkUpStep]) -> Report:
    steps = list(map(_worded, steps))
    final = [step.assessment for step in steps if step.assessment][-1]
    guarantee = (
        f"{STOP_ONLY_WHEN_TOLD} Stopping as soon as it is allowed misses a diagnosis in at most "
        f"{level(final.epsilon)} of the patients who have it, over the whole work-up. It is not the same as Reliable."
    )
    parts = (_work_up_chart(steps, final), _work_up_table(steps, final, guarantee))
    return Report("Work-up", (_course([step for step in steps if step.assessment], steps[-1]),), parts)


def _worded(step: WorkUpStep) -> WorkUpStep:
    if step.assessment is None:
        return step
    stop_with = step.stop_with and label_words(step.assessment.outcome, step.stop_with)
    return replace(step, assessment=worded(step.assessment), stop_with=stop_with)


def _course(done: Sequence[WorkUpStep], last_step: WorkUpStep) -> str:
    first, now = next((step for step in done if step.stop_with), None), done[-1]
    if now.assessment and now.assessment.flags and not now.stop_with:
        return "A red flag is raised, so the work-up may not stop on this answer."
    if first is None:
        return "No step gave evidence firm enough to stop with." if now is last_step else "It is too early to stop."
    if first is now:
        return f"The work-up may stop here, with {now.stop_with}."
    if now.stop_with == first.stop_with:
        return f"The work-up may stop with {now.stop_with}. It could have stopped after {first.name}."
    return (
        f"After {first.name} the work-up could have stopped with {first.stop_with}, but later findings changed that. "
        "The last step counts."
    )


def _set_words(result: Assessment) -> str:
    remaining = len(result.prediction_set)
    if remaining == 1:
        return f"{result.prediction_set[0]} only"
    return "none fits" if not remaining else f"{'both' if len(result.p_values) == 2 else remaining} possible"


def _work_up_chart(steps: Sequence[WorkUpStep], final: Assessment) -> Chart:
    label, rule, model = final.followed, baseline_name(final.baseline.estimated), final.model_title
    done = {place: step.assessment for place, step in enumerate(steps) if step.assessment}
    ours = [result.probabilities[label] for result in done.values()]
    theirs = [result.baseline.probabilities[label] for result in done.values()]
    ranges = [result.baseline.steps[-1] for result in done.values()]

    their_words = [baseline_chance(result.baseline, label) for result in done.values()]
    our_side: list[Side] = ["above" if own >= other else "below" for own, other in zip(ours, theirs, strict=True)]
    their_side: list[Side] = ["below" if side == "above" else "above" for side in our_side]
    model_course = replace(
        points(f"Model ({model})", list(done), ours, 0, joined=True),
        words=list(zip(map(chance, ours), our_side, strict=True)),
    )
    rule_course = replace(
        points(rule, list(done), theirs, 2, joined=True),
        words=list(zip(their_words, their_side, strict=True)),
        y_spread=open_ranges(ranges),
    )
    width = max(_TICK_CHARACTERS // len(steps), 6)

    def remark(step: WorkUpStep) -> str:
        lines = ["not done"]
        if result := step.assessment:
            lines = [_set_words(result), "■ may stop" if step.stop_with else "no stop"]
        return "\n".join(wrapped(each, width) for each in lines)

    x = steps_axis([capitalised(step.name) for step in steps], width, list(map(remark, steps)))
    plot = Plot([model_course, rule_course], x, probability_axis(label, -0.12), 350)
    figures = (
        f"after {steps[place].name}, {chance(own)} ({rule} {other})"
        for place, own, other in zip(done, ours, their_words, strict=True)
    )
    reading = f"Probability of {label}: {'; '.join(figures)}."
    return Chart(f"Probability of {label} after each step", plot, reading)


def _work_up_table(steps: Sequence[WorkUpStep], final: Assessment, guarantee: str) -> ReportTable:
    def row(step: WorkUpStep) -> tuple[str, ...]:
        name, result = capitalised(step.name), step.assessment
        if result is None:
            return name, "not done", "", "", ""
        return (
            name if step.known == step.findings else f"{name} ({step.known} of {step.findings} findings)",
            listed(result.prediction_set) or "none fits",
            f"Yes, with {step.stop_with}" if step.stop_with else "No",
            verdict(result).status,
            baseline_summary(result.baseline, final.followed),
        )

    names = ("After", "Still possible", "May stop", "Verdict", baseline_name(final.baseline.estimated))
    reading = f"Each step uses only the findings known by then, and the last one done is the answer above. {guarantee}"
    return ReportTable("The answer after each step", tuple(map(Column, names)), tuple(map(row, steps)), reading)
