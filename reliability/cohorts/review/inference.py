"""A column as a field. Where a cell may not mean what it says, the user is asked."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from reliability.cohorts import limits
from reliability.cohorts.definition.fields import Field, Kind
from reliability.cohorts.reading.columns import RECURRING, is_unit, quote, split_unit
from reliability.cohorts.reading.gap_codes import about_gap_codes, gap_codes, is_customary
from reliability.cohorts.review.contents import FEW, MOST_WORDS, Contents, usual_pair
from reliability.cohorts.review.units import physical_units
from reliability.errors import InputError, Problem
from reliability.tables.cells import SPELLINGS, YES_NO, key, text, unit_key
from reliability.tables.question import GAPS, IGNORE, Interview

_LEAVE_OUT = {IGNORE: "Leave this column out"}
_TEMPERATURES = {"c": {"°F": (1.8, 32.0)}, "f": {"°C": (1 / 1.8, -32 / 1.8)}}


class Ignored(Exception):
    """The user's answer was to leave the column out."""


def infer_field(contents: Contents, taken: set[str], interview: Interview, kind: Kind | None = None) -> Field:
    """Its name drops a bracketed unit unless that gives a key in `taken`."""
    header, gaps = contents.header, asked_gap_codes(contents, interview, _LEAVE_OUT)
    contents = contents.without(gaps)
    settings: dict[str, Any] = {"name": header, "label": contents.variable.label or header, "missing": gaps}
    if (kind or _kind(contents, interview)) == "category":
        levels = _ticked(contents, interview) if contents.is_ticked else _level_settings(contents)
        return Field(kind="category", **settings, **levels)
    if contents.known and contents.known == contents.strays.total():
        raise InputError(Problem("its cells are words, so it cannot be a number.", None, header, min(contents.levels)))
    (name, unit), (label, labelled_unit) = split_unit(header), split_unit(settings["label"])
    if is_unit(unit) and key(name) and key(name) not in taken:
        settings |= {"name": name, "aliases": (header,), "unit": unit}
    if is_unit(labelled_unit) and settings.setdefault("unit", labelled_unit) == labelled_unit:
        settings["label"] = label if settings["name"] != header or contents.variable.label else header
    settings |= {"unit": contents.own_unit} if contents.own_unit else {}
    settings["other_units"] = _TEMPERATURES.get(unit_key(settings.get("unit", "")), {})
    if len(numbers := contents.distinct_numbers) > 2 and np.ptp(numbers) < 2 * numbers[0]:
        # Half of a pH or a sodium would be no value at all.
        settings["beyond"] = float(f"{np.ptp(numbers) / 10:.1g}")
    return _with_suffixes(_with_words(Field(kind="number", **settings), contents, interview), contents, interview)


def _with_words(field: Field, contents: Contents, interview: Interview) -> Field:
    """ND is not done, or not detected."""
    doubtful = contents.strays + Counter({word: count for word, count in contents.gaps.items() if key(word) == "nd"})
    numbers, missing, words = contents.distinct_numbers, list(field.missing), dict[str, float]()
    values = {"0": 0.0} | ({"low": float(numbers[0]), "high": float(numbers[-1])} if len(numbers) else {})
    meanings = {"0": "None was found", "low": "A low value", "high": "A high value"}
    choices = {GAPS: "It is not known"} | {
        name: f"{meanings[name]}: read it as {each:g}" for name, each in values.items()
    }
    for word, count in doubtful.most_common(MOST_WORDS):
        message = f"{count:,} cells hold this word among numbers. What does it mean?"
        problem, subject = Problem(message, None, contents.header, text(word)), f"{contents.header}:{text(word)}"
        choice = _ask(interview, subject, problem, choices | _LEAVE_OUT) if count >= RECURRING else None
        missing += [text(word)] * (choice == GAPS)
        words |= {text(word): values[choice]} if choice in values else {}
    return field.model_copy(update={"missing": tuple(missing), "words": words})


