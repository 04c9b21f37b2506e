from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

from anfiskit import ANFISForecaster, InputError, backtest
from anfiskit.errors import DataWarning
from anfiskit.forecasting.scoring import HUB_LEVELS, weighted_interval_score

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.DataWarning")

WEEKS = pd.date_range("2022-01-01", periods=70, freq="7D")
ORIGIN = WEEKS[60]
COLUMNS = {"time": "date", "value": "cases", "series": "place"}


def waves(dates=WEEKS):
    rng = np.random.default_rng(0)
    wave = np.exp(np.sin(np.arange(len(dates)) / 4))
    return pd.concat(
        [
            pd.DataFrame({"date": dates, "place": place, "cases": 1.0 * rng.poisson(size * wave)})
            for place, size in {"01": 300, "02": 40}.items()
        ],
        ignore_index=True,
    )


def run(table, settings=None, **options):
    forecaster = ANFISForecaster(**{"horizon": 2} | (settings or {}))
    return backtest(forecaster, table, **COLUMNS, **{"origins": [ORIGIN]} | options)


def predictions(result):
    """Every model's forecasts, without what depends on the outcome."""
    return pd.concat([result.tasks, result.forecasts]).filter(regex=r"^(forecast|q0)")


@pytest.fixture(scope="module")
def result():
    return run(waves(), origins=3, start=WEEKS[55], end=WEEKS[65])


@pytest.fixture
def oracle(result):
    rows = result.forecasts[["series", "origin", "date", "actual"]]
    return rows.rename(columns={"actual": "forecast"})


@pytest.mark.parametrize(
    ("dates", "settings"),
    [
        (WEEKS, {}),
        (pd.date_range(end=WEEKS[-1], periods=140), {}),
        (pd.date_range(end=WEEKS[-1], periods=200), {"every": "week"}),
    ],
    ids=["weekly", "daily", "summed"],
)
def test_changing_every_value_after_the_origin_changes_no_forecast(dates, settings):
    table = waves(dates).assign(visits=lambda rows: rows["cases"] ** 0.5)
    later = table["date"] > ORIGIN
    changed = table.copy()
    changed.loc[later, ["cases", "visits"]] = np.random.default_rng(1).normal(
        0, 1e4, (later.sum(), 2)
    )
    before, after = (run(rows, settings, past=["visits"]) for rows in (table, changed))
    pd.testing.assert_frame_equal(predictions(before), predictions(after), check_exact=True)
    assert before.relative_wis != after.relative_wis


def test_covariates_known_ahead_are_seen_but_later_values_are_not():
    table = waves().assign(holiday=lambda rows: 1.0 * (rows.index % 5 == 1))
    table["cases"] *= 1 - table["holiday"] / 2
    later = table["date"] > ORIGIN
    plain, other_cases, other_holidays = (
        predictions(run(rows, known=["holiday"]))
        for rows in (
            table,
            table.assign(cases=table["cases"].mask(later, 7)),
            table.assign(holiday=table["holiday"].mask(later, 0)),
        )
    )
    assert plain.equals(other_cases)
    assert not plain.equals(other_holidays)


def test_a_forecast_uses_first_reports_and_is_scored_on_revised_ones():
    first = waves().assign(issue=lambda rows: rows["date"])
    revised = first.assign(cases=first["cases"] * 3, issue=WEEKS[-1] + pd.Timedelta(days=1))
    result = run(pd.concat([revised, first]), published="issue")
    unrevised = run(first, published="issue")
    pd.testing.assert_frame_equal(predictions(result), predictions(unrevised))
    assert result.forecasts["actual"].equals(3 * unrevised.forecasts["actual"])


