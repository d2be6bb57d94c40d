"""The cohorts that a study runs on, and the arguments by which its command finds them."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition import definition_toml
from reliability.cohorts.reading.arrays_file import ArraysFile, read_arrays
from reliability.reports.workbench.catalog import Microarrays, Study
from reliability.ui.parts.cohorts.cohort_picker import OfferedCohort, entries
from reliability.ui.parts.cohorts.second_cohort import choose_second, read_second
from reliability.ui.parts.session import session_cached
from reliability.ui.parts.text import write
from reliability.ui.parts.uploads import Upload, held, upload

_ARRAYS, _SECOND = "study arrays", "second cohort"


@dataclass(frozen=True)
class Sources:
    cohorts: dict[str, Cohort]
    arguments: tuple[str, ...]
    definitions: dict[str, str] = field(default_factory=dict)
    """The definition files that the arguments name, with their text."""

    def __or__(self, other: "Sources") -> "Sources":
        return Sources(
            self.cohorts | other.cohorts, self.arguments + other.arguments, self.definitions | other.definitions
        )


def study_sources(study: Study[Any], cohort: Cohort, files: DeltaGenerator) -> Sources | None:
    """None while a file or an answer about it is awaited. The .npz files are asked for in `files`."""
    with files:
        if isinstance(study.takes, Microarrays):
            return _microarrays(study.takes)
        first = _arrays(study) or _named("cohort", _entry_of(cohort))
    if study.takes == "cohort" or "test" in first.cohorts:
        return first
    second = _second(first.cohorts["cohort"])
    return second and first | second


def _microarrays(wanted: Microarrays) -> Sources:
    name = wanted.name
    write("It runs on its own choice of cohorts, whichever is chosen in the menu.", style="small")
    with st.expander(f"Add the {name} data, which may not be shipped", expanded=held(name) is not None):
        file = upload(name, wanted.help, ["npz"])
    if file is None:
        return Sources({}, ())
    return Sources({name: _read_arrays(name, file, True).cohort}, (f"--{name}", file.name))


def _arrays(study: Study[Any]) -> Sources | None:
    with st.expander("Use an .npz file instead of this cohort", expanded=held(_ARRAYS) is not None):
        if (file := upload(_ARRAYS, "An .npz file with X and y, such as the USPS digits", ["npz"])) is None:
            return None
        gene_filter = st.checkbox("Clip, filter and log it, as microarrays", key="gene filter", persist_state="session")
        arrays = _read_arrays(_ARRAYS, file, gene_filter)
        split = (
            study.takes == "cohort and test"
            and arrays.is_test is not None
            and st.checkbox(
                "Take the rows that it marks as test for the second cohort",
                value=study.splits_arrays,
                key=f"split/{study.name}",
                persist_state="session",
            )
        )
    rows, features = arrays.cohort.values.shape
    write(f"This study uses {file.name} ({rows:,} rows, {features:,} features), not the cohort above.", style="title")
    cohorts = dict(zip(("cohort", "test"), arrays.split() if split else [arrays.cohort], strict=False))
    return Sources(cohorts, ("--cohort", file.name, *["--gene-filter"] * gene_filter, *["--split"] * split))


def _read_arrays(slot: str, file: Upload, gene_filter: bool) -> ArraysFile:
    return session_cached(
        f"upload/{slot}", (file.key, gene_filter), lambda: read_arrays(file.data, file.name, gene_filter)
    )


def _entry_of(cohort: Cohort) -> OfferedCohort:
    alike = [entry for entry in entries().values() if entry.definition == cohort.definition]
    return next((entry for entry in alike if entry.own == cohort), alike[0])


def _named(role: str, entry: OfferedCohort) -> Sources:
    if entry.own is None:
        return Sources({role: entry.load()}, (f"--{role}", entry.name))
    return Sources(
        {role: entry.own}, (f"--{role}", f"{role}.toml"), {f"{role}.toml": definition_toml(entry.definition)}
    )


def _second(cohort: Cohort) -> Sources | None:
    if (choice := choose_second(cohort, "Second cohort, such as a new hospital", _SECOND, "none")) is None:
        return Sources({}, ())
    if (second := read_second(cohort, choice, _SECOND)) is None:
        return None
    named = _named("test", second.entry) if second.entry else Sources({}, ())
    return named | Sources({"test": second.cohort}, second.arguments)
