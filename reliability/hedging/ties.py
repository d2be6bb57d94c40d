"""Ties that solver noise must not break.

With few findings most outputs are equal in theory, while their last digits depend on which patient was left out.
Ranked as they are, those digits leak the label: sex alone would score an AUC far above its true one.
"""

import numpy as np

from reliability.arrays import Floats

TIE_DECIMALS = 4


def tied(values: Floats) -> Floats:
    """Outputs or reliabilities on a grid of 1e-4, for use in any ROC, threshold or calibration."""
    return np.round(values, TIE_DECIMALS)
