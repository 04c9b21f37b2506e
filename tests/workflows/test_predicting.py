import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from anfiskit import ANFISClassifier, ANFISRegressor, FuzzySystem, InputError, load, save
from anfiskit.errors import NoRuleWarning
from anfiskit.formats.tables import read_chunks
from anfiskit.workflows.fitting import fit_table
from anfiskit.workflows.predicting import Predictor
from anfiskit.workflows.selection import Selection

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.DataWarning")

QUICK = {"partition": "kmeans", "n_rules": 2, "max_iter": 2}
RULES = """
input age in [0, 100] limits [0, 120]
  young = ramp_down(30, 40)
  old = ramp_up(50, 60)
input ward in {north, south} missing [0.5, 0.5]
output risk in [0, 1]
  low = 0.1
  high = 0.9
if age is young then risk is low
if age is old then risk is high (inferred)
"""


@pytest.fixture(scope="module")
def expert():
    return FuzzySystem.from_text(RULES)


def scored(predictor, *lines):
    return pd.concat(predictor.stream(read_chunks("\n".join(lines).encode())))


def saved(result, folder):
    save(result.model, folder / "model.json")
    return load(folder / "model.json")


def test_the_files_cells_stay_as_typed_beside_words_and_reasons(expert):
    lines = "id,AGE,ward,Prediction", "007,20.0,North,mine", "NA,70,,"
    table = scored(Predictor(expert, explain=True, threshold=0.5), *lines)
    assert table.iloc[:, :4].to_numpy().tolist() == [line.split(",") for line in lines[1:]]
    assert table["prediction_2"].tolist() == [0.1, 0.9]
    assert table["word"].tolist() == ["low", "high"]
    assert table["above_threshold"].tolist() == ["no", "yes"]
    assert table["inferred_share"].tolist() == [0, 1]
    assert "100% rule 1: age is young" in table["reasons"][0]


def test_warnings_come_once_and_count_the_whole_file(expert):
    chunk = pd.DataFrame({"age": [45, 500, 20], "ward": ["west", "None", "east"]})
    predictor = Predictor(expert)
    with pytest.warns(UserWarning, match="row") as caught:
        table = pd.concat(predictor.stream([chunk, chunk[:0], chunk]))
    clipped, unseen, unanswered = (str(warning.message) for warning in caught)
    assert "age in 2 rows" in clipped
    assert "ward in 4 rows (east, west)" in unseen
    assert "2 of 6 rows" in unanswered
    assert predictor.added == ("prediction", "word")
    assert predictor.notices == (clipped, unseen, unanswered)
    assert table["word"].isna().tolist() == table["prediction"].isna().tolist() == [1, 0, 0] * 2


def test_columns_can_be_mapped_in_order_and_the_error_says_so(expert):
    lines = "unit,years", "north,70"
    assert scored(Predictor(expert, inputs=["years,unit"]), *lines)["word"].tolist() == ["high"]
    with pytest.raises(InputError, match=r"lacks: age, ward.*with inputs"):
        scored(Predictor(expert), *lines)
    with pytest.raises(InputError, match="2 inputs"):
        scored(Predictor(expert, inputs=["years"]), *lines)
    with pytest.raises(InputError, match=r"'old' .line 3"):
        scored(Predictor(expert), "age,ward", "1,north", "old,north")


def test_several_outputs_are_named(expert):
    outputs = *expert.outputs, replace(expert.outputs[0], name="hope")
    system = replace(expert, outputs=outputs, consequents=[[1, 2], [2, 1]])
    row = scored(Predictor(system), "age,ward", "70,north").iloc[0, 2:].to_dict()
    assert row == {
        "prediction_risk": 0.9,
        "prediction_hope": 0.1,
        "word_risk": "high",
        "word_hope": "low",
    }


@pytest.mark.parametrize("classes", [["died", "well"], ["died", "ill", "well"]])
def test_a_threshold_moves_the_decision_and_not_the_probabilities(classes):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=150)})
    y = pd.qcut(X["x"] + rng.normal(size=150), len(classes), classes)
    model = ANFISClassifier(**QUICK, positive_class="died").fit(X, y)
    plain = Predictor(model).predict(X)
    assert plain["prediction"].tolist() == model.predict(X).tolist()
    assert plain.filter(like="probability").to_numpy() == pytest.approx(model.predict_proba(X))
    eager = Predictor(model, positive="Died", threshold=0.1).predict(X)
    assert (eager["prediction"] == "died").equals(plain["probability_died"] >= 0.1)
    with pytest.raises(InputError, match="from 0 to 1"):
        Predictor(model, positive="died", threshold=30)


