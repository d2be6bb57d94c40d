import numpy as np
import pytest
from sklearn.linear_model import Ridge

from reliability import InputError, load_cohort
from reliability.evaluation.studies.intervals import ridge_intervals


@pytest.fixture(scope="module")
def diabetes():
    return load_cohort("diabetes")


def test_intervals_cover_at_their_level_on_held_out_rows(diabetes):
    result = ridge_intervals(diabetes)
    assert [machine.kernel for machine in result.machines] == ["linear", "rbf"]
    for machine in result.machines:
        assert all(each.covered.low <= 1 - each.epsilon <= each.covered.high for each in machine.levels)
        assert np.all(np.diff([each.median_width for each in machine.levels]) > 0)


def test_a_patients_interval_is_brute_force_on_the_findings_it_has(diabetes, part_of):
    cohort = part_of(diabetes, slice(40))
    own = ridge_intervals(cohort, {"age": 50, "bmi": 30}, kernel="linear").machines[0].patient
    columns = cohort.values[:, [0, 2]]
    X = (np.vstack([columns, [50, 30]]) - columns.mean(axis=0)) / columns.std(axis=0)
    grid = np.arange(-200, 600, 0.1)
    outcomes = np.vstack([np.tile(cohort.outcome[:, None], len(grid)), grid])
    residuals = np.abs(outcomes - Ridge().fit(X, outcomes).predict(X))
    inside = grid[(residuals >= residuals[-1]).mean(axis=0) > 0.1]
    assert (own.low, own.high) == pytest.approx((inside[0], inside[-1]), abs=0.1)


def test_too_few_rows_give_an_infinite_interval(diabetes, part_of):
    machine = ridge_intervals(part_of(diabetes, slice(12)), {"age": 50}, epsilon=0.05).machines[0]
    assert (machine.patient.low, machine.patient.high) == (-np.inf, np.inf)


def test_a_diagnosis_is_refused(cad):
    with pytest.raises(InputError, match="need a numeric one"):
        ridge_intervals(cad)
