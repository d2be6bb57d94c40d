"""A study's options as a form, derived from the catalog."""

from collections.abc import Iterable
from contextlib import suppress
from math import isfinite
from typing import Any

import streamlit as st

from reliability.cohorts.cohort import Cohort
from reliability.cohorts.patients import describe_findings, read_findings
from reliability.errors import InputError, Problem
from reliability.models.registry import MODULES, model_named
from reliability.reports.workbench.catalog import Study
from reliability.reports.workbench.options import FINDINGS, Chosen, Option
from reliability.ui.parts.patient.findings_form import FindingsForm
from reliability.ui.parts.text import plain

_WIDTH = 200
_TITLES = {name: model_named(name).title for name in MODULES}
_TITLES |= {"paper": "the paper's", "file": "as in the file", "alpha": "bare α"}


def study_settings(study: Study[Any], cohort: Cohort) -> dict[str, Any]:
    """A value for each option. One that would change nothing is not shown, and keeps its default."""
    chosen, faults = {each.name: each.default for each in study.options}, list[Problem]()

    def ask(options: Iterable[Option]) -> None:
        for option in filter(lambda each: each.matters(chosen, cohort), options):
            try:
                chosen[option.name] = _read(option, _widget(study, option, chosen, cohort))
            except InputError as error:
                faults.extend(error.problems)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        ask(each for each in study.main if each is not FINDINGS)
    if FINDINGS in study.main:
        form = FindingsForm(cohort.definition)
        with st.expander("One patient, for an interval of their own"):
            form.draw()
        values = read_findings(cohort.definition, form.findings, form.units)
        known = describe_findings(cohort.definition, values)
        chosen[FINDINGS.name] = tuple(f"{name}={value}" for name, value in known.items())
    with st.expander("More settings"), st.container(horizontal=True, vertical_alignment="bottom"):
        ask(sorted(study.more, key=lambda each: each.kind is bool))
    if faults:
        raise InputError(faults)
    return chosen


def _widget(study: Study[Any], option: Option, chosen: Chosen, cohort: Cohort) -> Any:
    label, key = plain(option.label), f"study/{study.name}/{option.name}"
    common: dict[str, Any] = {"help": plain(option.help), "persist_state": "session"}
    if option.kind is bool:
        return st.checkbox(label, option.default, key=key, **common)
    common |= {"placeholder": option.placeholder, "width": _WIDTH}
    if not option.offered and not option.choices:
        # Text, not a number box, which would round 1e-9 to nothing.
        start = "" if option.default in (None, ()) else f"{option.default:g}"
        return st.text_input(label, start, key=key, live=True, **common)
    titles = (
        option.offered(chosen, cohort) if option.offered else {each: _TITLES.get(each, each) for each in option.choices}
    )
    if len(titles) < 1 + bool(option.default):
        return option.default
    common |= {"format_func": titles.__getitem__, "key": f"{key}/{hash(tuple(titles))}"}
    if option.kind is tuple:
        common["width"] *= 2
        return tuple(st.multiselect(label, titles, **common))
    return st.selectbox(label, titles, list(titles).index(option.default) if option.default else None, **common)


def _read(option: Option, typed: Any) -> Any:
    if not isinstance(typed, str):
        return typed
    if not typed.strip():
        return option.default
    if option.kind is tuple:
        return tuple(word.rstrip(",;") for word in typed.split())
    with suppress(ValueError):
        if isinstance(value := option.kind(typed), str) or isfinite(value):
            return value
    kind = "a whole number" if option.kind is int else "a number with a decimal point, such as 0.5 or 1e-3"
    raise InputError(Problem(f"{option.label} must be {kind}.", value=typed))
