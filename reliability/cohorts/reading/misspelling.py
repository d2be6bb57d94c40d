"""A header that is one slip from a field which the table otherwise lacks."""

import re
from collections.abc import Mapping, Sequence

from reliability.cohorts.definition.fields import Field
from reliability.errors import Problem
from reliability.tables.cells import key
from reliability.tables.question import IGNORE, Interview

_SHORTEST = 4
"""Shorter names, such as Na and Ca, differ by one letter on purpose. So do those that differ in a digit."""


def misspelt(names: Mapping[str, str], missing: Sequence[Field], interview: Interview) -> dict[str, str]:
    """For each header, given with its bare name, the field that the user says it is."""
    if not names or not missing:
        return {}
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    spellings = {key(name): field for field in missing for name in (field.name, field.label, *field.aliases)}
    candidates, meant = list(spellings), {}
    for header, name in names.items():
        near = (found for found, *_ in extract(key(name), candidates, scorer=OSA.distance, score_cutoff=1))
        fields = {spellings[each].name: spellings[each] for each in near if _is_slip(key(name), each)}
        if not fields:
            continue
        choices = {name: f"It is {field.label}" for name, field in fields.items()}
        problem = Problem(f"is this {' or '.join(fields)}? The file has no column of that name.", column=header)
        if (
            choice := interview.ask(header, problem, choices | {IGNORE: "It is something else: do not use it"})
        ) in fields:
            meant[header] = str(choice)
    return meant


def _is_slip(written: str, name: str) -> bool:
    return max(len(written), len(name)) >= _SHORTEST and re.findall(r"\d+", written) == re.findall(r"\d+", name)
