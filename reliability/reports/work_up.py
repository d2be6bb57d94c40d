"""One patient's work-up and next test, in words and charts."""

from collections.abc import Sequence
from dataclasses import replace

import plotly.graph_objects as go

from reliability.clinical.next_test import LEAST_SIMILAR, NextTest, NextTests
from reliability.clinical.records import Assessment
from reliability.clinical.work_up import WorkUpStep
from reliability.reports.label_words import label_words, worded
from reliability.reports.numbers import capitalised, chance, level, listed
from reliability.reports.patient_charts import probability_axis, wrapped
from reliability.reports.report import Chart, Column, Report, ReportTable
from reliability.reports.style import BLUE, GREEN, TURNING_TICKS, figure
from reliability.reports.verdict_words import baseline_chance, baseline_name, baseline_summary, verdict

SETTLED = "Settled means that one diagnosis is left, which can still be wrong or not reliable."
STOP_ONLY_WHEN_TOLD = (
    "Each look at a patient is one more chance to lose the true diagnosis, so stopping needs firmer evidence than a "
    "single answer does."
)
_TICK_CHARACTERS = 56
"""What fits across the chart, for all steps together."""


def followed_label(result: Assessment) -> str:
    """The label whose probability is shown: the positive one of two, or else the diagnosis."""
    return list(result.probabilities)[1] if len(result.probabilities) == 2 else result.diagnosis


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
    label, rule, model = followed_label(final), baseline_name(final.baseline.estimated), final.model_title
    done = {place: step.assessment for place, step in enumerate(steps) if step.assessment}
    ours = [result.probabilities[label] for result in done.values()]
    theirs = [result.baseline.probabilities[label] for result in done.values()]
    ranges = [result.baseline.steps[-1] for result in done.values()]

    def course(name: str, own: list[float], above: list[bool], colour: str, dash: str, symbol: str) -> go.Scatter:
        return go.Scatter(
            x=list(done),
            y=own,
            name=name,
            mode="lines+markers+text",
            text=list(map(chance, own)),
            textposition=["top center" if is_above else "bottom center" for is_above in above],
            line={"color": colour, "dash": dash, "width": 2.5},
            marker={"size": 10, "symbol": symbol},
            hoverinfo="skip",
        )

    # Unknown findings can leave the baseline a range, which its point stands in the middle of.
    their_words = [
        baseline_chance(result.baseline) if result.baseline.about == label else chance(middle)
        for result, middle in zip(done.values(), theirs, strict=True)
    ]
    higher = [own >= other for own, other in zip(ours, theirs, strict=True)]
    baseline = course(rule, theirs, [not each for each in higher], GREEN, "dash", "diamond")
    baseline.text = their_words
    baseline.error_y = {"array": [(each.high - each.low) / 2 for each in ranges], "width": 0, "color": GREEN}
    width = max(_TICK_CHARACTERS // len(steps), 6)

    def tick(step: WorkUpStep) -> str:
        lines = ["not done"]
        if result := step.assessment:
            lines = [_set_words(result), "■ may stop" if step.stop_with else "no stop"]
        return "<br>".join([f"<b>{wrapped(capitalised(step.name), width)}</b>", *(wrapped(x, width) for x in lines)])

    x_axis = {"tickvals": list(range(len(steps))), "ticktext": list(map(tick, steps)), **TURNING_TICKS}
    plot = figure(
        [course(f"Model ({model})", ours, higher, BLUE, "solid", "circle"), baseline],
        x_axis | {"range": [-0.5, len(steps) - 0.5]},
        probability_axis(label) | {"range": [-0.12, 1.15]},
        330,
        legend={"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0},
    )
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
            baseline_summary(result.baseline),
        )

    names = ("After", "Still possible", "May stop", "Verdict", baseline_name(final.baseline.estimated))
    reading = f"Each step uses only the findings known by then, and the last one done is the answer above. {guarantee}"
    return ReportTable("The answer after each step", tuple(map(Column, names)), tuple(map(row, steps)), reading)


def next_test_report(result: NextTests, too_few: Sequence[str] = ()) -> Report:
    """`too_few` are the labels that the cohort is too small to rule out."""
    if result.settled:
        words = "One diagnosis is left already, so there is nothing to settle. Further findings could still change it."
        return Report("Next test", (words,), ())
    if not result.tests:
        return Report("Next test", ("Every step is done, and the findings do not settle this patient.",), ())
    columns = tuple(map(Column, ("Step", "Chance it settles", "Similar patients")))
    reading = (
        "Similar patients are the cohort's nearest on what is known now, who were unsettled then and had the step. "
        f"Each step is taken alone. {SETTLED} Risk, cost and delay are not weighed: this is not advice to test."
    )
    table = ReportTable(
        "The chance that each step settles it", columns, tuple(map(_next_test_row, result.tests)), reading
    )
    limit = [f"The cohort has too few patients like this with {listed(too_few)} to rule that out."] if too_few else []
    return Report("Next test", (_outlook(result), *limit), (table,))


def _test_name(test: NextTest) -> str:
    return f"{test.step} (the rest)" if test.partly_done else test.step


def _outlook(result: NextTests) -> str:
    unknown = [_test_name(test) for test in result.tests if test.chance is None]
    if len(unknown) == len(result.tests):
        return "Too few cohort patients are similar to say whether any step would settle this patient."
    if result.likely:
        best = result.likely[0]
        words = f"Likeliest to settle this patient: {_test_name(best)}, which settled {best.settled} of the "
        words += f"{best.similar} similar patients, {best.settled_right} of them rightly."
    else:
        steps = "step that can be estimated" if unknown else "single step"
        words = f"No {steps} is likely to settle this patient: none has an even chance."
    return f"{words} Too few are similar to say for {listed(unknown)}." if unknown else words


def _next_test_row(test: NextTest) -> tuple[str, ...]:
    name = capitalised(_test_name(test))
    if test.chance is None:
        return name, "cannot say", f"{test.similar} found; {LEAST_SIMILAR} are needed"
    rightly = f", {test.settled_right} rightly" if test.settled else ""
    estimate = chance(test.chance)
    about = "about " if estimate[0].isdigit() else ""
    return name, f"{about}{estimate}", f"{test.settled} of {test.similar} settled{rightly}"
