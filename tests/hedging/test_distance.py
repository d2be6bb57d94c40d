import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from reliability.hedging.measures.distance import DistanceCheck


def test_typicality_ranks_the_mean_distance_to_five_peers():
    cohort, new = np.split(np.random.default_rng(0).normal(size=(170, 4)), [150])
    peers = np.arange(30, 150)
    neighbours = NearestNeighbors(n_neighbors=5).fit(cohort[peers])
    own, theirs = neighbours.kneighbors()[0].mean(axis=1), neighbours.kneighbors(new)[0].mean(axis=1)
    check = DistanceCheck(cohort, peers)
    assert check.typicality(new)[0] == pytest.approx(((own >= theirs[:, None]).sum(axis=1) + 1) / 121)
    assert check.typicality(cohort[peers], peers)[0] == pytest.approx((own >= own[:, None]).sum(axis=1) / 120)
    assert check.typicality(cohort[:30], np.arange(30))[0] == pytest.approx(check.typicality(cohort[:30])[0])


@pytest.mark.parametrize("size", [20, 30, 60, 500])
def test_remote_patients_are_flagged_and_about_one_in_a_hundred_ordinary_ones(size):
    rng, flagged = np.random.default_rng(1), []
    for _ in range(6000 // size):
        check, ordinary = DistanceCheck(rng.normal(size=(size, 5)), np.arange(size)), rng.normal(size=(400, 5))
        flagged.append(check.typicality(ordinary)[1].mean())
    assert 0.005 < np.mean(flagged) < 0.021
    ordinary[:, 0] = 9
    assert check.typicality(ordinary)[1].all()


def test_a_value_may_lie_a_tenth_of_the_range_beyond_it_and_a_row_does_not_vouch_for_itself():
    X = np.column_stack([[0.0, 1, 2, 3, 10], np.zeros(5)])
    check = DistanceCheck(X, np.arange(5))
    assert check.in_range(np.array([[10.9, 0], [11.1, 0], [-1.1, 0], [5, 1]])).tolist() == [True, False, False, False]
    assert check.in_range(X, np.arange(5)).tolist() == [False, True, True, True, False]
