import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from statsmodels.discrete.conditional_models import ConditionalLogit

from reliability.hedging.probability import cross_entropy
from reliability.hedging.probability.calibration import LEAST_ERROR, Z_95, calibrate
from reliability.hedging.probability.cross_entropy import CrossEntropy


def both_sides(output):
    return np.round(np.column_stack([-output, output]), 4)


def calibrated(outputs, y, counted=None, shares=None, inflation=1.0, peers_shares=None):
    counted = np.ones(len(y), dtype=bool) if counted is None else counted
    shares = np.bincount(y) / len(y) if shares is None else np.array(shares)
    return calibrate(outputs, y, np.arange(len(y)) % 3, counted, np.array([shares, peers_shares or shares]), inflation)


def oracle(output, y, shares, inflation=1.0):
    """statsmodels' logistic regression on the softened targets, shrunk and adjusted as docs/methods.md says."""
    well, ill = np.bincount(y)
    targets, centre = np.where(y, (ill + 0.5) / (ill + 1), 0.5 / (well + 1)), output.mean()
    fit = sm.GLM(targets, sm.add_constant(output - centre), sm.families.Binomial()).fit(tol=1e-12)
    flat = np.array([logit(targets.mean()), 0])
    coefficients = flat + (1 - inflation / fit.tvalues[1] ** 2) * (fit.params - flat)
    coefficients[0] += logit(shares[1]) - flat[0]

    def predict(at):
        design = np.column_stack([np.ones(len(at)), at - centre])
        return design @ coefficients, inflation * np.sum(design @ fit.cov_params() * design, axis=1)

    return predict


@pytest.mark.parametrize(("separation", "ill"), [(0.8, 0.5), (12, 0.5), (2.5, 0.04)])
def test_equals_statsmodels_whole_and_cross_fitted(separation, ill):
    rng = np.random.default_rng(1)
    y = (rng.random(300) < ill).astype(int)
    outputs, shares = both_sides(rng.normal(size=300) + separation * y), np.bincount(y) / 300
    calibrations, output = calibrated(outputs, y, inflation=1.3), outputs[:, 1]
    log_odds, variance = oracle(output, y, shares, 1.3)(output)
    assert calibrations.whole.probabilities(outputs)[:, 1] == pytest.approx(expit(log_odds), abs=1e-4)
    errors = np.sqrt(np.maximum(variance, max(calibrations.whole.misfit, LEAST_ERROR**2)))
    intervals = expit(log_odds[:, None] + Z_95 * errors[:, None] * [-1, 1])
    assert calibrations.whole.intervals(outputs)[:, 1] == pytest.approx(intervals, abs=1e-4)
    assert calibrations.whole.intervals(outputs)[:, 0] == pytest.approx(1 - intervals[:, ::-1], abs=1e-4)
    first = np.arange(300) % 3 == 0
    without_first, _ = oracle(output[~first], y[~first], shares, 1.3)(output[first])
    assert calibrations.probabilities(outputs)[first, 1] == pytest.approx(expit(without_first), abs=1e-3)


def test_several_labels_are_a_conditional_logit():
    rng = np.random.default_rng(2)
    y = rng.integers(4, size=2000)
    inputs = rng.normal(size=(2000, 4)) + 0.8 * np.eye(4)[y] + [0, 0.5, -0.3, 0]
    loss = CrossEntropy(inputs.T, y, np.ones((1, 2000), dtype=bool))
    (best,) = loss.minimum()
    design = np.column_stack([inputs.ravel(), np.tile(np.eye(4)[:, 1:], (2000, 1))])
    fit = ConditionalLogit(np.eye(4)[y].ravel(), design, groups=np.arange(2000).repeat(4)).fit(disp=0)
    assert [best[0], *(best[2:] - best[1])] == pytest.approx(fit.params, abs=2e-3)
    assert np.linalg.inv(loss.hessians(best))[0, 0, 0] == pytest.approx(fit.cov_params()[0, 0], rel=0.01)


@pytest.mark.parametrize("slope", [-2.0, 0.0, 0.02])
def test_outputs_that_mislead_or_say_no_more_than_chance_give_the_base_rate(slope):
    y, noise = (np.arange(200) < 50).astype(int), np.resize(np.linspace(-2, 2, 25), 200)
    calibration = calibrated(both_sides(slope * y + noise * (slope != 0)), y).whole
    assert calibration.probabilities(both_sides(np.array([-3.0, 3.0])))[:, 1] == pytest.approx(0.25)


