"""The proposed fields of an own cohort: all of them in a table, and one at a time in full."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from reliability.cohorts.definition import Definition
from reliability.cohorts.review.overview import column_overview
from reliability.cohorts.review.proposal import Proposal
from reliability.cohorts.review.revision import Edit, header_of, revise
from reliability.errors import InputError
from reliability.tables.question import Question
from reliability.tables.table import Table
from reliability.ui.parts.cohorts.field_editor import Attempt, edit_field
from reliability.ui.parts.session import session_cached
from reliability.ui.parts.text import bullets, show_error, write

_COLUMNS = {
    "included": st.column_config.CheckboxColumn("Use", width=66),
    "column": st.column_config.TextColumn("Column", disabled=True),
    "label": st.column_config.TextColumn("Shown as"),
    "step": st.column_config.TextColumn("Work-up step", help="Findings with the same step are obtained together."),
    "gaps": st.column_config.NumberColumn("Gaps", disabled=True, width=66),
    "holds": st.column_config.TextColumn("Range or levels", disabled=True, width="large"),
}
_MOST_REMARKS = 40


def review_fields(proposal: Proposal, table: Table, key: Hashable, answers: Sequence[str]) -> Proposal:
    """The proposal with the user's edits, which outlive a change of page as the widgets' own state does not."""
    edits: dict[str, Edit] = session_cached("field edits", (key, proposal.definition.outcome.column), dict)
    grid, remarks, state = st.container(), st.container(), (key, proposal.definition, tuple(answers))

    def revised_by(wanted: dict[str, Edit]) -> Proposal:
        columns = set(_columns(proposal.definition))
        made = {column: edit for column, edit in wanted.items() if edit and column in columns}
        return session_cached(
            "field revision", (state, repr(made)), lambda: revise(proposal, table, made, answers) if made else proposal
        )

    def attempt(column: str, edit: Any) -> None:
        earlier: Any = edits.get(column, {})
        # What was set for a number does not suit a category.
        edit = {name: each for name, each in earlier.items() if "kind" not in edit or name in _COLUMNS} | edit
        with suppress(Question):  # It is put to the user on the next run.
            revised_by(edits | {column: edit})
        edits[column] = edit

    revised = revised_by(edits)
    with grid:
        write("Untick a column that would not be known at the time of diagnosis.", style="small")
        _show_grid(proposal.definition, revised.definition, table, attempt)
    with remarks:
        if sentences := [remark.sentence for remark in revised.remarks]:
            write("To check:", style="title")
            more = [f"And {len(sentences) - _MOST_REMARKS:,} more."] * (len(sentences) > _MOST_REMARKS)
            bullets([*sentences[:_MOST_REMARKS], *more])
    edit_field(revised.definition, f"field/{hash(key)}", attempt)
    return replace(revised, definition=_with_ordered_steps(revised.definition, hash(key)))


def _columns(definition: Definition) -> list[str]:
    return [*map(header_of, definition.fields), *definition.left_out]


def _show_grid(proposed: Definition, definition: Definition, table: Table, attempt: Attempt) -> None:
    columns = _columns(proposed)
    held = session_cached("column overview", (id(table), definition), lambda: column_overview(table, definition))
    rows = [
        (bool(field), column, field.label if field else "", (field and field.step) or "", *held.get(column, (None, "")))
        for column in columns
        for field in [definition.find(column)]
    ]
    # The grid keeps its place while edits succeed. After one that failed, a new grid shows what is in force.
    faults = st.session_state.setdefault("field faults", [])
    key = f"field grid/{hash(proposed)}/{len(faults)}"

    def keep() -> None:
        for row, changes in st.session_state[key]["edited_rows"].items():
            given = {name: value.strip() if isinstance(value, str) else value for name, value in changes.items()}
            edit = {name: value if name == "included" else value or None for name, value in given.items()}
            edit |= {"label": columns[row]} if edit.get("label", "") is None else {}
            if any((value or None) != (rows[row][list(_COLUMNS).index(name)] or None) for name, value in edit.items()):
                try:
                    attempt(columns[row], edit)
                except InputError as error:
                    faults.append(error)

    st.data_editor(
        pd.DataFrame(rows, columns=list(_COLUMNS)),
        column_config=_COLUMNS,
        hide_index=True,
        placeholder="",
        key=key,
        on_change=keep,
        alt="The proposed findings",
    )
    for error in faults[st.session_state.get("field faults shown", 0) :]:
        show_error(error)
    st.session_state["field faults shown"] = len(faults)


def _with_ordered_steps(definition: Definition, key: int) -> Definition:
    if len(definition.steps) < 2:
        return definition
    first = st.multiselect(
        "The steps of the work-up, in order",
        definition.steps,
        placeholder=", ".join(definition.steps),
        key=f"steps/{key}/{sorted(definition.steps)}",
        persist_state="session",
        help="Choose them from first to last. Any that you leave out follow.",
    )
    return definition.replace(steps=tuple(dict.fromkeys([*first, *definition.steps]))) if first else definition
