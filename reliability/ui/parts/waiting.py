"""Work that waits to be asked for when it is slow, and shows its progress."""

from collections.abc import Callable, Hashable

import streamlit as st

from reliability.parallel import Progress
from reliability.ui.parts.widgets import Result, is_session_cached, progress_bar, session_cached


def when_asked(
    slot: str,
    key: Hashable,
    compute: Callable[[Progress], Result],
    slow_part: Hashable,
    button: str,
    doing: str = "Learning from the cohort",
) -> Result | None:
    """`compute`, remembered for this user until `key` changes; or None, while its button waits to be pressed.

    `slow_part` names the slow work, which is asked for once, and is empty or False if there is none.
    """
    asked = st.session_state.setdefault("slow work asked for", set())
    if slow_part and slow_part not in asked and not is_session_cached(slot, key):
        st.button(button, type="primary", key=f"ask/{slot}", on_click=asked.add, args=(slow_part,))
        return None

    def with_progress() -> Result:
        with progress_bar(doing) as progress:
            return compute(progress)

    # A container of its own keeps what follows in its place, whether or not a bar is drawn.
    with st.container():
        return session_cached(slot, key, with_progress)
