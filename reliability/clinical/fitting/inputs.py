"""What a method's model sees of a patient: the encoded findings, and on request the physicians' log-odds."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from reliability.arrays import Floats
from reliability.clinical.fitting.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.encoding import Encoder, only_fields
from reliability.physicians.baseline import baseline_course


@dataclass(frozen=True, eq=False)
class Inputs:
    """Nothing here uses the outcome."""

    cohort: Cohort
    encoder: Encoder
    log_odds_scale: tuple[float, float] | None = None
    """The mean and spread of the cohort's log-odds, where they are an input."""

    @classmethod
    def learn(cls, cohort: Cohort, fields: tuple[int, ...], method: Method) -> "Inputs":
        encoder = Encoder.learn(cohort, fields, common_scale=method.scaling == "common")
        inputs = cls(cohort, encoder)
        if not method.physicians_input:
            return inputs
        log_odds = inputs._log_odds(cohort.values)
        return cls(cohort, encoder, (log_odds.mean(), log_odds.std() if np.ptp(log_odds) else 1.0))

    def encode(self, values: Floats) -> Floats:
        """(patients, inputs) from (patients, all of the definition's fields)."""
        X = self.encoder.encode(values)
        if self.log_odds_scale is None:
            return X
        centre, spread = self.log_odds_scale
        return np.column_stack([X, (self._log_odds(values) - centre) / spread])

    def _log_odds(self, values: Floats) -> Floats:
        seen = only_fields(values, self.encoder.fields)
        return logit(np.clip(baseline_course(self.cohort, seen).probabilities[:, 1], 1e-9, 1 - 1e-9))
