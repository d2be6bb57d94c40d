"""Real hospitals replayed through the store, against a calculation from the answers alone."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from crepes.martingales import SimpleJumper
from statsmodels.stats.proportion import proportion_confint

from reliability import FollowUp, assess, load_cohort, open_store
from reliability.clinical.assessment import assess_values
from reliability.cohorts.patients import describe_findings
from reliability.records.audit import audit
from reliability.records.options import compare_options
from reliability.records.ranks import Rank, online_p_values
from reliability.reports.clinic.audit import audit_report

START = datetime(2020, 1, 1, tzinfo=UTC)


def replay(follow_up, patients):
    cohort, answers = follow_up.cohort, []
    for day, (values, truth) in enumerate(zip(patients.values, patients.outcome, strict=True)):
        answers.append(assess(cohort, describe_findings(patients.definition, values), setting="cohort"))
        follow_up.keep(f"P{day}", answers[-1], START + timedelta(day))
        follow_up.confirm({f"P{day}": cohort.labels[truth]})
    return answers


@pytest.fixture(scope="module")
def long_beach(cad, tmp_path_factory):
    follow_up = FollowUp(open_store(tmp_path_factory.mktemp("replay") / "store", create=True), cad)
    patients = load_cohort("cad-long-beach")
    return follow_up, patients, replay(follow_up, patients)


def assert_rate(estimate, events):
    wilson = proportion_confint(np.sum(events), len(events), method="wilson")
    assert (estimate.value, estimate.low, estimate.high) == pytest.approx((np.mean(events), *wilson), abs=1e-4)


def test_the_figures_at_long_beach_are_those_of_the_answers_given(long_beach):
    follow_up, patients, answers = long_beach
    result, truths = audit(follow_up), np.array(patients.labels)[patients.outcome]
    pairs = list(zip(truths, answers, strict=True))
    for each in result.by_label:
        assert_rate(each.lost, [truth not in answer.prediction_set for truth, answer in pairs if truth == each.label])
        assert_rate(each.prevalence, truths == each.label)
    assert_rate(result.reliable_right, [answer.diagnosis == truth for truth, answer in pairs if answer.reliable])
    assert result.mean_risk == pytest.approx(np.mean([answer.probabilities["CAD"] for answer in answers]))
    assert [each.loses_too_many for each in result.by_label] == [True, False]
    np.testing.assert_array_equal(follow_up.confirmed().outcome, patients.outcome)


def test_the_alarm_sounds_at_long_beach(long_beach):
    result = audit(long_beach[0])
    assert result.by_label[0].alarm_after and audit_report(result).warning.startswith("Alarm")


def test_the_martingale_is_that_of_ranks_among_the_cohort_and_earlier_patients(long_beach):
    follow_up = long_beach[0]
    joined = "JOIN ranks ON record = id AND label = outcome"
    rows = follow_up.select("id, model, conformity, stranger, equal, peers", "outcome = 'No CAD'", joined=joined)
    shares, p_values = np.random.default_rng(0).random(1000), []
    for at, (record, model, own, stranger, equal, peers) in enumerate(rows):
        earlier = np.array([row[2] for row in rows[:at] if row[1] == model])
        ties = equal + np.isclose(earlier, own, rtol=0, atol=1e-9).sum() + 1
        p_values.append((stranger + (earlier < own - 1e-9).sum() + shares[record] * ties) / (peers + len(earlier) + 1))
    expected = np.log10(SimpleJumper(J=0.01).apply(np.array(p_values)))
    np.testing.assert_allclose(audit(follow_up).by_label[0].log10_capital, expected, atol=1e-9)


def test_ranking_among_the_local_patients_is_best_at_long_beach(long_beach):
    follow_up = long_beach[0]
    ways = compare_options(follow_up.cohort, follow_up.confirmed())
    broken = {each.way for each in ways.options if each.loses_too_many}
    assert ways.best == "local" and broken == {"as it is", "prevalence"}


def test_clevelands_own_held_out_patients_sound_no_alarm(store, cad):
    order = np.random.default_rng(0).permutation(len(cad))
    replay(follow_up := FollowUp(store, cad.among(np.sort(order[120:]))), cad.among(order[:120]))
    result = audit(follow_up)
    assert result.confirmed == 120 and [each.alarm_after for each in result.by_label] == [None, None]


def test_a_small_cohorts_luck_does_not_pass_for_a_drift():
    rng = np.random.default_rng(0)
    cohort, later = rng.normal(size=30), rng.normal(size=5000)
    ranks = [Rank(each, int((cohort < each).sum()), 0, len(cohort)) for each in later]
    p_values = online_p_values(zip(["model"] * len(later), ranks, rng.random(len(later)), strict=True))
    assert np.histogram(p_values, 10, (0, 1))[0] == pytest.approx([500] * 10, abs=75)


@pytest.mark.parametrize(("only_the_ill", "differ"), [(True, True), (False, False)])
def test_it_says_whether_those_never_confirmed_differ(follow_up, only_the_ill, differ):
    patients = follow_up.cohort.among(slice(120))
    follow_up.keep_all([(str(at), each) for at, each in enumerate(assess_values(follow_up.cohort, patients.values))])
    chosen = np.flatnonzero(patients.outcome) if only_the_ill else range(0, 120, 2)
    follow_up.confirm({str(at): patients.labels[patients.outcome[at]] for at in chosen})
    result = audit(follow_up)
    assert (result.kept, result.confirmed, result.waiting_differ) == (120, len(chosen), differ)
    assert ("do not hold for the whole clinic" in audit_report(result).summary[-1]) == differ
