"""Who is admitted, and the gate without the launcher. tests/browser/test_department_server.py signs in for real."""

from unittest import mock

import pytest
from streamlit.testing.v1 import AppTest

from reliability.server.settings import SETTINGS_VARIABLE, Allowed

ALLOWED = Allowed(users=("Visitor@University.test",), domains=("Kardio.test",))


@pytest.mark.parametrize("email", ["visitor@university.test", "VISITOR@university.TEST", "anyone@KARDIO.test"])
def test_a_listed_address_is_admitted_only_when_verified(email):
    assert ALLOWED.admits({"email": email, "email_verified": True})
    assert not ALLOWED.admits({"email": email})
    for unverified in (False, "false", None):
        assert not ALLOWED.admits({"email": email, "email_verified": unverified})


@pytest.mark.parametrize(
    "email",
    [
        "other@university.test",
        "xvisitor@university.test",
        "a@sub.kardio.test",
        "a@notkardio.test",
        "a@kardio.test.other.test",
        "a@kardio.test@other.test",
        "a@other.test@kardio.test",
        "a@\N{KELVIN SIGN}ardio.test",
        "kardio.test",
        "",
        None,
    ],
)
def test_a_near_miss_is_not_admitted(email):
    assert not ALLOWED.admits({"email": email, "email_verified": True})


def is_open(address):
    script = "import streamlit, reliability.server.sign_in as gate; gate.require_sign_in(); streamlit.text('data')"
    with (
        mock.patch("streamlit.get_option", return_value=address),
        mock.patch("reliability.server.sign_in.protect_process"),
    ):
        page = AppTest.from_string(script, default_timeout=60).run()
    assert not page.exception
    return len(page.text) == 1


def test_without_the_launcher_only_loopback_is_open(monkeypatch):
    monkeypatch.delenv(SETTINGS_VARIABLE, raising=False)
    assert [is_open(address) for address in ("127.0.0.1", "0.0.0.0", "192.0.2.1", None)] == [True, False, False, False]


def test_a_settings_file_that_goes_missing_closes_the_app(monkeypatch, tmp_path):
    monkeypatch.setenv(SETTINGS_VARIABLE, str(tmp_path / "gone.toml"))
    assert not is_open("127.0.0.1")
