"""Any study as a page: its form, its background job, its report and its exports."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from reliability.cohorts.cohort import Cohort
from reliability.reports.report import Chart, ReportTable
from reliability.reports.workbench.catalog import STUDIES, Study
from reliability.reports.workbench.document import document
from reliability.reports.workbench.exports import IMAGE_KINDS, exported_files, file_stem, part_file, zipped
from reliability.reports.workbench.running import Finished, Request, run_study
from reliability.server.sign_in import gated_fragment
from reliability.ui.parts.cohorts.cohort_picker import choose_cohort, entries
from reliability.ui.parts.report_view import show_report, show_table
from reliability.ui.parts.studies.form import study_settings
from reliability.ui.parts.studies.sources import Sources, study_sources
from reliability.ui.parts.text import bullets, explained, heading, plain, write
from reliability.ui.parts.waiting import has_other_result, when_asked


def study_page(cohort: Cohort, *names: str) -> None:
    """With several studies, the user picks one by its question."""
    name = names[0]
    if len(names) > 1:
        name = st.radio(
            "Question",
            names,
            format_func=lambda name: plain(STUDIES[name].question),
            key=f"study/{'/'.join(names)}",
            horizontal=True,
            label_visibility="collapsed",
            persist_state="session",
        )
    study, request, sources = STUDIES[name], None, None
    write(study.about)
    form, files = st.container(gap="xsmall"), st.container(gap="xsmall")
    with explained(), form:
        study.check(cohort)
        if sources := study_sources(study, cohort, files):
            own = sources.cohorts.get("cohort", cohort)
            request = Request(study, study_settings(study, own), sources.cohorts, sources.arguments)
    with st.container(), explained():
        _run_and_show(study, request, sources)


def offer_numeric_cohorts() -> None:
    write("Intervals are for an outcome that is a number, and this cohort's is a diagnosis.")
    for name, entry in entries().items():
        if not entry.definition.outcome.labels:
            choose = partial(choose_cohort, name)
            st.button(plain(f"Switch to: {entry.title}"), key=f"switch/{name}", type="primary", on_click=choose)


def _run_and_show(study: Study[Any], request: Request | None, sources: Sources | None) -> None:
    slot, compute = f"study/{study.name}", partial(run_study, request) if request else None
    finished = when_asked(slot, request, compute, slow_part=request or True, button="Run the study", doing="Running")
    if finished and sources:
        _show(finished, sources)
    elif has_other_result(slot, request):
        write("The settings or the cohort have changed since the last run, so its result is not shown.")


def _show(finished: Finished, sources: Sources) -> None:
    name = finished.request.study.name
    files = {file: text.encode() for file, text in sources.definitions.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(finished.report.title)
        _download("Download the report", f"{name}.html", lambda: document(finished).encode())
        for listing in finished.report.listings:
            content = partial(part_file, listing, "csv", finished.provenance)
            _download(f"Download {listing.title.lower()}", f"{file_stem(finished, listing)}.csv", content)
        _download("Download everything", f"{name}.zip", lambda: zipped(exported_files(finished) | files))

    def offer(part: Chart | ReportTable) -> None:
        with st.container(horizontal=True):
            for kind in ("csv",) if isinstance(part, ReportTable) else IMAGE_KINDS:
                content = partial(part_file, part, kind, finished.provenance)
                _download(f"Download {kind.upper()}", f"{file_stem(finished, part)}.{kind}", content)

    show_report(finished.report, offer)
    if at_share := finished.request.study.at_share:
        _explore_thresholds(finished, at_share)
    heading("To repeat it")
    st.code(finished.provenance.command, language=None, wrap_lines=True)
    beside = f"Run it beside your table and {' and '.join(files)}, which is in the full download." if files else ""
    bullets(filter(None, [beside, *finished.provenance.lines]))


def _download(label: str, file_name: str, content: Callable[[], bytes]) -> None:
    """The file is made only when it is asked for."""
    st.download_button(label, content, file_name, key=f"download/{file_name}", on_click="ignore")


@gated_fragment()
def _explore_thresholds(finished: Finished, at_share: Callable[[Any, float], ReportTable]) -> None:
    heading("Try a threshold")
    percent = st.slider("Share of patients to answer", 1, 100, 60, format="%d%%", width=416)
    table = at_share(finished.result, percent / 100)
    show_table(table)
    _download(
        "Download CSV",
        f"{finished.request.study.name}-threshold.csv",
        partial(part_file, table, "csv", finished.provenance),
    )
