import numpy as np
import pytest

from reliability.errors import InputError
from reliability.hedging.conformal import NO_STRATUM, Ranking, confidence, credibility, prediction_sets
from reliability.hedging.measures.tre import direct_reliability, j_divergence

TALK = {"APP": 1.2, "DIV": 0.4, "PPU": 0.2, "NAP": 2.8, "CHO": 5.7, "INO": 0.9, "PAN": 1.4, "RCO": 0.5, "DYS": 80.6}
P_VALUES = np.array(list(TALK.values())) / 100


@pytest.mark.parametrize(("epsilon", "expected"), [(0.05, "CHO DYS"), (0.1, "DYS"), (0.01, "APP NAP CHO PAN DYS")])
def test_the_talks_patient_gets_the_talks_sets(epsilon, expected):
    assert np.array(list(TALK))[prediction_sets(P_VALUES, epsilon)].tolist() == expected.split()


def test_the_talks_patient_gets_the_talks_confidence_and_credibility():
    assert (confidence(P_VALUES), credibility(P_VALUES)) == pytest.approx((0.943, 0.806))


@pytest.mark.parametrize("epsilon", [0, 1, 5, -0.1, float("nan")])
def test_epsilon_must_be_a_share(epsilon):
    with pytest.raises(InputError, match="between 0 and 1"):
        prediction_sets(P_VALUES, epsilon)


def test_a_patient_is_ranked_within_label_and_stratum():
    ranking = Ranking(np.array([0, 1, 1, 1]), 2, strata=np.array([0, 0, 1, 1]))
    held_out = np.array([[1.0, -1], [-1, 1], [-2, 2], [-3, 3]])
    p_values = ranking.split_p_values(held_out, np.tile([-1.5, 1.5], (3, 1)), np.array([0, 1, NO_STRATUM]))
    assert p_values[:, 1] == pytest.approx([2 / 2, 1 / 3, 2 / 4])


def test_j_follows_the_papers_equation_and_survives_extreme_outputs():
    before, after = np.array([0.3, 80.0]), np.array([1.1, 81.0])
    divergence = j_divergence(np.column_stack([-before, before]), np.column_stack([-after, after]))
    p, q = 1 / (1 + np.exp([-0.3, 0.3])), 1 / (1 + np.exp([-1.1, 1.1]))
    assert divergence[0] == pytest.approx(np.sum((p - q) * np.log2(p / q)))
    assert 0 < divergence[1] < 1e-30
    assert direct_reliability(p[None]) == pytest.approx(abs(2 * p[0] - 1))
