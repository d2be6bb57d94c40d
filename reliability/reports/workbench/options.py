"""Each option of a study, described once. The forms, the commands and the exports derive from this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from reliability.clinical.fitting.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.side_columns import side_column_names
from reliability.evaluation import bootstrap
from reliability.evaluation.studies.measures import PROTOCOLS
from reliability.evaluation.studies.settings import NUMBERS, SETTINGS, settings_that_matter
from reliability.models.record import KERNELS, LOSSES
from reliability.models.registry import DEFAULT, MODULES, model_named
from reliability.physicians.baseline import has_tables

Chosen = Mapping[str, Any]
"""A value for each of a study's options."""


@dataclass(frozen=True)
class Option:
    """`name` is the keyword of the study's function, or of `Method`. A default of None is left to them."""

    name: str
    label: str
    kind: type
    """bool, int, float, str, or tuple for several words."""
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    matters: Callable[[Chosen, Cohort | None], bool] = lambda chosen, cohort: True
    """One that changes nothing is neither offered nor recorded. It may read only the options before it."""
    offered: Callable[[Chosen, Cohort], Mapping[str, str]] | None = None
    """The values that suit a cohort, each with its title."""
    placeholder: str = "automatic"

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def off_flag(self) -> str:
        return self.flag.replace("--", "--no-")

    def defaulting_to(self, default: Any) -> "Option":
        return replace(self, default=default)


def _read_by_the_model(*settings: str) -> Callable[[Chosen, Cohort | None], bool]:
    def matters(chosen: Chosen, cohort: Cohort | None) -> bool:
        has_several = "model" not in chosen or chosen.get("vary") in ("all", "model")
        return has_several or bool(set(settings) & set(model_named(chosen["model"]).settings))

    return matters


def _of_kernels(setting: str, *kernels: str) -> Callable[[Chosen, Cohort | None], bool]:
    # These bring in a polynomial kernel, which reads each setting but the one that is varied.
    variations = {"all", "kernel", "degree"} - {setting}

    def matters(chosen: Chosen, cohort: Cohort | None) -> bool:
        is_used = chosen["kernel"] in kernels or chosen.get("vary") in variations
        return is_used and _read_by_the_model(setting)(chosen, cohort)

    return matters


def _priors(chosen: Chosen, cohort: Cohort) -> dict[str, str]:
    tables = cohort.definition.baseline
    return {prior.name: prior.title for prior in tables.priors} if tables and has_tables(cohort) else {}


def _findings(chosen: Chosen, cohort: Cohort) -> dict[str, str]:
    return {each.name: each.label for each in cohort.definition.fields if not each.rule_only}


def _labels(chosen: Chosen, cohort: Cohort) -> dict[str, str]:
    return {label: label for label in cohort.labels if len(cohort.labels) > 2}


def _to_vary(chosen: Chosen, cohort: Cohort) -> dict[str, str]:
    return {each: each for each in ("all", *settings_that_matter(cohort, Method(chosen["model"])))}


def _column(name: str, label: str, help: str) -> Option:
    def columns(chosen: Chosen, cohort: Cohort) -> dict[str, str]:
        return {each: each for each in side_column_names(cohort)}

    return Option(name, label, str, None, help, offered=columns, placeholder="none")


_PROTOCOL_HELP = (
    "cross-fitted: the product's models, each threshold chosen without the patients it is scored on. "
    "paper: plain models by leave-one-out, each threshold chosen and scored on the same results, which flatters."
)

