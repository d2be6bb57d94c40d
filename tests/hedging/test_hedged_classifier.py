import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_blobs
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier, cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from reliability import RVM, SVM, HedgedClassifier
from reliability.hedging.measures.tre import j_divergence
from reliability.solvers.rvm import search
from tests.tables import logistic_patients

X, Y = logistic_patients(50, np.array([1.5, 1.0, 0.0]))
NEW = logistic_patients(4, np.ones(3), seed=1)[0]
WEIGHTS = np.random.default_rng(0).integers(4, size=50) * 1.5


def brute_force(classifier, rows, y, add, patient, weights=None):
    """p-values by refitting on all the rows and the patient, with the label's mean weight."""
    p_values = []
    for at, label in enumerate(np.unique(y)):
        peers = y == label if weights is None else (y == label) & (weights > 0)
        more = {} if weights is None else {"sample_weight": np.append(weights, weights[peers].mean())}
        everyone = add(rows, patient)
        chances = clone(classifier).fit(everyone, np.append(y, label), **more).predict_proba(everyone)[:, at]
        p_values.append((1 + np.sum(chances[:-1][peers] <= chances[-1])) / (1 + peers.sum()))
    return p_values


def stacked(rows, patient):
    return np.vstack([rows, patient])


@parametrize_with_checks([HedgedClassifier(LogisticRegression()), HedgedClassifier(RidgeClassifier())])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("names", [(1, 2), ("well", "ill")])
def test_the_classifier_sees_the_users_labels(names):
    y, classifier = np.array(names)[Y], LogisticRegression(class_weight={names[0]: 20, names[1]: 1})
    hedged = HedgedClassifier(classifier).fit(X, y)
    assert_array_equal(hedged.predict(X), clone(classifier).fit(X, y).predict(X))
    assert_allclose(hedged.p_values(NEW), [brute_force(classifier, X, y, stacked, each) for each in NEW])
    assert np.mean(hedged.leave_one_out().prediction == names[0]) > 0.7


def test_a_column_transformer_sees_names_words_and_gaps():
    frame = pd.DataFrame({"size": X[:, 0], "side": np.where(X[:, 1] > 0, "left", "right"), "note": np.nan})
    frame = frame.astype({"side": "category"}).set_axis(np.arange(50)[::-1])
    columns = make_column_transformer((StandardScaler(), ["size"]), (OneHotEncoder(), ["side"]))
    classifier, rows, patient = make_pipeline(columns, LogisticRegression(tol=1e-8)), frame[:-1], frame[-1:]
    hedged = HedgedClassifier(classifier).fit(rows, Y[:-1])
    expected = brute_force(classifier, rows, Y[:-1], lambda *both: pd.concat(both), patient)
    assert_allclose(hedged.p_values(patient), [expected])
    assert 0.9 < hedged.tre(patient)[0] < 1 and list(hedged.feature_names_in_) == list(frame)
    with pytest.raises(ValueError, match="same order"):
        hedged.p_values(patient[["side", "size", "note"]])


@pytest.mark.parametrize(
    ("classifier", "rows"),
    [
        (HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=5), np.where(X > 1.5, np.nan, X)),
        (LogisticRegression(), sparse.csr_array(X)),
        (make_pipeline(CountVectorizer(), MultinomialNB()), [f"w{x:.0f}a x{z:.0f}b" for x, z in X[:, :2] + 5]),
    ],
    ids=["gaps", "sparse", "text"],
)
def test_any_input_that_the_classifier_takes(classifier, rows):
    hedged = HedgedClassifier(classifier).fit(rows[:-1], Y[:-1])
    assert_allclose(hedged.predict_proba(rows), clone(classifier).fit(rows[:-1], Y[:-1]).predict_proba(rows))
    left_out = HedgedClassifier(classifier).fit(rows, Y).leave_one_out()
    assert_allclose(hedged.p_values(rows[-1:]), left_out.p_values[-1:])
    assert_allclose(hedged.tre(rows[-1:]), left_out.tre[-1:])


@pytest.mark.parametrize("data", [load_iris(return_X_y=True), make_blobs(60, centers=4, random_state=0)])
def test_one_against_one_is_hedged_like_one_against_the_rest(data):
    rows, y = data
    pairs, rest = (HedgedClassifier(SVC(decision_function_shape=shape)).fit(rows, y) for shape in ("ovo", "ovr"))
    assert_array_equal(pairs.predict(rows), SVC().fit(rows, y).predict(rows))
    assert_allclose(pairs.p_values(rows[::20]), rest.p_values(rows[::20]))
    assert_allclose(
        pairs.decision_function(rows), SVC(decision_function_shape="ovo").fit(rows, y).decision_function(rows)
    )


