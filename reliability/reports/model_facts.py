"""A Model Facts label for any cohort, in the sections of Sendak and others (npj Digit Med 2020;3:41)."""

from dataclasses import dataclass

import numpy as np

from reliability.arrays import Floats
from reliability.clinical.directions import cohort_turns
from reliability.clinical.fitting.method import Method
from reliability.clinical.steps import step_fields
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition import Setting
from reliability.cohorts.definition.fields import Field
from reliability.cohorts.encoding import usable_fields
from reliability.cohorts.setting import settings_of
from reliability.evaluation.cohort import Evaluation
from reliability.evaluation.stepwise import Stepwise
from reliability.hedging.verdict import SURE, SURE_AT_LEAST
from reliability.reports.cohort.tables import by_label, by_step, overview, summary
from reliability.reports.label_words import outcome_words
from reliability.reports.numbers import amount, capitalised, chance, level, share
from reliability.reports.patient.reasons import turn_words
from reliability.reports.patient.verdict_words import ASSUMPTION, INTENDED_USE, cohort_line
from reliability.reports.patient.work_up import STOP_ONLY_WHEN_TOLD
from reliability.reports.report import ReportTable
from reliability.reports.studies.stepwise import by_sex_table, miscalibration, stopping_words
from reliability.version import __version__
from reliability.words import counted, first_few, listed

_MOST_NAMED = 40


@dataclass(frozen=True)
class Section:
    title: str
    facts: tuple[tuple[str, str], ...]
    """Each a name and its plain text."""
    tables: tuple[ReportTable, ...] = ()


def model_facts(cohort: Cohort, result: Evaluation, stepwise: Stepwise | None) -> tuple[Section, ...]:
    """From the cohort's own evaluation and, where it has steps, its stepwise work-up."""
    definition = cohort.definition
    tables = (overview([result]), by_label(result), by_step([result]), by_sex_table(stepwise) if stepwise else None)
    return (
        _section(
            "Summary",
            {
                "Model": f"HedgeDx {__version__}, {result.model_title}. {cohort_line(cohort)}",
                "What it does": f"From a patient's findings, it chooses between {listed(outcome_words(definition))}, "
                "and says how far to trust the answer.",
                "How it did": summary(result),
                "Status": INTENDED_USE,
            },
        ),
        _section("Mechanism", _mechanism(cohort, result)),
        _section(
            "Validation and performance",
            {
                "Validation": "Internal: each patient was diagnosed by a model that had not seen that patient. "
                "These figures include no other hospital and no prospective use.",
            },
            tuple(filter(None, tables)),
        ),
        _section(
            "Uses and directions",
            {
                "Use": "As a second opinion beside a clinician's own, in research and teaching.",
                "Directions": "Enter only what is known. Read the diagnoses that remain possible first, then whether "
                "the answer is marked reliable.",
                "Reliable means": f"One diagnosis is left; its probability for this patient is {SURE:.0%} or more, and "
                f"its interval begins at {SURE_AT_LEAST:.0%} or more; it is stable; the patient is like the cohort; "
                "no published rule opposes it; and there is no red flag.",
                "Before use elsewhere": "Test it on patients from the place where it would be used.",
            },
        ),
        _section("Warnings", _warnings(cohort, result, stepwise)),
        _section(
            "Other information",
            {
                "Source": definition.citation or "Not stated in the cohort's definition.",
                "Licence": definition.licence,
                "Data digest": cohort.digest[:16],
                "Format": "After Sendak and others, npj Digital Medicine 2020;3:41.",
            },
        ),
    )


def _section(title: str, facts: dict[str, str], tables: tuple[ReportTable, ...] = ()) -> Section:
    return Section(title, tuple((name, words) for name, words in facts.items() if words), tables)


