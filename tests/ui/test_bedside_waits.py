import pytest
from streamlit.testing.v1 import AppTest

from reliability import Method
from reliability.clinical.fitting.findings_model import is_prepared
from tests.stepped import stepped_cohort


def script(cohort):
    import streamlit as st

    from reliability import Method, assess
    from reliability.ui.parts.patient.bedside import Patient, show_bedside

    findings = {"size": 0.1, "noise": 0.1} | st.session_state.get("more", {})
    show_bedside(Patient(cohort, "one", "", findings, {}, Method(), None, {}, assess(cohort, findings)))


@pytest.mark.parametrize(("view", "patients", "needed"), [("Work-up", 81, (1,)), ("Next test", 82, (1, 2, 3))])
def test_a_slow_model_waits_for_its_button_and_no_old_result_stays(monkeypatch, view, patients, needed):
    monkeypatch.setattr(Method, "is_slow", lambda *_: True)
    cohort = stepped_cohort(patients)
    app = AppTest.from_function(script, args=(cohort,), default_timeout=60).run()

    def shows_a_table():
        assert not app.exception
        return any("<table>" in element.proto.body for element in app.get("html"))

    app.segmented_control[0].set_value(view).run()
    assert not is_prepared(cohort, needed, Method()) and not shows_a_table()
    app.button[0].click().run()
    assert is_prepared(cohort, needed, Method()) and shows_a_table()
    app.session_state["more"] = {"size": None, "hint": cohort.definition.fields[0].levels[0]}
    app.run()
    assert app.button[0].label.startswith("Calculate") and not shows_a_table()
