"""What the product knows of a model, and the settings that a model may read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from reliability.arrays import Floats, Ints
from reliability.errors import InputError, checked_choice, checked_positive
from reliability.models.defaults import kernel_for
from reliability.models.protocol import Learner
from reliability.models.registry import DEFAULT, MODULES
from reliability.solvers.kernels import Kernel

KERNEL_SETTINGS = ("kernel", "gamma", "degree")
_LARGEST_POLYNOMIAL = 1e8
"""Beyond this, a margin of 1 is lost in the rounding of the kernel's values."""


@dataclass(frozen=True)
class Settings:
    model: str = DEFAULT
    kernel: str = "rbf"
    C: float = 1.0
    gamma: float | None = None
    """None is 0.25 over the total variance of the encoded findings."""
    degree: int = 3
    score: Literal["margin", "alpha"] = "margin"
    """The SVM's conformal score: α + 1 − y·f(x), or the talk's bare α."""
    transduction: Literal["incremental", "retrain"] = "incremental"
    balanced: bool = True
    """Bound the SVM's multipliers in inverse proportion to each label's count."""
    seed: int = 0

    def __post_init__(self) -> None:
        checked_choice("model", self.model, tuple(MODULES))
        checked_choice("score", self.score, ("margin", "alpha"))
        checked_choice("transduction", self.transduction, ("incremental", "retrain"))
        checked_positive("C", self.C)
        if self.seed < 0:
            raise InputError(f"seed is {self.seed}; it must be a whole number from 0 up.")

    def kernel_on(self, X: Floats) -> Kernel:
        kernel = kernel_for(X, self.kernel, self.gamma, self.degree, coef0=1.0)
        if kernel.name != "poly":
            return kernel
        if kernel.gamma * float(X.var(axis=0).sum()) + kernel.coef0 > _LARGEST_POLYNOMIAL ** (1 / kernel.degree):
            raise InputError(
                f"With gamma {kernel.gamma:g} and degree {kernel.degree}, the polynomial kernel's values are too large "
                "to compute with. Lower gamma or the degree."
            )
        return kernel


@dataclass(frozen=True)
class Size:
    patients: int
    n_labels: int

    @property
    def work(self) -> int:
        """Patients² × machines, which the time roughly follows."""
        return self.patients**2 * (self.n_labels if self.n_labels > 2 else 1)


@dataclass(frozen=True)
class Cost:
    """Every switch of method goes by size, never by a clock. The defaults suit a classifier that is refitted."""

    allows_full_conformal: Callable[[Size], bool] = lambda size: size.work <= 400_000
    quick_up_to: int = 1_000_000
    """The work that takes about two seconds to prepare."""
    batch: int = 32
    """Patients in one task: few for a slow model, to share the cores and report progress."""


@dataclass(frozen=True)
class Model:
    title: str
    learner: Callable[[Settings, Floats, Ints, int], Learner]
    """For these rows, labels and number of labels. It stays the same when a patient is added or left out."""
    settings: tuple[str, ...] = ()
    """The fields of `Settings` that change it."""
    cost: Cost = Cost()
    for_clinicians: bool = False
    shortcut: Callable[[Size], str] = lambda size: ""
    """What it gives up on a training set of this size, as words to follow its title."""
