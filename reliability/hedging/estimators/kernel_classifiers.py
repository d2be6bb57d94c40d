"""The SVM and the RVM as scikit-learn estimators. They use arrays as given, with no scaling."""

import warnings
from collections.abc import Mapping
from math import ceil
from typing import Any, Literal, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from reliability.arrays import Floats, Ints
from reliability.errors import checked_choice, checked_positive
from reliability.hedging.batches import batches
from reliability.hedging.measures.tre import class_probabilities, predicted_labels
from reliability.models.defaults import kernel_for
from reliability.models.protocol import Fit
from reliability.models.record import LOSSES, Loss
from reliability.models.rvm import RVMLearner
from reliability.models.svm import SVMLearner


class KernelClassifier(ClassifierMixin, BaseEstimator):
    """What the two share. `model_` can add and remove a patient without a refit."""

    model_: Fit

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The label of highest output for each patient."""
        best = predicted_labels(self._outputs(X))
        return self.classes_[best]

    def decision_function(self, X: ArrayLike) -> Floats:
        """Shape (patients,) for two labels, positive for `classes_[1]`; else one column a label."""
        outputs = self._outputs(X)
        return outputs[:, 1] if len(self.classes_) == 2 else outputs

    def checked_rows(self, X: ArrayLike) -> Floats:
        if hasattr(self, "model_") and self._is_plain(X) and X.shape[1] == self.n_features_in_:
            return X
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=np.float64, order="C")

    def _training_set(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, NDArray[Any], Ints]:
        """The rows, the classes, and each row's class by number."""
        if self._is_plain(X) and _are_plain_labels(y, len(X)):
            rows, labels, self.n_features_in_ = X.copy(), np.asarray(y), X.shape[1]
        else:
            rows, labels = validate_data(self, X, y, dtype=np.float64, order="C", copy=True)
            check_classification_targets(labels)
        return rows, *coded_labels(labels)

    def _is_plain(self, X: ArrayLike) -> TypeGuard[Floats]:
        """Whether scikit-learn's checks, which take longer than hedging a patient, would pass X as it is."""
        return (
            not hasattr(self, "feature_names_in_")
            and type(X) is np.ndarray
            and (X.dtype, X.ndim) == (np.float64, 2)
            and 0 < X.size == np.count_nonzero(np.isfinite(X))
        )

    def _outputs(self, X: ArrayLike) -> Floats:
        rows = self.checked_rows(X)
        return np.concatenate([self.model_.outputs(rows[batch]) for batch in batches(len(rows), len(self.model_.y))])


class SVM(KernelClassifier):
    """A support vector machine that adds and removes patients exactly, without refitting.

    `C`, `kernel` (linear, poly, rbf), `degree`, `coef0` and `class_weight` are as in scikit-learn's SVC.
    `kernel` may also be "linear+rbf". `gamma=None` follows from the total variance of X. `loss` is "hinge" or
    "squared_hinge". `nonconformity` is the conformal score: the "margin", or "alpha" for the bare multiplier.
    `max_bases` caps the landmarks that stand for the squared hinge's kernel on large cohorts.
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
        loss: Loss = "hinge",
        max_bases: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.nonconformity = nonconformity
        self.loss = loss
        self.max_bases = max_bases

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from X, shape (patients, findings), and one label a patient. A row's weight multiplies its C."""
        checked_choice("nonconformity", self.nonconformity, ("margin", "alpha"))
        checked_choice("loss", self.loss, LOSSES)
        rows, classes, codes = self._training_set(X, y)
        weights, by_label = checked_weights(sample_weight, codes), None
        if self.class_weight is not None:
            by_class = compute_class_weight(self.class_weight, classes=classes, y=classes[codes], sample_weight=weights)
            by_label = tuple(checked_positive("a class weight", weight) for weight in by_class.tolist())
        learner = SVMLearner(
            kernel_for(rows, self.kernel, self.gamma, self.degree, self.coef0, weights),
            checked_positive("C", self.C),
            by_label,
            self.nonconformity,
            balanced_machines=self.class_weight == "balanced",
            loss=self.loss,
            max_bases=_checked_cap(self.max_bases),
        )
        self.model_, self.classes_ = learner.fit(rows, codes, len(classes), weights), classes
        return self


class RVM(KernelClassifier):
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

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from X, shape (patients, findings), and one label a patient."""
        checked_choice("transduction", self.transduction, ("incremental", "retrain"))
        rows, classes, codes = self._training_set(X, y)
        kernel = kernel_for(rows, self.kernel, self.gamma, self.degree, self.coef0)
        learner = RVMLearner(kernel, self.transduction, _checked_cap(self.max_bases))
        self.model_ = learner.fit(rows, codes, len(classes))
        self.classes_, self.converged_ = classes, self.model_.converged
        if not self.converged_:
            warnings.warn("The RVM stopped at its limit of rounds. Try a smaller gamma.", ConvergenceWarning, 2)
        return self


def coded_labels(y: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("y has only one class; at least two are needed.")
    return classes, codes


def checked_weights(sample_weight: ArrayLike | None, codes: Ints) -> Floats | None:
    if sample_weight is None:
        return None
    weights = check_array(
        sample_weight,
        ensure_2d=False,
        dtype=np.float64,
        copy=True,
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    check_consistent_length(weights, codes)
    if not np.bincount(codes, weights).all():
        raise ValueError("Every sample weight of one class is zero; each class needs a weight above zero.")
    return weights


def _checked_cap(max_bases: int | None) -> int | None:
    return None if max_bases is None else ceil(checked_positive("max_bases", max_bases))


def _are_plain_labels(y: ArrayLike, size: int) -> bool:
    """Whether scikit-learn's checks would pass y in silence. They warn if most labels differ."""
    if type(y) is not np.ndarray or y.dtype.kind not in "biu" or y.shape != (size,):
        return False
    return int(y.max()) - int(y.min()) < size // 2
