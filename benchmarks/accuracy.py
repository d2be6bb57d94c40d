"""What the default settings achieve on each cohort, beside cross-validated logistic regression and the baseline."""

from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

from benchmarks.timing import print_table
from reliability import evaluate, load_cohort
from reliability.clinical.assessment import assess_values
from reliability.cohorts.catalog import list_cohorts
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.encoding import Encoder
from reliability.cohorts.setting import chosen_setting
from reliability.evaluation.cohort import Evaluation
from reliability.evaluation.scored import all_fields

COHORTS = ("cad", "appendicitis", "hepatitis", "new-thyroid", "wdbc", "dermatology", "abdominal-pain")
HOSPITALS = ("cad-hungary", "cad-switzerland", "cad-long-beach")
SHARES = ("Right", "One diagnosis", "Reliable", "Right when reliable")


def logistic_auc(cohort: Cohort) -> float:
    X = Encoder.learn(cohort, all_fields(cohort)).encode(cohort.values)
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    return cross_val_score(LogisticRegression(max_iter=1000), X, cohort.outcome, cv=folds, scoring="roc_auc_ovr").mean()


def percents(*shares: float | None) -> list[str]:
    return ["n/a" if share is None else f"{share:.1%}" for share in shares]


def summary(result: Evaluation) -> list[str]:
    return percents(result.accuracy, result.single_rate, result.reliable_rate, result.reliable_accuracy)


def own_patients() -> Iterator[list[object]]:
    available = {entry.name for entry in list_cohorts() if entry.available}
    for name in filter(available.__contains__, COHORTS):
        cohort = load_cohort(name)
        svm, rvm = evaluate(cohort, "svm"), evaluate(cohort, "rvm")
        areas = (f"{area:.3f}" for area in (svm.auc, rvm.auc, logistic_auc(cohort), svm.baseline.auc))
        shares = map(" / ".join, zip(summary(svm), summary(rvm), strict=True))
        yield [f"{name}{' (simulated)' if svm.simulated else ''}", *areas, *shares]


def other_hospitals() -> Iterator[list[object]]:
    for name in HOSPITALS:
        cad, there = load_cohort("cad"), load_cohort(name)
        for title, result in ((name, evaluate(cad, test=there)), ("with `local`", evaluate(cad, local=there))):
            lost = percents(*(each.error_rate for each in result.by_label))
            yield [title, f"{result.auc:.3f}", *lost, *summary(result)]


def own_prevalence() -> Iterator[list[object]]:
    cad = load_cohort("cad")
    for name in HOSPITALS:
        there = load_cohort(name)
        settings = (chosen_setting(cad), chosen_setting(cad, None, prevalence=float(there.shares[1])))
        risks = np.array(
            [[each.probabilities["CAD"] for each in assess_values(cad, there.values, setting=s)] for s in settings]
        )
        brier = ((risks - there.outcome) ** 2).mean(axis=1)
        yield [name, *percents(there.shares[1], risks[0].mean()), *(f"{each:.3f}" for each in brier)]


def main() -> None:
    header = ("Cohort", "SVM AUC", "RVM AUC", "Logistic AUC", "Baseline AUC", *SHARES)
    print_table("Out of sample at ε = 5%; shares are SVM / RVM", header, own_patients())
    header = ("Hospital", "AUC", "No CAD lost", "CAD lost", *SHARES)
    print_table("The SVM trained on cad, at other hospitals", header, other_hospitals())
    header = (
        "Hospital",
        "Share with CAD",
        "Mean probability at Cleveland's share",
        "Brier score at that",
        "At its own",
    )
    print_table("Moving to a hospital's prevalence", header, own_prevalence())


if __name__ == "__main__":
    main()
