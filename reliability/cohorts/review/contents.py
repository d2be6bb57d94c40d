"""What a column of an unknown table holds, counted from its cells."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from propcache import cached_property

from reliability.arrays import Bools, Floats
from reliability.cohorts.definition.fields import Kind
from reliability.cohorts.reading.columns import is_unit, split_unit
from reliability.cohorts.reading.values import Result, result_in
from reliability.tables.cells import MISSING, SPELLINGS, YES_NO, Cell, dash_is_negative, key, text, unit_key
from reliability.tables.datasets import Variable
from reliability.tables.table import Table

FEW = 10
MOST_WORDS = 5
_TICKS = SPELLINGS[YES_NO][1] | {"x", "✓", "✔"}


@dataclass(frozen=True)
class Contents:
    """A column's known cells: its plain `numbers`, and the other cells with their counts."""

    header: str
    numbers: Floats
    words: Counter[Cell]
    variable: Variable
    gaps: Counter[Cell]

    @property
    def is_ticked(self) -> bool:
        """Its cells say yes, or are empty."""
        return self.distinct == 1 and self.gaps[""] > 0 and key(next(iter(self.levels))) in _TICKS

    @property
    def known(self) -> int:
        return len(self.numbers) + self.words.total()

    @cached_property
    def distinct_numbers(self) -> Floats:
        return np.unique(self.numbers)

    @cached_property
    def distinct(self) -> int:
        return len(self.distinct_numbers) + len(set(map(key, self.words)))

    @cached_property
    def _results(self) -> dict[Cell, Result]:
        return {word: result for word in self.words if (result := result_in(word))}

    @cached_property
    def own_unit(self) -> str | None:
        """The unit written after the numbers, if it is always the same. With few, it could be a grade, such as 2a."""
        units = [result.unit for result in self._results.values() if result.unit]
        stated = [unit for _, unit in map(split_unit, (self.header, self.variable.label)) if unit and is_unit(unit)]
        if not units or len(set(map(unit_key, units + stated))) > 1:
            return None
        is_usual = len(units) > 5 and 2 * self.words.total() > self.known
        return units[0] if stated or is_usual or units[0] == "%" else None

    @cached_property
    def suffixes(self) -> dict[str, Counter[Cell]]:
        """What else follows some of the numbers, each with its cells."""
        found: dict[str, Counter[Cell]] = defaultdict(Counter)
        for word, result in self._results.items() if not self.own_unit else ():
            found[result.unit or ""][word] = self.words[word]
        return {suffix: cells for suffix, cells in found.items() if suffix}

    @cached_property
    def strays(self) -> Counter[Cell]:
        """The words that hold no number."""
        return Counter({word: count for word, count in self.words.items() if word not in self._results})

    @cached_property
    def kind(self) -> Kind:
        written = sum(not result.sign for result in self._results.values())
        measured, strays = len(self.distinct_numbers) + written, self.strays.total()
        if measured > FEW and len(self.suffixes) <= MOST_WORDS:
            return "number" if 2 * strays < self.known or len(self.strays) <= MOST_WORDS else "category"
        strays += sum(cells.total() for cells in self.suffixes.values())
        is_below_a_limit = len(self.numbers) > 0 and any(each.sign in ("<", "≤") for each in self._results.values())
        return "number" if (measured > 2 or is_below_a_limit) and self.known > 11 * strays else "category"

    @cached_property
    def levels(self) -> dict[str, int]:
        """Each in its commonest spelling, with its count: as the file orders them, or numbers and then words."""
        numbers, counts = np.unique(self.numbers, return_counts=True)
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        for word, count in sorted(self.words.items(), key=lambda item: text(item[0])):
            spellings[key(word)][text(word)] += count
        found = {text(value + 0.0): int(count) for value, count in zip(numbers.tolist(), counts, strict=True)}
        found |= {each.most_common(1)[0][0]: each.total() for _, each in sorted(spellings.items())}
        return {level: found[level] for level in self.variable.order if level in found} | found

    def without(self, gaps: Collection[str]) -> "Contents":
        keys = set(map(key, gaps))
        codes = [value for value in self.distinct_numbers.tolist() if key(value) in keys] if keys else []
        words = Counter({word: count for word, count in self.words.items() if key(word) not in keys})
        return replace(self, numbers=self.numbers[~np.isin(self.numbers, codes)], words=words) if keys else self


def contents_of(table: Table, position: int, kept: Bools | None = None) -> Contents:
    """The column's contents in the `kept` rows: by default, all that line up with the header."""
    kept = table.is_sound if kept is None else kept
    cells, numbers = table.columns[position], table.numbers(position)
    words = Counter(cells[index] for index in np.flatnonzero(kept & np.isnan(numbers)).tolist())
    missing = MISSING - {"-"} if dash_is_negative(words) else MISSING
    gaps = Counter({word: count for word, count in words.items() if key(word) in missing})
    known = numbers[kept & ~np.isnan(numbers)]
    return Contents(table.header[position], known, words - gaps, table.variable(position), gaps)


def usual_pair(levels: Sequence[str]) -> tuple[str, str] | None:
    """No and yes, or female and male, if the levels are spellings of these and both occur."""
    keys = {"no" if level == "-" else key(level) for level in levels}
    for pair, (first, second) in SPELLINGS.items():
        if keys <= first | second and keys & first and keys & second:
            return pair
    return None
