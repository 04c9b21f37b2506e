import numpy as np
import pandas as pd
import pytest

from anfiskit import ANFISForecaster, InputError, lagged, read_table
from anfiskit.datasets import china_cases, simulate_outbreak
from anfiskit.errors import DataWarning
from anfiskit.studies import rsa
from anfiskit.studies.experiments import Split
from anfiskit.studies.rsa import study
from anfiskit.studies.rsa.paper import PUBLISHED
from anfiskit.studies.rsa.study import IN_ORDER, OPTIMISERS, REFITTED, SHUFFLED, START, YESTERDAY

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.DataWarning")


@pytest.fixture(scope="module")
def result(offline):
    with pytest.warns(DataWarning, match="Left out: India"):
        return rsa.run(runs=1)


def test_every_model_of_the_paper_is_scored_on_both_splits(result):
    scores = result.outbreaks[0].scores
    for split in (SHUFFLED, IN_ORDER):
        rows = scores.loc[split].loc[PUBLISHED["model"].unique()]
        assert len(rows) == 12
        assert np.isfinite(rows).all(axis=None)


def test_same_as_yesterday_matches_a_hand_calculation(result):
    totals = china_cases()["cumulative_cases"].to_numpy()
    today, yesterday = totals[-7:], totals[-8:-1]
    scores = result.outbreaks[0].scores.loc[IN_ORDER, YESTERDAY]
    assert round(scores["rmse"]) == 7533
    assert scores["mape"] == pytest.approx(np.mean(1 - yesterday / today))
    assert scores["paper_mape"] == pytest.approx(np.mean(today / yesterday - 1))


def test_no_optimiser_ends_worse_than_its_start_and_some_gain(result):
    errors = result.outbreaks[0].scores.loc[SHUFFLED]["training_rmse"]
    ratios = errors[list(OPTIMISERS)] / errors[START]
    assert ratios.max() <= 1 + 1e-9
    assert ratios.min() < 0.99


def test_a_seed_repeats_and_the_last_day_changes_no_prediction_in_time_order(result):
    table = china_cases()
    table.loc[28, "cumulative_cases"] *= 2
    changed = rsa.run(table, cumulative=True, runs=1)
    before, after = (run.outbreaks[0].splits for run in (result, changed))
    pd.testing.assert_frame_equal(
        before[IN_ORDER][0].predicted, after[IN_ORDER][0].predicted, check_exact=True
    )
    np.testing.assert_array_equal(before[SHUFFLED][0].tested, after[SHUFFLED][0].tested)
    assert "published, test" not in str(rsa.report(changed))


def test_the_default_forecaster_beats_yesterday_on_india(data):
    table = read_table(data / "cases/india_who_2021-11-03_2022-01-21.csv")
    cases = table.set_index("date")["new_cases"]
    X, y = lagged(cases, study.LAGS)
    split = Split(X, y, np.arange(len(y)) >= len(y) - 20)
    split.predicted[YESTERDAY] = X.iloc[:, 0]
    study.add_forecasts(split, ANFISForecaster(), cases)
    rmse = split.scores()["rmse"]
    assert rmse[REFITTED] < round(rmse[YESTERDAY]) == 24_705


@pytest.mark.parametrize(
    ("table", "remedy"),
    [
        (simulate_outbreak(2, 30), "with only"),
        (pd.DataFrame({"cases": range(2001)}), "with where"),
        (china_cases().head(14), "needs 12"),
    ],
)
def test_a_table_that_does_not_suit_is_refused(table, remedy):
    with pytest.raises(InputError, match=remedy):
        rsa.run(table)


def test_offline_it_runs_on_china_and_says_how_to_supply_india(result):
    report = rsa.report(result)
    text = str(report)
    for words in ("ANFISKIT_DATA", "3,277.9", "0.0672", "28 Feb 2020"):
        assert words in text
    assert report.html().count("<svg") >= 8
