"""Which model is used and how: its settings, and the learner and the plan that they make."""

from dataclasses import dataclass, replace
from typing import Literal

from reliability.arrays import Floats, Ints
from reliability.clinical.comparators import COMPARATORS, comparator
from reliability.clinical.sizing import Size
from reliability.cohorts.cohort import Cohort
from reliability.errors import InputError
from reliability.hedging.hedger import Plan
from reliability.hedging.resampling import ROTATIONS
from reliability.hedging.tuning import TunedLearner
from reliability.models.defaults import balanced_weights, checked_choice, checked_positive, kernel_for
from reliability.models.protocol import Learner
from reliability.physicians.baseline import has_tables
from reliability.solvers.kernels import Kernel

MODELS = {"svm": "SVM", "rvm": "RVM"}

_LARGEST_POLYNOMIAL = 1e8
"""Beyond this, a margin of 1 is lost in the rounding of the kernel's values."""
_WEAKEST_FOR_LEAVE_ONE_OUT = 0.05
_NARROWEST_FOR_LEAVE_ONE_OUT = 3.0
_TUNING_FACTORS = (1.0, 0.1, 10.0)


@dataclass(frozen=True)
class Method:
    """The defaults are what a clinician gets; the rest is for research."""

    model: str = "svm"
    """One of MODELS, or of COMPARATORS."""
    kernel: str = "rbf"
    C: float = 1.0
    gamma: float | None = None
    """None is 0.25 over the total variance of the encoded findings."""
    degree: int = 3
    score: Literal["margin", "alpha"] = "margin"
    """The SVM's conformal score: α + 1 − y·f(x), or the talk's bare α."""
    transduction: Literal["incremental", "retrain"] = "incremental"
    label_conditional: bool = True
    conformal: Literal["auto", "full", "split"] = "auto"
    resampling: Literal["leave-one-out", "10-fold"] | None = None
    """How a full conformal model is checked. None is leave-one-out for the SVM and 10-fold for the others."""
    balanced: bool = True
    """Bound the SVM's multipliers in inverse proportion to each label's count."""
    calibrated: bool = True
    """Diagnose by Platt-scaled probability. Off, the diagnosis is the model's own sign, as in the paper."""
    seed: int = 0
    tuned: bool = False
    """Choose C and γ, from a tenth to ten times their values, by cross-validation inside each training set."""
    physicians_input: bool = False
    """Give the model the physicians' log-odds as one more input. They come from published tables, so use no labels."""
    scaling: Literal["each", "common"] = "each"
    """Standardise each number, or divide all by one spread, as suits pixels."""
    needs_sets: bool = True
    """Off, for work that reads no prediction set, the cohort's own patients are spared full conformal p-values."""

    def __post_init__(self) -> None:
        checked_choice("model", self.model, (*MODELS, *COMPARATORS))
        checked_choice("score", self.score, ("margin", "alpha"))
        checked_choice("transduction", self.transduction, ("incremental", "retrain"))
        checked_choice("conformal", self.conformal, ("auto", "full", "split"))
        checked_choice("resampling", self.resampling or "10-fold", ("leave-one-out", "10-fold"))
        checked_choice("scaling", self.scaling, ("each", "common"))
        checked_positive("C", self.C)
        if self.seed < 0:
            raise InputError(f"seed is {self.seed}; it must be a whole number from 0 up.")
        if self.tuned and not any(self.tunable):
            raise InputError(f"This model ({self.title}) has no C or γ to tune.")
        if self.tuned and self.conformal == "full":
            raise InputError("A tuned model needs split conformal prediction: tuning must not see the patients ranked.")

    @classmethod
    def of(cls, model: "str | Method") -> "Method":
        return model if isinstance(model, Method) else cls(str(model).lower())

    @property
    def title(self) -> str:
        return (MODELS | COMPARATORS)[self.model]

    @property
    def tunable(self) -> tuple[bool, bool]:
        """Whether C, and whether γ, changes this model."""
        return self.model in ("svm", "logistic"), self.model in MODELS and self.kernel != "linear"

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

    def learner(self, X: Floats, y: Ints, n_labels: int) -> Learner:
        """The weights and the kernel's width are fixed here, whatever rows are later added or left out."""
        if self.tuned:
            return TunedLearner(tuple(each.learner(X, y, n_labels) for each in self._candidates(X)), self.seed)
        if self.model in COMPARATORS:
            return comparator(self.model, self.C, self.seed)
        kernel = self.kernel_on(X)
        # Imported here so that a user of one model does not wait for the other's solver to load.
        if self.model == "rvm":
            from reliability.models.rvm import RVMLearner

            return RVMLearner(kernel, self.transduction, Size(self.model, len(y), n_labels).max_bases)
        from reliability.models.svm import SVMLearner

        weights = balanced_weights(y, n_labels) if self.balanced else None
        return SVMLearner(kernel, self.C, weights, self.score, balanced_machines=self.balanced)

    def kernel_on(self, X: Floats) -> Kernel:
        kernel = kernel_for(X, self.kernel, self.gamma, self.degree, coef0=1.0)
        typical = kernel.gamma * float(X.var(axis=0).sum()) + kernel.coef0
        if kernel.name == "poly" and typical > _LARGEST_POLYNOMIAL ** (1 / kernel.degree):
            raise InputError(
                f"With gamma {kernel.gamma:g} and degree {kernel.degree}, the polynomial kernel's values are too large "
                "to compute with. Lower gamma or the degree."
            )
        return kernel

    def plan(self, patients: int, n_labels: int, thorough: bool) -> Plan:
        """A `thorough` plan, for evaluation, hedges every cohort patient as a new one would be. Others are quicker."""
        size = Size(self.model, patients, n_labels)
        split = self.conformal == "split" or self.tuned or (self.conformal == "auto" and not size.allows_full_conformal)
        # An RVM's output moves against each label left out: under leave-one-out, a weak one looks worse than chance.
        resampling = self.resampling or ("leave-one-out" if self.model == "svm" else "10-fold")
        return Plan(
            resampling="split" if split else resampling,
            exact_sets=self.needs_sets and not split and (thorough or size.has_quick_sets),
            rotations=ROTATIONS if split and thorough else 1,
            calibrated=self.calibrated,
            seed=self.seed,
            batch=size.batch,
        )

    def plan_on(self, X: Floats, plan: Plan) -> Plan:
        """Ten folds in place of leave-one-out, where C or γ leaves the model little but its intercept.

        Leaving a patient out moves the intercept against its label. At C = 0.01 that alone scores an AUC of 0.
        """
        if plan.resampling != "leave-one-out" or self.model not in MODELS:
            return plan
        reach = (0.5 if self.kernel == "linear" else self.kernel_on(X).gamma) * (float(X.var(axis=0).sum()) or 1.0)
        weak = self.model == "svm" and self.C * reach < _WEAKEST_FOR_LEAVE_ONE_OUT
        narrow = self.kernel == "rbf" and reach > _NARROWEST_FOR_LEAVE_ONE_OUT
        return replace(plan, resampling="10-fold") if weak or narrow else plan

    def is_slow(self, patients: int, n_labels: int) -> bool:
        """Whether preparing a model for a new set of findings takes more than about two seconds."""
        return Size(self.model, patients, n_labels).is_slow

    def describe(self, plan: Plan, patients: int, n_labels: int) -> str:
        """The method in one line, naming each choice that the cohort's size made."""
        parts = [self.title]
        if cap := Size(self.model, patients, n_labels).max_bases:
            parts[0] += f" with at most {cap} candidate bases"
        if self.physicians_input:
            parts.append("given the physicians' log-odds")
        if self.tuned:
            parts.append("tuned inside each training set")
        if self.needs_sets:
            conformal = "split" if plan.resampling == "split" else "full"
            parts.append(f"{conformal} conformal prediction, {'by label' if self.label_conditional else 'pooled'}")
        if plan.resampling == "split":
            splits = "one calibration split" if plan.rotations == 1 else f"{plan.rotations} calibration splits"
            parts.append(f"checked on {splits}")
        else:
            ranked = self.needs_sets and not plan.exact_sets
            sets = ", with the cohort's own sets ranked from those outputs" if ranked else ""
            parts.append(f"checked by {plan.resampling} cross-validation{sets}")
            if plan.resampling != self.plan(patients, n_labels, thorough=False).resampling:
                parts.append("leave-one-out would mislead with so extreme a C or γ")
        return "; ".join(parts)

    def _candidates(self, X: Floats) -> list["Method"]:
        gamma = self.kernel_on(X).gamma
        for_c, for_gamma = (_TUNING_FACTORS if matters else (1.0,) for matters in self.tunable)
        return [replace(self, tuned=False, C=self.C * c, gamma=gamma * g) for c in for_c for g in for_gamma]
