import pandas as pd
import pytest

from anfiskit import datasets
from anfiskit.metrics import rmse

SIMULATIONS = [getattr(datasets, name) for name in datasets.__all__ if name.startswith("simulate")]


def test_china_matches_the_situation_reports(data):
    reports = pd.read_csv(data / "cases/china_who_2020-01-21_2020-02-18.csv", parse_dates=["date"])
    pd.testing.assert_frame_equal(datasets.china_cases(), reports, check_dtype=False)


def test_the_clinic_rows_give_the_printed_errors():
    actual, printed = datasets.clinic_turnout()["vaccinated"], datasets.clinic_predictions()
    for model, error in {"trapezoid": 142.814, "bell": 617.031, "GRNN": 233.497}.items():
        assert rmse(actual, printed[model]) == pytest.approx(error, abs=0.3)


@pytest.mark.parametrize("table", [datasets.sample_patients, datasets.simulate_patients])
def test_patients_have_the_inputs_of_the_risk_rules(table):
    system = datasets.covid_risk()
    assert system.n_rules == 13
    assert {variable.name for variable in system.inputs} <= set(table())


@pytest.mark.parametrize("simulate", SIMULATIONS)
def test_simulations_say_so_and_follow_their_seed(simulate):
    assert simulate().attrs["name"].startswith("simulated")
    assert simulate().equals(simulate())
    assert not simulate().equals(simulate(random_state=1))


def test_the_outbreak_has_waves_and_quiet_weekends():
    total = datasets.simulate_outbreak().groupby("date")["admissions"].sum()
    by_weekday = total.groupby(total.index.day_of_week).mean()
    assert by_weekday[6] < 0.7 * by_weekday[0]
    high = total.rolling(28).mean() > total.mean()
    assert (high.astype(int).diff() == -1).sum() == 3


def test_the_totals_of_places_are_consistent():
    places = datasets.simulate_places()
    assert len(places) == 1001
    assert (places["Deaths"] + places["Recovered"] <= places["Confirmed"]).all()


@pytest.mark.parametrize("example", datasets.EXAMPLES.values(), ids=datasets.EXAMPLES)
def test_examples_name_their_own_columns(example):
    assert {example.target, example.time, example.series} - {None} <= set(example.load())
