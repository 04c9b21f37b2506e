import numpy as np
import pandas as pd
import pytest

from anfiskit import ANFISRegressor, InputError
from anfiskit.datasets import clinic_turnout, simulate_clinic
from anfiskit.studies import bbo
from anfiskit.studies.bbo.paper import recomputed
from anfiskit.studies.bbo.staffing import plan_staff
from anfiskit.studies.bbo.study import DEFAULT

SMALL = {"most_terms": 2, "cv": 2}


@pytest.fixture(scope="module")
def result():
    return bbo.run(**SMALL)


@pytest.fixture(scope="module")
def model():
    X = simulate_clinic(300)
    return ANFISRegressor().fit(X.drop(columns="vaccinated"), X["vaccinated"])


def test_the_printed_predictions_give_the_known_errors():
    errors = recomputed().round(1)
    assert errors.loc[["trapezoid", "triangle", "mean"], "rmse"].tolist() == [142.9, 174.1, 169.5]
    assert errors.loc["trapezoid", "mape"] == 23.5
    assert errors["rmse_without_lowest"].idxmin() == "SVR"


def test_every_row_is_predicted_without_its_own_fold(result):
    assert [len(clinic.actual) for clinic in result.clinics] == [22, 108]
    for clinic in result.clinics:
        assert np.isfinite(clinic.predicted).all(axis=None)
        assert (sum(fold.tested for fold in clinic.folds) == 1).all()
        for fold in clinic.folds:
            others = clinic.actual[~fold.tested].mean()
            np.testing.assert_allclose(clinic.predicted["mean"][fold.tested], others)


def test_the_default_regressor_beats_the_papers_method_on_the_simulated_clinic(result):
    rmse = result.clinics[1].scores["rmse"]
    assert rmse[DEFAULT] < min(rmse["trapezoid"], 0.6 * rmse["mean"])


def test_a_users_copy_of_a_table_gives_the_same_predictions(result):
    table = clinic_turnout().rename(columns={"vaccinated": "Turnout"}).iloc[:, [4, 0, 1, 2, 3]]
    own = bbo.run(table, **SMALL)
    pd.testing.assert_frame_equal(own.clinics[0].predicted, result.clinics[0].predicted)
    assert "with slots" in str(bbo.report(own))


def test_the_report_has_the_published_figures_and_ends_with_the_plan(result):
    report = bbo.report(result)
    assert "164.061" in str(report)
    assert report.sections[-1].title.startswith("Staff")
    assert report.html().count("<svg") >= 13


def test_the_staff_for_a_busy_slot_are_nearly_always_enough(model):
    slots = simulate_clinic(200, random_state=1).assign(staff=1)
    plan = plan_staff(model, slots, rate=25).table
    assert plan["staff"].tolist() == [-(-turnout // 25) for turnout in plan["expected"]]
    assert (25 * plan["staff_if_busy"] >= plan["vaccinated"]).mean() > 0.9
    assert (plan["staff_given"] == 1).all()


@pytest.mark.parametrize(
    ("slots", "rate", "message"),
    [
        (simulate_clinic(3), 0, "above zero"),
        (simulate_clinic(3), np.nan, "above zero"),
        (simulate_clinic(0), 30, "no slots"),
        (simulate_clinic(3).drop(columns="period"), 30, "period"),
    ],
)
def test_bad_slots_and_rates_are_refused(model, slots, rate, message):
    with pytest.raises(InputError, match=message):
        plan_staff(model, slots, rate)
