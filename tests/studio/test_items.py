from dataclasses import replace

import pytest

from anfiskit import ANFISClassifier, ANFISForecaster, FuzzySystem, InputError
from anfiskit.datasets import EXAMPLES, china_cases, covid_risk, simulate_patients
from anfiskit.studio import downloads, items, opening, starters, warm_up
from anfiskit.studio.screens.explorer import input_fields, starting_case
from anfiskit.studio.screens.forecast import ForecastScreen
from anfiskit.studio.script import File, assign
from anfiskit.studio.workspace import Workspace

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.AnfisWarning")


def defaults(text, **reading):
    return opening.read_table_file(File("t.csv", text.encode()), reading)


@pytest.mark.parametrize("key", EXAMPLES)
def test_an_example_starts_with_its_own_columns(key):
    found, example = opening.example(key), EXAMPLES[key]
    assert found.is_series == bool(example.time)
    if example.time:
        expected = {"time": example.time, "value": example.target, "series": example.series}
        assert found.inferred == {part: name for part, name in expected.items() if name}


def test_the_first_target_is_named_like_an_outcome_or_is_the_last_usable_column():
    assert defaults("Outcome,age\nyes,30\nno,40").target == "Outcome"
    assert defaults("age,stay,patient_id\n30,2,7\n40,5,9").target == "stay"


def test_the_order_of_dates_reaches_dates_in_the_headings():
    found = defaults("place,1/2/21,2/2/21,3/2/21\nA,1,2,3\nB,4,5,6", date_format="dmy")
    assert (found.is_series, found.series_names) == (True, ["A", "B"])


def test_rules_too_long_to_edit_are_refused(monkeypatch):
    monkeypatch.setattr(items, "MAX_RULE_TEXT", 900)
    with pytest.raises(InputError, match="up to 900 characters"):
        opening.example_rules()


def test_the_sliders_start_where_a_rule_fires():
    risk = covid_risk()
    first = FuzzySystem(risk.inputs, risk.outputs, risk.antecedents[:1], risk.consequents[:1])
    assert first.predict(starting_case(first)) == pytest.approx([0.9])
    negated = replace(first, antecedents=[[-1, -2, 0, 0, 0]])
    assert negated.predict(starting_case(negated)) == pytest.approx([0.9])


def test_a_fitted_models_sliders_start_at_a_case_that_could_exist():
    X = simulate_patients(60)[["temperature"]].assign(smoker=[0, 1, 1] * 20)
    fitted = ANFISClassifier(n_rules=1).fit(X, [0, 1] * 30)
    temperature, smoker = input_fields(items.Model.of("m", "", assign("model", fitted)))
    assert (smoker.default, smoker.span) == ("1", (0, 1, 1))
    assert float(temperature.default) == pytest.approx(X["temperature"].median(), abs=0.05)
    assert temperature.span[2] < 1


def test_a_tables_targets_are_on_offer_and_a_round_needs_a_hub():
    workspace = Workspace(tasks=None)
    rows = (
        f"2024-01-0{d},{t},{p},{d * d}" for d in (1, 2, 3) for t in ("visits", "beds") for p in "AB"
    )
    assert workspace.add(defaults("\n".join(["date,target,location,value", *rows]))).is_series
    screen = ForecastScreen(workspace, {})
    assert list(screen.form.fields["target"].choices) == ["beds", "visits"]
    assert list(screen.form.fields["only"].choices) == ["A", "B"]
    screen.form.keep({"reference_date": ["2024-01-13"]})
    with pytest.raises(InputError, match="Choose a hub"):
        screen.on_forecast()


def test_edited_rules_are_not_saved_under_the_name_of_the_file_that_they_came_from():
    opened = opening.read_file(File("risk.rules", str(covid_risk()).encode()), {})
    commented, edited = (
        opened.edited(f"{opened.text}\n{line}") for line in ("#", "always risk is low")
    )
    assert downloads.rule_text(commented).name == "risk.rules"
    assert downloads.rule_text(edited).name == "risk-edited.rules"


def test_a_format_that_cannot_hold_a_model_is_not_offered():
    forecaster = ANFISForecaster(horizon=1).fit(china_cases())
    offered = downloads.models("m", forecaster, [".json", ".fis"])
    assert [each.name for each in offered] == ["m.json"]


def test_the_starting_texts_read_as_rules():
    table = simulate_patients(50).assign(**{"odd name": [0] * 47 + [1, 2, 3]})
    system = FuzzySystem.from_text(starters.from_columns(table, "outcome"))
    inputs = {variable.name: variable for variable in system.inputs}
    assert inputs["age"].range == (table["age"].min(), table["age"].max())
    assert inputs["odd name"].terms[1].parameters == (0, 1.5, 3)
    assert system.outputs[0].name == "outcome"
    example = starters.BLANK.replace("# ", "").split("#")[1]
    assert FuzzySystem.from_text(example).predict({"age": 90}) == pytest.approx([0.8])


@pytest.mark.parametrize("job", [*warm_up.FILES, *warm_up.ANALYSES])
def test_each_warm_up_runs_to_its_end(job):
    """A worker ignores their errors, so nothing else would show that one had stopped working."""
    job()
