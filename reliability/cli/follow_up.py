"""`hedgedx follow-up`: the store that the app keeps its patients in."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, Typer

from reliability.cli import options
from reliability.cli.output import Output, check_output, format_for, printing_to, reporting_failure, write_sheet
from reliability.cli.terminal import print_notes, print_report, print_rows, progress_bar
from reliability.errors import InputError
from reliability.models.registry import DEFAULT

if TYPE_CHECKING:
    from reliability.records.follow_up import FollowUp

app = Typer(
    help="Confirm kept patients' diagnoses, and see how the answers did.", no_args_is_help=True, rich_markup_mode=None
)
_of_a_cohort = options.taking(options.COHORT | options.COHORT_FILE_BESIDE_A_LIST)
_of_the_store = options.taking(options.STORE)


def _follow_up(source: str, given: dict[str, Any], output: Path | None = None) -> "FollowUp":
    from reliability.records.follow_up import FollowUp

    store = options.store_of(given)
    check_output(output, options.input_files(given, source))
    return FollowUp(store, options.open_cohort(source, given))


@app.command()
@_of_the_store
def start(**given: Any) -> None:
    """Turn the store on. Patients that you keep are then written to this file."""
    from reliability.records.store import open_store

    print(open_store(given["store"], create=True).path)


@app.command()
@_of_a_cohort
def waiting(source: options.CohortSource = "cad", output: Output = None, **given: Any) -> None:
    """List who has no confirmed diagnosis. Fill in the last column of its --output, and give that to confirm."""
    from reliability.reports.clinic.sheets import waiting_sheet

    write_sheet(*waiting_sheet(_follow_up(source, given, output).waiting()), output, "table")


@app.command()
@_of_a_cohort
def confirm(
    what: Annotated[str, Argument(help="A patient's reference; or a table of references and diagnoses.")],
    diagnosis: Annotated[str | None, Argument(help="That patient's confirmed diagnosis.")] = None,
    source: options.CohortSource = "cad",
    correct: Annotated[bool, Option("--correct", help="Change diagnoses that were confirmed before.")] = False,
    file_sheet: Annotated[str | None, Option("--sheet", help="The sheet that holds the diagnoses.")] = None,
    file_encoding: Annotated[str | None, Option("--encoding", help="That table's encoding.")] = None,
    **given: Any,
) -> None:
    """Enter confirmed diagnoses: all of them, or none."""
    from reliability.records.outcomes_file import outcome_rows
    from reliability.tables.table import read_file, read_table

    follow_up = _follow_up(source, given)
    if diagnosis is not None:
        entered = follow_up.confirm({what: diagnosis}, correct)
    elif Path(what).is_file():
        table = read_table(read_file(Path(what)), what, file_sheet, encoding=file_encoding)
        entered = follow_up.confirm_rows(rows := outcome_rows(table, follow_up.cohort.definition), correct)
        print_notes([f"Rows with no diagnosis, passed over: {len(table) - len(rows):,}."] * (len(rows) < len(table)))
    else:
        raise InputError(f"'{what}' is no file. After a patient's reference, give the diagnosis.")
    print_notes([f"Diagnoses entered: {entered:,}."])


@app.command()
@_of_a_cohort
def audit(
    source: options.CohortSource = "cad",
    compare: Annotated[bool, Option("--compare", help="Also compare the ways to use what was learned.")] = False,
    model: options.Model = DEFAULT,
    epsilon: options.Epsilon = 0.05,
    shape: Annotated[Literal["table", "json"] | None, Option("--format", help="By default a table.")] = None,
    output: Output = None,
    **given: Any,
) -> None:
    """How is it doing here?"""
    from reliability.records.audit import audit
    from reliability.records.options import compare_options
    from reliability.reports.clinic.audit import audit_report
    from reliability.reports.clinic.ways import options_report
    from reliability.reports.files import json_text, plain_data

    chosen, follow_up = format_for(shape, output, ("table", "json")), _follow_up(source, given, output)
    with progress_bar("Comparing") as progress:
        ways = compare_options(follow_up.cohort, follow_up.confirmed(), model, epsilon, progress) if compare else None
    with printing_to(output):
        if chosen == "json":
            print(json_text(plain_data(audit(follow_up)) | {"options": ways}))
            return
        print_report(audit_report(audit(follow_up)))
        if ways:
            print_report(options_report(ways))


@app.command()
@_of_the_store
def export(output: Output = None, **given: Any) -> None:
    """Every record as a table: the findings, the answer given, and each diagnosis entered."""
    from reliability.reports.clinic.sheets import records_sheet

    store = options.store_of(given)
    check_output(output, options.input_files(given))
    write_sheet(*records_sheet(store), output, "csv")


@app.command()
@_of_the_store
def delete(reference: str, **given: Any) -> None:
    """Remove every record under this reference, and every trace of it."""
    print_notes([f"Records deleted: {options.store_of(given).delete(reference)}."])


@app.command()
@_of_the_store
def backup(target: Path, **given: Any) -> None:
    """Copy the store to a new file. The app may be running."""
    with reporting_failure(target):
        options.store_of(given).back_up(target)


@app.command()
@_of_the_store
def cohorts(**given: Any) -> None:
    """List the saved cohorts. Any command takes one as --cohort saved:TITLE."""
    from reliability.records.saved_cohorts import SavedCohorts

    saved = SavedCohorts(options.store_of(given)).listed()
    print_rows(("Title", "Owner", "Shared"), ((each.title, each.owner, "yes" * each.shared) for each in saved))
