"""Small models of every kind, on simulated data, and a way to store them for later versions.

Run ``python tests/stored_models.py`` once for each new format version. It writes the models that
are not yet stored, with their predictions, and never replaces a file.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import anfiskit
from anfiskit.formats.json_model import FORMAT_VERSION

FOLDER = Path(__file__).parent / "formats" / "stored"

# Formulas and not random draws, which a later NumPy may change.
_STEPS = np.arange(60)
ROWS = pd.DataFrame(
    {
        "dose": np.where(_STEPS == 7, np.nan, np.sin(_STEPS)),
        "fi\u00e8vre (\u00b0C)": 37 + np.cos(2.3 * _STEPS),
        "ward": np.resize(["north", "south", "east"], 60),
    }
)
TARGET = (np.sin(3 * ROWS["dose"].fillna(0)) + (ROWS["ward"] == "east")).rename("response")
WEEKS = pd.DataFrame(
    {
        "date": np.tile(pd.date_range("2024-01-06", periods=30, freq="7D"), 2),
        "place": np.repeat(["01", "02"], 30),
        "cases": np.round(200 + 150 * np.sin(_STEPS / 4) + 9 * np.cos(5 * _STEPS)),
    }
)


def build(kind):
    if kind == "forecaster":
        forecaster = anfiskit.ANFISForecaster(horizon=2, n_rules=4)
        return forecaster.fit(WEEKS, time="date", value="cases", series="place")
    if kind == "classifier":
        return anfiskit.ANFISClassifier(n_rules=2).fit(ROWS, np.where(TARGET > 0.3, "ill", "well"))
    if kind == "search":
        grid = anfiskit.ANFISRegressor(partition="grid", max_iter=1)
        search = anfiskit.StructureSearch(grid, n_terms=(1, 2), population=4, max_iter=1, cv=2)
        return search.fit(ROWS, TARGET)
    regressor = anfiskit.ANFISRegressor(n_rules=2).fit(ROWS, TARGET)
    return regressor if kind == "regressor" else regressor.system_


KINDS = ("system", "regressor", "classifier", "forecaster", "search")


def answers(model):
    """All that a model says of the simulated rows, as plain lists by name."""
    if hasattr(model, "systems_"):
        return model.predict().astype({"origin": str, "date": str}).to_dict("list")
    said = {"predict": model.predict(ROWS[ROWS.columns[::-1]]).tolist()}
    if hasattr(model, "predict_proba"):
        said["predict_proba"] = model.predict_proba(ROWS).ravel().tolist()
    if hasattr(model, "predict_interval"):
        said["predict_interval"] = model.predict_interval(ROWS).ravel().tolist()
    return said


if __name__ == "__main__":
    folder = FOLDER / f"version_{FORMAT_VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    for kind in KINDS:
        if not (path := folder / f"{kind}.json").exists():
            anfiskit.save(model := build(kind), path)
            path.with_suffix(".answers").write_text(json.dumps(answers(model)), encoding="utf-8")