def test_values_published_after_the_origin_wait_for_a_delay():
    table = waves().assign(issue=lambda rows: rows["date"] + pd.Timedelta(days=4))
    reports = table.query("place == '01'").set_index("date")["cases"]
    with pytest.warns(DataWarning, match="not yet published"):
        early = run(table, published="issue", delay=0)
    with pytest.warns(DataWarning, match="delay=4"):
        late = run(table, published="issue")
    flat = [found.tasks.query("model == 'flat'")["forecast"].iloc[0] for found in (early, late)]
    assert flat == [reports[WEEKS[59]], reports[ORIGIN]]


def test_each_forecast_is_that_of_a_fresh_fit(result):
    table, origin = waves(), result.origins[0]
    fresh = ANFISForecaster(horizon=2).fit(table[table["date"] <= origin], **COLUMNS)
    expected = fresh.predict(quantiles=HUB_LEVELS)
    found = result.forecasts.query("origin == @origin")[expected.columns]
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


def test_scores_are_those_of_the_forecasts(result):
    rows = result.forecasts.merge(waves(), left_on=["series", "date"], right_on=["place", "date"])
    rows = rows.query("horizon == 2")
    wis = weighted_interval_score(rows["cases"], rows.filter(like="q0."), HUB_LEVELS).mean()
    scores = result.by_horizon.query("horizon == 2").set_index("model")
    assert list(scores.index) == ["ANFIS", "flat", "drift", "seasonal"]
    assert scores.loc["ANFIS", ["tasks", "wis", "relative_wis", "mae", "coverage_50"]].tolist() == (
        pytest.approx(
            [
                6,
                wis,
                wis / scores.loc["flat", "wis"],
                (rows["forecast"] - rows["cases"]).abs().mean(),
                rows["cases"].between(rows["q0.25"], rows["q0.75"]).mean(),
            ]
        )
    )


def test_summaries_agree_with_each_other(result):
    overall = result.scores.set_index("model").loc["ANFIS"]
    each = result.by_series.query("model == 'ANFIS'")["relative_wis"]
    assert overall["relative_wis_per_series"] == pytest.approx(each.prod() ** 0.5)
    calibration = result.calibration.set_index(["model", "nominal"])["coverage"]
    assert calibration["ANFIS", 0.95] == pytest.approx(overall["coverage_95"])


def test_the_verdict_is_plain_either_way(result, oracle):
    assert result.beats_baseline
    assert "the model beat the flat baseline" in result.verdict
    beaten = run(
        waves(), origins=None, rivals={"near": oracle.assign(forecast=oracle["forecast"] + 1)}
    )
    assert "worse than near" in beaten.verdict
    assert "did not beat near" in replace(beaten, baseline="near").verdict


def test_only_shared_tasks_are_scored(oracle):
    rival = oracle.iloc[1:].assign(series=lambda rows: rows["series"].astype(int))
    found = run(waves(), origins=None, rivals={"oracle": rival})
    assert set(found.scores["tasks"]) == {len(oracle) - 1}
    assert found.scores.iloc[0][["model", "wis"]].tolist() == ["oracle", 0]


def test_a_patchy_rival_is_left_out_by_name(oracle):
    with pytest.warns(DataWarning, match="too few tasks.*patchy"):
        found = run(waves(), rivals={"patchy": oracle.head(1), "full": oracle})
    assert "patchy" not in set(found.scores["model"])


def test_all_models_are_scored_on_the_levels_that_rivals_have(result):
    rival = result.forecasts[["series", "origin", "date", "q0.025", "q0.5", "q0.975"]]
    scores = run(waves(), rivals={"twin": rival}).scores.set_index("model")
    assert scores.loc["twin", "wis"] == pytest.approx(scores.loc["ANFIS", "wis"])


def test_rivals_that_cannot_be_scored_are_refused(oracle):
    for rivals, message in [
        ({"them": oracle.assign(series="north")}, "north.*01, 02"),
        ({"them": pd.concat([oracle, oracle])}, "two forecasts of 01"),
        ({"them": oracle.drop(columns="origin")}, "no column origin"),
        ({"flat": oracle}, "cannot be called flat"),
    ]:
        with pytest.raises(InputError, match=message):
            run(waves(), rivals=rivals)


