"""The ridge machine, the on-line protocol and the martingale, against online-cp and crepes.

crepes appears for the martingale alone: its intervals and on-line p-values come from a model that is fitted once
and never learns the patient, which is other work.
"""

import os
import resource
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import online_cp
from crepes.martingales import SimpleJumper
from sklearn import datasets
from sklearn.preprocessing import scale

from benchmarks.timing import print_table, seconds
from reliability.arrays import Floats, Ints
from reliability.hedging.martingale import simple_jumper
from reliability.hedging.online import run_online
from reliability.hedging.ridge import RidgeConfidenceMachine
from reliability.models.nearest_neighbour import NearestNeighbourLearner
from reliability.models.svm import SVMLearner
from reliability.solvers.kernels import Kernel

PATIENTS = 50
"""Given an interval, after the other rows are learned."""

STEPS = 30
"""The last rows, which alone are run on-line where online-cp takes too long over the whole cohort."""

COLUMNS = ["Ours (ms)", "Fastest peer (ms)", "Ratio"]

Row = list[object]


def race(ours: Callable[[], object], *peers: Callable[[], object], calls: int = 1) -> list[str]:
    """Time each, once all are compiled and warm. Work too short for the clock is done `calls` times over."""

    def measure(work: Callable[[], object]) -> float:
        once = seconds(work, repeats=1)
        return seconds(lambda: [work() for _ in range(calls)], repeats=5 if once < 0.3 else 1) / calls

    mine, theirs = measure(ours), min(map(measure, peers))
    return [f"{1000 * mine:,.3f}", f"{1000 * theirs:,.3f}", f"{theirs / mine:,.1f}×"]


def shuffled(X: Floats, y: Any) -> tuple[Floats, Any]:
    order = np.random.default_rng(0).permutation(len(y))
    return scale(X)[order], y[order]


def ridge_rows() -> Iterator[Row]:
    tables = {
        "diabetes": datasets.load_diabetes(return_X_y=True),
        "Friedman": datasets.make_friedman1(1000, 20, noise=1.0, random_state=0),
        "linear": datasets.make_regression(20_000, 30, noise=20.0, random_state=0),
    }
    for name, table in tables.items():
        X, y = shuffled(*table)
        for kernel in ["linear", "rbf"] if len(y) <= 1000 else ["linear"]:
            for timing in ridge_races(X, y, kernel):
                yield [f"{name}, {len(y):,} × {X.shape[1]}", kernel, *timing]


def ridge_races(X: Floats, y: Floats, kernel: str) -> Iterator[Row]:
    n, gamma = len(y) - PATIENTS, 0.25 / X.shape[1]
    # online-cp has no intercept of its own.
    with_ones = np.column_stack([np.ones(len(y)), X])

    def ours() -> RidgeConfidenceMachine:
        return RidgeConfidenceMachine(kernel=kernel, gamma=gamma).fit(X[:n], y[:n])

    def theirs(patients: Floats) -> Any:
        peer = (
            online_cp.ConformalRidgeRegressor(a=1.0)
            if kernel == "linear"
            else online_cp.KernelConformalRidgeRegressor(online_cp.GaussianKernel((2 * gamma) ** -0.5), a=1.0)
        )
        peer.learn_initial_training_set(with_ones[:n], y[:n])
        for x in patients:
            peer.predict(x, epsilon=0.1)
        return peer

    yield [
        f"fit and {PATIENTS} intervals",
        *race(lambda: ours().predict_interval(X[n:]), lambda: theirs(with_ones[n:])),
    ]
    machine, peer = ours(), theirs(with_ones[:0])
    one = race(lambda: machine.predict_interval(X[-1:]), lambda: peer.predict(with_ones[-1], epsilon=0.1), calls=20)
    yield ["one interval", *one]


def peer_online(make_peer: Callable[..., Any], X: Floats, y: Ints, known: int, **reused: bool) -> None:
    peer = make_peer(label_space=np.unique(y), rnd_state=0)
    peer.learn_initial_training_set(X[:known], y[:known])
    for x, label in zip(X[known:], y[known:], strict=True):
        _, _, *update = peer.predict(x, return_p_values=True, **reused)
        peer.learn_one(x, label, *update)


