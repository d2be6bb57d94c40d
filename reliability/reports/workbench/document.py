"""A finished study as one HTML file, which needs nothing else and loads nothing."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape

from reliability.reports.markup import element, table_markup
from reliability.reports.report import Chart, ReportTable, Topic
from reliability.reports.workbench.running import Finished

_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.45 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem; color: #16222b; }
h2 { font-size: 1.15rem; border-top: 1px solid #ccd; padding-top: 0.8rem; } h3 { font-size: 1rem; }
table { border-collapse: collapse; font-size: 0.85rem; } th, td { padding: 0.25rem 0.6rem; text-align: left; }
tr { border-bottom: 1px solid #dde; } tbody th { font-weight: 400; } .number { text-align: right; }
img { max-width: min(100%, 40rem); } .small { font-size: 0.85rem; } code { overflow-wrap: anywhere; }
.to-write { background: #fdf3d8; border-left: 4px solid #c98a00; padding: 0.3rem 0.6rem; }
section section { break-inside: avoid; overflow-x: auto; }
</style>"""


def document(finished: Finished) -> str:
    report, provenance = finished.report, finished.provenance

    def part(shown: Chart | ReportTable) -> str:
        if isinstance(shown, ReportTable):
            body = table_markup(shown)
        else:
            drawing = b64encode(provenance.image(shown, "svg")).decode()
            body = f'<img alt="{escape(shown.title)}" src="data:image/svg+xml;base64,{drawing}">'
        return f"<section>{element('h3', shown.title)}{body}{element('p', shown.reading, 'small')}</section>"

    def topic(each: Topic) -> str:
        to_write = element("p", f"For the author to write: {each.to_write}", "to-write") * bool(each.to_write)
        body = _paragraphs(each.words) + "".join(map(part, each.parts)) + to_write
        return f"<section>{element('h2', each.title)}{body}</section>\n"

    topics = report.outline or (Topic("Results", report.summary, report.parts),)
    said = {words for each in topics for words in each.words}
    rest = [words for words in (*report.summary, *report.notes, *provenance.lines) if words not in said]
    return "".join(
        [
            *(_HEAD, element("title", report.title), element("h1", report.title), element("p", provenance.lines[0])),
            *map(topic, (*topics, Topic("How it was made", tuple(rest)))),
            f"<p>{element('code', provenance.command)}</p></html>\n",
        ]
    )


def _paragraphs(words: Iterable[str]) -> str:
    return "".join(element("p", each) for each in words)
