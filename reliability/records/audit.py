"""How the answers that were given here have turned out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import bdtrc, chdtrc

from reliability.arrays import Bools, Floats
from reliability.evaluation.calibration import RiskGroup, calibration_curve
from reliability.evaluation.metrics import Estimate, rate_estimate
from reliability.hedging.martingale import ALARM, simple_jumper
from reliability.records.follow_up import FollowUp
from reliability.records.ranks import Rank, online_p_values

BEYOND_CHANCE = 0.05


@dataclass(frozen=True, eq=False)
class LabelAudit:
    """The patients who turned out to have one label."""

    label: str
    n: int
    prevalence: Estimate | None
    lost: Estimate | None
    epsilon: float | None
    """The mean of those at which they were answered."""
    loses_too_many: bool
    alarm_after: int | None
    """How many of them it took to sound the alarm."""
    alarm_at: str | None
    losses: Bools = field(repr=False)
    log10_capital: Floats = field(repr=False)


@dataclass(frozen=True)
class AnswerAudit:
    """The patients who were given one diagnosis as the likeliest."""

    diagnosis: str
    kept: int
    confirmed: Estimate | None
    reliable: int
    """Of those confirmed."""
    reliable_right: Estimate | None


@dataclass(frozen=True, eq=False)
class Audit:
    outcome: str
    kept: int
    confirmed: int
    first_at: str | None
    last_at: str | None
    alarm_level: float
    by_label: tuple[LabelAudit, ...]
    by_answer: tuple[AnswerAudit, ...]
    reliable: int
    reliable_right: Estimate | None
    risk_of: str | None
    """The label that the risks are of. With more than two, each patient's likeliest."""
    mean_risk: float | None
    observed: Estimate | None
    calibration: tuple[RiskGroup, ...]
    mean_risk_waiting: float | None
    waiting_differ: bool
    """Beyond chance, in the diagnosis or the risk that they were given."""


def audit(follow_up: FollowUp) -> Audit:
    labels = follow_up.cohort.labels
    columns = ["id", "kept_at", "diagnosis", "reliable", "epsilon", "risk_of", "risk", "outcome", "model", "in_set"]
    columns += Rank._fields
    rows = follow_up.select(", ".join(columns), joined="LEFT JOIN ranks ON record = id AND label = outcome")
    table = dict(zip(columns, np.array(rows, dtype=object).reshape(len(rows), len(columns)).T, strict=True))
    outcome, risk, reliable = table["outcome"], table["risk"].astype(float), table["reliable"].astype(bool)
    known = np.any([outcome == label for label in labels], axis=0)
    right, event = outcome == table["diagnosis"], outcome == table["risk_of"]
    given = [table["diagnosis"] == label for label in labels]
    level = ALARM * len(labels)
    return Audit(
        outcome=follow_up.cohort.definition.outcome.column,
        kept=len(rows),
        confirmed=int(known.sum()),
        first_at=table["kept_at"][0] if rows else None,
        last_at=table["kept_at"][-1] if rows else None,
        alarm_level=level,
        by_label=tuple(_of_label(label, table, known, level) for label in labels),
        by_answer=tuple(
            AnswerAudit(label, int(own.sum()), rate_estimate(known[own]), int(sure.sum()), rate_estimate(right[sure]))
            for label, own in zip(labels, given, strict=True)
            for sure in [own & known & reliable]
        ),
        reliable=int((known & reliable).sum()),
        reliable_right=rate_estimate(right[known & reliable]),
        risk_of=labels[1] if len(labels) == 2 else None,
        mean_risk=_mean(risk[known]),
        observed=rate_estimate(event[known]),
        calibration=calibration_curve(risk[known], event[known]) if known.any() else (),
        mean_risk_waiting=_mean(risk[~known]),
        waiting_differ=_goes_with(known, [*given[1:], risk]),
    )


def loses_too_many(losses: Bools, epsilon: float) -> bool:
    return bool(losses.any() and bdtrc(losses.sum() - 1, len(losses), epsilon) < BEYOND_CHANCE)


def _of_label(label: str, table: dict[str, Any], known: Bools, level: float) -> LabelAudit:
    own = {name: column[table["outcome"] == label] for name, column in table.items()}
    losses, epsilon, ids = ~own["in_set"].astype(bool), _mean(own["epsilon"]), own["id"].astype(np.intp)
    # A record keeps its random number, so that a later record or a deletion does not redraw the past.
    shares = np.random.default_rng(0).random(ids.max(initial=0) + 1)[ids].tolist()
    ranks = map(Rank, *(own[name] for name in Rank._fields))
    martingale = simple_jumper(online_p_values(zip(own["model"], ranks, shares, strict=True)))
    alarm = martingale.first_reaching(level)
    return LabelAudit(
        label=label,
        n=len(losses),
        prevalence=rate_estimate(table["outcome"][known] == label),
        lost=rate_estimate(losses),
        epsilon=epsilon,
        loses_too_many=loses_too_many(losses, epsilon or 0.0),
        alarm_after=None if alarm is None else alarm + 1,
        alarm_at=None if alarm is None else own["kept_at"][alarm],
        losses=losses,
        log10_capital=martingale.log10_capital,
    )


def _mean(values: Floats) -> float | None:
    return float(np.mean(values)) if len(values) else None


def _goes_with(confirmed: Bools, answers: Sequence[Floats | Bools]) -> bool:
    """By the score test of a logistic regression of being confirmed on the answers."""
    if confirmed.all() or not confirmed.any():
        return False
    X, y = np.transpose(answers) - np.mean(answers, axis=1), confirmed - confirmed.mean()
    weights, _, rank, _ = np.linalg.lstsq(X, y, rcond=1e-9)
    return bool(rank and chdtrc(rank, len(y) * (y @ X @ weights) / (y @ y)) < BEYOND_CHANCE)
