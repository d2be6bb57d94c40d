"""The journal study in words. Each sentence is made from the figures that the tables show."""

from collections.abc import Iterator

from reliability.evaluation.bootstrap import direction
from reliability.evaluation.metrics import Estimate
from reliability.evaluation.studies.journal import JournalStudy
from reliability.evaluation.studies.journal.score import FEWEST_WITH_AN_OUTCOME, has_enough_of_each
from reliability.evaluation.studies.journal.validation import Performance, Validation
from reliability.reports.label_words import label_words
from reliability.reports.numbers import level, share
from reliability.reports.report import decimal, percent
from reliability.words import counted, listed

INTERVALS = (
    "Brackets hold 95% intervals: DeLong's for an AUC, Wald's for slope and intercept, Wilson's for a share, and a "
    "bootstrap's for the Brier score, net benefit and every difference. n/a means that the patients cannot give the "
    "figure, as when they are a handful, or all have one outcome or one risk. An AUC is of each source's own ranking, "
    "and not of its cross-validated risks, whose calibration differs from fold to fold."
)


def gaps(result: JournalStudy) -> str:
    borrowers = result.validations[0].patients.borrowers
    but = f" In cross-validation {counted(borrowers, 'patient')} got the nearest pattern's, with the mean for a gap."
    return (
        f"A patient is scored by a model of the findings that this patient has.{but * bool(borrowers)} In training, "
        "a gap takes the mean, unless gaps go with the outcome: those rows are then left out of that model."
    )


def subject(result: JournalStudy) -> str:
    return named(result, result.label)


def target(result: JournalStudy) -> int:
    return result.cohorts[0].labels.index(result.label)


def named(result: JournalStudy, label: str) -> str:
    return label_words(result.cohorts[0].definition.outcome.column, label)


def title(validation: Validation) -> str:
    return f"{validation.cohort}, {validation.kind}"


def whole_cohorts(result: JournalStudy) -> list[Validation]:
    """All but the centres, which are too many for a chart each."""
    return [each for each in result.validations if each.kind != "left out"]


def centres(result: JournalStudy) -> list[Validation]:
    return [each for each in result.validations if each.kind == "left out"]


def summary(result: JournalStudy) -> Iterator[str]:
    first = result.validations[0]
    yield from (_validated(result, each) for each in whole_cohorts(result))
    yield from _by_centre(result)
    yield from (_against(result, first, rival) for rival in first.rivals)
    yield _at_threshold(result, first.model)
    yield size(result)
    yield from (f"{title(each)}: {note}" for each in whole_cohorts(result) for note in each.patients.notes)
    if len(result.validations) == 1:
        yield "There is no external validation yet. A journal will ask for a second cohort, or other centres or years."


def notes(result: JournalStudy) -> Iterator[str]:
    never_used = set(result.validations[0].unrecorded)
    for each in result.validations[1:]:
        if absent := [name for name in each.unrecorded if name not in never_used]:
            yield f"Not recorded in {each.cohort}, so left out of the model there: {listed(absent)}."
    yield from about_the_score(result)
    yield INTERVALS
    yield (
        "Cross-validated risks were calibrated on the other folds of the same cohort, so a slope near 1 there is "
        "expected. Only other patients test whether they travel."
    )
    yield gaps(result)
    yield f"{result.method}."


def about_the_score(result: JournalStudy) -> Iterator[str]:
    if (score := result.score) is None:
        return
    if score.is_a_risk:
        yield f"{score.name} lies from 0 to 1, so it is judged as the risk that it states."
    else:
        yield f"{score.name} is taken as points, and turned into risks by a logistic curve fitted on other patients."
    if score.runs_backwards:
        yield f"Lower values of {score.name} go with {subject(result)}, so it is read in reverse."
    if absent := [each.cohort for each in result.validations if each.score is None]:
        yield f"Too few patients have {score.name} to judge it in: {listed(absent)}."


