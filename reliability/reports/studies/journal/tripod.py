"""The journal study in the order of TRIPOD+AI's 27 items (Collins and others, BMJ 2024;385:e078378)."""

from dataclasses import dataclass

from reliability.evaluation.scored import all_fields
from reliability.evaluation.studies.journal import JournalStudy
from reliability.models.registry import model_named
from reliability.reports.label_words import outcome_words
from reliability.reports.numbers import level
from reliability.reports.report import Chart, ReportTable, Topic
from reliability.reports.studies.journal import sentences
from reliability.reports.studies.journal.performance import threshold_words
from reliability.words import counted, first_few, listed

_MOST_NAMED = 60
_DESIGNS = {
    "cross-validated": "By cross-validation: each patient's model, and its calibration, had not seen that patient.",
    "external": "On a second cohort, by the model of the first one, unchanged.",
    "left out": "By centre: each was judged by a model of all the others.",
    "later": "By date: about the last third of the patients was judged by a model of the earlier ones.",
}


@dataclass(frozen=True)
class Parts:
    performance: tuple[Chart | ReportTable, ...]
    subgroups: tuple[Chart | ReportTable, ...]
    patients: tuple[Chart | ReportTable, ...]
    size: tuple[Chart | ReportTable, ...]


def tripod_outline(result: JournalStudy, parts: Parts) -> tuple[Topic, ...]:
    cohort, first, subject = result.cohorts[0], result.validations[0], sentences.subject(result)
    definition, names = cohort.definition, [cohort.definition.fields[index].label for index in all_fields(cohort)]
    named = first_few(names, _MOST_NAMED)
    sources = [words for each in result.cohorts for words in (each.definition.description, each.definition.citation)]
    designs = [_DESIGNS[kind] for kind in dict.fromkeys(each.kind for each in result.validations)]
    scaled = "standardised" if result.settings.scaling == "each" else "all divided by one common spread"
    is_weighted = result.settings.balanced and "balanced" in model_named(result.settings.model).settings
    weights = "the labels were weighted inversely to their counts" if is_weighted else "no label was weighted"
    balance = f"No patient was resampled, and {weights}."
    output = (
        f"A risk of {subject} with its 95% interval, and the diagnoses that cannot be ruled out at "
        f"ε = {level(result.epsilon)}. {threshold_words(result)}"
    )
    topics = (
        Topic("Title", to_write=f"A title that names the population, {subject}, and both development and validation."),
        Topic("Abstract", tuple(sentences.summary(result)), to_write="The abstract itself, from these figures."),
        Topic("Background", to_write="The clinical need, existing models, intended users, and known inequalities."),
        Topic("Objectives", (f"To develop and validate a model of the risk of {subject}.",)),
        Topic(
            "Data", tuple(filter(None, sources)), to_write="The design, why these data, and their first and last dates."
        ),
        Topic(
            "Participants",
            tuple(filter(None, [definition.scope])),
            to_write="The centres, who was eligible, and any treatment before the diagnosis.",
        ),
        Topic(
            "Data preparation",
            (f"Numbers were {scaled}, and categories coded by level. A value outside its limits became a gap.",),
            to_write="Whatever was done to the table before it was loaded.",
        ),
        Topic(
            "Outcome",
            (f"The column '{definition.outcome.column}': {listed(outcome_words(definition), 'or')}.",),
            to_write="How and when it was established, by whom, and whether they knew the findings.",
        ),
        Topic(
            "Predictors",
            (f"{counted(len(names), 'finding')}, none chosen by its strength: {named}.",),
            to_write="Why these, how and when each was measured, and whether that was blind to the outcome.",
        ),
        Topic("Sample size", (sentences.size(result),), parts.size, "How the size of the study was decided."),
        Topic(
            "Missing data", (sentences.gaps(result), "Item 20 counts the gaps."), to_write="Why findings are missing."
        ),
        Topic(
            "Analytical methods",
            (f"{result.method}.", *designs, *sentences.about_the_score(result), sentences.INTERVALS),
        ),
        Topic("Class imbalance", (f"{balance} The risks are calibrated at the cohort's own shares.",)),
        Topic(
            "Fairness", ("Performance is given for each subgroup.",), parts.subgroups, "Which groups matter, and why."
        ),
        Topic("Model output", (output,)),
        Topic(
            "Training versus evaluation", to_write="How the validation patients differ in setting, entry or outcome."
        ),
        Topic("Ethical approval", to_write="The committee, and consent or its waiver."),
        Topic(
            "Open science",
            ("The command at the end repeats this report from the same table.",),
            to_write="Funding, interests, the protocol, registration, and access to the data.",
        ),
        Topic("Patient and public involvement", to_write="What part they had, if any."),
        Topic("Participants, as found", parts=parts.patients),
        Topic(
            "Model development",
            (
                f"The model that most patients got learned from {first.learned_from:,} of the {len(cohort):,}.",
                f"Of those scored, {first.subgroups[0].events:,} had {subject}.",
            ),
        ),
        Topic(
            "Model specification",
            ("The model has no short formula. The table, its definition and the settings below determine it.",),
            to_write="Where others can get the table, or use the model.",
        ),
        Topic("Model performance", parts=parts.performance),
        Topic("Model updating", ("The model was not updated for any validation.",)),
        Topic("Interpretation", to_write="What the results mean, beside earlier work and for fairness."),
        Topic("Limitations", tuple(definition.cautions), to_write="Bias, uncertainty, and how far the results carry."),
        Topic("Usability", to_write="Who would use it and how, what to do about poor input, and the next study."),
    )
    return tuple(
        Topic(f"{item}. {each.title}", each.words, each.parts, each.to_write) for item, each in enumerate(topics, 1)
    )
