"""Are these patients exchangeable? A martingale bets against their on-line p-values being uniform."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from reliability.arrays import Floats
from reliability.errors import InputError, Problem
from reliability.solvers.jumper import log_capital

ALARM = 100.0
"""By Ville's inequality, exchangeable patients ever reach this capital with a chance of at most 1%."""

BETS = np.linspace(-1.0, 1.0, 5)


@dataclass(frozen=True, eq=False)
class Martingale:
    """The capital of a gambler who starts with 1."""

    log10_capital: Floats
    """(steps,): after each p-value. The capital itself overflows on a long drift."""

    def first_reaching(self, capital: float) -> int | None:
        """The index of the first step with this much, if there is one."""
        return next(map(int, np.flatnonzero(self.log10_capital >= math.log10(capital))), None)

    @property
    def first_alarm(self) -> int | None:
        return self.first_reaching(ALARM)


def simple_jumper(p_values: ArrayLike, jump_rate: float = 0.01) -> Martingale:
    """The Simple Jumper on the smoothed p-values of the true labels, in the order the patients came.

    Pass `OnlineRun.true_p_values`. Unsmoothed p-values are too large on average, and raise false alarms.
    """
    p = np.asarray(p_values, dtype=np.float64)
    if p.ndim != 1:
        raise InputError("The martingale takes one p-value a step: that of the true label.")
    outside = np.flatnonzero(~((p >= 0) & (p <= 1)))
    if len(outside):
        raise InputError(Problem("a p-value is from 0 to 1.", row=int(outside[0]) + 1, value=str(p[outside[0]])))
    if not 0 <= jump_rate <= 1:
        raise InputError(Problem("the jump rate is from 0 to 1.", value=str(jump_rate)))
    return Martingale(log_capital(np.ascontiguousarray(p), BETS, float(jump_rate)) / math.log(10))
