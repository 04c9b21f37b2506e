import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR

from anfiskit import compare
from anfiskit.comparison import leaderboard, rivals
from anfiskit.comparison.cases import Cases
from anfiskit.errors import DataWarning, InputError

pytestmark = pytest.mark.filterwarnings("error::anfiskit.errors.AnfisWarning")


def patients(n=120):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": rng.uniform(20, 90, n),
            "marker": np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n)),
            "ward": rng.choice(np.array(["north", "south", None]), n),
            "smoker": rng.random(n) < 0.4,
        }
    )
    score = (X["age"] - 62) / 10 + X["smoker"] + rng.normal(size=n)
    return X, score, np.where(score > 0.5, "died", "survived")


def test_every_classifier_runs_on_an_unprepared_table():
    X, _, outcome = patients()
    result = compare(X, outcome, cv=2)
    board = result.leaderboard.set_index("model")
    assert (len(board), result.skipped) == (20, {})
    assert board["log_loss"].is_monotonic_increasing
    assert result.positive == "died"
    assert (board["tp"] + board["fn"] == np.sum(outcome == "died")).all()
    assert board.loc["majority class", ["auc", "sensitivity"]].tolist() == [0.5, 0]
    assert (board.loc[["ANFIS", "linear SVM", "logistic regression"], "auc"] > 0.85).all()
    assert board["rules"].dropna().index.tolist() == ["ANFIS"]


def test_every_regressor_beats_the_mean_whatever_the_units():
    X, score, _ = patients()
    result = compare(X[:60], 1e6 + 1e4 * score[:60], test=(X[60:], 1e6 + 1e4 * score[60:]))
    assert [entry.name for entry in result.entries][9:] == ["mean"]
    assert result["SVR"].scores["r2"] > 0.6


def test_the_strong_rivals_find_a_curve_and_boosting_stops_before_it_learns_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.uniform(-2, 2, 300), "heaped": rng.poisson(0.7, 300)})
    y = rng.logistic(size=300) < X["dose"] ** 2 - 1.3
    models = ["logistic regression", "spline logistic", "gradient boosting"]
    result = compare(X, y, models=[*models, ("plain", HistGradientBoostingClassifier())], cv=2)
    assert {entry.name for entry in result.entries[:2]} == set(models[1:])


def test_scores_equal_scikit_learns_with_imputation_inside_each_fold():
    X, score, _ = patients()
    X, folds = X[["age", "marker"]], KFold(3)
    reference = make_pipeline(
        SimpleImputer(strategy="median", add_indicator=True), LinearRegression()
    )
    expected = -cross_val_score(
        reference, X, score, cv=folds, scoring="neg_root_mean_squared_error"
    )
    result = compare(X, score, models={"bare": LinearRegression(), "own": reference}, cv=folds)
    for entry in result.entries:
        assert entry.scores["rmse"] == pytest.approx(expected.mean())
        assert entry.spread["rmse"] == pytest.approx(expected.std(ddof=1))


def test_groups_stop_a_model_from_recognising_patients():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 4)
    X, y = rng.normal(size=(60, 3))[groups], rng.integers(2, size=60)[groups]
    assert compare(X, y, models="fine knn", groups=groups).best.scores["accuracy"] < 0.7
    assert compare(X, y, models="fine knn", cv=2).best.scores["accuracy"] > 0.85


