"""The options that several commands share, and the cohorts they name."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from reliability.cli.terminal import print_notes
from reliability.errors import InputError
from reliability.models.registry import MODULES
from reliability.tables.question import Question, flag_for

if TYPE_CHECKING:
    from reliability.cohorts.cohort import Cohort
    from reliability.records.store import Store

Options = dict[str, tuple[Any, Any]]
"""Each parameter's name, with its type and default."""

CohortSource = Annotated[str, Option("--cohort", help="A cohort's name, a definition file, or a table with --outcome.")]
Model = Annotated[str, Option(help=f"The model: {', '.join(MODULES)}.")]
Epsilon = Annotated[float, Option(help="The accepted error of the prediction set.")]
Prior = Annotated[
    str | None, Option(help="The physicians' pre-test table, such as esc-2019, in place of the setting's.")
]
Setting = Annotated[
    str | None, Option(help="Where the patients are seen: clinic or cohort. By default the cohort's first.")
]
Prevalence = Annotated[
    list[str] | None,
    Option(help="The share who are ill where you see them, as 0.2 or 20%. With more diagnoses, repeat LABEL=SHARE."),
]


def word(help_text: str, *flags: str) -> tuple[Any, None]:
    return Annotated[str | None, Option(*flags, help=help_text)], None


def _words(help_text: str) -> tuple[Any, None]:
    return Annotated[list[str] | None, Option(help=f"{help_text} May be repeated.")], None


_SAVED = "saved:"
_NAMING_FILES = ("cohort", "definition", "test", "local", "store")
_VISIT = "Which of a patient's rows counts: by default the first. With every, each is a patient."
STORE: Options = {
    "store": word("The follow-up store's file. By default the app's own."),
    "user": word("In a server's store, act as the user with this e-mail address."),
}
COHORT: Options = STORE | {
    "outcome": word("The column of a cohort's table that holds the diagnosis."),
    "positive": word("The label that means ill; any others become the rest."),
    "ignore": _words("A column to leave out."),
    "keep": _words("A column to put back, although it was left out."),
    "patient": word("The column of a cohort's table that tells whose row each is."),
    "visit": (Annotated[Literal["first", "last", "joined", "every"] | None, Option(help=_VISIT)], None),
    "definition": word("Read the cohort's table by this definition."),
    "answer": _words("The answer to a question about a column, as COLUMN=CHOICE."),
    "coding": word("How a file is coded: uci for the heart disease archive's own rows."),
    "decimal": word("The files' decimal mark, . or , where it is in doubt."),
}
_SHEET, _ENCODING = "The sheet that holds the cohort.", "The encoding of the cohort's table, such as cp1251."
COHORT_FILE: Options = {
    "sheet": word(_SHEET, "--sheet", "--cohort-sheet"),
    "encoding": word(_ENCODING, "--encoding", "--cohort-encoding"),
}
COHORT_FILE_BESIDE_A_LIST: Options = {
    "sheet": word(_SHEET, "--cohort-sheet"),
    "encoding": word(_ENCODING, "--cohort-encoding"),
}
LOCAL: Options = {
    "local": word(
        "This hospital's confirmed patients, to rank among: a table, a cohort, or follow-up for the store's."
    ),
    "local_sheet": word("The sheet that holds the local patients."),
    "local_encoding": word("The encoding of the local patients' table."),
}
TEST: Options = {
    "test": word("A second cohort to be scored: a name, a definition file or a table."),
    "test_sheet": word("The sheet that holds the second cohort."),
    "test_encoding": word("The encoding of the second cohort's table."),
}


def taking(more: Options) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these options too, in its `**given`."""

    def extended(command: Callable[..., None]) -> Callable[..., None]:
        own = [each for each in signature(command).parameters.values() if each.kind != Parameter.VAR_KEYWORD]
        added = [Parameter(name, Parameter.KEYWORD_ONLY, default=d, annotation=k) for name, (k, d) in more.items()]
        command.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
        command.__signature__ = Signature([*own, *added])  # type: ignore[attr-defined]
        return command

    return extended


@contextmanager
def naming_flags(whose: str = "") -> Iterator[None]:
    """Turn a reader's questions into an error that names the flags which answer them."""
    try:
        yield
    except Question as first:
        lines = []
        for question in (first, *first.further):
            flag, choices = flag_for(question.option, whose), question.choices.items()
            lines += [str(question), *(f"  {flag} {_quoted(value)}: {meaning}" for value, meaning in choices)]
        raise InputError("\n".join(lines)) from None


