import datetime
import json
import os
import pickle
import random
import subprocess
import sys
from functools import cache
from importlib.resources import files
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import stored_models
from hypothesis import given
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from stored_models import KINDS, ROWS, TARGET, answers
from strategies import damaged, modest_system, systems

from anfiskit import ANFISClassifier, ANFISRegressor, FuzzySystem, InputError, load, save
from anfiskit.errors import ExportWarning
from anfiskit.formats import json_model, models
from anfiskit.formats.models import MODEL_SUFFIXES, export, parse
from anfiskit.optimize import OPTIMIZERS

fitted = cache(stored_models.build)


def reloaded(model, suffix=".json"):
    return parse(export(model, suffix).text.encode(), f"model{suffix}")


def run_python(code, *arguments):
    paths = os.pathsep.join([str(Path(stored_models.__file__).parent), *sys.path])
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.check_output(command, env=os.environ | {"PYTHONPATH": paths})


@given(systems())
def test_any_system_survives_json_and_rule_files(system):
    assert reloaded(system, ".json") == reloaded(system, ".rules") == system


def test_a_new_process_predicts_the_same_from_json_pickle_and_joblib(tmp_path):
    for kind in KINDS:
        save(fitted(kind), tmp_path / f"{kind}.json")
        (tmp_path / f"{kind}.pickle").write_bytes(pickle.dumps(fitted(kind)))
    for kind in ("regressor", "forecaster"):  # joblib differs from pickle only in its arrays
        joblib.dump(fitted(kind), tmp_path / f"{kind}.joblib")
    output = run_python(
        """if True:
        import json, pathlib, sys, joblib, anfiskit
        folder = pathlib.Path(sys.argv[1])
        anfiskit.load(folder / "system.json")
        assert "sklearn" not in sys.modules, "a system must load without scikit-learn"
        from stored_models import answers
        loaded = {f.name: (anfiskit.load if f.suffix == ".json" else joblib.load)(f)
                  for f in folder.iterdir()}
        print(json.dumps({name: answers(name.split('.')[0], m) for name, m in loaded.items()}))
        """,
        tmp_path,
    )
    expected = {kind: answers(kind, fitted(kind)) for kind in KINDS}
    assert json.loads(output) == {file.name: expected[file.stem] for file in tmp_path.iterdir()}


@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_model_saves_as_the_same_file(kind):
    assert export(reloaded(fitted(kind)), ".json") == export(fitted(kind), ".json")


