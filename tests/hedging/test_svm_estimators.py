import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from reliability import SVM, HedgedClassifier
from reliability.errors import InputError
from reliability.hedging.measures.tre import predicted_labels

RAW, Y = load_breast_cancer(return_X_y=True)
X = scale(RAW)


@parametrize_with_checks([SVM(), SVM(kernel="linear"), HedgedClassifier(SVM())])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3.0, 1: 0.5}])
def test_in_a_pipeline_it_is_scikit_learns_svc(class_weight):
    ours, theirs = (
        make_pipeline(StandardScaler(), model).fit(RAW, Y).decision_function(RAW)
        for model in (SVM(gamma=0.03, class_weight=class_weight), SVC(gamma=0.03, class_weight=class_weight, tol=1e-9))
    )
    assert_allclose(ours, theirs, atol=1e-5)


def test_leave_one_out_is_each_patient_against_the_others():
    left_out = HedgedClassifier(SVM(gamma=0.03)).fit(X, Y).leave_one_out()
    for row in (*np.argsort(left_out.tre)[:4], 0, 568):
        others = HedgedClassifier(SVM(gamma=0.03)).fit(np.delete(X, row, axis=0), np.delete(Y, row))
        assert left_out.prediction[row] == others.predict(X[[row]])[0]
        assert left_out.tre[row] == pytest.approx(others.tre(X[[row]])[0], abs=1e-7)
        assert_array_equal(left_out.p_values[row], others.p_values(X[[row]])[0])


@pytest.mark.parametrize("patients", [X[:1] * np.nan, X[:1] + np.inf, X[:1, :-1], X[0], X[:0]])
def test_arrays_that_do_not_fit_are_refused(patients):
    with pytest.raises(ValueError, match=r"NaN|infinity|features|2D|0 sample"):
        HedgedClassifier().fit(X[:60], Y[:60]).p_values(patients)


def test_reordered_columns_and_an_unfitted_model_are_refused():
    table = pd.DataFrame(X[:60, :3], columns=["a", "b", "c"])
    with pytest.raises(ValueError, match="same order"):
        HedgedClassifier().fit(table, Y[:60]).p_values(table[["b", "a", "c"]])
    with pytest.raises(NotFittedError):
        HedgedClassifier().p_values(X)


def test_solver_noise_does_not_choose_between_tied_labels():
    assert_array_equal(predicted_labels(np.array([[-1 - 1e-12, -1, -2], [-1.001, -1, -2]])), [0, 1])


def test_plain_arrays_are_copied_and_replace_the_column_names_of_an_earlier_fit():
    rows = X[:60, :3].copy()
    model = HedgedClassifier().fit(pd.DataFrame(X[:60, :2], columns=["a", "b"]), Y[:60])
    for _ in range(2):
        model.fit(rows, Y[:60])
        assert not hasattr(model, "feature_names_in_") and model.n_features_in_ == 3
    rows[:] = 0
    assert_array_equal(model.model_.X, X[:60, :3])
    as_lists = HedgedClassifier().fit(X[:60, :3].tolist(), Y[:60].tolist())
    assert_array_equal(model.p_values(X[60:70, :3]), as_lists.p_values(X[60:70, :3]))


def test_labels_that_nearly_all_differ_get_scikit_learns_warning():
    with pytest.warns(UserWarning, match="unique classes"):
        SVM().fit(X[:30], np.arange(30))


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_a_patient_too_large_to_compute_with_is_refused(kernel):
    with pytest.raises(InputError, match="too large"):
        HedgedClassifier(SVM(kernel=kernel)).fit(X[:60], Y[:60]).p_values(X[:1] * 1e200)
