"""What a column of an unknown table holds, judged from its cells."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reliability.arrays import Bools, Floats
from reliability.cohorts import limits
from reliability.cohorts.columns import quote, split_unit
from reliability.cohorts.definition import Field, Kind
from reliability.cohorts.patients import names_an_identifier
from reliability.cohorts.values import NUMBER_AND_UNIT
from reliability.errors import InputError, Problem
from reliability.tables.cells import MISSING, SPELLINGS, YES_NO, Cell, is_number, key, text
from reliability.tables.table import Table

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"\d{1,4}([-/.])(\d\d?|[a-z]{3})\1\d{2,4}([ T].*)?|\d\d?:\d\d(:\d\d)?"
    rf"|(\d\d?\.? {_MONTH}|{_MONTH} \d\d?),? \d{{2,4}}( .*)?",
    re.I,
)
_GAP_CODES = (-9999, -999, -99, -9, -1, 99, 999, 9999)
_FEW = 10


@dataclass(frozen=True)
class Caution:
    """Something to check in a proposed cohort. `column` is None where it concerns the rows."""

    column: str | None
    kind: str
    sentence: str

    def put_back(self) -> "Caution":
        """The same caution, once the user has put its column back in."""
        return replace(self, sentence=self.sentence.replace("' is left out, as", "' is in at your request, though", 1))


@dataclass(frozen=True)
class Contents:
    """A column's known cells: its plain `numbers`, and the other cells with their counts."""

    header: str
    numbers: Floats
    words: Counter[Cell]

    @property
    def known(self) -> int:
        return len(self.numbers) + self.words.total()

    @property
    def own_unit(self) -> str | None:
        """The unit written after the numbers, as in 75%, if it is always the same."""
        parts = [NUMBER_AND_UNIT.fullmatch(text(word)) for word in self.words]
        units = {part[2] if part else None for part in parts}
        return units.pop() if len(units) == 1 and len(parts) > 5 and self.words.total() > len(self.numbers) else None

    @property
    def kind(self) -> Kind:
        if self.own_unit:
            return "number"
        distinct = len(np.unique(self.numbers))
        is_numeric = len(self.numbers) > self.words.total() * (1 if distinct > _FEW else 10)
        return "number" if is_numeric and distinct > 2 else "category"


def contents_of(table: Table, position: int, kept: Bools | None = None) -> Contents:
    """The column's contents in the `kept` rows: by default, all that line up with the header."""
    kept = table.is_sound if kept is None else kept
    cells, numbers = table.columns[position], table.numbers(position)
    words = Counter(cells[index] for index in np.flatnonzero(kept & np.isnan(numbers)).tolist())
    gaps = MISSING - {"-"} if "+" in words else MISSING
    words = Counter({word: count for word, count in words.items() if key(word) not in gaps})
    return Contents(table.header[position], numbers[kept & ~np.isnan(numbers)], words)


def levels_of(contents: Contents) -> dict[str, int]:
    """Each level in its commonest spelling, with its count: numbers in order, then words in order."""
    numbers, counts = np.unique(contents.numbers, return_counts=True)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for word, count in sorted(contents.words.items(), key=lambda item: text(item[0])):
        spellings[key(word)][text(word)] += count
    return {text(value + 0.0): int(count) for value, count in zip(numbers.tolist(), counts, strict=True)} | {
        each.most_common(1)[0][0]: each.total() for _, each in sorted(spellings.items())
    }


def usual_pair(levels: Sequence[str]) -> tuple[str, str] | None:
    """No and yes, or female and male, if the levels are spellings of these and both occur."""
    keys = {"no" if level == "-" else key(level) for level in levels}
    for pair, (first, second) in SPELLINGS.items():
        if keys <= first | second and keys & first and keys & second:
            return pair
    return None


def why_not_a_finding(contents: Contents, identifies_patients: bool = False) -> Caution | None:
    def caution(kind: str, reason: str) -> Caution:
        return Caution(contents.header, kind, f"'{contents.header}' is left out, as {reason}.")

    if identifies_patients:
        return caution("identifier", "it identifies patients")
    if not contents.known:
        return caution("empty", "it is empty")
    distinct = len(np.unique(contents.numbers)) + len(set(map(key, contents.words)))
    if distinct == 1:
        return caution("constant", "it is the same for every patient who has it")
    if 2 * sum(count for word, count in contents.words.items() if _DATE.fullmatch(text(word))) > contents.known:
        return caution("date", "it holds dates or times")
    is_measured = np.any(contents.numbers % 1)
    if names_an_identifier(contents.header) and not is_measured and distinct > min(_FEW, contents.known / 2):
        repeats = f". {contents.known - distinct} rows repeat one: if it is a patient's, name it as the patient column"
        return caution("identifier", f"it is an identifier{repeats if distinct < contents.known else ''}")
    if contents.kind == "number":
        is_serial = distinct == contents.known >= _FEW and _is_serial(contents.numbers)
        return caution("identifier", "it looks like a serial number") if is_serial else None
    if distinct == contents.known > 5 and all(len(text(word).split()) < 3 for word in contents.words):
        return caution("identifier", "it differs for every patient, like an identifier")
    if distinct > min(limits.LEVELS, max(5, contents.known / 4)):
        return caution("free text", f"it is free text, with {distinct:,} different entries")
    return None


