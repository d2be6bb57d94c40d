"""Small cohorts made up for the tests."""

import numpy as np

from reliability import load_cohort
from reliability.reports.files import csv_text
from reliability.tables.table import read_table


def table_of(columns, name="made-up.csv"):
    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    return read_table(csv_text(list(columns), rows).encode(), name)


def cohort_of(X, y, **options):
    """Columns f0, f1, … and the outcome y."""
    columns = {f"f{index}": np.round(column, 4) for index, column in enumerate(np.transpose(X))}
    return load_cohort(table_of(columns | {"y": y}), outcome="y", **options)


def logistic_patients(size, weights, intercept=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(size, len(weights)))
    return X, (rng.logistic(size=size) < X @ weights + intercept).astype(int)
