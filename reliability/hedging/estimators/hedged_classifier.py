"""Any scikit-learn classifier, with its transductive reliability and full conformal p-values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, assert_all_finite, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from reliability.arrays import Bools, Floats, Ints
from reliability.hedging.batches import batches
from reliability.hedging.conformal import Ranking, prediction_sets
from reliability.hedging.estimators.kernel_classifiers import SVM, KernelClassifier, checked_weights, coded_labels
from reliability.hedging.measures.tre import divergence_with, predicted_labels, transductive_reliability
from reliability.hedging.resampling.cross_fit import CrossFit
from reliability.models.protocol import Fit, Trial
from reliability.models.refit import RefitLearner, RefitTrial, fitted_clone
from reliability.models.rows import Rows, as_rows, like, take

_LEFT_OUT_AT_A_TIME = 128
"""Few enough that a batch's arrays stay in the cache, and its memory serves the next."""


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """Each training patient, hedged by the model trained on all the others."""

    prediction: NDArray[Any]
    tre: Floats
    p_values: Floats
    """Shape (patients, classes_)."""
    divergence: Floats
    """The J behind each TRE."""


def _wrapped_has(method: str) -> Callable[["HedgedClassifier"], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self._wrapped), method)


class HedgedClassifier(ClassifierMixin, BaseEstimator):
    """`estimator` gets X, the labels and the weights as they are given, and makes the predictions.

    `SVM` and `RVM` add a patient by their own solvers; any other classifier is cloned and refitted, with a seed if it
    has none. With `label_conditional` the error guarantee holds for each label, and without it only for all pooled.
    """

    model_: Fit

    def __init__(self, estimator: BaseEstimator | None = None, label_conditional: bool = True) -> None:
        self.estimator = estimator
        self.label_conditional = label_conditional

    def fit(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A patient who is added later gets the mean weight of its trial label."""
        validate_data(self, X, y, skip_check_array=True)
        if isinstance(self._wrapped, KernelClassifier):
            self.estimator_ = fitted_clone(self._wrapped, X, y, sample_weight)
            self.model_, self.classes_ = self.estimator_.model_, self.estimator_.classes_
        else:
            self._fit_by_cloning(as_rows(X), column_or_1d(y, warn=True), sample_weight)
        eligible = None if sample_weight is None else np.asarray(sample_weight) > 0
        self._ranking = Ranking(self.model_.y, len(self.classes_), self.label_conditional, eligible=eligible)
        return self

    def predict(self, X: Rows) -> NDArray[Any]:
        return self._fitted.predict(X)

    @available_if(_wrapped_has("predict_proba"))
    def predict_proba(self, X: Rows) -> Floats:
        return self._fitted.predict_proba(X)

    @available_if(_wrapped_has("decision_function"))
    def decision_function(self, X: Rows) -> Floats:
        return self._fitted.decision_function(X)

    def tre(self, X: Rows) -> Floats:
        """2^−J for each patient: 1 when learning its own prediction does not move the model."""
        divergences = [divergence_with(trial, _predictions(trial)) for trial in self._trials(X)]
        return transductive_reliability(np.concatenate(divergences))

    def p_values(self, X: Rows) -> Floats:
        """Shape (patients, classes_), unsmoothed."""
        return np.concatenate([self._ranking.full_p_values(trial) for trial in self._trials(X)])

    def predict_set(self, X: Rows, epsilon: float = 0.05) -> Bools:
        """Shape (patients, classes_): the labels whose p-value exceeds `epsilon`."""
        return prediction_sets(self.p_values(X), epsilon)

    def leave_one_out(self) -> LeaveOneOut:
        check_is_fitted(self)

        def hedge(trial: Trial, rows: Ints) -> tuple[Ints, Floats, Floats]:
            p_values, best = self._ranking.full_p_values(trial, left_out=rows), _predictions(trial)
            return best, divergence_with(trial, best), p_values

        # As in scikit-learn, no threads are started unasked: the user's classifier may not be safe in them.
        engine = CrossFit.leave_one_out(self.model_, np.arange(len(self.model_.y)), _LEFT_OUT_AT_A_TIME, threads=False)
        best, divergence, p_values = engine.trials(hedge)
        return LeaveOneOut(self.classes_[best], transductive_reliability(divergence), p_values, divergence)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        return replace(super().__sklearn_tags__(), input_tags=get_tags(self._wrapped).input_tags)

    @property
    def _wrapped(self) -> BaseEstimator:
        return SVM() if self.estimator is None else self.estimator

    @property
    def _fitted(self) -> Any:
        if not hasattr(self, "model_"):
            check_is_fitted(self)
        return self.estimator_

    def _fit_by_cloning(self, X: Rows, y: NDArray[Any], sample_weight: ArrayLike | None) -> None:
        if get_tags(self._wrapped).input_tags.pairwise:
            raise ValueError("A precomputed kernel or distance cannot take in a new patient. Give the findings as X.")
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        classes, codes = coded_labels(y)
        weights = checked_weights(sample_weight, codes)
        self.estimator_, self.classes_ = fitted_clone(self._wrapped, X, y, weights), classes
        self.model_ = RefitLearner(clone(self.estimator_), classes).fit(X, codes, len(classes), weights)

    def _trials(self, X: Rows) -> Iterator[Trial]:
        if isinstance(self._fitted, KernelClassifier):
            rows = self.estimator_.checked_rows(X)
        else:
            rows = like(self.model_.X, as_rows(validate_data(self, X, reset=False, skip_check_array=True)))
        return (self.model_.try_patients(take(rows, batch)) for batch in batches(rows.shape[0], len(self.model_.y)))


def _predictions(trial: Trial) -> Ints:
    return trial.predictions if isinstance(trial, RefitTrial) else predicted_labels(trial.outputs)
