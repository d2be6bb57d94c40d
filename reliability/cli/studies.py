"""`hedgedx study`: one command for each study of the catalog."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option, Typer

from reliability.cli import options
from reliability.cli.output import Output, check_output, format_for, printing_to, reporting_failure
from reliability.cli.terminal import print_notes, print_report, progress_bar
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.reading.arrays_file import ArraysFile, read_arrays
from reliability.errors import InputError
from reliability.evaluation.studies.spreading import cluster
from reliability.reports.workbench import options as study_options
from reliability.reports.workbench.catalog import STUDIES, Microarrays, Study
from reliability.reports.workbench.document import document
from reliability.reports.workbench.exports import exported_files, markdown, study_json
from reliability.reports.workbench.running import Finished, Request, run_study
from reliability.tables.table import read_file
from reliability.writing import write_whole

app = Typer(
    help="Run a research study on a cohort.",
    no_args_is_help=True,
    rich_markup_mode=None,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_COHORT_HELP = "A cohort's name, a definition file, a table with --outcome, or an .npz file with X and y."
_GeneFilter = Annotated[bool, Option("--gene-filter", help="Clip, filter and log an .npz file of microarrays.")]
_Split = Annotated[bool, Option("--split", help="Take the second cohort from the .npz file, by its is_test.")]

_COHORT = options.COHORT | options.COHORT_FILE
_TEST = options.TEST | {"split": (_Split, False)}
_FORMATS = ("table", "json", "markdown", "html")
_OUTPUT: options.Options = {
    "shape": (Annotated[Literal[_FORMATS] | None, Option("--format", help="By default a table.")], None),
    "output": (Output, None),
    "out": (Annotated[Path | None, Option(help="A folder for every table as CSV, and every figure.")], None),
    "figures": (Annotated[Literal["svg", "png"], Option(help="The format of the figures in --out.")], "svg"),
    "scheduler": (Annotated[str | None, Option(help="A Dask scheduler. The cohort travels to its workers.")], None),
}


def _source_options(study: Study[Any]) -> options.Options:
    if isinstance(study.takes, Microarrays):
        return {study.takes.name: options.word(f"{study.takes.help}.")}
    first = {"cohort": (Annotated[str, Option(help=_COHORT_HELP)], study.example_cohort)}
    return first | (_TEST if study.takes == "cohort and test" else {}) | _COHORT | {"gene_filter": (_GeneFilter, False)}


def _typer_option(option: study_options.Option) -> tuple[Any, Any]:
    if option.kind is tuple:
        return Annotated[list[str] | None, Option(option.flag, help=f"{option.help} May be repeated.")], None
    kind = Literal[option.choices] if option.choices else option.kind | None if option.default is None else option.kind
    flag = f"{option.flag}/{option.off_flag}" if option.kind is bool else option.flag
    return Annotated[kind, Option(flag, help=option.help)], option.default


def _command(study: Study[Any]) -> Callable[..., None]:
    sources = _source_options(study)

    @options.taking(sources | {option.name: _typer_option(option) for option in study.options} | _OUTPUT)
    def run(**given: Any) -> None:
        settings = {o.name: tuple(given[o.name] or ()) if o.kind is tuple else given[o.name] for o in study.options}
        named = {name: given[name] for name in sources}
        chosen = format_for(given["shape"], given["output"], _FORMATS)
        own_files = named.values() if isinstance(study.takes, Microarrays) else ()
        check_output(given["output"], options.input_files(named, *own_files))
        request = Request(study, settings, _cohorts(study, named), tuple(_arguments(named)))
        ignored = [
            each.flag for each in study.options if each not in request.options and settings[each.name] != each.default
        ]
        print_notes([f"Of no effect with these settings: {', '.join(ignored)}."] * bool(ignored))
        with cluster(given["scheduler"]), progress_bar("Running the study") as progress:
            finished = run_study(request, progress)
        with printing_to(given["output"]):
            _print(finished, chosen)
        if given["out"] is not None:
            _write(finished, given["out"], given["figures"])

    return run


def _arguments(named: dict[str, Any]) -> Iterator[str]:
    """The options that named the cohorts, as they were typed."""
    for name, value in named.items():
        for each in value if isinstance(value, list) else [value]:
            if each is not None and each is not False:
                yield "--" + name.replace("_", "-")
                yield from [] if each is True else [each]


def _cohorts(study: Study[Any], named: dict[str, Any]) -> dict[str, Cohort]:
    if isinstance(study.takes, Microarrays):
        return {name: _arrays(file, gene_filter=True).cohort for name, file in named.items() if file}
    source, test, reading = named["cohort"], named.get("test"), {name: named[name] for name in _COHORT}
    if _is_arrays(source):
        if misplaced := [name for name, value in reading.items() if value and name not in options.STORE]:
            raise InputError(f"--{misplaced[0]} is for a table, and does not apply to an .npz file.")
        arrays = _arrays(source, named["gene_filter"])
        if named.get("split"):
            if test:
                raise InputError("--split and --test each give a second cohort. Choose one.")
            return dict(zip(("cohort", "test"), arrays.split(), strict=True))
        cohort = arrays.cohort
    elif named["gene_filter"] or named.get("split"):
        raise InputError("--gene-filter and --split apply only where the cohort is an .npz file.")
    else:
        cohort = options.open_cohort(source, named)
    if test and _is_arrays(test):
        return {"cohort": cohort, "test": _arrays(test, named["gene_filter"]).cohort}
    second = options.open_second(cohort, named) if test else None
    return {"cohort": cohort} if second is None else {"cohort": cohort, "test": second}


def _is_arrays(source: str) -> bool:
    return source.lower().endswith(".npz")


def _arrays(source: str, gene_filter: bool) -> ArraysFile:
    arrays = read_arrays(read_file(Path(source)), Path(source).name, gene_filter)
    print_notes(arrays.cohort.notes)
    return arrays


def _print(finished: Finished, output: str) -> None:
    if output == "json":
        print(study_json(finished))
    elif output == "markdown":
        print(markdown(finished), end="")
    elif output == "html":
        print(document(finished), end="")
    else:
        print_report(finished.report)
        print(*finished.provenance.lines, f"To repeat it: {finished.provenance.command}", sep="\n")


def _write(finished: Finished, folder: Path, figures: str) -> None:
    files = exported_files(finished, [figures])
    with reporting_failure(folder):
        if taken := [name for name in files if (folder / name).exists()]:
            raise InputError(f"'{folder}' already holds {taken[0]}, so nothing was written. Name another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(folder, files)
    print_notes([f"Wrote {len(files)} files to {folder}."])


for _study in STUDIES.values():
    app.command(_study.name, help=f"{_study.question} {_study.about}", short_help=_study.question)(_command(_study))
