"""What a cohort's size allows a model. Every switch of method depends on size alone, never on a clock."""

from dataclasses import dataclass

_SVM_FULL_UP_TO_PATIENTS = 7_000
_NEIGHBOUR_FULL_UP_TO_PATIENTS = 3_000
_SVM_SMALL_UP_TO = 2_000_000
_SVM_QUICK_UP_TO = 20_000_000
_RVM_FULL_UP_TO = 1_000_000
_REFIT_FULL_UP_TO = 400_000
_RVM_MAX_BASES = 300


@dataclass(frozen=True)
class Size:
    model: str
    patients: int
    n_labels: int

    @property
    def work(self) -> int:
        """Patients² × machines, which the time roughly follows."""
        return self.patients**2 * (self.n_labels if self.n_labels > 2 else 1)

    @property
    def allows_full_conformal(self) -> bool:
        return {
            "svm": self.patients <= _SVM_FULL_UP_TO_PATIENTS,
            "rvm": self.work <= _RVM_FULL_UP_TO,
            "1nn": self.patients <= _NEIGHBOUR_FULL_UP_TO_PATIENTS,
            "forest": False,
        }.get(self.model, self.work <= _REFIT_FULL_UP_TO)

    @property
    def has_quick_sets(self) -> bool:
        """Whether full conformal p-values for the whole cohort keep nobody waiting."""
        return self.model == "svm" and self.work <= _SVM_SMALL_UP_TO

    @property
    def is_slow(self) -> bool:
        return self.work > (_SVM_QUICK_UP_TO if self.model == "svm" else _RVM_FULL_UP_TO)

    @property
    def batch(self) -> int:
        return 512 if self.has_quick_sets else 128 if self.model == "svm" else 32

    @property
    def max_bases(self) -> int | None:
        """The cap on an RVM's candidate bases."""
        return _RVM_MAX_BASES if self.model == "rvm" and self.work > _RVM_FULL_UP_TO else None