@given(st.integers(3, 40), st.integers(100, 2000), st.floats(0.6, 1), st.floats(0, 0.03), st.floats(0.01, 100))
def test_one_good_test_gives_the_rates_seen_at_any_prevalence(ill, well, sensitivity, false_alarms, scale):
    found, alarms = int(np.ceil(sensitivity * ill)), int(false_alarms * well)
    y, positive = np.repeat([1, 1, 0, 0], counts := [found, ill - found, alarms, well - alarms]), [1.0, -1, 1, -1]
    outputs = both_sides(scale * np.repeat(positive, counts))
    calibration = calibrated(outputs, y).whole
    low, high = calibration.intervals(outputs[:1])[0, 1]
    assert low < (found + 0.5) / (found + alarms + 1) < high
    assert calibration.probabilities(outputs[:1])[0, 1] > 2 * ill / (ill + well)


def test_a_rare_outcome_with_wild_outputs_converges():
    rng = np.random.default_rng(2)
    output = rng.standard_cauchy(2000).clip(-80, 80)
    y = (rng.random(2000) < expit(output - 5)).astype(int)
    risks = calibrated(both_sides(output), y).whole.probabilities(both_sides(output))[:, 1]
    assert risks.mean() == pytest.approx(y.mean(), abs=0.002)


def test_a_fit_that_has_not_converged_is_never_used(monkeypatch):
    minimize = cross_entropy.minimize
    monkeypatch.setattr(cross_entropy, "minimize", lambda *a, **k: minimize(*a, **k | {"options": {"maxiter": 1}}))
    with pytest.raises(ArithmeticError):
        calibrated(both_sides(np.arange(60.0)), (np.arange(60) > 30).astype(int))


def test_only_the_counted_rows_are_used_and_their_shares_are_adjusted_away():
    rng = np.random.default_rng(3)
    y = np.arange(4000) % 2
    counted = rng.random(4000) < np.where(y, 0.8, 0.2)
    outputs = both_sides(np.where(counted, rng.normal(size=4000) + 2 * y - 1, -9 * y))
    risks = calibrated(outputs, y, counted).whole.probabilities(both_sides(np.array([0.0, 1.0])))[:, 1]
    assert risks == pytest.approx([0.5, expit(2)], abs=0.04)
    low, high = calibrated(outputs, y, counted, peers_shares=(0.2, 0.8)).whole.intervals(both_sides(np.zeros(1)))[0, 1]
    assert 0.3 < low < 0.5 and 0.8 < high < 0.9


def test_nothing_is_assumed_beyond_the_outputs_seen():
    y = np.arange(100) % 2
    outputs = both_sides(np.random.default_rng(4).normal(size=100) + y)
    far, furthest_seen = calibrated(outputs, y).whole.probabilities(both_sides(np.array([50, outputs[:, 1].max()])))
    assert far == pytest.approx(furthest_seen)


def test_the_interval_widens_where_no_sigmoid_fits():
    rates, level = np.array([0.05, 0.4, 0.3, 0.95]), np.arange(4000) % 4
    y = (np.random.default_rng(5).random(4000) < rates[level]).astype(int)
    low, high = calibrated(both_sides(1.0 * level), y).whole.intervals(both_sides(np.arange(4.0)))[:, 1].T
    assert ((low < rates) & (rates < high)).all()


def test_thinning_a_huge_cohort_keeps_its_probabilities(monkeypatch):
    rng = np.random.default_rng(0)
    y = (rng.random(20_000) < 0.1).astype(int)
    outputs = (rng.normal(size=20_000) + 1.5 * y)[:, None] * [-1, 1]
    shares = np.tile(np.bincount(y) / len(y), (2, 1))
    given = outputs, y, np.arange(len(y)) % 10, y >= 0, shares, 1.0
    whole = calibrate(*given).whole
    monkeypatch.setattr("reliability.hedging.probability.calibration._MOST_OUTPUTS", 4_000)
    thinned = calibrate(*given).whole
    usual = np.linspace(-2, 4, 13)[:, None] * [-1, 1]
    assert thinned.probabilities(usual) == pytest.approx(whole.probabilities(usual), abs=0.01)
    assert thinned.covariance[0, 0] > 2 * whole.covariance[0, 0]