def test_a_regressor_gives_its_interval():
    X = pd.DataFrame({"x": np.linspace(0, 1, 60)})
    model = ANFISRegressor(**QUICK).fit(X, np.sin(9 * X["x"]))
    table = Predictor(model, level=0.8).predict(X)
    assert table.columns.tolist() == ["x", "prediction", "lower", "upper", "outside_range"]
    assert table.iloc[:, 2:4].to_numpy() == pytest.approx(model.predict_interval(X, 0.8))
    with pytest.raises(InputError, match="no class"):
        Predictor(model, positive="yes")


def test_a_saved_model_reads_a_file_as_its_fit_did(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"dose": rng.uniform(5, 9, 90), "brand": rng.integers(1, 4, 90)})
    table["y"] = table["dose"] + 5 * (table["brand"] == 2) + rng.normal(size=90)
    chosen = Selection("y", missing=["dose=0,unknown"], categorical=["brand"])
    model = saved(fit_table(table, chosen, settings=QUICK, cv=2), tmp_path)
    lines = "dose,brand", "0,1", "unknown,1", ",1", "7,2.0", "7,3"
    zero, word, empty, second, third = scored(Predictor(model), *lines)["prediction"]
    assert zero == word == empty == pytest.approx(7, abs=0.7)
    assert second - third == pytest.approx(5, abs=1)


def test_a_saved_model_makes_its_lags_by_date_across_chunks(tmp_path):
    level = np.sin(np.arange(60) / 3)
    table = pd.DataFrame({"day": pd.date_range("2021-01-01", periods=60), "level": level})
    result = fit_table(table, Selection("level", lags=[0, 1], ahead=2), settings=QUICK, cv=2)
    backwards = table[::-1]
    with pytest.warns(NoRuleWarning, match="1 of 60 rows"):
        parts = list(Predictor(saved(result, tmp_path)).stream([backwards[:30], backwards[30:]]))
    typed = pd.DataFrame({"day": ["02/01/2021", "01/01/2021"], "level": [2, 1]})
    assert Predictor(result.model, date_format="dmy").read_inputs(typed).iloc[0].tolist() == [2, 1]
    forecasts = pd.concat(parts)[::-1]
    assert forecasts.iloc[0, 2:].isna().all()
    assert forecasts["prediction"][1:].tolist() == pytest.approx(
        np.sin(np.arange(3, 62) / 3), abs=0.02
    )


FORMULA = """
input age in [0, 100] missing 50
input dose in [0, 10] missing 5
input smoker in {yes, no} missing [0.25, 0.75]
output stay in [0, 30]
  usual = 0.1 * age - 2 * dose + 4 * (smoker is yes)
always stay is usual
"""


def test_effects_add_up_from_a_typical_row_and_drivers_name_the_largest():
    predictor = Predictor(FuzzySystem.from_text(FORMULA), explain=True)
    table = scored(predictor, "age,dose,smoker", "70,9,Y", "50.5,,FALSE", "50,5,no")
    assert table["drivers"].tolist() == [
        "baseline -5; dose is 9: -8; smoker is yes: +4; age is 70: +2",
        "baseline -5; age is 50.5: +0.05",
        "baseline -5",
    ]
    total = table["baseline"] + table.filter(like="effect_").sum(axis=1)
    assert total.tolist() == pytest.approx(table["prediction"].tolist())


def test_effects_are_about_the_predicted_class_against_the_mean_score():
    head = "use softmax link\n" + "".join(f"output {name} in [0, 1]\n" for name in "abc")
    rules = "".join(f"if {x} rises from 0 to 1 add {k} to b\n" for k, x in enumerate("wxyz", 3))
    table = scored(
        Predictor(FuzzySystem.from_text(head + rules), explain=True), "w,x,y,z", "1,1,1,1"
    )
    assert table["drivers"][0] == "baseline 0; z is 1: +4; y is 1: +3.33; x is 1: +2.67; others: +2"
    assert table["effect_w"][0] == pytest.approx(2)


