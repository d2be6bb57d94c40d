"""Charts, tables and whole reports on a page, each with its reading in words."""

from collections.abc import Callable
from html import escape
from itertools import groupby

import streamlit as st

from reliability.reports.charts.on_page import page_figure
from reliability.reports.markup import table_markup
from reliability.reports.report import Chart, Report, ReportTable
from reliability.ui.parts.text import alert, bullets, heading, write

Part = Chart | ReportTable


def show_chart(chart: Chart) -> None:
    heading(chart.title)
    st.plotly_chart(
        page_figure(chart.plot), key=f"chart/{chart.title}", config={"displayModeBar": False}, alt=chart.title
    )
    write(chart.reading, style="small")


def show_table(table: ReportTable) -> None:
    """As HTML of our own: a screen reader can walk it, and no cell is read as Markdown."""
    heading(table.title)
    st.html(
        f'<div class="sheet" tabindex="0" role="group" aria-label="{escape(table.title)}">{table_markup(table)}</div>'
    )
    if table.reading:
        write(table.reading, style="small")


def show_report(report: Report, after_part: Callable[[Part], None] = lambda part: None) -> None:
    """Charts that follow one another stand two abreast. `after_part` may add controls under each part."""
    if report.warning:
        alert(report.warning)
    write(*report.summary)
    for are_charts, parts in groupby(report.parts, key=lambda part: isinstance(part, Chart)):
        with st.grid(2, min_column_width=380) if are_charts else st.container():
            for part in parts:
                with st.container(gap="xsmall"):
                    show_chart(part) if isinstance(part, Chart) else show_table(part)
                    after_part(part)
    if report.notes:
        heading("Notes")
        bullets(report.notes)
