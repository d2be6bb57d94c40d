"""Every reach into the private parts of Streamlit and Starlette. Check each when their versions change."""

import sys
from pathlib import Path

from starlette.formparsers import MultiPartParser
from starlette.requests import Request
from streamlit import config, net_util
from streamlit.web.server.starlette.starlette_auth_routes import _get_cookie_value_from_request
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME


def keep_uploads_in_memory() -> None:
    """Past 1 MB an upload would be spooled to a temporary file. Streamlit bounds its size."""
    _replace(MultiPartParser, "spool_max_size", sys.maxsize)


def stop_address_lookups() -> None:
    """A connection from an unknown origin would make Streamlit ask outside services for this machine's addresses."""
    for lookup in ("get_external_ip", "get_internal_ip"):
        _replace(net_util, lookup, lambda: None)


def read_configuration_only_from(folder: Path) -> None:
    _replace(config, "get_config_files", lambda file_name: [str(folder / file_name)])


def signed_claims(request: Request) -> bytes | None:
    """The JSON in the user's cookie, if its signature is right."""
    return _get_cookie_value_from_request(request, USER_COOKIE_NAME)


def _replace(owner: object, name: str, value: object) -> None:
    # Setting a name that has since been renamed would succeed, and protect nothing.
    getattr(owner, name)
    setattr(owner, name, value)
