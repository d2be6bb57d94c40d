"""What one user's session keeps between runs. Streamlit's own caches are shared between users."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

Result = TypeVar("Result")


def kept_in(slot: str) -> Any:
    return st.session_state.get(f"cached/{slot}")


def keep_in(slot: str, value: Result) -> Result:
    st.session_state[f"cached/{slot}"] = value
    return value


def session_cached(slot: str, key: Hashable, compute: Callable[[], Result]) -> Result:
    """`compute()`, kept until the slot is asked for another key."""
    kept = kept_in(slot)
    return (kept if kept and kept[0] == key else keep_in(slot, (key, compute())))[1]


def forget(prefix: str) -> None:
    """Empty the slots that begin with `prefix`."""
    for name in [name for name in st.session_state if str(name).startswith(f"cached/{prefix}")]:
        del st.session_state[name]
