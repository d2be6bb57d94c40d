"""Rows in whatever form a scikit-learn classifier takes them: an array, a sparse matrix or a DataFrame."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from reliability.arrays import Ints

Rows = Any


def as_rows(X: Any) -> Rows:
    """A copy, which later changes to X leave alone."""
    if sparse.issparse(X):
        return X.tocsr(copy=True)
    if _is_frame(X):
        return X.copy()
    rows = np.array(X)
    # NumPy would turn the numbers in a list of mixed rows into text.
    return np.array(X, dtype=object) if rows.dtype.kind == "U" else rows


def take(X: Rows, positions: Ints | list[int]) -> Rows:
    return X.iloc[positions] if _is_frame(X) else X[positions]


def like(X: Rows, more: Rows) -> Rows:
    """`more` in the form of X."""
    if sparse.issparse(X):
        return sparse.csr_array(more)
    dense = more.toarray() if sparse.issparse(more) else more
    return type(X)(dense, columns=X.columns) if _is_frame(X) else np.asarray(dense)


def joined(X: Rows, more: Rows) -> Rows:
    if sparse.issparse(X):
        return sparse.vstack([X, more], format="csr")
    if not _is_frame(X):
        return np.concatenate([X, more])
    import pandas as pd

    # Categories that differ between the two would come out as plain text.
    categories = {name: "category" for name, kind in X.dtypes.items() if kind == "category"}
    return pd.concat([X, more], ignore_index=True).astype(categories)


def sorting_keys(X: Rows) -> Sequence[NDArray[Any]]:
    """For `lexsort`, which then orders the rows by their content alone."""
    if sparse.issparse(X):
        return [X @ np.cos(np.arange(X.shape[1]))]
    if not _is_frame(X) and X.dtype.kind in "biuf":
        return list(X.reshape(len(X), -1).T)
    import pandas as pd

    return [pd.util.hash_pandas_object(pd.DataFrame(X).astype(str), index=False).to_numpy()]


def _is_frame(X: Any) -> bool:
    return hasattr(X, "iloc") and X.ndim == 2
