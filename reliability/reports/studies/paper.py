"""The paper's tables beside ours. Every verdict follows from the computed intervals."""

from collections import Counter

from reliability.evaluation.scored import all_fields
from reliability.evaluation.studies.measures import PROTOCOLS, TRE_AGAINST_RE
from reliability.evaluation.studies.paper import AGAINST, FOR, OPEN, Claim, PaperStudy
from reliability.reports.charts.plot import Axis
from reliability.reports.charts.series import forest
from reliability.reports.numbers import capitalised
from reliability.reports.report import Cell, Chart, Column, Report, ReportTable
from reliability.reports.studies.measures import BOOTSTRAP_NOTE, PROTOCOL_NOTES, TABLE_2_TERMS, reliability_rocs
from reliability.reports.studies.physicians import lead_sentence, settled_table
from reliability.words import listed

_SIDES = {FOR: "supported", AGAINST: "contradicted", OPEN: "undecided"}
_RULE = (
    "A claim holds if every paired 95% interval supports it, holds in part if some do and none contradicts it, "
    "is not shown if every interval includes 0, and does not hold if any contradicts it. Not shown is not refuted: "
    "small cohorts give wide intervals."
)


def paper_report(result: PaperStudy) -> Report:
    by_paper, crossed = ([each for each in result.claims if each.protocol == name] for name in reversed(PROTOCOLS))
    pairs = list(zip(by_paper, crossed, strict=True))
    absent = [name for name in result.published_gains if name not in result.cohorts]
    return Report(
        "Which of the paper's claims hold here",
        (_tally(by_paper), _tally(crossed), lead_sentence(list(result.physicians))),
        (
            _verdicts(pairs),
            *(_tre_less_re(result, protocol) for protocol in reversed(PROTOCOLS)),
            *reliability_rocs(result.comparisons[result.by_class_cohort, "paper"], "Figure 2, the paper's protocol"),
            _differences(pairs),
            _table_1(result),
            _table_2(result),
            settled_table(list(result.physicians)),
            _cohorts(result),
        ),
        (
            f"The paper is {result.citation}. It states neither its kernels nor their settings; none was tuned here.",
            *(f"The {name} file was not given, so that cohort is left out." for name in absent),
            *PROTOCOL_NOTES.values(),
            BOOTSTRAP_NOTE,
        ),
    )


def _tally(claims: list[Claim]) -> str:
    counts = Counter(claim.verdict for claim in claims)
    return (
        f"{PROTOCOLS[claims[0].protocol]}: of {len(claims)} claims, {counts['Holds']} upheld, "
        f"{counts['Holds in part']} upheld in part, {counts['Not shown']} not shown either way, "
        f"and {counts['Does not hold']} contradicted."
    )


def _why(claim: Claim) -> str:
    sides = [f"{words} for {listed(names)}" for side, words in _SIDES.items() if (names := claim.on(side))]
    favourable = sum(each.value > 0 for each in claim.evidence.values() if each)
    return f"{capitalised('; '.join(sides))}. Estimates in its favour: {favourable} of {len(claim.evidence)}."


def _verdicts(pairs: list[tuple[Claim, Claim]]) -> ReportTable:
    rows = tuple((claim.statement, claim.verdict, _why(claim), crossed.verdict) for claim, crossed in pairs)
    columns = tuple(map(Column, ("Claim", PROTOCOLS["paper"], "Why", PROTOCOLS["cross-fitted"])))
    return ReportTable("The paper's claims", columns, rows, _RULE)


def _differences(pairs: list[tuple[Claim, Claim]]) -> ReportTable:
    rows = tuple(
        (claim.statement, name, difference, crossed.evidence[name])
        for claim, crossed in pairs
        for name, difference in claim.evidence.items()
    )
    columns = (Column("Claim"), Column("On"), *(Column(name, "decimal") for name in reversed(PROTOCOLS.values())))
    return ReportTable(
        "The evidence", columns, rows, "Paired differences, in bits or shares. Above 0 favours the claim."
    )


def _tre_less_re(result: PaperStudy, protocol: str) -> Chart:
    names = list(result.cohorts)
    series = {
        pair[0]: [result.comparisons[name, protocol].differences[pair].gain for name in names]
        for pair in TRE_AGAINST_RE
    }
    plot = forest(names, series, Axis("TRE's information gain less RE's (bits)"), [0])
    return Chart(
        f"TRE against RE: {PROTOCOLS[protocol].lower()}", plot, "Right of the line, TRE is the better measure."
    )


def _table_1(result: PaperStudy) -> ReportTable:
    def ours(name: str, measure: str, protocol: str) -> Cell:
        return result.comparisons[name, protocol].figures[measure].gain if name in result.cohorts else "not given"

    rows = tuple(
        (name, measure, published, *(ours(name, measure, protocol) for protocol in reversed(PROTOCOLS)))
        for name, gains in result.published_gains.items()
        for measure, published in gains.items()
    )
    figures = (Column(name, "decimal") for name in ("Published", *reversed(PROTOCOLS.values())))
    reading = (
        "In bits. A gain cannot exceed the entropy of right against wrong, so a model that seldom errs gains little."
    )
    return ReportTable("Table 1: information gain", (Column("Cohort"), Column("Measure"), *figures), rows, reading)


def _table_2(result: PaperStudy) -> ReportTable:
    rows: list[tuple[Cell, ...]] = []
    for index, label in reversed(list(enumerate(result.cohorts[result.by_class_cohort].labels))):
        for measure, published in result.published_by_class.items():
            rows.append((label, measure, "Published, on other patients", *published[index]))
            for protocol in reversed(PROTOCOLS):
                own = result.comparisons[result.by_class_cohort, protocol].figures[measure].by_class[index]
                rows.append((label, measure, PROTOCOLS[protocol], own.reliable, own.errors, own.auc))
    columns = (
        *(Column("True label"), Column("Measure"), Column("Source")),
        *(Column("Reliable", "percent"), Column("Errors", "percent"), Column("Reliability AUC", "decimal")),
    )
    return ReportTable("Table 2: reliable diagnoses and errors", columns, tuple(rows), TABLE_2_TERMS)


def _cohorts(result: PaperStudy) -> ReportTable:
    rows = tuple(
        (name, len(cohort), len(all_fields(cohort)), result.differences[name])
        for name, cohort in result.cohorts.items()
    )
    columns = (
        Column("Cohort"),
        Column("Patients", "count"),
        Column("Findings", "count"),
        Column("Against the paper's"),
    )
    return ReportTable(
        "How the cohorts differ", columns, rows, "Table 2 is no replication: its patients are not the paper's."
    )
