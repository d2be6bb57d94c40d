"""The paper's experiments, beside its published values, and which of its claims hold here."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from reliability.clinical.fitting.method import Method
from reliability.cohorts.catalog import load_cohort
from reliability.cohorts.cohort import Cohort
from reliability.evaluation.bootstrap import RESAMPLES, direction
from reliability.evaluation.metrics import Estimate
from reliability.evaluation.scored import PHYSICIANS
from reliability.evaluation.studies.measures import PROTOCOLS, TRE_AGAINST_RE, MeasureComparison, compare_measures
from reliability.evaluation.studies.physicians import AgainstPhysicians, against_physicians
from reliability.models.registry import clinical_models
from reliability.parallel import Progress, parallel_map, silent
from reliability.paths import DATA

FOR, OPEN, AGAINST = 1, 0, -1
Verdict = Literal["Holds", "Holds in part", "Not shown", "Does not hold"]


@dataclass(frozen=True)
class Claim:
    """Each piece of evidence is a paired difference, which the claim says is above 0."""

    statement: str
    protocol: str
    evidence: dict[str, Estimate | None]

    def on(self, side: int) -> list[str]:
        return [name for name, difference in self.evidence.items() if direction(difference) == side]

    @property
    def verdict(self) -> Verdict:
        """Each claim is made of all its cases, so one interval on the wrong side is enough to fail it."""
        if self.on(AGAINST):
            return "Does not hold"
        return "Not shown" if not self.on(FOR) else "Holds in part" if self.on(OPEN) else "Holds"


@dataclass(frozen=True, eq=False)
class PaperStudy:
    citation: str
    published_gains: dict[str, dict[str, float]]
    """Table 1, by cohort and measure."""
    published_by_class: dict[str, list[list[float]]]
    """Table 2, by measure and label: reliable, errors, AUC."""
    cohorts: dict[str, Cohort]
    differences: dict[str, str]
    """How each cohort here differs from the paper's."""
    by_class_cohort: str
    comparisons: dict[tuple[str, str], MeasureComparison]
    """By cohort and protocol."""
    physicians: tuple[AgainstPhysicians, ...]
    claims: tuple[Claim, ...]


def repeat_paper(
    leukemia: Cohort | None = None,
    method: Method | None = None,
    resamples: int = RESAMPLES,
    progress: Progress = silent,
) -> PaperStudy:
    """Tables 1 and 2 under both protocols. The leukemia data may not be shipped, and are left out unless given."""
    published, method = tomllib.loads((DATA / "published.toml").read_text("utf-8")), method or Method()
    cohorts = {
        entry["name"]: cohort
        for entry in published["cohorts"]
        if (cohort := leukemia if entry.get("file") else load_cohort(entry["name"], positive=entry.get("positive")))
    }
    by_class = next(entry["name"] for entry in published["cohorts"] if entry.get("by_class"))
    keys = [(name, protocol) for protocol in reversed(PROTOCOLS) for name in cohorts]
    models = [replace(method, model=model) for model in clinical_models()]
    done: list = parallel_map(
        lambda task, report: task(progress=report),
        [partial(compare_measures, cohorts[name], method, protocol, resamples) for name, protocol in keys]
        + [partial(against_physicians, cohorts[by_class], model, None, resamples) for model in models],
        progress,
        portable=True,
    )
    comparisons = dict(zip(keys, done[: len(keys)], strict=True))
    claims = [
        _claims({name: comparisons[name, protocol] for name in cohorts}, by_class, protocol)
        for protocol in reversed(PROTOCOLS)
    ]
    return PaperStudy(
        citation=published["citation"],
        published_gains=published["gains"],
        published_by_class=published["by_class"],
        cohorts=cohorts,
        differences={entry["name"]: entry["difference"] for entry in published["cohorts"]},
        by_class_cohort=by_class,
        comparisons=comparisons,
        physicians=tuple(done[len(keys) :]),
        claims=tuple(claim for both in zip(*claims, strict=True) for claim in both),
    )


def _claims(comparisons: dict[str, MeasureComparison], by_class: str, protocol: str) -> Iterable[Claim]:
    def gains(pair: tuple[str, str]) -> dict[str, Estimate | None]:
        return {name: each.differences[pair].gain for name, each in comparisons.items() if name != by_class}

    svm, _, incremental = TRE_AGAINST_RE
    yield Claim("With the SVM, TRE gains more information than RE", protocol, gains(svm))
    yield Claim("With the RVM, incremental TRE gains more information than RE", protocol, gains(incremental))
    continued = gains(("RVM TRE incremental", "RVM TRE retrained"))
    yield Claim("With the RVM, incremental TRE gains more information than retrained TRE", protocol, continued)
    for name, words in (("SVM TRE", "The SVM's TRE"), ("RVM TRE incremental", "The RVM's incremental TRE")):
        leads = comparisons[by_class].differences[name, PHYSICIANS].by_class
        statement = f"{words} diagnoses more patients reliably and rightly than the physicians"
        yield Claim(statement, protocol, {each.label: each.reliable for each in leads})
        ill = leads[1]
        fewer = ill.errors and Estimate(0 - ill.errors.value, 0 - ill.errors.high, 0 - ill.errors.low)
        yield Claim(f"{words} makes fewer errors among the ill than the physicians", protocol, {ill.label: fewer})
