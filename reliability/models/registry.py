"""The one list of models. Each is a module here that defines `MODEL`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reliability.models.record import Model

# By module, so that `hedgedx --help` loads no model, and a user of one does not wait for the others.
MODULES = {
    "svm": "svm",
    "rvm": "rvm",
    "1nn": "nearest_neighbour",
    "logistic": "logistic",
    "bayes": "naive_bayes",
    "forest": "forest",
}
DEFAULT = next(iter(MODULES))


def model_named(name: str) -> "Model":
    return import_module(f"{__package__}.{MODULES[name]}").MODEL


def clinical_models() -> list[str]:
    """The names of those that a clinician is offered."""
    return [name for name in MODULES if model_named(name).for_clinicians]
