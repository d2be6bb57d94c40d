"""The area under the ROC curve: the chance that a positive outscores a negative, with ties counting half.

`counts` is how often each patient is drawn, as (patients, resamples), and gives a figure for each resample.
"""

import numpy as np

from reliability.arrays import Bools, Floats, Ints


def placements(values: Floats, others: Floats, counts: Ints | None = None) -> Floats:
    """For each value, the share of `others` below it, with ties counting half. NaN where there are no others."""
    order = np.argsort(others)
    drawn = np.ones(len(others), dtype=np.intp) if counts is None else counts[order]
    below = np.zeros((len(others) + 1, *drawn.shape[1:]), dtype=np.intp)
    drawn.cumsum(axis=0, out=below[1:])
    beaten = sum(below[others[order].searchsorted(values, side)] for side in ("left", "right"))
    return beaten / np.where(below[-1], 2 * below[-1], np.nan)


def auc(scores: Floats, positive: Bools, counts: Ints | None = None) -> Floats:
    """NaN where one side is empty."""
    counts = np.ones(len(scores), dtype=np.intp) if counts is None else counts
    placed, drawn = placements(scores[positive], scores[~positive], counts[~positive]), counts[positive]
    total = drawn.sum(axis=0)
    return (drawn * placed).sum(axis=0) / np.where(total, total, np.nan)


def against_the_rest(discriminants: Floats, y: Ints) -> list[tuple[Floats, Bools]]:
    """From (patients, labels), the scores and positives of each label that some have and some lack. Two make one."""
    present = np.unique(y)
    labels = [] if len(present) < 2 else present if discriminants.shape[1] > 2 else [1]
    return [(discriminants[:, label], y == label) for label in labels]


def macro_auc(discriminants: Floats, y: Ints, counts: Ints | None = None) -> Floats:
    """The mean of each label's against the rest. NaN where all have one label."""
    areas = [auc(scores, positive, counts) for scores, positive in against_the_rest(discriminants, y)]
    return np.mean(areas, axis=0) if areas else np.full(() if counts is None else counts.shape[1], np.nan)
