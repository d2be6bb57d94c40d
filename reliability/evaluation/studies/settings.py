"""Do the settings matter? Several methods on the same ten folds, with every patient held out of its model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.clinical.fitting.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.errors import InputError, checked_choice
from reliability.evaluation.bootstrap import RESAMPLES, bootstrap, checked_resamples, shares
from reliability.evaluation.metrics import Estimate, diagnostic_auc, rate_estimate
from reliability.evaluation.studies.held_out import hold_out
from reliability.evaluation.studies.inputs import encoded
from reliability.hedging.conformal import checked_epsilon, prediction_sets
from reliability.hedging.measures.auc import macro_auc
from reliability.hedging.resampling.splitter import Splitter
from reliability.models.record import LOSSES
from reliability.models.registry import MODULES, model_named
from reliability.parallel import Progress, silent, stage
from reliability.solvers.kernels import KERNELS

SETTINGS = ("model", "kernel", "C", "gamma", "degree", "loss", "score", "ranking", "conformal", "tuning")
NUMBERS = {"C": float, "gamma": float, "degree": int}
_MOST_VALUES = 30


@dataclass(frozen=True)
class Variant:
    name: str
    method: Method
    conformal: str
    """Full or split, as the method and the cohort's size decided."""
    flat: bool
    """The outputs did not vary between patients, so the model learned nothing."""
    auc: Estimate | None
    auc_change: Estimate | None
    """From the first variant's, paired."""
    accuracy: Estimate | None
    """Of the label with the highest output."""
    single_rate: Estimate | None
    single_change: Estimate | None
    error_rate: Estimate | None
    """The share of sets that lost the true label."""
    worst_label: str
    worst_error_rate: Estimate | None


@dataclass(frozen=True)
class SettingsStudy:
    epsilon: float
    n: int
    variants: tuple[Variant, ...]


def vary_settings(
    cohort: Cohort,
    method: str | Method = "svm",
    vary: str = "all",
    values: Sequence[str | float] = (),
    epsilon: float = 0.05,
    resamples: int = RESAMPLES,
    progress: Progress = silent,
) -> SettingsStudy:
    """`method`, and that method with one setting changed at a time. `values` are for C, gamma or degree."""
    method = Method.of(method)
    checked_choice("vary", vary, ("all", *SETTINGS))
    if values and vary not in NUMBERS:
        raise InputError("Values can be given only when C, gamma or degree is the setting varied.")
    C, gamma = method.c_and_gamma(encoded(cohort, method))
    methods = {f"{method.title}, as set": method}
    for setting in SETTINGS if vary == "all" else (vary,):
        changed = _changes(cohort, method, setting, _numbers(setting, values), C, gamma)
        methods |= {name: each for name, each in changed.items() if each not in methods.values()}
    if len(methods) == 1:
        raise InputError(f"There is nothing to compare: varying {vary} does not change this model ({method.title}).")
    return compare_methods(cohort, methods, epsilon, resamples, progress)


def compare_methods(
    cohort: Cohort,
    methods: Mapping[str, Method],
    epsilon: float = 0.05,
    resamples: int = RESAMPLES,
    progress: Progress = silent,
) -> SettingsStudy:
    """Any methods, by name. The first is the reference, and its seed makes the folds."""
    checked_epsilon(epsilon)
    checked_resamples(resamples)
    y, reference = cohort.outcome, next(iter(methods.values()))
    folds = Splitter.of(cohort.values, y, reference.seed).folds()
    runs = hold_out(cohort, list(methods.values()), folds, stage(progress, 0, 0.95))
    sets = [prediction_sets(run.p_values, epsilon) for run in runs]
    singles = [each.sum(axis=1) == 1 for each in sets]

    def figures(counts: Ints) -> list[tuple[Floats, Floats]]:
        return [
            (macro_auc(run.comparable, y, counts), shares(single[:, None], counts))
            for run, single in zip(runs, singles, strict=True)
        ]

    draws = bootstrap(figures, y, resamples, reference.seed, stage(progress, 0.95, 1))
    variants = []
    for index, ((name, method), run) in enumerate(zip(methods.items(), runs, strict=True)):
        lost, change = ~sets[index][np.arange(len(y)), y], draws[index] - draws[0]
        worst = int((np.bincount(y, lost) / np.bincount(y)).argmax())
        variants.append(
            Variant(
                name=name,
                method=method,
                conformal="split" if run.split else "full",
                flat=run.flat,
                auc=diagnostic_auc(run.comparable, y),
                auc_change=change[0].estimate() if index else None,
                accuracy=rate_estimate(run.outputs.argmax(axis=1) == y),
                single_rate=rate_estimate(singles[index]),
                single_change=change[1].estimate() if index else None,
                error_rate=rate_estimate(lost),
                worst_label=cohort.labels[worst],
                worst_error_rate=rate_estimate(lost[y == worst]),
            )
        )
    return SettingsStudy(epsilon, len(y), tuple(variants))


