import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from online_cp import ConformalNearestNeighboursClassifier
from scipy.stats import binom
from sklearn.naive_bayes import GaussianNB

from reliability.errors import InputError
from reliability.hedging.online import OnlineRun, run_online
from reliability.models.nearest_neighbour import NearestNeighbourLearner
from reliability.models.refit import RefitLearner
from reliability.models.rvm import RVMLearner
from reliability.models.svm import SVMLearner
from reliability.solvers.kernels import Kernel

NEAREST = NearestNeighbourLearner()
EPSILONS = [0.01, 0.05, 0.2]


def patients(n, shares=(0.7, 0.3), seed=0, binary=False):
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), size=n, p=shares)
    X = rng.normal(size=(n, 4)) + 2.5 * np.eye(4)[y]
    return (X > 1) * 1.0 if binary else X, y


def assert_binomial_errors(run, among=slice(None)):
    for epsilon in EPSILONS:
        missed = np.diff(run.tally(epsilon).errors, prepend=0)[among]
        fewest, most = binom.interval(0.999, len(missed), epsilon)
        assert fewest <= missed.sum() <= most


class StepByStep:
    """A nearest-neighbour learner or fit that shows only the protocol, and so is run like any other model."""

    def __init__(self, inner):
        self.inner = inner

    def __getattr__(self, name):
        return getattr(self.inner, name)

    def fit(self, X, y, n_labels):
        return StepByStep(self.inner.fit(X, y, n_labels))


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("label_conditional", [False, True])
def test_nearest_neighbour_errors_are_binomial(label_conditional, binary):
    X, y = patients(3000, (0.6, 0.3, 0.1), binary=binary)
    run = run_online(NEAREST, X, y, 3, label_conditional=label_conditional)
    assert_binomial_errors(run)
    if not binary:  # where everyone has twins of each label, all scores tie
        assert run.tally(0.2).multiple[-1] < 150
    if label_conditional:
        for label in range(3):
            assert_binomial_errors(run, y == label)


@pytest.mark.parametrize("shares", [(0.7, 0.3), (0.5, 0.3, 0.2)])
@pytest.mark.parametrize("label_conditional", [False, True])
def test_svm_errors_are_binomial(label_conditional, shares):
    X, y = patients(400, shares)
    run = run_online(SVMLearner(Kernel("rbf", 0.05)), X, y, len(shares), label_conditional=label_conditional)
    assert_binomial_errors(run)
    assert run.tally(0.2).multiple[-1] < 60
    if label_conditional:
        assert_binomial_errors(run, y == 1)


@pytest.mark.parametrize("gamma", [1e-9, 1e9])
def test_svm_errors_are_binomial_at_an_extreme_gamma(gamma):
    assert_binomial_errors(run_online(SVMLearner(Kernel("rbf", gamma)), *patients(150), 2))


@pytest.mark.parametrize("learner", [NEAREST, SVMLearner(Kernel("rbf", 0.05)), RVMLearner(Kernel("rbf", 0.05))])
@pytest.mark.parametrize("y", [[0, 0, 1, 0, 1, 1], [1] * 6])
def test_six_rows_of_constant_features_are_ranked_by_chance_alone(learner, y):
    run = run_online(learner, np.ones((6, 3)), y, 2)
    assert np.all((run.p_values > 0) & (run.p_values < 1))
    np.testing.assert_allclose(run.p_values[:, 0], run.p_values[:, 1])


def test_the_first_steps_are_exactly_valid_too():
    runs = [run_online(NEAREST, *patients(4, seed=seed), 2, label_conditional=False, seed=seed) for seed in range(500)]
    fewest, most = binom.interval(0.999, len(runs), 0.3)
    errors = np.sum([run.true_p_values <= 0.3 for run in runs], axis=0)
    assert np.all((fewest <= errors) & (errors <= most))


def test_any_classifier_can_be_run():
    X, y = patients(60)
    run = run_online(RefitLearner(GaussianNB()), X, y, 2, known=10)
    assert_binomial_errors(run)
    assert np.mean(run.p_values.argmax(axis=1) == y[10:]) > 0.8


