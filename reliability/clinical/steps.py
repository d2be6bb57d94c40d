"""The steps of a cohort's work-up, as sets of fields."""

from reliability.clinical.fitting.findings_model import Fields
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.encoding import usable_fields
from reliability.errors import InputError


def fields_by_step(cohort: Cohort) -> dict[str, Fields]:
    """For each step of the work-up, the usable fields known once it is done. A field with no step comes first."""
    definition, usable = cohort.definition, usable_fields(cohort)
    known = {index for index, field in enumerate(definition.fields) if field.step is None and usable[index]}
    steps = {}
    for step in definition.steps:
        if added := {index for index, field in enumerate(definition.fields) if field.step == step and usable[index]}:
            known |= added
            steps[step] = tuple(sorted(known))
    return steps


def known_by(cohort: Cohort, step: str) -> Fields:
    """Every field of this step and the earlier ones, with those that only the physicians' rule can use."""
    steps = cohort.definition.steps
    so_far = (None, *steps[: steps.index(step) + 1])
    return tuple(index for index, field in enumerate(cohort.definition.fields) if field.step in so_far)


def step_fields(cohort: Cohort) -> dict[str, Fields]:
    """The usable fields that each step adds. Those with no step count with the first."""
    added: dict[str, Fields] = {}
    earlier: Fields = ()
    for step, known in fields_by_step(cohort).items():
        added[step], earlier = tuple(sorted(set(known) - set(earlier))), known
    return added


def has_work_up(cohort: Cohort) -> bool:
    return len(fields_by_step(cohort)) > 1


def check_work_up(cohort: Cohort) -> None:
    if not has_work_up(cohort):
        raise InputError(
            "This cohort has no stepwise work-up. Its definition needs at least two steps, each with a finding."
        )
