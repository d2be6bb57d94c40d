import threading
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from reliability import InputError, assess, load_cohort
from reliability.clinical.assessment import assess_values
from reliability.clinical.context import NOT_CONVERGED
from reliability.clinical.fitting import findings_model
from reliability.cohorts.patients import describe_findings
from reliability.solvers.rvm import search
from tests.tables import cohort_of, logistic_patients, table_of

MODELS = ["svm", "rvm"]


@pytest.fixture(scope="module")
def cad():
    return load_cohort("cad")


@pytest.fixture(scope="module")
def ill(cad):
    return dict(next(iter(cad.definition.examples.values())))


def test_p_values_and_tre_equal_libsvm_on_the_patients_own_columns(cad):
    result = assess(cad, {"age": 61, "sex": "male", "resting_ecg": "normal"}, setting="cohort")
    age, sex, ecg = np.vstack([cad.values[:, [0, 1, 6]], [61, 1, 0]]).T
    X = np.column_stack([(age - age[:-1].mean()) / age[:-1].std(), 2 * sex, 2**0.5 * np.eye(3)[ecg.astype(int)]])
    # Age and sex have an expected direction, so the RBF sees the ECG alone.
    gamma, bounds = 5 / 13 / X[:-1].var(axis=0).sum(), 0.15 * 303 / 2 / np.bincount(cad.outcome)
    K, machine = gamma * X @ X.T + rbf_kernel(X[:, 2:], gamma=gamma), SVC(C=1e9, kernel="precomputed", tol=1e-9)
    before = machine.fit(K[:-1, :-1] + np.diag(0.5 / bounds[cad.outcome]), cad.outcome).decision_function(K[-1:, :-1])[
        0
    ]
    for label, name in enumerate(cad.labels):
        y = np.append(cad.outcome, label)
        outputs = machine.fit(K + np.diag(0.5 / bounds[y]), y).decision_function(K)
        scores = -(2 * y - 1) * outputs
        assert result.p_values[name] == pytest.approx(np.mean(scores[y == label] >= scores[-1] - 1e-6))
        if name == result.diagnosis:
            moved = (1 / (1 + np.exp(-before)) - 1 / (1 + np.exp(-outputs[-1]))) * (before - outputs[-1])
            assert result.tre == pytest.approx(np.exp(-moved), abs=1e-6)


@pytest.mark.parametrize("model", MODELS)
def test_a_clear_case_is_reliable_and_age_and_sex_alone_never_are(cad, ill, model):
    result = assess(cad, ill, model, setting="cohort")
    assert (result.diagnosis, result.prediction_set, result.reliable) == ("CAD", ("CAD",), True)
    assert result.tre >= result.tre_threshold
    assert not any(assess(cad, {"age": age, "sex": sex}, model).reliable for age in range(30, 80) for sex in "mf")


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("sex", ["male", "female"])
def test_typical_angina_raises_the_risk(cad, ill, model, sex):
    for findings in ({"age": 55, "sex": sex}, ill | {"sex": sex}):
        typical, other = (assess(cad, findings | {"chest_pain": pain}, model) for pain in ("typical", "non-anginal"))
        assert typical.probabilities["CAD"] > other.probabilities["CAD"]


def test_a_patient_unlike_the_cohort_is_flagged_and_not_reliable(cad, ill):
    result = assess(cad, ill | {"cholesterol": 790, "st_depression": 9.5})
    assert result.unlike_cohort and not result.reliable
    assert "Total cholesterol is outside the cohort's range, 126 to 564 mg/dL." in result.notes


def test_matching_patients_are_counted_from_the_cohort(cad):
    matches = assess(cad, {"age": 50, "sex": "female", "chest_pain": "atypical"}).matches
    outcomes = cad.outcome[(cad.values[:, 1] == 0) & (cad.values[:, 2] == 2)]
    assert (matches.patients, matches.outcomes["CAD"]) == (len(outcomes), outcomes.sum())
    assert assess(cad, {"sex": "female", "chest_pain": "none"}).matches is None


def test_a_finding_that_the_cohort_never_recorded_is_named_and_not_used():
    swiss = load_cohort("cad-switzerland")
    result = assess(swiss, {"age": 60, "cholesterol": 300})
    assert result.p_values == assess(swiss, {"age": 60}).p_values
    assert "Not used, as too few of the cohort had it recorded: Total cholesterol." in result.notes
    assert result.too_few_to_rule_out == ("No CAD",)
    with pytest.raises(InputError, match="at least one is needed"):
        assess(swiss, {"cholesterol": 300})


