import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from reliability.hedging.measures.threshold import best_threshold, cross_fitted_passes
from reliability.hedging.measures.ties import tied_tre

patients = st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=1, max_size=40)


def bits(right):
    return entropy([right.sum(), (~right).sum()], base=2)


@given(patients)
def test_gain_is_the_best_of_all_cuts_with_a_more_accurate_upper_side(rows):
    reliability, right = np.array([row[0] / 6 for row in rows]), np.array([row[1] for row in rows])
    gains = {}
    for cut in np.unique(reliability)[1:]:
        upper = reliability >= cut
        if right[upper].mean() > right[~upper].mean() + 1e-12:
            gains[cut] = bits(right) - upper.mean() * bits(right[upper]) - (~upper).mean() * bits(right[~upper])
    threshold = best_threshold(reliability, right)
    if gains:
        assert threshold.gain == pytest.approx(max(gains.values()))
        assert gains[threshold.value] == pytest.approx(threshold.gain)
    else:
        assert threshold.value is None


def test_without_a_threshold_nobody_passes_unless_nobody_was_wrong():
    reliability = np.array([0.1, 0.2, 0.9])
    assert not best_threshold(reliability, np.array([True, True, False])).passes(reliability).any()
    assert best_threshold(reliability, np.array([True, True, True])).passes(reliability).all()


def test_cross_fitting_chooses_each_threshold_without_the_fold():
    rng = np.random.default_rng(0)
    reliability, folds = rng.integers(0, 30, 200) / 30, np.arange(200) % 5
    right = rng.random(200) < 0.4 + 0.5 * reliability
    expected = np.empty(200, dtype=bool)
    for fold in range(5):
        others = folds != fold
        expected[~others] = best_threshold(reliability[others], right[others]).passes(reliability[~others])
    assert np.array_equal(cross_fitted_passes(reliability, right, folds), expected)


def test_solver_noise_is_tied_but_real_movement_is_not():
    still, noise, small, smaller = tied_tre(np.array([0.0, 1e-17, 4e-6, 1e-6]))
    assert still == noise > smaller > small


@given(st.floats(0, 10))
def test_a_tre_passes_the_threshold_set_at_its_own_tie(divergence):
    assert 2.0**-divergence >= tied_tre(np.array([divergence]))[0]
