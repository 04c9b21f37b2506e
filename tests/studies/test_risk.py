import numpy as np
import pytest

from anfiskit import InputError, read_table
from anfiskit.datasets import simulate_patients, simulate_places
from anfiskit.errors import DataWarning
from anfiskit.studies import risk
from anfiskit.studies.risk.classifiers import EXPERT, SOUND, most_accurate
from anfiskit.studies.risk.expert import FREE, TUNED, UNTUNED
from anfiskit.studies.risk.paper import ACCURACY
from anfiskit.studies.risk.study import ISRAEL, israels_split
from anfiskit.workflows import prepare


def test_israels_split_has_the_published_sizes(data):
    training, selection, test = israels_split(read_table(data / ISRAEL))
    dataset = prepare(training, selection, test)
    assert (len(dataset.cases), len(dataset.test[1])) == (51_831, 47_401)


@pytest.fixture(scope="module")
def result(offline):
    with pytest.warns(DataWarning, match="Left out"):
        return risk.run(cv=2)


def test_the_class_is_found_with_its_leak_and_lost_without_it(result):
    leaky, _, sound = result.places.protocols.values()
    chosen = most_accurate(leaky)
    rows = simulate_places().drop(columns=["SNo", "ObservationDate", "Last Update"])
    deaths = rows.drop_duplicates().eval("Deaths > Recovered").sum()
    counts = chosen.held_out.outcome_counts()
    assert counts["tp"] + counts["fn"] == deaths
    assert set(ACCURACY.index) <= set(leaky.leaderboard["model"])
    assert chosen.scores["sensitivity"] > 0.8
    assert sound[chosen.name].scores["sensitivity"] < 0.5


def test_the_seven_patients_rest_on_inferred_rules_alone(result):
    expert = result.expert
    assert (expert.completed.n_rules, expert.completed.inferred.sum()) == (243, 230)
    assert expert.patients["printed"].isna().all()
    np.testing.assert_allclose(expert.patients["inferred_share"], np.ones(7))


def test_tuning_helps_and_a_free_grid_overfits(result):
    split = result.expert.split
    training, test = (split.scores()[name] for name in ("training_rmse", "rmse"))
    assert np.bincount(split.tested).tolist() == [210, 90]
    assert test[TUNED] < test[UNTUNED]
    assert training[FREE] < 0.01 < test["mean"] < test[FREE]


def test_learned_rules_beat_the_experts_on_simulated_patients(result):
    sound = result.patients.protocols[SOUND]
    assert sound.n_rows == 600
    assert sound["ANFIS"].scores["auc"] > sound[EXPERT].scores["auc"] > 0.5


def test_the_report_marks_what_is_simulated_and_what_was_left_out(result):
    report = risk.report(result)
    text = " ".join(str(report).split())
    for words in ("simulated places", "Left out: Israel", "does not link", "20.2%", "0.0014794"):
        assert words in text
    assert report.html().count("<svg") >= 20


def test_a_table_with_no_class_is_refused():
    with pytest.raises(InputError, match=r"immunity .* holds amounts"):
        risk.run(simulate_patients(50).drop(columns="outcome"))
