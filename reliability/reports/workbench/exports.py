"""A finished study as files and as text. Each carries the settings, seed, data digest, version and command."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from reliability.evaluation.metrics import Estimate
from reliability.reports.files import Value, csv_bytes, json_text
from reliability.reports.report import Chart, ReportTable
from reliability.reports.workbench.document import document
from reliability.reports.workbench.running import Finished, Provenance

IMAGE_KINDS = ("svg", "png")


def exported_files(finished: Finished, kinds: Sequence[str] = IMAGE_KINDS) -> dict[str, bytes]:
    """By name: the report in Markdown and HTML, each table as CSV, and each chart in each of `kinds`."""
    name = finished.request.study.name
    return {f"{name}.md": markdown(finished).encode(), f"{name}.html": document(finished).encode()} | {
        f"{file_stem(finished, part)}.{kind}": part_file(part, kind, finished.provenance)
        for part in (*finished.report.parts, *finished.report.listings)
        for kind in (["csv"] if isinstance(part, ReportTable) else kinds)
    }


def file_stem(finished: Finished, part: Chart | ReportTable) -> str:
    words = "-".join(re.findall(r"[a-z0-9]+", part.title.lower().replace("'", "")))
    place = [*finished.report.parts, *finished.report.listings].index(part) + 1
    return f"{finished.request.study.name}-{place:02}-{words[:60].strip('-')}"


def part_file(part: Chart | ReportTable, kind: str, provenance: Provenance) -> bytes:
    if isinstance(part, ReportTable):
        # The provenance is in columns of its own, since comment lines would trip a program that reads the file.
        (header, rows), stamp = _flattened(part), asdict(provenance)
        return csv_bytes([*header, *stamp], [[*row, *stamp.values()] for row in rows or [[None] * len(header)]])
    return provenance.image(part, kind)


def zipped(files: Mapping[str, bytes]) -> bytes:
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return output.getvalue()


def study_json(finished: Finished) -> str:
    report, tables = finished.report, {}
    for table in (part for part in (*report.parts, *report.listings) if isinstance(part, ReportTable)):
        header, rows = _flattened(table)
        tables[table.title] = [dict(zip(header, row, strict=True)) for row in rows]
    content = {"title": report.title, "summary": report.summary, "tables": tables, "notes": report.notes}
    return json_text(content | asdict(finished.provenance))


def markdown(finished: Finished) -> str:
    """The words and the tables; a chart is left to its own file."""
    report, provenance = finished.report, finished.provenance
    blocks = [f"# {_inert(report.title)}", _bullets(report.summary)]
    for table in (part for part in report.parts if isinstance(part, ReportTable)):
        header, *body = (
            f"| {' | '.join(map(_inert, row))} |" for row in [[each.name for each in table.columns], *table.text_rows]
        )
        blocks += [
            f"## {_inert(table.title)}",
            _inert(table.reading),
            "\n".join([header, "|---" * len(table.columns) + "|", *body]),
        ]
    blocks += ["## How it was made", _bullets([*report.notes, *provenance.lines]), "To repeat it:"]
    return "\n\n".join([*blocks, "    " + provenance.command.replace("\n", "\n    ")]) + "\n"


def _flattened(table: ReportTable) -> tuple[list[str], list[list[Value]]]:
    """A column of estimates becomes three: the value, and the ends of its interval."""
    has_interval = [any(isinstance(row[index], Estimate) for row in table.rows) for index in range(len(table.columns))]
    header = [
        column.name + suffix
        for column, wide in zip(table.columns, has_interval, strict=True)
        for suffix in (("", " low", " high") if wide else ("",))
    ]
    rows: list[list[Value]] = [[] for _ in table.rows]
    for flat, row in zip(rows, table.rows, strict=True):
        for cell, wide in zip(row, has_interval, strict=True):
            value = None if cell == "" else cell
            flat += (
                [value.value, value.low, value.high] if isinstance(value, Estimate) else [value, *[None, None] * wide]
            )
    return header, rows


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {_inert(line)}" for line in lines)


def _inert(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$~&])", r"\\\1", " ".join(text.split()))
