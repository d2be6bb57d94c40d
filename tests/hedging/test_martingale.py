import numpy as np
import pytest
from crepes.martingales import SimpleJumper as CrepesJumper
from hypothesis import given
from hypothesis import strategies as st
from online_cp.martingale import SimpleJumper as OnlineCpJumper
from scipy.stats import binom

from reliability.errors import InputError
from reliability.hedging.martingale import simple_jumper
from reliability.hedging.online import run_online
from reliability.models.nearest_neighbour import NearestNeighbourLearner


@given(st.lists(st.floats(0, 1), min_size=1, max_size=40), st.sampled_from([0.001, 0.01, 0.5]))
def test_agrees_with_crepes_and_online_cp(p_values, jump_rate):
    ours = simple_jumper(p_values, jump_rate).log10_capital
    np.testing.assert_allclose(ours, np.log10(CrepesJumper(J=jump_rate).apply(np.array(p_values))), atol=1e-10)
    peer = OnlineCpJumper(J=jump_rate)
    for p, log10_capital in zip(p_values, ours, strict=True):
        peer.update(p)
        assert log10_capital == pytest.approx(peer.logM / np.log(10), abs=1e-10)


def test_the_first_alarm_is_crepes():
    p_values = np.random.default_rng(0).random(600) ** np.repeat([1, 2], 300)
    assert 300 < simple_jumper(p_values).first_alarm == CrepesJumper().apply(p_values, c=100) < 600


def test_false_alarms_are_within_villes_bound():
    runs = np.random.default_rng(0).random((3000, 500))
    assert sum(simple_jumper(run).first_alarm is not None for run in runs) <= binom.ppf(0.999, len(runs), 0.01)


def test_a_long_drift_does_not_overflow():
    assert 10_000 < simple_jumper(np.zeros(100_000)).log10_capital[-1] < 100_000 * np.log10(1.5)


@pytest.mark.parametrize(("spread", "alarms"), [(1, False), (2, True)])
def test_a_new_hospital_alarms_only_if_it_differs(spread, alarms):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=600)
    X = rng.normal(size=(600, 4)) * np.repeat([1, spread], [400, 200])[:, None] + 2 * y[:, None]
    run = run_online(NearestNeighbourLearner(), X, y, 2, known=400)
    assert (simple_jumper(run.true_p_values).first_alarm is not None) == alarms


@pytest.mark.parametrize(("shuffled", "alarms"), [(True, False), (False, True)])
def test_usps_alarms_in_file_order_only(reference_data, shuffled, alarms):
    with np.load(reference_data / "usps" / "usps_int16.npz") as usps:
        X, y = usps["X"] / 1000, usps["y"]
    order = np.random.default_rng(0).permutation(len(y)) if shuffled else np.arange(len(y))
    run = run_online(NearestNeighbourLearner(), X[order], y[order], 10, label_conditional=False)
    assert (simple_jumper(run.true_p_values).first_alarm is not None) == alarms
    if shuffled:
        for epsilon in (0.01, 0.05, 0.2):
            fewest, most = binom.interval(0.999, len(y), epsilon)
            assert fewest <= run.tally(epsilon).errors[-1] <= most


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0.5, np.nan],), "Row 2, value 'nan'"),
        (([1.5],), "from 0 to 1"),
        (([[0.5, 0.5]],), "one p-value a step"),
        (([0.5], 2), "jump rate"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        simple_jumper(*arguments)
