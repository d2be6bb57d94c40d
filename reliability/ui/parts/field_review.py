"""The proposed fields of an own cohort, as a table to review and edit."""

from collections.abc import Hashable
from typing import Any

import pandas as pd
import streamlit as st

from reliability.cohorts.review.proposal import Proposal
from reliability.cohorts.review.revision import Edit, revise
from reliability.tables.table import Table
from reliability.ui.parts.text import bullets, write
from reliability.ui.parts.widgets import session_cached

_COLUMNS = {
    "included": st.column_config.CheckboxColumn("Use", width=66),
    "column": st.column_config.TextColumn("Column", disabled=True),
    "label": st.column_config.TextColumn("Shown as"),
    "kind": st.column_config.SelectboxColumn("Kind", options=["number", "category"]),
    "unit": st.column_config.TextColumn("Unit"),
    "step": st.column_config.TextColumn("Work-up step", help="Findings with the same step are obtained together."),
    "levels": st.column_config.TextColumn("Levels, or why it is left out", disabled=True, width="large"),
}
_MOST_WARNINGS = 40


def review_fields(proposal: Proposal, table: Table, key: Hashable) -> Proposal:
    """The proposal with the user's edits, which outlive a change of page as the editor's own state does not."""
    outcome = proposal.definition.outcome
    edits: dict[str, Edit] = session_cached("field edits", (key, outcome.column), dict)
    key = (key, outcome.model_dump_json())
    editor = f"field editor/{hash(key)}"
    if editor not in st.session_state:
        st.session_state["field rows"] = [row | edits.get(row["column"], {}) for row in _rows(proposal)]
    write("Untick a column that would not be known at the time of diagnosis.", style="small")
    edited = st.data_editor(
        pd.DataFrame(st.session_state["field rows"]),
        column_config=_COLUMNS,
        hide_index=True,
        placeholder="",
        key=editor,
        alt="The proposed findings",
    )
    for before, after in zip(_rows(proposal), edited.fillna("").to_dict("records"), strict=True):
        changes: Any = {name: after[name] for name in Edit.__annotations__ if after[name] != before[name]}
        edits[before["column"]] = changes
    made = {column: edit for column, edit in edits.items() if edit}
    revised = session_cached(
        "field revision", (key, repr(made)), lambda: revise(proposal, table, made) if made else proposal
    )
    if warnings := [warning.sentence for warning in revised.warnings]:
        write("To check:", style="title")
        more = [f"And {len(warnings) - _MOST_WARNINGS:,} more."] if len(warnings) > _MOST_WARNINGS else []
        bullets([*warnings[:_MOST_WARNINGS], *more])
    return revised


def _rows(proposal: Proposal) -> list[dict[str, Any]]:
    definition = proposal.definition
    used = (
        (True, field.name, field.label, field.kind, field.unit or "", field.step or "", ", ".join(field.levels))
        for field in definition.fields
    )
    left_out = ((False, column, "", "", "", "", reason) for column, reason in definition.left_out.items())
    return [dict(zip(_COLUMNS, row, strict=True)) for row in (*used, *left_out)]
