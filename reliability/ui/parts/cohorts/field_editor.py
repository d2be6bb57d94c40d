"""Everything that a definition can say of one finding."""

from collections.abc import Callable
from typing import Any, get_args

import streamlit as st

from reliability.cohorts.definition import Definition
from reliability.cohorts.definition.fields import Field, Kind, OfSeveral
from reliability.cohorts.review.revision import header_of
from reliability.cohorts.review.units import other_units_text, read_other_units
from reliability.errors import InputError
from reliability.tables.cells import is_number, number, text
from reliability.ui.parts.text import explained, write

Attempt = Callable[[str, Any], None]
"""Makes an edit to a column, or raises InputError."""


def edit_field(definition: Definition, key: str, attempt: Attempt) -> None:
    name = st.selectbox(
        "Finding to set in full: its kind, unit, limits, gap codes or levels",
        [field.name for field in definition.fields],
        index=None,
        key=f"{key}/chosen",
        persist_state="session",
        width=480,
    )
    if name is None:
        return
    field = definition.field(name)
    key = f"{key}/{hash(field.model_dump_json())}"
    with st.container(border=True), explained():
        kind = st.segmented_control("Kind", get_args(Kind), default=field.kind, required=True, key=f"{key}/kind")
        if kind != field.kind:
            attempt(header_of(field), {"kind": kind})
            st.rerun()
        with st.form(key, border=False):
            typed = (_category if field.levels else _number)(field) | _either(field, definition)
            is_applied = st.form_submit_button("Apply", type="primary")
        if is_applied:
            attempt(header_of(field), _edit(field, typed))
            st.rerun()


def _number(field: Field) -> dict[str, Any]:
    low, high = map(text, field.limits) if field.limits else ("", "")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        typed: dict[str, Any] = {
            "unit": st.text_input("Unit of the table's values (this only relabels them)", field.unit or ""),
            "other_units": st.text_input(
                "Other units for patients (these are converted)",
                other_units_text(field.other_units),
                placeholder="mg/dL; µmol/L = 88.4",
                help="Where the factor depends on the substance, say how many of the other unit make one of the first.",
            ),
        }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        typed["limits"] = st.text_input("Lowest possible", low), st.text_input("Highest possible", high)
        typed["integer"] = st.checkbox("Whole numbers only", field.integer)
    write(
        "A value in the table that is beyond these limits is read as not known. A patient's is refused.", style="small"
    )
    return typed


def _category(field: Field) -> dict[str, Any]:
    levels = st.text_area("Levels, one a line, in their order", "\n".join(field.levels), height="content")
    return {"levels": levels, "ordered": st.checkbox("They go from least to most", field.ordered)}


def _either(field: Field, definition: Definition) -> dict[str, Any]:
    def chosen(label: str, options: tuple[str, ...], current: str | None, none: str) -> str | None:
        index = ("", *options).index(current or "")
        return st.selectbox(label, ("", *options), index, lambda each: each or none, filter_mode=None) or None

    with st.container(horizontal=True, vertical_alignment="bottom"):
        typed: dict[str, Any] = {
            "missing": st.text_input("Codes for not known", "; ".join(field.missing), placeholder="999; refused")
        }
        if labels := definition.outcome.labels:
            typed["toward"] = chosen("A higher value points to", labels, field.toward, "not said")
        if definition.visit == "joined":
            typed["of_several"] = chosen("Of several values, take", get_args(OfSeveral), field.of_several, "ask")
    typed["help"] = st.text_input("Hint on the form", field.help)
    typed["caution"] = st.text_input("Caution beside every result that uses it", field.caution)
    return typed


def _edit(field: Field, typed: dict[str, Any]) -> dict[str, Any]:
    edit = typed | {"missing": _parts(typed["missing"], ";")}
    if field.levels:
        return edit | {"levels": _parts(typed["levels"], "\n")}
    ends, unit = [each.strip() for each in typed["limits"]], typed["unit"].strip() or None
    if any(ends) and not all(map(is_number, ends)):
        raise InputError("Give both the lowest and the highest possible value as numbers, or neither.")
    is_stale = unit != field.unit and typed["other_units"] == other_units_text(field.other_units)
    others = {} if is_stale else read_other_units(typed["other_units"], unit)
    return edit | {"unit": unit, "other_units": others, "limits": tuple(map(number, ends)) if any(ends) else None}


def _parts(typed: str, separator: str) -> list[str]:
    return [part.strip() for part in typed.split(separator) if part.strip()]
