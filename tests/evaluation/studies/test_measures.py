from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import bootstrap as scipy_bootstrap
from sklearn.metrics import mutual_info_score, roc_auc_score
from sklearn.svm import SVC

from reliability import Method, evaluate
from reliability.evaluation.bootstrap import bootstrap
from reliability.evaluation.metrics import Estimate, roc
from reliability.evaluation.scored import score_cohort
from reliability.evaluation.studies.inputs import encoded
from reliability.evaluation.studies.measures import compare_measures, gains, sweep
from reliability.evaluation.studies.paper import Claim
from reliability.evaluation.studies.physicians import Contender, Settled, against_physicians
from reliability.evaluation.studies.shuffles import shuffle_labels
from reliability.hedging.measures.auc import auc
from reliability.reports.studies.physicians import lead_sentence


def bits(passes, right):
    return mutual_info_score(passes, right) / np.log(2) if len(set(passes)) > 1 else 0


def best_cut(reliability, right):
    cuts = [t for t in np.unique(reliability)[1:] if right[reliability >= t].mean() > right[reliability < t].mean()]
    return max(cuts, key=lambda t: bits(reliability >= t, right))


@pytest.fixture(scope="module")
def by_paper(small):
    return compare_measures(small, protocol="paper", resamples=100)


def test_the_papers_protocol_is_libsvm_left_one_out_with_the_best_cut_on_the_same_results(small, by_paper):
    X, y = encoded(small, Method()).X, small.outcome
    svc = SVC(gamma=0.25 / X.var(axis=0).sum(), tol=1e-9)
    f = np.array([svc.fit(np.delete(X, i, 0), np.delete(y, i)).decision_function(X[[i]])[0] for i in range(len(y))])
    direct, right = np.abs(np.tanh(f / 2)), (f > 0) == y
    passes, figures = direct >= best_cut(direct, right), by_paper.figures["SVM RE"]
    assert figures.gain.value == pytest.approx(bits(passes, right))
    for label, own in enumerate(figures.by_class):
        assert own.reliable.value == pytest.approx((passes & right)[y == label].mean())
        assert own.errors.value == pytest.approx((passes & ~right)[y == label].mean())
        assert own.auc.value == pytest.approx(roc_auc_score(right[y == label], direct[y == label]), abs=2e-3)


def test_a_cross_fitted_threshold_has_not_seen_the_patients_it_marks(small):
    result = compare_measures(small, resamples=50)
    measure = next(each for each in result.measures if each.name == "SVM RE")
    passes = np.empty(len(small), dtype=bool)
    for held in np.unique(measure.folds)[:, None] == measure.folds:
        passes[held] = measure.reliability[held] >= best_cut(measure.reliability[~held], measure.right[~held])
    assert result.figures["SVM RE"].gain.value == pytest.approx(bits(passes, measure.right))
    assert "-fold" in result.methods[1]


def test_differences_are_paired(by_paper):
    first, second = by_paper.figures["SVM TRE"].auc, by_paper.figures["SVM RE"].auc
    difference = by_paper.differences["SVM TRE", "SVM RE"].auc
    assert difference.value == pytest.approx(first.value - second.value)
    assert difference.high - difference.low < np.hypot(first.high - first.low, second.high - second.low)


def test_the_sweep_is_the_accuracy_above_each_threshold(by_paper):
    measure = by_paper.measures[2]
    curve = sweep(measure)
    above = measure.reliability >= curve.thresholds[:, None]
    assert curve.answered == pytest.approx(above.mean(axis=1))
    assert curve.accuracy == pytest.approx([measure.right[rows].mean() for rows in above])


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans(), st.integers(0, 3)), min_size=1, max_size=30))
def test_a_resamples_area_and_gain_are_scikit_learns_on_the_rows_drawn(rows):
    scores, right, counts = map(np.array, zip(*rows, strict=True))
    counts[0] += 1
    drawn, drawn_right = scores.repeat(counts), right.repeat(counts)
    expected = roc_auc_score(drawn_right, drawn) if 0 < drawn_right.mean() < 1 else np.nan
    assert auc(scores, right, counts[:, None]) == pytest.approx([expected], nan_ok=True)
    passes = drawn > 1
    helps = 0 < passes.mean() < 1 and drawn_right[passes].mean() > drawn_right[~passes].mean()
    assert gains(scores[:, None] > 1, right, counts[:, None]) == pytest.approx([bits(passes, drawn_right) * helps])