@pytest.mark.parametrize(
    "path", sorted(stored_models.FOLDER.glob("*/*.json")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_files_of_earlier_versions_predict_as_they_did(path):
    expected = json.loads(path.with_suffix(".answers").read_text(encoding="utf-8"))
    said = answers(path.stem, model := load(path))
    # An attribute that `fit` has gained since then needs a default on its class.
    assert [name for name in vars(fitted(path.stem)) if not hasattr(model, name)] == []
    for name, values in expected.items():
        are_floats = isinstance(values[0], float)
        assert said[name] == (pytest.approx(values, rel=1e-9) if are_floats else values), name


class Later(ANFISRegressor):
    """The regressor of a release that has gained a setting and a fitted attribute."""

    gained_ = None

    def __init__(self, *, novel="usual", **settings):
        super().__init__(**settings)
        self.novel = novel


def test_a_later_release_opens_this_ones_files(monkeypatch):
    text = export(fitted("regressor"), ".json").text
    expected = answers("regressor", fitted("regressor"))
    monkeypatch.setattr("anfiskit.estimators.ANFISRegressor", Later)
    monkeypatch.setattr(json_model, "FORMAT_VERSION", json_model.FORMAT_VERSION + 1)
    model = parse(text.encode(), "model.json")
    assert (model.novel, model.gained_, answers("regressor", model)) == ("usual", None, expected)


def test_a_setting_from_a_later_release_draws_the_advice_to_upgrade():
    file = json.loads(export(fitted("regressor"), ".json").text) | {"written_by": "anfiskit 9.1"}
    file["model"]["settings"]["novel"] = 1
    file["sha256"] = json_model._checksum(json.dumps(file))
    with pytest.raises(InputError, match=r"novel.*anfiskit 9\.1: upgrade"):
        parse(json.dumps(file).encode(), "model.json")


@pytest.mark.parametrize(
    "labels",
    [
        np.array([False, True]),
        np.array([-1, 2**60 + 1]),
        np.array([0, 1], np.uint8),
        np.array([0.0, 1.0], np.float32),
        np.array(["True", "nan"]),
        np.array(["d\u00e9c\u00e8s", "\u6cbb\u6108"], object),
    ],
    ids=lambda labels: labels.dtype.name,
)
def test_labels_keep_their_type(labels):
    model = ANFISClassifier(n_rules=1, class_weight={labels[0]: 2})
    model.fit(ROWS, labels[(TARGET > 0.3).to_numpy(int)])
    loaded = reloaded(model)
    np.testing.assert_array_equal(loaded.predict(ROWS), model.predict(ROWS), strict=True)
    assert loaded.get_params() == model.get_params()
    assert loaded.feature_names_in_.tolist() == list(ROWS)


@pytest.mark.parametrize(
    "state",
    [
        {"nested": [(1, 2.0), {3}, None], 4: -float("inf"), (5, 6): b"\xff"},
        np.array([[np.nan, 5e-324, -0.0]]),
        np.empty((3, 0)),
        np.array(["2024-02-29", "NaT"], "datetime64[D]"),
        np.datetime64("2024-02-29T12:00:00.000000001"),
        np.array([datetime.date(2024, 2, 29), (1, "a")], object),
        datetime.datetime(2024, 2, 29, tzinfo=datetime.UTC),
    ],
)
def test_fitted_state_comes_back_as_it_was(state):
    model = ANFISRegressor()
    model.extra_ = state
    assert repr(reloaded(model).extra_) == repr(state)


def test_settings_that_are_code_are_left_out_with_a_notice(tmp_path):
    class Mine(OPTIMIZERS["pso"]):
        pass

    model = ANFISRegressor(n_rules=2, solver=Mine, max_iter=2).fit(ROWS, TARGET)
    search = reloaded(fitted("search")).set_params(cv=KFold(2))
    for original, setting in ((search, "cv=KFold"), (model, "solver=Mine")):
        with pytest.warns(ExportWarning, match=setting):
            save(original, tmp_path / "m.json")
        loaded = load(tmp_path / "m.json")
        assert answers("regressor", loaded) == answers("regressor", original)
    with pytest.raises(InputError, match=r"Mine.*set it again"):
        loaded.fit(ROWS, TARGET)


@pytest.mark.parametrize("suffix", MODEL_SUFFIXES)
def test_half_a_file_is_a_plain_error_that_names_it(suffix, tmp_path):
    text = export(fitted("regressor"), suffix).text
    path = tmp_path / f"half{suffix}"
    path.write_text(text[: len(text) // 2], encoding="utf-8")
    with pytest.raises(InputError, match=path.name):
        load(path)


@pytest.mark.filterwarnings("ignore::anfiskit.errors.AnfisWarning")
@pytest.mark.parametrize("suffix", MODEL_SUFFIXES)
def test_a_damaged_file_gives_a_working_system_or_our_own_error(suffix):
    text = export(modest_system(3, categories=suffix != ".fis"), suffix).text
    dice, outcomes = random.Random(0), set()
    for _ in range(150):
        try:
            system = parse(damaged(text, dice).encode(), f"model{suffix}")
        except InputError:
            outcomes.add("refused")
        else:
            outcomes.add("loaded")
            assert len(system.predict(np.ones((2, len(system.inputs))))) == 2
            assert FuzzySystem.from_text(str(system)) == system
    assert outcomes == {"refused", "loaded"}


def test_a_damaged_estimator_is_refused_or_unchanged():
    model, dice, n_refused = fitted("classifier"), random.Random(0), 0
    text = export(model, ".json").text
    for _ in range(50):
        try:
            loaded = parse(damaged(text, dice).encode(), "model.json")
        except InputError:
            n_refused += 1
        else:
            assert answers("classifier", loaded) == answers("classifier", model)
    assert n_refused


def test_json_may_be_laid_out_again():
    model = fitted("regressor")
    text = json.dumps(json.loads(export(model, ".json").text), sort_keys=True, indent=4)
    loaded = parse(text.replace("\n", "\r\n").encode("utf-16"), "m.json")
    assert answers("regressor", loaded) == answers("regressor", model)


@pytest.mark.parametrize(
    "value", [{"type": "code"}, [1], {"type": "array", "dtype": "V9", "shape": [0], "items": []}]
)
def test_a_value_that_the_format_lacks_is_refused(value):
    file = json.loads(export(fitted("regressor"), ".json").text)
    file["model"]["fitted"]["extra_"] = value
    file["sha256"] = json_model._checksum(json.dumps(file))
    with pytest.raises(InputError, match="not a valid model"):
        parse(json.dumps(file).encode(), "model.json")


def test_a_file_can_name_only_the_listed_classes():
    file = json.loads(export(fitted("regressor"), ".json").text)
    file["model"]["class"] = "fractions.Fraction"
    file["sha256"] = json_model._checksum(json.dumps(file))
    with pytest.raises(InputError, match=r"cannot hold a fractions\.Fraction"):
        parse(json.dumps(file).encode(), "model.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"format": "anfiskit", "version": 9, "novelty": 1}', "version 9, from a newer anfiskit"),
        (b'{"type": "FeatureCollection"}', "not an anfiskit model"),
        (b'{"a":' * 500_000, "not an anfiskit model"),
        (b" \n", "is empty"),
        (pickle.dumps(np.arange(9.0)), "model.json"),
    ],
    ids=["newer", "foreign", "deep", "empty", "pickle"],
)
def test_other_files_are_refused_clearly(content, message):
    with pytest.raises(InputError, match=message):
        parse(content, "model.json")


def test_a_file_beyond_the_size_limit_is_neither_read_nor_written(tmp_path, monkeypatch):
    save(fitted("system"), path := tmp_path / "m.json")
    monkeypatch.setattr(models, "MAX_MODEL_BYTES", 100)
    for action in (lambda: load(path), lambda: save(fitted("system"), path)):
        with pytest.raises(InputError, match="larger than the limit"):
            action()


@pytest.mark.parametrize("suffix", MODEL_SUFFIXES)
def test_content_decides_the_format_where_the_name_does_not(suffix):
    system = load(files("anfiskit.datasets") / "covid_risk.rules")
    assert parse(export(system, suffix).text.encode("utf-8-sig"), "model.txt") == system


@pytest.mark.parametrize(
    ("make", "name", "message"),
    [
        (ANFISRegressor, "m.json", "not fitted"),
        (pd.DataFrame, "m.json", "no model"),
        (lambda: make_pipeline(fitted("regressor")), "m.json", "cannot hold a Pipeline"),
        (lambda: fitted("forecaster"), "m.fis", "one system for each horizon"),
    ],
)
def test_what_cannot_be_saved_leaves_the_old_file_whole(make, name, message, tmp_path):
    (path := tmp_path / name).write_bytes(b"old")
    with pytest.raises(InputError, match=message):
        save(make(), path)
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize("suffix", MODEL_SUFFIXES)
def test_no_format_saves_a_file_too_large_to_load(suffix, tmp_path, monkeypatch):
    monkeypatch.setattr(models, "MAX_MODEL_BYTES", 100)
    with pytest.raises(InputError, match="larger than the limit"):
        save(fitted("system"), tmp_path / f"model{suffix}")
    assert list(tmp_path.iterdir()) == []
