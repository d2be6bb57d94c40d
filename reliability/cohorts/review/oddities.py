"""Values that may be wrong, or may be the very finding. They are remarked on, and kept."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.cohorts.definition.fields import Field
from reliability.cohorts.reading.identifiers import may_identify
from reliability.cohorts.reading.repeats import copied_rows
from reliability.cohorts.review.contents import FEW, usual_pair
from reliability.cohorts.review.remark import Remark
from reliability.tables.layout import name_rows

_OFTEN_CODED = re.compile(
    r"(^|[\W_])(race|ethnic\w*|site|centre|center|region|type|marital\w*|occupation)($|[\W_])", re.I
)


def odd_values(header: str, field: Field, column: Floats, rows: Ints) -> Iterator[Remark]:
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if counts.sum() < 2 * FEW or len(values) < 3:
        return
    if field.levels:
        lone = [int(value) for value in values[counts == 1]]
        if len(lone) == 1 and usual_pair([level for at, level in enumerate(field.levels) if at not in lone]):
            yield _slip(header, f"'{field.levels[lone[0]]}'", rows[column == lone[0]])
        return
    if len(values) <= FEW and not np.any(values % 1) and _OFTEN_CODED.search(header):
        yield Remark(header, "codes", f"'{header}' is read as a number. If it holds codes, make it a category.")
    if len(values) > 0.95 * counts.sum() and not np.any(values % 1) and may_identify(header):
        yield Remark(header, "possible leak", f"'{header}' may be an identifier. If it is, leave it out.")
    if (edge := _widest_gap(values, counts)) is None:
        return
    is_high = column >= values[edge]
    apart = is_high if 2 * counts[edge:].sum() < counts.sum() else column < values[edge]
    if apart.sum() <= 2:
        yield _slip(header, " and ".join(f"{each:g}" for each in np.unique(column[apart])), rows[apart])
    else:
        groups = (
            f"{part[0]:g} to {part[-1]:g}" if len(part) > 1 else f"{part[0]:g}" for part in np.split(values, [edge])
        )
        sentence = (
            f"'{header}' falls in two groups, {' and '.join(groups)}. Check that all are true values, in one unit."
        )
        yield Remark(header, "two groups", sentence)


def _slip(header: str, value: str, rows: Ints) -> Remark:
    where = name_rows(rows.tolist())
    return Remark(
        header, "slip", f"In '{header}', {value} ({where}) is far from the rest. Check it for a typing error."
    )


def _widest_gap(values: Floats, counts: Ints) -> int | None:
    """The first value above a gap that is wide on a logarithmic scale too, or that parts the positive from a few."""
    first = int(np.searchsorted(values, 0, side="right"))
    positive, weights = values[first:], counts[first:]
    if len(positive) < 2 or counts[values < 0].sum() > 0.05 * counts.sum():
        return None
    edge = int(np.diff(np.log(positive)).argmax()) + 1
    usual = positive[:edge] if 2 * weights[:edge].sum() >= weights.sum() else positive[edge:]
    ratio, gap = positive[edge] / positive[edge - 1], positive[edge] - positive[edge - 1]
    if ratio > max(np.sqrt(usual[-1] / usual[0]), 3) and (
        gap > 2 * np.ptp(usual) or (ratio > 10 and weights[:edge].sum() > FEW)
    ):
        return first + edge
    is_unlikely = len(positive) > FEW and 5 * positive[0] > np.ptp(positive) and counts[:first].sum() < weights.sum()
    return first if first and is_unlikely else None


def duplicates(values: Mapping[str, Floats], truth: Floats, rows: Ints) -> Iterator[Remark]:
    first_with: dict[bytes, str] = {}
    for header, column in values.items():
        if (first := first_with.setdefault(column.tobytes(), header)) != header:
            yield Remark(header, "duplicate column", f"'{header}' repeats '{first}', which so counts twice.")
    first_row: dict[bytes, int] = {}
    findings = np.column_stack(list(values.values()))
    copies = set(rows[copied_rows(findings, truth)].tolist()) | set(rows[np.isnan(findings).all(axis=1)].tolist())
    patients = zip(rows.tolist(), findings, strict=True)
    if again := [row for row, own in patients if first_row.setdefault(own.tobytes(), row) != row and row not in copies]:
        sentence = (
            f"Duplicate rows: the findings in {name_rows(again)} repeat an earlier row's. They are kept; "
            "if some are the same patient twice, name the column that identifies patients."
        )
        yield Remark(None, "duplicate rows", sentence)
