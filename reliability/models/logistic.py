"""Logistic regression, as scikit-learn's."""

from reliability.arrays import Floats, Ints
from reliability.models.protocol import Learner
from reliability.models.record import Model, Settings
from reliability.models.refit import RefitLearner


def _learner(settings: Settings, X: Floats, y: Ints, n_labels: int) -> Learner:
    from sklearn.linear_model import LogisticRegression

    return RefitLearner(LogisticRegression(C=settings.C, max_iter=1000))


MODEL = Model("Logistic regression", _learner, ("C",))
