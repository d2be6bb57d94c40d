"""`hedgedx assess` and `hedgedx evaluate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

from reliability.cli import options
from reliability.cli.output import Output, check_output, format_for, printing_to
from reliability.cli.terminal import print_notes, print_rows, print_table, progress_bar
from reliability.models.registry import DEFAULT

if TYPE_CHECKING:
    from reliability.reports.patient.patient_list import AssessedList


@options.taking(options.LOCAL | options.COHORT | options.COHORT_FILE_BESIDE_A_LIST)
def assess(
    patients: Annotated[Path, Argument(help="A table with one row a patient. See: hedgedx data template.")],
    source: options.CohortSource = "cad",
    model: options.Model = DEFAULT,
    epsilon: options.Epsilon = 0.05,
    prior: options.Prior = None,
    setting: options.Setting = None,
    prevalence: options.Prevalence = None,
    shape: Annotated[Literal["table", "csv", "json"] | None, Option("--format", help="By default a table.")] = None,
    output: Output = None,
    follow_up: Annotated[bool, Option("--follow-up", help="Keep the patients and their answers in the store.")] = False,
    list_sheet: Annotated[str | None, Option("--sheet", help="The sheet that holds the patients.")] = None,
    list_encoding: Annotated[str | None, Option("--encoding", help="The patients' encoding, such as cp1251.")] = None,
    **given: Any,
) -> None:
    """Diagnose each patient in a table, and say how far to trust it."""
    from reliability.clinical.assessment import assess_list
    from reliability.cohorts.reading.columns import column_names
    from reliability.cohorts.reading.patient_list import read_patients
    from reliability.records.follow_up import FollowUp
    from reliability.reports.patient.patient_list import AssessedList
    from reliability.tables.table import read_file, read_table

    chosen = format_for(shape, output, ("table", "csv", "json", "xlsx"))
    check_output(output, options.input_files(given, patients, source))
    cohort = options.open_cohort(source, given)
    local = options.open_second(cohort, given, "local")
    records = FollowUp(options.store_of(given), cohort) if follow_up else None
    wanted = column_names(cohort.definition)
    table = read_table(read_file(patients), patients.name, list_sheet, given["decimal"], wanted, list_encoding)
    listed = read_patients(table, cohort, given["coding"], given["answer"] or ())
    print_notes(listed.notes)
    with progress_bar("Assessing") as progress:
        shares = options.prevalence_of(prevalence)
        results = assess_list(
            cohort, listed, model, epsilon, prior, progress, setting=setting, prevalence=shares, local=local
        )
    assessed = AssessedList(cohort, listed, results)
    with printing_to(output):
        if chosen == "table":
            _print_assessed(assessed)
        else:
            sys.stdout.buffer.write(assessed.export(chosen, for_a_spreadsheet=output is not None))
    print_notes(assessed.refusals)
    if records:
        records.keep_all(assessed.for_follow_up())
        print_notes([f"Patients kept for follow-up in '{records.store.path}': {len(results):,}."])
    if assessed.refusals:
        raise Exit(2)


def _print_assessed(assessed: "AssessedList") -> None:
    from reliability.clinical.results import Assessment
    from reliability.reports.patient.verdict_words import INTENDED_USE, cohort_line
    from reliability.reports.patient_text import note_text

    only = assessed.results[0]
    if len(assessed.results) == 1 and isinstance(only, Assessment):
        print(note_text(assessed.cohort, only, assessed.patients.name(0)))
        return
    table = assessed.overview()
    print_rows([column.name for column in table.columns], table.text_rows)
    print(*assessed.notes, assessed.conditions, sep="\n")
    print(cohort_line(assessed.cohort), INTENDED_USE)


@options.taking(options.TEST | options.LOCAL | options.COHORT | options.COHORT_FILE)
def evaluate(
    source: options.CohortSource = "cad",
    model: options.Model = DEFAULT,
    epsilon: options.Epsilon = 0.05,
    prior: options.Prior = None,
    shape: Annotated[Literal["table", "json"] | None, Option("--format", help="By default a table.")] = None,
    output: Output = None,
    **given: Any,
) -> None:
    """Measure a model out of sample on a cohort, or on a second one."""
    from reliability.evaluation.cohort import evaluate
    from reliability.reports.cohort.tables import cohort_tables, summary
    from reliability.reports.files import json_text
    from reliability.reports.patient.verdict_words import cohort_line

    chosen = format_for(shape, output, ("table", "json"))
    check_output(output, options.input_files(given, source))
    cohort = options.open_cohort(source, given)
    second, local = (options.open_second(cohort, given, role) for role in ("test", "local"))
    with progress_bar("Evaluating") as progress:
        result = evaluate(cohort, model, epsilon, second, prior, progress, local=local)
    with printing_to(output):
        if chosen == "json":
            print(json_text(result))
            return
        print(cohort_line(cohort), summary(result), sep="\n")
        for table in cohort_tables([result]):
            print_table(table)
        print("", f"{result.method}.", *result.notes, sep="\n")