@pytest.mark.parametrize(
    ("findings", "options", "message"),
    [
        ({}, {}, "at least one"),
        ({"age": 550}, {}, "'age', value '550'.*18 to 100"),
        ({"chest_pain": "crushing"}, {}, "crushing.*typical"),
        ({"cholesterol": 5.2}, {}, "5.2.*mmol/L"),
        ({"cp": 4}, {}, "cp"),
        ({"age": 50}, {"model": "tree"}, "svm, rvm"),
        ({"age": 50}, {"epsilon": 5}, "between 0 and 1"),
    ],
)
def test_bad_input_is_refused_with_what_is_allowed(cad, findings, options, message):
    with pytest.raises(InputError, match=message):
        assess(cad, findings, **options)


@pytest.mark.parametrize("model", MODELS)
def test_a_patient_alone_equals_the_same_patient_in_a_list(cad, model):
    values = load_cohort("cad-hungary").values[:12]
    for patient, listed in zip(values, assess_values(cad, values, model), strict=True):
        alone = assess(cad, describe_findings(cad.definition, patient), model, setting="cohort")
        assert (alone.p_values, alone.checks, alone.baseline) == (listed.p_values, listed.checks, listed.baseline)
        assert (alone.tre, alone.probabilities) == (pytest.approx(listed.tre), pytest.approx(listed.probabilities))


@given(st.integers(0, 302), st.sets(st.integers(0, 12), max_size=11))
def test_sets_are_nested_and_the_summaries_follow_the_p_values(cad, row, gaps):
    values = cad.values[[row]] * [np.nan if index in gaps - {0} else 1 for index in range(cad.values.shape[1])]
    wide, narrow = (assess_values(cad, values, epsilon=epsilon)[0] for epsilon in (0.05, 0.2))
    assert set(narrow.prediction_set) <= set(wide.prediction_set)
    assert wide.p_values["CAD"] >= 1 / 140 and wide.p_values["No CAD"] >= 1 / 165
    assert wide.credibility == wide.p_values[wide.best_fit] == max(wide.p_values.values()) <= 1
    assert not wide.reliable or wide.prediction_set == (wide.diagnosis,)


@pytest.mark.parametrize("model", MODELS)
def test_row_order_column_order_and_label_spelling_change_nothing(model):
    X, y = logistic_patients(150, np.array([1.5, 1.0, 0.0]))
    order, patient = np.random.default_rng(0).permutation(150), {"f0": 0.7, "f1": 0.2, "f2": -1}
    columns = {"y": np.array(["well", "ill"])[y[order]]} | {f"f{k}": X[order, k].round(4) for k in (2, 0, 1)}
    first = assess(cohort_of(X, y), patient, model)
    second = assess(load_cohort(table_of(columns), outcome="y", positive="ill"), patient, model)
    assert (first.checks, list(first.p_values.values())) == (second.checks, list(second.p_values.values()))
    assert (first.tre, first.tre_threshold) == pytest.approx((second.tre, second.tre_threshold))
    assert first.probabilities["1"] == pytest.approx(second.probabilities["ill"])


def test_users_who_need_the_same_model_fit_it_once_and_one_changed_cell_is_another_model(monkeypatch):
    cohort, fits, build = cohort_of(*logistic_patients(400, np.ones(3), seed=11)), [], findings_model.calibrated_model
    monkeypatch.setattr(findings_model, "calibrated_model", lambda *parts: fits.append(1) or build(*parts))
    users = [threading.Thread(target=assess, args=(cohort, {"f0": 1}, "rvm")) for _ in range(4)]
    for user in users:
        user.start()
    for user in users:
        user.join()
    assert len(fits) == 1
    values = cohort.values.copy()
    values[217, 0] += 1e-3
    assess(replace(cohort, values=values), {"f0": 1}, "rvm")
    assert len(fits) == 2


def test_a_value_beyond_the_range_or_the_physicians_rule_withholds_the_mark(cad, ill):
    old = assess(cad, ill | {"age": 84})
    assert old.checks.proven and not (old.unlike_cohort or old.checks.familiar or old.reliable)
    assert not assess(
        cad, {"age": 35, "sex": "female", "chest_pain": "typical", "peak_heart_rate": 90}
    ).checks.unopposed


def test_a_label_of_three_patients_is_never_ruled_out_and_nobody_is_reliable():
    X, y = logistic_patients(300, np.array([4.0, 4.0]))
    result = assess(cohort_of(X, np.where(np.arange(300) < 3, 2, y)), {"f0": 1.5, "f1": 1.0})
    assert (result.diagnosis, result.too_few_to_rule_out, result.reliable) == ("1", ("2",), False)


def test_a_model_that_did_not_converge_says_so_and_is_not_reliable(monkeypatch):
    X, y = logistic_patients(300, np.array([4.0, 4.0]))
    patient, run = {"f0": 1.0, "f1": 1.0}, search.search
    assert assess(cohort_of(X, y), patient, "rvm").reliable
    monkeypatch.setattr(search, "search", lambda *arguments: (run(*arguments)[0], False))
    result = assess(cohort_of(X[1:], y[1:]), patient, "rvm")
    assert NOT_CONVERGED in result.notes and not result.reliable