def _quoted(value: str) -> str:
    return shlex.quote(value) if "'" in value else f"'{value}'"


def prevalence_of(given: Sequence[str] | None) -> float | dict[str, float] | None:
    from reliability.cohorts.setting import read_prevalence

    if not given:
        return None
    if len(given) == 1 and "=" not in given[0]:
        return read_prevalence(given[0])
    shares = {label.strip(): read_prevalence(share) for label, _, share in (each.rpartition("=") for each in given)}
    if "" in shares or len(shares) < len(given):
        raise InputError("Several prevalences must each read LABEL=SHARE, and each label may be given once.")
    return shares


def open_cohort(source: str, given: Mapping[str, Any]) -> "Cohort":
    """Load the cohort, and tell how it was read. A coding is for the user's tables, never for a named cohort's."""
    from reliability.cohorts.catalog import load_cohort

    if source.startswith(_SAVED):
        return _saved(source, given)
    as_they_are = ("outcome", "positive", "definition", "sheet", "encoding", "patient", "visit")
    with naming_flags("cohort"):
        cohort = load_cohort(
            source,
            ignore=given["ignore"] or (),
            keep=given["keep"] or (),
            answers=given["answer"] or (),
            coding=given["coding"] if _is_table(source) and given["definition"] else None,
            decimal=given["decimal"] if Path(source).is_file() else None,
            **{name: given[name] for name in as_they_are},
        )
    if Path(source).is_file():
        print_notes(cohort.notes)
    return cohort


def open_second(cohort: "Cohort", given: Mapping[str, Any], role: str = "test") -> "Cohort | None":
    """The cohort that --test or --local names, if any. A bare table is read by the first one's definition."""
    from reliability.cohorts.catalog import load_cohort

    reading: dict[str, Any] = {"answers": given["answer"] or (), "training": False}
    if not (source := given[role]):
        return None
    if source == "follow-up":
        from reliability.records.follow_up import FollowUp

        return FollowUp(store_of(given), cohort).confirmed()
    if source.startswith(_SAVED):
        saved = _saved(source, given)
        return replace(saved, source=saved.source and replace(saved.source, answers=tuple(reading["answers"])))
    if not _is_table(source):
        return load_cohort(source, positive=given["positive"], **reading)
    reading |= {name: given[name] for name in ("coding", "decimal")}
    reading |= {name: given[f"{role}_{name}"] for name in ("sheet", "encoding")}
    with naming_flags(role):
        second = load_cohort(source, definition=cohort.definition, **reading)
    print_notes(second.notes)
    return replace(second, definition=second.definition.replace(name=Path(source).name, title=Path(source).name))


def store_of(given: Mapping[str, Any]) -> "Store":
    from reliability.records.store import open_store

    store = open_store(given["store"])
    return replace(store, user=given["user"].lower(), sees_all_records=False) if given["user"] else store


def _saved(source: str, given: Mapping[str, Any]) -> "Cohort":
    from reliability.records.saved_cohorts import SavedCohorts

    return SavedCohorts(store_of(given)).load(source.removeprefix(_SAVED))


def input_files(given: Mapping[str, Any], *more: str | Path | None) -> Iterator[str | Path]:
    """The app's store, the files that the shared options name, `more`, and the tables of the definitions among them."""
    from reliability.cohorts.catalog import table_of
    from reliability.records.store import usual_path

    yield usual_path()
    for source in filter(None, (*map(given.get, _NAMING_FILES), *more)):
        yield from filter(None, (source, table_of(source)))


def _is_table(source: str) -> bool:
    return Path(source).is_file() and Path(source).suffix.lower() != ".toml"
