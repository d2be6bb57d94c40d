"""Which model is used and how: its settings, and what follows from them and a cohort's size."""

from dataclasses import dataclass
from typing import Literal

from reliability.arrays import Floats, Ints
from reliability.cohorts.cohort import Cohort
from reliability.errors import InputError
from reliability.hedging.hedger import Plan
from reliability.hedging.resampling import ROTATIONS
from reliability.models.defaults import balanced_weights, checked_choice, checked_positive, kernel_for
from reliability.models.protocol import Learner

MODELS = {"svm": "SVM", "rvm": "RVM"}

# Every switch of method depends on size alone. A cohort's size is patients² × machines, as its work roughly is.
_SVM_FULL_UP_TO_PATIENTS = 7_000
_SVM_EXACT_RECORD_UP_TO = 2_000_000
_RVM_FULL_UP_TO = 1_000_000
_RVM_MAX_BASES = 300


@dataclass(frozen=True)
class Method:
    """The defaults are what a clinician gets; the rest is for research."""

    model: str = "svm"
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

    def __post_init__(self) -> None:
        checked_choice("model", self.model, tuple(MODELS))
        checked_choice("score", self.score, ("margin", "alpha"))
        checked_choice("transduction", self.transduction, ("incremental", "retrain"))
        checked_choice("conformal", self.conformal, ("auto", "full", "split"))
        checked_choice("resampling", self.resampling or "10-fold", ("leave-one-out", "10-fold"))
        checked_positive("C", self.C)

    @classmethod
    def of(cls, model: "str | Method") -> "Method":
        return model if isinstance(model, Method) else cls(str(model).lower())

    @property
    def title(self) -> str:
        return MODELS[self.model]

    def check(self, cohort: Cohort) -> None:
        """Refuse a cohort that this method cannot learn from."""
        if not cohort.labels:
            name = cohort.definition.name
            raise InputError(f"The outcome of '{name}' is a number, not a diagnosis. Use the ridge interval study.")

    def learner(self, X: Floats, y: Ints, n_labels: int) -> Learner:
        """The weights and the kernel's width are fixed here, whatever rows are later added or left out."""
        kernel = kernel_for(X, self.kernel, self.gamma, self.degree, coef0=1.0)
        # Imported here so that a user of one model does not wait for the other's solver to load.
        if self.model == "rvm":
            from reliability.models.rvm import RVMLearner

            return RVMLearner(kernel, self.transduction, self._max_bases(len(y), n_labels))
        from reliability.models.svm import SVMLearner

        weights = balanced_weights(y, n_labels) if self.balanced else None
        return SVMLearner(kernel, self.C, weights, self.score, balanced_machines=self.balanced)

    def plan(self, patients: int, n_labels: int, thorough: bool) -> Plan:
        """A `thorough` plan, for evaluation, hedges every cohort patient as a new one would be. Others are quicker."""
        size = _size(patients, n_labels)
        is_svm = self.model == "svm"
        fits_full = patients <= _SVM_FULL_UP_TO_PATIENTS if is_svm else size <= _RVM_FULL_UP_TO
        split = self.conformal == "split" or (self.conformal == "auto" and not fits_full)
        # An RVM's output moves against each label left out: under leave-one-out, a weak one looks worse than chance.
        resampling = self.resampling or ("leave-one-out" if is_svm else "10-fold")
        return Plan(
            resampling="split" if split else resampling,
            exact_sets=not split and (thorough or (is_svm and size <= _SVM_EXACT_RECORD_UP_TO)),
            rotations=ROTATIONS if split and thorough else 1,
            calibrated=self.calibrated,
            seed=self.seed,
            batch=512 if is_svm and size <= _SVM_EXACT_RECORD_UP_TO else 128 if is_svm else 32,
        )

    def is_slow(self, patients: int, n_labels: int) -> bool:
        """Whether preparing a model for a new set of findings takes more than about two seconds."""
        return _size(patients, n_labels) > (_SVM_EXACT_RECORD_UP_TO * 2 if self.model == "svm" else _RVM_FULL_UP_TO)

    def describe(self, plan: Plan, patients: int, n_labels: int) -> str:
        """The method in one line, naming each choice that the cohort's size made."""
        parts = [self.title]
        if self.model == "rvm" and (cap := self._max_bases(patients, n_labels)):
            parts[0] += f" with at most {cap} candidate bases"
        conformal = "split" if plan.resampling == "split" else "full"
        parts.append(f"{conformal} conformal prediction, {'by label' if self.label_conditional else 'pooled'}")
        if plan.resampling == "split":
            splits = "one calibration split" if plan.rotations == 1 else f"{plan.rotations} calibration splits"
            parts.append(f"checked on {splits}")
        else:
            sets = "" if plan.exact_sets else ", with the cohort's own sets ranked from those outputs"
            parts.append(f"checked by {plan.resampling} cross-validation{sets}")
        return "; ".join(parts)

    def _max_bases(self, patients: int, n_labels: int) -> int | None:
        return _RVM_MAX_BASES if _size(patients, n_labels) > _RVM_FULL_UP_TO else None


def _size(patients: int, n_labels: int) -> int:
    return patients**2 * (n_labels if n_labels > 2 else 1)