def test_sparing_the_sets_changes_no_measure(small):
    for model in ("svm", "rvm"):
        whole, spared = (score_cohort(small, Method(model), with_sets=needed) for needed in (True, False))
        assert np.array_equal(whole.re, spared.re) and np.array_equal(whole.tre, spared.tre)


def test_the_table_and_the_roc_chart_give_an_auc_the_same_interval(by_paper):
    measure, ill = by_paper.measures[1], by_paper.y == 1
    assert by_paper.figures[measure.name].by_class[1].auc == roc(measure.reliability[ill], measure.right[ill]).auc


def test_the_bootstrap_interval_is_scipys():
    values = np.random.default_rng(0).exponential(size=80)
    ours = bootstrap(lambda counts: values @ counts / 80, np.zeros(80, dtype=int), 5000, seed=0).estimate()
    theirs = scipy_bootstrap([values], np.mean, method="percentile", rng=1).confidence_interval
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=0.02)


def test_the_model_is_held_to_the_physicians_own_errors(cad):
    result, scored = against_physicians(cad, resamples=50), evaluate(cad).patients
    assert [
        (round(each.share.value * n), each.errors) for each, n in zip(result.physicians, (164, 139), strict=True)
    ] == [(76, 6), (105, 17)]
    for label, allowed in enumerate((6, 17)):
        given_label, truth = scored.predictions.diagnosis == label, cad.outcome == label
        marked = [given_label & (scored.tre >= cut) for cut in np.unique(scored.tre)]
        best = max((rows & truth).sum() for rows in marked if (rows & ~truth).sum() <= allowed)
        assert result.contenders[1].matched[label].share.value == pytest.approx(best / truth.sum())
        assert all(each.matched[label].errors <= allowed for each in result.contenders)
    differ = scored.predictions.diagnosis != scored.baseline_probabilities.argmax(axis=1)
    assert [each.row for each in result.disagreements] == cad.rows[differ].tolist()


@pytest.mark.parametrize("model", ["svm", "rvm"])
def test_nothing_leaks_on_shuffled_labels(cad, model):
    result = shuffle_labels(cad, model)
    assert len(set(result.shuffled_aucs)) == 10
    assert result.mean_auc < 0.56
    assert result.real_auc > 0.89


ABOVE, ACROSS, BELOW = Estimate(2, 1, 3), Estimate(1, 0, 2), Estimate(-2, -3, -1)


@pytest.mark.parametrize(
    ("evidence", "verdict"),
    [
        ((ABOVE, ABOVE), "Holds"),
        ((ABOVE, ACROSS), "Holds in part"),
        ((ACROSS, None), "Not shown"),
        ((ABOVE, BELOW), "Does not hold"),
    ],
)
def test_a_claims_verdict_follows_from_its_intervals(evidence, verdict):
    assert Claim("", "paper", dict(zip("ab", evidence, strict=True))).verdict == verdict


def test_a_clear_loss_to_the_physicians_is_said_as_plainly_as_a_clear_lead():
    leads = tuple(Settled(label, None, 0, lead) for label, lead in zip("abc", (ABOVE, ACROSS, BELOW), strict=True))
    sentence = lead_sentence(
        [SimpleNamespace(contenders=[Contender("SVM", leads, leads)], estimated=False, outcome="dx")]
    )
    assert sentence.endswith("clearly above 0 for a. It is clearly below 0 for c.")
