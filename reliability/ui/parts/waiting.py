"""How every page waits: slow work is asked for, runs in the background, shows its progress and can be cancelled."""

from collections.abc import Callable, Hashable

import streamlit as st

from reliability.parallel import Progress
from reliability.server.sign_in import gated_fragment
from reliability.ui.parts.jobs import Job
from reliability.ui.parts.session import Result, keep_in, kept_in
from reliability.ui.parts.text import plain, write

_AT_ONCE_SECONDS = 0.5
"""Work that ends within this time shows no progress."""
POLL_SECONDS = 0.25


def when_asked(
    slot: str,
    key: object,
    compute: Callable[[Progress], Result] | None,
    slow_part: Hashable,
    button: str,
    doing: str = "Learning from the cohort",
) -> Result | None:
    """The result of `compute`, kept for this user until `key` changes; or None, while it waits or runs.

    `slow_part` names what must be asked for with the button, and is empty or False if nothing must. Once asked for, it
    needs no asking again. Without `compute` the button is disabled. The work's InputError is raised here.
    """
    job: Job | None = kept_in(slot)
    is_pressed = st.session_state.get(button_key := f"ask/{slot}", False)
    was_asked = job is not None and job.slow_part == slow_part and not job.is_cancelled
    is_due = (job is None or job.key != key) and (not slow_part or was_asked)
    if compute and (is_pressed or is_due):
        if job:
            job.cancel()
        job = keep_in(slot, Job(compute, key, slow_part))
        job.wait(_AT_ONCE_SECONDS)
    is_current, is_running = job is not None and job.key == key, job is not None and job.is_running
    # Always one element, so that what follows keeps its place.
    with st.container(gap="xsmall"):
        if job and is_current and job.result is not None:
            return job.result
        if job and is_running:
            _progress(slot, doing if is_current else "Still running with the earlier choices")
        if is_current and is_running:
            return None
        st.button(button, type="primary", key=button_key, disabled=compute is None)
        if job and is_current and job.is_cancelled:
            write("It was cancelled.")
    if job and is_current and job.error:
        raise job.error.with_traceback(None)
    return None


def has_other_result(slot: str, key: object) -> bool:
    job: Job | None = kept_in(slot)
    return job is not None and job.key != key and job.result is not None


@gated_fragment(run_every=POLL_SECONDS)
def _progress(slot: str, doing: str) -> None:
    """It looks the job up each time, as Streamlit would keep an argument alive."""
    job: Job | None = kept_in(slot)
    if job is None or not job.is_running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.fraction, plain(f"{doing}: {job.fraction:.0%}. You may use other pages meanwhile."))
        if st.button("Cancel", key=f"cancel/{slot}"):
            job.cancel()
            st.rerun()
