"""A category's control, for the form and for what-if."""

import streamlit as st

from reliability.cohorts.definition.fields import Field
from reliability.ui.parts.text import plain

NOT_KNOWN = "not known"
MOST_BUTTONS = 5


def pick_level(field: Field, label: str, key: str, help_text: str | None = None) -> str | None:
    """Buttons, or a list that no key can change unseen: Esc cannot empty it, and it takes no typing for Tab to drop."""
    if len(field.levels) <= MOST_BUTTONS:
        return st.segmented_control(
            label,
            field.levels,
            key=key,
            help=help_text,
            format_func=plain,
            wrap=True,
            size="small",
            persist_state="session",
        )
    chosen = st.selectbox(
        label,
        ("", *field.levels),
        format_func=lambda level: level or NOT_KNOWN,
        key=key,
        help=help_text,
        placeholder=NOT_KNOWN,
        filter_mode=None,
        width=190,
        persist_state="session",
    )
    return chosen or None