def test_groups_and_time_reach_fit_and_the_inner_splits():
    class Spy(RegressorMixin, BaseEstimator):
        def fit(self, X, y, groups=None, time=None):
            seen.append((X["row"].tolist(), groups.tolist(), time.tolist()))
            return self

        def predict(self, X):
            return np.zeros(len(X))

    seen, row = [], np.arange(60)
    X = pd.DataFrame({"row": row})
    compare(X, row / 2, models="anfis", anfis=Spy(), groups=row // 4, time=row + 100)
    assert len(seen) == 5
    assert all((g, t) == ([r // 4 for r in rows], [r + 100 for r in rows]) for rows, g, t in seen)
    inner = rivals.Training(Cases.build(X, row / 2, groups=row // 4), X).inner_splits()
    assert [set(train // 4) & set(test // 4) for train, test in inner] == [set()] * 3


def test_a_test_table_is_scored_once_and_matched_by_name():
    X, score, _ = patients()
    X = X[["age", "smoker"]]
    test = X[80:][["smoker", "age"]], score[80:]
    result = compare(X[:80], score[:80], models=[LinearRegression()], test=test)
    expected = LinearRegression().fit(X[:80], score[:80]).predict(X[80:])
    assert result.best.held_out.predicted == pytest.approx(expected)
    assert (result.n_rows, result.validation) == (80, "a test table of 40 rows")


def test_a_leak_is_named_be_it_one_column_or_two():
    X, score, outcome = patients(300)
    with pytest.warns(DataWarning, match="certificate"):
        result = compare(X.assign(certificate=outcome == "died"), outcome, models="coarse tree")
    assert result.leaks == ("certificate",)
    with pytest.warns(DataWarning, match="leak"):
        result = compare(X.assign(rest=score - X["age"] / 10), score, models="ridge")
    assert set(result.leaks) == {"age", "rest"}


def test_an_input_that_nearly_gives_the_target_is_named_though_no_score_is_perfect():
    X, score, outcome = patients(300)
    noise = np.random.default_rng(1).normal(size=300)
    stay = np.exp(score + 0.2 * noise)  # far from linear, so the model itself scores poorly
    with pytest.warns(DataWarning, match=r"stay \(R² 0.9"):
        result = compare(X.assign(stay=stay), score, models="ridge")
    assert (result.leaks, result.notices[0].changes_answer) == (("stay",), True)
    with pytest.warns(DataWarning, match=r"stay \(AUC 0.9"):
        compare(X.assign(stay=np.where(outcome == "died", 0, 3) + noise), outcome, models="trees")


def test_a_gap_is_tested_on_patients_and_not_on_their_rows():
    X, score, _ = patients(40)
    score, X = score + 1.5 * X["smoker"], X[["smoker"]]
    models = {"line": LinearRegression(), "mean": DummyRegressor()}
    once = compare(X, score, models=models, groups=X.index)
    rows = X.index.repeat(20)
    repeated = compare(X.loc[rows], score[rows], models=models, groups=rows)
    assert repeated.gap("line", "mean") == pytest.approx(once.gap("line", "mean"))
    assert not once.gap("line", "mean").is_real
    assert compare(X.loc[rows], score[rows], models=models).gap("line", "mean").is_real


def test_an_easy_table_is_told_from_a_leak_and_a_tiny_one_is_not_doubted():
    X = np.random.default_rng(0).normal(size=(200, 2))
    with pytest.warns(DataWarning, match="may just be easy"):
        compare(X, X.sum(axis=1), models="ridge")
    result = compare(np.arange(12)[:, None], np.arange(12) > 5, models="logistic regression")
    assert (result.best.scores["auc"], result.leaks) == (1, ())


def test_rates_and_r2_are_those_of_all_the_held_out_rows():
    X, score, outcome = patients(23)
    entry = compare(X, outcome, models="fine KNN").best
    counts = entry.held_out.outcome_counts()
    assert entry.scores["precision"] == counts["tp"] / (counts["tp"] + counts["fp"])
    entry = compare(X, score, models=[LinearRegression()], cv=10).best
    held = entry.held_out
    assert entry.scores["r2"] == pytest.approx(r2_score(held.actual, held.predicted))


def test_identical_rows_are_counted_and_dropped_only_on_request():
    X, y = np.repeat([[0], [1], [2], [3], [4]], [16, 1, 1, 1, 1], 0), [0] * 17 + [1] * 3
    with pytest.warns(DataWarning, match="Too few rows of a class"):
        kept, dropped = (
            compare(X, y, models="majority class", drop_duplicates=d) for d in (False, True)
        )
    assert (kept.n_rows, dropped.n_rows) == (20, 5)
    assert kept.duplicates.balance_before == {0: 17, 1: 3}
    assert kept.duplicates.balance_after == {0: 2, 1: 3}
    assert "5 are distinct" in kept.notices[-1]


def test_slow_rivals_are_sampled_or_skipped_and_say_so(monkeypatch):
    X, score, _ = patients()
    slow = rivals.Rival(
        "slow", lambda training: SVR(C=float(len(training.cases) == 30)), max_rows=30
    )
    assert compare(X, score, models=[slow]).notices == ("slow: trained on a sample of 30 rows.",)
    assert (
        rivals.choose_rivals("cubic knn", "classification", None)[0].most_rows(
            Cases.build(np.zeros((2000, 50)), np.arange(2000))
        )
        == 1000
    )
    monkeypatch.setattr(leaderboard, "MAX_ROWS_FOR_SLOW_RIVALS", 100)
    result = compare(X, score, test=(X[:5], score[:5] + 1), anfis=DummyRegressor())
    assert list(result.skipped) == ["SVR", "LSSVM", "GRNN", "KNN", "neural network"]


def test_a_failing_model_is_left_out_and_one_without_probabilities_has_no_log_loss():
    X, _, outcome = patients()
    with pytest.warns(DataWarning, match="broken failed"):
        result = compare(X, outcome, models=[RidgeClassifier(), ("broken", RidgeClassifier(-1))])
    assert list(result.skipped) == ["broken"]
    assert result.best.scores["auc"] > 0.85
    assert np.isnan(result.best.scores["log_loss"])


def test_curves_are_aggregates_of_the_held_out_rows():
    X, _, outcome = patients(600)
    held = compare(X, outcome, models="logistic regression").best.held_out
    calibration, roc = held.calibration(), held.roc()
    assert calibration["rows"].tolist() == [60] * 10
    assert calibration["observed"].mean() == pytest.approx(np.mean(outcome == "died"))
    assert roc.iloc[[0, -1], 1:].to_numpy().tolist() == [[0, 0], [1, 1]]
    assert len(roc) <= 200
    assert held.confusion().sum(axis=1).to_dict() == pd.Series(outcome).value_counts().to_dict()


def test_progress_counts_fits_and_can_cancel():
    def cancel(done, total):
        if done == 3:
            raise KeyboardInterrupt(total)

    X, score, _ = patients()
    with pytest.raises(KeyboardInterrupt, match="10"):
        compare(X, score, models=["mean", LinearRegression()], progress=cancel)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (["a", "b"] * 6, "classification"),
        ([2, 4] * 6, "classification"),
        ([1, 2, 3] * 4, "classification"),
        ([0, 1, 1, 2, 2, 2, 3, 0, 1, 0, 4, 1], "regression"),
        ([0.5, 1.5] * 6, "regression"),
    ],
)
def test_the_task_is_read_from_the_target(y, task):
    assert Cases.build(np.zeros((12, 1)), y).task == task


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "ridg"}, "did you mean ridge"),
        ({"models": [SVR(), SVR()]}, "Two models are called SVR"),
        ({"rank_by": "auc"}, "no regression score auc"),
        ({"groups": [1, 2]}, "groups needs one value for each of the 4 rows"),
        ({"time": ["1/2/2021"] * 4}, "ambiguous dates"),
        ({"y": [1, np.nan, 2.5, np.inf]}, "2 rows, at positions 1, 3"),
        ({"y": list("aabb"), "positive": "c"}, "no class c"),
        ({"y": list("aabb"), "test": ([[1]], ["c"])}, "no training row has: c"),
    ],
)
def test_bad_input_is_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        compare(**{"X": [[1], [2], [3], [4]], "y": [0.5, 1, 2, 3], **options})


def test_a_test_table_that_repeats_the_training_rows_is_pointed_out():
    X, score, _ = patients()
    with pytest.warns(DataWarning, match="20 of the 40 test rows are also training rows"):
        compare(X[:100], score[:100], models="mean", test=(X[80:], score[80:]))


def test_boosting_runs_beside_an_input_that_is_known_in_one_row():
    X, score, _ = patients(60)
    X["lactate"] = [2.5] + [np.nan] * 59
    result = compare(X, score, models=["gradient boosting"], cv=3)
    assert result["gradient boosting"].scores["r2"] > 0.3
