"""A patient's peers: the cohort's rows that recorded every finding of the patient's model.

A row with a filled gap may train a model. But it is weaker evidence than the patient's own findings, so ranked or
calibrated among such rows, the patient would get too sure an answer.
"""

from math import ceil

import numpy as np

from reliability.arrays import Bools, Floats
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.encoding import Encoder

LEAST_PEERS = 19
"""Of each label. A p-value is at least 1 / (peers + 1), and the usual ε is 0.05."""
_NEARLY_ALWAYS = 0.95
_LEAST_RATE = 0.01


def peers_needed(epsilon: float) -> int:
    """To rule a label out at ε; never fewer than at the usual ε, as they calibrate the probability too."""
    return max(ceil(1 / epsilon - 1e-9) - 1, LEAST_PEERS)


def peer_rows(cohort: Cohort, fields: tuple[int, ...]) -> Bools:
    return np.all(cohort.recorded[:, fields], axis=1)


def with_enough_peers(
    cohort: Cohort, fields: tuple[int, ...], needed: int = LEAST_PEERS, stratum: Bools | None = None
) -> tuple[int, ...]:
    """`fields` without those most often missing, until each label has the peers `needed` or one field is left.

    A label that never had so many patients needs half of its own. `stratum` marks the rows that the patient is
    ranked among, where the same holds.
    """
    gaps = ~cohort.recorded[:, fields]
    if not gaps.any():
        return fields
    groups = np.arange(len(cohort.labels))[:, None] == cohort.outcome
    groups = groups if stratum is None else np.vstack([groups, groups & stratum])
    sizes = groups.sum(axis=1)
    least = np.where(sizes >= needed, needed, np.minimum(-(-sizes // 2), LEAST_PEERS))
    missing = (groups.astype(float) @ gaps / np.maximum(sizes, 1)[:, None]).max(axis=0)
    order = np.lexsort(([cohort.definition.fields[index].name for index in fields], -missing))
    # How many fields must go, in that order, before each row is a peer.
    to_drop = (gaps[:, order] * np.arange(1, len(fields) + 1)).max(axis=1)
    dropped = max(np.sort(to_drop[group])[count - 1] for group, count in zip(groups, least, strict=True) if count)
    return tuple(sorted(fields[at] for at in order[min(dropped, len(fields) - 1) :]))


def shares_for_peers(cohort: Cohort, fields: tuple[int, ...]) -> Floats:
    """The labels' shares that a calibration among these peers is adjusted to.

    A test skipped for the well skews its peers' shares, and these are then the cohort's. A test skipped because of
    another finding skews them too, but rightly so, as the model sees that finding. A regression of being a peer on
    the findings, within each label, tells the two apart.
    """
    y, peers = cohort.outcome, peer_rows(cohort, fields)
    counts = np.maximum(np.bincount(y, minlength=len(cohort.labels)), _LEAST_RATE)
    usual = tuple(index for index in fields if cohort.recorded[:, index].mean() >= _NEARLY_ALWAYS)
    if usual and not peers.all():
        X = Encoder.learn(cohort, usual).encode(cohort.values)
        X = X / np.maximum(X.std(axis=0), _LEAST_RATE)
        means = (np.arange(len(counts))[:, None] == y) @ X / counts[:, None]
        left, singular, right = np.linalg.svd(X - means[y], full_matrices=False)
        slopes = right.T @ (singular / (singular**2 + X.shape[1]) * (left.T @ peers))
        counts = counts * np.maximum(1 + means @ slopes / peers.mean(), _LEAST_RATE)
    return counts / counts.sum()