def _mechanism(cohort: Cohort, result: Evaluation) -> dict[str, str]:
    definition, usable = cohort.definition, np.flatnonzero(usable_fields(cohort))
    counts = zip(outcome_words(definition), np.bincount(cohort.outcome), strict=True)
    inputs = {f"Inputs: {step}": fields for step, fields in step_fields(cohort).items()} or {"Inputs": tuple(usable)}
    gaps = np.isnan(cohort.values[:, usable])
    return {
        "Outcome": "; ".join(f"{label}: {count:,} ({share(count / len(cohort))})" for label, count in counts) + ".",
        "Output": "A probability for each diagnosis with its interval, those that remain possible at an accepted "
        f"error of {level(result.epsilon)}, and whether the answer is reliable.",
        "Population": definition.description or f"Patients like the {len(cohort):,} in this cohort's table.",
        "Scope": definition.scope,
        "Settings": " ".join(_setting(each) for each in settings_of(cohort).values()),
        "When": "Whenever findings are entered. A finding that is not known is left out, never guessed.",
        **{name: _inputs(cohort, fields) for name, fields in inputs.items()},
        "For the physicians' rule alone": "; ".join(field.label for field in definition.fields if field.rule_only),
        "Gaps in the cohort": f"Patients who lack at least one input: {gaps.any(axis=1).sum():,} of {len(cohort):,}.",
        "Model type": f"{result.method}.",
    }


def _setting(setting: Setting) -> str:
    shares = listed([f"{chance(share)} {label}" for label, share in setting.prevalence.items()])
    return f"{setting.title}{shares and ': '}{shares}. {setting.source}".rstrip()


def _inputs(cohort: Cohort, fields: tuple[int, ...]) -> str:
    def words(field: Field, column: Floats) -> str:
        if field.levels:
            return field.label
        span = f"{amount(np.nanmin(column))} to {amount(np.nanmax(column))} {field.unit or ''}"
        return f"{field.label} ({span.rstrip()})"

    named = [words(cohort.definition.fields[index], cohort.values[:, index]) for index in fields]
    return f"{capitalised(first_few(named, _MOST_NAMED, '; '))}."


def _turned(cohort: Cohort, result: Evaluation) -> str:
    directed = sum(field.toward is not None for field in cohort.definition.fields)
    if turns := cohort_turns(cohort, Method(result.model), result.epsilon):
        each = " ".join(turn_words(cohort.definition, turn) for turn in turns)
        return f"{each} A model may follow the cohort in this, or leave the finding out: its Reasons view shows which."
    return "The cohort turns no finding against its expected direction." if directed else ""


def _warnings(cohort: Cohort, result: Evaluation, stepwise: Stepwise | None) -> dict[str, str]:
    worst = min(result.by_label, key=lambda group: group.accuracy)
    named = dict(zip(cohort.labels, outcome_words(cohort.definition), strict=True))
    rare = [named[label] for label in result.patients.too_few_to_rule_out]
    wrong = int((result.patients.reliable & ~result.patients.right).sum())
    marked = int(result.patients.reliable.sum())
    errors = []
    if worst.accuracy < 1:
        errors.append(
            f"Missed most often: {named[worst.label]}, in {share(1 - worst.accuracy)} of {counted(worst.n, 'patient')}."
        )
    if marked:
        errors.append(f"Wrong though marked reliable: {wrong:,} of {marked:,}.")
    return {
        "This cohort": " ".join(cohort.definition.cautions),
        "Errors": " ".join(errors),
        "Against expectation": _turned(cohort, result),
        "Other diagnoses": f"It knows only these {len(cohort.labels)} outcomes, and will offer them for any illness.",
        "Not considered": capitalised(listed(cohort.definition.not_considered)),
        "Red flags": " ".join(dict.fromkeys(flag.words for flag in cohort.definition.flags if not flag.reminder)),
        "Too few patients": f"These can never be ruled out at this accepted error: {listed(rare)}." if rare else "",
        "Other patients": f"{ASSUMPTION} The figures here are at this cohort's mix of diagnoses.",
        "By sex": (miscalibration(stepwise) or "") if stepwise else "",
        "Stopping early": f"{STOP_ONLY_WHEN_TOLD} {stopping_words(stepwise)}" if stepwise else "",
        "Not for": "Deciding on treatment or discharge, or for a patient marked unlike anyone in the cohort.",
        "Stop using it if": "Patients are often marked unlike the cohort, or errors exceed the figures above.",
    }