def test_tre_adds_the_classifiers_own_prediction():
    eager = FixedThresholdClassifier(GaussianNB(), threshold=0.02)
    patient = X[[np.abs(GaussianNB().fit(X, Y).predict_proba(X)[:, 1] - 0.2).argmin()]]
    hedged = HedgedClassifier(eager).fit(X, Y)
    fits = GaussianNB().fit(X, Y), GaussianNB().fit(stacked(X, patient), np.append(Y, 1))
    before, after = (np.log(fit.predict_proba(patient)) - np.log(fit.predict_proba(patient))[:, ::-1] for fit in fits)
    assert hedged.predict(patient) == 1
    assert_allclose(hedged.tre(patient), 2 ** -j_divergence(before, after))


def test_a_classifier_that_only_predicts():
    class Sign(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.classes_ = np.unique(y)
            return self

        def predict(self, X):
            return self.classes_[(X[:, 0] > 0).astype(int)]

    p_values = HedgedClassifier(Sign()).fit(X, Y).p_values(np.array([[1.0, 0, 0]]))
    assert_allclose(p_values, [[(1 + np.sum(X[Y == 0, 0] > 0)) / (1 + np.sum(Y == 0)), 1]])


def test_an_unseeded_forest_answers_the_same_each_time_and_is_not_changed():
    forest = make_pipeline(StandardScaler(), RandomForestClassifier(5))
    hedged = HedgedClassifier(forest).fit(X, Y)
    assert_array_equal(hedged.tre(NEW), hedged.tre(NEW))
    assert_array_equal(hedged.p_values(NEW), hedged.p_values(NEW))
    assert forest[-1].random_state is None


@pytest.mark.parametrize("classifier", [LogisticRegression(), SVM()], ids=repr)
def test_it_is_fitted_at_fit_and_later_settings_change_nothing(classifier):
    with pytest.raises(ValueError, match="C"):
        HedgedClassifier(clone(classifier).set_params(C=-1)).fit(X, Y)
    hedged = HedgedClassifier(clone(classifier)).fit(X, Y)
    before = hedged.p_values(NEW)
    assert_array_equal(hedged.set_params(estimator__C=1e-4, label_conditional=False).p_values(NEW), before)


@pytest.mark.parametrize("classifier", [LogisticRegression(), SVC(), GaussianNB(), SVM(), RVM()], ids=repr)
def test_it_has_the_methods_of_what_it_wraps_and_scores_alike(classifier):
    for method in ("predict_proba", "decision_function"):
        assert hasattr(HedgedClassifier(classifier), method) == hasattr(classifier, method)
    hedged, bare = (
        cross_val_score(each, X, Y, scoring="roc_auc") for each in (HedgedClassifier(classifier), classifier)
    )
    assert_allclose(hedged, bare)


def test_weights_reach_the_classifier_through_a_pipeline_too():
    classifier = LogisticRegression(tol=1e-8)
    expected = [brute_force(classifier, X, Y, stacked, each, WEIGHTS) for each in NEW]
    for wrapped in (classifier, make_pipeline("passthrough", classifier)):
        assert_allclose(HedgedClassifier(wrapped).fit(X, Y, sample_weight=WEIGHTS).p_values(NEW), expected)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_a_weighted_svm_and_its_tre_are_libsvms(kernel):
    hedged = HedgedClassifier(SVM(kernel=kernel, gamma=0.3)).fit(X, Y, sample_weight=WEIGHTS)
    rows, y, weights = (each[WEIGHTS > 0] for each in (X, Y, WEIGHTS))
    libsvm = SVC(kernel=kernel, gamma=0.3, tol=1e-9)
    before = libsvm.fit(rows, y, weights).decision_function(NEW)
    assert_allclose(hedged.decision_function(NEW), before, atol=1e-5)
    for patient, f, tre in zip(NEW, before, hedged.tre(NEW), strict=True):
        label = int(f > 0)
        libsvm.fit(stacked(rows, patient), np.append(y, label), np.append(weights, weights[y == label].mean()))
        (g,) = libsvm.decision_function([patient])
        assert tre == pytest.approx(2 ** -j_divergence(np.array([[-f, f]]), np.array([[-g, g]]))[0], abs=1e-5)
    without_zeros = HedgedClassifier(SVM(kernel=kernel, gamma=0.3)).fit(rows, y, sample_weight=weights)
    assert_allclose(hedged.p_values(NEW), without_zeros.p_values(NEW))
    assert_allclose(hedged.leave_one_out().p_values[WEIGHTS > 0], without_zeros.leave_one_out().p_values)


def test_what_cannot_be_hedged_is_refused_with_the_reason():
    with pytest.raises(ValueError, match="precomputed"):
        HedgedClassifier(SVC(kernel="precomputed")).fit(X @ X.T, Y)
    with pytest.raises(TypeError, match="sample_weight"):
        HedgedClassifier(RVM()).fit(X, Y, sample_weight=WEIGHTS)


def test_an_rvm_that_did_not_converge_warns(monkeypatch):
    assert RVM().fit(X, Y).converged_
    monkeypatch.setattr(search, "MAX_ROUNDS", 2)
    with pytest.warns(ConvergenceWarning):
        assert not RVM().fit(X, Y).converged_
