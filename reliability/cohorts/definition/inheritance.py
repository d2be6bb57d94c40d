"""What a definition keeps of the rules, settings, flags and examples written for other fields or labels."""

from collections.abc import Iterable, Mapping
from typing import Any

from reliability.cohorts.definition.baseline_tables import BaselineTables
from reliability.cohorts.definition.criteria import Criterion, Flag

Levels = Mapping[str, tuple[str, ...]]
"""By field. A number has none."""


def fit(criteria: Iterable[Criterion], levels: Levels) -> bool:
    return not any(criterion.fault(levels) for criterion in criteria)


def fitting_tables(tables: BaselineTables, levels: Levels) -> BaselineTables:
    """Without the scores and the later priors that need findings which are not there. The first prior always stays."""
    priors = (tables.priors[0], *(prior for prior in tables.priors[1:] if fit(prior.criteria, levels)))
    scores = tuple(score for score in tables.scores if fit(score.all_criteria, levels))
    return tables.model_copy(update={"priors": priors, "scores": scores})


def fitting_flags(flags: Iterable[Flag], levels: Levels, labels: tuple[str, ...]) -> tuple[Flag, ...]:
    return tuple(flag for flag in flags if fit(flag.when, levels) and flag.answer in (None, *labels))


def fitting_settings(
    settings: Iterable[Any], tables: BaselineTables | None, labels: tuple[str, ...]
) -> tuple[Any, ...]:
    priors = [prior.name for prior in tables.priors] if tables else []
    return tuple(
        setting if setting.prior in priors else setting.model_copy(update={"prior": None})
        for setting in settings
        if setting.prevalence.keys() <= set(labels)
    )


def fitting_directions(fields: Iterable[Any], labels: tuple[str, ...]) -> tuple[Any, ...]:
    return tuple(
        field if field.toward in (None, *labels) else field.model_copy(update={"toward": None}) for field in fields
    )


def fitting_examples(examples: Mapping[str, Mapping[str, Any]], levels: Levels) -> dict[str, dict[str, Any]]:
    return {title: {name: each[name] for name in each if name in levels} for title, each in examples.items()}
