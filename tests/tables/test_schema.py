"""One table means one thing, whichever way it comes in."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anfiskit import ANFISClassifier, ANFISRegressor, InputError, load, read_table
from anfiskit.cli.app import app
from anfiskit.errors import DataWarning
from anfiskit.tables.columns.outliers import find_outliers
from anfiskit.workflows import Predictor, Selection, fit_table, prepare

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.AnfisWarning")

LINEAR = {"partition": "grid", "n_terms": 1}
LEVELS = [
    ["AA", "Aa", "aa"],
    ["male", "Male ", "female", "n/a"],
    ["yes", "Y", "no", "FALSE", None],
    ["+ve", "-ve", "unsure"],
    ["NA", "ZA", "PE"],
    ["1", "2", "3+"],
]


def run(arguments):
    with pytest.raises(SystemExit) as stop:
        app(arguments)
    assert not stop.value.code


def patients(n_rows=120, seed=0):
    rng = np.random.default_rng(seed)
    age, bmi = rng.integers(20, 90, n_rows) * 1.0, rng.normal(27, 4, n_rows).round(1)
    sbp = (90 + 0.5 * age + 0.6 * bmi + rng.normal(0, 5, n_rows)).round(1)
    return pd.DataFrame({"age": age, "bmi": bmi}), pd.Series(sbp, name="sbp")


@settings(max_examples=3)
@given(
    seed=st.integers(0, 99),
    levels=st.permutations(LEVELS),
    classes=st.sampled_from([None, ["died", "survived"], ["b", "a"], ["low", "mid", "high"]]),
    odd_age=st.sampled_from([50, np.nan, 999]),
)
def test_estimator_workflow_and_command_agree_in_any_container(
    tmp_path_factory, seed, levels, classes, odd_age
):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("table")
    X, y = patients(60, seed)
    X = X.assign(**{f"c{k}": rng.choice(np.array(levels[k], object), 60) for k in range(3)})
    X.loc[3, "age"], y = odd_age, y + 9 * (X["c0"] == levels[0][0])
    table = X.assign(y=y if classes is None else pd.qcut(y, len(classes), classes).astype(str))
    table.to_csv(folder / "t.csv", index=False)
    table.to_excel(folder / "t.xlsx", index=False)
    files = [str(folder / name) for name in ("t.csv", "t.xlsx")]
    frames = [table, pl.from_pandas(table), pa.Table.from_pandas(table), *map(read_table, files)]
    kind = ANFISRegressor if classes is None else ANFISClassifier

    def answers(scored):
        return scored.filter(like="probability" if classes else "prediction").to_numpy(float)

    expected = answers(Predictor(kind().fit(X, table["y"])).predict(X))
    for frame in frames:
        inputs = frame[list(X)] if isinstance(frame, pd.DataFrame) else frame.select(list(X))
        model = kind().fit(inputs, frame["y"])
        own = model.predict_proba(frame) if classes else model.predict(frame)[:, None]
        np.testing.assert_allclose(own, expected, atol=1e-9)
        dataset = prepare(frame, Selection("y"))  # the command adds only held-out scores to this
        model = dataset.fit(dataset.estimator(None, random_state=0))
        np.testing.assert_allclose(answers(Predictor(model).predict(frame)), expected, atol=1e-9)
    saved, out = str(folder / "m.json"), str(folder / "out.csv")
    for fitted, scored in files, files[::-1]:
        run(["fit", fitted, "--target", "y", "--cv", "2", "--out", saved])
        run(["predict", saved, scored, "--out", out])
        np.testing.assert_allclose(answers(read_table(out)), expected, atol=1e-9)
    assert load(saved).schema_.inputs == model.schema_.inputs


def test_genotypes_stay_apart():
    X = pd.DataFrame({"gene": ["AA", "Aa", "aa"] * 20})
    model = ANFISRegressor().fit(X, [0, 5, 10] * 20)
    np.testing.assert_allclose(model.predict(X[:3]), [0, 5, 10], atol=0.1)


def test_an_arrow_tables_columns_are_matched_by_name():
    X, y = patients()
    model = ANFISRegressor(**LINEAR).fit(pa.Table.from_pandas(X), y)
    swapped = pa.Table.from_pandas(X[["bmi", "age"]])
    for rules in model, model.system_:
        np.testing.assert_array_equal(rules.predict(swapped), model.predict(X))


def test_an_ordered_category_keeps_its_order():
    order = ["none", "mild", "severe"]
    X = pd.DataFrame({"pain": pd.Categorical(np.resize(order[::-1], 31), order, ordered=True)})
    y = pd.Series(np.arange(31.0) % 3, name="y")
    from_table = fit_table(X.join(y), Selection("y", task="regression"), settings=LINEAR, cv=2)
    for model in ANFISRegressor(**LINEAR).fit(X, y), from_table.model:
        assert model.system_.inputs[0].levels == model.schema_["pain"].levels == tuple(order)
        assert model.schema_["pain"].ordered


@pytest.mark.parametrize(
    ("positive", "negative", "n_positive"),
    [("died", "survived", 20), ("ill", "healthy", 20), ("a", "z", 9), ("z", "a", 9), (1, 0, 20)],
)
def test_the_positive_class_is_the_same_everywhere(positive, negative, n_positive):
    table = pd.DataFrame(
        {"x": np.arange(30) % 7, "y": ([positive] * n_positive + [negative] * 30)[:30]}
    )
    model = ANFISClassifier(**LINEAR).fit(table[["x"]], table["y"])
    assert model.classes_[model.positive_index_] == positive
    assert prepare(table, Selection("y")).cases.positive_label == positive


@pytest.mark.parametrize("labels", [["died", "survived"], ["yes", "no"]])
def test_a_risk_of_one_half_is_positive(labels):
    X = pd.DataFrame({"x": [0.0] * 8})
    model = ANFISClassifier(**LINEAR).fit(X, labels * 4)
    assert model.predict_proba(X)[0, 0] == 0.5
    assert model.predict(X)[0] == Predictor(model).predict(X)["prediction"][0] == labels[0]


def test_respelling_levels_and_classes_changes_no_answer():
    X, y = patients()
    X["ward"], grade = np.resize(["a", "b", "c"], len(X)), pd.qcut(y, 3, list("pqr")).astype(str)
    renamed = X.assign(ward=X["ward"].map({"a": "z", "b": "x", "c": "y"}))
    first = ANFISClassifier().fit(X, grade).predict_proba(X)
    second = ANFISClassifier().fit(renamed, grade.map({"p": "w", "q": "v", "r": "u"}))
    np.testing.assert_allclose(second.predict_proba(renamed)[:, ::-1], first, atol=1e-9)


def test_the_order_of_a_tables_columns_changes_no_answer():
    X, y = patients()
    first, second = (ANFISRegressor().fit(rows, y) for rows in (X, X[["bmi", "age"]]))
    np.testing.assert_allclose(second.predict(X), first.predict(X), rtol=1e-6)


def test_labels_come_back_with_their_own_spacing():
    X, y = patients()
    labels = np.where(y > y.median(), " >50K", " <=50K")
    assert ANFISClassifier(**LINEAR).fit(X, labels).score(X, labels) > 0.8


def test_the_schema_sums_up_the_training_rows():
    X = pd.DataFrame({"dose": [*range(101), *[-1] * 19], "sex": ["f", "f", "m", None] * 30})
    schema = ANFISRegressor(**LINEAR, missing_values={"dose": -1}).fit(X, X.index).schema_
    assert schema["dose"].summary.quantiles == (0, 1, 5, 25, 50, 75, 95, 99, 100)
    assert schema["dose"].summary.missing_share == pytest.approx(19 / 120)
    assert schema["sex"].summary.frequencies == pytest.approx((2 / 3, 1 / 3))
    assert (schema["sex"].summary.missing_share, schema.n_rows) == (0.25, 120)


def test_a_word_among_many_numbers_is_refused_but_makes_few_a_category():
    X, y = patients()
    with pytest.raises(InputError, match="'old'"):
        ANFISRegressor(**LINEAR).fit(X.assign(age=["old", *map(str, X["age"][1:])]), y)
    with pytest.warns(DataWarning, match="read as a category"):
        model = ANFISRegressor(**LINEAR).fit(X.assign(age=["0", "1", "2", "3+"] * 30), y)
    assert model.schema_["age"].levels == ("0", "1", "2", "3+")


@pytest.mark.parametrize("learner", [{}, {"partition": "grid"}, {"partition": "kmeans"}])
@pytest.mark.parametrize(("column", "wild"), [("age", [999]), ("sbp", [9999, 9999, 1320, -800])])
def test_wild_cells_are_named_and_cost_any_learner_little(learner, column, wild):
    (X, y), (X_new, y_new) = patients(200), patients(300, seed=1)
    table = X.join(y)
    table.loc[: len(wild) - 1, column] = wild
    with pytest.warns(DataWarning, match=rf"{column} is otherwise .* in rows? 1\b"):
        model = ANFISRegressor(**learner).fit(table[list(X)], table["sbp"])
    own, clean = (m.predict(X_new) - y_new for m in (model, ANFISRegressor(**learner).fit(X, y)))
    assert np.linalg.norm(own) < 1.05 * np.linalg.norm(clean)


def test_a_code_of_nines_is_missing_in_new_rows_too_unless_outliers_are_kept():
    X, y = patients()
    X.loc[:29, "age"] = 999
    coded, empty = ANFISRegressor(**LINEAR).fit(X, y).predict({"age": [999, None], "bmi": 25})
    assert coded == empty
    assert ANFISRegressor(**LINEAR, keep_outliers=True).fit(X, y).schema_["age"].summary.high == 999


def test_far_targets_that_the_inputs_explain_are_kept():
    X, y = patients()
    X["icu"] = np.where(X.index < 4, "yes", "no")
    model = ANFISRegressor(**LINEAR).fit(X, y + 5000 * (X["icu"] == "yes"))
    assert model.schema_.n_rows == len(X)


@pytest.mark.parametrize("draw", ["normal", "lognormal", "exponential", "poisson"])
def test_ordinary_columns_seldom_have_wild_values(draw):
    sample = getattr(np.random.default_rng(0), draw)
    assert sum(find_outliers(1.0 * sample(size=200)).any() for _ in range(200)) <= 4


@pytest.mark.parametrize("n_rows", [30, 200])
def test_the_top_of_a_heavy_tail_is_kept(n_rows):
    columns = np.random.default_rng(0).lognormal(0, 2, (200, n_rows))
    assert sum(find_outliers(column).any() for column in columns) <= 2


@pytest.mark.parametrize(("effect", "codes"), [(3, ()), (0, (99999,))])
def test_a_code_that_caps_a_tail_and_tells_of_the_target_is_a_number(effect, codes):
    gain = np.append(np.geomspace(100, 14000, 400), [99999] * 25)
    y = np.random.default_rng(0).normal(effect * (gain == 99999))
    model = ANFISRegressor(**LINEAR).fit(gain[:, None], y)
    assert model.schema_.inputs[0].missing_codes == codes


@pytest.mark.parametrize(("code", "n_rows"), [(-1, 2), (-9, 3), (7777, 30)])
def test_other_usual_codes_are_missing(code, n_rows):
    X, y = patients()
    X.loc[: n_rows - 1, "age"] = code
    assert ANFISRegressor(**LINEAR).fit(X, y).schema_["age"].missing_codes == (code,)


def test_values_of_a_scale_are_no_codes():
    assert not find_outliers(np.tile([99.0, 999, 9999], 30)).any()
    assert not any(find_outliers(np.arange(90.0) % size - 1).any() for size in (3, 9))


def test_a_long_table_is_searched_whole():
    X = np.random.default_rng(0).random((50_001, 2))
    X[[7, -1], [0, 1]] = 1e4, -1e4
    schema = ANFISRegressor(**LINEAR).fit(X, np.arange(len(X))).schema_
    assert [c.summary.missing_share * len(X) for c in schema.inputs] == pytest.approx([1, 1])
