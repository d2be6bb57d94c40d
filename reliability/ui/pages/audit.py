"""How the answers given here have turned out, and what to make of that."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from reliability.cohorts.cohort import Cohort
from reliability.cohorts.limits import LEAST_PEERS
from reliability.records.audit import audit
from reliability.records.follow_up import FollowUp
from reliability.records.options import TOO_FEW, can_stand_alone, compare_options
from reliability.reports.clinic.audit import audit_report
from reliability.reports.clinic.ways import options_report
from reliability.reports.numbers import chance
from reliability.ui import menu
from reliability.ui.parts.cohorts.cohort_picker import own_cohorts, use_own_cohort
from reliability.ui.parts.cohorts.second_cohort import CONFIRMED_HERE, choose_local, confirmed_here
from reliability.ui.parts.patient.setting_picker import choose_prevalence
from reliability.ui.parts.report_view import show_report
from reliability.ui.parts.store_switch import needed_store
from reliability.ui.parts.text import explained, heading, write
from reliability.ui.parts.waiting import when_asked
from reliability.ui.parts.widgets import pick_epsilon, pick_method
from reliability.words import listed

_HAS_CHOSEN = "audit/has chosen"


def audit_page(cohort: Cohort) -> None:
    if st.session_state.pop(_HAS_CHOSEN, False):
        st.switch_page(menu.PATIENT)
    if (store := needed_store("audit")) is None:
        return
    follow_up = FollowUp(store, cohort)
    with explained():
        result = audit(follow_up)
        show_report(audit_report(result))
        if result.confirmed:
            heading("Use what was learned")
            if result.waiting_differ:
                write(
                    "Confirm more of those who wait first: the confirmed are no fair sample of the clinic.",
                    style="title",
                )
            if cohort.filed_under:
                write("These patients are the cohort now. To renew it, choose the one that they began with.")
            else:
                _offer(cohort, confirmed_here(follow_up))


def _offer(cohort: Cohort, here: Cohort) -> None:
    shares = listed([f"{label} {chance(share)}" for label, share in zip(cohort.labels, here.shares, strict=True)])
    is_enough = here.tells_prevalence
    write("Nothing changes until you choose it." + f" The local prevalence is: {shares}." * is_enough)
    earlier = next((key for key, own in own_cohorts().items() if own.filed_under == here.filed_under), None)

    def use_prevalence() -> None:
        choose_local(cohort, None)
        choose_prevalence(cohort, here.shares)

    with st.container(horizontal=True):
        _choice("Use the local prevalence", use_prevalence, None if is_enough else TOO_FEW)
        _choice("Rank among our patients", partial(choose_local, cohort, CONFIRMED_HERE))
        why_not = None if can_stand_alone(here) else f"This needs {LEAST_PEERS} confirmed patients with each diagnosis."
        _choice("Make them a cohort", partial(use_own_cohort, here, earlier), why_not)
    if not is_enough:
        write(f"Which is best now? {TOO_FEW}", style="small")
        return
    with st.container(horizontal=True):
        method, epsilon = pick_method(), pick_epsilon()
    key = cohort.digest, here.digest, method, epsilon
    ways = when_asked(
        "options",
        key,
        lambda progress: compare_options(cohort, here, method, epsilon, progress),
        key,
        "Which is best now?",
    )
    if ways:
        show_report(options_report(ways))


def _choice(label: str, apply: Callable[[], None], why_not: str | None = None) -> None:
    def choose() -> None:
        apply()
        st.session_state[_HAS_CHOSEN] = True

    st.button(label, on_click=choose, disabled=bool(why_not), help=why_not)
