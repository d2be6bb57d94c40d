"""The ordinary classifiers that the SVM and the RVM are compared with."""

from reliability.models.protocol import Learner

COMPARATORS = {
    "1nn": "1-nearest-neighbour",
    "logistic": "Logistic regression",
    "bayes": "Naive Bayes",
    "forest": "Random forest",
}


def comparator(name: str, C: float, seed: int) -> Learner:
    """scikit-learn's defaults, but for the few that are set here."""
    # Imported here so that a clinician's first answer does not wait for them.
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import GaussianNB

    from reliability.models.nearest_neighbour import NearestNeighbourLearner
    from reliability.models.refit import RefitLearner

    learners: dict[str, Learner] = {
        "1nn": NearestNeighbourLearner(),
        "logistic": RefitLearner(LogisticRegression(C=C, max_iter=1000)),
        # A level that one label never shows has no variance there, and unsmoothed it would outvote all else.
        "bayes": RefitLearner(GaussianNB(var_smoothing=0.01)),
        "forest": RefitLearner(RandomForestClassifier(random_state=seed)),
    }
    return learners[name]
