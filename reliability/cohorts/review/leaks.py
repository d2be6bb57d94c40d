"""Columns that give the outcome away.

A column is left out only beyond doubt: when it all but restates the outcome, when it is recorded for one label alone,
or when its name says that it follows the diagnosis and its values agree. A finding that is merely strong stays in.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reliability.arrays import Bools, Floats, Ints
from reliability.cohorts.columns import quote
from reliability.cohorts.review.inference import Caution

_AFTERWARDS = re.compile(r"complicat|of[ _-]?stay|discharg|outcome|follow[ _-]?up|death|died|surviv", re.I)
_OFTEN_AFTERWARDS = re.compile(r"treat|manage|therap|surg|operat|severity|diagnos", re.I)
_BEFOREHAND = re.compile(r"prev|prior|past|history|family|pre[ _-]?(op|treat)|baseline", re.I)
_FEWEST_PATIENTS = 30
_MOST_INDICATORS = 500
_LOOKUP_LEVELS = 20


@dataclass(frozen=True)
class _Guess:
    """How well the commonest label in each group of patients guesses the outcome."""

    counts: Ints  # (groups, labels)

    @property
    def accuracy(self) -> float:
        return float(self.counts.max(axis=1).sum() / self.counts.sum())

    @property
    def errors_removed(self) -> float:
        """Goodman and Kruskal's lambda. Each group forfeits a patient, as it would out of sample."""
        right = self.counts.max(axis=1).sum() - max(len(self.counts) - self.counts.shape[1], 0)
        blind = self.counts.sum(axis=0).max()
        return float((right - blind) / max(self.counts.sum() - blind, 1))

    def has_group_with(self, share: float) -> bool:
        """Whether some group has at most this share of the other labels expected in it, and not by chance."""
        sizes = self.counts.sum(axis=1, keepdims=True)
        shares = self.counts.sum(axis=0) / self.counts.sum()
        others, expected = sizes - self.counts, sizes * (1 - shares)
        error = np.sqrt(expected * shares * (1 - sizes / self.counts.sum()))
        return bool(np.any((others <= share * expected) & (expected - others > 3 * error + 0.5)))

    @property
    def restates(self) -> bool:
        return self.accuracy >= 0.98 and self.errors_removed >= 0.9


def find_leaks(columns: Mapping[str, Floats], outcome: NDArray, categories: set[str]) -> dict[str, Caution]:
    """Cautions of kind "leak" (beyond doubt) or "possible leak", by column. `outcome` is label indices, or floats."""
    if len(outcome) < _FEWEST_PATIENTS or np.ptp(outcome) == 0:
        return {}
    if outcome.dtype.kind == "f":
        return {name: caution for name, values in columns.items() if (caution := _tracks(name, values, outcome))}
    found = {}
    for name, values in columns.items():
        if caution := _examine(name, values, outcome, name in categories):
            found[name] = caution
    for names, groups in _indicator_sets(columns):
        if (guess := _guess(groups, outcome)).restates:
            reason = (
                f"{len(names)} columns ({quote(sorted(names), 3)}) together give it for {_percent(guess)} of patients"
            )
            found |= {name: _leak(name, reason) for name in names}
    return found


def _leak(name: str, reason: str) -> Caution:
    return Caution(name, "leak", f"'{name}' is left out, as it gives the outcome away: {reason}.")


def _suspect(name: str, reason: str) -> Caution:
    return Caution(name, "possible leak", f"Leave '{name}' out unless it is known before the diagnosis: {reason}.")


def _percent(guess: _Guess) -> str:
    return "100%" if guess.accuracy == 1 else f"{np.floor(1000 * guess.accuracy) / 10:g}%"


def _guess(groups: NDArray, outcome: Ints) -> _Guess:
    labels = int(outcome.max()) + 1
    codes = np.unique(groups, return_inverse=True)[1]
    return _Guess(np.bincount(codes * labels + outcome, minlength=(codes.max() + 1) * labels).reshape(-1, labels))


