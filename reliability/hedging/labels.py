"""How the labels are read. Of two, the second is the disease."""

import numpy as np

from reliability.arrays import Floats, Ints


def followed_labels(probabilities: Floats) -> Ints:
    """From (patients, labels), the label whose probability is shown: the disease, or of more the likeliest."""
    return np.ones(len(probabilities), dtype=np.intp) if probabilities.shape[1] == 2 else probabilities.argmax(axis=1)


def alarming(labels: tuple[str, ...]) -> str | None:
    """The one answer that reassures nobody. With more than two labels, each rules a serious one out."""
    return labels[1] if len(labels) == 2 else None
