import io
import re
import sys

import numpy as np
import pytest

from anfiskit import ANFISRegressor, compare, load

CLINIC = "clinic.csv --target vaccinated --cv 2"


def test_fit_then_predict_gives_the_saved_models_probabilities(run, examples):
    fitted = run("fit patients.csv --target OUTCOME --group none --cv 2 --out risk.json")
    assert "The positive class is severe." in " ".join(fitted.err.split())
    assert "majority class" in fitted.out
    patients = examples["patients.csv"]
    table = run("predict risk.json patients.csv --positive severe --threshold 0.2 --explain").table
    expected = load("risk.json").predict_proba(patients.drop(columns="outcome"))[:, 1]
    np.testing.assert_allclose(table["probability_severe"], expected)
    assert (table["prediction"] == "severe").tolist() == (expected >= 0.2).tolist()
    assert table[patients.columns].equals(patients)
    assert table["reasons"].str.contains("rule").all()


def test_validate_writes_measures_and_saves_a_recalibrated_model(run):
    run("fit patients.csv --target outcome --group none --cv 2 --threshold 0.2 --out risk.json")
    line = (
        "validate risk.json patients.csv --by cough --where age>50 --recalibrate new.json --slope"
    )
    measures = run(line).table.set_index(["subgroup", "measure"])["value"]
    flagged = run("predict risk.json patients.csv").table.query("age > 50")["prediction"]
    assert measures["all", "flagged"] == pytest.approx((flagged == "severe").mean())
    assert len(measures.index.levels[0]) > 2
    again = run("validate new.json patients.csv --where age>50", screen=True).out
    assert re.search(r"calibration slope +1.00 ", again)
    assert "--target" in run("validate risk.rules patients.csv").err


def test_settings_reach_the_estimator(run):
    run(f"fit {CLINIC} --inputs period,reservations --matlab --terms 2,3 --epochs 2 -o m.json")
    wanted = ANFISRegressor.matlab(n_terms=[2, 3], max_iter=2).get_params()
    assert load("m.json").get_params() == wanted
    run(f"fit {CLINIC} --solver pso --search-all --max-evals 30 --rules 2 --seed 7 -o m.json")
    model = load("m.json")
    assert (model.search, model.random_state, model.system_.n_rules) == ("all", 7, 2)


def test_start_tunes_an_experts_rules_and_keeps_their_words(run):
    run("fit patients.csv --target outcome --start risk.rules --cv 2 --epochs 2 -o tuned.rules")
    before, after = load("risk.rules"), load("tuned.rules")
    assert after.antecedents[:13].tolist() == before.antecedents.tolist()
    assert [term.name for term in after.outputs[0].terms][:3] == ["low", "medium", "high"]


def test_search_chooses_a_grid(run):
    outcome = run(f"fit {CLINIC} --inputs reservations --search bbo --epochs 1 --out m.json")
    assert outcome.code == 0
    assert load("m.json").partition == "grid"


def test_lags_are_rebuilt_by_predict(run):
    run("fit outbreak.csv --target admissions --lags 0,1 --group region --cv 2 --out m.json")
    table = run("predict m.json outbreak.csv").table
    assert table["prediction"].isna().sum() == 3  # each region's first day has no day before it


def test_predict_maps_columns_from_standard_input_and_keeps_the_rest_as_typed(run, monkeypatch):
    run("check risk.rules --complete full.rules")
    rows = b"id,t,c,b,a,i\n007,102,0.4,0.9,24,1.0\nNA,100,0.0,0.4,70,0.4\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(rows)))
    lines = run("predict full.rules - --inputs t,c,b,a,i").out.splitlines()
    assert [line.rsplit(",", 2)[0] for line in lines] == rows.decode().splitlines()
    assert [line.rsplit(",", 1)[1] for line in lines] == ["word", "high", "low"]


def test_a_screen_gets_a_preview_and_the_file_gets_every_chunk(run, folder, monkeypatch):
    monkeypatch.setattr("anfiskit.tables.reading.delimited.BLOCK_LETTERS", 500)
    outcome = run("predict risk.rules patients.csv --out scored.csv", screen=True)
    assert "Scored 90 rows." in outcome.out
    assert len(outcome.out.splitlines()) < 30
    assert outcome.err.count("Warning: No prediction") == 1
    piped = run("predict risk.rules patients.csv")
    assert (folder / "scored.csv").read_text(encoding="utf-8") == piped.out


def test_compare_gives_the_librarys_leaderboard_and_saves_anfis(run, examples):
    table = run(f"compare {CLINIC} --models anfis,ridge --save best.json").table
    X = examples["clinic.csv"].astype(float)
    y = X.pop("vaccinated")
    expected = compare(X, y, models=["ANFIS", "ridge"], cv=2).leaderboard
    assert table["model"].tolist() == expected["model"].tolist()
    assert table["rmse"].tolist() == pytest.approx(expected["rmse"].tolist())
    assert load("best.json").n_features_in_ == 4


def test_solvers_race_with_the_controls(run):
    table = run(f"compare {CLINIC} --solvers rsa,pso --runs 2 --max-evals 30 --rules 2").table
    assert set(table["solver"]) == {"rsa", "pso", "random", "default"}
    assert table["evaluations"].max() == 30


def test_a_severe_outcome_is_the_risk_even_where_it_is_the_commoner(run, examples):
    patients = examples["patients.csv"].sort_values("outcome").tail(45)
    assert (patients["outcome"] == "severe").mean() > 0.5
    patients.to_csv("ward.csv", index=False)
    assert "positive class is severe" in run("fit ward.csv --target outcome --cv 2 --rules 1").err


def test_an_input_that_is_empty_throughout_is_named(run, examples):
    run(f"fit {CLINIC} --rules 1 --out m.json")
    examples["clinic.csv"].assign(reservations=None).to_csv("new.csv", index=False)
    assert "No row has a value for reservations." in run("predict m.json new.csv").err


def test_a_test_table_takes_the_place_of_folds(run, examples):
    known, later = examples["clinic.csv"][:40], examples["clinic.csv"][40:]
    known.to_csv("known.csv", index=False)
    later.to_csv("later.csv", index=False)
    table = run("compare known.csv --target vaccinated --test later.csv --models mean").table
    errors = later["vaccinated"] - known["vaccinated"].mean()
    assert table["mae"].tolist() == pytest.approx([errors.abs().mean()])
