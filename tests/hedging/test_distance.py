import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from reliability.hedging.distance import DistanceCheck


def test_typicality_ranks_the_mean_distance_to_five_neighbours():
    cohort, new = np.split(np.random.default_rng(0).normal(size=(140, 4)), [120])
    neighbours = NearestNeighbors(n_neighbors=5).fit(cohort)
    own, theirs = neighbours.kneighbors()[0].mean(axis=1), neighbours.kneighbors(new)[0].mean(axis=1)
    check = DistanceCheck(cohort)
    assert check.typicality(new) == pytest.approx(((own >= theirs[:, None]).sum(axis=1) + 1) / 121)
    assert check.left_out_typicality() == pytest.approx((own >= own[:, None]).sum(axis=1) / 120)


@pytest.mark.parametrize(("size", "most_flagged"), [(30, 0.12), (1000, 0.02)])
def test_remote_patients_are_flagged_and_ordinary_ones_rarely(size, most_flagged):
    cohort, ordinary = np.split(np.random.default_rng(1).normal(size=(size + 2000, 5)), [size])
    check = DistanceCheck(cohort)
    assert check.unlike(check.typicality(ordinary)).mean() < most_flagged
    ordinary[:, 0] = 7
    assert check.unlike(check.typicality(ordinary)).all()