def _is_serial(numbers: Floats) -> bool:
    if len(numbers) < _FEW or np.any(numbers % 1) or numbers.min() < 0:
        return False
    is_dense = np.ptp(numbers) < 1.2 * len(numbers)
    is_in_order = len(numbers) >= 30 and np.all(np.diff(numbers) > 0)
    is_long = numbers.min() >= 1e6 and np.ptp(np.floor(np.log10(numbers))) == 0 and np.any(numbers % 10)
    return bool(is_dense or is_in_order or is_long)


def infer_field(contents: Contents, taken: set[str], kind: Kind | None = None) -> tuple[Field, list[Caution]]:
    """The column as a field. Its name drops a bracketed unit unless that gives a key in `taken`."""
    header = contents.header
    codes = _gap_codes(contents.numbers)
    cautions = [Caution(header, "gap code", f"In '{header}', {text(code)} is read as not known.") for code in codes]
    if codes:
        contents = Contents(header, contents.numbers[~np.isin(contents.numbers, codes)], contents.words)
    settings: dict[str, Any] = {"name": header, "label": header, "missing": tuple(map(text, codes))}
    if (kind or contents.kind) == "category":
        return Field(kind="category", **settings, **_level_settings(contents)), cautions
    if len(contents.numbers) < contents.words.total() and not contents.own_unit:
        example = text(next(iter(contents.words)))
        raise InputError(Problem("most of its cells are words, so it cannot be a number.", None, header, example))
    name, unit = split_unit(header)
    if unit and key(name) and key(name) not in taken and "=" not in unit:
        settings |= {"name": name, "label": name, "aliases": (header,), "unit": unit}
    settings |= {"unit": contents.own_unit} if contents.own_unit else {}
    if split := _split_in_scale(contents.numbers):
        bound, above = split
        sentence = f"In '{header}', {above} of {len(contents.numbers):,} values are hundreds of times the others"
        if 3 <= above < len(contents.numbers) / 2:
            settings["limits"] = (0 if contents.numbers.min() >= 0 else -bound, bound)
            sentence += f", as if in another unit. Values over {bound:g} are read as not known until you convert them."
        else:
            sentence += ". Check that all are in one unit."
        cautions.append(Caution(header, "mixed units", sentence))
    return Field(kind="number", **settings), cautions


def _level_settings(contents: Contents) -> dict[str, Any]:
    counts = levels_of(contents)
    # A stray word among numeric codes is a bad cell, not a level.
    if len(contents.numbers) > 10 * contents.words.total() and not usual_pair(list(counts)):
        counts = {level: count for level, count in counts.items() if is_number(level) or count > 2}
    levels = tuple(counts)
    if not 2 <= len(levels) <= limits.LEVELS:
        message = f"a category needs 2 to {limits.LEVELS} levels, and this has {len(levels):,}: {quote(levels, 3)}."
        raise InputError(Problem(message, column=contents.header))
    pair = usual_pair(levels)
    is_coded_sex = pair == YES_NO and re.match("sex|gender", key(contents.header))
    return {"levels": levels if pair is None or is_coded_sex else pair}


def _gap_codes(numbers: Floats) -> list[float]:
    """Customary codes for a gap, such as -9 and 999, where they lie well apart from every other value."""
    distinct = np.unique(numbers)
    is_code = (distinct[:, None] == _GAP_CODES).any(axis=1)
    rest = distinct[~is_code]
    if len(rest) < 2:
        return []
    return [
        code
        for code in distinct[is_code].tolist()
        if (code > 3 * rest[-1] and np.sum(numbers == code) > 1) or (rest[0] >= (_FEW if code == -1 else 0) > code)
    ]


def _split_in_scale(numbers: Floats) -> tuple[float, int] | None:
    """A bound between two groups of values that are orders of magnitude apart, and how many lie above it."""
    positive = np.sort(numbers[numbers > 0])
    if len(positive) < 2 * _FEW:
        return None
    jumps = np.diff(np.log10(positive))
    edge = int(jumps.argmax()) + 1
    low, high = positive[:edge], positive[edge:]
    if jumps.max() < 1.2 or np.median(high) < 200 * np.median(low) or len(np.unique(low)) < 5:
        return None
    return float(f"{np.sqrt(low[-1]) * np.sqrt(high[0]):.1g}"), len(high)
