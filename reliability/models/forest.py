"""A random forest, as scikit-learn's."""

from reliability.arrays import Floats, Ints
from reliability.models.protocol import Learner
from reliability.models.record import Cost, Model, Settings
from reliability.models.refit import RefitLearner


def _learner(settings: Settings, X: Floats, y: Ints, n_labels: int) -> Learner:
    from sklearn.ensemble import RandomForestClassifier

    return RefitLearner(RandomForestClassifier(random_state=settings.seed))


MODEL = Model("Random forest", _learner, ("seed",), Cost(lambda size: False, quick_up_to=2_000))
