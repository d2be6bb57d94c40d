"""From a request to a finished study, and to the command that repeats it. The pages and the CLI both come here."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from reliability.clinical.context import SIMULATED
from reliability.clinical.fitting.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.errors import InputError
from reliability.parallel import Progress, silent
from reliability.reports.numbers import patients_in_rows
from reliability.reports.report import Chart, Report
from reliability.reports.workbench.catalog import Study
from reliability.reports.workbench.options import FINDINGS, Option
from reliability.version import __version__

_DIGEST_SHOWN = 12


@dataclass(frozen=True)
class Request:
    """Equal requests give equal results."""

    study: Study[Any]
    settings: Mapping[str, Any] = field(repr=False)
    """A value for each of the study's options."""
    cohorts: Mapping[str, Cohort]
    """By the keyword that the study's function takes each as."""
    sources: tuple[str, ...]
    """The arguments by which the command finds those cohorts."""

    @property
    def options(self) -> list[Option]:
        """Those that bear on the result."""
        return [each for each in self.study.options if each.matters(self.settings, self.cohorts.get("cohort"))]

    @property
    def arguments(self) -> list[str]:
        """Defaults too, so that a later change of one changes nothing."""
        words = []
        for option in self.options:
            value = self.settings[option.name]
            if option.kind is bool:
                words.append(option.flag if value else option.off_flag)
            elif value is not None:
                words += [
                    word for each in (value if option.kind is tuple else [value]) for word in (option.flag, str(each))
                ]
        return words

    @property
    def command(self) -> str:
        return shlex.join(["hedgedx", "study", self.study.name, *self.sources, *self.arguments])


@dataclass(frozen=True)
class Provenance:
    """What every export carries."""

    data: str
    simulated: bool
    data_digest: str
    seed: int
    settings: str
    version: str
    command: str

    @property
    def lines(self) -> tuple[str, ...]:
        return (
            f"Data: {self.data}.",
            f"SHA-256 of the data as read: {self.data_digest}.",
            f"Settings: {self.settings}.",
            f"HedgeDx {self.version}.",
        )

    def image(self, chart: Chart, kind: str) -> bytes:
        """As svg or png, with this under it and in its metadata."""
        from reliability.reports.charts.as_image import image  # Matplotlib takes half a second to import.

        digests = ", ".join(digest[:_DIGEST_SHOWN] for digest in self.data_digest.split(", "))
        footer = f"{self.data}; digest {digests}; seed {self.seed}; HedgeDx {self.version}"
        return image(chart, kind, footer, "\n".join([chart.reading, *self.lines, self.command]))


@dataclass(frozen=True, eq=False)
class Finished:
    request: Request
    result: Any = field(repr=False)
    report: Report = field(repr=False)
    provenance: Provenance = field(repr=False)


def run_study(request: Request, progress: Progress = silent) -> Finished:
    study = request.study
    result = study.compute(**_keywords(request), progress=progress)
    report, cohorts = (
        study.report(result),
        list(study.own_cohorts(result) if study.own_cohorts else request.cohorts.values()),
    )
    simulated = any(cohort.definition.simulated for cohort in cohorts)
    recorded = {each.name: request.settings[each.name] for each in request.options}
    provenance = Provenance(
        data=", ".join(map(_described, cohorts)),
        simulated=simulated,
        data_digest=", ".join(cohort.digest for cohort in cohorts),
        seed=request.settings["seed"],
        settings=", ".join(f"{name} {_text(value)}" for name, value in recorded.items()),
        version=__version__,
        command=request.command,
    )
    if not study.own_cohorts:
        caveats = dict.fromkeys(caveat for cohort in cohorts for caveat in cohort.definition.cautions)
        report = replace(report, notes=(*report.notes, *caveats))
    if simulated:
        report = replace(report, summary=(SIMULATED, *report.summary))
    return Finished(request, result, report, provenance)


def _keywords(request: Request) -> dict[str, Any]:
    """An option that is not recorded keeps its default, so that the recorded command always repeats the study."""
    keywords = {each.name: each.default for each in request.study.options}
    keywords |= {each.name: request.settings[each.name] for each in request.options} | dict(request.cohorts)
    if keyword := request.study.method_keyword:
        own = [each.name for each in fields(Method) if each.name in keywords]
        keywords[keyword] = Method(**{name: keywords.pop(name) for name in own})
    if FINDINGS.name in keywords:
        keywords[FINDINGS.name] = _by_name(keywords[FINDINGS.name])
    return keywords


def _by_name(findings: tuple[str, ...]) -> dict[str, str]:
    named: dict[str, str] = {}
    for finding in findings:
        name, equals, value = finding.partition("=")
        if not equals or name in named:
            raise InputError(f"The finding '{finding}' must read NAME=VALUE, and each name may be given once.")
        named[name] = value
    return named


def _described(cohort: Cohort) -> str:
    simulated = ", simulated, for teaching" if cohort.definition.simulated else ""
    size = patients_in_rows(len(cohort), len(cohort) + cohort.repeats)
    return f"{cohort.definition.name} ({size}{simulated})"


def _text(value: object) -> str:
    if value is None or value == ():
        return "by default"
    return " ".join(value) if isinstance(value, tuple) else str(value)
