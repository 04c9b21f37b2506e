import shutil
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from anfiskit import ANFISForecaster, FuzzySystem, compare, load, read_table
from anfiskit.datasets import covid_risk, simulate_clinic, simulate_patients
from anfiskit.studio.guard import MAX_FILE_BYTES
from anfiskit.wording import number
from anfiskit.workflows import Selection, fit_table

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.AnfisWarning")

CASE = {"temperature": 98.5, "cough": 0.6, "breath": 0.3, "age": 55, "immunity": 0.3}


def run(python, folder, *inputs):
    """Run the code that a page shows, in a new folder that holds only its inputs."""
    folder.mkdir()
    for path in inputs:
        shutil.copy(path, folder)
    with chdir(folder):
        exec(python, {})
    return folder


def written(table, path):
    table.to_csv(path, index=False)
    return path


def test_from_a_who_file_to_a_downloaded_forecast(visit, data, tmp_path):
    file = data / "cases/india_who_daily.csv"
    user = visit()
    user.open_table(file)
    expect(user["#preview .primary"]).to_have_text("Forecast a series")
    user.press("Forecast a series")
    expect(user["#forecast_value"]).to_have_value("New_cases")
    user["#forecast_horizon"].fill("3")
    user.press("Forecast")
    saved = user.download("Forecast (.csv)", tmp_path)

    forecaster = ANFISForecaster(horizon=3)
    expected = forecaster.fit(read_table(file), time="Date_reported", value="New_cases").predict()
    numbers = ["horizon", "forecast", "q0.025", "q0.975"]
    np.testing.assert_allclose(pd.read_csv(saved)[numbers], expected[numbers], rtol=1e-9)
    expect(user["#forecast_result"]).to_contain_text(f"{expected['forecast'].iloc[-1]:,.0f}")
    again = run(user.python("#forecast_result"), tmp_path / "again", file)
    assert (again / saved.name).read_bytes() == saved.read_bytes()


def test_from_the_risk_rules_to_a_moved_slider_and_an_edited_rule(visit, tmp_path):
    user = visit()
    user.open_risk_rules()
    for name, value in CASE.items():
        user.slider(name).fill(str(value))
    before = number(covid_risk().predict(CASE)[0])
    expect(user["#answer b"]).to_have_text(before)
    expect(user["#firing"]).to_contain_text(f"risk: {before}")

    text = user["#rule_text"].input_value().rstrip()
    user["#rule_text"].fill(f"{text}\nif age is hihg then risk is low")
    expect(user[".fault"]).to_contain_text(f"line {len(text.splitlines()) + 1}")
    expect(user["#answer b"]).to_have_text(before)
    user.press("Rule text (.rules)")
    expect(user[".status.error"]).to_contain_text("did you mean high?")

    text += "\nif age is high then risk is low  # it's ''' \\ mended"
    user["#rule_text"].fill(text)
    edited = FuzzySystem.from_text(text)
    assert number(edited.predict(CASE)[0]) != before
    expect(user["#answer b"]).to_have_text(number(edited.predict(CASE)[0]))
    expect(user[".findings li"]).to_have_text(str(edited.check()).splitlines())
    saved = user.download("Rule text (.rules)", tmp_path)
    again = run(user.python("#rules_screen"), tmp_path / "again")
    assert saved.read_bytes() == (again / saved.name).read_bytes() == text.encode()
    assert load(again / saved.with_suffix(".json").name) == edited

    user.press("Fill the gaps")
    expect(user["#rules_heading"]).to_contain_text(f"{edited.complete().n_rules} rules")
    assert user["#rule_text"].input_value().startswith("# NOT FOR CLINICAL USE")
    user.press("Back to the earlier rules")
    expect(user["#rule_text"]).to_have_value(text)
    user.press("Back to the earlier rules")
    expect(user["#rules_heading"]).to_contain_text(f"{edited.complete().n_rules} rules")


def test_from_a_table_to_a_comparison_and_a_fis(visit, tmp_path):
    table = simulate_clinic(60).select_dtypes("number")
    file = written(table, tmp_path / "clinic.csv")
    user = visit()
    user.open_table(file)
    user.press("Predict a column")
    expect(user["#fit_target"]).to_have_value("vaccinated")
    user.press("Compare models")
    board = pd.read_csv(user.download("Leaderboard (.csv)", tmp_path))
    fis = user.download("MATLAB (.fis)", tmp_path)

    X = table.drop(columns="vaccinated")
    expected = compare(X, table["vaccinated"]).leaderboard
    assert list(board["model"]) == list(expected["model"])
    np.testing.assert_allclose(board["rmse"], expected["rmse"], rtol=1e-6)
    names = user["#fit_result table"].first.locator("td:first-child")
    expect(names).to_have_text(list(expected["model"]))
    model = fit_table(table, Selection("vaccinated")).model
    np.testing.assert_allclose(load(fis).predict(X.to_numpy()), model.predict(X), rtol=1e-6)
    again = run(user.python("#fit_result"), tmp_path / "again", file)
    assert (again / fis.name).read_bytes() == fis.read_bytes()


