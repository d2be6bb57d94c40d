"""Any scikit-learn classifier as a model: each added or removed patient is a clone and a refit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from propcache import cached_property
from scipy.special import logit
from sklearn.base import BaseEstimator, clone

from reliability.arrays import Floats, Ints
from reliability.models.protocol import Scores

_LEAST_PROBABILITY = 1e-12
"""Forests and trees give probabilities of exactly 0 and 1, whose logits are infinite."""


@dataclass(frozen=True)
class RefitLearner:
    classifier: BaseEstimator

    def fit(self, X: Floats, y: Ints, n_labels: int) -> "RefitFit":
        return RefitFit(self, X, y, n_labels)


@dataclass(frozen=True, eq=False)
class RefitFit:
    learner: RefitLearner
    X: Floats
    y: Ints
    n_labels: int

    @cached_property
    def classifier(self) -> BaseEstimator:
        # A fixed row order makes order-sensitive classifiers treat all patients alike, as validity needs.
        order = np.lexsort((self.y, *self.X.T))
        return clone(self.learner.classifier).fit(self.X[order], self.y[order])

    def outputs(self, X: Floats) -> Floats:
        seen = np.unique(self.y)
        outputs = np.full((len(X), self.n_labels), logit(_LEAST_PROBABILITY))
        if len(seen) < 2:
            outputs[:, seen] *= -1
        elif hasattr(self.classifier, "predict_proba"):
            probabilities = self.classifier.predict_proba(X)
            outputs[:, seen] = logit(np.clip(probabilities, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
        else:
            margins = self.classifier.decision_function(X)
            outputs[:, seen] = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
        return outputs

    def with_example(self, x: Floats, label: int) -> "RefitFit":
        return self.learner.fit(np.vstack([self.X, x]), np.append(self.y, label), self.n_labels)

    def try_patients(self, X: Floats) -> "_Trial":
        return _Trial(self, X, None)

    def try_left_out(self, rows: Ints) -> "_Trial":
        return _Trial(self, self.X[rows], rows)


@dataclass(frozen=True, eq=False)
class _Trial:
    fit: RefitFit
    X: Floats
    left_out: Ints | None

    @cached_property
    def outputs(self) -> Floats:
        fit = self.fit
        if self.left_out is None:
            return fit.outputs(self.X)
        others = (np.arange(len(fit.y)) != row for row in self.left_out)
        return self._own_outputs(fit.learner.fit(fit.X[kept], fit.y[kept], fit.n_labels) for kept in others)

    def outputs_with(self, labels: Ints) -> Floats:
        return self._own_outputs(self._completions(labels))

    def scores_with(self, label: int, pooled: bool) -> Scores:
        completions = self._completions(np.full(len(self.X), label))
        scores = np.array([-fit.outputs(fit.X)[np.arange(len(fit.y)), fit.y] for fit in completions])
        if self.left_out is None:
            return Scores(scores[:, :-1], scores[:, -1])
        return Scores(scores, scores[np.arange(len(scores)), self.left_out])

    def _own_outputs(self, fits: Iterator[RefitFit]) -> Floats:
        return np.vstack([fit.outputs(x[None, :]) for fit, x in zip(fits, self.X, strict=True)])

    def _completions(self, labels: Ints) -> Iterator[RefitFit]:
        fit = self.fit
        for patient, label in enumerate(labels):
            if self.left_out is None:
                yield fit.with_example(self.X[patient], label)
            elif fit.y[self.left_out[patient]] == label:
                yield fit
            else:
                relabelled = fit.y.copy()
                relabelled[self.left_out[patient]] = label
                yield fit.learner.fit(fit.X, relabelled, fit.n_labels)
