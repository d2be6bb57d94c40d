"""Where a kept patient stands among the cohort's, so that a clinic can be watched without a model at hand."""

import hashlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from reliability.arrays import Floats
from reliability.clinical.fitting.findings_model import prepare
from reliability.clinical.fitting.method import Method
from reliability.clinical.results import Assessment
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.patients import read_findings
from reliability.hedging.conformal import SCORE_TOLERANCE
from reliability.hedging.measures.ties import tied
from reliability.version import __version__


class Rank(NamedTuple):
    """Among the cohort's `peers` with one label, by their out-of-sample results."""

    conformity: float
    stranger: int
    equal: int
    peers: int


def ranks_in_cohort(cohort: Cohort, result: Assessment) -> tuple[str, dict[str, Rank]]:
    """With a key for the model. Only patients of one model can be compared."""
    definition = cohort.definition
    fields = tuple(sorted(definition.index(name) for name in result.findings.keys() - result.unused))
    model = prepare(cohort.alone, fields, Method(result.model))
    record, conformity = model.calibrated.record, model.calibrated.predictor.fit.conformity
    (own,) = conformity(tied(model.outputs(read_findings(definition, result.findings)[None])))
    theirs, ranks = conformity(record.outputs), {}
    for at, label in enumerate(cohort.labels):
        above = theirs[record.ranking.counted & (record.ranking.y == at), at] - own[at]
        stranger, equal = np.sum(above < -SCORE_TOLERANCE), np.sum(np.abs(above) <= SCORE_TOLERANCE)
        ranks[label] = Rank(float(own[at]), int(stranger), int(equal), len(above))
    identity = repr((__version__, cohort.alone.digest, result.model, fields))
    return hashlib.sha256(identity.encode()).hexdigest()[:16], ranks


def online_p_values(patients: Iterable[tuple[str, Rank, float]]) -> Floats:
    """Smoothed, for one label's patients in order. Each has its model's key, its rank and a uniform random number.

    Each joins those whom the next are ranked among. Against a fixed cohort, its luck would pass for a drift.
    """
    earlier, p_values = defaultdict[str, list[float]](list), []
    for model, rank, share in patients:
        joined = earlier[model]
        below = bisect_left(joined, rank.conformity - SCORE_TOLERANCE)
        equal = bisect_right(joined, rank.conformity + SCORE_TOLERANCE) - below
        p_values.append((rank.stranger + below + share * (rank.equal + equal + 1)) / (rank.peers + len(joined) + 1))
        joined.insert(bisect_right(joined, rank.conformity), rank.conformity)
    return np.array(p_values)
