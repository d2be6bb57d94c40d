"""A small cohort in steps whose truth is planted, and whose names are all markup."""

import numpy as np

from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition import make_definition

HINT = "<b>hint</b> **x**"
LEVELS = ("[low](http://x.test)", "<i>high</i> $a$")
LABELS = ("_well_ {nb}", "<u>ill</u> :smile:")
STEPS = ("`talk`", "<s>useless</s>", "decisive", "rare")


def stepped_cohort(n=200, labels=LABELS):
    """The first step hints, the second is noise, the third all but decides, and few patients had the fourth."""
    random = np.random.default_rng(0)
    y = np.arange(n) % len(labels)
    hint = np.where(random.random(n) < 0.7, y > 0, y == 0)
    rare = np.where(np.arange(n) < 14, random.normal(size=n), np.nan)
    columns = [hint, random.normal(size=n), random.normal(size=n), 6 * y + random.normal(size=n), rare]
    fields = [
        {"name": "hint", "label": HINT, "kind": "category", "levels": LEVELS, "step": STEPS[0]},
        {"name": "size", "label": "Size", "kind": "number", "unit": "<cm>"},
        *(
            {"name": name, "label": name.capitalize(), "kind": "number", "step": step}
            for name, step in zip(("noise", "marker", "rare"), STEPS[1:], strict=True)
        ),
    ]
    outcome = {"column": "outcome", "labels": labels, "positive": labels[1] if len(labels) == 2 else None}
    example = {"Example": {"hint": LEVELS[1], "size": 0.1}}
    definition = make_definition(
        {"name": "stepped", "title": "Stepped", "steps": STEPS, "outcome": outcome, "fields": fields}
        | {"examples": example}
    )
    return Cohort(definition, np.column_stack(columns).round(3), y, np.arange(n) + 2)
