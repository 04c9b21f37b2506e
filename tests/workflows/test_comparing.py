import numpy as np
import pandas as pd
import pytest

from anfiskit import InputError
from anfiskit.formats.tables import read_table
from anfiskit.reports.comparisons import score_table
from anfiskit.workflows import Selection, compare_table

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.DataWarning")

QUICK = {"partition": "kmeans", "n_rules": 2, "max_iter": 2}


def curve(n, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, n)
    return pd.DataFrame({"id": range(n), "x": x, "y": np.abs(x) + rng.normal(0, 0.2, n)})


def test_a_test_table_ranks_the_models_and_the_anfis_is_kept():
    test = curve(40, seed=1)
    result = compare_table(
        curve(80),
        Selection("y"),
        test=test,
        models=["mean", "anfis"],
        settings=QUICK,
        keep_best=True,
    )
    assert result.leaderboard["model"].tolist() == ["ANFIS", "mean"]
    assert result.comparison.best.held_out.predicted == pytest.approx(result.model.predict(test))


def test_solvers_race_and_the_winner_is_kept():
    options = {"solvers": ["pso"], "runs": 2, "settings": QUICK}
    result = compare_table(curve(80), Selection("y"), keep_best=True, **options)
    ranked = result.leaderboard["solver"].tolist()
    assert (sorted(ranked), result.comparison) == (["default", "pso", "random"], None)
    assert result.model.solver == ranked[0].replace("default", "auto")
    with pytest.raises(InputError, match="no other models"):
        compare_table(curve(80), Selection("y"), models=["ridge"], **options)


def test_a_default_learner_that_wins_a_race_keeps_the_settings_about_the_data():
    table = curve(120).assign(y=lambda rows: np.where(rows["y"] > 1.2, "yes", "no"))
    settings = {"partition": "kmeans", "n_rules": 1, "max_iter": 1, "class_weight": "balanced"}
    options = {"solvers": ["pso"], "runs": 1, "settings": settings, "keep_best": True}
    model = compare_table(table, Selection("y"), **options).model
    assert (model.solver, model.partition, model.class_weight) == ("auto", "auto", "balanced")


def test_a_tiny_error_keeps_its_digits_beside_a_large_one():
    table = curve(80).assign(y=lambda rows: 5 * rows["x"] + 1e-3 * rows["y"])
    result = compare_table(table, Selection("y"), models=["ridge", "mean"])
    shown = {column.heading: column.cells for column in score_table(result.outcome).columns}
    for score in ("rmse", "mae"):
        written = list(map(float, shown[score.upper()]))
        assert written == pytest.approx(result.leaderboard[score].tolist(), rel=0.005)


def test_israels_file_goes_through_from_its_raw_columns(data):
    table = read_table(data / "patients/corona_tested_individuals_ver_006.english.csv.gz")
    chosen = Selection("corona_result", where=["corona_result!=other", "gender=male,female"])
    train, test = (
        table[table["test_date"].between(*days)]
        for days in (("2020-03-22", "2020-03-31"), ("2020-04-01", "2020-04-07"))
    )
    result = compare_table(train, chosen, test=test, models=["logistic regression"])
    assert (result.dataset.left_out, result.comparison.n_rows) == ({"test_date": "a date"}, 51_831)
    assert result.comparison.best.scores["auc"] == pytest.approx(0.897, abs=0.003)
