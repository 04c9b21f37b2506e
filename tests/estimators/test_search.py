from itertools import product

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from anfiskit import ANFISClassifier, ANFISRegressor, InputError, StructureSearch, load, save
from anfiskit.errors import AnfisWarning, InterruptWarning
from anfiskit.optimize import BBO

QUICK = {"partition": "grid", "max_iter": 0, "alpha": 1e-3}
FOLDS = KFold(2)


@pytest.fixture(scope="module")
def table():
    """Simulated: the first input needs four terms, the second two, and the others are noise."""
    rng = np.random.default_rng(0)
    X = rng.random((300, 4))
    wave = np.cos(3 * np.pi * X[:, 0]) * (2 * X[:, 1] - 0.5)
    truth = ANFISRegressor(**QUICK, n_terms=(4, 2, 1, 1), order=0).fit(X, wave)
    return X, truth.predict(X) + rng.normal(0, 0.1, len(X))


@pytest.fixture
def fits(monkeypatch):
    seen, fit = [], ANFISRegressor.fit

    def spy(self, X, y, **others):
        seen.append({"n_terms": self.n_terms, "X": X, **others})
        return fit(self, X, y, **others)

    monkeypatch.setattr(ANFISRegressor, "fit", spy)
    return seen


def search_for(estimator=ANFISRegressor, **settings):
    return StructureSearch(estimator(**QUICK), **{"n_terms": (1, 2), "cv": FOLDS} | settings)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [ANFISRegressor, ANFISClassifier])
def test_scikit_learn_accepts_it(kind):
    check_estimator(search_for(kind, cv=2, max_iter=0, population=2, max_rules=4))


def test_it_finds_what_exhaustive_search_finds(table):
    model = ANFISRegressor(**QUICK, order=0)
    every = [counts for counts in product(range(1, 5), repeat=4) if np.prod(counts) <= 9]
    exhaustive = GridSearchCV(
        model, {"n_terms": every}, cv=FOLDS, scoring="neg_root_mean_squared_error"
    ).fit(*table)
    search = StructureSearch(model, n_terms=(1, 4), max_rules=9, cv=FOLDS).fit(*table)
    assert search.best_params_ == exhaustive.best_params_ == {"n_terms": (4, 2, 1, 1)}
    assert search.best_score_ == pytest.approx(exhaustive.best_score_)
    assert search.history_[-1] == search.best_score_
    np.testing.assert_array_equal(search.predict(table[0]), exhaustive.predict(table[0]))


def test_no_structure_is_trained_twice_or_past_the_budget(table, fits):
    search = search_for(max_rules=4, max_iter=100).fit(*table)
    allowed = [counts for counts in product((1, 2), repeat=4) if np.prod(counts) <= 4]
    assert sorted(fit["n_terms"] for fit in fits[1:-1]) == sorted(allowed * 2)
    assert (search.n_skipped_, search.n_iter_) == (5, 101)


def test_groups_and_time_govern_the_folds_and_reach_each_fit(table, fits):
    X, y = table
    time, groups = X[:, 2], (10 * X[:, 3]).astype(int)
    search_for(cv=2, max_iter=0).fit(X, y, time=time)
    for fit in fits[1:-1]:
        np.testing.assert_array_equal(fit["time"], fit["X"][:, 2])
        assert len(fit["X"]) == np.sum(time <= fit["time"].max()) < len(X)
    fits.clear()
    search_for(cv=2, max_iter=0).fit(X, y, groups=groups)
    assert not set(fits[1]["groups"]) & set(fits[2]["groups"])


def test_a_wide_table_is_led_within_the_rule_budget():
    X = np.random.default_rng(0).random((80, 12))
    search = search_for(n_terms=(1, 3), max_rules=3).fit(X, np.sin(6 * X[:, 7]))
    assert np.flatnonzero(np.array(search.best_params_["n_terms"]) > 1).tolist() == [7]


def test_a_classifier_searches_categories_and_shapes_and_can_be_saved(table, tmp_path):
    X = pd.DataFrame({"dose": table[0][:, 0], "site": np.resize(["a", "b", "c"], 300)})
    y = np.where((X["dose"] > 0.5) == (X["site"] == "b"), "ill", "well")
    settings = {"n_terms": [(1, 2), (1, 5)], "membership": ["bell", "triangle"], "cv": 2}
    search = search_for(ANFISClassifier, **settings).fit(X, y)
    assert is_classifier(search)
    assert not hasattr(search, "predict_interval")
    assert sorted(search.cv_results_["n_rules"]) == [1, 2, 2, 3, 6, 6]
    assert search.score(X, y) > 0.95
    save(search, tmp_path / "search.json")
    loaded = load(tmp_path / "search.json")
    assert loaded.best_params_ == search.best_params_
    np.testing.assert_array_equal(loaded.predict_proba(X), search.predict_proba(X))


def test_workers_and_cloning_change_nothing(table):
    search = search_for(optimizer=BBO(mutation=0.3), max_iter=2, scoring="r2")
    with parallel_config("threading"):
        shared = clone(search).set_params(n_jobs=2).fit(*table)
    np.testing.assert_equal(shared.cv_results_, search.fit(*table).cv_results_)
    assert 0 < search.best_score_ < 1


def test_ctrl_c_fits_the_best_so_far(table):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.warns(InterruptWarning):
        search = search_for().fit(*table, progress=interrupt)
    assert search.n_iter_ == 1
    assert search.system_.n_rules == search.cv_results_["n_rules"][0]


def test_structures_without_a_score_are_reported_and_never_chosen(table):
    def score(model, X, y):
        return np.nan if model.n_terms[0] == 1 else 1.0

    with pytest.warns(AnfisWarning, match="could not be scored"):
        search = search_for(scoring=score, max_rules=2).fit(*table)
    assert search.best_params_["n_terms"] == (2, 1, 1, 1)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"n_terms": 3}, "least and the most"),
        ({"n_terms": (3, 2)}, "least and the most"),
        ({"n_terms": (4, 5)}, "256 rules"),
        ({"membership": ["bel"]}, "did you mean bell"),
        ({"optimizer": "bob"}, "no optimiser"),
        ({"max_iter": -1}, "max_iter"),
        ({"estimator": ANFISRegressor(partition="kmeans")}, "grid"),
        ({"estimator": make_pipeline(ANFISRegressor())}, "pipeline"),
    ],
)
def test_bad_settings_are_named(table, settings, words):
    with pytest.raises(InputError, match=words):
        StructureSearch(**settings).fit(*table)


def test_a_short_table_is_not_searched_for_more_rules_than_it_can_support():
    X = np.random.default_rng(0).uniform(size=(15, 2))
    search = StructureSearch(ANFISRegressor(max_iter=0), cv=2).fit(X, X.prod(axis=1))
    assert search.cv_results_["n_rules"].max() == 5
