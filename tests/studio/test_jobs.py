from contextlib import chdir
from dataclasses import replace

import pytest

from anfiskit import FuzzySystem, InputError, load
from anfiskit.datasets import EXAMPLES, covid_risk, simulate_patients
from anfiskit.studio import jobs, sources
from anfiskit.studio.screens.explorer import starting_case
from anfiskit.studio.script import write_script
from anfiskit.studio.sources import Data, File, Rules

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.AnfisWarning")


def table(text, **options):
    return Data.read(File("t.csv", text.encode()), options)


@pytest.mark.parametrize("key", EXAMPLES)
def test_an_example_starts_with_its_own_columns(key):
    data, example = Data.example(key), EXAMPLES[key]
    assert data.is_series == bool(example.time)
    if example.time:
        expected = {"time": example.time, "value": example.target, "series": example.series}
        assert data.found == {part: name for part, name in expected.items() if name}


def test_the_first_target_is_named_like_an_outcome_or_is_the_last_usable_column():
    assert table("Outcome,age\nyes,30\nno,40").target == "Outcome"
    assert table("age,stay,patient_id\n30,2,7\n40,5,9").target == "stay"


def test_the_order_of_dates_reaches_dates_in_the_headings():
    data = table("place,1/2/21,2/2/21,3/2/21\nA,1,2,3\nB,4,5,6", date_format="dmy")
    assert (data.is_series, data.names) == (True, ("A", "B"))


def test_predictions_are_offered_only_for_a_table_with_the_inputs():
    def labels(data):
        return [download.label for download in jobs.downloads_of(Rules.example(), data)]

    assert "Predictions (.csv)" in labels(Data.example("patients"))
    assert labels(Data.example("china")) == labels(None)


def test_the_script_for_rules_from_a_fit_scores_another_table(tmp_path):
    files = {}
    for name, seed in {"old.csv": 0, "new.csv": 1}.items():
        simulate_patients(60, random_state=seed).to_csv(tmp_path / name, index=False)
        files[name] = Data.read(File(name, (tmp_path / name).read_bytes()), {})
    fitted = jobs.fit(files["old.csv"], {"target": "age"}, {"n_rules": 1}, lambda *_: None)
    predictions, _, *models = jobs.downloads_of(fitted.rules, files["new.csv"])
    with chdir(tmp_path):
        exec(write_script(download.call for download in (predictions, *models)), {})

    (tmp_path / "studio").mkdir()
    text = jobs.write(predictions, str(tmp_path / "studio"), None)
    assert (tmp_path / "new-predictions.csv").read_bytes().decode() == text
    assert load(tmp_path / "old-rules.rules") == fitted.rules.system


def test_rules_too_long_to_edit_are_refused(monkeypatch):
    monkeypatch.setattr(sources, "MAX_RULE_TEXT", 900)
    with pytest.raises(InputError, match="up to 900 characters"):
        Rules.example()


def test_the_sliders_start_where_a_rule_fires():
    risk = covid_risk()
    first = FuzzySystem(risk.inputs, risk.outputs, risk.antecedents[:1], risk.consequents[:1])
    assert first.predict(starting_case(first)) == pytest.approx([0.9])
    negated = replace(first, antecedents=[[-1, -2, 0, 0, 0]])
    assert negated.predict(starting_case(negated)) == pytest.approx([0.9])


def test_a_format_that_cannot_hold_the_rules_is_not_offered():
    outputs = "".join(f"output {name} in [0, 1]\n  one = 1\n" for name in "abc")
    rules = "".join(f"always {name} is one\n" for name in "abc")
    text = f"use softmax link\ninput x in [0, 1]\n{outputs}{rules}"
    names = [each.name for each in jobs.downloads_of(Rules.typed("", "m", text), None)]
    assert names == ["m-rules.html", "m-rules.rules", "m-rules.json"]
