import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest, linregress
from sklearn.metrics import roc_auc_score

from anfiskit.comparison.held_out import HeldOut
from anfiskit.validation import measures
from anfiskit.validation.estimates import Sample
from anfiskit.validation.thresholds import choose_threshold, score_thresholds


def cohort(rng, n_patients, visits=1):
    """Simulated risks that are too extreme and too high. A patient's rows are alike."""
    patient = np.repeat(np.arange(n_patients), visits)
    log_odds = 0.8 * rng.normal(size=n_patients)[patient] + 0.6 * rng.normal(size=len(patient)) - 1
    event = rng.logistic(size=n_patients)[patient] < log_odds
    return Sample(patient), event, expit(1.25 * log_odds + 0.5)


def measure(sample, event, risk):
    decisions = measures.decision_measures(sample, event, risk >= 0.3)
    return measures.risk_measures(sample, event, risk) | decisions


@pytest.fixture(scope="module")
def truth():
    return measure(*cohort(np.random.default_rng(0), 300_000))


@pytest.mark.parametrize("visits", [1, 4])
def test_intervals_cover_the_truth_95_times_in_100(visits, truth):
    rng = np.random.default_rng(visits)
    found = [measure(*cohort(rng, 400, visits)) for _ in range(600)]
    covered = {
        name: np.mean([not each[name].excludes(true.value) for each in found])
        for name, true in truth.items()
    }
    # One measure's share has a standard error of 0.009 here. benchmarks/validation.py runs more.
    assert covered == pytest.approx(dict.fromkeys(truth, 0.95), abs=0.03)
    assert np.mean(list(covered.values())) == pytest.approx(0.95, abs=0.01)


def test_copying_each_patients_row_narrows_no_interval():
    sample, event, risk = cohort(np.random.default_rng(1), 200)
    copies = sample.units.repeat(5)
    once = measures.risk_measures(sample, event, risk)
    copied = measures.risk_measures(Sample(copies), event[copies], risk[copies])
    np.testing.assert_allclose(list(copied.values()), list(once.values()), atol=1e-6)


def test_the_auc_has_delongs_variance_even_with_ties():
    _, event, risk = cohort(np.random.default_rng(2), 150)
    risk = risk.round(1)
    wins = np.sign(risk[event][:, None] - risk[~event]) / 2 + 0.5
    variance = sum(wins.mean(axis=k).var() / wins.shape[1 - k] for k in (0, 1))
    auc, influence = measures.auc_influence(event, risk)
    assert auc == pytest.approx(roc_auc_score(event, risk))
    assert influence.var() / 150 == pytest.approx(variance)


def test_a_share_has_wilsons_interval_even_at_its_ends():
    for hits in (0, 30, 2000):
        found = Sample(np.arange(2000)).share(np.arange(2000) < hits)
        expected = binomtest(hits, 2000).proportion_ci(method="wilson")
        assert found[1:] == pytest.approx(tuple(expected), abs=2e-5)


def test_numbers_are_scored_against_their_own_mean():
    actual, predicted = np.array([1.0, 2, 3, 6]), np.array([2.0, 2, 4, 6])
    found = measures.number_measures(Sample(np.arange(4)), actual, predicted)
    values = {name: estimate.value for name, estimate in found.items()}
    assert values == pytest.approx(
        {"observed": 3, "expected": 3.5, "rmse": 0.5**0.5, "rmse_baseline": 3.5**0.5, "r2": 6 / 7}
        | {"mae": 0.5, "calibration_intercept": -0.5}
        | {"calibration_slope": linregress(predicted, actual).slope}
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("event", "risk", "undefined"),
    [
        ([0, 0, 0, 0], [0.1, 0.2, 0.3, 0.4], {"auc", "calibration_intercept", "calibration_slope"}),
        ([0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4], {"calibration_slope"}),
        ([0, 0, 1, 1], [0.3, 0.3, 0.3, 0.3], {"calibration_slope"}),
        ([0, 1, 0, 1], [0.0, 0.2, 0.3, 1.0], set()),
    ],
)
def test_what_the_rows_do_not_define_is_nan(event, risk, undefined):
    found = measures.risk_measures(Sample(np.arange(4)), np.array(event) == 1, np.array(risk))
    assert {name for name, e in found.items() if np.isnan(e.value)} - {"brier_skill"} == undefined


def test_a_threshold_is_the_highest_that_reaches_the_sensitivity():
    _, event, risk = cohort(np.random.default_rng(3), 500)
    held = HeldOut(np.arange(500), 1 * event, 1 * event, np.c_[1 - risk, risk], True, (0, 1), 1)
    for wanted in (0.5, 0.9, 1):
        cut, _ = choose_threshold(held, None, wanted)
        assert np.mean(risk[event] >= cut) >= wanted > np.mean(risk[event] >= 1.01 * cut)
    (row,) = score_thresholds(held, 0.2).itertuples()
    assert (row.ppv, row.npv) == (event[risk >= 0.2].mean(), (~event[risk < 0.2]).mean())