@given(st.integers(0, 1000), st.booleans(), st.booleans(), st.sampled_from([0, 1, 7]))
def test_counting_in_blocks_equals_the_protocol_step_by_step(seed, binary, label_conditional, known):
    X, y = patients(25, (0.5, 0.4, 0.1, 0.0), seed, binary)
    settings = {"label_conditional": label_conditional, "known": known, "seed": seed}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("reliability.solvers.neighbours.BLOCK_CELLS", 125)
        in_blocks = run_online(NEAREST, X, y, 4, **settings)
    np.testing.assert_allclose(in_blocks.p_values, run_online(StepByStep(NEAREST), X, y, 4, **settings).p_values)


def test_ranks_are_online_cps():
    X, y = patients(80, (0.4, 0.3, 0.3))
    ours = run_online(NEAREST, X, y, 3, label_conditional=False, known=20).p_values
    peer = ConformalNearestNeighboursClassifier(label_space=np.arange(3), rnd_state=0)
    peer.learn_initial_training_set(X[:20], y[:20])
    for n in range(20, 80):
        theirs = peer.predict(X[n], return_p_values=True)[1]
        # Without ties, smoothing moves a p-value only within its rank.
        ranks = np.floor((n + 1) * np.array([ours[n - 20], [theirs[label] for label in range(3)]]))
        np.testing.assert_array_equal(*ranks)
        peer.learn_one(X[n], y[n])


@pytest.mark.parametrize("learner", [NEAREST, StepByStep(NEAREST)])
def test_a_step_sees_neither_its_own_label_nor_later_patients(learner):
    X, y = patients(40)
    changed = run_online(learner, np.vstack([X[:21], -X[21:]]), np.append(y[:20], 1 - y[20:]), 2)
    np.testing.assert_array_equal(changed.p_values[:21], run_online(learner, X, y, 2).p_values[:21])


def test_the_seed_alone_decides_the_smoothing():
    first, again, other = (run_online(NEAREST, *patients(30), 2, seed=seed).p_values for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert np.all(first != other)


def test_smoothing_is_independent_of_data_drawn_with_the_same_seed():
    y = (np.random.default_rng(0).random(1000) < 0.3).astype(int)
    assert_binomial_errors(run_online(NEAREST, np.ones((1000, 2)), y, 2, seed=0), y == 1)


def test_tally_counts_errors_multiple_and_empty_sets():
    p_values = np.array([[0.5, 0.3], [0.5, 0.1], [0.02, 0.1], [0.01, 0.9]])
    tally = OnlineRun(p_values, np.array([0, 1, 0, 1]), True, 0).tally(0.1)
    assert tally.errors.tolist() == [0, 1, 2, 2]
    assert tally.multiple.tolist() == [1, 1, 1, 1]
    assert tally.empty.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("learner", [NEAREST, StepByStep(NEAREST)])
def test_progress_rises_to_one_and_can_cancel(learner, monkeypatch):
    monkeypatch.setattr("reliability.solvers.neighbours.BLOCK_CELLS", 200)
    reported = []
    run_online(learner, *patients(40), 2, progress=reported.append)
    assert reported == sorted(reported)
    assert (reported[0], reported[-1]) == (0, 1)

    def cancel(done):
        if 0.3 < done < 0.6:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        run_online(learner, *patients(40), 2, progress=cancel)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [0, 1, 2]}, "Row 3, value '2'.*from 0 to 1"),
        ({"y": [0, 0.5, 1]}, "Row 2"),
        ({"y": ["ill", "well", "ill"]}, "Row 1, value 'ill'"),
        ({"y": [0, 0, 0], "n_labels": 1}, "two possible labels"),
        ({"known": 3}, "from 0 to 2"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(InputError, match=message):
        run_online(NEAREST, **{"X": np.eye(3), "y": [0, 1, 0], "n_labels": 2} | change)


def test_a_gap_is_refused():
    with pytest.raises(ValueError, match="NaN"):
        run_online(NEAREST, [[0.0], [np.nan]], [0, 1], 2)
