"""Findings as the numbers a model sees. Nothing here uses the outcome."""

from dataclasses import dataclass

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition.fields import Field

_LEAST_KNOWN = 10
_SKEWED = 1.25
_MOST_COUNTED_STEPS = 4


def usable_fields(cohort: Cohort) -> Bools:
    """The fields recorded for enough of the cohort to learn from."""
    return cohort.recorded.sum(axis=0) >= min(_LEAST_KNOWN, len(cohort) / 2)


def only_fields(values: Floats, fields: tuple[int, ...] | Ints) -> Floats:
    """A copy of one patient's values, or of many, in which every other field is not known."""
    return np.where(np.isin(np.arange(values.shape[-1]), fields), values, np.nan)


@dataclass(frozen=True, eq=False)
class Encoder:
    """Numbers are standardised, and a category's columns are weighted so that it counts about as much as a number.

    A gap takes the cohort's mean, with no indicator column: which tests were skipped can give the outcome away.
    Only a cohort's own rows have gaps here, since a patient is given a model without the fields it lacks.
    """

    fields: Ints
    """The field behind each encoded column."""
    spans: Floats
    """(2, columns): the first and last level that each column marks, or NaN where it holds the value itself."""
    directions: tuple[tuple[int, int], ...]
    """The columns of findings with an expected direction, each with the label that it points to."""
    magnitudes: Bools
    """For each column of values, whether its sign is dropped."""
    knees: Floats
    """For each column of values, that above which its scale turns logarithmic; NaN unless it is skewed."""
    usual: Floats
    """(2, columns of values): the 1st and 99th percentiles."""
    centres: Floats
    scales: Floats

    @classmethod
    def learn(cls, cohort: Cohort, fields: tuple[int, ...], common_scale: bool = False) -> "Encoder":
        """With `common_scale` all numbers are divided by one spread, as suits pixels."""
        defined = cohort.definition.fields
        columns = [(index, *column) for index in fields for column in _columns(defined[index])]
        sources, first, last, weights = map(np.array, zip(*columns, strict=True))
        spans, numbers = np.stack([first, last]), np.isnan(first)
        raw, is_measured = cohort.values[:, sources[numbers]], [not defined[at].levels for at in sources[numbers]]
        magnitudes = np.array([defined[at].magnitude for at in sources[numbers]], dtype=bool)
        raw = np.where(magnitudes, np.abs(raw), raw)
        knees = np.where(np.array(is_measured, dtype=bool) & (not common_scale), _knees(raw), np.nan)
        raw = _unskewed(raw, knees)
        usual = _usual_range(raw)
        raw = _winsorised(raw, usual)
        spreads = np.where(np.nanmax(raw, axis=0) > np.nanmin(raw, axis=0), np.nanstd(raw, axis=0), 1.0)
        centres, scales = np.empty(len(sources)), 1 / weights
        centres[numbers] = np.nanmean(raw, axis=0)
        scales[numbers] = np.sqrt(np.mean(spreads**2)) if common_scale and len(spreads) else spreads
        for column in np.flatnonzero(~numbers):
            levels = cohort.values[cohort.recorded[:, sources[column]], sources[column]]
            centres[column] = np.mean((first[column] <= levels) & (levels <= last[column]))
        toward = (defined[index].toward for index in sources)
        directions = tuple((column, cohort.labels.index(label)) for column, label in enumerate(toward) if label)
        return cls(sources, spans, directions, magnitudes, knees, usual, centres, scales)

    def encode(self, values: Floats) -> Floats:
        """(patients, encoded columns) from (patients, all of the definition's fields)."""
        X, numbers = values.take(self.fields, axis=1).astype(float, copy=False), np.isnan(self.spans[0])
        gaps, own = np.isnan(X), np.where(self.magnitudes, np.abs(X[:, numbers]), X[:, numbers])
        own = _winsorised(_unskewed(own, self.knees), self.usual)
        X[:] = (self.spans[0] <= X) & (self.spans[1] >= X)
        X[:, numbers] = own
        X -= self.centres
        X /= self.scales
        X[gaps] = 0.0
        return X


def _columns(field: Field) -> list[tuple[float, float, float]]:
    """The first and last level that each of a field's columns marks, and its weight.

    Two patients who differ in a category lie 2 apart. Ordered levels are their rank as a number, which carries the
    trend, and a lighter column for each step up, as the steps need not be equal. So is a count with narrow limits.
    """
    count = len(field.levels)
    if count == 2:
        return [(1, 1, 2.0)]
    if count and not field.ordered:
        return [(level, level, 2**0.5) for level in range(count)]
    low, high = field.limits if field.limits and field.integer else (0, count - 1)
    steps = range(int(low) + 1, int(high) + 1) if count or 1 < high - low <= _MOST_COUNTED_STEPS else range(0)
    return [(np.nan, np.nan, 1.0), *((step, np.inf, min((3 / len(steps)) ** 0.5, 1.0)) for step in steps)]


def _usual_range(raw: Floats) -> Floats:
    last = np.isfinite(raw).sum(axis=0) - 1
    trimmed = np.ceil(last / 100).astype(np.intp)
    return np.take_along_axis(np.sort(raw, axis=0), np.stack([trimmed, last - trimmed]), axis=0)


def _knees(raw: Floats) -> Floats:
    """A column's least usual value above 0, if it has a long upper tail that a logarithm takes away.

    On its own scale such a concentration's few high values would count for far more than they tell.
    """
    usual = np.clip(raw, *_usual_range(raw))
    knees = np.where(usual > 0, usual, np.inf).min(axis=0)
    knees = np.where((np.nanmin(usual, axis=0) >= 0) & np.isfinite(knees), knees, np.nan)
    before, after = _skewness(usual), _skewness(_unskewed(usual, knees))
    return np.where((before > _SKEWED) & (np.abs(after) < before / 2), knees, np.nan)


def _skewness(raw: Floats) -> Floats:
    deviations = raw - np.nanmean(raw, axis=0)
    deviations /= np.maximum(np.nanmax(np.abs(deviations), axis=0), np.finfo(float).tiny)
    squares = deviations * deviations
    return np.nanmean(squares * deviations, axis=0) / np.maximum(np.nanmean(squares, axis=0), 1e-12) ** 1.5


def _unskewed(raw: Floats, knees: Floats) -> Floats:
    """The inverse hyperbolic sine is a logarithm above the knee, and also takes 0 and below."""
    skewed, unskewed = np.isfinite(knees), raw.copy()
    unskewed[:, skewed] = np.arcsinh(raw[:, skewed] / knees[skewed])
    return unskewed


def _winsorised(raw: Floats, usual: Floats) -> Floats:
    """Values more than the usual range's width beyond it, compressed logarithmically. They stay remote and in order.

    One mistyped value would otherwise set its column's scale, and flatten everyone else's finding to nothing.
    """
    low, high = usual
    width = high - low
    inside = np.where(width > 0, np.clip(raw, low - width, high + width), raw)
    unit = np.where(width > 0, width / 4, 1.0)
    return inside + np.sign(raw - inside) * unit * np.log1p(np.abs(raw - inside) / unit)