def _with_suffixes(field: Field, contents: Contents, interview: Interview) -> Field:
    marks, units = [], dict(field.other_units)
    for suffix, cells in contents.suffixes.items():
        if field.find_unit(suffix):
            continue
        factor = physical_units(suffix, field.unit)
        choices = {"convert": f"It is a unit: convert to {field.unit}"} if factor else {}
        choices |= {"number": "It does not change the number", GAPS: "Read these cells as not known"} | _LEAVE_OUT
        message = f"'{suffix}' follows the number in {cells.total():,} of its cells. What does it mean?"
        problem = Problem(message, None, contents.header, text(next(iter(cells))))
        choice = _ask(interview, f"{contents.header}:{suffix}", problem, choices)
        marks += [suffix] * (choice == "number")
        units |= factor if choice == "convert" else {}
    return field.model_copy(update={"marks": tuple(marks), "other_units": units})


def _ticked(contents: Contents, interview: Interview) -> dict[str, Any]:
    ((tick, count),) = contents.levels.items()
    message = f"{count:,} cells hold '{tick}', and the other {contents.gaps['']:,} are empty. Does empty mean no?"
    choices = {"no": "Yes: an empty cell means no", IGNORE: "No: it is not known, so leave this column out"}
    _ask(interview, contents.header, Problem(message, column=contents.header), choices)
    return {"levels": YES_NO, "blank": "no", "level_aliases": {} if key(tick) == "yes" else {"yes": (tick,)}}


def asked_gap_codes(contents: Contents, interview: Interview, more_choices: dict[str, str]) -> tuple[str, ...]:
    """While the question is open they count as gaps, so that the next one is put on the other values."""
    numbers, labels = contents.distinct_numbers.tolist(), contents.variable.odd_labels
    among_words = len(contents.strays) > 1 and len(numbers) < 3 and all(map(is_customary, numbers))
    labelled = [each for each in numbers if text(each) in labels] if labels else []
    if not (codes := numbers if among_words else sorted({*labelled, *gap_codes(contents.numbers)})):
        return ()
    problem, choices = about_gap_codes(contents.header, codes, contents.numbers)
    quoted = "".join(f" The file labels {text(each)} '{labels[text(each)]}'." for each in labelled)
    choice = _ask(
        interview, contents.header, replace(problem, message=problem.message + quoted), choices | more_choices
    )
    return tuple(map(text, codes)) if choice in (GAPS, None) else ()


def _ask(interview: Interview, subject: str, problem: Problem, choices: dict[str, str]) -> str | None:
    if (choice := interview.ask(subject, problem, choices)) == IGNORE:
        raise Ignored
    return choice


def _kind(contents: Contents, interview: Interview) -> Kind:
    numbers = contents.distinct_numbers
    if not (contents.variable.coded and contents.kind == "number" and len(numbers) <= FEW) or np.any(numbers % 1):
        return contents.kind
    message = (
        f"it holds {', '.join(map(text, numbers.tolist()))}, in a file that writes choices as codes. Are these codes?"
    )
    choices = {"category": "Yes: each is a category", "number": "No: it is a count or a score"} | _LEAVE_OUT
    choice = _ask(interview, contents.header, Problem(message, column=contents.header), choices)
    return "category" if choice == "category" else "number"


def _level_settings(contents: Contents) -> dict[str, Any]:
    levels = tuple(contents.levels)
    if len(levels) == 1:
        pairs = (pair for pair, sides in SPELLINGS.items() if any(key(levels[0]) in side for side in sides))
        levels = next(pairs, (f"Not {levels[0]}", *levels))
    if not 2 <= len(levels) <= limits.LEVELS:
        message = f"a category needs 2 to {limits.LEVELS} levels, and this has {len(levels):,}: {quote(levels, 3)}."
        raise InputError(Problem(message, column=contents.header))
    pair = usual_pair(levels)
    if pair is None or (pair == YES_NO and re.match("sex|gender", key(contents.header))):
        return {"levels": levels, "ordered": bool(contents.variable.order) and len(levels) > 2}
    return {"levels": pair}
