"""Which model is used and how: its settings, and the learner and the plan that they make."""

from dataclasses import dataclass, replace
from typing import Literal

from reliability.cohorts.cohort import Cohort
from reliability.errors import InputError, checked_choice
from reliability.hedging.predictor import Plan
from reliability.hedging.resampling.cross_fit import Train
from reliability.hedging.resampling.splitter import fold_count
from reliability.hedging.resampling.tuning import TunedLearner
from reliability.models.protocol import Learner
from reliability.models.record import Model, Settings, Size, TrainingSet
from reliability.models.registry import model_named
from reliability.physicians.baseline import has_tables

_TUNING_FACTORS = (1.0, 0.1, 10.0)
_CHECKS = {
    "folds": "checked by {}-fold cross-validation",
    "leave-one-out": "checked by leave-one-out cross-validation",
    "split": "checked on patients set aside from training",
}


@dataclass(frozen=True)
class Method(Settings):
    """The defaults are what a clinician gets; the rest is for research."""

    label_conditional: bool = True
    conformal: Literal["auto", "full", "split"] = "auto"
    tuned: bool = False
    """Choose C and γ, from a tenth to ten times their values, by cross-validation inside each training set."""
    physicians_input: bool = False
    """Give the model the physicians' log-odds as one more input. They come from published tables, so use no labels."""
    scaling: Literal["each", "common"] = "each"
    """Standardise each number, or divide all by one spread, as suits pixels."""

    def __post_init__(self) -> None:
        super().__post_init__()
        checked_choice("conformal", self.conformal, ("auto", "full", "split"))
        checked_choice("scaling", self.scaling, ("each", "common"))
        if self.tuned and not any(self.tunable):
            raise InputError(f"This model ({self.title}) has no C or γ to tune.")
        if self.tuned and self.conformal == "full":
            raise InputError("A tuned model needs split conformal prediction: tuning must not see the patients ranked.")

    @classmethod
    def of(cls, model: "str | Method") -> "Method":
        return model if isinstance(model, Method) else cls(str(model).lower())

    @property
    def kind(self) -> Model:
        return model_named(self.model)

    @property
    def title(self) -> str:
        return self.kind.title

    @property
    def tunable(self) -> tuple[bool, bool]:
        """Whether C, and whether γ, changes this model."""
        return "C" in self.kind.settings, "gamma" in self.kind.settings and self.chosen_kernel != "linear"

    def check(self, cohort: Cohort) -> None:
        """Refuse a cohort that this method cannot learn from."""
        if not cohort.labels:
            name = cohort.definition.name
            raise InputError(f"The outcome of '{name}' is a number, not a diagnosis. Use the ridge interval study.")
        if self.physicians_input and not has_tables(cohort):
            raise InputError(
                f"'{cohort.definition.name}' has no published tables for the physicians. "
                "Log-odds estimated from its own outcomes would leak them into the model."
            )

    def learner(self, rows: TrainingSet) -> Learner:
        """The weights and the kernel's width are fixed here, whatever single rows are later added or left out."""
        if self.tuned:
            return TunedLearner(tuple(each.learner(rows) for each in self._candidates(rows)), self.seed)
        return self.kind.learner(self, rows)

    def trainer(self, n_labels: int, directions: tuple[tuple[int, int], ...] = ()) -> Train:
        return lambda X, y: self.learner(TrainingSet(X, y, n_labels, directions)).fit(X, y, n_labels)

    def c_and_gamma(self, rows: TrainingSet) -> tuple[float, float]:
        """As set, or else the defaults for these rows."""
        return self.C or self.kind.default_c(self, rows.n_labels), self.kernel_on(rows).gamma

    def plan(self, cohort: Cohort, rotation: int = 0) -> Plan:
        cost = self.kind.cost
        is_large = self.conformal == "auto" and not cost.allows_full_conformal(size_of(cohort))
        if is_large or self.conformal == "split" or self.tuned:
            return Plan("split", not self.paper_protocol, cost.batch, rotation=rotation)
        if self.paper_protocol:
            return Plan("leave-one-out", False, cost.batch)
        return Plan("folds", True, cost.batch, fold_count(cohort.outcome))

    def effort(self, cohort: Cohort) -> float:
        """Of preparing a model for a new set of findings, where 1 is about two seconds."""
        return size_of(cohort).work / self.kind.cost.quick_up_to

    def is_slow(self, cohort: Cohort) -> bool:
        return self.effort(cohort) > 1

    def describe(self, plan: Plan, trained_on: Size) -> str:
        """The method in one line, naming each choice that the cohort's size made."""
        conformal = "split" if plan.resampling == "split" else "full"
        parts = (
            f"{self.title} {self.kind.shortcut(self, trained_on)}".rstrip(),
            self.physicians_input and "given the physicians' log-odds",
            self.tuned and "tuned inside each training set",
            f"{conformal} conformal prediction, {'by label' if self.label_conditional else 'pooled'}",
            _CHECKS[plan.resampling].format(plan.folds),
        )
        return "; ".join(part for part in parts if part)

    def _candidates(self, rows: TrainingSet) -> list["Method"]:
        C, gamma = self.c_and_gamma(rows)
        for_c, for_gamma = (_TUNING_FACTORS if matters else (1.0,) for matters in self.tunable)
        return [replace(self, tuned=False, C=C * c, gamma=gamma * g) for c in for_c for g in for_gamma]


def size_of(cohort: Cohort) -> Size:
    return Size(len(cohort), len(cohort.labels))
