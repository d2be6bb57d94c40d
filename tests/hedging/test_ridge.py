import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import betabinom, binom
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from reliability.errors import InputError
from reliability.hedging.ridge import RidgeConfidenceMachine

KERNELS = ["linear", "poly", "rbf"]


def sample(n, d=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return X, 5 + X[:, 0] + np.sin(2 * X[:, -1]) + 0.3 * rng.standard_t(3, size=n)


def brute_force_p_values(machine, X, y, x, candidates):
    """Solve each completion from nothing, and rank the patient's absolute residual."""
    rows = np.vstack([X, x])
    n = len(rows)
    settings = {"gamma": machine.gamma, "degree": machine.degree, "coef0": machine.coef0}
    gram = pairwise_kernels(rows, metric=machine.kernel, filter_params=True, **settings)
    system = np.block([[gram + machine.ridge * np.eye(n), np.ones((n, 1))], [np.ones(n), 0]])
    outcomes = np.vstack([np.tile(y[:, None], len(candidates)), candidates])
    solution = np.linalg.solve(system, np.vstack([outcomes, np.zeros(len(candidates))]))
    scores = np.abs(outcomes - gram @ solution[:n] - solution[n])
    return (scores >= scores[-1]).sum(axis=0) / n


def check_hull(machine, X, y, x, epsilon):
    """Assert that the interval is the hull of the brute-force region, and say whether that region has a gap."""
    low, high = machine.predict_interval([x], epsilon)[0]
    centre = machine.predict([x])[0]
    offsets = np.geomspace(1e-3, 1e8, 600)
    grid = np.r_[centre - offsets[::-1], centre + offsets]
    kept = brute_force_p_values(machine, X, y, x, grid) > epsilon
    within = (low <= grid) & (grid <= high)
    assert not (kept & ~within).any()
    for end, far in [(low, kept[0]), (high, kept[-1])]:
        assert far == np.isinf(end)
        if not far:
            either_side = centre + (end - centre) * np.array([1 - 1e-5, 1 + 1e-5])
            inner, outer = brute_force_p_values(machine, X, y, x, either_side)
            assert inner > epsilon >= outer
    return (within & ~kept).any()


@given(
    kernel=st.sampled_from(KERNELS),
    n=st.integers(3, 40),
    d=st.sampled_from([1, 3, 50]),
    ridge=st.sampled_from([0.05, 1.0, 30.0]),
    epsilon=st.sampled_from([0.05, 0.1, 0.25, 0.6]),
    seed=st.integers(0, 1000),
)
def test_interval_is_the_hull_of_the_brute_force_region(kernel, n, d, ridge, epsilon, seed):
    X, y = sample(n + 1, d, seed)
    machine = RidgeConfidenceMachine(ridge, kernel, gamma=1 / d).fit(X[1:], y[1:])
    check_hull(machine, X[1:], y[1:], X[0], epsilon)


@pytest.mark.parametrize("kernel", ["linear", "poly"])
def test_far_patients_whose_regions_have_gaps_get_the_hull(kernel):
    gaps = 0
    for seed in range(80):
        X, y = sample(13, seed=seed)
        machine = RidgeConfidenceMachine(0.1, kernel, gamma=0.3, degree=2).fit(X[1:], y[1:])
        gaps += sum(check_hull(machine, X[1:], y[1:], 4 * X[0], epsilon) for epsilon in (0.2, 0.5))
    assert gaps >= 3


@pytest.mark.parametrize("d", [3, 80])
def test_predictions_are_scikit_learns_with_an_unpenalised_intercept(d):
    X, y = sample(60, d)
    X, y = X + 1e4, y + 1e3
    ours = RidgeConfidenceMachine(ridge=7.0).fit(X[:40], y[:40]).predict(X[40:])
    np.testing.assert_allclose(ours, Ridge(alpha=7.0).fit(X[:40], y[:40]).predict(X[40:]), rtol=1e-10)


@pytest.mark.parametrize("kernel", KERNELS)
def test_errors_are_binomial_with_a_fresh_cohort_for_each_patient(kernel):
    trials, epsilons = 300, np.array([0.05, 0.1, 0.3])  # multiples of 1/20, which 19 rows attain exactly
    errors = np.zeros(len(epsilons))
    for seed in range(trials):
        X, y = sample(20, seed=seed)
        low, high = (
            RidgeConfidenceMachine(kernel=kernel, gamma=0.3)
            .fit(X[1:], y[1:])
            .predict_intervals(X[:1], epsilons)[:, 0]
            .T
        )
        errors += (y[0] < low) | (y[0] > high)
    fewest, most = binom.interval(0.999, trials, epsilons)
    assert np.all((fewest <= errors) & (errors <= most))


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_covers_held_out_patients_in_a_pipeline(kernel):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    pipeline = make_pipeline(StandardScaler(), RidgeConfidenceMachine(kernel=kernel)).fit(X[:199], y[:199])
    low, high = pipeline[-1].predict_interval(pipeline[:-1].transform(X[199:])).T
    fewest, most = betabinom.interval(0.999, len(low), 20, 180)
    assert fewest <= np.sum((y[199:] < low) | (y[199:] > high)) <= most
    assert np.median(high - low) < np.ptp(np.quantile(y, [0.05, 0.95]))


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("n", "epsilon", "finite"), [(1, 0.1, False), (1, 0.6, False), (8, 0.1, False), (9, 0.1, True)]
)
def test_too_few_rows_give_an_infinite_interval(kernel, n, epsilon, finite):
    X, y = sample(n)
    low, high = RidgeConfidenceMachine(kernel=kernel).fit(X, y).predict_interval(np.zeros((1, 3)), epsilon)[0]
    assert (low > -np.inf, high < np.inf) == (finite, finite)


