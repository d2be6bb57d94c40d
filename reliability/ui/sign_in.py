"""The gate in front of every page."""

import os
from pathlib import Path

import streamlit as st

from reliability.errors import InputError
from reliability.ui.privacy import protect_process
from reliability.ui.server_settings import SETTINGS_VARIABLE, read_settings


def require_sign_in() -> None:
    """Return if this user may see the app. Otherwise say why not, and stop the page."""
    # `streamlit run app.py` skips the launcher, so its checks are repeated here.
    protect_process()
    path = os.environ.get(SETTINGS_VARIABLE)
    try:
        # Read on each run, so that taking a user off the list needs no restart.
        settings = read_settings(Path(path) if path else None)
        settings.check_address(st.get_option("server.address") or "0.0.0.0")
    except InputError:
        st.error(
            "This server is closed, because its sign-in is not set up correctly. "
            "Its administrator can see why by starting it with the `hedgedx` command."
        )
        st.stop()
    if settings.auth is None:
        return
    if st.user.get("is_logged_in") is not True:
        st.title("HedgeDx")
        st.write("Sign in with your organisation's account to continue.")
        st.button("Sign in", type="primary", on_click=st.login)
        st.stop()
    if not settings.allowed.admits(st.user.to_dict()):
        st.title("HedgeDx")
        st.error("This account has no access. Ask the administrator to allow its verified e-mail address.")
        st.button("Sign out", on_click=st.logout)
        st.stop()
    st.sidebar.button("Sign out", on_click=st.logout)
