"""HedgeDx's headless library: a diagnosis, and how far to trust it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reliability.version import __version__ as __version__

if TYPE_CHECKING:
    from reliability.clinical.assessment import assess as assess
    from reliability.clinical.fitting.method import Method as Method
    from reliability.cohorts.catalog import load_cohort as load_cohort
    from reliability.errors import InputError as InputError
    from reliability.evaluation.cohort import evaluate as evaluate
    from reliability.hedging.estimators.hedged_classifier import HedgedClassifier as HedgedClassifier
    from reliability.hedging.estimators.kernel_classifiers import RVM as RVM
    from reliability.hedging.estimators.kernel_classifiers import SVM as SVM
    from reliability.hedging.ridge import RidgeConfidenceMachine as RidgeConfidenceMachine
    from reliability.records.follow_up import FollowUp as FollowUp
    from reliability.records.store import open_store as open_store

# Imported on first use: Numba and scikit-learn take a second, which `hedgedx --help` should not wait for.
_HOMES = {
    "SVM": "hedging.estimators.kernel_classifiers",
    "RVM": "hedging.estimators.kernel_classifiers",
    "HedgedClassifier": "hedging.estimators.hedged_classifier",
    "RidgeConfidenceMachine": "hedging.ridge",
    "load_cohort": "cohorts.catalog",
    "assess": "clinical.assessment",
    "Method": "clinical.fitting.method",
    "evaluate": "evaluation.cohort",
    "InputError": "errors",
    "open_store": "records.store",
    "FollowUp": "records.follow_up",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