def online_rows() -> Iterator[Row]:
    tables = {
        "simulated": datasets.make_classification(300, 13, n_informative=6, flip_y=0.1, random_state=0),
        "wdbc": datasets.load_breast_cancer(return_X_y=True),
        "digits": datasets.load_digits(return_X_y=True),
    }
    for name, table in tables.items():
        X, y = shuffled(*table)
        n_labels, size = len(np.unique(y)), f"{name}, {len(y):,} × {X.shape[1]}"
        ours = partial(run_online, X=X, y=y, n_labels=n_labels, label_conditional=False)

        known = 1 if n_labels == 2 else len(y) - STEPS
        peer = partial(peer_online, online_cp.ConformalNearestNeighboursClassifier, X, y, known, return_update=True)
        timing = race(partial(ours, NearestNeighbourLearner(), known=known), peer)
        yield [size, "1-nearest-neighbour", len(y) - known, *timing]

        # With more than two labels, online-cp's SVM ranks within the label.
        known, gamma = len(y) - STEPS, 0.25 / X.shape[1]
        peer_svm = partial(online_cp.ConformalSupportVectorMachine, sigma=(2 * gamma) ** -0.5)
        svm = partial(ours, SVMLearner(Kernel("rbf", gamma)), known=known, label_conditional=n_labels > 2)
        yield [size, "SVM", STEPS, *race(svm, partial(peer_online, peer_svm, X, y, known))]


def martingale_rows() -> Iterator[Row]:
    def with_online_cp(p_values: Floats) -> None:
        peer = online_cp.SimpleJumper(J=0.01)
        for p in p_values:
            peer.update(p)

    for steps in (300, 2000, 10_000):
        p_values = np.random.default_rng(0).random(steps)
        works = (partial(work, p_values) for work in (simple_jumper, SimpleJumper().apply, with_online_cp))
        yield [f"{steps:,}", *race(*works)]


def usps_rows(path: Path) -> Iterator[Row]:
    with np.load(path) as usps:
        X, y = usps["X"] / 1000, usps["y"]
    for name, order in {"file": np.arange(len(y)), "shuffled": np.random.default_rng(0).permutation(len(y))}.items():
        work = partial(run_online, NearestNeighbourLearner(), X[order], y[order], 10, label_conditional=False)
        run = work()
        martingale = simple_jumper(run.true_p_values)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        yield [
            name,
            f"{seconds(work, repeats=3, one_core=False):.2f}",
            f"{peak / 1e6:,.0f}",
            " / ".join(str(run.tally(epsilon).errors[-1]) for epsilon in (0.2, 0.05, 0.01)),
            f"{martingale.log10_capital[-1]:.1f}",
            "none" if martingale.first_alarm is None else f"{martingale.first_alarm + 1:,}",
        ]


def main() -> None:
    # USPS goes first, because the peak memory is the whole process's.
    usps = Path(os.environ.get("HEDGEDX_REFERENCE_DATA", ""), "usps", "usps_int16.npz")
    if usps.is_file():
        print_table(
            "1-nearest-neighbour on-line over all USPS digits",
            ["Order", "Seconds", "Peak memory (MB)", "Errors at 80 / 95 / 99%", "Final log₁₀ capital", "Alarm at"],
            usps_rows(usps),
        )
    else:
        print("USPS skipped: HEDGEDX_REFERENCE_DATA does not name a folder that holds usps/usps_int16.npz.")
    print_table("Ridge machine against online-cp", ["Data", "Kernel", "Work", *COLUMNS], ridge_rows())
    print_table("On-line protocol against online-cp", ["Data", "Model", "Steps", *COLUMNS], online_rows())
    print_table("Simple Jumper against crepes and online-cp", ["Steps", *COLUMNS], martingale_rows())


if __name__ == "__main__":
    main()
