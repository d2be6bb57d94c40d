"""A cohort hedged by models that had not seen the patient they hedge."""

from dataclasses import dataclass

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.hedging.batches import batches
from reliability.hedging.calibration import calibrate
from reliability.hedging.conformal import Ranking
from reliability.hedging.distance import DistanceCheck
from reliability.hedging.hedger import Hedger, Hedges, Plan
from reliability.hedging.resampling import calibration_rows, fold_numbers
from reliability.hedging.threshold import best_threshold, cross_fitted_passes
from reliability.hedging.ties import share_below, tied, tied_tre
from reliability.hedging.tre import class_probabilities, j_divergence
from reliability.models.protocol import Fit, Learner, Trial
from reliability.parallel import Progress, in_threads, silent, stage


@dataclass(frozen=True, eq=False)
class _Part:
    """A fit, and the cohort rows that it has not seen or that it leaves out in turn."""

    fit: Fit
    held: Ints


@dataclass(frozen=True, eq=False)
class _Task:
    """A batch of one part's rows. A left-out trial is kept, since it remembers the removals it has made."""

    fit: Fit
    rows: Ints
    left_out: Trial | None


def build_hedger(learner: Learner, X: Floats, ranking: Ranking, plan: Plan, progress: Progress = silent) -> Hedger:
    """Fit on the cohort X, whose labels and strata `ranking` holds, and hedge its own patients out of sample."""
    y, is_split = ranking.y, plan.resampling == "split"
    folds = fold_numbers(X, y, plan.seed)
    fit, parts = _fit_parts(learner, X, ranking, folds, plan, stage(progress, 0, 0.1))
    tasks = _tasks(parts, len(y), plan)
    rows = np.sort(np.concatenate([task.rows for task in tasks]))
    outputs, p_values = np.empty((2, len(y), ranking.n_labels))

    def predict(task: _Task) -> None:
        if plan.exact_sets:
            trial = task.left_out or fit.try_left_out(task.rows)
            p_values[task.rows] = ranking.full_p_values(trial, ranking.strata_of(task.rows), task.rows)
        outputs[task.rows] = task.left_out.outputs if task.left_out else task.fit.outputs(X[task.rows])

    halfway = 0.9 if plan.exact_sets else 0.2 if is_split else 0.5
    in_threads(predict, tasks, stage(progress, 0.1, halfway))
    if is_split:
        for part in reversed(parts):
            p_values[part.held] = ranking.among(part.held).cross_p_values(_outputs(part.fit, X[part.held]))
    elif not plan.exact_sets:
        p_values = ranking.cross_p_values(outputs)

    # TRE adds the calibrated diagnosis, so it waits for every output.
    calibration, probabilities = None, class_probabilities(tied(outputs[rows]))
    if plan.calibrated:
        calibration, probabilities = calibrate(outputs[rows], y[rows], folds[rows])
    diagnosis, divergence = np.empty_like(y), np.empty(len(y))
    diagnosis[rows] = probabilities.argmax(axis=1)

    def transduce(task: _Task) -> None:
        trial = task.left_out or task.fit.try_patients(X[task.rows])
        divergence[task.rows] = j_divergence(trial.outputs, trial.outputs_with(diagnosis[task.rows]))

    in_threads(transduce, tasks, stage(progress, halfway, 1))
    tre, right = tied_tre(divergence[rows]), diagnosis[rows] == y[rows]
    distance = DistanceCheck(X)
    typicality = distance.left_out_typicality()[rows]
    return Hedger(
        plan=plan,
        fit=fit,
        ranking=ranking.among(parts[0].held) if is_split else ranking,
        calibration_outputs=outputs[parts[0].held] if is_split else None,
        calibration=calibration,
        threshold=best_threshold(tre, right),
        distance=distance,
        rows=rows,
        y=y[rows],
        folds=folds[rows],
        discriminants=_standings(parts, X) if len(parts) > 1 else tied(outputs[rows]),
        record=Hedges(
            outputs=outputs[rows],
            probabilities=probabilities,
            divergence=divergence[rows],
            stable=cross_fitted_passes(tre, right, folds[rows]),
            p_values=p_values[rows],
            typicality=typicality,
            unlike=distance.unlike(typicality),
        ),
    )


def _fit_parts(
    learner: Learner, X: Floats, ranking: Ranking, folds: Ints, plan: Plan, progress: Progress
) -> tuple[Fit, list[_Part]]:
    """The fit that answers new patients, and the fits that are checked on the cohort."""
    y, everyone = ranking.y, np.arange(len(X))

    def part_without(held: Ints) -> _Part:
        kept = np.delete(everyone, held)
        return _Part(learner.fit(X[kept], y[kept], ranking.n_labels), held)

    if plan.resampling == "split":
        groups = y if ranking.strata is None else y + ranking.n_labels * (ranking.strata + 1)
        held = [calibration_rows(X, groups, plan.seed, rotation) for rotation in range(plan.rotations)]
        parts = in_threads(part_without, held, progress)
        return parts[0].fit, parts
    whole = learner.fit(X, y, ranking.n_labels)
    if plan.resampling == "leave-one-out":
        return whole, [_Part(whole, everyone)]
    return whole, in_threads(part_without, [np.flatnonzero(folds == fold) for fold in np.unique(folds)], progress)


def _tasks(parts: list[_Part], size: int, plan: Plan) -> list[_Task]:
    """Splits may overlap on a rare label; each row goes to the first that holds it."""
    tasks, taken = [], np.zeros(size, dtype=bool)
    for part in parts:
        fresh = part.held[~taken[part.held]]
        taken[fresh] = True
        for batch in batches(len(fresh), size, plan.batch):
            left_out = part.fit.try_left_out(fresh[batch]) if plan.resampling == "leave-one-out" else None
            tasks.append(_Task(part.fit, fresh[batch], left_out))
    return tasks


def _standings(parts: list[_Part], X: Floats) -> Floats:
    """Each held-out output as its mid-rank among its own model's outputs on the whole cohort, which uses no labels.

    Pooled as they are, the folds' outputs differ by chance where the findings are equal, and that costs AUC.
    """
    standings = np.empty((len(X), parts[0].fit.n_labels))
    for part in reversed(parts):
        for label, outputs in enumerate(tied(_outputs(part.fit, X)).T):
            standings[part.held, label] = share_below(outputs[part.held], outputs)
    return standings


def _outputs(fit: Fit, X: Floats) -> Floats:
    return np.vstack([fit.outputs(X[batch]) for batch in batches(len(X), len(fit.y))])
