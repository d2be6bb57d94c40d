"""Ties that solver noise must not break.

With few findings most outputs are equal in theory, while their last digits depend on which patients were held out.
Ranked as they are, those digits leak the label: sex alone would score an AUC far above its true one.
"""

import numpy as np

from reliability.arrays import Floats
from reliability.hedging.measures.tre import transductive_reliability

TIE_DECIMALS = 4


def tied(values: Floats) -> Floats:
    """Outputs, or RE, on a grid of 1e-4, for use in any ROC, threshold or calibration."""
    return np.round(values, TIE_DECIMALS)


def tied_tre(divergence: Floats) -> Floats:
    """TRE with the same grid laid on √J, which is in proportion to how far the output moved.

    A grid on TRE itself would tie most of a large cohort, whose TREs all begin 0.999. Each tie takes the lowest
    TRE of its cell, so that a threshold chosen among them can be compared with any untied TRE.
    """
    movement = tied(np.sqrt(np.maximum(divergence, 0))) + 10.0**-TIE_DECIMALS / 2
    return transductive_reliability(movement**2)