def _examine(name: str, values: Floats, outcome: Ints, is_category: bool) -> Caution | None:
    is_known = ~np.isnan(values)
    if not is_known.any():
        return None
    is_lookup = is_category or len(np.unique(values)) <= min(_LOOKUP_LEVELS, len(values) / 5)
    guess = _guess(values if is_lookup else _cut(values, outcome), outcome)
    alone = f"alone, it gives the outcome for {_percent(guess)} of patients"
    if guess.restates and (is_lookup or guess.accuracy >= 0.995):
        return _leak(name, alone)
    if not is_known.all():
        gaps = _guess(is_known, outcome)
        chance = np.mean(outcome == outcome[is_known][0]) ** is_known.sum()
        if np.ptp(outcome[is_known]) == 0 and chance < 1e-6:
            return _leak(name, "it is recorded only for patients with one outcome")
        if gaps.errors_removed >= 0.5:
            return _suspect(name, f"whether it is recorded gives the outcome for {_percent(gaps)} of patients")
    if (_AFTERWARDS.search(name) or _OFTEN_AFTERWARDS.search(name)) and not _BEFOREHAND.search(name):
        if guess.has_group_with(1 if _AFTERWARDS.search(name) else 0.15) or guess.errors_removed >= 0.5:
            return _leak(name, "by its name it follows the diagnosis, and its values bear that out")
        return _suspect(name, "by its name it may follow the diagnosis")
    return _suspect(name, alone) if guess.errors_removed >= 0.85 else None


def _cut(values: Floats, outcome: Ints) -> Floats:
    """The values in bands: split at the best threshold for two labels, and between the labels' medians for more."""
    is_known = ~np.isnan(values)
    order = np.argsort(values[is_known])
    known, labels = values[is_known][order], outcome[is_known][order]
    if outcome.max() == 1:
        lead = np.cumsum(2 * labels - 1)
        right = np.where(np.diff(known, append=np.inf) > 0, np.abs(2 * lead - lead[-1]), -1)
        edges = known[[right.argmax()]]
    else:
        by_median = sorted(np.unique(labels), key=lambda label: np.median(known[labels == label]))
        edges = known[np.cumsum([np.sum(labels == label) for label in by_median]) - 1]
    return np.where(is_known, np.searchsorted(edges, values), np.nan)


def _indicator_sets(columns: Mapping[str, Floats]) -> Iterator[tuple[list[str], Ints]]:
    """Two-valued columns of which no patient has two: one category, spread out. Yields it put together again."""
    marks: dict[str, Bools] = {}
    for name, values in columns.items():
        distinct = np.unique(values[~np.isnan(values)])
        if len(distinct) == 2 and len(marks) < _MOST_INDICATORS:
            marks[name] = values == distinct[1]
    names = sorted(marks, key=lambda name: -marks[name].sum())
    matrix = np.array([marks[name] for name in names], dtype=np.float32)
    overlaps = matrix @ matrix.T > 0
    seen: set[int] = set()
    for first in range(len(names)):
        members = [first]
        for other in range(first + 1, len(names)):
            members += [] if overlaps[other, members].any() else [other]
        if len(members) > 1 and first not in seen:
            seen.update(members)
            groups = (np.arange(1, len(members) + 1) @ matrix[members]).astype(np.intp)
            yield [names[member] for member in members], groups


def _tracks(name: str, values: Floats, outcome: Floats) -> Caution | None:
    is_known = ~np.isnan(values)
    if is_known.sum() < _FEWEST_PATIENTS or np.ptp(values[is_known]) == 0 or np.ptp(outcome[is_known]) == 0:
        return None
    correlation = abs(np.corrcoef(values[is_known], outcome[is_known])[0, 1])
    reason = f"its correlation with the outcome is {correlation:.3f}"
    return _leak(name, reason) if correlation > 0.9999 else _suspect(name, reason) if correlation > 0.98 else None