def _numbers(setting: str, values: Sequence[str | float]) -> list[float]:
    if len(values) > _MOST_VALUES:
        raise InputError(f"At most {_MOST_VALUES} values can be compared at once.")
    try:
        return [NUMBERS[setting](value) for value in values]
    except ValueError:
        kind = "whole numbers" if setting == "degree" else "numbers, such as 0.1"
        given = f"The values of {setting} must be {kind}; they are {' '.join(map(str, values))}."
        raise InputError(f"{given} A comma could be a decimal mark, so give them apart, as in 0.1 10.") from None


def settings_that_matter(cohort: Cohort, method: Method) -> list[str]:
    return [setting for setting in SETTINGS if _changes(cohort, method, setting, [], 1, 1)]


def _changes(
    cohort: Cohort, base: Method, setting: str, values: list[float], C: float, gamma: float
) -> dict[str, Method]:
    """The methods that differ from `base` in one setting, leaving out those on which it has no effect."""
    has_c, has_gamma = base.tunable
    has_kernel, titles = "kernel" in base.kind.settings, {name: model_named(name).title for name in MODULES}
    other_kernels = [kernel for kernel in KERNELS if kernel != base.chosen_kernel]
    other = "full" if base.conformal == "split" else "split"
    options: dict[str, tuple[bool, dict[str, dict[str, Any]]]] = {
        "model": (True, {title: {"model": model, "tuned": False} for model, title in titles.items()}),
        "kernel": (has_kernel, {_kernel_name(kernel, base.degree): {"kernel": kernel} for kernel in other_kernels}),
        "loss": (
            "loss" in base.kind.settings,
            {f"Loss: {loss.replace('_', ' ')}": {"loss": loss} for loss in LOSSES if loss != base.chosen_loss},
        ),
        "C": (
            has_c,
            {f"C = {c:g}" if values else f"C = {c:.3g}": {"C": c} for c in values or (C / 10, C * 10) if c != C},
        ),
        "gamma": (
            has_gamma,
            {f"γ = {g:g}" if values else f"γ = {g:.3g}": {"gamma": g} for g in values or (gamma / 10, gamma * 10)},
        ),
        "degree": (has_kernel, {_kernel_name("poly", d): {"kernel": "poly", "degree": d} for d in values or (2, 5)}),
        "score": (
            "score" in base.kind.settings,
            {"Score: bare α": {"score": "alpha"}, "Score: margin": {"score": "margin"}},
        ),
        "ranking": (True, {"Pooled": {"label_conditional": False}, "By label": {"label_conditional": True}}),
        "conformal": (
            replace(base, conformal="auto").plan(cohort).resampling != "split" or base.conformal == "full",
            {f"{other.capitalize()} conformal": {"conformal": other}},
        ),
        "tuning": (has_c or has_gamma, {"Tuned": {"tuned": True, "conformal": "auto"}, "Untuned": {"tuned": False}}),
    }
    matters, changes = options[setting]
    return {name: replace(base, **change) for name, change in changes.items()} if matters else {}


def _kernel_name(kernel: str, degree: float) -> str:
    return f"Kernel {kernel}, degree {degree}" if kernel == "poly" else f"Kernel {kernel}"
