"""The outcome of a table that has no definition."""

import re
from collections.abc import Mapping

import numpy as np

from reliability.cohorts import limits
from reliability.cohorts.definition.fields import Outcome
from reliability.cohorts.reading.columns import quote, split_unit
from reliability.cohorts.reading.values import read_levels
from reliability.cohorts.review.contents import Contents, usual_pair
from reliability.cohorts.review.remark import Remark
from reliability.errors import InputError, Problem
from reliability.tables.cells import SPELLINGS, YES_NO, is_number, key, number

_WELL = re.compile(
    r"(no|not|non|without)\b|(?-i:[Nn]o[A-Z_])|(healthy|normal|benign|control|well|alive|survived)$", re.I
)


def against_the_rest(outcome: Outcome, positive: str) -> Outcome:
    """The outcome with `positive` as its positive label, and all other labels as one."""
    if not outcome.labels:
        raise InputError(f"The outcome '{outcome.column}' is a number, so it has no positive label.")
    index = read_levels(outcome.as_field(), [positive]).values[0]
    if np.isnan(index):
        raise InputError(f"The outcome '{outcome.column}' has no label '{positive}'. It has {quote(outcome.labels)}.")
    label = outcome.labels[int(index)]
    changes: dict[str, object] = {"positive": label}
    if len(outcome.labels) > 2:
        spellings = {each: (each, *outcome.label_aliases.get(each, ())) for each in outcome.labels}
        own, rest = spellings.pop(label)[1:], f"Not {label}"
        others = tuple(spelling for each in spellings.values() for spelling in each if key(spelling) != key(rest))
        changes |= {"labels": (rest, label), "label_aliases": {rest: others} | ({label: own} if own else {})}
    return Outcome.model_validate(outcome.model_dump() | changes)


def propose_outcome(contents: Contents, positive: str | None) -> tuple[Outcome, list[Remark]]:
    column, counts = contents.header, contents.levels
    is_measured = len(counts) > 20 or (len(counts) > 10 and np.any(contents.numbers % 1))
    if contents.kind == "number" and is_measured:
        outcome = Outcome(column=column, kind="number", unit=contents.own_unit or split_unit(column)[1])
        return (outcome if positive is None else against_the_rest(outcome, positive)), []
    if len(counts) > limits.LABELS:
        message = f"it has {len(counts):,} different labels, and the limit is {limits.LABELS}. Is this the outcome?"
        raise InputError(Problem(message, column=column))
    counts, aliases = _merge_spellings(counts)
    rare = [label for label, count in counts.items() if count < limits.FEWEST_WITH_A_LABEL]
    if positive is not None and len(counts) - len(rare) > 2:
        rare = []  # They join the rest.
    labels = tuple(label for label in counts if label not in rare)
    if len(labels) < 2:
        found = ", ".join(f"'{label}' ({count})" for label, count in counts.items()) or "none"
        message = f"a cohort needs two labels with at least {limits.FEWEST_WITH_A_LABEL} patients each; it has {found}."
        raise InputError(Problem(message, column=column))
    remarks = [
        Remark(column, "rare label", f"Too few patients have '{label}' ({counts[label]}), so they are left out.")
        for label in rare
    ]
    likely = _likely_positive(labels, counts) if len(labels) == 2 else None
    outcome = Outcome(column=column, labels=labels, label_aliases=aliases, positive=likely, missing=tuple(rare))
    if positive is not None:
        outcome = against_the_rest(outcome, positive)
    elif likely:
        remarks.append(Remark(column, "positive label", f"'{likely}' is taken as the positive label."))
    for label in outcome.labels:
        if counts.get(label, limits.LEAST_PEERS) < limits.LEAST_PEERS:
            sentence = f"Only {counts[label]} patients have '{label}': too few ever to rule it out at 95%."
            remarks.append(Remark(column, "rare label", sentence))
    return outcome, remarks


def _merge_spellings(counts: Mapping[str, int]) -> tuple[dict[str, int], dict[str, tuple[str, ...]]]:
    """Y, yes and TRUE as one label, named by the commonest of them."""
    if len(counts) == 2 or not (pair := usual_pair(list(counts))):
        return dict(counts), {}
    ranked = sorted(counts, key=lambda label: -counts[label])
    sides = [[label for label in ranked if (key(label) in SPELLINGS[pair][1]) == side] for side in (False, True)]
    return {s[0]: sum(counts[label] for label in s) for s in sides}, {s[0]: tuple(s[1:]) for s in sides if s[1:]}


def _likely_positive(labels: tuple[str, ...], counts: Mapping[str, int]) -> str:
    """Yes; the larger number; the label that does not speak of health; or else the rarer one."""
    if usual_pair(labels) == YES_NO:
        return next(label for label in labels if key(label) in SPELLINGS[YES_NO][1])
    if all(map(is_number, labels)):
        return max(labels, key=number)
    return min(labels, key=lambda label: (bool(_WELL.match(label)), counts[label]))
