import threading

import pytest
from streamlit.testing.v1 import AppTest

from reliability import InputError
from reliability.ui.parts.jobs import Job


@pytest.mark.parametrize("dropped", [False, True], ids=["cancelled", "dropped with its session"])
def test_the_work_really_stops(dropped):
    stopped = threading.Event()

    def endless(progress):
        try:
            while not stopped.wait(0.001):
                progress(0.5)
        finally:
            stopped.set()

    job = Job(endless)
    assert job.is_running
    if dropped:
        del job
    else:
        job.cancel()
    assert stopped.wait(30)


def test_an_unexpected_error_shows_no_patient(caplog, capfd):
    name = "Müller, 57"
    job = Job(lambda _: {}[name])
    job.wait(30)
    assert "KeyError" in str(job.error)
    assert "KeyError" in caplog.text
    assert "Müller" not in "".join([str(job.error), caplog.text, *capfd.readouterr()])


def script(work):
    import streamlit as st

    from reliability.ui.parts.text import explained
    from reliability.ui.parts.waiting import when_asked

    key, slow_part = st.session_state["choice"]
    with explained():
        st.text(when_asked("slot", key, lambda progress: work(key, progress), slow_part, "Go"))


def opened(work):
    app = AppTest.from_function(script, args=(work,), default_timeout=30)

    def choose(*choice):
        app.session_state["choice"] = choice
        return seen()

    def seen():
        app.run()
        assert not app.exception
        return [button.label for button in app.button], [text.value for text in app.text]

    return app, choose, seen


def test_slow_work_is_asked_for_once_and_no_result_is_shown_for_other_choices():
    app, choose, seen = opened(lambda key, _: f"for {key}")
    assert choose("a", False) == ([], ["for a"])
    assert choose("b", "large") == (["Go"], ["None"])
    app.button[0].click()
    assert seen() == ([], ["for b"])
    assert choose("c", "large") == ([], ["for c"])
    assert choose("d", "another") == (["Go"], ["None"])


def test_work_is_stopped_by_cancel_and_by_other_choices_and_can_be_started_again():
    stopped = {key: threading.Event() for key in "ab"}

    def work(key, progress):
        try:
            while not stopped[key].wait(0.001):
                progress(0.5)
            return f"for {key}"
        finally:
            stopped[key].set()

    app, choose, seen = opened(work)
    assert choose("a", False) == choose("b", False) == (["Cancel"], ["None"])
    assert stopped["a"].wait(30) and not stopped["b"].is_set()
    app.button[0].click()
    assert seen() == (["Go"], ["None"])
    assert stopped["b"].wait(30)
    app.button[0].click()
    assert seen() == ([], ["for b"])


def test_bad_input_in_the_background_is_shown_on_the_page():
    def refuse(key, _):
        raise InputError("Too few patients.")

    app, choose, _ = opened(refuse)
    assert choose("a", False) == (["Go"], [])
    assert "Too few patients." in app.get("html")[0].proto.body
