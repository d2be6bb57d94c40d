"""What to do next for one patient, in words and tables."""

from reliability.clinical.next_test import LEAST_SIMILAR, LIKELY, NextTest, NextTests
from reliability.clinical.results import Assessment
from reliability.physicians.further_tests import FurtherTest, PostTest
from reliability.reports.label_words import worded
from reliability.reports.numbers import capitalised, chance, chance_range
from reliability.reports.patient.baseline_words import advice_words
from reliability.reports.report import Column, Report, ReportTable
from reliability.words import listed

_NO_ADVICE = "Risk, cost and delay are not weighed."


def next_test_report(tests: NextTests, result: Assessment) -> Report:
    """`result` is the same patient's answer now."""
    if tests.settled:
        return Report("Next test", ("The answer is reliable already. Further findings could still change it.",), ())
    result = worded(result)
    summary, tables = ["See to the red flag first: no test makes this answer reliable."] * bool(result.flags), []
    if tests.further:
        summary.append(_by_guideline(tests.further[0], result))
        tables.append(_further_table(tests.further, result))
    if best := tests.best:
        summary.append(_by_cohort(best, bool(result.local)))
        tables += [] if result.local else [_steps_table(tests)]
    if not tests.further and not best:
        summary.append("Every step is done, and the answer is still not reliable.")
    if result.too_few_to_rule_out:
        summary.append(f"There are too few patients like this to rule out {listed(result.too_few_to_rule_out, 'or')}.")
    return Report("Next test", tuple(summary), tuple(tables))


def _after(outcome: PostTest) -> str:
    words = chance_range(outcome.low, outcome.high)
    return words if outcome.result in ("negative", "positive") else f"{words} (if {outcome.result})"


def _by_guideline(best: FurtherTest, result: Assessment) -> str:
    lead = "Best of the tests that it names" if best.advised else "If you test, the one that tells most is"
    return (
        f"{advice_words(result.baseline, bool(result.flags))} {lead}: {best.name}. The physicians' probability of "
        f"{result.followed} would be {_after(best.negative)} after a negative result, and "
        f"{_after(best.positive)} after a positive one."
    )


def _further_table(tests: tuple[FurtherTest, ...], result: Assessment) -> ReportTable:
    columns = tuple(map(Column, ("Test", "If negative", "If positive", "Guideline names it")))
    rows = tuple(
        (test.name, _after(test.negative), _after(test.positive), "yes" if test.advised else "") for test in tests
    )
    reading = f"By {result.baseline.table}, with the test that leaves least doubt first. {_NO_ADVICE}"
    return ReportTable(f"The probability of {result.followed} after each test", columns, rows, reading)


def _name(test: NextTest) -> str:
    return f"{test.step} (the rest)" if test.partly_done else test.step


def _by_cohort(best: NextTest, is_local: bool) -> str:
    lead = f"Best of the model's own steps: {_name(best)}."
    if is_local:
        return f"{lead} It told most in the cohort, which cannot say how often it settles this hospital's patients."
    if best.chance is None:
        return f"{lead} It told most in the cohort as a whole; too few patients are similar to say more."
    if not best.settled:
        return f"{lead} It told most in the cohort, but alone it made none of {best.similar} similar patients reliable."
    made = f"{best.settled} of {best.similar} similar patients reliable, {best.settled_right} of them rightly"
    words = f"{lead} It made {made}."
    return words if best.chance >= LIKELY else f"{words} More than one step will probably be needed."


def _steps_table(tests: NextTests) -> ReportTable:
    def row(test: NextTest) -> tuple[str, ...]:
        if test.chance is None:
            return capitalised(_name(test)), "cannot say", f"{test.similar} found; {LEAST_SIMILAR} are needed"
        rightly, estimate = f", {test.settled_right} rightly" if test.settled else "", chance(test.chance)
        about = "about " if estimate[0].isdigit() else ""
        return capitalised(_name(test)), f"{about}{estimate}", f"{test.settled} of {test.similar}{rightly}"

    columns = tuple(map(Column, ("Step", "Chance", "Similar patients made reliable")))
    reading = (
        "Similar patients are the cohort's nearest on what is known now, who were not reliable then and had the step. "
        f"The chance weights their diagnoses as in this setting. Each step is taken alone. {_NO_ADVICE}"
    )
    return ReportTable(
        "The chance that each step gives a reliable answer", columns, tuple(map(row, tests.tests)), reading
    )