def test_a_row_that_lacks_a_needed_input_says_so(expert):
    with pytest.warns(NoRuleWarning, match="missing from age"):
        table = scored(Predictor(expert, explain=True), "age,ward", ",north", "45,north")
    assert table["reasons"].tolist() == ["no value for age", "no rule fires"]


def test_python_and_exports_answer_as_the_command_does_or_refuse(tmp_path):
    ward = np.resize(["north", "south", "unknown"], 30)
    table = pd.DataFrame({"dose": np.arange(30) % 7, "ward": ward, "y": np.arange(30) % 7 * 1.5})
    worded = table.astype({"dose": str}).replace({"dose": {"3": "lost"}})
    selection = Selection("y", missing=["ward=unknown", "dose=lost"])
    model = saved(fit_table(worded, selection, settings=QUICK, cv=2), tmp_path)
    expected = Predictor(model).predict(worded)["prediction"]
    for copy in model, FuzzySystem.from_text(str(model.system_)):
        np.testing.assert_array_equal(copy.predict(table.replace({"dose": {3: np.nan}})), expected)
    np.testing.assert_array_equal(model.predict(worded), expected)
    with pytest.raises(InputError, match="lost"):
        copy.predict(worded)

    model = saved(fit_table(table, Selection("y", lags=[0]), settings=QUICK, cv=2), tmp_path)
    with pytest.raises(InputError, match="y_lag0"):
        model.predict(table)
    model.fit(table[["dose"]], table["y"])
    np.testing.assert_allclose(Predictor(model).predict(table)["prediction"], model.predict(table))


@pytest.fixture(scope="module")
def clinic():
    X = pd.DataFrame({"pressure": np.linspace(90, 200, 40), "spo2": np.resize([0.8, 0.9, 1], 40)})
    return ANFISRegressor(**QUICK).fit(X, X["pressure"] / 10)


def test_a_row_outside_the_training_range_is_marked_with_its_inputs(clinic):
    predictor = Predictor(clinic)
    table = scored(predictor, "pressure,spo2", "120,0.9", "-99,0.9", "0,7", "202,", "89,1")
    assert table["outside_range"].tolist() == ["", "pressure", "pressure; spo2", "", ""]
    assert "pressure in 2 rows, spo2 in 1 row" in predictor.notices[0]


def test_an_input_in_other_units_is_refused_with_the_likely_cause(clinic):
    lines = "pressure,spo2", *["120,92%"] * 5
    with pytest.raises(InputError, match=r"spo2 is about 92.*percent.*allow_outside=True"):
        scored(Predictor(clinic), *lines)
    assert set(scored(Predictor(clinic, allow_outside=True), *lines)["outside_range"]) == {"spo2"}


def test_a_new_table_may_have_its_own_word_for_missing(clinic):
    lines = "pressure,spo2", "X,0.9", ",0.9"
    with pytest.raises(InputError, match="pressure=X"):
        scored(Predictor(clinic), *lines)
    assert scored(Predictor(clinic, missing=["pressure=x"]), *lines)["prediction"].nunique() == 1


def test_the_command_scores_a_saved_model_without_the_slow_libraries(tmp_path):
    X = pd.DataFrame({"pressure": np.linspace(90, 200, 40), "spo2": 0.9})
    save(ANFISRegressor().fit(X, X["pressure"] / 10), tmp_path / "m.json")
    (tmp_path / "new.csv").write_text("pressure,spo2\n120,0.9\n")
    command = "-X importtime -m anfiskit predict m.json new.csv --explain --out out.csv"
    done = subprocess.run([sys.executable, *command.split()], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0
    assert not re.findall(rb" (sklearn|matplotlib|scipy|numba)\n", done.stderr)


def test_a_probability_at_the_threshold_is_positive(expert):
    model = ANFISClassifier(partition=expert, max_iter=0)
    model.fit(pd.DataFrame({"age": [20, 70], "ward": "north"}), ["no", "yes"])
    rows = pd.DataFrame({"age": [70], "ward": "north"})
    at = Predictor(model).predict(rows)["probability_yes"][0]
    assert Predictor(model, threshold=at).predict(rows)["prediction"][0] == "yes"