MODEL = Option(
    "model", "Model", str, DEFAULT, "The SVM, the RVM, or an ordinary classifier to compare.", tuple(MODULES)
)
KERNEL = Option(
    "kernel",
    "Kernel",
    str,
    "auto",
    "How the likeness of two patients is measured. auto is linear+rbf, or rbf under the paper's protocol.",
    ("auto", *KERNELS),
    matters=_read_by_the_model("kernel"),
)
LOSS = Option(
    "loss",
    "The SVM's loss",
    str,
    "auto",
    "auto is the squared hinge, or the hinge under the paper's protocol.",
    ("auto", *LOSSES),
    matters=_read_by_the_model("loss"),
)
C = Option(
    "C",
    "C",
    float,
    None,
    "The cost of a training error. By default 1, or at most 0.15 for the squared hinge.",
    matters=_read_by_the_model("C"),
)
GAMMA = Option(
    "gamma",
    "γ",
    float,
    None,
    "The kernel's scale. By default it follows the findings' total variance.",
    matters=_of_kernels("gamma", "auto", "linear+rbf", "rbf", "poly"),
)
DEGREE = Option("degree", "Degree", int, 3, "Of the polynomial kernel.", matters=_of_kernels("degree", "poly"))
SCORE = Option(
    "score",
    "Conformal score",
    str,
    "margin",
    "The SVM's: its margin, or the bare α.",
    ("margin", "alpha"),
    matters=_read_by_the_model("score"),
)
BY_LABEL = Option("label_conditional", "Rank by label", bool, True, "Keep the guarantee for each label, or else pool.")
CONFORMAL = Option("conformal", "Conformal", str, "auto", "auto goes by the cohort's size.", ("auto", "full", "split"))
BALANCED = Option(
    "balanced",
    "Balance the labels",
    bool,
    True,
    "Give the SVM's rarer labels more weight.",
    matters=_read_by_the_model("balanced"),
)
TUNED = Option(
    "tuned",
    "Tune C and γ",
    bool,
    False,
    "By cross-validation inside each training set.",
    matters=_read_by_the_model("C", "gamma"),
)
LOG_ODDS = Option(
    "physicians_input",
    "Physicians' log-odds as input",
    bool,
    False,
    "Needs published tables.",
    matters=lambda chosen, cohort: cohort is not None and has_tables(cohort),
)
SCALING = Option("scaling", "Scaling", str, "each", "Standardise each number, or scale all alike.", ("each", "common"))
SEED = Option("seed", "Seed", int, 0, "For the folds, the shuffles and the bootstrap.")
EPSILON = Option("epsilon", "Accepted error ε", float, 0.05, "The share of sets that may lose the truth.")
RESAMPLES = Option("resamples", "Bootstrap resamples", int, bootstrap.RESAMPLES, "For the 95% intervals.")
PRIOR = Option(
    "prior",
    "Physicians' prior",
    str,
    None,
    "The pre-test table, where the cohort has several.",
    offered=_priors,
    placeholder="the cohort's",
)
PROTOCOL = Option("protocol", "Protocol", str, "cross-fitted", _PROTOCOL_HELP, tuple(PROTOCOLS))
ORDER = Option("order", "Order", str, "shuffled", "The guarantee is for the shuffled order.", ("shuffled", "file"))
VARY = Option(
    "vary",
    "Setting to vary",
    str,
    "all",
    "Each variant differs from the reference in one setting.",
    ("all", *SETTINGS),
    offered=_to_vary,
)
VALUES = Option(
    "values",
    "Values to try",
    tuple,
    (),
    "Of C, gamma or degree, when that is the setting varied.",
    matters=lambda chosen, cohort: chosen["vary"] in NUMBERS,
)
EXAMPLES = Option("examples", "Examples of each kind", int, 2, "How many right, and how many wrong, to show.")
SHUFFLES = Option("shuffles", "Shuffles", int, 10, "How often the labels are shuffled.")
LABEL = Option(
    "label",
    "Risk of",
    str,
    None,
    "The label whose risk is judged. By default the positive one.",
    offered=_labels,
    placeholder="the first",
)
BY = Option(
    "by",
    "Subgroups by",
    tuple,
    (),
    "A finding. By default the cohort's first two, and its stratum.",
    offered=_findings,
    placeholder="the first two findings",
)
RIDGE = Option("ridge", "Ridge penalty", float, 1.0, "Larger values make a smoother fit.")
RIDGE_KERNEL = replace(
    KERNEL, default="rbf", help="How the likeness of two patients is measured.", choices=("rbf", "linear", "poly")
)
FINDINGS = Option("findings", "One patient", tuple, (), "One patient's finding, as NAME=VALUE.")

CENTRE = _column("centre", "Column of centres", "A column that names centres. Each is left out in turn.")
DATE = _column("date", "Column of dates", "A column of dates or years. Later patients are judged by earlier ones.")
AGAINST = _column("against", "Existing score", "A column with a score or a risk, to validate beside the model.")
THRESHOLD = Option("threshold", "Decision threshold", str, None, "The risk at which one would act, such as 20%.")
PREVALENCE = Option("prevalence", "Prevalence", str, None, "For the predictive values, such as 15%.")
