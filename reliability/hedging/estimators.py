"""The scikit-learn estimators. They use arrays as given, with no scaling."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from reliability.arrays import Bools, Floats, Ints
from reliability.hedging.batches import batches
from reliability.hedging.conformal import Ranking, prediction_sets
from reliability.hedging.tre import class_probabilities, j_divergence, predicted_labels, transductive_reliability
from reliability.models.defaults import checked_choice, checked_positive, kernel_for
from reliability.models.protocol import Learner, Trial
from reliability.models.refit import RefitLearner
from reliability.models.rvm import RVMLearner
from reliability.models.svm import SVMLearner

_LEFT_OUT_AT_A_TIME = 128
"""Few enough that a batch's arrays stay in the cache, and its memory serves the next."""


class _Classifier(ClassifierMixin, BaseEstimator):
    def _learner(self, X: Floats, y: NDArray[Any], classes: NDArray[Any]) -> Learner:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from X, shape (patients, findings), and one label a patient."""
        if self._is_plain(X) and _are_plain_labels(y, len(X)):
            rows, labels, self.n_features_in_ = X.copy(), np.asarray(y), X.shape[1]
        else:
            rows, labels = validate_data(self, X, y, dtype=np.float64, order="C", copy=True)
            check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("y has only one class; at least two are needed.")
        self.classes_ = classes
        self.model_ = self._learner(rows, labels, classes).fit(rows, codes, len(classes))
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The label of highest output for each patient."""
        best = predicted_labels(self._outputs(X))
        return self.classes_[best]

    def _rows(self, X: ArrayLike) -> Iterator[Floats]:
        if not (hasattr(self, "model_") and self._is_plain(X) and X.shape[1] == self.n_features_in_):
            check_is_fitted(self)
            X = validate_data(self, X, reset=False, dtype=np.float64, order="C")
        rows = np.asarray(X)
        return (rows.take(batch, axis=0) for batch in batches(len(rows), len(self.model_.y)))

    def _is_plain(self, X: ArrayLike) -> TypeGuard[Floats]:
        """Whether scikit-learn's checks, which take longer than hedging a patient, would pass X as it is."""
        return (
            not hasattr(self, "feature_names_in_")
            and type(X) is np.ndarray
            and (X.dtype, X.ndim) == (np.float64, 2)
            and 0 < X.size == np.count_nonzero(np.isfinite(X))
        )

    def _outputs(self, X: ArrayLike) -> Floats:
        return np.concatenate([self.model_.outputs(rows) for rows in self._rows(X)])


class _KernelClassifier(_Classifier):
    def decision_function(self, X: ArrayLike) -> Floats:
        """Shape (patients,) for two labels, positive for `classes_[1]`; else one column a label."""
        outputs = self._outputs(X)
        return outputs[:, 1] if len(self.classes_) == 2 else outputs