def test_origins_too_early_to_fit_are_skipped_and_named():
    with pytest.warns(DataWarning, match="Skipped 1 origin.*2022-01-08"):
        found = run(waves(), origins=[WEEKS[1], ORIGIN])
    assert found.origins.tolist() == [ORIGIN]


def test_months_are_summed_whole_before_their_origin():
    table = waves(pd.date_range("2020-01-01", "2021-06-30"))
    found = run(table, {"every": "month"}, origins=["2021-03-01"])
    march = table.query("place == '01' and '2021-03-01' <= date <= '2021-03-31'")["cases"].sum()
    assert found.tasks.query("model == 'flat'")["forecast"].iloc[0] == march


def test_workers_change_nothing_and_progress_is_told(result):
    told = []
    with parallel_config(backend="threading"):
        found = run(waves(), origins=result.origins, n_jobs=2, progress=lambda *at: told.append(at))
    pd.testing.assert_frame_equal(found.tasks, result.tasks)
    assert told == [(1, 3), (2, 3), (3, 3)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"origins": ["2022-06-01"]}, "not 2022-06-01"),
        ({"origins": 0}, "origins must"),
        ({"origins": None, "start": "2030-01-01"}, "No origin"),
        ({"origins": None, "start": "01/02/2022"}, "Write 01/02/2022 as"),
        ({"origins": [WEEKS[2]]}, "at least 8"),
        ({"baseline": "falt"}, "did you mean flat"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        run(waves(), **options)


def test_origins_default_to_those_where_rivals_had_the_same_publication(result, oracle):
    table = waves().assign(issue=lambda rows: rows["date"].replace(ORIGIN, WEEKS[61]))
    found = run(table, origins=None, published="issue", rivals={"them": oracle})
    assert found.origins.equals(result.origins.drop(ORIGIN))


def test_the_verdict_says_when_intervals_were_too_narrow(result):
    surging = waves().assign(cases=lambda rows: rows["cases"].mask(rows["date"] > ORIGIN, 9000))
    assert run(surging).verdict.endswith("held 0% of the outcomes, so they were too narrow.")
    assert "narrow" not in result.verdict


def test_a_total_is_scored_alone_and_never_pooled():
    table = waves()
    nation = table.groupby("date", as_index=False)["cases"].sum().assign(place="US")
    found = run(pd.concat([table, nation]))
    states = found.tasks.query("model == 'ANFIS' and series != 'US'")
    own = found.scores.set_index("model").loc["ANFIS"]
    assert (own["tasks"], own["wis"]) == (len(states), pytest.approx(states["wis"].mean()))
    assert "US" in set(found.by_series["series"])


def test_the_verdict_says_whether_the_gap_could_be_chance(result):
    def with_errors(factors):
        tasks = pd.concat(
            result.tasks.assign(
                origin=WEEKS[2 * k], wis=np.where(result.tasks["model"] == "ANFIS", factor, 1)
            )
            for k, factor in enumerate(factors)
        )
        return replace(result, tasks=tasks).verdict

    assert "from 4 of those dates, and the gap is unlikely" in with_errors([0.7, 0.8, 0.75, 0.7])
    assert "from 2 of those dates, and the gap could be" in with_errors([0.2, 1.3, 0.4, 1.1])


def test_a_contest_on_final_data_is_called_unequal(result):
    rivals = {"team": result.forecasts.drop(columns="actual")}
    final = run(waves(), rivals=rivals, origins=None)
    as_published = run(waves().eval("issue = date"), rivals=rivals, origins=None)
    assert ("unequal" in final.verdict, "unequal" in as_published.verdict) == (True, False)


def test_origins_are_left_out_whose_publication_lacked_the_history():
    table = waves().query("place == '01'")
    filled_in = table["date"].mask(table["date"] < WEEKS[45], WEEKS[-4])
    assert run(table.assign(issue=filled_in), origins=None).origins.min() == WEEKS[-4]
