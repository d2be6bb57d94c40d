"""Reliability from a model's outputs: transductive (TRE) and direct (RE).

The paper's eq. 2, 1 − 2^−J, is 0 for a model that does not move, yet its text calls high values reliable.
Here TRE is 2^−J, so that 1 means stable.
"""

import numpy as np
from scipy.special import log_expit

from reliability.arrays import Floats, Ints
from reliability.models.protocol import Trial

_OUTPUT_NOISE = 1e-7


def predicted_labels(outputs: Floats) -> Ints:
    """The label of highest output. Of labels that tie it is the first, so that solver noise decides nothing."""
    return (outputs >= outputs.max(axis=1, keepdims=True) - _OUTPUT_NOISE).argmax(axis=1)


def _log_probabilities(outputs: Floats) -> Floats:
    # In logarithms throughout, because an RVM's probabilities reach 1e-34.
    logs = log_expit(outputs)
    return logs - np.logaddexp.reduce(logs, axis=1, keepdims=True)


def class_probabilities(outputs: Floats) -> Floats:
    """The normalised sigmoids of outputs of shape (patients, labels)."""
    return np.exp(_log_probabilities(outputs))


def j_divergence(before: Floats, after: Floats) -> Floats:
    """The symmetric Kullback-Leibler divergence, in bits, between the probabilities of two sets of outputs."""
    log_p, log_q = _log_probabilities(before), _log_probabilities(after)
    return ((np.exp(log_p) - np.exp(log_q)) * (log_p - log_q)).sum(axis=1) / np.log(2)


def divergence_with(trial: Trial, labels: Ints) -> Floats:
    """How far the model moves when it learns each patient with its label."""
    return j_divergence(trial.outputs, trial.outputs_with(labels))


def transductive_reliability(divergence: Floats) -> Floats:
    return np.exp2(-divergence)


def direct_reliability(probabilities: Floats) -> Floats:
    """The lead of the likeliest label over the next, which is |2p − 1| for two labels.

    It takes the probabilities that made the diagnosis: a weighted, calibrated SVM does not change its diagnosis at an
    output of 0, so the plain sigmoid would handicap RE.
    """
    ranked = np.sort(probabilities, axis=1)
    return ranked[:, -1] - ranked[:, -2]