def size(result: JournalStudy) -> str:
    own, gain = result.sample_size, result.learning_curve.last_gain
    enough = "enough" if own.n >= max(own.needed) else "too few"
    curve = "still rises" if direction(gain) > 0 else "shows no clear rise"
    return (
        f"For {counted(own.parameters, 'parameter')}, Riley's criteria ask for {max(own.needed):,} patients, so "
        f"{own.n:,} are {enough}. From half of the training patients to all, the AUC {curve}: {decimal(gain)}."
    )


def _validated(result: JournalStudy, validation: Validation) -> str:
    model, everyone = validation.model, validation.subgroups[0]
    on_average = ("", " The risks are too low on average.", " The risks are too high on average.")
    lost = listed(
        [f"{named(result, label)} for {share(each.value, 1)}" for label, each in validation.lost.items() if each]
    )
    return (
        f"{title(validation)} ({counted(everyone.n, 'patient')}, {everyone.events:,} with {subject(result)}): "
        f"AUC {decimal(model.auc)}, calibration slope {decimal(model.slope)}, Brier score {decimal(model.brier)}."
        f"{on_average[direction(model.intercept)]} At ε = {level(result.epsilon)} the sets lost {lost}."
    )


def _by_centre(result: JournalStudy) -> Iterator[str]:
    if not (left_out := centres(result)):
        return
    judged = [each for each in left_out if has_enough_of_each(each.patients.y == target(result))]
    ranked = sorted(judged, key=lambda each: each.model.auc.value if each.model.auc else 0)
    ends = dict.fromkeys(f"{decimal(each.model.auc)} at {each.cohort}" for each in ranked[:1] + ranked[-1:])
    words = f"Each of {len(left_out)} centres was left out in turn."
    words += f" The AUC {'runs from' if len(ends) > 1 else 'is'} {' to '.join(ends)}." * bool(ends)
    if few := [each.cohort for each in left_out if each not in judged]:
        words += f" It cannot be judged at {listed(few)}, where under {FEWEST_WITH_AN_OUTCOME} had one of the outcomes."
    for side, way in ((1, "low"), (-1, "high")):
        if off := [each.cohort for each in left_out if direction(each.model.intercept) == side]:
            words += f" The risks are too {way} on average at {listed(off)}."
    broken = [
        f"{named(result, label)} at {each.cohort} ({share(lost.value, 1)})"
        for each in left_out
        for label, lost in each.lost.items()
        if lost and lost.low > result.epsilon
    ]
    words += f" The sets lose clearly more than {level(result.epsilon)} of {listed(broken)}." if broken else ""
    yield words


def _against(result: JournalStudy, validation: Validation, rival: Performance) -> str:
    def compared(name: str, difference: Estimate | None, higher: str, lower: str) -> str:
        words = ("not clearly different", higher, lower)[direction(difference)]
        return f"{name} is {words}: the difference is {decimal(difference)}"

    assert rival.lead is not None
    figures = (
        compared("AUC", rival.lead.auc, "higher", "lower"),
        compared("Brier score", rival.lead.brier, "worse", "better"),
        compared(f"net benefit at {share(result.threshold, 1)}", rival.lead.net_benefit, "higher", "lower"),
    )
    among = f", among the {rival.n:,} who have it" * (rival.n < validation.model.n)
    return f"Against {rival.name} (AUC {decimal(rival.auc)}{among}), the model's {'. Its '.join(figures)}."


def _at_threshold(result: JournalStudy, model: Performance) -> str:
    own = model.accuracy
    where = f"at a prevalence of {share(result.prevalence, 1)}, " if result.prevalence else ""
    return (
        f"From a risk of {share(result.threshold, 1)} up, sensitivity is {percent(own.sensitivity)} and specificity "
        f"{percent(own.specificity)}; {where}the predictive values are {percent(own.positive_predictive_value)} for a "
        f"positive and {percent(own.negative_predictive_value)} for a negative."
    )