def test_rules_are_tuned_for_the_class_that_was_chosen(visit, tmp_path):
    file = written(simulate_patients(120), tmp_path / "patients.csv")
    user = visit()
    user.open_table(file)
    user.open_risk_rules()
    user["#tune_positive"].select_option("mild")
    user.press("Tune the rules")
    saved = user.download("Model (.json)", tmp_path, within="#fit_result")

    selection = Selection("outcome", positive="mild")
    assert load(saved).system_ == fit_table(read_table(file), selection, start=covid_risk()).system
    user.turn_to("Rules")
    expect(user["#rules_heading h1"]).to_have_text("COVID-19 risk (not for clinical use)")


def test_markup_in_names_stays_text_on_every_screen(visit, tmp_path):
    script, maths, image = "<script>", "$x^$", "<img src=x>"
    x = np.random.default_rng(0).uniform(size=(60, 2))
    table = pd.DataFrame({script: x[:, 0], maths: x[:, 1], "ward": [image, "b"] * 30})
    table["<i>y"] = np.sin(6 * x[:, 0]) * x[:, 1] + (table["ward"] == image)
    user = visit()
    user.open_table(written(table, tmp_path / "it's odd.csv"))
    expect(user["#preview th"]).to_have_text(list(table))
    user.press("Predict a column")
    user["#fit_inputs + .selectize-control input"].click()
    expect(user["#fit_form .selectize-dropdown .option"]).to_have_text(list(table))
    user.page.keyboard.press("Escape")
    user.press("Fit a model")
    expect(user["#fit_result h1"]).to_contain_text("<i>y")
    user.press("Explore the rules")
    expect(user[".dial span"]).to_have_text([script, maths, "ward"])
    expect(user["#firing"]).to_contain_text(script)
    user.turn_to("Surface")
    user["#view_x"].select_option(maths)
    user["#view_y"].select_option(script)
    expect(user["#surface"]).to_contain_text(maths)
    expect(user["#surface"]).to_contain_text(script)
    assert user["body script:not([type='application/json']), body img, body i"].count() == 0


def test_a_bad_file_is_explained_and_the_table_stays(visit, scratch, tmp_path):
    user = visit()
    user.open_table(written(simulate_clinic(20), tmp_path / "good.csv"))
    (tmp_path / "empty.csv").touch()
    (tmp_path / "bad.rules").write_text("if nothing", encoding="utf-8")
    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(MAX_FILE_BYTES + 1)
    for name, cause in {"empty.csv": "empty", "bad.rules": "line 1", "huge.csv": "200 MB"}.items():
        user.upload(tmp_path / name)
        expect(user[".status.error"]).to_contain_text(name)
        expect(user[".status.error"]).to_contain_text(cause)
        expect(user["#preview h1"]).to_have_text("good.csv")
    assert [path for path in scratch.rglob("*") if path.suffix in (".csv", ".rules")] == []


def test_tabs_are_apart_and_one_works_while_another_is_busy(visit, tmp_path):
    busy, other = visit(), visit()
    odd = simulate_clinic(30).assign(stray=[*range(29), "secret"])
    other.open_table(written(odd, tmp_path / "small.csv"))
    expect(other["#preview .notices"]).to_contain_text("secret")
    busy.open_table(written(simulate_patients(10_000), tmp_path / "large.csv"))
    busy.press("Predict a column")
    busy["#fit_form summary"].click()
    busy["#fit_n_rules"].fill("1")  # so that the first of its 95 fits is soon done
    busy.press("Compare models")
    expect(busy[".status.working progress[value]"]).to_be_visible()

    other.press("Predict a column")  # the server turns the page, so it is not blocked
    expect(other["#fit_form .source"]).to_be_visible()
    busy.press("Cancel")
    expect(busy["#status"]).to_contain_text("Cancelled")
    expect(busy["#fit_form .source"]).to_have_text("large.csv")
    assert "secret" not in busy.page.content()
    assert "large.csv" not in other.page.content()
