"""The Simple Jumper's recursion."""

import math

import numpy as np

from reliability.arrays import Floats
from reliability.solvers.loops import exact


@exact
def log_capital(p_values: Floats, bets: Floats, jump_rate: float) -> Floats:
    """The logarithm of the capital after each p-value, from a capital of 1.

    The account with bet b is multiplied by 1 + b (p − 1/2). Before each step, `jump_rate` of all the capital is
    dealt out equally. Only the accounts' shares are kept, so nothing overflows.
    """
    even_share = 1.0 / len(bets)
    shares = np.full(len(bets), even_share)
    logs = np.empty(len(p_values))
    total, growth = 0.0, 1.0
    for step in range(len(p_values)):
        kept = (1.0 - jump_rate) / growth
        growth = 0.0
        for account in range(len(bets)):
            stake = kept * shares[account] + jump_rate * even_share
            shares[account] = stake * (1.0 + bets[account] * (p_values[step] - 0.5))
            growth += shares[account]
        total += math.log(growth)
        logs[step] = total
    return logs