@pytest.mark.parametrize("kernel", KERNELS)
def test_batches_levels_and_row_order_change_nothing(kernel):
    X, y = sample(650)
    epsilons = [0.2, 0.01, 0.5, 0.05]
    together = RidgeConfidenceMachine(kernel=kernel).fit(X[:50], y[:50]).predict_intervals(X[50:], epsilons)
    backwards = RidgeConfidenceMachine(kernel=kernel).fit(X[49::-1], y[49::-1])
    alone = [[backwards.predict_interval([x], epsilon)[0] for x in X[50::110]] for epsilon in epsilons]
    np.testing.assert_allclose(together[:, ::110], alone, rtol=1e-9)


@pytest.mark.parametrize("kernel", KERNELS)
def test_rounding_does_not_shut_out_a_tied_outcome(kernel):
    # Constant features. Each of the three outcomes ties with at least a third of the rows, so none can be excluded.
    for shift in np.arange(20) / 7:
        y = np.tile([1.0, 2.0, 3.0], 10) + shift
        machine = RidgeConfidenceMachine(kernel=kernel).fit(np.full((30, 2), 0.3), y)
        low, high = machine.predict_interval([[0.3, 0.3]], 0.2)[0]
        assert y.min() - 0.1 < low <= y.min()
        assert y.max() <= high < y.max() + 0.1


@pytest.mark.parametrize("kernel", ["poly", "rbf"])
@pytest.mark.parametrize("gamma", [1e-9, 1e9])
@pytest.mark.parametrize("n", [6, 199])
def test_extreme_gamma_still_covers(kernel, gamma, n):
    X, y = sample(n + 300)
    machine = RidgeConfidenceMachine(kernel=kernel, gamma=gamma).fit(X[:n], y[:n])
    low, high = machine.predict_interval(X[n:], 0.2).T
    prediction = machine.predict(X[n:])
    assert np.all((low < prediction) & (prediction < high))
    rank = int(0.2 * (n + 1))
    assert np.sum((y[n:] < low) | (y[n:] > high)) <= betabinom.ppf(0.999, 300, rank, n + 1 - rank)


def test_a_kernel_that_swamps_the_ridge_gives_least_squares():
    X, y = sample(120)
    ours = RidgeConfidenceMachine(kernel="poly", gamma=1e9, coef0=0).fit(X[:100], y[:100])
    exact = make_pipeline(PolynomialFeatures((3, 3)), LinearRegression()).fit(X[:100], y[:100])
    np.testing.assert_allclose(ours.predict(X[100:]), exact.predict(X[100:]), atol=1e-3)


def test_a_repeated_column_in_huge_units_changes_nothing():
    X, y = sample(60)
    once, twice = X * [1e9, 1, 1], X[:, [0, 0, 1, 2]] * [1e9, 1e9, 1, 1]
    first, second = (RidgeConfidenceMachine().fit(Z[:50], y[:50]).predict_interval(Z[50:]) for Z in (once, twice))
    np.testing.assert_allclose(first, second, rtol=1e-6)


def test_the_linear_machine_makes_no_square_matrix():
    X, y = sample(20_000)
    RidgeConfidenceMachine().fit(X[:9], y[:9]).predict_interval(X[:2])  # compile first
    tracemalloc.start()
    RidgeConfidenceMachine().fit(X, y).predict_interval(X[:500])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


def test_gaps_and_reordered_columns_are_refused():
    X, y = sample(20)
    table = pd.DataFrame(X, columns=["age", "weight", "height"])
    machine = RidgeConfidenceMachine().fit(table, y)
    with pytest.raises(ValueError, match="same order"):
        machine.predict_interval(table[["weight", "age", "height"]])
    with pytest.raises(ValueError, match="NaN"):
        machine.predict_interval(table.assign(age=np.nan))


@pytest.mark.parametrize(
    ("patients", "message"),
    [([[0, np.nan, 0]], "NaN"), ([[0, np.inf, 0]], "infinity"), ([[0.0]], "1 features"), ([0.0, 0, 0], "2D array")],
)
def test_a_bad_array_of_patients_is_refused(patients, message):
    with pytest.raises(ValueError, match=message):
        RidgeConfidenceMachine().fit(*sample(20)).predict_interval(np.array(patients))


@pytest.mark.parametrize("epsilon", [0, 1, 5, np.nan])
def test_a_bad_level_is_refused(epsilon):
    X, y = sample(20)
    with pytest.raises(InputError, match="between 0 and 1"):
        RidgeConfidenceMachine().fit(X, y).predict_interval(X, epsilon)


@pytest.mark.parametrize(
    "setting",
    [{"ridge": 0}, {"kernel": "sigmoid"}, {"gamma": -1}, {"gamma": "scale"}, {"degree": 2.5}, {"coef0": -1}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=f"{next(iter(setting))} is .* must be"):
        RidgeConfidenceMachine(**setting).fit(*sample(20))


def test_a_kernel_that_overflows_is_refused():
    with pytest.raises(InputError, match="lower gamma or the degree"):
        RidgeConfidenceMachine(kernel="poly", gamma=1e9, degree=50).fit(*sample(20))


@parametrize_with_checks([RidgeConfidenceMachine(), RidgeConfidenceMachine(kernel="rbf")])
def test_scikit_learn_estimator_checks(estimator, check):
    check(estimator)
