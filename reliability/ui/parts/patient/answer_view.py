"""One patient's answer, in the order of reading: red flags, the verdict, the probability, the other figures."""

from html import escape

import streamlit as st

from reliability.clinical.context import SIMULATED
from reliability.clinical.results import Assessment
from reliability.reports.label_words import worded
from reliability.reports.markup import element
from reliability.reports.numbers import in_100
from reliability.reports.patient.charts import baseline_chart, p_values_chart
from reliability.reports.patient.figure_words import Card, cards
from reliability.reports.patient.verdict_words import (
    ASSUMPTION,
    checks,
    is_overruled,
    scope_line,
    setting_line,
    verdict,
)
from reliability.ui.parts.report_view import show_chart
from reliability.ui.parts.text import bullets, heading
from reliability.words import counted, listed

_SIGNS = {"disease": "✚", "clear": "✓", "uncertain": "?", "unlike": "!", "flagged": "⚑"}


def show_waiting(headline: str, words: str) -> None:
    """The verdict's place, while there is none."""
    box = f'<div class="verdict" role="status">{element("h2", headline)}{element("p", words)}</div>'
    st.html(box + _phone_bar("", headline))


def show_answer(result: Assessment, name: str) -> None:
    result = worded(result)
    words, (model, baseline, *others), label = verdict(result), cards(result), result.followed
    status = f"{_SIGNS[words.tone]} {words.status}"
    gist = " ".join(result.flags) or f"{label}: {in_100(result.probabilities[label])}."
    flags = "".join(element("p", f"⚑ {flag}") for flag in result.flags)
    context = [*[f"Patient: {name}."] * bool(name), setting_line(result), *[SIMULATED] * result.simulated]
    st.html(
        f'<div class="answer{" overruled" * is_overruled(result)}">'
        + f'<div class="flags" role="alert">{flags}</div>' * bool(flags)
        + f'<div class="verdict {words.tone}" role="status">{element("p", status, "status")}'
        + element("h2", words.headline)
        + element("p", " ".join(words.sentences)) * bool(words.sentences)
        + "".join(element("p", f"Reminder: {each}", "reminder") for each in result.reminders)
        + f"{element('p', ' '.join([*context, scope_line(result)]), 'small')}</div>"
        + f'<div class="measures lead">{_card(model, _icon_array(result.probabilities[label]))}{_card(baseline)}</div>'
        + f'<div class="measures compact">{"".join(map(_card, others))}</div></div>'
        + _phone_bar(words.tone, f"{status}. {words.headline} {gist}")
    )
    bullets(note for note in result.notes if note != SIMULATED)


def _card(card: Card, picture: str = "") -> str:
    parts = ((card.name, "name"), (card.value, "value"), (card.detail, "small"), (card.meaning, "meaning"))
    return f'<div class="measure">{picture}<div>{"".join(element("p", *part) for part in parts if part[0])}</div></div>'


def _icon_array(probability: float) -> str:
    """Never all or none, as the figure beside it is never 0% or 100%."""
    ill = min(max(round(100 * probability), 1), 99)
    dots = '<i class="ill"></i>' * ill + "<i></i>" * (100 - ill)
    return f'<div class="icons" role="img" aria-label="100 patients, of whom {ill} are marked">{dots}</div>'


def _phone_bar(tone: str, words: str) -> str:
    """On a phone the form is several screens long, so the verdict stays at the foot of the screen."""
    return f'<div class="phone-bar {tone}" aria-hidden="true">{escape(words)}</div>'


def show_checks(result: Assessment, caveats: tuple[str, ...]) -> None:
    result = worded(result)
    tests = "".join(
        f'<li><span class="mark" role="img" aria-label="{"met" if check.passed else "not met"}">'
        f"{'✓' if check.passed else '✗'}</span><b>{escape(check.name)}:</b> {escape(check.finding)}.</li>"
        for check in checks(result)
    )
    heading(f"The checks behind a reliable answer of {result.diagnosis}")
    st.html(f'<ul class="checks">{tests}</ul>')
    for chart in (p_values_chart(result), baseline_chart(result.baseline)):
        show_chart(chart)
    sources = dict.fromkeys(step.source for step in result.baseline.steps if step.source)
    peers = listed([f"{count:,} with {label}" for label, count in result.peers.items()])
    heading("What this answer rests on")
    bullets(
        [
            f"The model uses {counted(len(result.findings) - len(result.unused), 'finding')}. "
            "Nothing is assumed about the others.",
            f"The patient was ranked among {'local' if result.local else 'cohort'} patients who had them all: {peers}.",
            ASSUMPTION,
            *caveats,
            f"{result.method}.",
            "The baseline assumes that the findings are independent, given the diagnosis.",
            *(f"Source: {source}." for source in sources),
        ]
    )
