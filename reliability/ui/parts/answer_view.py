"""One patient's answer: the verdict first, then the figures behind it."""

from html import escape

import streamlit as st

from reliability.clinical.context import SIMULATED
from reliability.clinical.records import Assessment
from reliability.reports.label_words import worded
from reliability.reports.numbers import counted, listed
from reliability.reports.patient_charts import baseline_chart, p_values_chart
from reliability.reports.verdict_words import ASSUMPTION, cards, checks, verdict
from reliability.ui.parts.report_view import show_chart
from reliability.ui.parts.text import bullets, element

_SIGNS = {"reliable": "✓", "uncertain": "?", "unlike": "!"}


def show_waiting(headline: str, words: str) -> None:
    """The verdict's place, while there is none."""
    st.html(f'<div class="verdict" role="status">{element("h2", headline)}{element("p", words)}</div>')


def show_verdict(result: Assessment, name: str) -> None:
    words = verdict(result)
    simulated = " · simulated cohort, for teaching" if result.simulated else ""
    tests = "".join(
        f'<li><span class="mark" role="img" aria-label="{"met" if check.passed else "not met"}">'
        f"{'✓' if check.passed else '✗'}</span><b>{escape(check.name)}:</b> {escape(check.finding)}.</li>"
        for check in checks(result)
    )
    st.html(
        f'<div class="verdict {words.tone}" role="status">'
        + (element("p", f"Patient: {name}", "small") if name else "")
        + element("p", f"{_SIGNS[words.tone]} {words.status}{simulated}", "status")
        + element("h2", words.headline)
        + element("p", " ".join(words.sentences))
        + f'<ul class="checks">{tests}</ul></div>'
    )
    bullets(note for note in result.notes if note != SIMULATED)


def show_figures(result: Assessment) -> None:
    result = worded(result)
    contents = (
        element("p", card.name, "name")
        + element("p", card.value, "value")
        + element("p", card.detail, "small")
        + element("p", card.meaning, "meaning")
        for card in cards(result)
    )
    st.html('<div class="measures">' + "".join(f'<div class="measure">{each}</div>' for each in contents) + "</div>")
    with st.grid(2, min_column_width=380):
        for chart in (p_values_chart(result), baseline_chart(result.baseline)):
            with st.container(gap="xsmall"):
                show_chart(chart)


def show_basis(result: Assessment, caveats: tuple[str, ...]) -> None:
    sources = (f"{step.name}: {step.source}." for step in result.baseline.steps if step.source)
    peers = listed([f"{count:,} with {label}" for label, count in worded(result).peers.items()])
    with st.expander("What this answer rests on"):
        bullets(
            [
                f"The model uses {counted(len(result.findings) - len(result.unused), 'finding')}. "
                "Nothing is assumed about the others.",
                f"The patient was ranked among cohort patients who had them all recorded: {peers}.",
                ASSUMPTION,
                *caveats,
                f"{result.method}.",
                "The baseline assumes that the findings are independent, given the diagnosis.",
                *sources,
            ]
        )