class SVM(_KernelClassifier):
    """A support vector machine that adds and removes patients exactly, without refitting.

    `C`, `kernel` (linear, poly, rbf), `degree`, `coef0` and `class_weight` are as in scikit-learn's SVC.
    `gamma=None` is 0.25 over the total variance of X. `nonconformity` is the conformal score: "margin" is
    α + 1 − y·f(x), and "alpha" the bare multiplier.
    """

    def __init__(
        self,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: Mapping[Any, float] | str | None = None,
        nonconformity: Literal["margin", "alpha"] = "margin",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.nonconformity = nonconformity

    def _learner(self, X: Floats, y: NDArray[Any], classes: NDArray[Any]) -> Learner:
        checked_choice("nonconformity", self.nonconformity, ("margin", "alpha"))
        weights = None
        if self.class_weight is not None:
            by_class = compute_class_weight(self.class_weight, classes=classes, y=y)
            weights = tuple(checked_positive("a class weight", weight) for weight in by_class.tolist())
        return SVMLearner(
            kernel_for(X, self.kernel, self.gamma, self.degree, self.coef0),
            checked_positive("C", self.C),
            weights,
            self.nonconformity,
            balanced_machines=self.class_weight == "balanced",
        )


class RVM(_KernelClassifier):
    """A relevance vector machine, trained by Tipping and Faul's fast marginal-likelihood algorithm.

    The kernel settings are the SVM's. `transduction` is how TRE adds a patient: by continuing from the current
    model ("incremental") or from nothing ("retrain"). `max_bases` caps the candidate bases on large cohorts.
    """

    def __init__(
        self,
        kernel: str = "rbf",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 0.0,
        transduction: Literal["incremental", "retrain"] = "incremental",
        max_bases: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.transduction = transduction
        self.max_bases = max_bases

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Shape (patients, classes_)."""
        return class_probabilities(self._outputs(X))

    def _learner(self, X: Floats, y: NDArray[Any], classes: NDArray[Any]) -> Learner:
        checked_choice("transduction", self.transduction, ("incremental", "retrain"))
        if self.max_bases is not None:
            checked_positive("max_bases", self.max_bases)
        kernel = kernel_for(X, self.kernel, self.gamma, self.degree, self.coef0)
        return RVMLearner(kernel, self.transduction, self.max_bases)


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """Each training patient, hedged by the model trained on all the others."""

    prediction: NDArray[Any]
    tre: Floats
    p_values: Floats
    """Shape (patients, classes_)."""
    divergence: Floats
    """The J behind each TRE."""


class HedgedClassifier(_Classifier):
    """A classifier with its transductive reliability and full conformal p-values.

    `SVM` and `RVM` are updated by their own solvers; any other classifier is cloned and refitted. With
    `label_conditional` the error guarantee holds for each label, and without it only for all labels pooled.
    """

    def __init__(self, estimator: BaseEstimator | None = None, label_conditional: bool = True) -> None:
        self.estimator = estimator
        self.label_conditional = label_conditional

    def tre(self, X: ArrayLike) -> Floats:
        """2^−J for each patient: 1 when learning its own prediction does not move the model."""
        divergences = [_divergence(self.model_.try_patients(rows)) for rows in self._rows(X)]
        return transductive_reliability(np.concatenate(divergences))

    def p_values(self, X: ArrayLike) -> Floats:
        """Shape (patients, classes_), unsmoothed."""
        trials = (self.model_.try_patients(rows) for rows in self._rows(X))
        return np.concatenate([self._ranking.full_p_values(trial) for trial in trials])

    def predict_set(self, X: ArrayLike, epsilon: float = 0.05) -> Bools:
        """Shape (patients, classes_): the labels whose p-value exceeds `epsilon`."""
        return prediction_sets(self.p_values(X), epsilon)

    def leave_one_out(self) -> LeaveOneOut:
        check_is_fitted(self)
        size = len(self.model_.y)
        parts = map(self._left_out, batches(size, size, _LEFT_OUT_AT_A_TIME))
        best, divergence, p_values = map(np.concatenate, zip(*parts, strict=True))
        return LeaveOneOut(self.classes_[best], transductive_reliability(divergence), p_values, divergence)

    def _left_out(self, rows: Ints) -> tuple[Ints, Floats, Floats]:
        trial = self.model_.try_left_out(rows)
        p_values = self._ranking.full_p_values(trial, left_out=rows)
        return predicted_labels(trial.outputs), _divergence(trial), p_values

    @property
    def _ranking(self) -> Ranking:
        return Ranking(self.model_.y, self.model_.n_labels, self.label_conditional)

    def _learner(self, X: Floats, y: NDArray[Any], classes: NDArray[Any]) -> Learner:
        estimator = SVM() if self.estimator is None else self.estimator
        if isinstance(estimator, _Classifier):
            return estimator._learner(X, y, classes)
        return RefitLearner(estimator)


def _are_plain_labels(y: ArrayLike, size: int) -> bool:
    """Whether scikit-learn's checks would pass y in silence. They warn if most labels differ."""
    if type(y) is not np.ndarray or y.dtype.kind not in "biu" or y.shape != (size,):
        return False
    return int(y.max()) - int(y.min()) < size // 2


def _divergence(trial: Trial) -> Floats:
    return j_divergence(trial.outputs, trial.outputs_with(predicted_labels(trial.outputs)))
