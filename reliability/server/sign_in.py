"""The gate in front of every page, and of the files that pages send and receive."""

import json

import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from reliability.errors import InputError
from reliability.server import internals
from reliability.server.privacy import protect_process
from reliability.server.settings import current_settings

_FILE_ROUTES = ("/media/", "/_stcore/upload_file/")


def require_sign_in() -> None:
    """Return if this user may see the app. Otherwise say why not, and stop the page."""
    # `streamlit run app.py` skips the launcher, so its checks are repeated here.
    protect_process()
    try:
        settings = current_settings()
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
        st.button("Sign in", on_click=st.login)
        st.stop()
    if not settings.allowed.admits(st.user.to_dict()):
        st.title("HedgeDx")
        st.error("This account has no access. Ask the administrator to allow its verified e-mail address.")
        st.button("Sign out", on_click=st.logout)
        st.stop()
    st.sidebar.button("Sign out", on_click=st.logout)


def guard_files(app: ASGIApp) -> ASGIApp:
    """Middleware. Streamlit itself gives a download to anyone who has its link, and takes uploads from anyone."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        is_file = scope["type"] == "http" and scope["path"].startswith(_FILE_ROUTES)
        refused = is_file and not _is_admitted(Request(scope))
        await (PlainTextResponse("Sign in first.", status_code=403) if refused else app)(scope, receive, send)

    return guarded


def _is_admitted(request: Request) -> bool:
    settings = current_settings()
    if settings.auth is None:
        return True
    signed_claims = internals.signed_claims(request)
    return signed_claims is not None and settings.allowed.admits(json.loads(signed_claims))
